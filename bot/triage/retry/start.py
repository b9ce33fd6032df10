"""Starting another attempt of a run, at most once.

GitHub's call to start one cannot be repeated safely, and its answer can be lost. So each request is
stored before it is sent. Another follows only after a wait, and only if the run has not moved on.
"""

import time
from dataclasses import replace

import structlog

from bot.github import Forbidden, Gone, NotFound, Rejected, Unavailable
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.records import RetryRecord, RetryState, RunRecord
from bot.triage.retry.obstacles import find_obstacle
from bot.triage.tasks import PublishCheck, PublishComment, RetryRun, Task

log = structlog.get_logger(__name__)

MAX_REQUESTS = 5
"""How often GitHub is asked to start one attempt, while it neither answers nor starts it."""


async def retry_run(task: RetryRun, context: Context) -> list[Task]:
    """Run the failed jobs again, or store why not. Either way, the reports then say so."""
    stored = (await context.store.retries([task.run])).get(task.run)
    attempts = await context.store.attempts(task.run)
    run = next((run for run in attempts if run.attempt == task.attempt), None)
    if run is None or (stored and stored.state != "asked"):
        return []
    starter = _RetryStarter(task, context, run, stored)
    try:
        return await (starter.resume(stored) if stored else starter.start())
    except (NotFound, Gone):  # The run has been deleted.
        return await starter.conclude("refused")
    except Unavailable:
        if not context.writer.is_workflow:
            raise
        # The Action's client has waited as long as it may, and no queue will try again.
        return await starter.conclude("refused")


class _RetryStarter:
    def __init__(
        self, task: RetryRun, context: Context, run: RunRecord, stored: RetryRecord | None
    ) -> None:
        self._task = task
        self._context = context
        self._run = run
        self._stored = stored

    async def resume(self, asked: RetryRecord) -> list[Task]:
        """Find out what became of a request that got no answer, and repeat it if nothing did."""
        if await self._has_moved_on():
            return await self.conclude("started")
        if (wait := asked.at + self._context.delays.ask_for_retry_again - time.time()) > 0:
            return [self._task.but(delay=wait)]
        if asked.requests >= MAX_REQUESTS:
            return await self.conclude("refused")
        return await self.start()

    async def start(self) -> list[Task]:
        context = self._context
        # Since the task was made, the findings may have been forgotten or the config changed.
        survey = await load_survey(context, self._run.sha)
        report = await load_report(context, survey)
        if self._run.id not in {due.run for due in report.retries_due}:
            return []
        if obstacle := await find_obstacle(context, self._run, survey):
            return await self.conclude(obstacle.reason, job=obstacle.job)
        if await self._has_moved_on():
            return await self.conclude("started" if self._stored else "overtaken")
        return await self._request()

    async def conclude(self, state: RetryState, *, job: str = "") -> list[Task]:
        """Store the result, and return the tasks that publish it."""
        await self._save(state, job=job)
        log.info("retry decided", result=state)
        comments = (PublishComment(pull=link.pull) for link in self._run.links)
        return [PublishCheck(sha=self._run.sha), *comments]

    async def _request(self) -> list[Task]:
        earlier_requests = self._stored.requests if self._stored else 0
        if not await self._save("asked", requests=earlier_requests + 1):
            return []  # Another replica has just asked.
        try:
            await self._context.github.rerun_failed_jobs(self._run.id)
        except Unavailable as error:
            log.warning("a retry may or may not have started", error=str(error))
            await self._save("asked", requests=earlier_requests + 1)  # The wait begins now.
            return [self._task]
        except (Forbidden, Rejected) as error:
            if isinstance(error, Forbidden) and error.lacks_permission:
                return await self.conclude("permission")
            # GitHub refuses a run that is going on, as it would be after an earlier request.
            if earlier_requests:
                return [self._task]
            return await self.conclude("overtaken" if await self._has_moved_on() else "refused")
        return await self.conclude("started")

    async def _has_moved_on(self) -> bool:
        github = self._context.github
        github.clear_response_cache()
        latest = await github.run(self._run.id)
        return latest.attempt > self._run.attempt or latest.status != "completed"

    async def _save(self, state: RetryState, *, requests: int = 0, job: str = "") -> bool:
        """Replace the stored record, and return False if another replica has changed it."""
        retry = replace(RetryRecord.of(self._run, state, time.time()), requests=requests, job=job)
        is_saved = await self._context.store.save_retry(retry, replacing=self._stored)
        if is_saved:
            self._stored = retry
        return is_saved
