"""Read an alarming heading with its details: indented lines, a list, or a chain of causes."""

from itertools import pairwise

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.shapes.choice import lines_to_quote, offering, prose_lines
from bot.diagnosis.parse.spans import is_caller_output, skip_blank, text_at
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


def is_unnamed_missing_file(cause: Line) -> bool:
    """Return whether a cause says only that a file is missing. The cause above names the file."""
    return bool(_NO_SUCH_FILE.match(cause.text))


def read_heading(lines: Lines, index: int, stop: int) -> Block | None:
    """Return the block for the heading at `index` and its details, which end by `stop`.

    The headline comes from the details, since the heading only announces them. In a chain of
    causes it is the last cause.
    """
    heading = lines[index]
    first_detail = skip_blank(lines, index + 1, 2)
    first_text = text_at(lines, first_detail)
    is_chain = bool(_CAUSE.match(first_text)) and first_text[0] not in "0123456789>"
    if first_detail >= stop:
        return None
    # A line that says only that something failed may have the reason right below it.
    is_adjacent = first_detail == index + 1
    has_reason_below = is_adjacent and (
        lines[first_detail].indent > heading.indent or wording_of(first_text) == ("demand",)
    )
    announces_reason = has_reason_below and "only failed" in wording_of(heading.text)
    if not (is_chain or announces_reason or heading.text.endswith(":")):
        return None

    def ends(line: Line) -> bool:
        is_item = _BULLET.match(line.text) or _CAUSE.match(line.text) or line.text[:1] == "│"
        return not line.text or not (is_item or line.indent > heading.indent)

    end = block_end(lines, first_detail + 1, ends, min(_MAX_DETAILS, stop - first_detail - 1))
    # Each further cause may have a paragraph of its own.
    while is_chain and end < stop - 2 and text_at(lines, end + 1) == first_text == "Caused by:":
        end = block_end(lines, end + 3, ends, min(_MAX_DETAILS, stop - end - 3))
    # If the only detail is another heading, take in the line that it announces.
    if end == first_detail + 1 and end < stop and first_text.endswith(":") and lines[end].text:
        end += 1
    details = lines[first_detail:end]
    causes = _causes_in(details)
    if causes:
        choices = causes[-1:]
    else:
        non_headings = [line for line in details if not line.text.endswith(":")]
        choices = lines_to_quote(non_headings or details)
    is_separate_paragraph = not is_adjacent and ends(lines[first_detail])
    if not choices or is_separate_paragraph or is_caller_output(first_text):
        return None
    block = Block(Role.ERROR, heading, range(index, end))
    # A list of names, or of changes, says less than the heading that says what is wrong.
    if " " not in choices[0].text or _CHANGE.match(details[0].text):
        return block
    if not causes:
        # If no detail sounds like a fault, the heading may be the better headline.
        are_calm = all(FAULTS.isdisjoint(wording_of(line.text)) for line in choices)
        return offering(block, [*choices, heading] if are_calm else choices)
    marker = _CAUSE.match(choices[0].text)
    message = choices[0].text[marker.end() :] if marker else None
    return block._replace(headline=choices[0], message=message)


def _causes_in(details: Lines) -> list[Line]:
    """Return the lines that give a cause, preferably without those that name no missing file."""
    causes = [
        line for line in prose_lines(details) if _CAUSE.match(line.text) and line.text[-1] != ":"
    ]
    causes += [below for line, below in pairwise(details) if line.text == "Caused by:"]
    return [line for line in causes if not is_unnamed_missing_file(line)] or causes
