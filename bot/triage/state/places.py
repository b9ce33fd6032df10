"""From places as logs give them to lines of the commit that people are looking at. Pure."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.diagnosis import Finding, Location
from bot.diagnosis.repository.drift import line_in_head
from bot.diagnosis.repository.tree import Tree
from bot.github import Comparison
from bot.report.grouping import names_at, places_in
from bot.report.state import FailedJob, Head, Run


@dataclass(frozen=True, slots=True)
class Drift:
    """How the merge that was tested differs from the head. None is what GitHub refused to say."""

    base: str
    theirs: Comparison | None = None
    """What the base did since the two parted."""
    ours: Comparison | None = None

    def line(self, path: str, line: int) -> int | None:
        theirs = _patch(self.theirs, path)
        return line_in_head(theirs, line, theirs and _patch(self.ours, path))


def places_of(head: Head, tree: Tree, drifts: Sequence[Drift | None]) -> dict[Location, Location]:
    """For `Head.places`. `drifts` has one for each run: None if its lines are the head's own."""
    moves: dict[Location, list[Drift | None]] = defaultdict(list)
    for run, drift in zip(head.runs, drifts, strict=True) if any(drifts) else ():
        for at in places_in(replace(head, runs=(run,))):
            moves[at].append(drift)
    names, found = names_at(head), {}
    for at in places_in(head):
        path = tree.resolve(at.path)
        if path and not tree.may_be_a_subprojects(path, names.get(at, "")):
            found[at] = Location(path, at.line and _line_in_head(path, at.line, moves[at]))
    return found


def _line_in_head(path: str, line: int, drifts: Sequence[Drift | None]) -> int | None:
    """None if the runs that name the line mean different ones."""
    if not drifts or None in drifts:
        return line
    lines = {drift.line(path, line) for drift in drifts if drift}
    return lines.pop() if len(lines) == 1 else None


def without_twins(run: Run, tree: Tree) -> Run:
    """Name no change to a file that a job may only seem to mean, having run in a subproject."""

    def checked(finding: Finding, job: FailedJob) -> Finding:
        names = f"{run.workflow} {job.name} {finding.step or ''}"
        is_doubtful = finding.change and tree.may_be_a_subprojects(finding.change.path, names)
        return replace(finding, change=None) if is_doubtful else finding

    def of(job: FailedJob) -> FailedJob:
        if job.diagnosis is None:
            return job
        findings = tuple(checked(each, job) for each in job.diagnosis.findings)
        return replace(job, diagnosis=replace(job.diagnosis, findings=findings))

    return replace(run, jobs=tuple(map(of, run.jobs)))


def _patch(changes: Comparison | None, path: str) -> str | None:
    """Empty if the file is unchanged, None if that is unknown."""
    if changes is None:
        # Drift is rare, so being unable to ask is no reason to annotate nothing.
        return ""
    for file in changes.files:
        if path in (file.path, file.previous_path):
            return file.patch
    return None if changes.truncated else ""
