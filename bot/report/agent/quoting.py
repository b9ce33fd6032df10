"""Format the lines of the agent's text, which put untrusted text to the right of a bar."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bot.diagnosis.patterns import Pattern
from bot.report.text import cut, shortened
from bot.report.view import QuotedLine

WIDTH = 400
LONG_WIDTH = 1_000
LIST_WIDTH = 200
"""The width of a line that lists tests or places."""

_TEST_PREFIX = Pattern(r"^(?:\S+?\.\w+(?:::| [›>] )|(?:\w+[.:]+){2,})")
"""What a test's id has before its own name: a file, or else a module and a class."""


def quoted(label: str, text: str, width: int = WIDTH) -> str:
    return f"{label} | {shortened(text, width)}"


def fact(label: str, text: str, width: int = WIDTH) -> list[str]:
    """Return the quoted line in a list, or an empty list if there is no text."""
    return [quoted(label, text, width)] if text else []


def numbered(line: QuotedLine) -> str:
    return f"{line.number or ''}| {shortened(line.text.rstrip(), WIDTH)}"


def packed(label: str, names: Iterable[str], prefix: str = "") -> Iterator[tuple[str, int]]:
    """Pack the names into lines, and yield each line with the number of names in it."""
    width = 3 * LIST_WIDTH if prefix else LIST_WIDTH
    lines: list[list[str]] = []
    for name in (cut(name, WIDTH) for name in names):
        if not lines or sum(map(len, lines[-1])) + len(name) > width:
            lines.append([])
        lines[-1].append(name)
    for line in lines:
        text = ", ".join(line)
        if prefix and len(line) > 1:
            text = f"{{{text}}}"
        yield f"{label} | {prefix}{text}", len(line)


def packed_by_file(label: str, tests: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Pack tests into lines such as `tests/test_cart.py::{test_total, test_empty}`."""
    files: dict[str, list[str]] = {}
    for test in tests:
        prefix = _prefix_of(test)
        files.setdefault(prefix, []).append(test[len(prefix) :])
    for prefix, names in files.items():
        yield from packed(label, names, prefix)


def files_with_test_counts(tests: Sequence[str]) -> list[str]:
    """Return each file with the number of its tests, as in `tests/test_cart.py (31)`."""
    files = Counter(_prefix_of(test).rstrip(".:›> ") for test in tests)
    return [f"{name} ({number})" for name, number in files.items() if name]


def _prefix_of(test: str) -> str:
    match = _TEST_PREFIX.match(test[:LIST_WIDTH])
    return match[0] if match else ""
