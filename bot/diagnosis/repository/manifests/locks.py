"""List each package manager's lock file, and its messages for a stale or missing one."""

from typing import NamedTuple

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import pattern_of
from bot.diagnosis.repository.messages.context import reasons_of


class LockFile(NamedTuple):
    name: str
    manifests: tuple[str, ...]
    """The endings of the files that it is generated from. The first is the project's manifest."""
    update_command: str
    """The command that brings the lock file up to date."""
    stale_pattern: str
    """A pattern for the message that the lock file is out of date."""
    absent_pattern: str = ""
    """A pattern for the message that the lock file is missing."""

    @property
    def program(self) -> str:
        return self.update_command.partition(" ")[0]


_NODE, _PYTHON = ("package.json", "pnpm-workspace.yaml"), ("pyproject.toml",)
LOCKS = (
    LockFile(
        "pnpm-lock.yaml",
        _NODE,
        "pnpm install",
        r'ERR_PNPM_OUTDATED_LOCKFILE|"frozen-lockfile" because \S+ is not up to date',
        r'ERR_PNPM_NO_LOCKFILE|"frozen-lockfile" because \S+ is absent',
    ),
    LockFile(
        "yarn.lock",
        _NODE,
        "yarn install",
        r"Your lockfile needs to be updated|lockfile would have been modified",
        r"lockfile would have been created",
    ),
    LockFile("bun.lock", _NODE, "bun install", r"lockfile had changes, but lockfile is frozen"),
    LockFile(
        "package-lock.json",
        _NODE,
        "npm install",
        r"can only install packages when|\d from lock file",
        r"`npm ci` command can only install with an existing",
    ),
    LockFile(
        "poetry.lock",
        _PYTHON,
        "poetry lock",
        r"changed significantly since poetry\.lock|poetry\.lock is not consistent",
    ),
    LockFile(
        "uv.lock",
        _PYTHON,
        "uv lock",
        r"`uv\.lock` needs to be updated",
        r"Unable to find lockfile at `uv\.lock`",
    ),
    LockFile("Pipfile.lock", ("Pipfile",), "pipenv lock", r"Pipfile\.lock.* is out of date"),
    LockFile(
        "Cargo.lock",
        ("Cargo.toml",),
        "cargo check",
        r"Cargo\.lock.* --(?:locked|frozen) was passed",
    ),
    LockFile("go.sum", ("go.mod",), "go mod tidy", r"missing go\.sum entry"),
    LockFile(
        "Gemfile.lock",
        ("Gemfile", ".gemspec"),
        "bundle install",
        r"dependencies in your gemfile changed|because frozen mode|deployment mode after changing",
    ),
    LockFile(
        "composer.lock",
        ("composer.json",),
        "composer update",
        r"lock file is not up to date with|(?:not present|is) in the lock file",
    ),
    LockFile(
        "packages.lock.json", ("proj", ".props"), "dotnet restore --force-evaluate", r"\bNU1004\b"
    ),
    LockFile(
        "pubspec.lock", ("pubspec.yaml",), "dart pub get", r"Unable to satisfy `pubspec\.yaml` us"
    ),
)


def stale_lock(finding: Finding) -> LockFile | None:
    text = "\n".join([finding.message, *reasons_of(finding)])
    return next((lock for lock in LOCKS if pattern_of(lock.stale_pattern).search(text)), None)


def absent_lock(finding: Finding) -> LockFile | None:
    locks = (lock for lock in LOCKS if lock.absent_pattern)
    return next(
        (lock for lock in locks if pattern_of(lock.absent_pattern).search(finding.message)), None
    )
