"""List the changed functions that a failure reaches. These leads are not blamed for it."""

from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from bot.diagnosis.model import Finding, StackFrame
from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.changes.index.new_tests import name_of_test
from bot.diagnosis.repository.code.bodies import DefinitionBody, FileDefinitions
from bot.diagnosis.repository.code.code_text import code_text_of
from bot.diagnosis.repository.code.outline import is_code, parts_of, words_of
from bot.diagnosis.repository.code.reach import CallGraph, ReachStart
from bot.diagnosis.repository.diff import Edit
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import is_generated, is_test_file, language_of
from bot.diagnosis.repository.subject import FailureInContext

MAX_LEADS = 3
MAX_CHARACTERS = 3_000_000
"""The limit for all files of one language together. Changed files are read first."""
MAX_UNSEARCHED = 2
"""If the repository cannot be searched, this many changed files are read besides the stack's."""


class ReachedDefinition(NamedTuple):
    """A changed definition that the failure reaches, with its distance and its edits."""

    body: DefinitionBody
    distance: int
    edits: list[Edit]


class Leads:
    """Finds the leads of failures. Use one instance for all the jobs of a commit."""

    def __init__(self, snapshot: Snapshot, index: DiffIndex) -> None:
        self._snapshot, self._index = snapshot, index
        self._bodies: dict[str, FileDefinitions | None] = {}
        self._programs: dict[tuple[str, ...], CallGraph] = {}
        self._edits: dict[str, dict[DefinitionBody, list[Edit]]] = {}
        self._reached_cache: dict[
            tuple[tuple[StackFrame, ...], str | None], list[ReachedDefinition]
        ] = {}
        self._parts: dict[Edit, set[str]] = {}

    def leads_for(self, subject: FailureInContext) -> tuple[StackFrame, ...]:
        """Return up to MAX_LEADS changed definitions that the failure reaches, nearest first."""
        words = _words_of_failure(subject.finding)

        def remoteness(reached: ReachedDefinition) -> float:
            """Return the distance, reduced for each of the failure's words in the name or edits."""
            shared = len(words & set().union(*map(self._parts_in, reached.edits)))
            in_name = len(words & parts_of(reached.body.name))
            return reached.distance - 2 * in_name - min(shared, 4) / 2

        # A newly added value or type has no effect until a function uses it.
        relevant = [
            reached
            for reached in self._reached(subject)
            if reached.body.kind == "function" or not self._is_new(reached)
        ]
        nearest = sorted(relevant, key=remoteness)[:MAX_LEADS]
        return tuple(
            StackFrame(body.path, max(edits[0].line, body.lines[0]), body.name)
            for body, _, edits in nearest
        )

    def edits_reached(self, subject: FailureInContext) -> set[Edit]:
        return {edit for reached in self._reached(subject) for edit in reached.edits}

    def _parts_in(self, edit: Edit) -> set[str]:
        if edit not in self._parts:
            self._parts[edit] = parts_of(" ".join(row.text for row in (*edit.added, *edit.removed)))
        return self._parts[edit]

    def _is_new(self, reached: ReachedDefinition) -> bool:
        first, edit = reached.body.lines[0], reached.edits[0]
        return not edit.removed and edit.line <= first < edit.line + len(edit.added)

    def _reached(self, subject: FailureInContext) -> list[ReachedDefinition]:
        if (key := (subject.stack, subject.finding.test)) not in self._reached_cache:
            self._reached_cache[key] = self._find_reached(subject)
        return self._reached_cache[key]

    def _find_reached(self, subject: FailureInContext) -> list[ReachedDefinition]:
        """Return the changed definitions that the stack or the test leads to, name by name."""
        stack = [frame for frame in subject.stack if self._snapshot.tree.has(frame.path)]
        test, changed = subject.finding.test or "", self._index.changed_code
        paths = [frame.path for frame in stack if language_of(frame.path)]
        if paths:
            changed = [path for path in changed if language_of(path) == language_of(paths[0])]
        if not changed or not (paths or test):
            return []
        if not (paths := [*paths, *self._files_of_test(test, paths)]):
            return []
        program = self._program(paths)
        starts = [*_frames_in(program, stack), *_tests_in(program, paths, test, stack)]
        test_bodies = {body for body, _ in starts if test and _is_test(body, test)}
        return [
            ReachedDefinition(body, distance, edits)
            for body, distance in program.reached(starts)
            if body.name and body not in test_bodies and not _is_suite(body)
            if (edits := self._edits_in(body.path).get(body))
        ]

    def _files_of_test(self, test: str, in_stack: list[str]) -> list[str]:
        """Return the one file that has the test, unless a file of the stack already has it.

        The failure may be located in a helper that all tests share, or have no location at all.
        """
        name, snapshot = name_of_test(test), self._snapshot
        if not name.isidentifier() or snapshot.files_with("") is None:
            return []
        if any(name in (snapshot.text(path) or "") for path in in_stack):
            return []
        files = [path for path in snapshot.files_with(name) or () if language_of(path)]
        return files if len(files) == 1 else []

    def _program(self, failure_paths: list[str]) -> CallGraph:
        """Return the program to search: the failure's files and others in the same language."""
        language, snapshot = language_of(failure_paths[0]), self._snapshot
        changed = [path for path in self._index.changed_code if language_of(path) == language]
        if (all_paths := snapshot.files_with("")) is None:
            snapshot.need(failure_paths)
            texts = " ".join(filter(None, map(snapshot.text, failure_paths)))
            named = (path for path in changed if basename(path).partition(".")[0] in texts)
            others = [path for path in named if path not in failure_paths][:MAX_UNSEARCHED]
            snapshot.need(others)
        else:
            paths = (path for path in (*changed, *all_paths) if language_of(path) == language)
            others = list(self._within_limit(filter(_may_be_called, paths)))
        if (key := tuple(dict.fromkeys([*others, *failure_paths]))) not in self._programs:
            self._programs[key] = CallGraph(filter(None, map(self._bodies_of, key)), snapshot.tree)
        return self._programs[key]

    def _within_limit(self, paths: Iterable[str]) -> Iterator[str]:
        characters_left = MAX_CHARACTERS
        for path in dict.fromkeys(paths):
            if (characters_left := characters_left - len(self._snapshot.content(path) or b"")) < 0:
                return
            yield path

    def _bodies_of(self, path: str) -> FileDefinitions | None:
        if path not in self._bodies:
            file = code_text_of(path, self._snapshot)
            self._bodies[path] = FileDefinitions(file) if file else None
        return self._bodies[path]

    def _edits_in(self, path: str) -> dict[DefinitionBody, list[Edit]]:
        """Return the file's edits by the definition that contains them, except pure restyling."""
        if path not in self._edits:
            source, bodies = self._index.source(path), self._bodies_of(path)
            lines: dict[int, Edit] = {}
            if source:
                lines = {
                    line: edit for line, (edit, row) in source.added.items() if is_code(row.text)
                }
                for line, edit in source.removed.items():
                    if not edit.added:
                        lines.setdefault(line - 1, edit)
            by_body: dict[DefinitionBody, dict[Edit, None]] = {}
            for line, edit in sorted(lines.items(), key=lambda pair: pair[0]):
                body = bodies.at(line) if bodies else None
                if body and not self._index.restyling.is_edit_only_restyled(edit):
                    by_body.setdefault(body, {})[edit] = None
            self._edits[path] = {body: list(edits) for body, edits in by_body.items()}
        return self._edits[path]


