"""Read a diagnostic whose place has a line to itself, above or below the message.

That line is called the pointer, as in `--> src/lib.rs:3:5` or `In cart.sh line 3:`.
"""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.choice import is_prose, lines_to_quote
from bot.diagnosis.parse.shapes.frames import NAMES_A_PLACE, PlaceInText, place_in
from bot.diagnosis.parse.shapes.snippets import is_caret, is_quoted, quoted_end
from bot.diagnosis.parse.spans import is_caller_output, non_blank_lines, skip_blank, text_at
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_SHOWN_LINES = 14
_ARROW = Pattern(r"(?:-->|:::|╭▸|[╭┌└,][─-]) *(?:\[|\(.*\) )?$")
_BEFORE_PLACE = Pattern(
    r"(?i)[│┃ ]*(?:(?:in|at|on|file|location|loc|origin|source):? +)?[\"\[]?$"
    r"|\W*(?:\[\w+\] )?(?:\w+ ){0,3}?(?P<severity>error|warning|exception)"
    r"(?: \(dev\)|\[\w+\])?(?: in | at "
    r"|: | [-┈]+ )$"
)
_AFTER_PLACE = Pattern(
    r"[\])]*(?: \(\w+\))?[:.]?$|, in [^:]*:$| (?:in|at) [^:]*:$|:[a-z_]+$|: \S+$| [\w/ ]*[━─-]{3,}$"
    r"| Task/Handler: "
)
_HEADING = Pattern(
    r"[│ ]*(?:(?P<warns>(?i:warn(?:ing)?)(?:\[.+\]| \(\w+\))?: |[⚠!▲] )"
    r"|\w*(?i:error)(?:\[.+\]| ?\(\w+\))?: |ERROR |(?:Error: +)?[×✖✘x] |\[?[A-Z]+\d{3,}\b"
    r"|[a-z]+(?:-[a-z]+)*(?:\[[\w-]+\])?: [A-Z`]|Type error: )"
)
_NOTE = Pattern(r"(?:-->|:::|┌─) |(?:note|help|info)\b|[-+](?: |$)|= |[│╰]")
_TABLE_ROW = Pattern(r"[✖⚠] +\d+:\d+ ")
_OTHER_DIAGNOSTIC = Pattern(r"\S+\.\w+:(?:\d+:| In )")
_ADVICE = ("help:", "note:", "info:")
_BOILERPLATE = ("= help: for further", "= help: to over")
_ADVICE_OR_BOILERPLATE = (*_ADVICE, *_BOILERPLATE)
_CARET_REMARK = Pattern(r"\|[ |_/-]*\^+[ -]* (\S.*)")
_MESSAGE_UNDER_SOURCE = Pattern(r"(?:\| *|\^-*\^? )([^\s^~|].* .*)")


def _pointer_in(line: Line) -> PlaceInText | None:
    """Return the place, if the line is a pointer."""
    place = place_in(line.text)
    if not place or not (_ARROW.match(place.text_before) or _BEFORE_PLACE.match(place.text_before)):
        return None
    return place if _AFTER_PLACE.match(place.text_after) else None


def read_pointed(lines: Lines, index: int) -> Block | None:
    """Return the diagnostic whose pointer is at an index, if there is one."""
    if not (place := _pointer_in(lines[index])):
        return None
    has_arrow = bool(_ARROW.match(place.text_before))
    before_place = _BEFORE_PLACE.match(place.text_before)
    severity = (before_place["severity"] or "").lower() if before_place else ""
    # A place that introduces the lines below it does not belong to what was printed above it.
    introduces = not has_arrow and lines[index].text.endswith(":") and not lines[index].indent
    if introduces and (block := _read_message_below(lines, index, place, severity)):
        return block
    heading_index = None if severity else _find_heading(lines, index, has_arrow=has_arrow)
    if heading_index is not None:
        return _read_message_above(lines, heading_index, index, place)
    return None if has_arrow else _read_message_below(lines, index, place, severity)


def _find_heading(lines: Lines, index: int, *, has_arrow: bool) -> int | None:
    """Return the index of the heading above a pointer. Above an arrow, any prose will do."""
    if index > 2 and is_caret(lines[index - 1].text) and _HEADING.match(lines[index - 3].text):
        return index - 3  # A line of source without a gutter, and its caret, stand in between.
    nearest = find_back(lines, index, _is_message_line, 10)
    if nearest is None or (nearest < index - 2 and not is_quoted(lines[index - 1].text)):
        return None
    lines_to_try = 3 if has_arrow else 1
    for above in range(nearest, max(nearest - lines_to_try, -1), -1):
        if _HEADING.match(lines[above].text) and (has_arrow or lines[above].text.count(" ") > 1):
            return above
    return nearest if has_arrow and is_prose(lines[nearest]) else None


