"""Group a commit's failures into causes, in the order in which they should be read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import get_args

from bot.diagnosis.model import Change, ChangeReason, Diagnosis, Finding, Location, StackFrame
from bot.report.matrix import natural_sort_key, without_matrix_values
from bot.report.state import (
    FLAKY,
    INHERITED,
    CommitState,
    Evidence,
    EvidenceKind,
    Explanation,
    FailedJob,
    RunState,
    can_have_evidence,
)
from bot.report.text import printable
from bot.report.withholding import publishable

MAX_PLACES = 200
MAX_PLACES_PER_CAUSE = 10

_CHANGE_REASONS = get_args(ChangeReason)
_BASE_EVIDENCE: tuple[EvidenceKind, ...] = (*INHERITED, "passes_on_base")


@dataclass(frozen=True, slots=True)
class JobSighting:
    """One occurrence of a cause: in a job, or in a run that failed without a failed job."""

    run: RunState
    job: FailedJob | None
    finding: Finding | None
    rank: int = 0
    """The finding's position among the job's causes. The best one has 0."""

    @property
    def diagnosis(self) -> Diagnosis | None:
        return (self.job or self.run).diagnosis

    @property
    def job_key(self) -> int:
        """The `id()` of the job object, or of the run object if there is no job."""
        return id(self.job or self.run)

    @property
    def is_running_again(self) -> bool:
        failed_in_this_attempt = self.job and self.job.early
        return self.run.status == "pending" and not failed_in_this_attempt

    @property
    def log_url(self) -> str:
        url = (self.job or self.run).url
        return url + log_url_fragment(self.finding) if url and self.finding else url


@dataclass(frozen=True)
class CommitCause:
    """A failure with all the jobs that had it.

    It becomes one entry in the report, written from its clearest sighting, which comes first.
    """

    sightings: tuple[JobSighting, ...]

    @property
    def first(self) -> JobSighting:
        return self.sightings[0]

    @property
    def is_clear(self) -> bool:
        return self.first.finding is not None and not is_unclear(self.first.finding)

    @property
    def findings(self) -> list[Finding]:
        return [sighting.finding for sighting in self.sightings if sighting.finding]

    @cached_property
    def evidence(self) -> tuple[Evidence, ...]:
        by_kind: dict[EvidenceKind, Evidence] = {}
        for sighting in self.sightings:
            if sighting.job and sighting.finding and can_have_evidence(sighting.finding):
                for item in sighting.job.evidence.get(sighting.finding.fingerprint, ()):
                    if item.url:
                        by_kind.setdefault(item.kind, item)
        # Only one statement about the base is kept. If any job fails there, that one wins.
        of_base = [kind for kind in _BASE_EVIDENCE if kind in by_kind][:1]
        return tuple(by_kind[kind] for kind in (*of_base, *FLAKY) if kind in by_kind)

    @property
    def is_inherited(self) -> bool:
        """Whether the base branch has this failure too, or had it."""
        return any(item.kind in INHERITED for item in self.evidence)

    @property
    def is_flaky(self) -> bool:
        return any(item.kind in FLAKY for item in self.evidence)

    @property
    def is_transient(self) -> bool:
        return self.is_clear and all(finding.transient for finding in self.findings)

    @property
    def was_retried(self) -> bool:
        """Whether whyred has run all of its jobs again because of it."""
        return all(
            sighting.run.retry and sighting.finding and sighting.run.retry.was_for(sighting.finding)
            for sighting in self.sightings
        )

    @property
    def is_assertion(self) -> bool:
        return self.is_clear and self.findings[0].assertion

    @cached_property
    def explanation(self) -> Explanation | None:
        explanations = (
            sighting.job.explanations.get(sighting.finding.fingerprint)
            for sighting in self.sightings
            if sighting.job and sighting.finding
        )
        return next(filter(None, explanations), None)

    @cached_property
    def change(self) -> Change | None:
        """The change in the pull request that is tied to this cause, if there is one.

        For an unclear cause only the step is known, so only a change to the workflow counts.
        """
        if self.is_inherited:
            return None
        changes = (finding.change for finding in self.findings if finding.change)
        # Findings stored by earlier releases may have reasons that are not in `ChangeReason`. Those
        # were guesses, and are ignored.
        reasons = _CHANGE_REASONS if self.is_clear else ("workflow",)
        change = next((change for change in changes if change.reason in reasons), None)
        if change is None or change.reason != "new-test":
            return change
        # Jobs may have one cause in different tests, of which only some are new.
        is_new_in_every_job = all(
            finding.change and finding.change.reason == "new-test" for finding in self.findings
        )
        return change if is_new_in_every_job else None

    @property
    def is_new_test(self) -> bool:
        return self.change is not None and self.change.reason == "new-test"

    @property
    def leads(self) -> tuple[StackFrame, ...]:
        """The changed functions that the failure reaches. An inherited failure has none."""
        return next(
            (finding.leads for finding in self.findings if finding.leads and not self.is_inherited),
            (),
        )

    @property
    def untouched(self) -> str | None:
        """What the pull request does not change, if that is the same in every job.

        It is None for an inherited failure, because the evidence from the base says more.
        """
        values = {finding.untouched for finding in self.findings}
        return values.pop() if len(values) == 1 and not self.is_inherited else None

    @cached_property
    def count(self) -> int:
        """A lower bound on the tests or places with this cause, since jobs may share some."""
        return max([len(self.tests or self.places), *(finding.count for finding in self.findings)])

    @cached_property
    def tests(self) -> list[str]:
        names = (
            name for finding in self.findings for name in (finding.test, *finding.tests) if name
        )
        return list(dict.fromkeys(names))

    @cached_property
    def places(self) -> list[Location]:
        places = (
            place
            for finding in self.findings
            for place in (finding.location, *finding.places)
            if place
        )
        return list(dict.fromkeys(places))


def is_unclear(finding: Finding) -> bool:
    """Whether to show the end of the step, and not name the headline as the cause."""
    return finding.confidence == "low" or finding.exit_code_only


def causes_of(diagnosis: Diagnosis) -> list[Finding]:
    """Return the clear findings that failed the job, or only the best one if that is unclear."""
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    if fatal and is_unclear(fatal[0]):
        return fatal[:1]
    return [finding for finding in fatal if not is_unclear(finding)]


def failing_runs(runs: Iterable[RunState]) -> list[RunState]:
    """Return the runs with failures to report.

    A run that passed is left out even if a job failed, since that job was allowed to fail.
    """
    red = (run for run in runs if run.status == "failed" or (run.status == "pending" and run.jobs))
    return sorted(red, key=lambda run: (run.workflow, run.url))


def is_red(head: CommitState) -> bool:
    return bool(failing_runs(head.runs))


def is_gate(job: FailedJob) -> bool:
    """Whether the job only checks the results of other jobs."""
    return job.diagnosis is not None and job.diagnosis.gate


def group_causes(runs: Iterable[RunState]) -> list[CommitCause]:
    """Merge the equal failures of all the runs' jobs into causes, in reading order."""
    red = failing_runs(runs)
    sightings = [sighting for run in red for sighting in _sightings(run)]
    if not sightings:
        # Nothing else failed, so the gates are all that there is to show.
        sightings = [JobSighting(run, job, None) for run in red for job in sorted_jobs(run)]
    groups: dict[tuple[object, ...], list[JobSighting]] = {}
    for sighting in sightings:
        groups.setdefault(_grouping_key(sighting), []).append(sighting)
    causes = (CommitCause(tuple(sorted(group, key=_clearest_first))) for group in groups.values())
    return _in_each_jobs_order(sorted(causes, key=_reading_order))


