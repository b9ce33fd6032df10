"""Read a line as a list's row: a file, a line number and a message, in any order and punctuation.

Many lines that are not problems read as rows too. `lists` tells them apart, from the rows together.
"""

import csv
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.frames import NAMED_FILES, SOURCE_FILE
from bot.diagnosis.patterns import Pattern

Grade = Literal["error", "mild", "warning", "calm", ""]
"""A row's severity. A mild problem is a low-grade finding that fails a run as an error does, and a
calm row is not a problem at all."""

_MAX_CHARS = 1_000
_GRADES: dict[str, Grade] = {
    **dict.fromkeys(("e", "f", "err", "error", "fatal", "fail", "critical", "blocker"), "error"),
    **dict.fromkeys(("high", "major", "severe", "violation", "✖", "✗", "✘", "×", "❌"), "error"),
    **dict.fromkeys(("c", "r", "medium", "moderate", "minor", "low", "style"), "mild"),
    **dict.fromkeys(("convention", "refactor", "performance", "portability"), "mild"),
    **dict.fromkeys(("w", "warn", "warning", "suggestion", "advice", "⚠"), "warning"),
    **dict.fromkeys(("i", "d", "info", "debug", "trace", "note", "notice", "log", "hint"), "calm"),
    **dict.fromkeys(("ok", "pass", "passed", "skip", "skipped", "fixed", "ignored"), "calm"),
    **dict.fromkeys(("✓", "✔", "√", "✅", "xfail", "pending", "suppressed", "allowed"), "calm"),
}
_PUNCTUATION = " \t[](){}<>:;,|│┃\"'`*•·#=@~!-–—→»›\ufe0f"

_PATH_CHAR = r"""[^\s:;,|│"'`<>()\[\]{}=#*]"""
_FILE = rf"(?P<path>(?:\b[A-Za-z]:[\\/])?{_PATH_CHAR}*(?:\w\.[A-Za-z]\w*|{'|'.join(NAMED_FILES)}))"
_LINE_WORD = r"(?i:line(?:no|_?number)?|ln|row|l)"
_SEPARATOR_CHAR = r"""[\s:;,|"'`<>()\[\]{}=#@~!*→»›–—-]"""
_COLUMN = r"(?P<column>(?:[:.,/;] ?|\]\[|[ ,;]*(?i:col(?:umn)?|char|pos|c)[ :=.]*)\d+\b)?"
_PLACES = (
    Pattern(
        rf"{_FILE}(?P<joint>{_SEPARATOR_CHAR}+(?:(?:at |on |near )?{_LINE_WORD}[ :=.#\"]*)?)"
        rf"(?P<line>\d{{1,6}})(?:C\d+)?\b{_COLUMN}(?:-L?[\d:]*\d)?"
    ),
    Pattern(
        rf"\b{_LINE_WORD}[ :=]*(?P<line>\d{{1,6}})\b{_COLUMN}"
        rf"""(?P<joint>,? (?:of|in) (?:file )?|[,:@ ]+(?:file[:= ]+)?)["'`]?{_FILE}"""
    ),
)
_FILE_THEN_LINE = Pattern(
    rf"{_FILE}(?P<joint>:| -) (?P<message>.*\b[Ll]ine (?P<line>\d{{1,6}})\b.*)"
)
_LINE_FIELD = Pattern(r"""\b[Ll]ine=["']?(\d{1,6})\b""")
_MESSAGE_FIELD = Pattern(r"""\b(?i:message|msg)=(?:"([^"]+)"|\[([^\]]+)\])""")
_GRADE_FIELD = Pattern(r"""\b(?i:severity|level)=["']?(\w+)""")
_BELOW_ITS_FILE = Pattern(
    rf"(?P<joint>[\s*•\[(:#@-]*(?:(?:at |on )?{_LINE_WORD}[ :.]*)?)(?P<line>\d{{1,6}})\b{_COLUMN}"
)
_FILE_ALONE = Pattern(
    rf"""(?:\W*(?i:file|in|checking|linting):? (?:name=)?|[^\w./]*)["'`]?{_FILE}"""
    r"(?:\W*|\W+\d+ (?:error|warning|problem|issue|violation)s?\W*)$"
)
_FILE_CELL = Pattern(rf"{_FILE}(?:(?::|#L|\()(?P<line>\d{{1,6}})(?:[:,]\d+)?\)?)?$")
_LINE_CELL = Pattern(
    rf"(?:{_LINE_WORD}[ :]*)?(\d{{1,6}})(?:(?:[:,-]| col) ?\d+)?(?: error| warning)?$"
)
_LINE_TITLE = Pattern(rf"(?i)(?:start|begin)?[ _]?(?:{_LINE_WORD}|loc(?:ation)?|pos(?:ition)?)\b")
_FILE_TITLE = Pattern(r"(?i)(?:file|path|source)[ _]?(?:name|path)?s?$|(?:name|asset|module)$")
_UNIT = r"(?:%|(?i:[kmg]i?b|bytes?|[mµn]?s|sec(?:ond)?s?|min)\b|B\b)"
_MEASURE = Pattern(rf"[\d.,]+ ?{_UNIT}")
_AMOUNT_SUFFIX = Pattern(
    rf"[\d.,/]* ?(?:{_UNIT}|(?:test|line|file|error|warning|problem|issue|item|row|change|byte"
    r"|insertion|deletion|addition|statement|module|match|time|call|hit|violation)e?s?\b"
    r"|passed|failed|of \d)|[./]\d| +\d+ +\d"
)
"""Matches the text after a number that shows it to be an amount, and not a line number."""
_FIELD_NAME = Pattern(r"(?i)^(?:message|msg|text|reason|description)[:=] *")
_LEADS_TO_PLACE = Pattern(r"(?i)(?:(?:^|[\s(\[,]+)(?:at|in|on|file|path|location)[:=]?)+$")
_GAPS = Pattern(r"  +")
_CLOSING_BRACKETS = {"[": "]", "(": ")", "<": ">", "`": "`", "'": "'", '"': '"'}
_LOGGER_SEPARATORS = (":", "(")


