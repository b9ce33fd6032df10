"""Link checkers: lychee, markdown-link-check, html-proofer, awesome_bot, linkinator."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import frame_of, noise, past
from bot.diagnosis.formats.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern


def _broken(
    lines: Lines, at: int, tool: str, heading: Sequence[Line], place: Frame | None
) -> Block:
    shown, frames = [*heading, lines[at]], [place] if place else []
    return Block(Role.FAILURE, lines[at], range(at, at + 1), shown, "lint", tool, frames=frames)


_LYCHEE_LINK = Pattern(r"(?:✗ |\* )?\[(?:\d{3}|ERROR|ERR|TIMEOUT)\] |\S+://\S+ .*\| ")
_LYCHEE_FILE = Pattern(r"\[(\S+)\]:$|### Errors in (\S+)$")
_LYCHEE_LINE = Pattern(r"\(at (\d{1,9})")


@reads(r"^(?:\[\S+\.\w+\]:|### Errors in \S+)$")
def lychee(lines: Lines, at: int) -> Iterator[Block]:
    if file := _LYCHEE_FILE.match(lines[at].text):
        start = skip_blank(lines, at + 1, limit=3)
        for n in range(start, past(lines, start, _LYCHEE_LINK)):
            line = _LYCHEE_LINE.search(lines[n].text)
            place = Frame(file[1] or file[2], int(line[1]) if line else None)
            yield _broken(lines, n, "lychee", [lines[at]], place)


_DEAD = Pattern(r"\[✖\] ")


@reads(r"^ERROR: \d+ dead links? found")
def markdown_link_check(lines: Lines, at: int) -> Iterator[Block]:
    above = find_back(lines, at, lambda line: line.text.startswith(("FILE: ", "ERROR: ")), 1000)
    file = lines[above] if above is not None and lines[above].text[0] == "F" else None
    for n in range(at + 1, past(lines, at + 1, _DEAD)):
        place = Frame(file.text.removeprefix("FILE: ")) if file else None
        yield _broken(lines, n, "markdown-link-check", [file, lines[at]] if file else [], place)


@reads(r"^\[[✓✖/]\] \S+$")
def link_progress(lines: Lines, at: int) -> Iterator[Block]:
    """Each dead link is listed again below, with its status."""
    if lines[at].text[1] != "✖":
        yield noise(lines, at, at + 1)


_PROOFED = Pattern(r"\* At (?P<path>\S+?):(?P<line>\d{1,9})?:?$")


@reads(r"^\* At \S+:$")
def html_proofer(lines: Lines, at: int) -> Iterator[Block]:
    said = skip_blank(lines, at + 1, limit=3)
    if (place := _PROOFED.match(lines[at].text)) and text_at(lines, said):
        block = _broken(lines, said, "html-proofer", [lines[at]], frame_of(place))
        yield block._replace(span=range(at, said + 1))


_OLD_ISSUE = Pattern(
    r"\*  \S|<a |<img |<link |<script |It's possible|There may be|Sometimes, |Either way"
)
_OLD_LINE = Pattern(r"\(line (\d{1,9})\)")


@reads(r"^- \S+\.html$")
def html_proofer_3(lines: Lines, at: int) -> Iterator[Block]:
    for n in range(at + 1, past(lines, at + 1, _OLD_ISSUE)):
        if lines[n].text.startswith("*"):
            line = _OLD_LINE.search(lines[n].text)
            place = Frame(lines[at].text[2:], int(line[1]) if line else None)
            yield _broken(lines, n, "html-proofer", [lines[at]], place)


_ISSUE_LIST = Pattern(r"> (?:Links|Dupes)|\d+\. |All OK|None ✓")
_ISSUE = Pattern(r"\d+\. (?:\[L0*(\d{1,9})\]:? +)?(.+)")
_CHECKING = "> Checking links in "


@reads(r"^Issues :-\($")
def awesome_bot(lines: Lines, at: int) -> Iterator[Block]:
    above = find_back(lines, at, lambda line: line.text.startswith((_CHECKING, "Issues :")), 2000)
    checked = "" if above is None else lines[above].text.partition(_CHECKING)[2]
    heading = lines[at]
    for n in range(at + 1, past(lines, at + 1, _ISSUE_LIST)):
        if lines[n].text.startswith(">"):
            heading = lines[n]
        elif issue := _ISSUE.match(lines[n].text):
            place = Frame(checked, int(issue[1])) if checked and issue[1] else None
            yield _broken(lines, n, "awesome_bot", [heading], place)._replace(message=issue[2])


_STATUS = Pattern(r"\[(?:[45]\d\d|0)\] \S+$")


@reads(r"^ERROR: Detected \d+ broken links")
def linkinator(lines: Lines, at: int) -> Iterator[Block]:
    above = find_back(lines, at, lambda line: line.text.startswith("ERROR: Detected"), 200)
    for n in range(max(at - 200, 0) if above is None else above + 1, at):
        if lines[n].text.startswith("[") and _STATUS.match(lines[n].text):
            block = _broken(lines, n, "linkinator", [], None)
            yield block._replace(span=range(n, at + 1), shown=[lines[n], lines[at]])


FORMATS = (
    lychee,
    markdown_link_check,
    link_progress,
    html_proofer,
    html_proofer_3,
    awesome_bot,
    linkinator,
)
