"""One line as a row of a list: a file, a line number and a message, in any order and punctuation.

Much that is no problem reads as a row. `lists` decides that, from the rows together.
"""

import csv
from collections.abc import Sequence
from typing import Literal, NamedTuple

from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.frames import NAMED_FILES, SOURCES
from bot.diagnosis.patterns import Pattern

Grade = Literal["error", "mild", "warning", "calm", ""]
"""A mild problem is a low grade of finding, which fails a run as a high one does."""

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
_AROUND_WORDS = " \t[](){}<>:;,|│┃\"'`*•·#=@~!-–—→»›\ufe0f"

_NAME = r"""[^\s:;,|│"'`<>()\[\]{}=#*]"""
_FILE = rf"(?P<path>(?:\b[A-Za-z]:[\\/])?{_NAME}*(?:\w\.[A-Za-z]\w*|{'|'.join(NAMED_FILES)}))"
_LINE_WORD = r"(?i:line(?:no|_?number)?|ln|row|l)"
_SIGNS = r"""[\s:;,|"'`<>()\[\]{}=#@~!*→»›–—-]"""
_COLUMN = r"(?P<column>(?:[:.,/;] ?|\]\[|[ ,;]*(?i:col(?:umn)?|char|pos|c)[ :=.]*)\d+\b)?"
_PLACES = (
    Pattern(
        rf"{_FILE}(?P<joint>{_SIGNS}+(?:(?:at |on |near )?{_LINE_WORD}[ :=.#\"]*)?)"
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
_COUNTS = Pattern(
    rf"[\d.,/]* ?(?:{_UNIT}|(?:test|line|file|error|warning|problem|issue|item|row|change|byte"
    r"|insertion|deletion|addition|statement|module|match|time|call|hit|violation)e?s?\b"
    r"|passed|failed|of \d)|[./]\d| +\d+ +\d"
)
"""After a number, it shows that the number is an amount."""
_FIELD_NAME = Pattern(r"(?i)^(?:message|msg|text|reason|description)[:=] *")
_LEADS_TO_PLACE = Pattern(r"(?i)(?:(?:^|[\s(\[,]+)(?:at|in|on|file|path|location)[:=]?)+$")
_GAPS = Pattern(r"  +")
_CLOSINGS = {"[": "]", "(": ")", "<": ">", "`": "`", "'": "'", '"': '"'}
_LOGGERS_JOINTS = (":", "(")


class Row(NamedTuple):
    frame: Frame
    message: str
    grade: Grade
    form: tuple[object, ...]
    """What the rows of one list share."""
    is_common: bool
    """Loggers, `grep -n` and stacks spell a place this way too."""
    is_in_prose: bool = False
    """The place follows other words than a severity, as it may in any message."""
    heading: int | None = None
    """The position of the line that names the file, where the row does not."""


def read_row(text: str, titles: Sequence[str] = ()) -> Row | None:
    """`titles` are those of the table's columns, if the line is in a table that has them."""
    if len(text) > _MAX_CHARS:
        return None
    separator, cells = _cells(text)
    if sum(map(bool, cells)) > 2 and any(_FILE_CELL.match(cell) for cell in cells):
        return _of_cells(separator, cells, titles if len(titles) == len(cells) else ())
    row = _of_sentence(text) or _of_file_then_line(text)
    return row and _with_fields(row, text)


def read_row_below(path: str, text: str) -> Row | None:
    """A row that has only a line number, because a heading has named the file."""
    if "=" in text and (line := _LINE_FIELD.search(text)) and _MESSAGE_FIELD.search(text):
        return _with_fields(Row(Frame(path, int(line[1]) or None), text, "", ("=",), True), text)
    found = _BELOW_ITS_FILE.match(text)
    if not found or len(text) > _MAX_CHARS or _COUNTS.match(text[found.end() :]):
        return None
    grade, message = _graded(text[found.end() :])
    joint, closing = found["joint"].strip(), text[found.end() :].lstrip()[:1]
    # A list's items are numbered too.
    if not _is_prose(message) or (not joint and not found["column"] and closing in ".)"):
        return None
    return Row(Frame(path, int(found["line"]) or None), message, grade, ("below", joint), True)


def file_heading(text: str) -> str | None:
    """The file, if the line does no more than name one."""
    found = _FILE_ALONE.match(text)
    return found["path"] if found and SOURCES.search(found["path"]) else None


def titles_in(text: str) -> list[str]:
    """The columns' titles, if the line is the head of a table of files."""
    _, cells = _cells(text[:_MAX_CHARS])
    return cells if len(cells) > 2 and any(map(_FILE_TITLE.match, cells)) else []


def _cells(text: str) -> tuple[str, list[str]]:
    for separator in "│┃|\t;":
        if text.count(separator) > 1:
            cells = text.strip(separator).split(separator)
            return separator, [cell.strip(' `"') for cell in cells]
    first = text.partition(",")[0]
    if text.count(",") > 1 and (" " not in first or first[0] == '"'):
        cells = next(csv.reader([text], skipinitialspace=True))
        # Without quotes, the commas of a message are not told from those between cells.
        if ", " not in text or '"' in text:
            return ",", [cell.strip() for cell in cells]
    return " ", _GAPS.sub("\t", text).split("\t") if "  " in text else [text]


def _of_cells(separator: str, cells: list[str], titles: Sequence[str]) -> Row | None:
    at, file = next(
        (at, found) for at, cell in enumerate(cells) if (found := _FILE_CELL.match(cell))
    )
    numbers = {n: found[1] for n, cell in enumerate(cells) if (found := _LINE_CELL.match(cell))}
    if titles:
        columns = [n for n in numbers if _LINE_TITLE.match(titles[n])]
    else:
        columns = [n for n in numbers if n > at] or [n for n in numbers if n == at - 1]
    line = file["line"] or (columns and numbers[columns[0]])
    measures = any(_MEASURE.match(cell) for cell in cells) or (len(numbers) > 4 and not titles)
    message = max(filter(_is_prose, cells), key=len, default="")
    if (
        not line
        or not message
        or measures
        or not _is_file(file["path"], sure=separator != " " or bool(titles))
    ):
        return None
    grades = (_GRADES.get(cell.strip(_AROUND_WORDS).lower()) for cell in cells)
    grade = next(filter(None, grades), _graded(message)[0])
    is_common = separator == " " and not titles
    return Row(Frame(file["path"], int(line) or None), message, grade, (separator, at), is_common)


def _of_sentence(text: str) -> Row | None:
    found = next(filter(None, (pattern.search(text) for pattern in _PLACES)), None)
    if not found:
        return None
    joint, after = "".join(found["joint"].split()), text[found.end() :]
    before = text[: found.start()]
    spelled = any(map(str.isalpha, joint)) or bool(found["column"])
    figure = found["line"] + (found["column"] or "") + after
    if _MEASURE.match(figure) or (_COUNTS.match(after) and not spelled):
        return None
    # In `a.js-2 …`, and in a sentence such as `copied a.js 2 …`, the number is no line.
    if not spelled and (found["joint"] == "-" or (not joint and _is_prose(before))):
        return None
    if before.endswith(":") and found["path"].startswith("//"):
        return None
    is_common = not joint or (joint in _LOGGERS_JOINTS and not found["column"])
    if not _is_file(found["path"], sure=spelled or not is_common):
        return None
    lead_grade, lead = _graded(_LEADS_TO_PLACE.sub("", before.rstrip(_AROUND_WORDS)))
    trail_grade, trail = _graded(after)
    lead_grade = lead_grade or _GRADES.get(lead.rpartition(" ")[2].lower(), "")
    leads = _is_prose(lead) and not lead.partition(" ")[0].isdigit()
    trails = _is_prose(trail)
    if not (leads or trails or _MESSAGE_FIELD.search(text)):
        return None
    if trail.count('"') % 2:
        trail = trail[:-1] if trail.endswith('"') else text
    message = trail if not leads else text if trails else _closed(lead, text)
    frame = Frame(found["path"], int(found["line"]) or None)
    return Row(frame, message, lead_grade or trail_grade, (joint, leads), is_common, bool(lead))


def _of_file_then_line(text: str) -> Row | None:
    """`cart.pp: trailing whitespace on line 12`."""
    found = _FILE_THEN_LINE.match(text) if "ine " in text else None
    if not found or not _is_file(found["path"], sure=True):
        return None
    grade, message = _graded(found["message"])
    frame = Frame(found["path"], int(found["line"]) or None)
    return Row(frame, message, grade, (found["joint"], "line"), False)


def _with_fields(row: Row, text: str) -> Row:
    """A row of `name="value"` fields says itself which is the message."""
    if "=" not in text or not (message := _MESSAGE_FIELD.search(text)):
        return row
    grade = _GRADE_FIELD.search(text)
    return row._replace(
        message=message[1] or message[2],
        grade=_GRADES.get(grade[1].lower(), "") if grade else row.grade,
        is_in_prose=False,
    )


def _closed(part: str, text: str) -> str:
    """A part of the text with the quote or bracket that was stripped from its end."""
    following = text.partition(part)[2][:1]
    return part + following if following in "'\"`)]" else part


def _graded(text: str) -> tuple[Grade, str]:
    """The severity with which the words begin, and the words without it or their punctuation."""
    text = _opened(text)
    word = text.partition(" ")[0].partition(":")[0].partition("]")[0]
    grade = _GRADES.get(word.rpartition("=")[2].strip(_AROUND_WORDS).lower(), "")
    # `Low contrast in …` and `Error handling is …` begin with no severity.
    is_label = not word.isalpha() or word.isupper() or text[len(word) : len(word) + 1] != " "
    if grade and (is_label or word in ("error", "warning")):
        return grade, _opened(text[len(word) :])
    return "", text


def _opened(text: str) -> str:
    """Without the punctuation that parts it from what came before. A quoted name keeps its own."""
    rest = text.lstrip(_AROUND_WORDS)
    start, word = len(text) - len(rest), rest.partition(" ")[0]
    for at in range(max(start - 2, 0), start):
        closing = _CLOSINGS.get(text[at])
        if closing and closing in word and word.partition(closing)[0].lower() not in _GRADES:
            return text[at:]
    if field := _FIELD_NAME.match(rest):
        return rest[field.end() :].strip('"')
    return rest


def _is_file(path: str, *, sure: bool) -> bool:
    """Where nothing calls the number a line, an unknown extension needs a folder before it."""
    if SOURCES.search(path):
        return True
    is_host = path.endswith((".com", ".org", ".net", ".io", ".dev", ".local", ".log"))
    return not is_host and (sure or path[0] == "." or "/" in path or "\\" in path)


def _is_prose(text: str) -> bool:
    words = text.split()
    plain = sum(word.strip(".,:;!?()").replace("-", "").isalpha() for word in words)
    return len(words) > 1 and 2 * plain >= len(words) and not text.endswith(("{", ";", ","))
