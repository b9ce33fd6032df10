"""Read a tool's list of problems: rows of one form, each with a file and a line number.

These lists are looked for last, in the lines that nothing else has read.
"""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.shapes.closing import closing_after, has_words
from bot.diagnosis.parse.shapes.frames import is_frame
from bot.diagnosis.parse.shapes.possible_rows import MAX_ROWS, has_rows_below, may_be_row
from bot.diagnosis.parse.shapes.rows import (
    ProblemRow,
    file_heading,
    read_row,
    read_row_below,
    titles_in,
)
from bot.diagnosis.parse.shapes.snippets import is_quoted
from bot.diagnosis.parse.spans import is_caller_output
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MAX_GAP = 5
_CLOSES_WITHIN = 4

_NOT_A_PROBLEM = Pattern(
    r"^\W*(?:\d+\W+)?(?i:at|by|from|in (?:function|method|call)|called|caller|raised|via|frame"
    r"|(?:included|imported|required|defined|declared) (?:from|at|in|by|here)"
    r"|see|given|when|then|and|scenario|running|(?:download|upload|fetch|copy|writ|compil)ing)\b"
    r"|^#\d|^\++ |\b\d\d:\d\d:\d\d\b|\d ?m?s\)?$|:\d+ [#›] |# \S+:\d+$|\w(?:Warning|\(\)): "
)
"""Matches a stack frame, a test's title or duration, a logger's timestamp or a traced command."""
_COMPLAINT_WORD = Pattern(
    r"(?i)\b(?:un(?:used|necessary|needed|safe|reachable|defined|declared|sorted|documented|handled"
    r"|checked|closed|quoted|initiali[sz]ed)|trailing|redundant|useless|prefer|avoid|consider|never"
    r"|instead|too|not|no|only|without|lacks?|empty|deprecated|obsolete|insecure|hard-?coded|typo"
    r"|misspel\w+|shadow\w*|inconsistent|disallowed|banned|possibl[ey]|potential\w*|magic|leak\w*"
    r"|duplicated?|longer|exceeds|needs|dead|extra|superfluous|ambiguous|suspicious|improper)\b"
)
_RULE_CODE = Pattern(r"(?:^|[\s\[(|;,\"])[A-Z]{1,6}-?\d{3,4}(?:$|[\s\]):|;,\"])")
_COMPLAINT_WORDING = (ALARMING - {"starts with a place"}) | {"negation", "demand"}

_RowRun = list[tuple[int, ProblemRow]]
"""Neighbouring rows of the same form, each with the index of its line."""


def lists_of_problems(
    lines: Lines, indexes: Sequence[int], taken: set[int], *, no_other_failure: bool
) -> Iterator[Block]:
    """Yield a block for each row of the lists that are found at `indexes`.

    `taken` has the indexes of the lines that other blocks cover, and `no_other_failure` says that
    none of those blocks reports a failure.
    """
    for run in _runs_of_same_form(_read_rows(lines, indexes, taken)):
        yield from _blocks_of_run(lines, run, taken, no_other_failure=no_other_failure)


def _runs_of_same_form(rows: Iterator[tuple[int, ProblemRow]]) -> Iterator[_RowRun]:
    run: _RowRun = []
    for index, row in rows:
        if run:
            last_index, last_row = run[-1]
            if row.form != last_row.form or index - last_index > _MAX_GAP:
                yield run
                run = []
        run.append((index, row))
    if run:
        yield run


def _read_rows(
    lines: Lines, indexes: Sequence[int], taken: set[int]
) -> Iterator[tuple[int, ProblemRow]]:
    """Yield each row at `indexes`, or below a file's name there, with the index of its line."""
    titles: Sequence[str] = ()
    previous_index = first_unread = -_MAX_GAP
    for index in indexes:
        text = lines[index].text
        if index < first_unread:
            continue
        if has_rows_below(lines, index) and (path := file_heading(text)):
            for row_index, row in _rows_below(lines, index, path, taken):
                first_unread = row_index + 1
                yield row_index, row._replace(heading=index)
            continue
        if not may_be_row(text):
            continue
        if index - previous_index > 2:  # A new table may begin, with column titles just above.
            possible_titles = (titles_in(line.text) for line in lines[max(index - 2, 0) : index])
            titles = next(filter(None, possible_titles), ())
        previous_index = index
        if (whole_row := read_row(text, titles)) and _may_be_a_problem(lines[index]):
            yield index, whole_row


