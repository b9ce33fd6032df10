"""From places as logs give them to lines of the commit that people are looking at. Pure."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from bot.diagnosis import Diagnosis, Finding, Location
from bot.diagnosis.redaction import MASK
from bot.diagnosis.repository.tree import Tree
from bot.report.grouping import job_names_by_place, places_in
from bot.report.state import CommitState, FailedJob, RunState
from bot.triage.records import RunRecord
from bot.triage.state.drift import Drift

_NOT_BY_A_PATH = ("rename", "signature", "workflow")
"""These changes are found by a name or by the step, wherever the job ran."""


@dataclass(frozen=True, slots=True)
class PlaceOrigin:
    """Where the places of one run's findings come from."""

    drift: Drift | None = None
    """None if the lines in its logs are the head's own."""
    settled: frozenset[str] = frozenset()
    """The paths that the inspection worked out, as from `working-directory`."""
    in_head: frozenset[Location] = frozenset()
    """The places that it read off the head's own files, as in an inline script."""


def origin_of(
    run: RunRecord, inspected: Mapping[int, Diagnosis], drift: Drift | None, sha: str
) -> PlaceOrigin:
    ours = [inspected[key] for key in run.diagnoses if key in inspected]
    logged, found = set(places_named(run.diagnoses.values())), set(places_named(ours))
    settled = {at.path for at in found} - {at.path for at in logged}
    if run.sha != sha:  # The merge queue's files were read, and their lines drift like a log's.
        return PlaceOrigin(drift, frozenset(settled))
    # Working out a path keeps the line, and the file's name unless that was masked.
    lines = {(None if MASK in _name(at) else _name(at), at.line) for at in logged}
    in_head = (at for at in found if lines.isdisjoint({(_name(at), at.line), (None, at.line)}))
    return PlaceOrigin(drift, frozenset(settled), frozenset(in_head))


def _name(place: Location) -> str:
    return basename(place.path.replace("\\", "/")).lower()


def places_named(diagnoses: Iterable[Diagnosis]) -> Iterator[Location]:
    for finding in (finding for diagnosis in diagnoses for finding in diagnosis.findings):
        places = filter(None, (finding.location, *finding.places))
        yield from (*places, *(Location(frame.path, frame.line) for frame in finding.frames))


def places_of(
    head: CommitState, tree: Tree, origins: Sequence[PlaceOrigin]
) -> dict[Location, Location]:
    """For `Head.places`. `origins` has one for each run."""
    moves: dict[Location, list[Drift | None]] = defaultdict(list)
    if any(origin.drift for origin in origins):
        for run, origin in zip(head.runs, origins, strict=True):
            for at in places_in(replace(head, runs=(run,))):
                moves[at].append(None if at in origin.in_head else origin.drift)
    settled = {path for origin in origins for path in origin.settled}
    names, found = job_names_by_place(head), {}
    for at in places_in(head):
        if at.path in settled:
            # A file that only the base has is not to be taken for a namesake.
            path = at.path if tree.has(at.path) else None
        elif (path := tree.resolve(at.path)) and tree.may_belong_to_subproject(
            path, names.get(at, "")
        ):
            path = None
        if path:
            found[at] = Location(path, at.line and _line_in_head(path, at.line, moves[at]))
    return found


def _line_in_head(path: str, line: int, drifts: Sequence[Drift | None]) -> int | None:
    """None if the runs that name the line mean different ones."""
    if not drifts or None in drifts:
        return line
    lines = {drift.line(path, line) for drift in drifts if drift}
    return lines.pop() if len(lines) == 1 else None


def without_twins(run: RunState, tree: Tree, settled: Container[str]) -> RunState:
    """Name no change to a file that a job may only seem to mean, having run in a subproject."""

    def checked(finding: Finding, job: FailedJob) -> Finding:
        def is_doubtful(path: str) -> bool:
            names = f"{run.workflow} {job.name} {finding.step or ''}"
            return path not in settled and tree.may_belong_to_subproject(path, names)

        change = finding.change
        if change and change.reason not in _NOT_BY_A_PATH and is_doubtful(change.path):
            change = None
        leads = tuple(lead for lead in finding.leads if not is_doubtful(lead.path))
        return replace(finding, change=change, leads=leads)

    def of(job: FailedJob) -> FailedJob:
        if job.diagnosis is None:
            return job
        findings = tuple(checked(finding, job) for finding in job.diagnosis.findings)
        return replace(job, diagnosis=replace(job.diagnosis, findings=findings))

    return replace(run, jobs=tuple(map(of, run.jobs)))