def predecessors(causes: Sequence[CommitCause]) -> dict[int, list[CommitCause]]:
    """Map each cause's `id()` to the causes that come directly before it in some job's findings."""
    by_job: dict[int, list[tuple[int, CommitCause]]] = {}
    for cause in causes:
        for sighting in cause.sightings:
            by_job.setdefault(sighting.job_key, []).append((sighting.rank, cause))
    before: dict[int, list[CommitCause]] = {id(cause): [] for cause in causes}
    for ranked in by_job.values():
        for (_, earlier), (_, later) in pairwise(sorted(ranked, key=itemgetter(0))):
            before[id(later)].append(earlier)
    return before


def _in_each_jobs_order(causes: Sequence[CommitCause]) -> list[CommitCause]:
    """Reorder the causes so that each follows its predecessors, as far as the jobs agree."""
    before = predecessors(causes)
    ordered: list[CommitCause] = []
    visited: set[int] = set()
    for cause in causes:
        stack = [] if id(cause) in visited else [cause]
        while stack:
            top = stack[-1]
            visited.add(id(top))
            unvisited = (other for other in before[id(top)] if id(other) not in visited)
            if earlier := next(unvisited, None):
                stack.append(earlier)
            else:
                ordered.append(stack.pop())
    return ordered


def places_in(head: CommitState) -> list[Location]:
    """Return the places that a report can link or annotate, best first."""
    causes = group_causes(publishable(head)[0].runs)
    return list(dict.fromkeys(place for _, place in ranked_places(causes)))[:MAX_PLACES]


