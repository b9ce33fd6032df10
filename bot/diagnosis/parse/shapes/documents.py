"""Read a test's report that is a YAML document, as runners print it in the TAP format."""

from itertools import pairwise

from bot.diagnosis.parse.blocks import block_end
from bot.diagnosis.parse.spans import text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 300
_MESSAGE = Pattern(r"(?:message|error): +(\S.*)")
_EMPTY_MESSAGES = ("failed", "''", '""')


def yaml_end(lines: Lines, index: int) -> int | None:
    """Return the index after the YAML document that begins at `index`, or None if none does."""
    if text_at(lines, index) != "---":
        return None
    end = block_end(
        lines, index, lambda line: line.text == "..." or line.text.startswith("not ok "), _MAX_LINES
    )
    return end + 1 if text_at(lines, end) == "..." else None


def message_in(document: Lines) -> tuple[Line, str | None] | None:
    """Return the line with the message and, if that line has the key too, the message alone."""
    for line, below in pairwise(document):
        if (match := _MESSAGE.match(line.text)) and match[1] not in _EMPTY_MESSAGES:
            if match[1][0] in "|>":  # The text of a block scalar begins on the next line.
                return below, None
            return line, _unquoted(match[1])
    return None


def _unquoted(value: str) -> str:
    """Remove the quotes and the comma that a message has inside a printed object."""
    return value[1:-2] if value[0] == "'" and value.endswith("',") else value
