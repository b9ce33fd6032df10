"""What became of one attempt of a run. Each failed job is read once, and kept as soon as it is."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from bot.config import LoadedConfig
from bot.diagnosis import FINGERPRINT_VERSION
from bot.github import WorkflowJob, WorkflowRun
from bot.triage.analysis.jobs import examine_job
from bot.triage.analysis.plan import Plan, forgotten_before, plan_for, seen_before
from bot.triage.analysis.together import each_of
from bot.triage.context import Context
from bot.triage.recording import is_finished
from bot.triage.records import JobRecord, RunRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class Wish:
    """What is to be asked for though it has been asked for before."""

    read_since: float = 0
    """Logs that were read before this time."""
    lagging: bool = False
    """What GitHub said was not there."""


async def examined(
    context: Context,
    run: WorkflowRun,
    wish: Wish = Wish(),
    progress: Callable[[RunRecord], None] = lambda _: None,
) -> RunRecord:
    """What is kept of the attempt, after reading and keeping whatever that lacks.

    `progress` is given the attempt whenever more of it has been kept and more is to come.
    """
    began, settings = time.time(), await context.settings()
    attempts = await context.findings.attempts(run.id)
    kept = next((each for each in attempts if each.attempt == run.attempt), None)
    if kept and _is_final(run, kept, settings, wish):
        return kept

    limit = context.shared.scanner.limits.jobs_per_run
    plan = await plan_for(context.github, run, settings.config, limit, _read_in(attempts))
    record = replace(plan.record, links=attempts[0].links if attempts else ())
    if record.outcome in ("failed", "pending"):
        record = replace(record, withheld=settings.withhold_log_text)
    earlier = seen_before(record, _read_in(attempts))
    current = seen_before(record, _read_in([a for a in attempts if _is_current(a, settings)]))
    good = {job.id: job for job in current.values() if _will_do(job, wish)}
    good |= {job.id: job for job in forgotten_before(record, attempts)}
    record = record.with_jobs(good.values())
    unread = [job for job in plan.jobs if job.id not in good]
    meanwhile = replace(record, outcome="pending")
    if len(unread) > 1 or not is_finished(run):
        await context.findings.save(meanwhile)
    if unread:
        context.listener.reading(record)

    async def read(job: WorkflowJob) -> None:
        nonlocal record
        if done := await _read(context, plan, meanwhile, job, earlier.get(job.id), began):
            record = record.with_jobs([done])
            progress(replace(record, outcome="pending"))

    progress(meanwhile)
    await each_of(unread, read)
    if not is_finished(run):
        return record
    not_current = (job for job in record.failed_jobs if job.id not in current)
    if gone := [job for job in not_current if job == earlier.get(job.id)]:
        # Their logs are gone, so their findings stay as an earlier release made them.
        record = record.with_jobs(replace(job, read_at=began) for job in gone)
        record = replace(record, fingerprint_version=min(a.fingerprint_version for a in attempts))
    if plan.was_called_off and all(job.is_gate for job in record.failed_jobs):
        record = replace(record, outcome="silent", jobs=())
    await context.findings.save(record)
    return record


def is_fully_read(run: RunRecord) -> bool:
    return all(job.unread != "download" for job in run.jobs)


def may_lag(run: WorkflowRun, record: RunRecord) -> bool:
    """The list of jobs, and their logs, can be behind the run."""
    blameless = record.outcome == "failed" and all(job.outcome == "passed" for job in record.jobs)
    if blameless and run.conclusion != "startup_failure":
        return True
    is_listed_late = is_finished(run) and any(job.outcome == "pending" for job in record.jobs)
    return is_listed_late or any(map(_log_may_lag, record.jobs))


async def _read(
    context: Context,
    plan: Plan,
    run: RunRecord,
    job: WorkflowJob,
    before: JobRecord | None,
    since: float,
) -> JobRecord | None:
    """None if another task is at it and the run goes on: that task will tell of it."""
    lock = context.shared.locks[context.github.key, job.id]
    if lock.locked() and plan.record.outcome == "pending":
        return None
    async with lock:
        if (done := await context.findings.job(run, job.id)) and done.read_at >= since:
            return done
        done = await examine_job(
            context.github,
            job,
            context.shared.scanner,
            await context.settings(),
            annotations=plan.annotations.get(job.id),
            read_log=job.id not in plan.without_log,
        )
        context.listener.diagnosed(done)
        if before and done.unread and not before.unread:
            # A log that has expired since is no reason to lose what it said.
            done = before
        await context.findings.save_job(run, done)
        return done


def _is_final(run: WorkflowRun, kept: RunRecord, settings: LoadedConfig, wish: Wish) -> bool:
    if kept.outcome in ("pending", "forgotten"):
        return kept.outcome == "forgotten"
    lacks = not is_fully_read(kept) or (wish.lagging and may_lag(run, kept))
    return not is_finished(run) or (_is_current(kept, settings) and not (lacks or wish.read_since))


def _is_current(run: RunRecord, settings: LoadedConfig) -> bool:
    may_show_more = run.withheld and not settings.withhold_log_text
    is_new = run.fingerprint_version == FINGERPRINT_VERSION
    return not run.failed_jobs or (is_new and not may_show_more)


def _read_in(attempts: Sequence[RunRecord]) -> list[JobRecord]:
    return [job for run in attempts for job in run.failed_jobs if job.unread != "waiting"]


def _will_do(job: JobRecord, wish: Wish) -> bool:
    is_missed = job.unread == "download" or (wish.lagging and _log_may_lag(job))
    return not is_missed and job.read_at >= wish.read_since


def _log_may_lag(job: JobRecord) -> bool:
    """A job that lost its runner, or never got one, has no log, and its annotations say so."""
    return job.unread == "missing" and not job.comparable