def _may_be_called(path: str) -> bool:
    """Return whether a test may call code in this file: helpers count, but other tests do not."""
    name = basename(path)
    return not is_generated(path) and (name == "conftest.py" or not is_test_file(name))


def _is_test(body: DefinitionBody, test: str) -> bool:
    return body.name == name_of_test(test)


def _is_suite(body: DefinitionBody) -> bool:
    return body.kind == "type" and (body.name == "tests" or is_test_file(body.path))


def _frames_in(program: CallGraph, stack: list[StackFrame]) -> Iterator[ReachStart]:
    """Yield each function of the stack, with the names it uses from the frame's line upwards."""
    for frame in stack:
        bodies, line = program.files.get(frame.path), frame.line
        if bodies is None or not line or line > len(bodies.file.lines):
            continue
        body = bodies.at(line) or DefinitionBody(
            frame.path, "function", "", "", range(line, line + 1)
        )
        yield ReachStart(body, bodies.free_names_in(body, reversed(bodies.lines_run(body, line))))


def _tests_in(
    program: CallGraph, paths: list[str], test: str, stack: list[StackFrame]
) -> Iterator[ReachStart]:
    """Yield the test's function, unless it is in the stack, and its class, which may inherit it."""
    names = {name_of_test(test), *words_of(test)}
    for bodies in filter(None, map(program.files.get, dict.fromkeys(paths))):
        lines = [frame.line for frame in stack if frame.path == bodies.file.path]
        for body in bodies.all:
            is_test_or_suite = _is_test(body, test) or (_is_suite(body) and body.name in names)
            is_in_stack = body.kind != "type" and any(line in body.lines for line in lines)
            if test and is_test_or_suite and not is_in_stack:
                yield ReachStart(body, bodies.names_in(body))


def _words_of_failure(finding: Finding) -> set[str]:
    test = name_of_test(finding.test or "")
    return parts_of(f"{test} {finding.message}") - {"test", "assert", "assertion", "error", "self"}
