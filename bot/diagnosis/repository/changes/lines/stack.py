"""Find the edit on the stack of a run-time failure. If several edits fit, none is named."""

from functools import cached_property

from bot.diagnosis.model import StackFrame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.lines.inputs import LineInputs, inputs_of
from bot.diagnosis.repository.changes.lines.statement import edits_of_statement
from bot.diagnosis.repository.changes.ties import Tie, tie_to_adjacent_edits, tie_to_line
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.diff import Edit, Suspects
from bot.diagnosis.repository.messages.absences import missing_in_finding
from bot.diagnosis.repository.sources import is_test_file
from bot.diagnosis.repository.subject import FailureInContext

_CHECK = Pattern(r"\s*(?:raise|throw|assert\w*|panic|expect)\b")


class FailureStack:
    """The stack of one failure, compared with the diff. Depth 0 is the frame that failed."""

    def __init__(self, subject: FailureInContext, index: DiffIndex) -> None:
        self._finding, self._index, self._frames = subject.finding, index, subject.stack
        subject.snapshot.need(frame.path for frame in subject.stack if frame.path in index.by_path)
        self._missing = missing_in_finding(subject.finding)

    def tie_to_new_use(self) -> Tie | None:
        """Tie the failure to an edit that made the failing line start to use the missing name."""
        if not self._missing or not self._frames:
            return None
        name = "".join(words_of(self._missing.name)[-1:])
        if self._missing.kind != "name" and self._is_in_test(0):
            return None
        for edit, row in self._edits_on_lines[0].items():
            if not row or name not in words_of(row.text):
                continue
            old_lines = [old.text for old in edit.removed]
            if self._missing.kind == "member" and f".{name}" in row.text:
                # A plain function may have become a member, so only old member accesses count.
                old_lines = [text for text in old_lines if f".{name}" in text]
            if name not in words_of(" ".join(old_lines)):
                return tie_to_line({edit: row})
        return None

    def tie_to_test_line(self) -> Tie | None:
        """Tie the failure to an edit of the line in the test itself at which the test failed."""
        depths = (depth for depth in range(len(self._frames)) if self._is_in_test(depth))
        if (depth := next(depths, None)) is None:
            return None
        on_line = self._edits_on_lines[depth]
        if depth > 0:
            return tie_to_adjacent_edits("frame", "stack-line", on_line)
        if on_line:
            return tie_to_line(on_line)
        return tie_to_adjacent_edits("line", "statement", self._edits_in_statement)

    def tie_to_code(self) -> Tie | None:
        """Tie the failure to an edit on its stack, provided that no other edit may be the cause."""
        candidates: Suspects = {}
        rivals: set[Edit] = set()
        for depth, (on_line, inputs) in enumerate(
            zip(self._edits_on_lines, self._inputs, strict=True)
        ):
            if depth == 0 and not on_line:
                in_frame = inputs.edits | self._edits_in_statement
            else:
                in_frame = inputs.edits | on_line
            if self._is_in_test(depth) and not self._index.changes_only_tests:
                # A test also fails for bugs in the code that it tests, so its edits are not named.
                rivals.update(edit for edit in in_frame if edit.removed)
            elif depth > 0:
                # In a caller, an edit above the call is too far from the failure to be named.
                rivals.update(inputs.edits)
                candidates = on_line | candidates
            else:
                candidates = in_frame
        if not candidates:
            return None
        failing = {edit: row for edit, row in self._edits_on_lines[0].items() if edit in candidates}
        is_check = any(row and _CHECK.match(row.text) for row in failing.values())
        if failing and not is_check and not any(edit.removed for edit in failing):
            # A newly added line that fails is named whatever else changed.
            return tie_to_adjacent_edits("line", None, failing)
        used_edits = self._changed_definitions_used()
        if not is_check:
            used_edits -= candidates.keys()
        if rivals - candidates.keys() or used_edits:
            return None
        if failing:
            return tie_to_adjacent_edits("line", None, candidates, failing)
        if on_stack := next(
            (rows for rows in self._edits_on_lines if rows.keys() & candidates), None
        ):
            return tie_to_adjacent_edits("frame", "stack-line", candidates, on_stack)
        in_statement = {
            edit: row for edit, row in self._edits_in_statement.items() if edit in candidates
        }
        if in_statement:
            return tie_to_adjacent_edits("line", "statement", candidates, in_statement)
        return tie_to_adjacent_edits("frame", None, candidates)

    def _changed_definitions_used(self) -> set[Edit]:
        """Return the edits of definitions that the stack's lines use, except its own functions."""
        running = {inputs.function for inputs in self._inputs}
        running.update(word for frame in self._frames for word in words_of(frame.function or ""))
        names = {name for inputs in self._inputs for name in inputs.names} - running
        return {edit for name in names for edit in self._index.definitions.edits_of(name)}

    def _is_in_test(self, depth: int) -> bool:
        is_assertion = depth == 0 and self._finding.assertion
        in_file = is_test_file(self._frames[depth].path)
        return bool(self._finding.test) and (is_assertion or in_file)

    @cached_property
    def _edits_on_lines(self) -> list[Suspects]:
        """For each frame, the edit of the frame's line, if there is one."""
        return [self._edit_at(frame) for frame in self._frames]

    def _edit_at(self, frame: StackFrame) -> Suspects:
        """Return the edit of the frame's line, unless it only restyled or moved the line."""
        file, restyling = self._index.source(frame.path), self._index.restyling
        if not file or frame.line not in file.added:
            return {}
        edit, row = file.added[frame.line]
        # A line that moved to another file may miss a name there, and then the move is the cause.
        was_moved = not self._missing and restyling.was_moved(row)
        return {} if was_moved or restyling.is_row_only_restyled(edit, row) else {edit: row}

    @cached_property
    def _edits_in_statement(self) -> Suspects:
        """The edits further down in the failing statement, if its first line is unchanged."""
        if not self._frames or self._edits_on_lines[0]:
            return {}
        frame, index = self._frames[0], self._index
        return edits_of_statement(
            self._finding, index.source(frame.path), frame.line, index.restyling
        )

    @cached_property
    def _inputs(self) -> list[LineInputs]:
        index = self._index
        return [
            inputs_of(index.source(frame.path), frame.line, index.restyling)
            for frame in self._frames
        ]
