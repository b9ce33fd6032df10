"""Find the lines of a block that are the tool's own words, and so may be quoted as its headline."""

from bot.diagnosis.parse.blocks import Block, block_end
from bot.diagnosis.parse.shapes.frames import is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_quoted, is_ruler
from bot.diagnosis.parse.words import VAGUE, only_announces, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_READ_LINES = 80
_OPENING_LINES, _MAX_CHOICES = 3, 10
_PREFERRED_PREFIXES = ("E  ", "Caused by: ")
"""Lines with these prefixes are preferred: some runners put an `E` before each line of the message,
and a cause outranks its effect."""
_MARKER = Pattern(r"(?:code:|[-*•>]) +")
_LABEL = Pattern(
    r"(?i)[\W\d]*(?:[a-z/]+ *){1,3}:$|[\d.]+\) |\[\w+\] \w+ -- |unknown file: |---$|\.\.\.$|\W*$"
    r"|[═─━=*-]{2,}\W.*[═─━=*-]{4,}$"
    r"|\d+$|\[\w+\]$|[-+ ]*(?:actual|expected)[-+ ]+(?:actual|expected)$"
)
"""Matches lines that only announce what follows, such as `Error Message:` and `Stack trace:`."""
_CODE = Pattern(
    r"(?:async )?(?:def|class) \w+.*:$|@\w|[\w.]+ = \S|>   |\d+:? +\S.*[;{]$"
    r"|(?:Given|When|Then|And) (?:I |the |an? |my |\w+ \")"
)
_SENTENCE_BEHIND_GUTTER = Pattern(r"[│|] [A-Z][a-z]+ [a-z]+ [a-z]+ .*\.$")
"""Matches a sentence of a report that is drawn behind a gutter, as quoted source is."""
_PLACE_LABEL = Pattern(r"\((?:in|from) |.*Location|file: $|.* # $")
_COMPARED_VALUE = Pattern(
    r"(?i)[#>│{» ]*(?:[-+] )?(?:(?:expected|received|actual|got|want|but (?:was|got))\b"
    r"|(?:left|right|found) *[:=])"
)


def is_prose(line: Line) -> bool:
    """Return whether a line is words, and not quoted source, a frame, a lone place or a ruler."""
    text = line.text
    if _SENTENCE_BEHIND_GUTTER.match(text):
        return True
    if not text or is_quoted(text) or is_ruler(text) or _CODE.match(text) or is_frame(line):
        return False
    if text[0] == "`" or not (place := place_in(text)):
        return True
    if _PLACE_LABEL.match(place.text_before):
        return False
    has_message = place.text_after.startswith(": ") and place.text_after.count(" ") > 2
    return has_message or sum(map(str.isalpha, place.text_before + place.text_after)) > 12


def prose_lines(lines: Lines) -> list[Line]:
    """Return the lines at the start of a report that are its tool's own words."""
    lines = lines[:_READ_LINES]
    # A line of source is recognised by the caret below it.
    source_indexes = {
        index - 1 for index, line in enumerate(lines) if line.text and not line.text.strip("^~ ")
    }
    return [
        line for index, line in enumerate(lines) if index not in source_indexes and is_prose(line)
    ]


def lines_to_quote(lines: Lines) -> list[Line]:
    """Return a report's lines that may say what went wrong, in order. The ranking chooses one."""
    prose = [line for line in prose_lines(lines) if not _LABEL.match(line.text)]
    prose = [line for line in prose if "stack frame" not in wording_of(line.text)]
    prose = [line for line in prose if line.text.startswith(_PREFERRED_PREFIXES)] or prose
    with_known_wording = [line for line in prose[_OPENING_LINES:] if wording_of(line.text)]
    later = filter(may_give_reason, (*prose[1:_OPENING_LINES], *with_known_wording))
    choices = [*prose[:1], *later][:_MAX_CHOICES]
    # Stop at an exception or a failed check: what follows is its detail, or the next failure.
    return choices[: block_end(choices, 0, _is_whole_message) + 1]


def may_give_reason(line: Line) -> bool:
    """Return whether a line may give a reason for an earlier one, unlike a count or vague line."""
    return (VAGUE | {"count"}).isdisjoint(wording_of(line.text))


def _is_whole_message(line: Line) -> bool:
    """Return whether a line is an exception or a failed check that needs no further line."""
    wording = wording_of(line.text)
    is_vague = only_announces(line.text) or not VAGUE.isdisjoint(wording) or "data" in wording
    is_check = "assertion" in wording and line.text.count(" ") > 2
    return (is_check or "exception" in wording) and not is_vague


def offering(block: Block, choices: Lines) -> Block:
    """Return the block with `choices` for the ranking. Until then, the first is the headline."""
    if not choices:
        return block
    return block._replace(headline=choices[0], message=None, choices=choices)


def with_headline(block: Block, line: Line) -> Block:
    """Return the block with one of its choices as its headline.

    If the line begins with a place, that becomes the first frame, unless the block is an exception.
    """
    place = place_in(line.text)
    if place and not place.text_before and place.text_after.startswith(": ") and not block.folder:
        frames = block.frames if block.kind == "exception" else [place.frame, *block.frames]
        return block._replace(headline=line, message=place.text_after[2:], frames=frames)
    marker = _MARKER.match(line.text)
    return block._replace(headline=line, message=line.text[marker.end() :] if marker else None)


def first_text_below(lines: Lines, after: Line) -> Line | None:
    """Return the first line below `after` that is not blank, a frame, a place or a ruler."""
    for line in lines:
        text = line.text
        has_no_message = not text or is_ruler(text) or is_frame(line) or is_place(text)
        if line.number > after.number and not has_no_message:
            return line
    return None


def is_place(text: str) -> bool:
    """Return whether a line is a place and nothing else."""
    place = place_in(text)
    return bool(place and not place.text_before and not place.text_after.strip(":"))


def is_value(text: str) -> bool:
    """Return whether a line is one side of a failed comparison, such as `Expected: 3`."""
    return bool(_COMPARED_VALUE.match(text)) and "count" not in wording_of(text)
