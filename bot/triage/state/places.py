"""Mapping the places that logs name to lines of the commit that people are looking at."""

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

_NOT_FOUND_BY_PATH = ("rename", "signature", "workflow")
"""These kinds of change are found by a name or by the step, whichever folder the job ran in."""


@dataclass(frozen=True, slots=True)
class PlaceOrigin:
    """Where the places of one run's findings come from."""

    drift: Drift | None = None
    """It is None if the line numbers in the run's logs are the head's own."""
    resolved_paths: frozenset[str] = frozenset()
    """The paths that the inspection worked out, for example from `working-directory`."""
    in_head: frozenset[Location] = frozenset()
    """The places that the inspection found in the head's own files, as in an inline script."""


def origin_of(
    run: RunRecord, inspected: Mapping[int, Diagnosis], drift: Drift | None, sha: str
) -> PlaceOrigin:
    """Tell the places in a run's logs from those that the inspection added or corrected."""
    logged_places = set(places_named(run.diagnoses.values()))
    inspected_places = set(
        places_named(inspected[key] for key in run.diagnoses if key in inspected)
    )
    logged_paths = {place.path for place in logged_places}
    resolved_paths = frozenset(place.path for place in inspected_places) - logged_paths
    if run.sha != sha:
        # The inspection read the merge queue's files, whose lines drift like those in a log.
        return PlaceOrigin(drift, resolved_paths)

    # Resolving a path keeps the line, and also the file's name unless that was masked.
    names_and_lines = {(_file_name(place), place.line) for place in logged_places}
    masked_lines = {line for name, line in names_and_lines if MASK in name}

    def is_from_log(place: Location) -> bool:
        return place.line in masked_lines or (_file_name(place), place.line) in names_and_lines

    in_head = frozenset(place for place in inspected_places if not is_from_log(place))
    return PlaceOrigin(drift, resolved_paths, in_head)


def _file_name(place: Location) -> str:
    return basename(place.path.replace("\\", "/")).lower()


def places_named(diagnoses: Iterable[Diagnosis]) -> Iterator[Location]:
    """Yield every place in the findings, including those of their stack frames."""
    for diagnosis in diagnoses:
        for finding in diagnosis.findings:
            yield from filter(None, (finding.location, *finding.places))
            for frame in finding.frames:
                yield Location(frame.path, frame.line)


def places_in_commit(
    commit: CommitState, tree: Tree, origins: Sequence[PlaceOrigin]
) -> dict[Location, Location]:
    """Map the findings' places to places in the commit's files, for `CommitState.places`.

    `origins` has one entry for each of the commit's runs.
    """
    drifts = _drifts_by_place(commit, origins)
    resolved_paths = {path for origin in origins for path in origin.resolved_paths}
    job_names = job_names_by_place(commit)
    places = {}
    for place in places_in(commit):
        if place.path in resolved_paths:
            # A file that only the base has must not be taken for another of the same name.
            path = place.path if tree.has(place.path) else None
        else:
            path = tree.resolve(place.path)
            if path and tree.may_belong_to_subproject(path, job_names.get(place, "")):
                path = None
        if not path:
            continue
        line = place.line
        if line:
            line = _line_in_head(path, line, drifts[place])
        places[place] = Location(path, line)
    return places


def _drifts_by_place(
    commit: CommitState, origins: Sequence[PlaceOrigin]
) -> dict[Location, list[Drift | None]]:
    """Return the drift of each run that names a place, with None if it means the head's line."""
    drifts: dict[Location, list[Drift | None]] = defaultdict(list)
    if any(origin.drift for origin in origins):
        for run, origin in zip(commit.runs, origins, strict=True):
            for place in places_in(replace(commit, runs=(run,))):
                drifts[place].append(None if place in origin.in_head else origin.drift)
    return drifts


def _line_in_head(path: str, line: int, drifts: Sequence[Drift | None]) -> int | None:
    """Return the head's number for a line, or None if the runs that name it mean different ones."""
    if not drifts or None in drifts:
        return line
    lines = {drift.line_in_head(path, line) for drift in drifts if drift}
    return lines.pop() if len(lines) == 1 else None


def without_ambiguous_changes(
    run: RunState, tree: Tree, resolved_paths: Container[str]
) -> RunState:
    """Drop the changes and leads that name a file which the job may not have meant.

    A job that ran in a subproject prints paths that can also exist at the repository's root.
    """

    def checked_finding(finding: Finding, job: FailedJob) -> Finding:
        def is_doubtful(path: str) -> bool:
            names = f"{run.workflow} {job.name} {finding.step or ''}"
            return path not in resolved_paths and tree.may_belong_to_subproject(path, names)

        change = finding.change
        if change and change.reason not in _NOT_FOUND_BY_PATH and is_doubtful(change.path):
            change = None
        leads = tuple(lead for lead in finding.leads if not is_doubtful(lead.path))
        return replace(finding, change=change, leads=leads)

    def checked_job(job: FailedJob) -> FailedJob:
        if job.diagnosis is None:
            return job
        findings = tuple(checked_finding(finding, job) for finding in job.diagnosis.findings)
        return replace(job, diagnosis=replace(job.diagnosis, findings=findings))

    return replace(run, jobs=tuple(map(checked_job, run.jobs)))
