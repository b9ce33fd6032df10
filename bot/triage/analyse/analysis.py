"""Analysing one attempt: read it, compare it with other runs, and say which reports to publish."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from bot.github import RateLimited, WorkflowRun
from bot.triage.analyse.attempt import RefetchOptions, is_fully_read, may_lag, read_attempt
from bot.triage.analyse.base_branch import compare_with_base, reports_outdated_by
from bot.triage.analyse.links import links_for
from bot.triage.analyse.versions import compare_versions
from bot.triage.context import Context
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, Link, RunRecord
from bot.triage.tasks import PublishCheck, PublishComment, Task
from bot.triage.workflow_names import with_workflow_name


class AnalysisResult(NamedTuple):
    record: RunRecord
    publishing: list[Task]
    """The tasks that bring the reports up to date."""
    is_complete: bool
    """False if an outage kept a log or another run from being read."""
    may_lag: bool
    """GitHub said that something is not there, but it may yet appear."""


async def analyse_attempt(
    context: Context,
    run: WorkflowRun,
    *,
    pull: int | None = None,
    refetch: RefetchOptions = RefetchOptions(),
    batch_later_failures: bool = False,
) -> AnalysisResult | None:
    """Analyse an attempt, or return None if the config skips its workflow.

    `pull` is a pull request that the run is known to belong to. With `batch_later_failures`, only
    the attempt's first failure is published at once, since a whole matrix may be about to fail. If
    reading is slow, the failures read so far are published through `listener.publish_early`.
    """
    config = (await context.load_config()).config
    if run.conclusion != "success" or config.skip.workflows:
        run = await with_workflow_name(context, run)
    if config.skips_workflow(run.name, run.path):
        return None
    analysis = _Analysis(context, run, pull, batch_later_failures)
    reading = asyncio.ensure_future(analysis.read_and_compare(refetch))
    seconds = context.delays.publish_early
    try:
        while True:
            await asyncio.wait([reading], timeout=seconds)
            if reading.done():
                return reading.result()
            if await analysis.publish_progress():
                seconds *= 2
    except BaseException as error:
        reading.cancel()
        analysis.release_jobs()
        if isinstance(error, RateLimited):
            # Publishing that is queued now is first in line when the limit lifts.
            with suppress(RateLimited):
                await analysis.publish_progress()
        raise


class _Analysis:
    def __init__(
        self, context: Context, run: WorkflowRun, pull: int | None, batch_later_failures: bool
    ) -> None:
        self._context = context
        self._run = run
        self._pull = pull
        self._batch_later_failures = batch_later_failures
        self._links: list[Link] | None = None
        """None until the run's pull requests have been looked up."""
        self._unpublished: RunRecord | None = None
        self._claimed_jobs: list[Hashable] = []

    async def read_and_compare(self, refetch: RefetchOptions) -> AnalysisResult:
        context = self._context
        record = await read_attempt(context, self._run, refetch, on_progress=self._note_progress)
        self._unpublished = record
        await self._link_to_pulls(record)

        linked = replace(record, links=tuple(self._links or ()))
        has_base = await compare_with_base(context, linked)
        has_versions = await compare_versions(context, linked)

        publishing = await self._publishing_for(record)
        publishing += await reports_outdated_by(context, record)
        is_complete = has_base and has_versions and is_fully_read(record)
        return AnalysisResult(record, publishing, is_complete, may_lag(self._run, record))

    async def publish_progress(self) -> bool:
        """Have the failures that were read since the last call published. False if none were."""
        record, self._unpublished = self._unpublished, None
        if record is None or not record.is_red:
            return False
        await self._link_to_pulls(record)
        await self._context.listener.publish_early(await self._publishing_for(record))
        return True

    def release_jobs(self) -> None:
        """Let the jobs' own events have them analysed, since this analysis has failed."""
        for key in self._claimed_jobs:
            self._context.process.jobs_in_progress.discard(key)

    def _note_progress(self, record: RunRecord) -> None:
        self._unpublished = record
        if not self._claimed_jobs:
            self._claimed_jobs = [(self._context.github.key, job.id) for job in record.failed_jobs]
            for key in self._claimed_jobs:
                self._context.process.jobs_in_progress.add(key)

    async def _link_to_pulls(self, record: RunRecord) -> None:
        """Find and store the pull requests that the run belongs to, if a report may show it.

        Most runs pass on branches that were never red, and are not worth the call.
        """
        if self._links is not None:
            return
        store = self._context.store
        is_wanted = record.is_red or self._pull or record.event == MERGE_QUEUE
        if is_wanted or (await store.reports_affected_by(record)).comment:
            self._links = await links_for(self._context.github, self._run, self._pull)
            if not set(self._links) <= set(record.links):
                await store.save_links(self._links)

    async def _publishing_for(self, record: RunRecord) -> list[Task]:
        context, links = self._context, self._links or []
        if record.outcome == "pending" and not record.is_red:
            return []
        attempt = (context.github.key, record.id, record.attempt)
        batched = self._batch_later_failures and attempt in context.process.attempts_reported
        context.process.attempts_reported.add(attempt)

        tasks: list[Task] = [PublishComment(pull=link.pull, batched=batched) for link in links]
        if record.is_red or (await context.store.reports_affected_by(record)).check_run:
            commits = [record.sha]
            if record.event == PULL_TARGET and links:
                commits = sorted({link.head_sha for link in links})
            tasks += [PublishCheck(sha=sha, batched=batched) for sha in commits]
        return tasks
