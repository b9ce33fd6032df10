"""Whose failure it is: a finding held against the base branch and the repository's history."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.diagnosis import Finding
from bot.github import Repository, Run
from bot.report.state import Evidence, bears_evidence
from bot.store.records import Flake, JobRecord, RunRecord
from bot.work.examine import run_record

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
        if base.fingerprint_version == run.fingerprint_version:
            for other in sorted(base.failed_jobs, key=lambda other: other.name != job.name):
                for theirs in comparable(other):
                    if _same_failure(finding, theirs, same_job=other.name == job.name):
                        yield Evidence(kind="fails_on_base", url=other.url, branch=base.branch)
                        return
        for other in base.jobs:
            if other.name == job.name and other.outcome == "passed":
                yield Evidence(kind="passes_on_base", url=other.url, branch=base.branch)
                return

    def _flaky(self, run: RunRecord, finding: Finding) -> Iterator[Evidence]:
        latest = {
            flake.sha == run.sha: flake
            for flake in self.flakes
            if flake.fingerprint == finding.fingerprint
        }
        for here, flake in latest.items():
            yield Evidence(kind="passed_on_retry" if here else "flaky_before", url=flake.url)


def _same_failure(ours: Finding, theirs: Finding, *, same_job: bool) -> bool:
    """One message can come from anywhere, so the test or the file has to agree too.

    Where neither names any, as with a full disk, the job has to.
    """
    if ours.fingerprint != theirs.fingerprint:
        return False
    here, there = _whereabouts(ours), _whereabouts(theirs)
    return bool(here & there) if here or there else same_job


def _whereabouts(finding: Finding) -> set[str]:
    tests = {test for test in (finding.test, *finding.tests) if test}
    return tests | {place.path for place in (finding.location, *finding.places) if place}
