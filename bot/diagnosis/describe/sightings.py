"""The lines of a step in which a list of signs is seen."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bot.diagnosis.parse.spans import positions_of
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
    for at in positions_of(_any_of(name), [line.text for line in lines], chars=None):
        matches = (pattern.search(lines[at].text) for pattern in sign_patterns(name))
        if match := next(filter(None, matches), None):
            groups = match.groupdict().items()
            yield Sighting(lines[at], {key: text for key, text in groups if text is not None})


@cache
def _any_of(name: PatternList) -> BytesPattern:
    return _AcrossLines(f"(?m){sign_pattern(name).source}".encode())