class ProblemRow(NamedTuple):
    frame: Frame
    message: str
    grade: Grade
    form: tuple[object, ...]
    """A description of the row's layout, which is the same for all rows of one list."""
    is_common: bool
    """Whether loggers, `grep -n` and stack traces write a place in this way too."""
    is_in_prose: bool = False
    """Whether the place follows words other than a severity, as it may in any message."""
    heading: int | None = None
    """The index of the line that names the file, if the row does not."""


def read_row(text: str, titles: Sequence[str] = ()) -> ProblemRow | None:
    """Return the line as a row, if it is one. `titles` are those of its table's columns, if any."""
    if len(text) > _MAX_CHARS:
        return None
    separator, cells = _split_cells(text)
    if sum(map(bool, cells)) > 2 and any(_FILE_CELL.match(cell) for cell in cells):
        return _row_from_cells(separator, cells, titles if len(titles) == len(cells) else ())
    row = _row_from_sentence(text) or _row_from_file_then_line(text)
    return _with_fields(row, text) if row else None


def read_row_below(path: str, text: str) -> ProblemRow | None:
    """Return the line as a row that has only a line number, below a heading that names `path`."""
    if "=" in text and (line := _LINE_FIELD.search(text)) and _MESSAGE_FIELD.search(text):
        frame = Frame(path, int(line[1]) or None)
        return _with_fields(ProblemRow(frame, text, "", form=("=",), is_common=True), text)
    match = _BELOW_ITS_FILE.match(text)
    if not match or len(text) > _MAX_CHARS:
        return None
    after = text[match.end() :]
    if _AMOUNT_SUFFIX.match(after):
        return None
    grade, message = _split_grade(after)
    prefix = match["joint"].strip()
    # In `1. Install it` and `1) Install it`, the number is that of a list's item.
    is_numbered_item = not prefix and not match["column"] and after.lstrip()[:1] in ("", ".", ")")
    if not _is_prose(message) or is_numbered_item:
        return None
    frame = Frame(path, int(match["line"]) or None)
    return ProblemRow(frame, message, grade, form=("below", prefix), is_common=True)


