"""Group a commit's failures into causes, in the order in which they should be read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import get_args

from bot.diagnosis.model import Change, ChangeReason, Diagnosis, Finding, Location, StackFrame
from bot.report.matrix import family, natural
from bot.report.state import (
    FLAKY,
    INHERITED,
    CommitState,
    Evidence,
    EvidenceKind,
    Explanation,
    FailedJob,
    RunState,
    bears_evidence,
)
from bot.report.text import printable
from bot.report.withholding import publishable

MAX_PLACES = 200
MAX_PLACES_PER_CAUSE = 10

_CHANGE_REASONS = get_args(ChangeReason)
_BASE_EVIDENCE: tuple[EvidenceKind, ...] = (*INHERITED, "passes_on_base")


@dataclass(frozen=True, slots=True)
class Sighting:
    """A cause in one job, or in a run that failed with no job."""

    run: RunState
    job: FailedJob | None
    finding: Finding | None
    rank: int = 0
    """0 when this is the job's best finding."""

    @property
    def diagnosis(self) -> Diagnosis | None:
        return (self.job or self.run).diagnosis

    @property
    def key(self) -> int:
        """Tells jobs, and jobless runs, apart."""
        return id(self.job or self.run)

    @property
    def log_url(self) -> str:
        url = (self.job or self.run).url
        return url + anchor_of(self.finding) if url and self.finding else url


@dataclass(frozen=True)
class Cause:
    """One entry of a report. It is shown as its first sighting has it."""

    sightings: tuple[Sighting, ...]

    @property
    def first(self) -> Sighting:
        return self.sightings[0]

    @property
    def clear(self) -> bool:
        return self.first.finding is not None and not is_unclear(self.first.finding)

    @property
    def findings(self) -> list[Finding]:
        return [seen.finding for seen in self.sightings if seen.finding]

    @cached_property
    def evidence(self) -> tuple[Evidence, ...]:
        found: dict[EvidenceKind, Evidence] = {}
        for seen in self.sightings:
            if seen.job and seen.finding and bears_evidence(seen.finding):
                for item in seen.job.evidence.get(seen.finding.fingerprint, ()):
                    if item.url:
                        found.setdefault(item.kind, item)
        # What the base has in any job is not this pull request's alone, and is not mended.
        of_base = [kind for kind in _BASE_EVIDENCE if kind in found][:1]
        return tuple(found[kind] for kind in (*of_base, *FLAKY) if kind in found)

    @property
    def inherited(self) -> bool:
        """The base has it too, or had."""
        return any(item.kind in INHERITED for item in self.evidence)

    @property
    def flaky(self) -> bool:
        return any(item.kind in FLAKY for item in self.evidence)

    @property
    def assertion(self) -> bool:
        return self.clear and self.findings[0].assertion

    @cached_property
    def explanation(self) -> Explanation | None:
        said = (
            seen.job.explanations.get(seen.finding.fingerprint)
            for seen in self.sightings
            if seen.job and seen.finding
        )
        return next(filter(None, said), None)

    @cached_property
    def change(self) -> Change | None:
        """Of an unclear cause only the step is known, so only a change to that is named."""
        changes = (found.change for found in self.findings if found.change and not self.inherited)
        # A stored finding can have a reason that is only a guess, such as `only`.
        reasons = _CHANGE_REASONS if self.clear else ("workflow",)
        change = next((change for change in changes if change.reason in reasons), None)
        # Jobs may have one cause in different tests, of which only some are new.
        in_each = all(f.change and f.change.reason == "new-test" for f in self.findings)
        return None if change and change.reason == "new-test" and not in_each else change

    @property
    def is_new_test(self) -> bool:
        return self.change is not None and self.change.reason == "new-test"

    @property
    def leads(self) -> tuple[StackFrame, ...]:
        return next((f.leads for f in self.findings if f.leads and not self.inherited), ())

    @property
    def untouched(self) -> str | None:
        """It must hold in every job. What the base says of the failure is more telling."""
        said = {finding.untouched for finding in self.findings}
        return said.pop() if len(said) == 1 and not self.inherited else None

    @cached_property
    def count(self) -> int:
        """How many tests or places have it, at least: jobs may repeat each other's."""
        return max([len(self.tests or self.places), *(found.count for found in self.findings)])

    @cached_property
    def tests(self) -> list[str]:
        names = (name for found in self.findings for name in (found.test, *found.tests) if name)
        return list(dict.fromkeys(names))

    @cached_property
    def places(self) -> list[Location]:
        places = (at for found in self.findings for at in (found.location, *found.places) if at)
        return list(dict.fromkeys(places))


def is_unclear(finding: Finding) -> bool:
    """Whether to show the end of the step, and not name the headline as the cause."""
    return finding.confidence == "low" or finding.exit_code_only


def causes_of(diagnosis: Diagnosis) -> list[Finding]:
    """The findings that failed the job. If the best is unclear, a worse one is no clearer."""
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    if fatal and is_unclear(fatal[0]):
        return fatal[:1]
    return [finding for finding in fatal if not is_unclear(finding)]


def failing(runs: Iterable[RunState]) -> list[RunState]:
    """The runs with failures to tell. A job that was allowed to fail did not make a run red."""
    red = (run for run in runs if run.status == "failed" or (run.status == "pending" and run.jobs))
    return sorted(red, key=lambda run: (run.workflow, run.url))


