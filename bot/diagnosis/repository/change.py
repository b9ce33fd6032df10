"""Tie the failures of a commit's jobs to the lines that its pull request changed."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from itertools import islice
from posixpath import normpath

from bot.diagnosis.describe.masking import masked_like
from bot.diagnosis.model import Change, Diagnosis, Finding, StackFrame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.diff import Diff, Edit, Row
from bot.diagnosis.repository.evidence import (
    DiffIndex,
    Evidence,
    Place,
    has_a_stack,
    is_from_outside,
)
from bot.diagnosis.repository.hunks import hunk_of
from bot.diagnosis.repository.sources import MAX_WANTED, SourceFile, language_of

LineInHead = Callable[[str, int], int | None]
"""From a path and a line of the merge that was tested to the line of the pull request's head."""

MAX_NAMESAKES = 2
"""A printed path that fits this many changed files is in doubt already."""
MAX_DAMAGED_NAMED = 3

_CD = Pattern(r"(?m)^\s*\(?cd +([\w./-]+)")


def files_wanted(diagnosis: Diagnosis, diff: Diff) -> list[str]:
    """The paths to read for `with_changes`, the most useful first. Some may not exist."""
    return ChangeFinder(diff).files_wanted(diagnosis)


def with_changes(
    diagnosis: Diagnosis,
    diff: Diff,
    sources: Mapping[str, str] | None = None,
    *,
    on_base: Container[str] = (),
    project: ProjectRules | None = None,
) -> Diagnosis:
    """Fill in each failure's `change`.

    `sources` holds the text of the `files_wanted`, as far as they exist. `on_base` holds the
    fingerprints of failures that the base branch has too.
    """
    return ChangeFinder(diff, project).with_changes(diagnosis, sources or {}, on_base=on_base)


def with_note(diagnosis: Diagnosis, note: str | None) -> Diagnosis:
    """A log with no failure misses nothing without the diff, and gets no note about it."""
    if not note or not any(finding.fatal for finding in diagnosis.findings):
        return diagnosis
    return replace(diagnosis, notes=(*diagnosis.notes, note))


def unread_diff_note(cause: str) -> str:
    return f"The diff could not be read, so no changed line is named ({cause})."


def fault_in(error: Exception) -> str:
    """For a bug of ours. The error's own message may quote the diff."""
    return f"whyred failed with {type(error).__name__}; please report this"