def file_heading(text: str) -> str | None:
    """Return the file's path, if the line does no more than name a file."""
    match = _FILE_ALONE.match(text)
    return match["path"] if match and SOURCE_FILE.search(match["path"]) else None


def titles_in(text: str) -> list[str]:
    """Return the columns' titles, if the line is the head of a table of files."""
    _, cells = _split_cells(text[:_MAX_CHARS])
    return cells if len(cells) > 2 and any(map(_FILE_TITLE.match, cells)) else []


def _split_cells(text: str) -> tuple[str, list[str]]:
    """Return a line's separator and its cells. The separator " " stands for runs of spaces."""
    for separator in "│┃|\t;":
        if text.count(separator) > 1:
            cells = text.strip(separator).split(separator)
            return separator, [cell.strip(' `"') for cell in cells]
    first_cell = text.partition(",")[0]
    if text.count(",") > 1 and (" " not in first_cell or first_cell[0] == '"'):
        cells = next(csv.reader([text], skipinitialspace=True))
        # Without quotes, the commas in a message cannot be told from those between cells.
        if ", " not in text or '"' in text:
            return ",", [cell.strip() for cell in cells]
    if "  " in text:
        return " ", _GAPS.sub("\t", text).split("\t")
    return " ", [text]


def _row_from_cells(separator: str, cells: list[str], titles: Sequence[str]) -> ProblemRow | None:
    """Return the row for a table's line, one of whose cells is known to name a file."""
    file_column, file = next(
        (i, match) for i, cell in enumerate(cells) if (match := _FILE_CELL.match(cell))
    )
    numbers = {i: match[1] for i, cell in enumerate(cells) if (match := _LINE_CELL.match(cell))}
    if titles:
        line_columns = [column for column in numbers if _LINE_TITLE.match(titles[column])]
    else:
        line_columns = [column for column in numbers if column > file_column]
        if not line_columns and file_column - 1 in numbers:
            line_columns = [file_column - 1]
    line = file["line"]
    if not line and line_columns:
        line = numbers[line_columns[0]]
    message = max(filter(_is_prose, cells), key=len, default="")
    if not line or not message:
        return None
    # A table of sizes, timings or statistics lists files too.
    if any(_MEASURE.match(cell) for cell in cells) or (len(numbers) > 4 and not titles):
        return None
    is_common = separator == " " and not titles
    if not _is_file(file["path"], is_surely_a_place=not is_common):
        return None
    grades = (_GRADES.get(cell.strip(_PUNCTUATION).lower()) for cell in cells)
    message_grade, _ = _split_grade(message)
    grade = next(filter(None, grades), message_grade)
    frame = Frame(file["path"], int(line) or None)
    return ProblemRow(frame, message, grade, (separator, file_column), is_common)


def _row_from_sentence(text: str) -> ProblemRow | None:
    """Return the row for a line that has a place, with a message before or after it."""
    match = next(filter(None, (pattern.search(text) for pattern in _PLACES)), None)
    if not match:
        return None
    separator = "".join(match["joint"].split())
    before, after = text[: match.start()], text[match.end() :]
    # A word such as "line", or a column, shows that the number is a line number.
    is_explicit = any(map(str.isalpha, separator)) or bool(match["column"])
    from_number_on = match["line"] + (match["column"] or "") + after
    if _MEASURE.match(from_number_on) or (_AMOUNT_SUFFIX.match(after) and not is_explicit):
        return None
    # In `a.js-2 …`, and in a sentence such as `copied a.js 2 …`, the number is not a line.
    if not is_explicit and (match["joint"] == "-" or (not separator and _is_prose(before))):
        return None
    if before.endswith(":") and match["path"].startswith("//"):  # The path is part of a URL.
        return None
    is_common = not separator or (separator in _LOGGER_SEPARATORS and not match["column"])
    if not _is_file(match["path"], is_surely_a_place=is_explicit or not is_common):
        return None

    grade_before, words_before = _split_grade(_LEADS_TO_PLACE.sub("", before.rstrip(_PUNCTUATION)))
    grade_after, words_after = _split_grade(after)
    if not grade_before:
        grade_before = _GRADES.get(words_before.rpartition(" ")[2].lower(), "")
    has_message_before = _is_prose(words_before) and not words_before.partition(" ")[0].isdigit()
    has_message_after = _is_prose(words_after)
    if not (has_message_before or has_message_after or _MESSAGE_FIELD.search(text)):
        return None
    if words_after.count('"') % 2:  # The opening quote was stripped, or stands before the place.
        words_after = words_after[:-1] if words_after.endswith('"') else text
    if not has_message_before:
        message = words_after
    elif has_message_after:
        message = text
    else:
        message = _with_closing_bracket(words_before, text)
    return ProblemRow(
        Frame(match["path"], int(match["line"]) or None),
        message,
        grade=grade_before or grade_after,
        form=(separator, has_message_before),
        is_common=is_common,
        is_in_prose=bool(words_before),
    )


