"""Find the edits of a failing statement whose reported line is itself unchanged."""

from bot.diagnosis.model import Finding
from bot.diagnosis.repository.changes.index.restyling import Restyling
from bot.diagnosis.repository.code.outline import is_code, words_of
from bot.diagnosis.repository.code.statements import statement_around, statement_from
from bot.diagnosis.repository.diff import Suspects
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.messages.kinds import is_syntax_error
from bot.diagnosis.repository.messages.wrong_calls import wrong_call_in
from bot.diagnosis.repository.sources import SourceFile, language_of


def edits_of_statement(
    finding: Finding, file: SourceFile | None, line: int | None, restyling: Restyling
) -> Suspects:
    """Return the edits in the statement that starts at `line`.

    An item of a list counts as a statement of its own, unless the error is about the whole call or
    about the syntax.
    """
    if not file or not line or not language_of(file.path) or not (passage := file.passage_at(line)):
        return {}
    is_about_whole_statement = wrong_call_in(finding.message) or is_syntax_error(finding)
    find_statement = statement_around if is_about_whole_statement else statement_from
    indexes = find_statement(passage.lines, line - passage.first_line, file.path)
    lines = [passage.first_line + index for index in indexes]
    edits: Suspects = {}
    for edit, row in (file.added[line] for line in lines if line in file.added):
        is_old = restyling.was_moved(row) or restyling.is_row_only_restyled(edit, row)
        if is_code(row.text) and not is_old:
            edits.setdefault(edit, row)
    for edit in (file.removed[line] for line in lines[1:] if line in file.removed):
        if not edit.added and not restyling.is_edit_only_restyled(edit):
            edits[edit] = None
    if (missing := missing_in_finding(finding)) and missing.kind in ("name", "member", "parameter"):
        return {
            edit: row
            for edit in edits
            for row in edit.added
            if row.line in lines and missing.name in words_of(row.text)
        }
    return edits
