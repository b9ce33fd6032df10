"""Read the `env:` and `with:` blocks that the runner prints above each step's output."""

from collections.abc import Iterable, Iterator

from bot.diagnosis.patterns import BytesPattern, lazy_re
from bot.diagnosis.read.cleaning import text_lines
from bot.diagnosis.read.retention import KeptStep, LogPiece

_BLOCK_HEADINGS = ("env:", "with:")
_HEADING_ENDS = (BytesPattern(rb"(?m)v:\r?$"), BytesPattern(rb"(?m)with:\r?$"))
"""These match the end of a heading. Each begins with a rare letter, to which RE2 skips quickly.

Few of their matches turn out not to be a heading.
"""
_HEADING_LINE = lazy_re(rb"(?:^|Z ) *+(?:env|with):\r?$")
_TIMESTAMP = lazy_re(rb"\n\d{4}-\d\d-\d\dT[\d:.]{16}Z ")
_GROUP, _HEADER, _GROUP_END = b"##[group]", b"##[group]Run ", b"##[endgroup]"
# This pattern uses `re`, because RE2's binding is too slow for each line of each header. Its
# possessive repeats keep it linear.
_ENTRY = lazy_re(r"( *+)([\w.*-]++):(?: |$)")


def variables_in(steps: Iterable[KeptStep]) -> Iterator[tuple[str, str]]:
    """Yield each name and value, from suspect steps first, and from later before earlier steps."""
    seen: set[tuple[bytes, bool]] = set()
    for step in sorted(steps, key=lambda step: (not step.suspect, -step.first_line)):
        for piece in step.pieces():
            for block, in_header in _blocks(piece.data):
                # Every step of a job repeats the job's variables.
                if (key := (_TIMESTAMP.sub(b"\n", b"\n" + block), in_header)) not in seen:
                    seen.add(key)
                    lines = (text for _, text in text_lines([LogPiece(1, block, 0)]))
                    yield from entries_in(lines, in_header=in_header)


def _blocks(data: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yield the lines from each block's heading on, and whether they end a step's header."""
    end = 0
    matches = (match for pattern in _HEADING_ENDS for match in pattern.finditer(data, len(data)))
    for stop in sorted(match.end() for match in matches):
        start = data.rfind(b"\n", 0, stop) + 1
        if start < end or not _HEADING_LINE.search(data[start:stop]):
            continue
        marker = data.find(_GROUP_END, stop)
        group = data.rfind(_GROUP, end, start)
        begins_as_header = data.startswith(_HEADER, group) and _GROUP_END not in data[group:start]
        end = data.rfind(b"\n", 0, marker) + 1 if marker >= 0 else len(data)
        yield data[start:end], group >= 0 and marker >= 0 and begins_as_header


def entries_in(lines: Iterable[str], *, in_header: bool) -> Iterator[tuple[str, str]]:
    """Return the name and value of each entry in the `env:` and `with:` blocks among `lines`.

    The runner prints a value's further lines as they are, without indenting them. So when
    `in_header` says that the lines are a header, a line that is no entry continues the last value.
    In a log that was copied from the browser nothing closes a header, so such a line ends a block.
    """
    entries: list[tuple[str, list[str]]] = []
    is_open, indent = False, None
    for line in lines:
        if line.strip() in _BLOCK_HEADINGS:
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