def is_red(head: CommitState) -> bool:
    return bool(failing(head.runs))


def is_gate(job: FailedJob) -> bool:
    return job.diagnosis is not None and job.diagnosis.gate


def group_causes(runs: Iterable[RunState]) -> list[Cause]:
    red = failing(runs)
    sightings = [seen for run in red for seen in _sightings(run)]
    if not sightings:
        # Nothing else failed, so the gates are all that there is to show.
        sightings = [Sighting(run, job, None) for run in red for job in jobs_of(run)]
    groups: dict[tuple[object, ...], list[Sighting]] = {}
    for seen in sightings:
        groups.setdefault(_identity(seen), []).append(seen)
    causes = (Cause(tuple(sorted(group, key=_clearest_first))) for group in groups.values())
    return _in_each_jobs_order(sorted(causes, key=_reading_order))


def predecessors(causes: Sequence[Cause]) -> dict[int, list[Cause]]:
    """By each cause's id, the causes that come directly before it in some job's findings."""
    by_job: dict[int, list[tuple[int, Cause]]] = {}
    for cause in causes:
        for seen in cause.sightings:
            by_job.setdefault(seen.key, []).append((seen.rank, cause))
    before: dict[int, list[Cause]] = {id(cause): [] for cause in causes}
    for ranked in by_job.values():
        for (_, earlier), (_, later) in pairwise(sorted(ranked, key=itemgetter(0))):
            before[id(later)].append(earlier)
    return before


def _in_each_jobs_order(causes: Sequence[Cause]) -> list[Cause]:
    """Move up what a job lists before a cause, as far as the jobs agree."""
    before = predecessors(causes)
    ordered: list[Cause] = []
    reached: set[int] = set()
    for cause in causes:
        waiting = [] if id(cause) in reached else [cause]
        while waiting:
            last = waiting[-1]
            reached.add(id(last))
            if earlier := next((c for c in before[id(last)] if id(c) not in reached), None):
                waiting.append(earlier)
            else:
                ordered.append(waiting.pop())
    return ordered


def places_in(head: CommitState) -> list[Location]:
    """The places that a report can link or annotate, best first."""
    causes = group_causes(publishable(head)[0].runs)
    return list(dict.fromkeys(at for _, at in ranked_places(causes)))[:MAX_PLACES]


def names_at(head: CommitState) -> dict[Location, str]:
    """For each place, the names of the workflows, jobs and steps that failed there."""
    names: dict[Location, set[str]] = {}
    for seen in (seen for run in failing(head.runs) for seen in _sightings(run)):
        if seen.job and (found := seen.finding):
            for at in filter(None, (found.location, *found.places)):
                names.setdefault(at, set()).update(
                    (seen.run.workflow, seen.job.name, found.step or "")
                )
    return {at: " ".join(sorted(each)) for at, each in names.items()}


def ranked_places(causes: Sequence[Cause]) -> Iterator[tuple[Cause, Location]]:
    """Every cause's first place, then every cause's second, so that a cap spares each one."""
    for depth in range(MAX_PLACES_PER_CAUSE):
        for cause in causes:
            if cause.clear and depth < len(cause.places):
                yield cause, cause.places[depth]


def jobs_of(run: RunState) -> list[FailedJob]:
    return sorted(run.jobs, key=lambda job: (natural(printable(job.name)), job.url))


def _sightings(run: RunState) -> Iterator[Sighting]:
    jobs: Sequence[FailedJob | None] = [job for job in jobs_of(run) if not is_gate(job)]
    for job in jobs if run.jobs else [None]:
        diagnosis = (job or run).diagnosis
        findings = causes_of(diagnosis) if diagnosis else []
        distinct = {finding.fingerprint: finding for finding in reversed(findings)}
        for rank, finding in enumerate(findings):
            if distinct[finding.fingerprint] is finding:
                yield Sighting(run, job, finding, rank)
        if not findings:
            yield Sighting(run, job, None)


def _identity(seen: Sighting) -> tuple[object, ...]:
    if seen.finding is None:
        return ("unread", seen.job is None, seen.job and seen.job.unread)
    if not is_unclear(seen.finding):
        return ("cause", seen.finding.fingerprint)
    # A bare exit code reads the same everywhere, so only one matrix's jobs may share an entry.
    job = family(printable(seen.job.name)) if seen.job else None
    return ("unclear", seen.run.workflow, job, seen.finding.step, seen.finding.fingerprint)


def _clearest_first(seen: Sighting) -> tuple[bool, bool, bool]:
    finding = seen.finding
    sure = finding is not None and finding.confidence == "high"
    return (not sure, seen.rank > 0, finding is None or finding.location is None)


def _reading_order(cause: Cause) -> tuple[object, ...]:
    kinds = {item.kind for item in cause.evidence}
    rank = min(seen.rank for seen in cause.sightings)
    return (
        cause.inherited,
        cause.flaky,
        not cause.clear,
        cause.first.finding is None,
        rank > 0,
        "passes_on_base" not in kinds,
        -len(cause.sightings),
        rank,
    )


def anchor_of(finding: Finding) -> str:
    """What leads to its line on the job's page. Nothing, if its step's number is not known."""
    step = finding.step_number
    return f"#step:{step}:{finding.step_line or 1}" if step else ""
