"""The lines of a step in which a list of signs is seen."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import PatternList, sign_pattern, sign_patterns


class Sighting(NamedTuple):
    line: Line
    groups: dict[str, str]
    """The named groups that took part in the match."""


class _AcrossLines(BytesPattern):
    _text = True


def sightings(name: PatternList, lines: Lines) -> Iterator[Sighting]:
    """One search runs over all the lines, as a call for each would be slow in a long step."""
    data = "\n".join(line.text for line in lines).encode(errors="replace")
    at = offset = 0
    while offset < len(data) and (found := _any_of(name).search(data, offset)):
        at += data.count(b"\n", offset, found.start())
        matches = (pattern.search(lines[at].text) for pattern in sign_patterns(name))
        if match := next(filter(None, matches), None):
            groups = match.groupdict().items()
            yield Sighting(lines[at], {key: text for key, text in groups if text is not None})
        at, offset = at + 1, data.find(b"\n", found.start()) + 1 or len(data)


@cache
def _any_of(name: PatternList) -> BytesPattern:
    return _AcrossLines(f"(?m){sign_pattern(name).source}".encode())
