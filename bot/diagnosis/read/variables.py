"""The `env:` and `with:` blocks that the runner prints above each step's output."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.patterns import BytesPattern, lazy_re
from bot.diagnosis.read.cleaning import text_lines
from bot.diagnosis.read.retention import KeptStep, Piece

_OPENINGS = ("env:", "with:")
_OPENING = BytesPattern(rb"(?m)(?:^|Z ) *(?:env|with):\r?$")
_GROUP, _HEADER, _GROUP_END = b"##[group]", b"##[group]Run ", b"##[endgroup]"
# It runs on each line of each header, where RE2's binding is too slow, and is possessive.
_ENTRY = lazy_re(r"( *+)([\w.*-]++):(?: |$)")


def variables_in(steps: Iterable[KeptStep]) -> Iterator[tuple[str, str]]:
    """Each name with its value. Failed steps come first, and later steps before earlier ones."""
    for step in sorted(steps, key=lambda step: (not step.suspect, -step.first_line)):
        for piece in step.pieces():
            for lines, in_header in _blocks(piece.data):
                yield from _entries(lines, in_header)


def _blocks(data: bytes) -> Iterator[tuple[Iterator[str], bool]]:
    """The lines from a block's opening on, and whether they are the rest of a step's header."""
    end = 0
    while opening := _OPENING.search(data, end):
        start = data.rfind(b"\n", 0, opening.start()) + 1
        marker = data.find(_GROUP_END, opening.end())
        group = data.rfind(_GROUP, end, start)
        begins_as_header = data.startswith(_HEADER, group) and _GROUP_END not in data[group:start]
        end = data.rfind(b"\n", 0, marker) + 1 if marker >= 0 else len(data)
        lines = (text for _, text in text_lines([Piece(1, data[start:end], 0)]))
        yield lines, group >= 0 and marker >= 0 and begins_as_header


def _entries(lines: Iterable[str], in_header: bool) -> Iterator[tuple[str, str]]:
    """The runner prints a value's further lines as they are, with no indentation of its own.

    In a log that was copied from the browser nothing closes a header, so such a line ends it.
    """
    entries: list[tuple[str, list[str]]] = []
    is_open, indent = False, None
    for line in lines:
        if line.strip() in _OPENINGS:
            is_open, indent = True, None
        elif not is_open:
            continue
        elif (entry := _ENTRY.match(line)) and indent in (None, entry[1]):
            indent = entry[1]
            entries.append((entry[2], [line[entry.end() :]]))
        elif in_header and indent is not None:
            entries[-1][1].append(line)
        else:
            is_open = False
    return ((name, "\n".join(value)) for name, value in entries)
