"""Choose the line within a block: the one that says what went wrong."""

from bot.diagnosis.parse.shapes.frames import is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_quoted, is_ruler
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_READ_LINES = 80
_FIRST = 1.8
"""A report opens with its message, unless a later line is much more telling."""
_GUTTERED = 4.0
"""Some runners put an `E` before each line of the message, and a cause outranks its effect."""
_WORTH = {
    "exception": 3.0,
    "error label": 0.5,
    "assertion": 2.2,
    "cannot": 1.0,
    "absent": 1.0,
    "refused": 1.0,
    "wrong": 0.5,
    "advice": -1.5,
    "progress": -1.0,
    "count": -2.0,
    "exit status": -1.0,
    "warning word": -1.5,
    "success word": -0.5,
    "echoed command": -2.0,
    "only failed": -2.5,
}
_LABEL = Pattern(
    r"(?i)[\W\d]*(?:[a-z/]+ *){1,3}:$|[\d.]+\) |\[\w+\] \w+ -- |unknown file: |---$|\.\.\.$|\W*$"
    r"|\d+$|\[\w+\]$|[-+ ]*(?:actual|expected)[-+ ]+(?:actual|expected)$"
)
"""`Error Message:` and `Stack trace:` announce what follows, and say nothing."""
_CODE = Pattern(r"(?:async )?(?:def|class) \w+.*:$|@\w|[\w.]+ = \S|>   |\d+:? +\S.*[;{]$")
_SENTENCE = Pattern(r"[│|] [A-Z][a-z]+ [a-z]+ [a-z]+ .*\.$")
"""A report may be drawn behind a gutter, like source."""
_ASIDE = Pattern(r"\((?:in|from) |.*Location|file: $|.* # $")
_VALUE = Pattern(
    r"(?i)[#>│{» ]*(?:[-+] )?(?:expected|received|actual|got|want|left|right|found|but (?:was"
    r"|got))\b"
)


def is_prose(line: Line) -> bool:
    """Neither quoted source, nor a frame, nor a place alone, nor a ruler."""
    text = line.text
    if _SENTENCE.match(text):
        return True
    if not text or is_quoted(text) or is_ruler(text) or _CODE.match(text) or is_frame(line):
        return False
    if text[0] == "`" or not (placed := place_in(text)):
        return True
    aside = _ASIDE.match(placed.lead)
    says = placed.trail.startswith(": ") and placed.trail.count(" ") > 2
    return not aside and (says or sum(map(str.isalpha, placed.lead + placed.trail)) > 12)


def said_in(lines: Lines) -> list[Line]:
    """The lines of a report that are its tool's own words."""
    lines = lines[:_READ_LINES]
    # A line of source is known by the caret below it.
    quoted = {at - 1 for at, line in enumerate(lines) if line.text and not line.text.strip("^~ ")}
    return [line for at, line in enumerate(lines) if at not in quoted and is_prose(line)]


def best_line(lines: Lines) -> Line | None:
    said = [line for line in said_in(lines) if not _LABEL.match(line.text)]
    worth = [
        sum(_WORTH.get(name, 0) for name in wording_of(line.text))
        + (-0.1 * min(at, 5) - is_value(line.text) if at else _FIRST)
        + (_WORTH["exception"] if is_value(line.text) and "Exception: " in line.text else 0)
        + (_GUTTERED if line.text.startswith(("E  ", "Caused by: ")) else 0)
        for at, line in enumerate(said)
    ]
    return said[worth.index(max(worth))] if said else None


def first_line(lines: Lines, after: Line) -> Line | None:
    """The first below a line that is no frame, place or ruler, whatever else it looks like."""
    for line in lines:
        text = line.text
        silent = not text or is_ruler(text) or is_frame(line) or is_place(text)
        if line.number > after.number and not silent:
            return line
    return None


def is_place(text: str) -> bool:
    """Whether a line is a place and nothing else."""
    placed = place_in(text)
    return bool(placed and not placed.lead and not placed.trail.strip(":"))


def is_value(text: str) -> bool:
    """One side of a comparison that failed."""
    return bool(_VALUE.match(text)) and "count" not in wording_of(text)
