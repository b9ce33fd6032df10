"""Locate an error that has no frames, by a place named in its text or in the lines around it."""

from collections.abc import Iterator
from itertools import pairwise

from bot.diagnosis.describe.reports import report_from
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.frames import SOURCE_FILE
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored, with_plain_path
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import sign_pattern, sign_patterns

_FILE = r"(?P<path>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.[A-Za-z]\w{0,9})"
_LINE = r"(?P<line>\d{1,7})\b"
_LEAD = r"""(?:^|[\s'"`(\[=]|^[a-z]{2,}:)"""
_PLACE_IN_TEXT = Pattern(
    rf"""{_LEAD}{_FILE}['"`]?(?::|\(|#L|[,:]? \(?(?:at |on )?[Ll]ine:? ){_LINE}"""
)
_QUOTED_DIAGNOSTIC = Pattern(rf"{_LEAD}{_FILE}:{_LINE}:\d+: (?:fatal )?error")
_SPACED_PLACE = Pattern(rf"^{_FILE}: {_LINE}: ")
_FILE_ALONE = Pattern(rf"(?:^|[\s'`\"]){_FILE}(?:$|[\s'`\",:])")
_LINE_FIRST = Pattern(
    rf"""\b[Ll]ine {_LINE}(?:,? col(?:umn)? \d+)? (?:of|in) (?:file )?['"`]?{_FILE}"""
)
_IMPORTER = Pattern(rf" imported from {_FILE}$")
_POINTER = Pattern(
    r"""(?:(?i:in|at|on|file|location|source):? +|[╭┌,]?[─-]+[▸>]? *\[?|❯ +)?['"]?"""
    rf"""{_FILE}['"]?(?::|,? line | ){_LINE}"""
    r"(?:[:,] ?(?:col(?:umn)? )?\d+)?(?:[\]:]| +root stylesheet| +@?[\w-]+(?:\(\))?)?$"
)
"""Matches a line that holds a place and nothing else, such as `at src/app.js:12:5`."""
_SIZE = Pattern(r"\.\w+ \d+(?: |$)")
"""Matches a file with its size, such as `a.js 4 kB`, which only looks like a place."""
_SNIPPET_ROW = Pattern(r"[>\d ]*[|│╷╵·]|[\^~ -]+$|\d+$")
_BARE_LINE = Pattern(rf"\bline {_LINE}")
_DATA_FILE = Pattern(
    rf"{_LEAD}(?P<path>(?:[A-Za-z]:)?[\w./\\@+-]*\w\.(?:toml|ya?ml|json[c5]?|xml|ini|cfg|sql))\b"
)
_ORIGIN = Pattern(
    r"(?i)(?:\b(?:(?:originated|defined|declared|referenced|occurred|thrown|raised) (?:in|at|from)"
    r"|(?:imported|required|included|referenced|called|loaded) (?:from|by|at)"
    r"|(?:while|when) (?:process|load|pars|compil|transform|evaluat|render|lint|analy[sz])ing"
    r"|in (?:the )?(?:test |spec |config |source )?(?:file|template|module))"
    r"|^(?:e +)?(?:file|source|template):)"
    rf""" +(?:file:? )?['"`]?(?:file://)?{_FILE}(?:['"`]?(?::|, line ){_LINE})?"""
)
"""Matches a phrase that names where an error came from, such as `imported from src/app.js`."""
_IMPORTERS = Pattern(r"(?i)(?:require stack|import traces?[\w ]*|imported (?:by|from)):$")
_LISTED_FILE = Pattern(rf"(?:- )?{_FILE}(?::{_LINE}(?::\d+)?)?$")
_REPORT_LINES = 40
_NEARBY_LINES = 9
_RECAP_WITHIN = 300


