"""Evidence on whose failure it is: comparing a finding with the base branch and earlier runs."""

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

MAX_BASE_RUNS = 30
"""How many of the base branch's runs are looked at."""
MAX_BASE_DAYS = 14


def is_recent(run: RunRecord) -> bool:
    """Tell whether a run may be cited. An old one says little about the branch as it is."""
    return min(run.created_at, run.started_at) > time.time() - MAX_BASE_DAYS * 86_400


class _BaseRun:
    """A run of the base branch, indexed for looking up its passes and failures."""

    def __init__(self, run: RunRecord) -> None:
        self.run = run
        self.passed_urls = {job.name: job.url for job in run.jobs if job.outcome == "passed"}
        """The address of each job that passed, by the job's name."""
        self._failures: dict[str, list[tuple[JobRecord, Finding]]] = defaultdict(list)
        for job in run.failed_jobs:
            for finding in job.comparable_findings:
                self._failures[finding.fingerprint].append((job, finding))

    def job_failing_like(self, job: JobRecord, finding: Finding) -> JobRecord | None:
        """Return a job of this run that has the same failure, preferably one of the same name."""
        candidates = self._failures.get(finding.fingerprint, [])
        for base_job, base_finding in candidates:
            if base_job.name == job.name and _is_same_failure(finding, base_finding, same_job=True):
                return base_job
        for base_job, base_finding in candidates:
            if base_job.name != job.name and _is_same_failure(
                finding, base_finding, same_job=False
            ):
                return base_job
        return None


@dataclass(frozen=True)
class EvidenceSources:
    """What one run's failures are compared with."""

    base: Sequence[RunRecord] = ()
    """The base branch's attempts at the same workflow, newest first."""
    flakes: Sequence[Flake] = ()

    def evidence_for(self, run: RunRecord, job: JobRecord) -> dict[str, tuple[Evidence, ...]]:
        """Return the evidence on a job's findings by fingerprint, for `FailedJob.evidence`."""
        return {
            finding.fingerprint: (
                *self._from_base(run, job, finding),
                *self._from_flakes(run, finding),
            )
            for finding in job.comparable_findings
        }

    def base_evidence_kinds(self, run: RunRecord) -> list[EvidenceKind | None]:
        """Return what the base says of each of the run's findings, or None if it says nothing."""
        return [
            next((evidence.kind for evidence in self._from_base(run, job, finding)), None)
            for job in run.failed_jobs
            for finding in job.comparable_findings
        ]

    def _from_base(self, run: RunRecord, job: JobRecord, finding: Finding) -> Iterator[Evidence]:
        """Yield what the base's latest run says of a finding, if it says anything."""
        history = self._history
        if not history or history[0].run.id == run.id:
            return
        latest = history[0]
        branch = latest.run.branch
        if base_job := latest.job_failing_like(job, finding):
            streak = list(takewhile(lambda base: base.job_failing_like(job, finding), history))
            before = self._run_before(streak)
            since = streak[-1].run.sha if before and base_job.name in before.passed_urls else ""
            yield Evidence(kind="fails_on_base", url=base_job.url, branch=branch, since=since)
        elif url := latest.passed_urls.get(job.name):
            streak = list(takewhile(lambda base: job.name in base.passed_urls, history))
            before = self._run_before(streak)
            began_after_run = streak[-1].run.order > run.order
            if began_after_run and before and before.job_failing_like(job, finding):
                yield Evidence(kind="mended_on_base", url=url, branch=branch)
            else:
                yield Evidence(kind="passes_on_base", url=url, branch=branch)

    def _run_before(self, streak: list[_BaseRun]) -> _BaseRun | None:
        """Return the run before a streak that reaches up to the latest run.

        Return None if it had the same commit as the streak's first run, since then no commit
        changed the result.
        """
        if len(streak) >= len(self._history):
            return None
        before = self._history[len(streak)]
        return before if before.run.sha != streak[-1].run.sha else None

    def _from_flakes(self, run: RunRecord, finding: Finding) -> Iterator[Evidence]:
        """Yield a finding's latest flake on the run's own commit, and its latest on another."""
        latest: dict[EvidenceKind, Flake] = {}
        for flake in self._flakes_by_fingerprint.get(finding.fingerprint, ()):
            if flake.failed.code.sha == run.sha:
                latest["passed_on_retry"] = flake
            else:
                latest["flaky_before"] = flake
        for kind, flake in latest.items():
            yield Evidence(kind=kind, url=flake.passed.url)

    @cached_property
    def _history(self) -> list[_BaseRun]:
        """The last attempt of each recent run of the base, newest first."""
        last_attempts = {run.id: run for run in reversed(self.base)}
        return [_BaseRun(run) for run in reversed(last_attempts.values()) if is_recent(run)]

    @cached_property
    def _flakes_by_fingerprint(self) -> dict[str, list[Flake]]:
        by_fingerprint = defaultdict(list)
        for flake in self.flakes:
            for fingerprint in flake.failed.fingerprints:
                by_fingerprint[fingerprint].append(flake)
        return by_fingerprint


def _is_same_failure(finding: Finding, base_finding: Finding, *, same_job: bool) -> bool:
    """Tell whether two findings with one fingerprint are the same failure.

    One message can come from anywhere, so a test or a file has to agree too. Where neither finding
    names any, as with a full disk, the job has to agree.
    """
    names, base_names = _tests_and_paths(finding), _tests_and_paths(base_finding)
    if not names and not base_names:
        return same_job
    return bool(names & base_names)


def _tests_and_paths(finding: Finding) -> set[str]:
    tests = {test for test in (finding.test, *finding.tests) if test}
    return tests | {place.path for place in (finding.location, *finding.places) if place}
