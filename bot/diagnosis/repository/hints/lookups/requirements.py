"""Read what a Python project's manifests list, and check whether the job installed it."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import islice
from posixpath import basename

from bot.diagnosis.describe.package_keys import dotless_key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import folders_above, joined_path, parent_of
from bot.diagnosis.repository.hints.lookups.job import ScriptCommand
from bot.diagnosis.repository.manifests.python_projects import (
    ListedDependency,
    files_included,
    listings_in,
)

MAX_MANIFESTS = 6
USUALLY_READ = 2
MAX_CHARS_COMPARED = 20_000

_MANIFEST = Pattern(
    r"^(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|environment\.ya?ml"
    r"|[\w.-]*requirements[\w.-]*\.txt|requirements/[\w.-]+\.txt)$"
)
_FOR_DEVELOPMENT = Pattern(r"dev|test")
_NAME = Pattern(r"[A-Za-z][\w.-]*")
_COMMENT = Pattern(r"(?m)(?:^|[ \t])#.*")
# This matches what a distribution adds to a module's name, as in `python-dotenv` or `psycopg2`.
_AFFIX = Pattern(r"^(?:python-|py-?)|(?:-(?:python|py|binary|headless|cpu|gpu|sdk)|\d)+$")
_INSTALLS = Pattern(
    r"^(?:\S+ -m |uv )?\S*pip[\d.]* (?:\S+ )*?(?:install|sync)\b|^uv (?:sync|run)\b|^pip-sync"
    r"|^(?:poetry|pdm|pipenv) (?:install|sync)\b|^(?:conda|mamba|micromamba) "
    r"|setup\.py (?:install|develop)"
)
_OWN_ENVIRONMENTS = Pattern(
    r"^(?:\S+ (?:-m|run) )?(?:tox|nox|hatch|pixi|pre-commit|build|uvx|pipx)\b"
)


class Requirements:
    """The manifests that the job installs from, and those in the folders above the failure."""

    def __init__(self, failure: FailureContext) -> None:
        self._failure = failure
        self.installs = [
            command for command in failure.job.commands if _INSTALLS.search(command.text)
        ]
        requirement_paths = (
            joined_path(command.folder or "", value)
            for command in self.installs
            for value in command.option_values("-r", "--requirement")
        )
        self.installed_files = list(
            dict.fromkeys(path for path in requirement_paths if path and failure.tree.has(path))
        )
        self._nearby_manifests = list(_manifests_near(failure))

    @property
    def installs_project(self) -> bool:
        return any(map(_installs_project, self.installs))

    @property
    def main_file(self) -> str | None:
        """The manifest to which a new dependency belongs."""
        texts = {file: self._failure.snapshot.text(file) or "" for file in self.installed_manifests}
        # A `setup.py` beside a `pyproject.toml` is often a stub.
        listing = (file for file, text in texts.items() if listings_in(file, text))
        return next(listing, None) or next(iter(self.files), None)

    @cached_property
    def installed_manifests(self) -> list[str]:
        """The manifests that the job's commands install from, with the files that they include."""
        projects = [file for file in self._nearby_manifests if not file.endswith(".txt")]
        nearest_project = [file for file in projects if parent_of(file) == parent_of(projects[0])]
        snapshot = self._failure.snapshot
        files = list(self.installed_files)
        if self.installs_project:
            files += nearest_project
        files = files[:MAX_MANIFESTS]
        for file in files:  # The list grows as included files are found.
            snapshot.need(files)
            for written in islice(files_included(snapshot.text(file) or ""), MAX_MANIFESTS):
                path = joined_path(parent_of(file), written)
                is_new = path not in files and len(files) < MAX_MANIFESTS
                if path and is_new and snapshot.tree.has(path):
                    files.append(path)
        return files

    @cached_property
    def files(self) -> list[str]:
        """The manifests to read: the installed ones, and the likeliest others if those are few."""
        installed = self.installed_manifests
        others = [file for file in self._nearby_manifests if file not in installed]
        if installed:
            # What the job did not install is likeliest to be in a development or test manifest.
            others.sort(key=lambda file: 0 if _FOR_DEVELOPMENT.search(basename(file)) else 1)
        else:  # A project that has `requirements.txt` usually keeps it for jobs like this one.
            others.sort(key=lambda file: 0 if basename(file) == "requirements.txt" else 1)
        return installed + others[: max(USUALLY_READ - len(installed), 0)]

    def is_installed_by_name(self, names: Collection[str]) -> bool:
        matches = (_NAME.match(word) for command in self.installs for word in command.words[2:])
        return any(_is_among(name[0], names) for name in matches if name)

    def listings(self, names: Collection[str]) -> list[ListedDependency] | None:
        """Return the manifests' entries for these names, or None if the answer is unknown."""
        listings = self._listings_in(self.installed_manifests, names)
        if listings == [] and len(self.installed_manifests) < MAX_MANIFESTS:
            return self._listings_in(self.files, names)
        return listings or None

    def _listings_in(
        self, files: list[str], names: Collection[str]
    ) -> list[ListedDependency] | None:
        snapshot, all_matching = self._failure.snapshot, []
        snapshot.need(files)
        for file in files:
            text = snapshot.text(file) or ""
            if snapshot.content(file) is None or (listings := listings_in(file, text)) is None:
                return None
            matching = [listing for listing in listings if _is_among(listing.name, names)]
            if not matching and not file.endswith(".toml") and _has_word(text, names):
                return None  # The package may be required by its URL, or by code in `setup.py`.
            all_matching += matching
        return all_matching

    def why_not_installed(self, listings: list[ListedDependency]) -> Advice | None:
        """Say why the job installed none of `listings`, or return None if it may have."""
        failure, first = self._failure, listings[0]
        job = failure.job
        if job.runs_elsewhere or not job.has_known_installs or self.has_own_environments:
            return None
        if any(self._may_install(listing) for listing in listings):
            return None
        where = f" only in the {first.kind} {code(first.list_name)}" if first.kind else ""
        fact = f"{code(first.file)} lists {code(first.name)}{where}"
        if not self.installs:
            return Advice(
                f"{fact}, but no step before installs any dependencies. "
                f"Install them before the step{failure.in_workflow()}."
            )
        command = next(filter(_installs_project, self.installs), self.installs[-1])
        return Advice(
            f"{fact}, and the job does not install that {first.kind or 'file'}. "
            f"{_remedy(first, command)}{failure.in_workflow(command)}."
        )

    @property
    def has_own_environments(self) -> bool:
        """Whether the failed step runs a tool such as tox, which makes its own environments."""
        return any(
            _OWN_ENVIRONMENTS.match(command.text) for command in self._failure.job.step_commands
        )

    def _may_install(self, listing: ListedDependency) -> bool:
        if any(
            "$" in command.text or "conda" in command.program or "mamba" in command.program
            for command in self.installs
        ):
            return True
        if listing.file.endswith(".txt"):
            is_named = any(
                basename(listing.file) in command.text
                for command in self.installs
                if command.folder is None
            )
            # A project may read its dependencies from this file.
            is_read = self.installs_project and basename(listing.file) == "requirements.txt"
            return listing.file in self.installed_manifests or is_named or is_read
        requirement_files = (file for file in self.installed_manifests if file.endswith(".txt"))
        texts = (self._failure.snapshot.text(file) or "" for file in requirement_files)
        if any(line.startswith(("-e", ".")) for text in texts for line in text.split("\n")):
            return True
        return any(_may_install_listing(command, listing) for command in self.installs)


