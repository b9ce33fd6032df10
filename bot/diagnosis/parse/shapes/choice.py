"""The lines of a block that are its tool's own words, and so may be quoted."""

from bot.diagnosis.parse.blocks import Block, block_end
from bot.diagnosis.parse.shapes.frames import is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_quoted, is_ruler
from bot.diagnosis.parse.words import VAGUE, only_announces, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_READ_LINES = 80
_OPENING_LINES, _MAX_CHOICES = 3, 10
_GUTTERS = ("E  ", "Caused by: ")
"""Some runners put an `E` before each line of the message, and a cause outranks its effect."""
_MARKER = Pattern(r"(?:code:|[-*•>]) +")
_LABEL = Pattern(
    r"(?i)[\W\d]*(?:[a-z/]+ *){1,3}:$|[\d.]+\) |\[\w+\] \w+ -- |unknown file: |---$|\.\.\.$|\W*$"
    r"|[═─━=*-]{2,}\W.*[═─━=*-]{4,}$"
    r"|\d+$|\[\w+\]$|[-+ ]*(?:actual|expected)[-+ ]+(?:actual|expected)$"
)
"""`Error Message:` and `Stack trace:` announce what follows, and say nothing."""
_CODE = Pattern(
    r"(?:async )?(?:def|class) \w+.*:$|@\w|[\w.]+ = \S|>   |\d+:? +\S.*[;{]$"
    r"|(?:Given|When|Then|And) (?:I |the |an? |my |\w+ \")"
)
_SENTENCE = Pattern(r"[│|] [A-Z][a-z]+ [a-z]+ [a-z]+ .*\.$")
"""A report may be drawn behind a gutter, like source."""
_ASIDE = Pattern(r"\((?:in|from) |.*Location|file: $|.* # $")
_VALUE = Pattern(
    r"(?i)[#>│{» ]*(?:[-+] )?(?:(?:expected|received|actual|got|want|but (?:was|got))\b"
    r"|(?:left|right|found) *[:=])"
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


def lines_to_quote(lines: Lines) -> list[Line]:
    """The lines of a report that may say what went wrong, in order. The ranking chooses one."""
    said = [line for line in said_in(lines) if not _LABEL.match(line.text)]
    said = [line for line in said if "stack frame" not in wording_of(line.text)]
    said = [line for line in said if line.text.startswith(_GUTTERS)] or said
    telling = [line for line in said[_OPENING_LINES:] if wording_of(line.text)]
    later = filter(may_explain, (*said[1:_OPENING_LINES], *telling))
    choices = [*said[:1], *later][:_MAX_CHOICES]
    # What follows an exception or a failed check is its detail, or the next failure.
    return choices[: block_end(choices, 0, _is_whole_message) + 1]


def may_explain(line: Line) -> bool:
    """A line that only counts, or says that something failed, explains no line before it."""
    return (VAGUE | {"count"}).isdisjoint(wording_of(line.text))


def _is_whole_message(line: Line) -> bool:
    wording = wording_of(line.text)
    is_vague = only_announces(line.text) or not VAGUE.isdisjoint(wording) or "data" in wording
    is_check = "assertion" in wording and line.text.count(" ") > 2
    return (is_check or "exception" in wording) and not is_vague


def offering(block: Block, choices: Lines) -> Block:
    """The block with the first of these lines as its headline, until the ranking has chosen."""
    if not choices:
        return block
    return block._replace(headline=choices[0], message=None, choices=choices)


def with_headline(block: Block, line: Line) -> Block:
    """The block with one of its choices as its headline. A place that opens the line is its own."""
    placed = place_in(line.text)
    if placed and not placed.lead and placed.trail.startswith(": ") and not block.folder:
        frames = [placed.frame, *block.frames] if block.kind != "exception" else block.frames
        return block._replace(headline=line, message=placed.trail[2:], frames=frames)
    marker = _MARKER.match(line.text)
    return block._replace(headline=line, message=line.text[marker.end() :] if marker else None)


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