def _rows_below(
    lines: Lines, heading: int, path: str, taken: set[int]
) -> Iterator[tuple[int, ProblemRow]]:
    """Yield the rows below the line at the index `heading`, which names their file."""
    for index in range(heading + 1, min(len(lines), heading + MAX_ROWS)):
        line = lines[index]
        if index == heading + 1 and not has_words(line):
            continue
        is_source = "|" in line.text and is_quoted(line.text)
        row = None if index in taken or is_source else read_row_below(path, line.text)
        if not row or not _may_be_a_problem(line):
            return
        yield index, row


def _may_be_a_problem(line: Line) -> bool:
    if is_caller_output(line.text) or _NOT_A_PROBLEM.search(line.text) or is_frame(line):
        return False
    return "exit status" not in wording_of(line.text)


def _blocks_of_run(
    lines: Lines, run: _RowRun, taken: set[int], *, no_other_failure: bool
) -> Iterator[Block]:
    """Yield a block for each problem in a run of rows, if the run is a list of problems."""
    problems = [(index, row) for index, row in run if _grade(lines[index], row) != "calm"]
    if not problems:
        return
    grades = {_grade(lines[index], row) for index, row in problems}
    last_index, _ = run[-1]
    run_end = _row_end(lines, last_index, taken, len(lines))
    has_count, ends_step = closing_after(lines, run_end, _CLOSES_WITHIN)
    is_closed = has_count or (ends_step and (no_other_failure or "error" in grades))
    if not _is_list(lines, run, problems, has_count=has_count, is_closed=is_closed):
        return
    # Warnings are the failure only where nothing else can be.
    warnings_fail = no_other_failure and grades == {"warning"}
    stops = [*(index for index, _ in run[1:]), len(lines)]
    for (index, row), stop in zip(run, stops, strict=True):
        line, grade = lines[index], _grade(lines[index], row)
        if grade == "calm":
            continue
        fails = grade == "error" or (is_closed and (grade != "warning" or warnings_fail))
        role = Role.ERROR if fails else Role.WARNING
        end = _row_end(lines, index, taken, stop)
        heading = [] if row.heading is None else [lines[row.heading]]
        span = range(row.heading if row.heading == index - 1 else index, end)
        shown = [*heading, *lines[index:end]]
        yield Block(role, line, span, shown, "lint", frames=[row.frame], message=row.message)


def _is_list(
    lines: Lines, run: _RowRun, problems: _RowRun, *, has_count: bool, is_closed: bool
) -> bool:
    """Return whether a run of rows is a list of problems, and not a log that names places.

    `has_count` says that a count of problems follows the run. `is_closed` says that either such a
    count or the failure of the step does.
    """
    # A place that repeats the same message again and again is where something was logged.
    distinct_rows = len({(row.frame, row.message) for _, row in run})
    if 2 * distinct_rows <= len(run):
        return False
    _, first_row = run[0]
    complaints = sum(_is_complaint(lines[index], row) for index, row in problems)
    if len(run) == 1:
        if not is_closed or first_row.is_in_prose or complaints == 0:
            return False
        return has_count or bool(first_row.grade) or not first_row.is_common
    mostly_complaints = 2 * complaints >= len(run)
    if first_row.is_common:
        # A logger prints calm lines among its errors, and a list of problems has none.
        return has_count or (is_closed and mostly_complaints and len(problems) == len(run))
    return is_closed or mostly_complaints


def _grade(line: Line, row: ProblemRow) -> str:
    """Return the row's own grade, or else the one that its line's level implies."""
    if row.grade:
        return row.grade
    return "calm" if line.level == "info" else line.level


def _is_complaint(line: Line, row: ProblemRow) -> bool:
    if _grade(line, row) or not _COMPLAINT_WORDING.isdisjoint(wording_of(row.message)):
        return True
    return bool(_COMPLAINT_WORD.search(row.message) or _RULE_CODE.search(line.text))


def _row_end(lines: Lines, index: int, taken: set[int], stop: int) -> int:
    """Return the index after a row, with the source or the rest of the message indented below."""
    stop = next((i for i in range(index + 1, min(stop, index + _MAX_GAP)) if i in taken), stop)

    def ends(line: Line) -> bool:
        return not line.text or not (line.indent > lines[index].indent or is_quoted(line.text))

    return block_end(lines, index + 1, ends, min(stop - index, _MAX_GAP) - 1)
