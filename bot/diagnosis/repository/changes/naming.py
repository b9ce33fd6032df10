"""Choose the one change that is named for a failure, and prepare it for display."""

from itertools import islice
from posixpath import splitext

from bot.diagnosis.describe.masking import masked_like
from bot.diagnosis.model import Change, Finding, StackFrame
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.changes.hunks import hunk_of
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.lines.leads import Leads
from bot.diagnosis.repository.changes.lines.reported import (
    tie_to_other_place,
    tie_to_reported_line,
    tie_to_statement,
)
from bot.diagnosis.repository.changes.lines.stack import FailureStack
from bot.diagnosis.repository.changes.lines.words import (
    tie_to_last_use,
    tie_to_logged_name,
    tie_to_setting,
    tie_to_unparsed_file,
    tie_to_word,
)
from bot.diagnosis.repository.changes.packages.tying import tie_to_package
from bot.diagnosis.repository.changes.renames.redeclared import tie_to_declaration
from bot.diagnosis.repository.changes.renames.signatures import tie_to_signature
from bot.diagnosis.repository.changes.renames.tying import tie_to_absence
from bot.diagnosis.repository.changes.steps.tying import tie_to_step
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.diff import DiffRow, Edit
from bot.diagnosis.repository.manifests.formats import format_of
from bot.diagnosis.repository.messages.kinds import has_a_stack, is_about_style, is_from_outside
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

MAX_NAME_CHARS = 200
MAX_ROWS_CHECKED = 5


class Changes:
    """Relates failures to a pull request's diff.

    Use one instance for all the jobs of a commit, so the diff and each file are read only once.
    """

    def __init__(self, snapshot: Snapshot, redactor: Redactor) -> None:
        self._index, self._redactor = DiffIndex(snapshot), redactor
        self._leads = Leads(snapshot, self._index)
        self._hunks: dict[tuple[str, int, int, DiffRow | None], tuple[str, ...]] = {}

    def tie(self, subject: FailureInContext) -> Tie | None:
        """Return the most informative tie between the failure and the diff, if there is any."""
        finding, index = subject.finding, self._index
        if not index.diff.files:
            return None
        if finding.confidence == "low":
            return tie_to_step(subject, index)
        if is_from_outside(finding):
            return index.new_tests.tie(finding, subject.stack) or tie_to_step(subject, index)
        # A failing line in a manifest is best reported as the package and its two versions.
        is_in_manifest = bool(subject.stack and format_of(subject.stack[0].path))
        return (
            (tie_to_package(subject, index) if is_in_manifest else None)
            or tie_to_signature(subject, index)
            or tie_to_absence(subject, index)
            or self._tie_to_code(subject)
            or tie_to_package(subject, index)
            or tie_to_declaration(subject, index)
            or tie_to_statement(subject, index)
            or tie_to_last_use(subject, index)
            or tie_to_logged_name(subject, index, lambda: self._leads.edits_reached(subject))
            or tie_to_unparsed_file(subject, index)
            or tie_to_word(subject, index)
            or tie_to_step(subject, index)
            or tie_to_other_place(subject, index)
            or tie_to_setting(subject, index)
        )

    def leads(self, subject: FailureInContext, tie: Tie | None) -> tuple[StackFrame, ...]:
        """Return the changed functions that the failure reaches, unless a change is named for it.

        A new test may fail because of the code that it tests, so it gets leads too.
        """
        finding = subject.finding
        if finding.confidence == "low" or is_from_outside(finding) or not has_a_stack(finding):
            return ()
        if finding.kind == "dependency" or (tie and tie.reason != "new-test"):
            return ()
        leads = self._leads.leads_for(subject)
        return tuple(lead for lead in leads if self._has_no_secret(lead.path, lead.function or ""))

    def untouched(self, subject: FailureInContext) -> str | None:
        """Return what the diff leaves untouched: the failure's language, as `*.py`, or its file.

        The file is returned only for a linter's finding. Any other failure in an unchanged file
        may still be caused by a change to other code.
        """
        finding, diff = subject.finding, self._index.diff
        path = finding.location.path if finding.location else ""
        if not diff.files or diff.partial or not subject.snapshot.tree.has(path):
            return None
        if not (language := language_of(path)) or not self._has_no_secret(path):
            return None
        if language not in self._index.changed_languages:
            return f"*{splitext(path)[1]}"
        paths = {place.path for place in finding.places} | {path}
        return path if is_about_style(finding) and paths.isdisjoint(self._index.by_path) else None

    def _tie_to_code(self, subject: FailureInContext) -> Tie | None:
        finding, index = subject.finding, self._index
        if not has_a_stack(finding):
            return tie_to_reported_line(subject, index)
        stack = FailureStack(subject, index)
        new_test = index.new_tests.tie(finding, subject.stack)
        if tie := stack.tie_to_new_use():
            return tie
        if not new_test and (tie := index.replacements.tie(finding)):
            return tie
        in_code = stack.tie_to_code()
        only_changes_input = in_code and (in_code.reason, in_code.detail) == ("frame", None)
        if only_changes_input and len(self._leads.leads_for(subject)) > 1:
            # An edit that only changes an input of the failing line is no better than other leads.
            in_code = None
        if in_code and not (new_test and in_code.edit.path == new_test.edit.path):
            return in_code
        if new_test:
            return new_test
        if not (in_test := stack.tie_to_test_line()):
            return None
        # If both the test and the code that it reaches changed, either may be wrong.
        knows_all_leads = index.changes_only_tests or subject.snapshot.files_with("") is not None
        return in_test if knows_all_leads and not self._leads.leads_for(subject) else None

    def _has_no_secret(self, *names: str) -> bool:
        text = "\n".join(names)
        return self._redactor.redact(text) == text

    def _is_masked(self, value: str, edit: Edit, finding: Finding) -> bool:
        """Return whether `value` is masked in the edit's lines.

        Some values are recognised as secrets only by the name beside them.
        """
        rows = (row for row in (*edit.removed, *edit.added) if value in row.text)
        lines = [f" {self._redactor.redact(row.text)}" for row in islice(rows, MAX_ROWS_CHECKED)]
        return not all(value in line for line in masked_like([finding], lines))

    def redacted_change(self, tie: Tie, finding: Finding) -> Change | None:
        """Return the tie as a redacted `Change`, or None if one of its names is itself a secret."""
        edit, row = tie.edit, tie.row
        names = (edit.path, tie.subject, tie.before, tie.after)
        if not self._has_no_secret(*names, *(use.path for use in tie.uses)):
            return None
        if any(self._is_masked(name, edit, finding) for name in names[1:] if name):
            return None
        if (key := (edit.path, edit.line, edit.end - edit.start, row)) not in self._hunks:
            self._hunks[key] = hunk_of(edit, row, self._redactor)
        subject, before, after = (name[:MAX_NAME_CHARS] for name in names[1:])
        return Change(
            edit.path,
            max(row.line if row else edit.line, 1),
            tie.reason,
            masked_like([finding], self._hunks[key]),
            tie.detail,
            subject=subject,
            before=before,
            after=after,
            uses=tie.uses,
        )
