"""A located diagnostic whose place has a line to itself, above or below the message."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.choice import is_prose, lines_to_quote
from bot.diagnosis.parse.shapes.frames import NAMES_A_PLACE, Placed, place_in
from bot.diagnosis.parse.shapes.snippets import is_caret, is_quoted, quoted_end
from bot.diagnosis.parse.spans import filled, is_callers, skip_blank, text_at
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_SHOWN = 14
_ARROW = Pattern(r"(?:-->|:::|╭▸|[╭┌└,][─-]) *(?:\[|\(.*\) )?$")
_LEAD = Pattern(
    r"(?i)[│┃ ]*(?:(?:in|at|on|file|location|loc|origin|source):? +)?[\"\[]?$"
    r"|\W*(?:\[\w+\] )?(?:\w+ ){0,3}?(?P<severity>error|warning|exception)"
    r"(?: \(dev\)|\[\w+\])?(?: in | at "
    r"|: | [-┈]+ )$"
)
_TRAIL = Pattern(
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
_ANOTHER = Pattern(r"\S+\.\w+:(?:\d+:| In )")
_ADVICE = ("help:", "note:", "info:", "= help: for further", "= help: to over")
_REMARK = Pattern(r"\|[ |_/-]*\^+[ -]* (\S.*)")
_UNDER_SOURCE = Pattern(r"(?:\| *|\^-*\^? )([^\s^~|].* .*)")


def _pointer(line: Line) -> Placed | None:
    placed = place_in(line.text)
    if not placed or not (_ARROW.match(placed.lead) or _LEAD.match(placed.lead)):
        return None
    return placed if _TRAIL.match(placed.trail) else None


def read_pointed(lines: Lines, at: int) -> Block | None:
    if not (placed := _pointer(lines[at])):
        return None
    arrow = bool(_ARROW.match(placed.lead))
    lead = _LEAD.match(placed.lead)
    severity = (lead and lead["severity"]) or ""
    # A place that leads in is not the place of whatever was printed above it.
    leads_in = not arrow and lines[at].text.endswith(":") and not lines[at].indent
    if leads_in and (block := _message_below(lines, at, placed, severity.lower())):
        return block
    above = None if severity else _heading(lines, at, arrow=arrow)
    if above is not None:
        return _message_above(lines, above, at, placed)
    return None if arrow else _message_below(lines, at, placed, severity.lower())


def _heading(lines: Lines, at: int, *, arrow: bool) -> int | None:
    """The nearest line that reads as a heading. Above an arrow any line will do."""
    if at > 2 and is_caret(lines[at - 1].text) and _HEADING.match(lines[at - 3].text):
        return at - 3  # Source with no gutter stands between.
    said = find_back(lines, at, _is_said, 10)
    if said is None or (said < at - 2 and not is_quoted(lines[at - 1].text)):
        return None
    for above in range(said, max(said - (3 if arrow else 1), -1), -1):
        if _HEADING.match(lines[above].text) and (arrow or lines[above].text.count(" ") > 1):
            return above
    return said if arrow and is_prose(lines[said]) else None


def _is_said(line: Line) -> bool:
    """A report may be drawn in a box, whose border looks like the gutter of source."""
    if line.text.startswith(("│ Error: ", "│ Warning: ")):
        return True
    return bool(line.text.strip("│")) and not is_quoted(line.text)


def _message_above(lines: Lines, above: int, at: int, placed: Placed) -> Block:
    def ends(line: Line) -> bool:
        goes_on = is_quoted(line.text) or _NOTE.match(line.text)
        return not line.text or not (goes_on or line.indent > lines[at].indent + 3)

    end = block_end(lines, quoted_end(lines, at + 1), ends)
    body = lines[at:end]
    advice = block_end(lines, at, lambda line: line.text.startswith(_ADVICE), end - at)
    shown = [line for line in lines[above : min(advice + 1, end)] if line.text.strip("|│ ")]
    others = (place_in(line.text) for line in body[1:] if line.text.startswith(("-->", ":::")))
    heading = _HEADING.match(lines[above].text)
    warns = heading["warns"] if heading else "warning word" in wording_of(lines[above].text)
    warns = warns or lines[above].level == "warning"
    advises = lines[above].text.startswith(_ADVICE[:3])
    return Block(
        Role.NOISE if advises else Role.WARNING if warns else Role.FAILURE,
        lines[above],
        range(above, end),
        [line for line in shown if not line.text.startswith(_ADVICE[3:])][:_SHOWN],
        "compile" if "error" in lines[above].text[:12].lower() else "lint",
        frames=[placed.frame, *(one.frame for one in others if one)],
        message=lines[above].text.lstrip("│ ").removeprefix("Error: ×").lstrip("×✖✘⚠ "),
        identity=[found[1] for line in body[:_SHOWN] if (found := _REMARK.match(line.text))][:1],
    )


def _message_below(lines: Lines, at: int, placed: Placed, severity: str) -> Block | None:
    """The message follows the place, or the source below it, or stands under a caret."""
    first = skip_blank(lines, at + 1, 2)
    if _TABLE_ROW.match(text_at(lines, first)):
        return None
    under = quoted_end(lines, at + 1 + text_at(lines, at + 2).startswith("^"))
    quotes = any(is_caret(one.text) or is_quoted(one.text) for one in lines[at + 1 : under])
    remarks = [one for one in lines[at + 1 : under] if _UNDER_SOURCE.match(one.text)]
    said_first = first < len(lines) and _HEADING.match(lines[first].text)
    start = under if quotes and not said_first else first
    deeper = start < len(lines) and lines[start].indent > lines[at].indent

    def ends(line: Line) -> bool:
        outdented = line.text and line.indent <= lines[at].indent
        another = _pointer(line) or (not line.indent and _ANOTHER.match(line.text))
        is_over = outdented if deeper else not line.text
        return bool(is_over or another or is_callers(line.text))

    remarks = [] if said_first else remarks
    end = (
        under if remarks else quoted_end(lines, block_end(lines, start, ends, 60 if deeper else 6))
    )
    said = remarks[:1] or lines_to_quote(lines[start:end][:3])
    headline = said[0] if said else None
    heading = _HEADING.match(headline.text) if headline else None
    if not headline or not (severity or quotes or heading):
        return None
    remark = _UNDER_SOURCE.match(headline.text)
    warns = severity == "warning" or (not severity and heading and heading["warns"])
    return Block(
        Role.WARNING if warns else Role.FAILURE,
        headline,
        range(at, end),
        filled(lines, at, end)[:_SHOWN],
        "compile" if severity or "rror" in headline.text[:12] else "lint",
        frames=[placed.frame],
        message=remark[1] if remark else headline.text.lstrip("×✖✘⚠• "),
    )


@reads(NAMES_A_PLACE)
def pointed(lines: Lines, at: int) -> Iterator[Block]:
    if block := read_pointed(lines, at):
        yield block
