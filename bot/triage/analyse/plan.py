"""Which of an attempt's jobs are to be read, and what is known of it before any is."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.config import Config
from bot.diagnosis.describe.annotations import (
    Cancellation,
    JobAnnotation,
    diagnose_broken_workflow,
    why_cancelled,
)
from bot.github import Repository, Unavailable, WorkflowJob, WorkflowRun
from bot.report.state import UnreadReason
from bot.triage.analyse.job import annotations_of
from bot.triage.concurrency import map_concurrently
from bot.triage.recording import FAILED, is_finished, job_record, may_have_failed, run_record
from bot.triage.records import JobRecord, RunRecord

_ON_PURPOSE: frozenset[Cancellation] = frozenset({"superseded", "person"})
_NOT_BY_CHOICE: frozenset[Cancellation] = frozenset({"timeout", "no-runner"})


@dataclass(frozen=True, slots=True)
class Plan:
    record: RunRecord
    """With the outcome that it will have. The jobs to read are `waiting` in it."""
    jobs: Sequence[WorkflowJob] = ()
    """Those to read."""
    annotations: Mapping[int, list[JobAnnotation]] = field(default_factory=dict)
    """Of the cancelled jobs, by id."""
    without_log: frozenset[int] = frozenset()
    was_called_off: bool = False
    """Jobs were cancelled by choice, so a gate that fails for that is no news."""


async def plan_for(
    github: Repository, run: WorkflowRun, config: Config, limit: int, read: Sequence[JobRecord] = ()
) -> Plan:
    """`read` are the failed jobs whose findings are kept. The limit never takes those back."""
    record = run_record(run, config)
    if is_finished(run) and not may_have_failed(run):
        # Only these are ever cited as having passed.
        if record.outcome == "passed" and (record.trusted or run.attempt > 1):
            record = record.with_jobs(_passed(await _jobs(github, run), config))
        return Plan(record)

    jobs = await _jobs(github, run)
    if not jobs and run.conclusion in FAILED:
        return Plan(replace(record, outcome="failed", diagnosis=diagnose_broken_workflow(run.path)))

    wanted = [job for job in jobs if not config.skips_job(job.name)]
    cancelled = [job for job in wanted if job.conclusion == "cancelled"]
    failed = [job for job in wanted if job.conclusion in FAILED]
    pending = tuple(job_record(job, "pending", config) for job in wanted if job.conclusion is None)
    said: dict[int, list[JobAnnotation]] = {}
    unasked: UnreadReason | None = None
    try:
        if is_finished(run):
            said = await _annotations_of_cancelled(github, run, cancelled[:limit])
    except Unavailable:
        if run.conclusion == "cancelled" or not failed:
            raise  # Only they can say whether there is anything to tell.
        unasked = "download"
    reasons = {job_id: why_cancelled(annotations) for job_id, annotations in said.items()}
    stopped = [job for job in cancelled if reasons.get(job.id) in _NOT_BY_CHOICE]
    failed += stopped
    why = set(reasons.values())
    as_records = record.with_jobs(job_record(job, "failed", config) for job in failed)
    known = seen_before(as_records, [job for job in read if not job.is_gate])
    if run.conclusion == "cancelled" and not _cancelled_by_failure(failed, why):
        failed = [job for job in failed if job.id in known or _ended_before(job, cancelled)]
        if not failed:
            waiting = () if why & _ON_PURPOSE else pending
            return Plan(replace(record, outcome="silent", jobs=waiting))
    failed.sort(key=lambda job: job.id not in known)
    limit = max(limit, sum(job.id in known for job in failed))

    red = (job for job in jobs if job.conclusion in (*FAILED, "cancelled"))
    # Each entry overrides those before it.
    records = [
        *_passed(jobs, config),
        *pending,
        *(job_record(job, "ignored", config) for job in red),
        *(replace(job_record(job, "cancelled", config), unread=unasked) for job in cancelled),
        *(job_record(job, "unanalysed", config) for job in failed[limit:]),
        *(replace(job_record(job, "failed", config), unread="waiting") for job in failed[:limit]),
    ]
    # Of many jobs that time out, one log shows well enough where they hang.
    hung = [job.id for job in stopped if reasons[job.id] == "timeout"]
    return Plan(
        replace(record, outcome="failed" if is_finished(run) else "pending").with_jobs(records),
        jobs=failed[:limit],
        annotations=said,
        without_log=frozenset(job.id for job in stopped) - set(hung[:1]),
        was_called_off=run.conclusion == "cancelled" or bool(why & {*_ON_PURPOSE, "bot"}),
    )


def seen_before(record: RunRecord, known: Sequence[JobRecord]) -> dict[int, JobRecord]:
    """By job id. A partial re-run lists the jobs it left alone under new ids, with old times."""
    names = Counter(job.name for job in record.jobs)
    by_id = {job.id: job for job in known}
    by_start = {(job.name, job.started_at): job for job in known if job.started_at}
    found = {}
    for now in record.failed_jobs:
        carried = by_start.get((now.name, now.started_at)) if names[now.name] == 1 else None
        if then := by_id.get(now.id) or carried:
            found[now.id] = replace(
                now, diagnosis=then.diagnosis, unread=then.unread, read_at=then.read_at
            )
    return found


def forgotten_before(record: RunRecord, attempts: Sequence[RunRecord]) -> list[JobRecord]:
    """Its failed jobs that a partial re-run carried over from a forgotten attempt, as deleted."""
    earlier = [each for each in attempts if each.attempt < record.attempt]
    if not (last := max((a.attempt for a in earlier if a.outcome == "forgotten"), default=0)):
        return []
    since = min(each.started_at for each in (*earlier, record) if each.attempt > last)
    return [
        replace(job, diagnosis=None, unread="forgotten", read_at=job.read_at or time.time())
        for job in record.failed_jobs
        if job.started_at < since
    ]


async def _jobs(github: Repository, run: WorkflowRun) -> list[WorkflowJob]:
    """A job can appear on two pages when the list shifts between them."""
    jobs = list({job.id: job for job in await github.jobs(run.id, run.attempt)}.values())
    real = [job for job in jobs if not job.is_foreign_check]
    is_explained = run.conclusion not in FAILED or any(j.conclusion in FAILED for j in real)
    return real if is_explained else jobs


def _passed(jobs: list[WorkflowJob], config: Config) -> list[JobRecord]:
    """Names need not be unique, and one that also failed cannot be said to have passed."""
    records = [job_record(job, "passed", config) for job in jobs]
    failed = {job.name for job in records if job.conclusion not in ("success", "skipped")}
    return [job for job in records if job.conclusion == "success" and job.name not in failed]


async def _annotations_of_cancelled(
    github: Repository, run: WorkflowRun, jobs: list[WorkflowJob]
) -> dict[int, list[JobAnnotation]]:
    """By job id. Most cancelled runs were superseded, which their first job already shows."""
    if not jobs:
        return {}
    first = await annotations_of(github, jobs[0])
    if run.conclusion == "cancelled" and why_cancelled(first) in _ON_PURPOSE:
        return {jobs[0].id: first}
    rest = await map_concurrently(jobs[1:], lambda job: annotations_of(github, job))
    return {job.id: said for job, said in zip(jobs, [first, *rest], strict=True)}


def _ended_before(job: WorkflowJob, cancelled: Sequence[WorkflowJob]) -> bool:
    """It failed by itself. One that fails for the cancellation, such as a gate, ends after it."""
    ends = [each.completed_at for each in cancelled if each.completed_at]
    return not ends or (job.completed_at is not None and job.completed_at < max(ends))


def _cancelled_by_failure(failed: list[WorkflowJob], why: set[Cancellation]) -> bool:
    """Some workflows have a bot cancel their own run as soon as one job has failed."""
    if not failed or why & _ON_PURPOSE:
        return False
    timed_out = any(job.conclusion == "timed_out" for job in failed)
    return timed_out or bool(why & {*_NOT_BY_CHOICE, "fail-fast", "bot"})
