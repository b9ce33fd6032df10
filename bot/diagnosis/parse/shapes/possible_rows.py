"""Quickly find the lines that may be rows of a list of problems.

Most steps have none, and then need not import the modules that read such rows.
"""

from collections.abc import Container

from bot.diagnosis.parse.shapes.closing import has_words
from bot.diagnosis.parse.shapes.frames import NAMED_FILES
from bot.diagnosis.parse.spans import indexes_matching
from bot.diagnosis.patterns import BytesPattern
from bot.diagnosis.read.lines import Lines

MAX_LINES, MAX_ROWS = 5_000, 1_000
"""Only the last `MAX_LINES` lines are searched, and the last `MAX_ROWS` possible rows are read."""
_NUMBER_WITHIN_CHARS = 12

_FILE = rf"(?:\w\.[A-Za-z]\w*|{'|'.join(NAMED_FILES)})"
_MAY_BE_A_ROW = BytesPattern(
    rf"(?m){_FILE}(?:[^\w./-]\W*(?:(?:at |on |near )?[LlRr][a-zN_]*\W*)?\d+(?:C|[^\w.]|\.\d+:|$)"
    r"""|"? *(?:[|;,\t]|  |\xe2\x94).*(?:[|;,\t ]|\x82)"?\d+\b|\W*$|\W+\d+ [a-z]+\W*$"""
    r"|(?::| -) .*[Ll]ine \d)"
    rf"|(?:[Ll]ine\W*\d+ ?[^/]*|\d *(?:[|;,\t]|  |\xe2\x94\x82) *)\S*{_FILE}".encode()
)


def possible_rows(lines: Lines, taken: Container[int]) -> list[int]:
    """Return the indexes of lines with a file and a number, or a file above a numbered line."""
    start = max(len(lines) - MAX_LINES, 0)
    texts = ["" if index in taken else lines[index].text for index in range(start, len(lines))]
    matching = (start + offset for offset in indexes_matching(_MAY_BE_A_ROW, texts))
    indexes = [i for i in matching if may_be_row(lines[i].text) or has_rows_below(lines, i)]
    return indexes[-MAX_ROWS:]


def may_be_row(text: str) -> bool:
    """Return whether a line has several words and a digit, unlike most lines that name a file."""
    return " " in text and any(map(str.isdigit, text))


def has_rows_below(lines: Lines, index: int) -> bool:
    """Return whether the next line with words begins with a number, or has a `line=` field."""
    below = (line.text for line in lines[index + 1 : index + 3] if has_words(line))
    text = next(below, "")
    return "ine=" in text or any(map(str.isdigit, text[:_NUMBER_WITHIN_CHARS]))
