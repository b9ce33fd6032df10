"""Set a stranger's text to the right of a bar."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from bot.diagnosis.patterns import Pattern
from bot.report.text import cut, shortened
from bot.report.view import QuotedLine

WIDTH = 400
LONG_WIDTH = 1_000
LIST_WIDTH = 200
"""Of a line that lists tests or places."""

_OWNER = Pattern(r"^(?:\S+?\.\w+(?:::| [›>] )|(?:\w+[.:]+){2,})")
"""What a test's id has before its own name: a file, or else a module and a class."""


def quoted(label: str, text: str, width: int = WIDTH) -> str:
    return f"{label} | {shortened(text, width)}"


def fact(label: str, text: str, width: int = WIDTH) -> list[str]:
    return [quoted(label, text, width)] if text else []


def numbered(line: QuotedLine) -> str:
    return f"{line.number or ''}| {shortened(line.text.rstrip(), WIDTH)}"


def packed(label: str, names: Iterable[str], prefix: str = "") -> Iterator[tuple[str, int]]:
    """Lines of names, each with how many it holds."""
    lines: list[list[str]] = []
    for name in (cut(name, WIDTH) for name in names):
        if not lines or sum(map(len, lines[-1])) + len(name) > LIST_WIDTH * (3 if prefix else 1):
            lines.append([])
        lines[-1].append(name)
    for line in lines:
        text = ", ".join(line)
        yield f"{label} | {prefix}" + (f"{{{text}}}" if prefix and line[1:] else text), len(line)


def packed_by_file(label: str, tests: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Such as `tests/test_cart.py::{test_total, test_empty}`."""
    files: dict[str, list[str]] = {}
    for test in tests:
        owner = _owner(test)
        files.setdefault(owner, []).append(test[len(owner) :])
    for owner, names in files.items():
        yield from packed(label, names, owner)


def files_of(tests: Sequence[str]) -> list[str]:
    """Such as `tests/test_cart.py (31)`."""
    files = Counter(_owner(test).rstrip(".:›> ") for test in tests)
    return [f"{name} ({number})" for name, number in files.items() if name]


def _owner(test: str) -> str:
    found = _OWNER.match(test[:LIST_WIDTH])
    return found[0] if found else ""
