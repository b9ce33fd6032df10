"""Read a tool's own text in a block, including the lines that its parser chose not to show."""

from itertools import islice, takewhile

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

MAX_REPORT_LINES = 400

_CAPTURED_OUTPUT = Pattern(r"(?i)-+ (?:captured )?(?:std(?:err|out)|log)|\[?std(?:err|out)\]?:?$")
_GUTTER = Pattern(r"(?:E|#|│|>>|\|)(?: +|$)")
_PADDING = Pattern(r"   +([\w@/-]+)$")
_ESCAPED_COLOUR = Pattern(r"\\(?:u001[bB]|x1[bB]|033)\[[\d;]*m")
_ESCAPED_BREAK = Pattern(r"(?:(?:\\r)?\\n)+(?: +|\\t)|(?:(?:\\r)?\\n){2,}")
"""Matches escaped line breaks. A single `\\n` before a letter may be part of a Windows path."""

Quote = tuple[Line, str]
"""A line, and the part of its text that goes into a message."""


def report_from(headline: Line, lines: Lines) -> list[Line]:
    """Return the non-blank lines from the headline down to the program's captured output."""
    later = (line for line in lines if line.number >= headline.number and line.text)
    return list(takewhile(_is_tool_text, islice(later, MAX_REPORT_LINES)))


def without_gutter(text: str) -> str:
    """Return the text without a leading marker such as `E `, `# ` or `| `."""
    gutter = _GUTTER.match(text) if text[:1] in "E#│>|" else None
    return text[gutter.end() :].strip() if gutter else text


def without_padding(text: str) -> str:
    """Remove the gap before a table's last column, such as a rule's name far to the right."""
    return _PADDING.sub(r"  \1", text) if "   " in text else text


def without_escapes(text: str) -> str:
    """Remove the escaped colours and line breaks from a message that was printed as JSON."""
    return _ESCAPED_BREAK.sub(" ", _ESCAPED_COLOUR.sub("", text)) if "\\" in text else text


def _is_tool_text(line: Line) -> bool:
    """Return false for the heading above the program's own output, such as `Captured stdout`."""
    return line.text[0] not in "-[sS" or not _CAPTURED_OUTPUT.match(line.text)
