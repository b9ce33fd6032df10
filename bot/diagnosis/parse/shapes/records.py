"""Read a problem that is a paragraph of `Name: value` fields, with its file, line and message."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.frames import place_in
from bot.diagnosis.parse.spans import parse_line_number
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FIELD = Pattern(r"(?:[->]+ )?([A-Za-z][A-Za-z ]*?) *: +(\S.*)")
_MESSAGE_FIELDS = ("message", "description", "issue", "problem", "title")
_FILE_FIELDS = ("file", "filename", "file name", "path")
_CHECKER_FIELDS = frozenset(("severity", "confidence", "rule", "rule id", "check", "category"))
"""A record needs one of these fields. An exception's fields name a file and a line too."""
_MAX_FIELDS = 12


@reads(r"^(?:[Ll]ine(?: [Nn]umber)? *: +\d+|Location: +\S+:\d+)$")
def record(lines: Lines, index: int) -> Iterator[Block]:
    above = find_back(lines, index, lambda line: not _FIELD.match(line.text), _MAX_FIELDS)
    start = max(index - _MAX_FIELDS, 0) if above is None else above + 1
    end = block_end(lines, index, lambda line: not _FIELD.match(line.text), _MAX_FIELDS)
    fields: dict[str, tuple[Line, str]] = {}
    for i in range(start, end):
        if not (field := _FIELD.match(lines[i].text)):
            continue
        if field[1].lower() in fields:  # The next record follows with no blank line.
            end = i
            break
        fields[field[1].lower()] = lines[i], field[2]
    message_field = next((fields[name] for name in _MESSAGE_FIELDS if name in fields), None)
    if not message_field or index >= end or _CHECKER_FIELDS.isdisjoint(fields):
        return
    path = next((fields[name][1] for name in _FILE_FIELDS if name in fields), None)
    digits = lines[index].text.rpartition(" ")[2]
    if place := place_in(lines[index].text):
        frame = place.frame
    elif path and digits.isdigit():
        frame = Frame(path, parse_line_number(digits[:9]))
    else:
        return
    headline, message = message_field
    span = range(start, end)
    yield Block(Role.ERROR, headline, span, kind="lint", frames=[frame], message=message)
