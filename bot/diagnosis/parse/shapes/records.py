"""A problem as a paragraph of `Name: value` fields, among them its file, line and message."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.frames import place_in
from bot.diagnosis.parse.spans import number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FIELD = Pattern(r"(?:[->]+ )?([A-Za-z][A-Za-z ]*?) *: +(\S.*)")
_MESSAGES = ("message", "description", "issue", "problem", "title")
_FILES = ("file", "filename", "file name", "path")
_JUDGEMENTS = frozenset(("severity", "confidence", "rule", "rule id", "check", "category"))
"""An exception's fields name a file and a line too, but none of these."""
_MAX_FIELDS = 12


@reads(r"^(?:[Ll]ine(?: [Nn]umber)? *: +\d+|Location: +\S+:\d+)$")
def record(lines: Lines, at: int) -> Iterator[Block]:
    above = find_back(lines, at, lambda line: not _FIELD.match(line.text), _MAX_FIELDS)
    start = max(at - _MAX_FIELDS, 0) if above is None else above + 1
    end = block_end(lines, at, lambda line: not _FIELD.match(line.text), _MAX_FIELDS)
    fields: dict[str, tuple[Line, str]] = {}
    for position in range(start, end):
        if not (field := _FIELD.match(lines[position].text)):
            continue
        if field[1].lower() in fields:  # The next record follows with no blank line.
            end = position
            break
        fields[field[1].lower()] = lines[position], field[2]
    message = next((fields[name] for name in _MESSAGES if name in fields), None)
    if not message or at >= end or _JUDGEMENTS.isdisjoint(fields):
        return
    path = next((fields[name][1] for name in _FILES if name in fields), None)
    line = lines[at].text.rpartition(" ")[2]
    if placed := place_in(lines[at].text):
        frames = [placed.frame]
    else:
        frames = [Frame(path, number(line[:9]))] if path and line.isdigit() else []
    if frames:
        span = range(start, end)
        yield Block(Role.ERROR, message[0], span, kind="lint", frames=frames, message=message[1])
