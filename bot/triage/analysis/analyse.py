"""Analyse: keep what became of a run's attempt, and say which reports that may change."""

import asyncio
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import structlog

from bot.github import Gone, NotFound, RateLimited, WorkflowRun
from bot.triage.analysis.base import compare_with_base, reports_outdated_by
from bot.triage.analysis.examine import Wish, examined, is_fully_read, may_lag
from bot.triage.analysis.upgrades import compare_versions
from bot.triage.context import Context
from bot.triage.names import named
from bot.triage.recording import is_finished
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, Link, RunRecord
from bot.triage.state.belonging import links_for
from bot.triage.work import Analyse, PublishCheck, PublishComment, Work

log = structlog.get_logger(__name__)

LAG_TRIES = 2
"""For what GitHub says is not there, which is usually true but may be lag."""
MEANWHILE_SECONDS = 4
"""An analysis that takes longer has what is known posted, and again at doubling intervals."""


async def analyse(work: Analyse, context: Context) -> list[Work]:
    if work.job and not work.tries:
        if (context.github.key, work.job) in context.shared.in_hand:
            return []
    elif work.early:
        kept = await context.findings.attempts(work.run)
        if any(each.attempt == work.attempt and each.outcome != "pending" for each in kept):
            return []
    try:
        run = await context.github.run(work.run, work.attempt)
    except (NotFound, Gone):
        log.info("the run has been deleted, or is not there yet")
        if work.again and work.pull:
            return [PublishComment(pull=work.pull)]
        return work.later(LAG_TRIES)
    if not is_finished(run) and (run.status == "completed" or not work.early):
        # The API can lag behind its own webhook.
        return work.later() if run.status != "completed" else []
    if work.job and is_finished(run):
        return []  # The run has an event of its own.
    return await Analysis(work, context, run).whole()


class Analysis:
    def __init__(self, work: Analyse, context: Context, run: WorkflowRun) -> None:
        self._work = work.but(asked_at=work.asked_at or time.time()) if work.again else work
        self._context = context
        self._run = run
        self._links: list[Link] | None = None
        self._untold: RunRecord | None = None
        self._in_hand: list[Hashable] = []

    async def whole(self) -> list[Work]:
        work, context = self._work, self._context
        # Whoever asks again may just have added a redact pattern, which we have yet to see.
        config = (await context.settings(fresh=work.again)).config
        if self._run.conclusion != "success" or work.workflow or config.skip.workflows:
            self._run = await named(context, self._run, work.workflow)
        if config.skips_workflow(self._run.name, self._run.path):
            return []
        reading, seconds = asyncio.ensure_future(self._read()), MEANWHILE_SECONDS
        try:
            while not (await asyncio.wait([reading], timeout=seconds))[0]:
                seconds *= 2 if await self._tell() else 1
            return reading.result()
        except BaseException as error:
            reading.cancel()
            for key in self._in_hand:
                context.shared.in_hand.pop(key, None)
            if isinstance(error, RateLimited):
                # Queued now, it is first in line when the limit lifts.
                with suppress(RateLimited):
                    await self._tell()
            raise

    async def _read(self) -> list[Work]:
        work, context, run = self._work, self._context, self._run
        wish = Wish(read_since=work.asked_at, lagging=work.tries > 0)
        self._untold = record = await examined(context, run, wish, self._note)
        await self._link(record)
        linked = replace(record, links=tuple(self._links or ()))
        is_compared = await compare_with_base(context, linked)
        is_compared &= await compare_versions(context, linked)
        follow_ups = await self._publishing(record) + await reports_outdated_by(context, record)
        if not (is_compared and is_fully_read(record)):
            return follow_ups + work.later()
        is_listed = work.job is None or any(j.id == work.job and j.conclusion for j in record.jobs)
        lags = may_lag(run, record) or not (is_listed or is_finished(run))
        return follow_ups + (work.later(LAG_TRIES) if lags else [])

    def _note(self, record: RunRecord) -> None:
        self._untold = record
        if not self._in_hand:
            self._in_hand = [(self._context.github.key, job.id) for job in record.failed_jobs]
            self._context.shared.in_hand.update(dict.fromkeys(self._in_hand))

    async def _tell(self) -> bool:
        record, self._untold = self._untold, None
        if record is None or not record.is_red:
            return False
        await self._link(record)
        await self._context.listener.meanwhile(await self._publishing(record))
        return True

    async def _link(self, record: RunRecord) -> None:
        """Most runs pass on branches that were never red, and are not worth another call."""
        work, findings = self._work, self._context.findings
        if self._links is not None:
            return
        is_wanted = record.is_red or work.pull or record.event == MERGE_QUEUE
        if is_wanted or (await findings.reports_near(record))[0]:
            self._links = await links_for(self._context.github, self._run, work.pull)
            if not set(self._links) <= set(record.links):
                await findings.link(self._links)

    async def _publishing(self, record: RunRecord) -> list[Work]:
        context, links = self._context, self._links or []
        if record.outcome == "pending" and not record.is_red:
            return []
        # The first failure of a run is told at once. Its matrix may be about to follow.
        told = (context.github.key, record.id, record.attempt)
        gathered = told in context.shared.in_hand and self._work.job is not None
        context.shared.in_hand[told] = None
        work: list[Work] = [PublishComment(pull=link.pull, gathered=gathered) for link in links]
        if record.is_red or (await context.findings.reports_near(record))[1]:
            heads = {link.head_sha for link in links if record.event == PULL_TARGET}
            work += [
                PublishCheck(sha=sha, gathered=gathered) for sha in sorted(heads) or [record.sha]
            ]
        return work
