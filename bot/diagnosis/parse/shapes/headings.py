"""An alarming heading with its details: indented lines, a list, or a chain of causes."""

from itertools import pairwise

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering, said_in
from bot.diagnosis.parse.spans import is_callers, skip_blank, text_at
from bot.diagnosis.parse.words import FAULTS, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_DETAILS = 30
_BULLET = Pattern(r"[-*•] +")
_CHANGE = Pattern(r"[-+][^-+ ]")
_CAUSE = Pattern(r"(?:[├╰]─[▶>]|Caused by:|cause:|what\(\):|>)(?: +|$)|\d+: ")
_NO_SUCH_FILE = Pattern(
    r"(?:\d+: )?(?:No such file or|The system cannot find the).* \(os error \d+\)$"
)


def is_unspecific(cause: Line) -> bool:
    """The system says that a file is missing. The cause above it says which."""
    return bool(_NO_SUCH_FILE.match(cause.text))


def read_heading(lines: Lines, at: int, stop: int) -> Block | None:
    """The details say what the heading only announces. Of a chain, the last cause does."""
    heading, first = lines[at], skip_blank(lines, at + 1, 2)
    chained = bool(_CAUSE.match(text := text_at(lines, first))) and text[0] not in "0123456789>"
    if first >= stop:
        return None
    # A line that says only that something failed may have the reason right below it.
    below = set(wording_of(text)) if first == at + 1 else set()
    explained = (first == at + 1 and lines[first].indent > heading.indent) or below == {"demand"}
    announces = explained and "only failed" in wording_of(heading.text)
    if not (chained or announces or heading.text.endswith(":")):
        return None

    def ends(line: Line) -> bool:
        listed = _BULLET.match(line.text) or _CAUSE.match(line.text) or line.text[:1] == "│"
        return not line.text or not (listed or line.indent > heading.indent)

    end = block_end(lines, first + 1, ends, min(_MAX_DETAILS, stop - first - 1))
    # Each further cause may have a paragraph of its own.
    while chained and end < stop - 2 and text_at(lines, end + 1) == text == "Caused by:":
        end = block_end(lines, end + 3, ends, min(_MAX_DETAILS, stop - end - 3))
    # A heading may announce another.
    end += end == first + 1 < stop and text.endswith(":") and bool(lines[end].text)
    details = lines[first:end]
    causes = [line for line in said_in(details) if _CAUSE.match(line.text) and line.text[-1] != ":"]
    causes += [below for line, below in pairwise(details) if line.text == "Caused by:"]
    causes = [line for line in causes if not is_unspecific(line)] or causes
    choices = causes[-1:] or lines_to_quote([x for x in details if x.text[-1:] != ":"] or details)
    is_apart = first > at + 1 and ends(lines[first])
    if not choices or is_apart or is_callers(lines[first].text):
        return None
    block = Block(Role.ERROR, heading, range(at, end))
    # A list of names, or of changes, explains less than the heading that says what is wrong.
    if " " not in choices[0].text or _CHANGE.match(details[0].text):
        return block
    if not causes:
        # Calm values may explain less than their heading.
        are_calm = all(FAULTS.isdisjoint(wording_of(line.text)) for line in choices)
        return offering(block, [*choices, heading] if are_calm else choices)
    marker = _CAUSE.match(choices[0].text)
    message = choices[0].text[marker.end() :] if marker else None
    return block._replace(headline=choices[0], message=message)
