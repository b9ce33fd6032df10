"""Which lines may be rows of a list. Most steps have none, and need not load what reads them."""

from collections.abc import Container

from bot.diagnosis.parse.shapes.closing import has_words
from bot.diagnosis.parse.shapes.frames import NAMED_FILES
from bot.diagnosis.parse.spans import positions_of
from bot.diagnosis.patterns import BytesPattern
from bot.diagnosis.read.lines import Lines

MAX_LINES, MAX_ROWS = 5_000, 1_000
"""Only the last so many lines are searched, and the last so many that may be rows are read."""
_NUMBER_WITHIN = 12

_FILE = rf"(?:\w\.[A-Za-z]\w*|{'|'.join(NAMED_FILES)})"
_MAY_BE_A_ROW = BytesPattern(
    rf"(?m){_FILE}(?:[^\w./-]\W*(?:(?:at |on |near )?[LlRr][a-zN_]*\W*)?\d+(?:C|[^\w.]|\.\d+:|$)"
    r"""|"? *(?:[|;,\t]|  |\xe2\x94).*(?:[|;,\t ]|\x82)"?\d+\b|\W*$|\W+\d+ [a-z]+\W*$"""
    r"|(?::| -) .*[Ll]ine \d)"
    rf"|(?:[Ll]ine\W*\d+ ?[^/]*|\d *(?:[|;,\t]|  |\xe2\x94\x82) *)\S*{_FILE}".encode()
)


def possible_rows(lines: Lines, taken: Container[int]) -> list[int]:
    """The positions of lines with a file and a number, or with a file above a numbered line."""
    start = max(len(lines) - MAX_LINES, 0)
    texts = ["" if at in taken else lines[at].text for at in range(start, len(lines))]
    found = (start + at for at in positions_of(_MAY_BE_A_ROW, texts))
    return [at for at in found if may_be_row(lines[at].text) or has_rows_below(lines, at)][
        -MAX_ROWS:
    ]


def may_be_row(text: str) -> bool:
    """Most lines that name a file have no words besides, or no number."""
    return " " in text and any(map(str.isdigit, text))


def has_rows_below(lines: Lines, at: int) -> bool:
    below = (line.text for line in lines[at + 1 : at + 3] if has_words(line))
    text = next(below, "")
    return "ine=" in text or any(map(str.isdigit, text[:_NUMBER_WITHIN]))