def frames_near(headline: Line, stream: Lines, start: int, *, parsed: bool) -> Iterator[Frame]:
    """Yield possible places for the headline of a block that begins at `start`, likeliest first.

    If a parser read the block, it has chosen to ignore a place that the text only mentions. Only a
    quoted diagnostic then counts as such a mention.
    """
    within = range(max(start, 0), min(start + _RECAP_WITHIN, len(stream)))
    index = next((index for index in within if stream[index].number == headline.number), None)
    patterns = (
        _QUOTED_DIAGNOSTIC if parsed else _PLACE_IN_TEXT,
        _SPACED_PLACE,
        _LINE_FIRST,
        _IMPORTER,
    )
    yield from filter(None, (_frame_in(pattern, headline.text) for pattern in patterns))
    if index is None:
        return
    above = [line for line in reversed(stream[max(index - _NEARBY_LINES, 0) : index]) if line.text]
    below = [line for line in stream[index + 1 : index + _NEARBY_LINES] if line.text]
    for side in (below, above):
        neighbour = next((line.text for line in side if not _SNIPPET_ROW.match(line.text)), "")
        neighbour = with_plain_path(neighbour)
        is_pointer = _POINTER.match(neighbour) and not _is_no_place(neighbour)
        if is_pointer and (frame := _frame_in(_POINTER, neighbour)):
            yield frame
    # Parsers of data files give a line number, and leave it to their caller to name the file.
    if line_match := _BARE_LINE.search(headline.text):
        files = (_DATA_FILE.search(with_plain_path(line.text)) for line in (headline, *above[:1]))
        yield from (
            Frame(with_odd_paths_restored(file["path"]), int(line_match["line"]))
            for file in files
            if file
        )
    yield from _failed_instruction(stream[index + 1 : index + _RECAP_WITHIN])
    # A file that the headline calls wrong is the place. A file that is missing is not.
    wording = wording_of(headline.text)
    calls_it_wrong = "wrong" in wording and {"absent", "cannot", "exit status"}.isdisjoint(wording)
    if calls_it_wrong and (frame := _frame_in(_FILE_ALONE, headline.text)):
        yield frame


def frames_in_prose(headline: Line, stream: Lines, span: range) -> Iterator[Frame]:
    """Yield the files that a report names as the error's origin, in prose or as importers."""
    report = report_from(headline, stream[span.start : span.stop])[:_REPORT_LINES]
    # In a report of one line, the file may be the one that is missing, or only the subject.
    if len(report) > 1:
        for line in report:
            if "." in line.text and (frame := _frame_in(_ORIGIN, line.text)):
                yield frame
    in_importer_list = False
    for line in (*report, *stream[span.stop : span.stop + _NEARBY_LINES]):
        if in_importer_list and (importer := _frame_in(_LISTED_FILE, line.text)):
            yield importer
        else:
            in_importer_list = line.text.endswith(":") and bool(_IMPORTERS.match(line.text))


def _is_no_place(text: str) -> bool:
    return bool(_SIZE.search(text) or sign_pattern("no_place").search(text))


def _frame_in(pattern: Pattern, text: str) -> Frame | None:
    """Return the place that `pattern` finds in the text, if it plausibly is a place in a file."""
    text = with_plain_path(text)
    match = pattern.search(text)
    if not match:
        return None
    path, after = match["path"], text[match.end() :]
    has_column = match[0].count(":") > 1 or (after[:1] in (":", ",") and after[1:2].isdigit())
    if not (SOURCE_FILE.search(path) or has_column or "line" in match[0].lower() or "file" in path):
        return None
    return Frame(with_odd_paths_restored(path), int(match.groupdict().get("line") or 0) or None)


def _failed_instruction(below: Lines) -> Iterator[Frame]:
    """Yield the place of the failed instruction, which an image build quotes at its end."""
    for line, next_line in pairwise(below):
        if next_line.text == "-" * 20:
            yield from filter(
                None, (_frame_in(sign, line.text) for sign in sign_patterns("recap_place"))
            )
