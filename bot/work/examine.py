"""What became of one attempt of a run. It only reads GitHub, and needs no database or queue.

with Scanner() as scanner:
    record = await examine_run(repository, await repository.run(run_id), scanner, settings)
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from bot.config import LoadedConfig
from bot.diagnosis.annotations import (
    Cancellation,
    JobAnnotation,
    diagnose_broken_workflow,
    why_cancelled,
)
from bot.github import Job, Repository, Run, Unavailable
from bot.store.records import JobRecord, RunOutcome, RunRecord, Unread
from bot.work.jobs import annotations_of, examine_job, job_record, without_secrets
from bot.work.scanner import Scanner

T = TypeVar("T")

JOBS_AT_ONCE = 4
"""Fewer than the scanner takes, so that one large matrix does not hold up other runs."""

_FAILED = ("failure", "timed_out", "startup_failure")
_ON_PURPOSE: frozenset[Cancellation] = frozenset({"superseded", "person"})

Progress = Callable[[JobRecord], None]


def is_finished(run: Run) -> bool:
    """A run that awaits approval is `completed` too, but has yet to start."""
    return run.status == "completed" and run.conclusion != "action_required"


def may_have_failed(run: Run) -> bool:
    """A job that times out concludes `cancelled`, and so may its run."""
    return is_finished(run) and run.conclusion in (*_FAILED, "cancelled")


def run_record(run: Run) -> RunRecord:
    """What the run says of itself. One that may have failed is `pending` until it is examined."""
    outcome: RunOutcome = "passed" if run.conclusion == "success" else "silent"
    created_at = run.created_at.timestamp() if run.created_at else 0
    own = run.head_repository_id is not None and run.head_repository_id == run.repository_id
    return RunRecord(
        id=run.id,
        attempt=run.attempt,
        workflow_id=run.workflow_id,
        workflow=without_secrets(run.name or run.path),
        path=run.path,
        event=run.event,
        sha=run.head_sha,
        branch=run.head_branch or "",
        head_repository_id=run.head_repository_id,
        trusted=own and run.event in ("push", "schedule"),
        url=run.html_url,
        created_at=created_at,
        started_at=run.started_at.timestamp() if run.started_at else created_at,
        outcome=outcome if is_finished(run) and not may_have_failed(run) else "pending",
    )


async def examine_run(
    github: Repository,
    run: Run,
    scanner: Scanner,
    settings: LoadedConfig,
    *,
    known: Sequence[JobRecord] = (),
    again: bool = False,
    progress: Progress | None = None,
) -> RunRecord:
    """Diagnose the attempt's failed jobs. Those among `known` are not downloaded, unless `again`.

    `progress` is told of each job as it is diagnosed.
    """
    record = run_record(run)
    if not may_have_failed(run):
        # Only these are ever cited as having passed.
        if record.outcome == "passed" and (record.trusted or run.attempt > 1):
            return replace(record, jobs=_passed(await _jobs(github, run)))
        return record

    jobs = await _jobs(github, run)
    if not jobs and run.conclusion in _FAILED:
        return replace(record, outcome="failed", diagnosis=diagnose_broken_workflow(run.path))

    limit = scanner.limits.jobs_per_run
    wanted = [job for job in jobs if not settings.config.skips_job(job.name)]
    cancelled = [job for job in wanted if job.conclusion == "cancelled"]
    failed = [job for job in wanted if job.conclusion in _FAILED]
    pending = tuple(job_record(job, "pending") for job in wanted if job.conclusion is None)
    said: dict[int, list[JobAnnotation]] = {}
    unasked: Unread | None = None
    try:
        said = await _annotations_of_cancelled(github, run, cancelled[:limit])
    except Unavailable:
        if run.conclusion == "cancelled" or not failed:
            raise  # Only they can say whether there is anything to tell.
        unasked = "download"
    reasons = {job_id: why_cancelled(annotations) for job_id, annotations in said.items()}
    timed_out = [job for job in cancelled if reasons.get(job.id) == "timeout"]
    failed += timed_out
    why = set(reasons.values())
    if run.conclusion == "cancelled" and not _cancelled_by_failure(failed, why):
        return replace(record, outcome="silent", jobs=() if why & _ON_PURPOSE else pending)

    earlier = _seen_before(jobs, known)

    async def examine(job: Job) -> JobRecord:
        kept = earlier.get(job.id)
        if kept and not again:
            return kept
        # Of many jobs that time out, one log shows well enough where they hang.
        read_log = job.conclusion != "cancelled" or job.id == timed_out[0].id
        examined = await examine_job(
            github, job, scanner, settings, annotations=said.get(job.id), read_log=read_log
        )
        if progress:
            progress(examined)
        # A log that has expired since is no reason to lose what it said.
        return kept if kept and examined.unread and not kept.unread else examined

    diagnosed = await _each(examine, failed[:limit])
    if why & {*_ON_PURPOSE, "bot"} and all(job.is_gate for job in diagnosed):
        # A gate that always runs fails when the jobs before it are cancelled.
        return replace(record, outcome="silent")

    # Each entry overrides those before it.
    records = [
        *_passed(jobs),
        *pending,
        *(job_record(job, "ignored") for job in jobs if job.conclusion in (*_FAILED, "cancelled")),
        *(replace(job_record(job, "cancelled"), unread=unasked) for job in cancelled),
        *(job_record(job, "unanalysed") for job in failed[limit:]),
        *diagnosed,
    ]
    final = sorted({job.id: job for job in records}.values(), key=lambda job: job.id)
    return replace(record, outcome="failed", jobs=tuple(final), withheld=settings.withhold_log_text)


def _seen_before(jobs: list[Job], known: Sequence[JobRecord]) -> dict[int, JobRecord]:
    """By job id. A partial re-run lists the jobs it left alone under new ids, with old times."""
    names = Counter(job.name for job in jobs)
    by_id = {job.id: job for job in known}
    by_start = {(job.name, job.started_at): job for job in known if job.started_at}
    found = {}
    for job in (job for job in jobs if known and job.conclusion != "success"):
        now = job_record(job, "failed")
        carried = by_start.get((now.name, now.started_at)) if names[job.name] == 1 else None
        if then := by_id.get(job.id) or carried:
            found[job.id] = replace(now, diagnosis=then.diagnosis, unread=then.unread)
    return found


async def _jobs(github: Repository, run: Run) -> list[Job]:
    """A job can appear on two pages when the list shifts between them."""
    return list({job.id: job for job in await github.jobs(run.id, run.attempt)}.values())


def _passed(jobs: list[Job]) -> tuple[JobRecord, ...]:
    """Names need not be unique, and one that also failed cannot be said to have passed."""
    failed = {job.name for job in jobs if job.conclusion not in ("success", "skipped")}
    passed = [job for job in jobs if job.conclusion == "success" and job.name not in failed]
    return tuple(job_record(job, "passed") for job in passed)


async def _annotations_of_cancelled(
    github: Repository, run: Run, jobs: list[Job]
) -> dict[int, list[JobAnnotation]]:
    """By job id. Most cancelled runs were superseded, which their first job already shows."""
    if not jobs:
        return {}
    first = await annotations_of(github, jobs[0])
    if run.conclusion == "cancelled" and why_cancelled(first) in _ON_PURPOSE:
        return {jobs[0].id: first}
    rest = await _each(lambda job: annotations_of(github, job), jobs[1:])
    return {job.id: said for job, said in zip(jobs, [first, *rest], strict=True)}


def _cancelled_by_failure(failed: list[Job], why: set[Cancellation]) -> bool:
    """Some workflows have a bot cancel their own run as soon as one job has failed."""
    if not failed or why & _ON_PURPOSE:
        return False
    timed_out = any(job.conclusion == "timed_out" for job in failed)
    return timed_out or bool(why & {"timeout", "fail-fast", "bot"})


async def _each(work: Callable[[Job], Awaitable[T]], jobs: list[Job]) -> list[T]:
    """Several at once. The first error stops the rest, and is raised as it is."""
    slots = asyncio.Semaphore(JOBS_AT_ONCE)

    async def one(job: Job) -> T:
        async with slots:
            return await work(job)

    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(one(job)) for job in jobs]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
