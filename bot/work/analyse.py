"""Analyse: store what became of a run attempt, and say which reports that may change."""

from collections.abc import Sequence

import structlog

from bot.config import LoadedConfig
from bot.diagnosis import FINGERPRINT_VERSION
from bot.github import Forbidden, Gone, NotFound, Rejected, Run, Unavailable
from bot.store.records import PULL_TARGET, JobRecord, Link, RunRecord
from bot.work.belonging import links_for
from bot.work.context import Context
from bot.work.evidence import comparable, finished_on
from bot.work.examine import examine_run, is_finished
from bot.work.queue import Task
from bot.work.standing import MERGE_QUEUE
from bot.work.tasks import Analyse, PublishCheck, PublishComment

log = structlog.get_logger(__name__)

LAG_TRIES = 2
"""For what GitHub says is not there, which is usually true but may be lag."""
BASE_RUNS_TRIED = 3


async def analyse(work: Analyse, context: Context) -> list[Task]:
    try:
        run = await context.github.run(work.run, work.attempt)
    except (NotFound, Gone):
        log.info("the run has been deleted, or is not there yet")
        if work.again and work.pull:
            return [PublishComment(pull=work.pull).task(context.target)]
        return work.later(context.target, LAG_TRIES)
    if not is_finished(run):
        # The API can lag behind its own webhook.
        return work.later(context.target) if run.status != "completed" else []
    # Whoever asks again may just have added a redact pattern, which this replica has yet to see.
    settings = await context.settings(fresh=work.again)
    if settings.config.skips_workflow(run.name, run.path):
        return []

    record = await _examined(run, context, settings, again=work.again, back=work.tries > 0)
    links: list[Link] = []
    if work.pull or await _may_concern_a_pull(record, context):
        links = await links_for(context.github, run, work.pull)
        await context.pulls.link(links)
    complete = await _store_base_runs(record, links, context, settings) and _fully_read(record)

    follow_ups = [PublishComment(pull=link.pull).task(context.target) for link in links]
    if await context.runs.any_failed_at(record.sha):
        heads = {link.head_sha for link in links if record.event == PULL_TARGET}
        commits = sorted(heads) or [record.sha]
        follow_ups += [PublishCheck(sha=sha).task(context.target) for sha in commits]
    if not complete:
        return follow_ups + work.later(context.target)
    return follow_ups + (work.later(context.target, LAG_TRIES) if _may_lag(run, record) else [])


async def _examined(
    run: Run, context: Context, settings: LoadedConfig, *, again: bool = False, back: bool = False
) -> RunRecord:
    """What is stored of the attempt, after reading and storing whatever that lacks.

    Having come `back`, it also asks for what GitHub said was not there.
    """
    async with context.services.examining[context.target.id, run.id]:
        attempts = await context.runs.attempts(run.id)
        usable = [each for each in attempts if _is_usable(each, settings)]
        for stored in (each for each in usable if each.attempt == run.attempt):
            lacks = not _fully_read(stored) or (back and _may_lag(run, stored))
            if stored.outcome == "forgotten" or not (lacks or again):
                return stored

        known = (job for each in usable for job in each.failed_jobs if job.unread != "download")
        record = await examine_run(
            context.github,
            run,
            context.services.scanner,
            settings,
            known=[job for job in known if not (back and _log_may_lag(job))],
            again=again,
            progress=lambda job: _count(job, context),
        )
        index = {job.id: {found.fingerprint for found in comparable(job)} for job in record.jobs}
        await context.runs.save(record, index)
        return record


def _is_usable(run: RunRecord, settings: LoadedConfig) -> bool:
    if run.outcome != "failed":
        return True
    may_show_more = run.withheld and not settings.withhold_log_text
    return run.fingerprint_version == FINGERPRINT_VERSION and not may_show_more


def _fully_read(run: RunRecord) -> bool:
    return all(job.unread != "download" for job in run.jobs)


def _may_lag(run: Run, record: RunRecord) -> bool:
    """The list of jobs, and their logs, can be behind the run."""
    blameless = record.outcome == "failed" and all(job.outcome == "passed" for job in record.jobs)
    if blameless and run.conclusion != "startup_failure":
        return True
    return any(job.outcome == "pending" or _log_may_lag(job) for job in record.jobs)


def _log_may_lag(job: JobRecord) -> bool:
    """A job that lost its runner, or never got one, has no log, and its annotations say so."""
    return job.unread == "missing" and not comparable(job)


def _count(job: JobRecord, context: Context) -> None:
    findings = job.diagnosis.findings if job.diagnosis else ()
    context.services.metrics.diagnosed(findings[0].confidence if findings else None)
    if job.unread:
        context.services.metrics.errors.labels(f"log_{job.unread}").inc()


async def _may_concern_a_pull(run: RunRecord, context: Context) -> bool:
    """Most runs pass on branches that were never red, and are not worth another call."""
    return (
        run.event == MERGE_QUEUE
        or await context.runs.branch_was_red(run)
        or await context.runs.any_failed_at(run.sha)
    )


async def _store_base_runs(
    run: RunRecord, links: Sequence[Link], context: Context, settings: LoadedConfig
) -> bool:
    """Make sure that each base branch's latest result is stored. Says whether GitHub obliged."""
    if not any(map(comparable, run.failed_jobs)):
        return True
    try:
        for branch in sorted({link.base_ref for link in links if link.base_ref}):
            candidates = await finished_on(context.github, branch, run.workflow_id)
            for candidate in candidates[:BASE_RUNS_TRIED]:
                if (await _examined(candidate, context, settings)).outcome != "silent":
                    break
    except (NotFound, Gone, Forbidden, Rejected, Unavailable) as error:
        context.services.metrics.error(error)
        log.warning("the base branch's run could not be read", error=str(error))
        return not isinstance(error, Unavailable)
    return True