def _manifests_near(failure: FailureContext) -> Iterator[str]:
    folders = dict.fromkeys([*folders_above(failure.file or ""), *folders_above(failure.folder)])
    for folder in sorted(folders, key=len, reverse=True):
        inside = (
            path
            for path in failure.tree.below(folder)
            if path.endswith(("txt", "ml", "py", "cfg", "file"))
        )
        names = (path[len(folder) :] for path in inside if path.count("/", len(folder)) <= 1)
        yield from (folder + name for name in sorted(filter(_MANIFEST.match, names), key=len))


def _installs_project(command: ScriptCommand) -> bool:
    """Return whether this install command installs a project, and not only packages or lists."""
    if "pip" not in command.text or command.program == "pipenv":
        return True
    words = command.words[2:]
    return any(
        word.startswith((".", "-e", "--editable", "--group"))
        or word.endswith((".whl", ".toml", "/"))
        for word in words
        if not word.endswith(".txt")
    )


def _may_install_listing(command: ScriptCommand, listing: ListedDependency) -> bool:
    """Return whether this install command may install an entry of a project's manifest."""
    if not _installs_project(command):
        return False
    words = set(
        command.text.replace(",", " ").replace("[", " ").replace("]", " ").replace("=", " ").split()
    )
    if not listing.kind or words & {listing.list_name, "all", "-G:all", f"--all-{listing.kind}s"}:
        return True
    if listing.kind == "extra":
        return False
    if command.program == "uv" and "pip" not in command.words:
        return listing.list_name == "dev" and "--no-dev" not in words
    return (
        command.program in ("poetry", "pdm")
        and not words & {"--only", "--no-dev", "--prod"}
        and listing.list_name not in command.option_values("--without")
    )


def _remedy(listing: ListedDependency, command: ScriptCommand) -> str:
    if listing.file.endswith(".txt"):
        path = listing.file.removeprefix(command.folder or "")
        if "pip" in command.text:
            return f"Add {code(f'-r {path}')} to the install"
        return "Install it too"
    if listing.kind == "extra" and "pip" in command.text:
        return f"Install {code(f'.[{listing.list_name}]')}"
    if listing.kind and command.program == "uv":
        return f"Pass {code(f'--{listing.kind} {listing.list_name}')}"
    return "Install it too"


def _is_among(name: str, names: Collection[str]) -> bool:
    key = dotless_key_of(name)
    return key in names or _AFFIX.sub("", key) in names


def _has_word(text: str, names: Collection[str]) -> bool:
    lines = (
        line for line in text.split("\n") if any(name in dotless_key_of(line) for name in names)
    )
    uncommented = _COMMENT.sub("", "\n".join(lines)[:MAX_CHARS_COMPARED])
    words = {word[0].removesuffix(".git") for word in _NAME.finditer(uncommented)}
    return any(_is_among(word, names) for word in words)
