"""Reading one attempt of a run. Each failed job is read once, and is stored as soon as it is."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.config import LoadedConfig
from bot.diagnosis import FINGERPRINT_VERSION
from bot.github import WorkflowJob, WorkflowRun
from bot.triage.analyse.artifacts import RunArtifacts
from bot.triage.analyse.job import diagnose_job
from bot.triage.analyse.plan import (
    ReadingPlan,
    forgotten_jobs_carried_over,
    match_known_jobs,
    plan_for,
)
from bot.triage.concurrency import map_concurrently
from bot.triage.context import Context
from bot.triage.recording import is_finished
from bot.triage.records import JobRecord, RunRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class RefetchOptions:
    """What to ask GitHub for, although it has been asked for before."""

    read_before: float = 0
    """Logs that were read before this time."""
    lagging: bool = False
    """Jobs and logs that GitHub said were not there."""


class _Reading(NamedTuple):
    """What the jobs of one attempt share while they are read."""

    context: Context
    plan: ReadingPlan
    run: RunRecord
    artifacts: RunArtifacts | None
    began_at: float


async def read_attempt(
    context: Context,
    run: WorkflowRun,
    refetch: RefetchOptions = RefetchOptions(),
    *,
    on_progress: Callable[[RunRecord], None] = lambda _: None,
) -> RunRecord:
    """Read and store whatever the store lacks of an attempt, and return the whole.

    `on_progress` is called with the attempt so far, before the first job and after each one.
    """
    began_at, settings, store = time.time(), await context.load_config(), context.store
    attempts = await store.attempts(run.id)
    stored = next((attempt for attempt in attempts if attempt.attempt == run.attempt), None)
    if stored and _needs_no_reading(run, stored, settings, refetch):
        return stored

    limit = context.process.scanner.limits.jobs_per_run
    plan = await plan_for(context.github, run, settings.config, limit, _jobs_read_in(attempts))
    record = replace(plan.record, links=attempts[0].links if attempts else ())
    if record.outcome in ("failed", "pending"):
        record = replace(record, withheld=settings.withhold_log_text)

    # A job may have been read while the run went on, or in the attempt before a partial re-run.
    known = match_known_jobs(record, _jobs_read_in(attempts))
    current_attempts = [attempt for attempt in attempts if _is_up_to_date(attempt, settings)]
    up_to_date = match_known_jobs(record, _jobs_read_in(current_attempts))
    reusable = {job.id: job for job in up_to_date.values() if not _wants_refetch(job, refetch)}
    reusable |= {job.id: job for job in forgotten_jobs_carried_over(record, attempts)}
    record = record.with_jobs(reusable.values())

    unread = [job for job in plan.jobs if job.id not in reusable]
    unfinished = replace(record, outcome="pending")
    if len(unread) > 1 or not is_finished(run):
        await store.save_run(unfinished)
    if unread:
        context.listener.reading(record)

    artifacts = None
    if context.reads_artifacts:
        artifacts = RunArtifacts(context.github, run, context.process.scanner, settings.config)
    reading = _Reading(context, plan, unfinished, artifacts, began_at)

    async def read(job: WorkflowJob) -> None:
        nonlocal record
        if result := await _read_job(reading, job, known.get(job.id)):
            record = record.with_jobs([result])
            on_progress(replace(record, outcome="pending"))

    on_progress(unfinished)
    await map_concurrently(unread, read)
    if not is_finished(run):
        return record

    outdated = [job for job in record.failed_jobs if job.id not in up_to_date]
    if without_log := [job for job in outdated if job == known.get(job.id)]:
        # Their logs are gone, so their findings stay as an earlier release made them.
        record = record.with_jobs(replace(job, read_at=began_at) for job in without_log)
        oldest_version = min(attempt.fingerprint_version for attempt in attempts)
        record = replace(record, fingerprint_version=oldest_version)
    if plan.was_called_off and all(job.is_gate for job in record.failed_jobs):
        record = replace(record, outcome="silent", jobs=())
    await store.save_run(record)
    return record


def is_fully_read(run: RunRecord) -> bool:
    """Tell whether no download of a log or of annotations has failed."""
    return all(job.unread != "download" for job in run.jobs)


def may_lag(run: WorkflowRun, record: RunRecord) -> bool:
    """Tell whether GitHub's list of jobs, or a log, seems to be behind the run's conclusion."""
    no_job_failed = all(job.outcome == "passed" for job in record.jobs)
    if record.outcome == "failed" and no_job_failed and run.conclusion != "startup_failure":
        return True
    if is_finished(run) and any(job.outcome == "pending" for job in record.jobs):
        return True
    return any(_log_may_lag(job) for job in record.jobs)


async def _read_job(
    reading: _Reading, job: WorkflowJob, known: JobRecord | None
) -> JobRecord | None:
    """Diagnose and store a job, unless another task has done so since the reading began.

    Return None if another task is reading it while the run goes on. That task will publish it.
    """
    context, plan, run, artifacts, began_at = reading
    lock = context.process.locks[context.github.key, job.id]
    if lock.locked() and plan.record.outcome == "pending":
        return None
    async with lock:
        stored = await context.store.job(run, job.id)
        if stored and stored.read_at >= began_at:
            return stored
        result = await diagnose_job(
            context.github,
            job,
            context.process.scanner,
            await context.load_config(),
            annotations=plan.annotations.get(job.id),
            read_log=job.id not in plan.without_log,
            artifacts=artifacts,
        )
        context.listener.diagnosed(result)
        if known and result.unread and not known.unread:
            # The log has expired since it was read, which is no reason to lose its findings.
            result = known
        await context.store.save_job(run, result)
        return result


def _needs_no_reading(
    run: WorkflowRun, stored: RunRecord, settings: LoadedConfig, refetch: RefetchOptions
) -> bool:
    if stored.outcome == "pending":
        return False
    if stored.outcome == "forgotten" or not is_finished(run):
        return True
    if refetch.read_before or (refetch.lagging and may_lag(run, stored)):
        return False
    return is_fully_read(stored) and _is_up_to_date(stored, settings)


def _is_up_to_date(run: RunRecord, settings: LoadedConfig) -> bool:
    """Tell whether reading the logs now would give the same fingerprints and as much text."""
    has_failed = bool(run.failed_jobs) or run.outcome == "failed"
    if has_failed and run.withheld and not settings.withhold_log_text:
        return False
    return not run.failed_jobs or run.fingerprint_version == FINGERPRINT_VERSION


def _jobs_read_in(attempts: Sequence[RunRecord]) -> list[JobRecord]:
    return [job for run in attempts for job in run.failed_jobs if job.unread != "waiting"]


def _wants_refetch(job: JobRecord, refetch: RefetchOptions) -> bool:
    if job.unread == "download" or job.read_at < refetch.read_before:
        return True
    return refetch.lagging and _log_may_lag(job)


def _log_may_lag(job: JobRecord) -> bool:
    """Tell whether a missing log may yet appear.

    A job that lost its runner, or never got one, has no log at all, and its annotations say so.
    """
    return job.unread == "missing" and not job.comparable_findings