def job_names_by_place(head: CommitState) -> dict[Location, str]:
    """Map each place to the names of the workflows, jobs and steps that failed there."""
    names_by_place: dict[Location, set[str]] = {}
    for run in failing_runs(head.runs):
        for sighting in _sightings(run):
            job, finding = sighting.job, sighting.finding
            if not job or not finding:
                continue
            for place in filter(None, (finding.location, *finding.places)):
                names = names_by_place.setdefault(place, set())
                names.update((run.workflow, job.name, finding.step or ""))
    return {place: " ".join(sorted(names)) for place, names in names_by_place.items()}


def ranked_places(causes: Sequence[CommitCause]) -> Iterator[tuple[CommitCause, Location]]:
    """Yield each cause's first place, then each one's second, so that a limit drops no cause."""
    for depth in range(MAX_PLACES_PER_CAUSE):
        for cause in causes:
            if cause.is_clear and depth < len(cause.places):
                yield cause, cause.places[depth]


def sorted_jobs(run: RunState) -> list[FailedJob]:
    return sorted(run.jobs, key=lambda job: (natural_sort_key(printable(job.name)), job.url))


def _sightings(run: RunState) -> Iterator[JobSighting]:
    jobs: Sequence[FailedJob | None] = [job for job in sorted_jobs(run) if not is_gate(job)]
    for job in jobs if run.jobs else [None]:
        diagnosis = (job or run).diagnosis
        findings = causes_of(diagnosis) if diagnosis else []
        first_by_fingerprint = {finding.fingerprint: finding for finding in reversed(findings)}
        for rank, finding in enumerate(findings):
            if first_by_fingerprint[finding.fingerprint] is finding:
                yield JobSighting(run, job, finding, rank)
        if not findings:
            yield JobSighting(run, job, None)


def _grouping_key(sighting: JobSighting) -> tuple[object, ...]:
    """Return a key that is equal for the sightings that belong to one cause."""
    if sighting.finding is None:
        return ("unread", sighting.job is None, sighting.job and sighting.job.unread)
    if not is_unclear(sighting.finding):
        return ("cause", sighting.finding.fingerprint)
    # A bare exit code reads the same everywhere, so only one matrix's jobs may share an entry.
    job = without_matrix_values(printable(sighting.job.name)) if sighting.job else None
    return (
        "unclear",
        sighting.run.workflow,
        job,
        sighting.finding.step,
        sighting.finding.fingerprint,
    )


def _clearest_first(sighting: JobSighting) -> tuple[bool, bool, bool]:
    """Sort by high confidence, then by being the job's best finding, then by having a location."""
    finding = sighting.finding
    is_confident = finding is not None and finding.confidence == "high"
    has_location = finding is not None and finding.location is not None
    return (not is_confident, sighting.rank > 0, not has_location)


def _reading_order(cause: CommitCause) -> tuple[object, ...]:
    """Return the sort key of a cause. Each condition that is true moves it towards the end."""
    kinds = {item.kind for item in cause.evidence}
    rank = min(sighting.rank for sighting in cause.sightings)
    return (
        cause.is_inherited,
        cause.is_flaky or cause.is_transient,
        not cause.is_clear,
        cause.first.finding is None,
        rank > 0,
        "passes_on_base" not in kinds,
        -len(cause.sightings),
        rank,
    )


def log_url_fragment(finding: Finding) -> str:
    """Return the URL fragment of the finding's log line. It is empty if the step is unknown."""
    step = finding.step_number
    return f"#step:{step}:{finding.step_line or 1}" if step else ""
