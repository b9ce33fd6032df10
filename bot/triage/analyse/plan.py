"""Deciding which of an attempt's jobs to read, and what is known of it before any log is read."""

import time
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.config import Config
from bot.diagnosis.describe.annotations import (
    JobAnnotation,
    diagnose_broken_workflow,
)
from bot.github import Repository, WorkflowJob, WorkflowRun
from bot.triage.analyse.cancelled import NOT_BY_CHOICE, ON_PURPOSE, CancelledJobs, examine_cancelled
from bot.triage.recording import FAILED, is_finished, job_record, may_have_failed, run_record
from bot.triage.records import JobRecord, RunRecord


@dataclass(frozen=True, slots=True)
class ReadingPlan:
    """The jobs of one attempt whose logs are to be read, and the record to put the results in."""

    record: RunRecord
    """The attempt, with the outcome that it will have. The jobs to read are marked `waiting`."""
    jobs: Sequence[WorkflowJob] = ()
    """The jobs to diagnose."""
    annotations: Mapping[int, list[JobAnnotation]] = field(default_factory=dict)
    """The annotations of the cancelled jobs, by job id."""
    without_log: frozenset[int] = frozenset()
    """The ids of the jobs that are diagnosed from their annotations alone."""
    was_called_off: bool = False
    """The run, or some of its jobs, were cancelled. If only gates failed, nothing is reported."""


async def plan_for(
    github: Repository,
    run: WorkflowRun,
    config: Config,
    limit: int,
    already_read: Sequence[JobRecord] = (),
) -> ReadingPlan:
    """List an attempt's jobs, and choose up to `limit` failed ones to read.

    `already_read` are the failed jobs whose findings are stored. The limit never drops those.
    """
    record = run_record(run, config)
    if is_finished(run) and not may_have_failed(run):
        # Only the jobs of a trusted run or of a re-run are ever cited as having passed.
        if record.outcome == "passed" and (record.trusted or run.attempt > 1):
            record = record.with_jobs(_passed_jobs(await _list_jobs(github, run), config))
        return ReadingPlan(record)

    jobs = await _list_jobs(github, run)
    if not jobs and run.conclusion in FAILED:
        return ReadingPlan(
            replace(record, outcome="failed", diagnosis=diagnose_broken_workflow(run.path))
        )

    wanted = [job for job in jobs if not config.skips_job(job.name)]
    pending = tuple(job_record(job, "pending", config) for job in wanted if job.conclusion is None)
    cancelled = await examine_cancelled(github, run, wanted, limit)
    failed = [job for job in wanted if job.conclusion in FAILED] + cancelled.stopped

    with_failures = record.with_jobs(job_record(job, "failed", config) for job in failed)
    known = match_known_jobs(with_failures, [job for job in already_read if not job.is_gate])
    if run.conclusion == "cancelled" and not _was_cancelled_by_failure(failed, cancelled):
        failed = [job for job in failed if job.id in known or _ended_before(job, cancelled.jobs)]
        if not failed:
            still_pending = () if cancelled.any_because(*ON_PURPOSE) else pending
            return ReadingPlan(replace(record, outcome="silent", jobs=still_pending))

    to_read, past_limit = _split_at_limit(failed, known, limit)
    record = replace(record, outcome="failed" if is_finished(run) else "pending")
    return ReadingPlan(
        record.with_jobs(_job_records(jobs, pending, cancelled, to_read, past_limit, config)),
        jobs=to_read,
        annotations=cancelled.annotations,
        without_log=cancelled.without_log,
        was_called_off=run.conclusion == "cancelled" or cancelled.any_because(*ON_PURPOSE, "bot"),
    )


def match_known_jobs(record: RunRecord, known: Sequence[JobRecord]) -> dict[int, JobRecord]:
    """Return the attempt's failed jobs that are among `known`, with their diagnoses, by job id.

    A partial re-run lists the jobs that it left alone under new ids, with their old times. So a job
    is also recognised by its name and start, if no other job has that name.
    """
    name_counts = Counter(job.name for job in record.jobs)
    by_id = {job.id: job for job in known}
    by_start = {(job.name, job.started_at): job for job in known if job.started_at}
    recognised = {}
    for job in record.failed_jobs:
        earlier = by_id.get(job.id)
        if earlier is None and name_counts[job.name] == 1:
            earlier = by_start.get((job.name, job.started_at))
        if earlier:
            recognised[job.id] = replace(
                job, diagnosis=earlier.diagnosis, unread=earlier.unread, read_at=earlier.read_at
            )
    return recognised


