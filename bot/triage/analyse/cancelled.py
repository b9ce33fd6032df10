"""Why an attempt's jobs were cancelled. Only their annotations say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.diagnosis.describe.annotations import Cancellation, JobAnnotation, why_cancelled
from bot.github import Repository, Unavailable, WorkflowJob, WorkflowRun
from bot.report.state import UnreadReason
from bot.triage.analyse.job import annotations_of
from bot.triage.concurrency import map_concurrently
from bot.triage.recording import FAILED, is_finished

ON_PURPOSE: frozenset[Cancellation] = frozenset({"superseded", "person"})
NOT_BY_CHOICE: frozenset[Cancellation] = frozenset({"timeout", "no-runner"})


@dataclass(frozen=True, slots=True)
class CancelledJobs:
    """An attempt's cancelled jobs, and why GitHub says that they were cancelled."""

    jobs: Sequence[WorkflowJob]
    annotations: Mapping[int, list[JobAnnotation]] = field(default_factory=dict)
    """The annotations by job id, for the jobs that were looked up."""
    reasons: Mapping[int, Cancellation] = field(default_factory=dict)
    """The reason that those annotations give, by job id."""
    unread: UnreadReason | None = None
    """It is `download` if an outage kept the annotations from being read."""

    def any_because(self, *reasons: Cancellation) -> bool:
        """Tell whether any job was cancelled for one of these reasons."""
        return any(reason in reasons for reason in self.reasons.values())

    @property
    def stopped(self) -> list[WorkflowJob]:
        """The jobs that timed out or got no runner. They count as failed."""
        return [job for job in self.jobs if self.reasons.get(job.id) in NOT_BY_CHOICE]

    @property
    def without_log(self) -> frozenset[int]:
        """The ids of the stopped jobs whose logs need not be read.

        Of many jobs that time out, one log shows well enough where they hang.
        """
        stopped_ids = [job.id for job in self.stopped]
        timed_out = [job_id for job_id in stopped_ids if self.reasons[job_id] == "timeout"]
        return frozenset(stopped_ids) - set(timed_out[:1])


async def examine_cancelled(
    github: Repository, run: WorkflowRun, jobs: Sequence[WorkflowJob], limit: int
) -> CancelledJobs:
    """Pick the cancelled jobs, and look up the reasons of up to `limit` once the run has ended."""
    cancelled = [job for job in jobs if job.conclusion == "cancelled"]
    if not is_finished(run):
        return CancelledJobs(cancelled)
    try:
        annotations = await _annotations_of_cancelled(github, run, cancelled[:limit])
    except Unavailable:
        if run.conclusion == "cancelled" or not any(job.conclusion in FAILED for job in jobs):
            raise  # Only the annotations can say whether there is anything to report.
        return CancelledJobs(cancelled, unread="download")
    reasons = {job_id: why_cancelled(of_job) for job_id, of_job in annotations.items()}
    return CancelledJobs(cancelled, annotations, reasons)


async def _annotations_of_cancelled(
    github: Repository, run: WorkflowRun, jobs: list[WorkflowJob]
) -> dict[int, list[JobAnnotation]]:
    """Fetch the jobs' annotations, by job id.

    Most cancelled runs were superseded. The first job shows that, and the rest are then skipped.
    """
    if not jobs:
        return {}
    first = await annotations_of(github, jobs[0])
    if run.conclusion == "cancelled" and why_cancelled(first) in ON_PURPOSE:
        return {jobs[0].id: first}
    rest = await map_concurrently(jobs[1:], lambda job: annotations_of(github, job))
    return {job.id: annotations for job, annotations in zip(jobs, [first, *rest], strict=True)}
