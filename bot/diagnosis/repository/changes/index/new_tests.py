"""Recognise failed tests that the pull request added."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename

from bot.diagnosis.model import Finding, StackFrame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, head_of, lines_around, quoted_in
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.sources import language_of

_FUNCTION = Pattern(r"^(Test\w*)/|^(\w+) \([\w.]+\)|(?:^|::|[.#]| [>›] )(\w+)(?:\[.*\]|\(.*\)|)$")
"""The function in a test id: `TestAdd/negative` (Go), `test_add (tests.Cart)`, or the last name."""
_FILE = Pattern(r"^([^\s:]+\.\w+)(?:::|:\d| [>›] )")
_TITLED = Pattern(
    r"\s*(?:(?:await |t\.|Deno\.)?(?:it|test|specify|scenario|testWidgets|example)(?:\.\w+)*[( ]"
    r"|Scenario(?: Outline)?: (.+))"
)


def name_of_test(test: str) -> str:
    """Return the name of the test's function, or its whole title if it has no function name."""
    match = _FUNCTION.search(test)
    return next(filter(None, match.groups())) if match else test


class NewTests:
    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = files

    def tie(self, finding: Finding, stack: Sequence[StackFrame]) -> Tie | None:
        """Tie the finding to the definition of its test, provided that all of its tests are new."""
        tests = finding.tests or tuple(filter(None, [finding.test]))
        if not tests or finding.count > len(tests):
            return None
        if not all(next(self._definitions_of(test), None) for test in tests):
            return self._tie_to_enclosing_test(stack[-1]) if len(tests) == 1 and stack else None
        # Another class, or another file, may have an old test of the same name.
        for edit, row in self._definitions_of(finding.test or tests[0]):
            in_file = [frame.line for frame in stack if frame.path == edit.path]
            added = {row.line for other in self._edits_of(edit.path) for row in other.added}
            is_elsewhere = stack and not in_file and not _FILE.match(finding.test or "")
            if added.intersection(in_file) or not (in_file or is_elsewhere):
                return Tie("new-test", None, edit, row)
        return None

    def _tie_to_enclosing_test(self, frame: StackFrame) -> Tie | None:
        """Tie the failure to the new test that contains the frame's line.

        This is needed when the runner names the failed check instead of the test, or when the
        test's title is built at run time.
        """
        for edit in self._edits_of(frame.path):
            above = [row for row in edit.added if row.line <= (frame.line or 0)]
            if above and above[-1].line == frame.line:
                lines = [row.text for row in above]
                for index in lines_around(lines, len(lines) - 1):
                    if _TITLED.match(lines[index]) and _name_in(above[index]) in self._added:
                        return Tie("new-test", None, edit, above[index])
        return None

    def _definitions_of(self, test: str) -> Iterator[tuple[Edit, DiffRow]]:
        """Yield the added lines that may define the test.

        A test id ends with the title, after any number of suite names, so each ending is tried.
        """
        endings = [test[index + 1 :] for index, char in enumerate(test) if char == " "]
        file = _FILE.match(test)
        for name in dict.fromkeys((name_of_test(test), test, *endings)):
            for edit, row in self._added.get(name, ()):
                if not file or basename(file[1]) == basename(edit.path):
                    yield edit, row

    def _edits_of(self, path: str) -> list[Edit]:
        return next((file.edits for file in self._files if file.path == path), [])

    @cached_property
    def _added(self) -> dict[str, list[tuple[Edit, DiffRow]]]:
        """The added functions and tests by name or title.

        A name that was also removed anywhere is left out, since that test was only moved or edited.
        """
        files = (
            file for file in self._files if language_of(file.path) or file.path.endswith(".feature")
        )
        edits = [edit for file in files for edit in file.edits]
        old = {_name_in(row) for edit in edits for row in edit.removed}
        added = defaultdict(list)
        for edit in edits:
            for row in edit.added:
                if (name := _name_in(row)) and name not in old:
                    added[name].append((edit, row))
        return added


def _name_in(row: DiffRow) -> str:
    """Return the name of the function or the title of the test that the row defines, or ""."""
    text = row.text[:SCANNED_CHARS]
    if "(" not in text and not text.lstrip().startswith(("def ", "it ", "test ", "Scenario")):
        return ""
    if titled := _TITLED.match(text):
        return (titled[1] or "".join(quoted_in(text.replace("`", '"'))[:1])).strip()
    head = head_of(text)
    return head.name if head and head.kind == "function" else ""