def _is_message_line(line: Line) -> bool:
    """Return whether a line has text that is not quoted source."""
    # A report may be drawn in a box, whose border looks like the gutter of source.
    if line.text.startswith(("│ Error: ", "│ Warning: ")):
        return True
    return bool(line.text.strip("│")) and not is_quoted(line.text)


def _read_message_above(lines: Lines, heading_index: int, index: int, place: PlaceInText) -> Block:
    """Return the block for a heading and the pointer below it, which is at `index`."""

    def ends(line: Line) -> bool:
        continues = is_quoted(line.text) or _NOTE.match(line.text)
        return not line.text or not (continues or line.indent > lines[index].indent + 3)

    heading = lines[heading_index]
    end = block_end(lines, quoted_end(lines, index + 1), ends)
    body = lines[index:end]
    first_advice = block_end(
        lines, index, lambda line: line.text.startswith(_ADVICE_OR_BOILERPLATE), end - index
    )
    shown = [
        line
        for line in lines[heading_index : min(first_advice + 1, end)]
        if line.text.strip("|│ ") and not line.text.startswith(_BOILERPLATE)
    ]
    other_places = (
        place_in(line.text) for line in body[1:] if line.text.startswith(("-->", ":::"))
    )
    remarks = (_CARET_REMARK.match(line.text) for line in body[:_MAX_SHOWN_LINES])
    return Block(
        _role_of_heading(heading),
        heading,
        range(heading_index, end),
        shown=shown[:_MAX_SHOWN_LINES],
        kind="compile" if "error" in heading.text[:12].lower() else "lint",
        frames=[place.frame, *(other.frame for other in other_places if other)],
        message=heading.text.lstrip("│ ").removeprefix("Error: ×").lstrip("×✖✘⚠ "),
        identity=[remark[1] for remark in remarks if remark][:1],
    )


def _role_of_heading(heading: Line) -> Role:
    if heading.text.startswith(_ADVICE):
        return Role.NOISE
    match = _HEADING.match(heading.text)
    says_warning = match["warns"] if match else "warning word" in wording_of(heading.text)
    return Role.WARNING if says_warning or heading.level == "warning" else Role.FAILURE


def _read_message_below(
    lines: Lines, index: int, place: PlaceInText, severity: str
) -> Block | None:
    """Return the block for the pointer at `index` and the message below it.

    The message directly follows the pointer, follows the quoted source, or stands under a caret.
    """
    first_below = skip_blank(lines, index + 1, 2)
    if _TABLE_ROW.match(text_at(lines, first_below)):
        return None
    has_source_without_gutter = text_at(lines, index + 2).startswith("^")
    source_end = quoted_end(lines, index + 2 if has_source_without_gutter else index + 1)
    source_lines = lines[index + 1 : source_end]
    quotes_source = any(is_caret(line.text) or is_quoted(line.text) for line in source_lines)
    if first_below < len(lines) and _HEADING.match(lines[first_below].text):
        start, remarks = first_below, []
    else:
        start = source_end if quotes_source else first_below
        remarks = [line for line in source_lines if _MESSAGE_UNDER_SOURCE.match(line.text)]
    is_indented = start < len(lines) and lines[start].indent > lines[index].indent

    def ends(line: Line) -> bool:
        is_outdented = line.text and line.indent <= lines[index].indent
        is_another = _pointer_in(line) or (not line.indent and _OTHER_DIAGNOSTIC.match(line.text))
        is_past_message = is_outdented if is_indented else not line.text
        return bool(is_past_message or is_another or is_caller_output(line.text))

    if remarks:
        end, choices = source_end, remarks
    else:
        end = quoted_end(lines, block_end(lines, start, ends, 60 if is_indented else 6))
        choices = lines_to_quote(lines[start:end][:3])
    if not choices:
        return None
    headline = choices[0]
    heading = _HEADING.match(headline.text)
    if not (severity or quotes_source or heading):
        return None
    remark = _MESSAGE_UNDER_SOURCE.match(headline.text)
    is_warning = severity == "warning" or (not severity and heading and heading["warns"])
    return Block(
        Role.WARNING if is_warning else Role.FAILURE,
        headline,
        range(index, end),
        shown=non_blank_lines(lines, index, end)[:_MAX_SHOWN_LINES],
        kind="compile" if severity or "rror" in headline.text[:12] else "lint",
        frames=[place.frame],
        message=remark[1] if remark else headline.text.lstrip("×✖✘⚠• "),
    )


@reads(NAMES_A_PLACE)
def pointed(lines: Lines, index: int) -> Iterator[Block]:
    if block := read_pointed(lines, index):
        yield block
