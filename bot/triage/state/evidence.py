"""Whose failure it is: a finding held against the base branch and earlier runs. Pure."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from bot.diagnosis import Finding
from bot.report.state import Evidence, EvidenceKind
from bot.triage.flakes import Flake
from bot.triage.records import JobRecord, RunRecord

HISTORY = 30
"""The base branch's runs that are looked at."""
MAX_BASE_DAYS = 14


def is_recent(run: RunRecord) -> bool:
    """An older run says little about the branch as it is, and is never cited."""
    return min(run.created_at, run.started_at) > time.time() - MAX_BASE_DAYS * 86_400


class _BaseRun:
    def __init__(self, run: RunRecord) -> None:
        self.run = run
        self.passed = {job.name: job.url for job in run.jobs if job.outcome == "passed"}
        self._failures: dict[str, list[tuple[JobRecord, Finding]]] = defaultdict(list)
        for job in run.failed_jobs:
            for finding in job.comparable:
                self._failures[finding.fingerprint].append((job, finding))

    def failing_like(self, job: JobRecord, finding: Finding) -> JobRecord | None:
        alike = self._failures.get(finding.fingerprint, [])
        for other, theirs in sorted(alike, key=lambda pair: pair[0].name != job.name):
            if _same_failure(finding, theirs, same_job=other.name == job.name):
                return other
        return None


@dataclass(frozen=True)
class EvidenceSources:
    """What one run's failures are compared with."""

    base: Sequence[RunRecord] = ()
    """The base branch's attempts at the same workflow, newest first."""
    flakes: Sequence[Flake] = ()

    def on(self, run: RunRecord, job: JobRecord) -> dict[str, tuple[Evidence, ...]]:
        """For `FailedJob.evidence`."""
        return {
            finding.fingerprint: (*self._on_base(run, job, finding), *self._flaky(run, finding))
            for finding in job.comparable
        }

    def kinds(self, run: RunRecord) -> list[EvidenceKind | None]:
        """What the base says of each of the run's failures."""
        pairs = ((job, finding) for job in run.failed_jobs for finding in job.comparable)
        return [next((e.kind for e in self._on_base(run, *pair)), None) for pair in pairs]

    def _on_base(self, run: RunRecord, job: JobRecord, finding: Finding) -> Iterator[Evidence]:
        history = self._history
        if not history or history[0].run.id == run.id:
            return
        branch = history[0].run.branch
        if other := history[0].failing_like(job, finding):
            streak = list(takewhile(lambda base: base.failing_like(job, finding), history))
            first, before = streak[-1].run, self._before(streak)
            since = first.sha if before and other.name in before.passed else ""
            yield Evidence(kind="fails_on_base", url=other.url, branch=branch, since=since)
        elif url := history[0].passed.get(job.name):
            streak = list(takewhile(lambda base: job.name in base.passed, history))
            before = self._before(streak)
            is_news = streak[-1].run.order > run.order
            mended = is_news and before and before.failing_like(job, finding)
            kind: EvidenceKind = "mended_on_base" if mended else "passes_on_base"
            yield Evidence(kind=kind, url=url, branch=branch)

    def _before(self, streak: list[_BaseRun]) -> _BaseRun | None:
        """The run before a streak, unless it had the same commit: then no commit turned it."""
        before = next(iter(self._history[len(streak) :]), None)
        return before if before and before.run.sha != streak[-1].run.sha else None

    def _flaky(self, run: RunRecord, finding: Finding) -> Iterator[Evidence]:
        alike = self._flakes.get(finding.fingerprint, ())
        latest = {flake.failed.code.sha == run.sha: flake for flake in alike}
        for here, flake in latest.items():
            yield Evidence(kind="passed_on_retry" if here else "flaky_before", url=flake.passed.url)

    @cached_property
    def _history(self) -> list[_BaseRun]:
        last_attempts = {run.id: run for run in reversed(self.base)}
        return [_BaseRun(run) for run in reversed(last_attempts.values()) if is_recent(run)]

    @cached_property
    def _flakes(self) -> dict[str, list[Flake]]:
        """By fingerprint."""
        found = defaultdict(list)
        for flake in self.flakes:
            for fingerprint in flake.failed.fingerprints:
                found[fingerprint].append(flake)
        return found


def _same_failure(ours: Finding, theirs: Finding, *, same_job: bool) -> bool:
    """One message can come from anywhere, so the test or the file has to agree too.

    Where neither names any, as with a full disk, the job has to.
    """
    here, there = _whereabouts(ours), _whereabouts(theirs)
    return bool(here & there) if here or there else same_job


def _whereabouts(finding: Finding) -> set[str]:
    tests = {test for test in (finding.test, *finding.tests) if test}
    return tests | {place.path for place in (finding.location, *finding.places) if place}
