"""Find the lines of a step that match one of the pattern lists in `signs.py`."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bot.diagnosis.parse.spans import indexes_matching
from bot.diagnosis.patterns import BytesPattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import PatternList, sign_pattern, sign_patterns


class SignMatch(NamedTuple):
    line: Line
    groups: dict[str, str]
    """The named groups that took part in the match."""


class _MultilineTextPattern(BytesPattern):
    """A pattern that searches many lines at once, and reads their bytes as UTF-8."""

    _is_utf8 = True


def sign_matches(name: PatternList, lines: Lines) -> Iterator[SignMatch]:
    """Yield each line that matches the list `name`, with the groups of its first such pattern."""
    for index in indexes_matching(
        _multiline_pattern(name), [line.text for line in lines], chars=None
    ):
        matches = (pattern.search(lines[index].text) for pattern in sign_patterns(name))
        if match := next(filter(None, matches), None):
            groups = match.groupdict().items()
            yield SignMatch(lines[index], {key: text for key, text in groups if text is not None})


@cache
def _multiline_pattern(name: PatternList) -> BytesPattern:
    return _MultilineTextPattern(f"(?m){sign_pattern(name).source}".encode())
