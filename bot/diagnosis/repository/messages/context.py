"""The context of a failure's message: its reasons, its line of code and where it was raised."""

from itertools import takewhile

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import SCANNED_CHARS
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.signs import signs

_PLACE = Pattern(r"""\.(?:py|[cm]?js)(?:", line |:)\d""")
_INSTALLED = Pattern(r"node_modules|-packages|…")


def reasons_of(finding: Finding) -> list[str]:
    """Return the excerpt's lines from the headline up to the first gap."""
    lines = finding.excerpt
    start = next((index for index, row in enumerate(lines) if row.log_line == finding.log_line), 0)
    return [row.text for row in takewhile(lambda row: row.log_line is not None, lines[start:])]


def failing_line(subject: FailureInContext) -> str:
    """Return the text of the failing line in the repository, or nothing if it is unknown."""
    place = subject.place
    if not place or not place.line:
        return ""
    lines = (subject.snapshot.text(place.path) or "").split("\n")
    return "".join(lines[place.line - 1 : place.line])[:SCANNED_CHARS]


def path_in_repository(subject: FailureInContext) -> str:
    """Return the first file of the stack that the repository has, or else the step's folder."""
    paths = (frame.path for frame in subject.stack)
    return next(filter(subject.snapshot.tree.has, paths), subject.folder)


def raising_package(finding: Finding) -> str | None:
    """Return the installed package that raised the error, unless the project's code raised it."""
    package = next(iter(finding.libraries), None)
    if not package or is_test_runner(package):
        return None
    # The deepest frame that the excerpt shows is the last in Python, and the first elsewhere.
    places = [row.text for row in finding.excerpt if _PLACE.search(row.text)]
    if not places:
        return None
    is_python = any(".py" in place for place in places)
    deepest = places[-1] if is_python else places[0]
    is_named = f"/{package}" in deepest.replace("\\", "/")
    return package if is_named and _INSTALLED.search(deepest) else None


def is_test_runner(package: str) -> bool:
    """Whether the package is a test runner, which is in the stack of every failed test."""
    return key_of(package).startswith(signs("runner_package"))
