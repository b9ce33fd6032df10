"""Rows of one form, each with a file and a line number, that are a tool's list of problems.

They are looked for last, in the lines that nothing else has read.
"""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.shapes.closing import closing_after, has_words
from bot.diagnosis.parse.shapes.frames import is_frame
from bot.diagnosis.parse.shapes.possible_rows import MAX_ROWS, has_rows_below, may_be_row
from bot.diagnosis.parse.shapes.rows import Row, file_heading, read_row, read_row_below, titles_in
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import is_callers
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_GAP = 5
_CLOSES_WITHIN = 4

_NO_PROBLEM = Pattern(
    r"^\W*(?:\d+\W+)?(?i:at|by|from|in (?:function|method|call)|called|caller|raised|via|frame"
    r"|(?:included|imported|required|defined|declared) (?:from|at|in|by|here)"
    r"|see|given|when|then|and|scenario|running|(?:download|upload|fetch|copy|writ|compil)ing)\b"
    r"|^#\d|^\++ |\b\d\d:\d\d:\d\d\b|\d ?m?s\)?$|:\d+ [#›] |# \S+:\d+$|\w(?:Warning|\(\)): "
)
"""A call of a stack, a test's title or time, a logger's clock, a traced command."""
_COMPLAINS = Pattern(
    r"(?i)\b(?:un(?:used|necessary|needed|safe|reachable|defined|declared|sorted|documented|handled"
    r"|checked|closed|quoted|initiali[sz]ed)|trailing|redundant|useless|prefer|avoid|consider|never"
    r"|instead|too|not|no|only|without|lacks?|empty|deprecated|obsolete|insecure|hard-?coded|typo"
    r"|misspel\w+|shadow\w*|inconsistent|disallowed|banned|possibl[ey]|potential\w*|magic|leak\w*"
    r"|duplicated?|longer|exceeds|needs|dead|extra|superfluous|ambiguous|suspicious|improper)\b"
)
_RULE_CODE = Pattern(r"(?:^|[\s\[(|;,\"])[A-Z]{1,6}-?\d{3,4}(?:$|[\s\]):|;,\"])")
_FINDS_FAULT = (ALARMING - {"starts with a place"}) | {"negation", "demand"}

_Run = list[tuple[int, Row]]


def lists_of_problems(
    lines: Lines, positions: Sequence[int], taken: set[int], *, alone: bool
) -> Iterator[Block]:
    """A block for each row of the lists at `positions`. Other blocks have `taken` some lines.

    `alone` says that none of those reports a failure.
    """
    for run in _runs(_rows(lines, positions, taken)):
        yield from _blocks(lines, run, taken, alone=alone)


def _runs(rows: Iterator[tuple[int, Row]]) -> Iterator[_Run]:
    run: _Run = []
    for at, row in rows:
        if run and (row.form != run[-1][1].form or at - run[-1][0] > _MAX_GAP):
            yield run
            run = []
        run.append((at, row))
    if run:
        yield run


def _rows(lines: Lines, positions: Sequence[int], taken: set[int]) -> Iterator[tuple[int, Row]]:
    titles: Sequence[str] = ()
    previous = free = -_MAX_GAP
    for at in positions:
        text = lines[at].text
        if at < free:
            continue
        if has_rows_below(lines, at) and (path := file_heading(text)):
            for below, row in _rows_below(lines, at, path, taken):
                free = below + 1
                yield below, row._replace(heading=at)
            continue
        if not may_be_row(text):
            continue
        if at - previous > 2:
            heads = (titles_in(line.text) for line in lines[max(at - 2, 0) : at])
            titles = next(filter(None, heads), ())
        previous = at
        if (found := read_row(text, titles)) and _may_be_a_problem(lines[at]):
            yield at, found


def _rows_below(
    lines: Lines, heading: int, path: str, taken: set[int]
) -> Iterator[tuple[int, Row]]:
    for at in range(heading + 1, min(len(lines), heading + MAX_ROWS)):
        line = lines[at]
        if at == heading + 1 and not has_words(line):
            continue
        is_source = "|" in line.text and is_quoted(line.text)
        row = None if at in taken or is_source else read_row_below(path, line.text)
        if not row or not _may_be_a_problem(line):
            return
        yield at, row


def _may_be_a_problem(line: Line) -> bool:
    if is_callers(line.text) or _NO_PROBLEM.search(line.text) or is_frame(line):
        return False
    return "exit status" not in wording_of(line.text)


def _blocks(lines: Lines, run: _Run, taken: set[int], *, alone: bool) -> Iterator[Block]:
    problems = [(at, row) for at, row in run if _grade(lines[at], row) != "calm"]
    if not problems:
        return
    first = run[0][1]
    grades = {_grade(lines[at], row) for at, row in problems}
    complaints = sum(_complains(lines[at], row) for at, row in problems)
    last_end = _row_end(lines, run[-1][0], taken, len(lines))
    counted, ends_step = closing_after(lines, last_end, _CLOSES_WITHIN)
    closes = counted or (ends_step and (alone or "error" in grades))
    if len(run) == 1:
        is_list = closes and not first.is_in_prose and complaints > 0
        is_list = is_list and (counted or bool(first.grade) or not first.is_common)
    elif first.is_common:
        # A logger prints calm lines among its errors.
        is_list = counted or (closes and 2 * complaints >= len(run) == len(problems))
    else:
        is_list = closes or 2 * complaints >= len(run)
    # One place that says the same again and again is where something was logged.
    distinct = len({(row.frame, row.message) for _, row in run})
    if not is_list or 2 * distinct <= len(run):
        return
    stops = [*(at for at, _ in run[1:]), len(lines)]
    for (at, row), stop in zip(run, stops, strict=True):
        line, grade = lines[at], _grade(lines[at], row)
        if grade == "calm":
            continue
        # Warnings are the failure only where nothing else is left to be.
        only_warns = alone and grades == {"warning"}
        fails = grade == "error" or (closes and (grade != "warning" or only_warns))
        role = Role.ERROR if fails else Role.WARNING
        end = _row_end(lines, at, taken, stop)
        above = [] if row.heading is None else [lines[row.heading]]
        span = range(row.heading if row.heading == at - 1 else at, end)
        shown = [*above, *lines[at:end]]
        yield Block(role, line, span, shown, "lint", frames=[row.frame], message=row.message)


def _grade(line: Line, row: Row) -> str:
    return row.grade or ("calm" if line.level == "info" else line.level)


def _complains(line: Line, row: Row) -> bool:
    if _grade(line, row) or not _FINDS_FAULT.isdisjoint(wording_of(row.message)):
        return True
    return bool(_COMPLAINS.search(row.message) or _RULE_CODE.search(line.text))


def _row_end(lines: Lines, at: int, taken: set[int], stop: int) -> int:
    """A row's source, or the rest of its message, is indented below it."""
    stop = next((n for n in range(at + 1, min(stop, at + _MAX_GAP)) if n in taken), stop)

    def ends(line: Line) -> bool:
        return not line.text or not (line.indent > lines[at].indent or is_quoted(line.text))

    return block_end(lines, at + 1, ends, min(stop - at, _MAX_GAP) - 1)
