"""Whose failure it is: a finding held against the base branch and the repository's history."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.diagnosis import Finding
from bot.github import Repository, Run
from bot.report.state import Evidence, bears_evidence
from bot.store.records import Flake, JobRecord, RunRecord
from bot.work.examine import is_finished, run_record

BASE_RUNS_LISTED = 30


def comparable(job: JobRecord) -> list[Finding]:
    """The job's findings that are specific enough to be looked for elsewhere."""
    if job.diagnosis is None or job.diagnosis.gate:
        return []
    return [finding for finding in job.diagnosis.findings if bears_evidence(finding)]


async def finished_on(github: Repository, branch: str, workflow_id: int) -> list[Run]:
    """The workflow's finished runs that speak for a branch of this repository, newest first."""
    # Pull requests from forks' branches of the same name can fill the first listing.
    for event in (None, "push"):
        listed = await github.workflow_runs(
            workflow_id, branch=branch, event=event, status="completed", limit=BASE_RUNS_LISTED
        )
        own = [run for run in listed if run_record(run).trusted and run.head_branch == branch]
        own = [run for run in own if is_finished(run)]
        if own or len(listed) < BASE_RUNS_LISTED:
            break
    return own


@dataclass(frozen=True)
class Witnesses:
    """What one run's failures are compared with."""

    base: RunRecord | None = None
    """The base branch's latest finished run of the same workflow."""
    flakes: Sequence[Flake] = ()

    def on(self, run: RunRecord, job: JobRecord) -> dict[str, tuple[Evidence, ...]]:
        """For `FailedJob.evidence`."""
        return {
            finding.fingerprint: (*self._on_base(run, job, finding), *self._flaky(run, finding))
            for finding in comparable(job)
        }

    def _on_base(self, run: RunRecord, job: JobRecord, finding: Finding) -> Iterator[Evidence]:
        base = self.base
        if base is None or base.id == run.id:
            return
        same_recipe = base.fingerprint_version == run.fingerprint_version
        alike = self._failed_on_base.get(finding.fingerprint, []) if same_recipe else []
        for other, theirs in sorted(alike, key=lambda pair: pair[0].name != job.name):
            if _same_failure(finding, theirs, same_job=other.name == job.name):
                yield Evidence(kind="fails_on_base", url=other.url, branch=base.branch)
                return
        if url := self._passed_on_base.get(job.name):
            yield Evidence(kind="passes_on_base", url=url, branch=base.branch)

    def _flaky(self, run: RunRecord, finding: Finding) -> Iterator[Evidence]:
        latest = {
            flake.sha == run.sha: flake for flake in self._flakes.get(finding.fingerprint, ())
        }
        for here, flake in latest.items():
            yield Evidence(kind="passed_on_retry" if here else "flaky_before", url=flake.url)

    @cached_property
    def _failed_on_base(self) -> dict[str, list[tuple[JobRecord, Finding]]]:
        by_fingerprint = defaultdict(list)
        for job in self.base.failed_jobs if self.base else ():
            for finding in comparable(job):
                by_fingerprint[finding.fingerprint].append((job, finding))
        return by_fingerprint

    @cached_property
    def _passed_on_base(self) -> dict[str, str]:
        jobs = self.base.jobs if self.base else ()
        return {job.name: job.url for job in jobs if job.outcome == "passed"}

    @cached_property
    def _flakes(self) -> dict[str, list[Flake]]:
        by_fingerprint = defaultdict(list)
        for flake in self.flakes:
            by_fingerprint[flake.fingerprint].append(flake)
        return by_fingerprint


def _same_failure(ours: Finding, theirs: Finding, *, same_job: bool) -> bool:
    """One message can come from anywhere, so the test or the file has to agree too.

    Where neither names any, as with a full disk, the job has to.
    """
    here, there = _whereabouts(ours), _whereabouts(theirs)
    return bool(here & there) if here or there else same_job


def _whereabouts(finding: Finding) -> set[str]:
    tests = {test for test in (finding.test, *finding.tests) if test}
    return tests | {place.path for place in (finding.location, *finding.places) if place}
