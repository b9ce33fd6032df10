"""From a queued task to `bot.triage`, with the App's credentials, the database and the queue."""

import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

import structlog

from bot.github import App, CheckRun, Comment, GitHubError, Uninstalled
from bot.server.store import retention
from bot.server.store.database import Database, DatabaseUnavailable
from bot.server.store.pulls import Pulls
from bot.server.store.runs import Runs
from bot.server.store.scope import RepositoryRemoved
from bot.server.store.turns import Turn, Turns
from bot.triage.analysis.scanner import Limits, Scanner
from bot.triage.cache import Reads
from bot.triage.context import Context, Listener, Shared
from bot.triage.extension import Extension
from bot.triage.perform import perform, uses
from bot.triage.records import JobRecord
from bot.triage.work import Analyse, Recheck, Work
from bot.work import installations
from bot.work.metrics import Metrics
from bot.work.queue import AtOnce, Queue, Task
from bot.work.queue.upkeep import Upkeep
from bot.work.tasks import Target, task_for
from bot.work.writing import publishes, write

log = structlog.get_logger(__name__)

MOST_AT_ONCE = 2
"""A run of the base branch can outdate many reports. The others take their turns in the queue."""


class UnknownTask(Exception):
    """Probably a newer release queued it."""


class Handlers:
    def __init__(
        self,
        *,
        github: App,
        database: Database,
        metrics: Metrics | None = None,
        limits: Limits | None = None,
        queue: Queue | None = None,
        upkeep: Upkeep | None = None,
        extensions: Sequence[Extension] = (),
        turn_seconds: float = 30,
    ) -> None:
        self._github = github
        self._database = database
        self._metrics = metrics or Metrics()
        self._queue = queue
        self._extensions = extensions
        self._turn_seconds = turn_seconds
        self._kinds = {work.kind: work for work in uses(extensions)}
        self._shared = Shared(Scanner(limits))
        self._installations = installations.Installations(github, database, upkeep)

    def close(self) -> None:
        self._shared.scanner.close()

    async def handle(self, task: Task) -> Sequence[Task | AtOnce]:
        """Do a task, and return those that follow from it."""
        if task.kind in installations.KINDS and task.installation:
            await self._installations.handle(task.installation, task)
            return []
        if task.kind not in self._kinds or not task.installation or not task.repository:
            raise UnknownTask(f"this release cannot do a task of kind {task.kind!r}")
        work = self._kinds[task.kind].model_validate(task.args)
        target = Target(
            installation=task.installation, id=task.args["repository_id"], name=task.repository
        )
        holder = await self._database.run(retention.register, target.installation, target.id)
        async with self._while_installed(target):
            context = self._context(target, task)
            if isinstance(work, Analyse | Recheck):
                follow_ups = await perform(work, context)
            else:
                follow_ups = await write(work, context, self._turns(target))
            if holder != target.installation:
                await self._database.run(retention.move, target.installation, target.id)
            if isinstance(work, Analyse):
                return await self._publishing_at_once(follow_ups, target)
            return [task_for(each, target) for each in follow_ups]
        return []

    async def prune(self, before: datetime) -> None:
        """Delete what was stored before then, in transactions short enough to hold up nothing."""
        while await self._database.run(retention.prune_runs, before.timestamp()):
            pass
        await self._database.run(retention.prune_rest, before.timestamp())

    async def _publishing_at_once(self, work: list[Work], target: Target) -> list[Task | AtOnce]:
        """The comment and the check run skip the queue, unless somebody else is writing them.

        Both turns begin before either reads, so they can share what they read.
        """
        due = [each for each in work if publishes(each) and not (each.delay or each.gathered)]
        subjects, turns = {each.subject for each in due[:MOST_AT_ONCE]}, self._turns(target)
        begun, reads = {}, Reads()
        with suppress(DatabaseUnavailable):  # Storing them in the queue waits for it.
            begun = await turns.begin(subjects, numbered=True) if subjects else {}

        async def publish(work: Work, turn: Turn, task: Task) -> list[Task]:
            async with self._while_installed(target):
                context = replace(self._context(target, task), reads=reads)
                return [task_for(each, target) for each in await write(work, context, turns, turn)]
            return []

        return [
            AtOnce(task_for(each, target), partial(publish, each, begun.pop(each.subject)))
            if each in due and each.subject in begun
            else task_for(each, target)
            for each in work
        ]

    @asynccontextmanager
    async def _while_installed(self, target: Target) -> AsyncIterator[None]:
        try:
            with suppress(RepositoryRemoved):
                yield
        except Uninstalled:
            # The webhook that says so may have been lost, or have overtaken this task.
            await self._installations.remove(target.installation, [target.id], [target.name])
            raise

    def _turns(self, target: Target) -> Turns:
        return Turns(self._database, target.id, self._turn_seconds)

    def _context(self, target: Target, task: Task) -> Context:
        return Context(
            github=self._github.repository(target.installation, target.id, target.name),
            findings=Runs(self._database, target.id),
            pulls=Pulls(self._database, target.id),
            shared=self._shared,
            writer=_AppWriter(self._github),
            listener=_Progress(self._metrics, self._queue, target, task),
            extensions=self._extensions,
            has_past=True,
        )


class _AppWriter:
    is_workflow = False

    def __init__(self, app: App) -> None:
        self._app = app
        self.app_id = app.id

    async def wrote(self, comment: Comment) -> bool:
        # The login changes when the App is renamed, and the id is not always given.
        is_by_id = (comment.author_type, comment.app_id) == ("Bot", self.app_id)
        return is_by_id or comment.author == await self._app.login()

    def made(self, check: CheckRun) -> bool:
        return check.app_id == self.app_id


class _Progress(Listener):
    def __init__(self, metrics: Metrics, queue: Queue | None, target: Target, task: Task) -> None:
        self._metrics = metrics
        self._queue = queue
        self._target = target
        self._task = task

    def diagnosed(self, job: JobRecord) -> None:
        findings = job.diagnosis.findings if job.diagnosis else ()
        self._metrics.diagnosed(findings[0].confidence if findings else None)
        if job.unread:
            self._metrics.errors.labels(f"log_{job.unread}").inc()

    def went_without(self, what: str, error: GitHubError) -> None:
        self._metrics.error(error)
        log.warning(f"{what} could not be read", error=str(error))

    def commented(self) -> None:
        self._metrics.commented(self._task.received_at)

    async def meanwhile(self, work: Sequence[Work]) -> None:
        if self._queue and work:
            tasks = (task_for(each, self._target).following(self._task) for each in work)
            await self._queue.enqueue(*tasks, id=uuid.uuid4().hex)
