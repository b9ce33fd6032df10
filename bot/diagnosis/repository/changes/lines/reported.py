"""Find the edit at a location that a compiler, a linter or a text search reports."""

from bot.diagnosis.model import Finding, Location
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.lines.statement import edits_of_statement
from bot.diagnosis.repository.changes.ties import Tie, tie_to_adjacent_edits, tie_to_line
from bot.diagnosis.repository.code.statements import MAX_STATEMENT_LINES, balance_of
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.messages.kinds import has_a_stack, is_about_style, is_syntax_error
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

_SEARCH_RESULT = Pattern(r"([\w./@-]+):(?:\d+:)?\s*(\S.*)")


def tie_to_reported_line(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a failure without a stack, such as a compile error, to the edit of its reported line."""
    finding, place = subject.finding, subject.place
    if place is None or (file := index.by_path.get(place.path)) is None:
        return None
    if finding.kind == "lint" and finding.location and not finding.location.line:
        return Tie("line", "whole-file", file.edits[0]) if len(file.edits) == 1 else None
    if finding.kind != "lint" and (tie := _tie_to_unbalanced_brackets(file, place.line or 0)):
        return tie
    return _tie_to_place(finding, subject.places[0], index)


def tie_to_statement(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie the failure to an edit of another line of the reported statement."""
    finding, place = subject.finding, subject.place
    if not place or not place.line or has_a_stack(finding) or is_about_style(finding):
        return None
    edits = index.by_path[place.path].edits if place.path in index.by_path else []
    if all(abs(edit.line - place.line) > MAX_STATEMENT_LINES for edit in edits):
        return None  # No edit is near enough, so the file need not be read.
    suspects = edits_of_statement(finding, index.source(place.path), place.line, index.restyling)
    return tie_to_adjacent_edits("line", "statement", suspects)


def tie_to_other_place(subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie the failure to an edit at one of its later locations, or in the output of `grep`."""
    finding = subject.finding
    if has_a_stack(finding):
        return None
    if subject.place is None:
        ties = (_tie_to_search_result(line.text, subject, index) for line in finding.excerpt)
    else:
        ties = (_tie_to_place(finding, place, index) for place in subject.places[1:])
    return next(filter(None, ties), None)


def _tie_to_place(finding: Finding, place: Location, index: DiffIndex) -> Tie | None:
    source = index.source(place.path, whole=False)
    if source is None or place.line not in source.added:
        return None
    edit, row = source.added[place.line]
    # Even an edit that only restyles a line can cause a lint error or a syntax error.
    style_counts = finding.kind == "lint" or is_syntax_error(finding)
    if style_counts or not index.restyling.is_row_only_restyled(edit, row):
        return tie_to_line({edit: row})
    return None


def _tie_to_search_result(text: str, subject: FailureInContext, index: DiffIndex) -> Tie | None:
    """Tie a line such as `src/app.py:12: print(x)` to the edit that added the quoted source line.

    The quote must equal the added line, which rules out a warning about that line.
    """
    match = _SEARCH_RESULT.match(text)
    if not match:
        return None
    path = subject.snapshot.tree.resolve(match[1], subject.folder)
    if not path or path not in index.by_path:
        return None
    for edit in index.by_path[path].edits:
        for row in edit.added:
            if row.text.strip() == match[2].strip() and not index.restyling.was_moved(row):
                return tie_to_line({edit: row})
    return None


def _tie_to_unbalanced_brackets(file: ChangedFile, line: int) -> Tie | None:
    """Tie a compile error to the only edit that changes the balance of brackets, if it is above.

    A compiler notices a missing bracket only further down, so the reported line may be correct.
    """
    if not language_of(file.path):
        return None
    unbalanced = [
        edit
        for edit in file.edits
        if _balance(edit.added, edit.path) != _balance(edit.removed, edit.path)
    ]
    if len(unbalanced) != 1:
        return None
    edit = unbalanced[0]
    if edit.line > line or not edit.removed or any(row.line == line for row in edit.added):
        return None
    return Tie("line", "brackets", edit, _last_unpaired(edit))


def _last_unpaired(edit: Edit) -> DiffRow | None:
    """Return the last row of a pure removal that opens a bracket which the removal leaves open."""
    if edit.added:
        return None
    closed = 0
    for row in reversed(edit.removed):
        if (closed := closed - _balance([row], edit.path)) < 0:
            return row
    return None


def _balance(rows: list[DiffRow], path: str) -> int:
    return balance_of((row.text for row in rows), path)