class ChangeFinder:
    """Make one for all the jobs of a commit: it goes through the diff and each file only once."""

    def __init__(self, diff: Diff, project: ProjectRules | None = None) -> None:
        self._diff, self._index = diff, DiffIndex(diff)
        self._redactor = Redactor(project.redact if project else ())
        self._files = {file.path: file for file in diff.files}
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for path in self._files:
            for ending in _endings(path):
                self._by_ending[ending].append(path)
        self._sources: dict[tuple[str, str | None], SourceFile] = {}
        self._hunks: dict[tuple[str, int, int, Row | None], tuple[str, ...]] = {}

    @property
    def damage_note(self) -> str | None:
        damaged = self._diff.damaged
        names = ", ".join(map(self._redactor.redact, damaged[:MAX_DAMAGED_NAMED]))
        if len(damaged) > MAX_DAMAGED_NAMED:
            names += f" and {len(damaged) - MAX_DAMAGED_NAMED:,} more files"
        return f"The diff of {names} is damaged or cut short, and was left out." if names else None

    def is_changed(self, path: str) -> bool:
        return path in self._files

    def files_wanted(self, diagnosis: Diagnosis, *, stacks_only: bool = False) -> list[str]:
        """The changed files that the failures are in, and the unchanged ones that they may mean."""
        folder = _folder_of(diagnosis)
        findings = filter(_may_have_a_change, diagnosis.findings)
        chosen = [finding for finding in findings if has_a_stack(finding) or not stacks_only]
        wanted: dict[str, None] = {}
        for printed in dict.fromkeys(at.path for finding in chosen for at in _frames_of(finding)):
            meanings = self._meanings(printed, folder) if language_of(printed) else []
            if any(map(self.is_changed, meanings)):
                wanted.update(dict.fromkeys(meanings))
        return list(wanted)[:MAX_WANTED]

    def with_changes(
        self,
        diagnosis: Diagnosis,
        sources: Mapping[str, str],
        *,
        on_base: Container[str] = (),
        line_in_head: LineInHead | None = None,
    ) -> Diagnosis:
        """Give `line_in_head` if `sources` are the head's, and a merge was tested."""
        folder = _folder_of(diagnosis)

        def place_of(frame: StackFrame) -> Place:
            path = self._path_of(frame.path, folder, sources)
            if path is None or path not in self._files:
                return Place(frame, None)
            line = line_in_head(path, frame.line) if line_in_head and frame.line else frame.line
            return Place(StackFrame(path, line, frame.function), self._source(path, sources))

        def change_of(finding: Finding) -> Change | None:
            if finding.fingerprint in on_base or not _may_have_a_change(finding):
                return None
            return self._change(finding, [place_of(frame) for frame in _frames_of(finding)])

        try:
            findings = tuple(replace(each, change=change_of(each)) for each in diagnosis.findings)
        except Exception as error:  # The diagnosis is worth more than its changes.
            return with_note(diagnosis, unread_diff_note(fault_in(error)))
        return with_note(replace(diagnosis, findings=findings), self.damage_note)

    def _change(self, finding: Finding, places: list[Place]) -> Change | None:
        if (tie := Evidence(finding, places, self._index).tie()) is None:
            return None
        edit, row = tie.edit, tie.row
        if self._redactor.redact(edit.path) != edit.path:
            return None
        line = max(row.line if row else edit.line, 1)
        hunk = masked_like([finding], self._hunk(edit, row))
        return Change(edit.path, line, tie.reason, hunk, tie.detail)

    def _hunk(self, edit: Edit, focus: Row | None) -> tuple[str, ...]:
        if (key := (edit.path, edit.line, edit.end - edit.start, focus)) not in self._hunks:
            self._hunks[key] = hunk_of(edit, focus, self._redactor)
        return self._hunks[key]

    def _source(self, path: str, sources: Mapping[str, str]) -> SourceFile:
        if (key := (path, sources.get(path))) not in self._sources:
            self._sources[key] = SourceFile(self._files[path], sources.get(path))
        return self._sources[key]

    def _meanings(self, printed: str, folder: str) -> list[str]:
        """The repository's paths that a printed one may mean. Tools print them from any folder."""
        if printed.startswith("/") or printed[1:2] == ":":
            return [end for end in _endings(printed) if "/" in end and self.is_changed(end)][:1]
        paths = [printed] if printed.startswith(folder) else [folder + printed, printed]
        namesakes = self._by_ending.get(normpath(printed), [])
        paths += islice((path for path in namesakes if path.startswith(folder)), MAX_NAMESAKES)
        return [
            path for path in dict.fromkeys(map(normpath, paths)) if not path.startswith(("/", ".."))
        ]

    def _path_of(self, printed: str, folder: str, sources: Mapping[str, str]) -> str | None:
        """A file at the very path that was printed comes before any that only ends alike."""
        meanings = self._meanings(printed, folder)
        known = [path for path in meanings if path in sources or self.is_changed(path)]
        exact = [path for path in known if path in (normpath(folder + printed), normpath(printed))]
        paths = exact[:1] or known
        return paths[0] if len(paths) == 1 else None


def _may_have_a_change(finding: Finding) -> bool:
    return finding.fatal and finding.confidence != "low" and not is_from_outside(finding)


def _frames_of(finding: Finding) -> list[StackFrame]:
    """Where it failed, then the way there."""
    frames = list(finding.frames)
    if (at := finding.location) and all((at.path, at.line) != (f.path, f.line) for f in frames):
        frames.insert(0, StackFrame(at.path, at.line))
    return frames


def _folder_of(diagnosis: Diagnosis) -> str:
    """Where the failed step's script went, with a final slash. Empty for the repository's root."""
    moves = (_CD.search(step.command or "") for step in diagnosis.steps)
    return next((f"{normpath(move[1])}/" for move in moves if move), "").removeprefix("./")


def _endings(path: str) -> list[str]:
    """What follows each slash, longest first."""
    return [path[at + 1 :] for at, char in enumerate(path) if char == "/"]