def forgotten_jobs_carried_over(
    record: RunRecord, attempts: Sequence[RunRecord]
) -> list[JobRecord]:
    """Return the failed jobs that a partial re-run carried over from a forgotten attempt.

    They come without a diagnosis and marked as forgotten, so that their logs are not read again.
    """
    earlier = [run for run in attempts if run.attempt < record.attempt]
    last_forgotten = max((run.attempt for run in earlier if run.outcome == "forgotten"), default=0)
    if not last_forgotten:
        return []
    rerun_at = min(run.started_at for run in (*earlier, record) if run.attempt > last_forgotten)
    return [
        replace(job, diagnosis=None, unread="forgotten", read_at=job.read_at or time.time())
        for job in record.failed_jobs
        if job.started_at < rerun_at
    ]


async def _list_jobs(github: Repository, run: WorkflowRun) -> list[WorkflowJob]:
    """List an attempt's jobs.

    GitHub also lists the check runs of test reporters as jobs. They are kept only if the run failed
    and no real job did.
    """
    # A job can appear on two pages when the list shifts between them.
    jobs = list({job.id: job for job in await github.jobs(run.id, run.attempt)}.values())
    real_jobs = [job for job in jobs if not job.is_foreign_check]
    if run.conclusion in FAILED and not any(job.conclusion in FAILED for job in real_jobs):
        return jobs
    return real_jobs


def _was_cancelled_by_failure(failed: Sequence[WorkflowJob], cancelled: CancelledJobs) -> bool:
    """Tell whether a run concluded `cancelled` because a job failed or timed out.

    Some workflows have a bot cancel their own run as soon as one job has failed.
    """
    if not failed or cancelled.any_because(*ON_PURPOSE):
        return False
    timed_out = any(job.conclusion == "timed_out" for job in failed)
    return timed_out or cancelled.any_because(*NOT_BY_CHOICE, "fail-fast", "bot")


def _ended_before(job: WorkflowJob, cancelled: Sequence[WorkflowJob]) -> bool:
    """Tell whether a job ended before the last cancelled job did, and so failed by itself.

    A job that fails because of the cancellation, such as a gate, ends after it.
    """
    end_times = [other.completed_at for other in cancelled if other.completed_at]
    if not end_times:
        return True
    return job.completed_at is not None and job.completed_at < max(end_times)


def _split_at_limit(
    failed: Sequence[WorkflowJob], known_ids: Container[int], limit: int
) -> tuple[list[WorkflowJob], list[WorkflowJob]]:
    """Return the jobs to read and the jobs past the limit. Known jobs are never past it."""
    known = [job for job in failed if job.id in known_ids]
    new = [job for job in failed if job.id not in known_ids]
    room = max(0, limit - len(known))
    return known + new[:room], new[room:]


def _job_records(
    jobs: Sequence[WorkflowJob],
    pending: Sequence[JobRecord],
    cancelled: CancelledJobs,
    to_read: Sequence[WorkflowJob],
    past_limit: Sequence[WorkflowJob],
    config: Config,
) -> list[JobRecord]:
    """Return the records for `RunRecord.with_jobs`, where a job's last record is the one used."""
    unsuccessful = (job for job in jobs if job.conclusion in (*FAILED, "cancelled"))
    return [
        *_passed_jobs(jobs, config),
        *pending,
        *(job_record(job, "ignored", config) for job in unsuccessful),
        *(
            replace(job_record(job, "cancelled", config), unread=cancelled.unread)
            for job in cancelled.jobs
        ),
        *(job_record(job, "unanalysed", config) for job in past_limit),
        *(replace(job_record(job, "failed", config), unread="waiting") for job in to_read),
    ]


def _passed_jobs(jobs: Sequence[WorkflowJob], config: Config) -> list[JobRecord]:
    """Return records of the jobs that passed.

    Names need not be unique, and a name counts as passed only if every job with that name passed or
    was skipped.
    """
    records = [job_record(job, "passed", config) for job in jobs]
    failed_names = {job.name for job in records if job.conclusion not in ("success", "skipped")}
    return [job for job in records if job.conclusion == "success" and job.name not in failed_names]