def _row_from_file_then_line(text: str) -> ProblemRow | None:
    """Return the row for a line such as `cart.pp: trailing whitespace on line 12`."""
    match = _FILE_THEN_LINE.match(text) if "ine " in text else None
    if not match or not _is_file(match["path"], is_surely_a_place=True):
        return None
    grade, message = _split_grade(match["message"])
    frame = Frame(match["path"], int(match["line"]) or None)
    return ProblemRow(frame, message, grade, form=(match["joint"], "line"), is_common=False)


def _with_fields(row: ProblemRow, text: str) -> ProblemRow:
    """Return the row with the message and grade from its `name="value"` fields, if it has them."""
    if "=" not in text or not (message := _MESSAGE_FIELD.search(text)):
        return row
    grade = _GRADE_FIELD.search(text)
    return row._replace(
        message=message[1] or message[2],
        grade=_GRADES.get(grade[1].lower(), "") if grade else row.grade,
        is_in_prose=False,
    )


def _with_closing_bracket(part: str, text: str) -> str:
    """Return a part of the text with the quote or bracket that was stripped from its end."""
    following = text.partition(part)[2][:1]
    return part + following if following in "'\"`)]" else part


def _split_grade(text: str) -> tuple[Grade, str]:
    """Return the severity with which the text begins, and the rest without leading punctuation."""
    text = _without_leading_punctuation(text)
    word = text.partition(" ")[0].partition(":")[0].partition("]")[0]
    grade = _GRADES.get(word.rpartition("=")[2].strip(_PUNCTUATION).lower(), "")
    # `Low contrast in …` and `Error handling is …` do not begin with a severity.
    is_label = not word.isalpha() or word.isupper() or text[len(word) : len(word) + 1] != " "
    if grade and (is_label or word in ("error", "warning")):
        return grade, _without_leading_punctuation(text[len(word) :])
    return "", text


def _without_leading_punctuation(text: str) -> str:
    """Return the text without leading punctuation, or a field's name such as `msg=`.

    A quoted or bracketed name at the start keeps its opening quote or bracket.
    """
    rest = text.lstrip(_PUNCTUATION)
    start, word = len(text) - len(rest), rest.partition(" ")[0]
    for index in range(max(start - 2, 0), start):
        closing = _CLOSING_BRACKETS.get(text[index])
        if closing and closing in word and word.partition(closing)[0].lower() not in _GRADES:
            return text[index:]
    if field := _FIELD_NAME.match(rest):
        return rest[field.end() :].strip('"')
    return rest


def _is_file(path: str, *, is_surely_a_place: bool) -> bool:
    """Return whether a path names a file, and not a host or a dotted name.

    Unless the row shows that its number is a line, a path with an unknown extension needs a folder.
    """
    if SOURCE_FILE.search(path):
        return True
    if path.endswith((".com", ".org", ".net", ".io", ".dev", ".local", ".log")):
        return False
    return is_surely_a_place or path[0] == "." or "/" in path or "\\" in path


def _is_prose(text: str) -> bool:
    words = text.split()
    plain_words = sum(word.strip(".,:;!?()").replace("-", "").isalpha() for word in words)
    return len(words) > 1 and 2 * plain_words >= len(words) and not text.endswith(("{", ";", ","))
