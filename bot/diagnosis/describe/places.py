"""The place of an error that no frame locates: its own words, or the lines around it, name one."""

from collections.abc import Iterator
from itertools import pairwise

from bot.diagnosis.describe.reports import report_from
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.frames import SOURCES
from bot.diagnosis.parse.shapes.odd_paths import as_printed, with_plain_path
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, sign_patterns

_FILE = r"(?P<path>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.[A-Za-z]\w{0,9})"
_LINE = r"(?P<line>\d{1,7})\b"
_OPEN = r"""(?:^|[\s'"`(\[=]|^[a-z]{2,}:)"""
_IN_PASSING = Pattern(
    rf"""{_OPEN}{_FILE}['"`]?(?::|\(|#L|[,:]? \(?(?:at |on )?[Ll]ine:? ){_LINE}"""
)
_RELAYED = Pattern(rf"{_OPEN}{_FILE}:{_LINE}:\d+: (?:fatal )?error")
_SPACED = Pattern(rf"^{_FILE}: {_LINE}: ")
_ALONE = Pattern(rf"(?:^|[\s'`\"]){_FILE}(?:$|[\s'`\",:])")
_LINE_FIRST = Pattern(
    rf"""\b[Ll]ine {_LINE}(?:,? col(?:umn)? \d+)? (?:of|in) (?:file )?['"`]?{_FILE}"""
)
_IMPORTER = Pattern(rf" imported from {_FILE}$")
_POINTER = Pattern(
    r"""(?:(?i:in|at|on|file|location|source):? +|[╭┌,]?[─-]+[▸>]? *\[?|❯ +)?['"]?"""
    rf"""{_FILE}['"]?(?::|,? line | ){_LINE}"""
    r"(?:[:,] ?(?:col(?:umn)? )?\d+)?(?:[\]:]| +root stylesheet| +@?[\w-]+(?:\(\))?)?$"
)
"""A line that holds a place and nothing else."""
_SIZE = Pattern(r"\.\w+ \d+(?: |$)")
"""`a.js 4 kB` is no place."""
_QUOTED = Pattern(r"[>\d ]*[|│╷╵·]|[\^~ -]+$|\d+$")
_BARE_LINE = Pattern(rf"\bline {_LINE}")
_DATA_FILE = Pattern(
    rf"{_OPEN}(?P<path>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.(?:toml|ya?ml|json[c5]?|xml|ini|cfg|sql))\b"
)
_ORIGIN = Pattern(
    r"(?i)(?:\b(?:(?:originated|defined|declared|referenced|occurred|thrown|raised) (?:in|at|from)"
    r"|(?:imported|required|included|referenced|called|loaded) (?:from|by|at)"
    r"|(?:while|when) (?:process|load|pars|compil|transform|evaluat|render|lint|analy[sz])ing"
    r"|in (?:the )?(?:test |spec |config |source )?(?:file|template|module))"
    r"|^(?:e +)?(?:file|source|template):)"
    rf""" +(?:file:? )?['"`]?(?:file://)?{_FILE}(?:['"`]?(?::|, line ){_LINE})?"""
)
_IMPORTERS = Pattern(r"(?i)(?:require stack|import traces?[\w ]*|imported (?:by|from)):$")
_LISTED = Pattern(rf"(?:- )?{_FILE}(?::{_LINE}(?::\d+)?)?$")
_REPORT_LINES = 40
_NEAR = 9
_RECAP_WITHIN = 300


def frames_near(headline: Line, stream: Lines, start: int, *, parsed: bool) -> Iterator[Frame]:
    """Places for the headline of a block that begins at `start`, the likeliest first.

    Where a format has read the block, a place named in passing is one that it chose to leave.
    """
    within = range(max(start, 0), min(start + _RECAP_WITHIN, len(stream)))
    at = next((at for at in within if stream[at].number == headline.number), None)
    named = (_RELAYED if parsed else _IN_PASSING, _SPACED, _LINE_FIRST, _IMPORTER)
    yield from filter(None, (_frame(pattern, headline.text) for pattern in named))
    if at is None:
        return
    above = [line for line in reversed(stream[max(at - _NEAR, 0) : at]) if line.text]
    below = [line for line in stream[at + 1 : at + _NEAR] if line.text]
    for side in (below, above):
        beyond = next((line.text for line in side if not _QUOTED.match(line.text)), "")
        beyond = with_plain_path(beyond)
        points = _POINTER.match(beyond) and not _is_no_place(beyond)
        if points and (frame := _frame(_POINTER, beyond)):
            yield frame
    # Parsers of data files count lines, and leave it to their caller to name the file.
    if row := _BARE_LINE.search(headline.text):
        files = (_DATA_FILE.search(with_plain_path(line.text)) for line in (headline, *above[:1]))
        yield from (Frame(as_printed(file["path"]), int(row["line"])) for file in files if file)
    yield from _failed_instruction(stream[at + 1 : at + _RECAP_WITHIN])
    # A line that finds fault with a file. One that misses a file does not tell where.
    wording = wording_of(headline.text)
    if "wrong" in wording and {"absent", "cannot", "exit status"}.isdisjoint(wording):
        yield from filter(None, [_frame(_ALONE, headline.text)])


def frames_in_prose(headline: Line, stream: Lines, span: range) -> Iterator[Frame]:
    """The files that a report gives as the error's origin, in a sentence or a list of importers."""
    own = report_from(headline, stream[span.start : span.stop])[:_REPORT_LINES]
    # In a lone line the file may be the one that is missing, or only a subject.
    for line in own if len(own) > 1 else ():
        if "." in line.text and (frame := _frame(_ORIGIN, line.text)):
            yield frame
    listing = False
    for line in (*own, *stream[span.stop : span.stop + _NEAR]):
        if listed := _frame(_LISTED, line.text) if listing else None:
            yield listed
        listing = bool(listed) or (line.text.endswith(":") and bool(_IMPORTERS.match(line.text)))


def _is_no_place(text: str) -> bool:
    return bool(_SIZE.search(text) or sign_pattern("no_place").search(text))


def _frame(pattern: Pattern, text: str) -> Frame | None:
    text = with_plain_path(text)
    found = pattern.search(text)
    if not found:
        return None
    path, after = found["path"], text[found.end() :]
    has_column = found[0].count(":") > 1 or (after[:1] in (":", ",") and after[1:2].isdigit())
    if not (SOURCES.search(path) or has_column or "line" in found[0].lower() or "file" in path):
        return None
    return Frame(as_printed(path), int(found.groupdict().get("line") or 0) or None)


def _failed_instruction(below: Lines) -> Iterator[Frame]:
    """An image's build ends by quoting the instruction whose command failed."""
    for line, rule in pairwise(below):
        if rule.text == "-" * 20:
            yield from filter(
                None, (_frame(sign, line.text) for sign in sign_patterns("recap_place"))
            )
