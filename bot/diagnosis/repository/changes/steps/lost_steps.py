"""Find the removed line of a job that fetched, installed or built what the error misses."""

from collections.abc import Sequence
from posixpath import join, normpath

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.packages.package_names import provides
from bot.diagnosis.repository.changes.steps.judging import only_prints
from bot.diagnosis.repository.changes.steps.statements import Difference, Statement, words_in
from bot.diagnosis.repository.changes.steps.symptoms import Symptoms
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.messages.missing_files import MissingFiles
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.surroundings import CHECKOUT

MAX_MANIFESTS = 2
MAX_LINES = 1_000
MAX_WORDS = 3

_MISSING = Pattern(
    r"(?:No module named|Cannot find (?:module|package)|Failed to spawn:|Command not found:)"
    r" ['`]?([\w@][\w./-]*)|([\w.-]+): (?:command )?not found"
)
_INSTALLS = (
    (Pattern(r"(?:^| )(?:-r|--requirement) +(\S+\.txt)"), ""),
    (Pattern(r"""\binstall\b.* ['"]?(\.(?:\[[\w, -]+\])?)(?:['" ]|$)"""), "pyproject.toml"),
    (Pattern(r"\b((?:poetry install|uv sync|pdm install)[^&|;]*)"), "pyproject.toml"),
    (Pattern(r"\b((?:npm|pnpm|yarn|bun) (?:ci|install|i))(?: -\S+)* *(?:$|&&)"), "package.json"),
)
"""Commands that install a manifest, each with that manifest, or "" if the group is its path."""
_ALL_EXTRAS = Pattern(r"--all-(?:extras|groups)")
_WITHOUT_DEVELOPMENT = Pattern(r"--(?:omit[= ]dev|prod(?:uction)?|no-dev|without|only[= ]\w+)\b")


def tie_to_lost_step(
    subject: FailureInContext,
    changes: Sequence[Difference],
    new_statements: Sequence[Statement],
    symptoms: Symptoms,
) -> Tie | None:
    """Tie something missing to the removed line that provided it.

    `new_statements` are all the job's statements before the failed step, after the change.
    """
    removed = [difference for difference in changes if not difference.is_added]
    if not (removed and symptoms.is_about_absence):
        return None
    return _tie_to_install(subject, removed, new_statements, symptoms) or _tie_to_files(
        subject, removed, new_statements
    )


def _tie_to_files(
    subject: FailureInContext, removed: Sequence[Difference], new_statements: Sequence[Statement]
) -> Tie | None:
    missing = MissingFiles(subject.finding.message, subject.snapshot.tree)

    def creates_file(statement: Statement) -> bool:
        is_executed = statement.key == "uses" or statement.is_command
        return (
            is_executed
            and missing.may_come_from(statement.text)
            and not only_prints(statement.text)
        )

    def checks_out(statement: Statement) -> bool:
        return statement.key == "uses" and statement.text.startswith(CHECKOUT)

    for provides_file in (checks_out, creates_file):
        lost = next((change for change in removed if provides_file(change.statement)), None)
        if lost and not any(map(provides_file, new_statements)):
            words = " ".join(lost.statement.text.partition("@")[0].split()[:MAX_WORDS])
            return Tie("workflow", "dropped", lost.edit, lost.row, words)
    return None


def _tie_to_install(
    subject: FailureInContext,
    removed: Sequence[Difference],
    new_statements: Sequence[Statement],
    symptoms: Symptoms,
) -> Tie | None:
    """Tie a missing module or command to the removed install of a manifest that lists it."""
    if not (missing := _MISSING.search(symptoms.message)):
        return None
    kept = {
        manifest: (words, statement.text)
        for statement in new_statements
        for words, manifest in _installs(statement)
    }
    lost = [
        (difference, words, manifest)
        for difference in removed
        for words, manifest in _installs(difference.statement)
        if manifest not in kept or _installs_less(difference.statement.text, kept[manifest][1])
    ]
    for difference, words, manifest in lost[:MAX_MANIFESTS]:
        if _manifest_lists(subject, manifest, missing[1] or missing[2]):
            return Tie("workflow", "dropped", difference.edit, difference.row, words.strip())
    return None


def _installs(statement: Statement) -> list[tuple[str, str]]:
    """Return the installing words and the manifest's path, for each manifest that is installed."""
    if not statement.is_command:
        return []
    return [
        (match[1], manifest or normpath(match[1]))
        for pattern, manifest in _INSTALLS
        for match in pattern.finditer(statement.text)
    ]


def _installs_less(before: str, after: str) -> bool:
    if _WITHOUT_DEVELOPMENT.search(after):
        return not _WITHOUT_DEVELOPMENT.search(before)
    has_extras = ".[" in before or "extra" in before or "--group" in before or "--with" in before
    return has_extras and not _ALL_EXTRAS.search(after) and bool(words_in(before) - words_in(after))


def _manifest_lists(subject: FailureInContext, manifest: str, name: str) -> bool:
    paths = (join(subject.folder, manifest), manifest)
    if not (path := next(filter(subject.snapshot.tree.has, paths), "")):
        return False
    lines = (subject.snapshot.text(path) or "").split("\n")[:MAX_LINES]
    ecosystem = "js" if manifest == "package.json" else "py"
    packages = {word for line in lines for word in words_in(line.partition("#")[0])}
    return any(provides(package, ecosystem, name.lstrip("@")) for package in packages)
