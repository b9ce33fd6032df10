"""A test's report that is a YAML document, as the runners that speak TAP print it."""

from itertools import pairwise

from bot.diagnosis.parse.blocks import block_end
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 300
_MESSAGE = Pattern(r"(?:message|error): +(\S.*)")
_SAYS_NOTHING = ("failed", "''", '""')


def yaml_end(lines: Lines, at: int) -> int | None:
    """The position after the document that begins at `at`, if one does."""
    if text_at(lines, at) != "---":
        return None
    end = block_end(lines, at, lambda x: x.text == "..." or x.text[:7] == "not ok ", _MAX_LINES)
    return end + 1 if text_at(lines, end) == "..." else None


def message_in(document: Lines) -> tuple[Line, str | None] | None:
    """The line with the message, and the message without its key."""
    for line, below in pairwise(document):
        if (found := _MESSAGE.match(line.text)) and found[1] not in _SAYS_NOTHING:
            return (below, None) if found[1][0] in "|>" else (line, _unquoted(found[1]))
    return None


def _unquoted(value: str) -> str:
    """A message inside a printed object has the object's quotes and comma."""
    return value[1:-2] if value[0] == "'" and value.endswith("',") else value
