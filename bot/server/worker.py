"""Doing a queued task: `bot.triage` gets the App's credentials and its database to work with."""

import uuid
from collections.abc import Sequence

import structlog

from bot.github import App, CheckRun, Comment, GitHubError, Uninstalled
from bot.server.delays import ServerDelays
from bot.server.installations import TASK_TYPES, Installations, InstallationTask
from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.queue.runner import with_origin
from bot.server.queue.stored import UnknownTask
from bot.server.store import retention
from bot.server.store.database import Database
from bot.server.store.repository import DatabaseStore
from bot.server.store.scope import RepositoryRemoved
from bot.server.store.turns import Turns
from bot.server.turn_taking import perform_in_turn
from bot.triage.context import Context, Extension, ProcessState
from bot.triage.fetch.scanner import Scanner
from bot.triage.hooks import Listener
from bot.triage.perform import perform, use_cases
from bot.triage.records import JobRecord
from bot.triage.tasks import AttemptTask, Origin, Task

log = structlog.get_logger(__name__)

MAX_SKIPPING_QUEUE = 2
"""A comment and a check run. A run of the base branch can outdate many more, which are queued."""


class UnknownTaskError(Exception):
    """This release cannot do the task."""


def task_types(extensions: Sequence[Extension]) -> list[type[Task]]:
    """Return the kinds of task that a worker with these extensions can do."""
    return [*use_cases(extensions), *TASK_TYPES]


class Worker:
    def __init__(
        self,
        *,
        github: App,
        database: Database,
        queue: DurableQueue,
        installations: Installations,
        scanner: Scanner,
        metrics: Metrics,
        extensions: Sequence[Extension] = (),
        delays: ServerDelays = ServerDelays(),
        turn_seconds: float = 30,
    ) -> None:
        self._github = github
        self._database = database
        self._queue = queue
        self._installations = installations
        self._process = ProcessState(scanner)
        self._metrics = metrics
        self._extensions = extensions
        self._delays = delays
        self._turn_seconds = turn_seconds

    async def handle(self, task: Task) -> list[Task]:
        """Do a task, and return those that follow from it."""
        if isinstance(task, UnknownTask):
            raise UnknownTaskError(f"this release cannot do a task of kind {task.kind!r}")
        if isinstance(task, InstallationTask):
            await self._installations.handle(task)
            return []
        origin = task.origin
        ids = origin.installation, origin.repository_id
        known_installation = origin.installation
        if not task.skips_queue:  # Otherwise the task that it follows from has just done this.
            known_installation = await self._database.run(retention.register, *ids)
        try:
            follow_ups = await self._perform(task)
        except RepositoryRemoved:
            return []
        except Uninstalled:
            # The webhook that says so may have been lost, or have overtaken this task.
            await self._installations.remove(
                origin.installation, [origin.repository_id], [origin.repository]
            )
            raise
        if known_installation != origin.installation:
            await self._database.run(retention.move, *ids)
        if isinstance(task, AttemptTask):
            return _let_reports_skip_queue(follow_ups)
        return follow_ups

    async def _perform(self, task: Task) -> list[Task]:
        origin = task.origin
        context = Context(
            github=self._github.repository(
                origin.installation, origin.repository_id, origin.repository
            ),
            store=DatabaseStore(self._database, origin.repository_id),
            process=self._process,
            writer=_AppWriter(self._github),
            listener=_AppListener(self._metrics, self._queue, origin),
            extensions=self._extensions,
            delays=self._delays.triage,
            has_history=True,
            may_retry=True,
        )
        if not task.writes:
            return await perform(task, context)
        turns = Turns(self._database, origin.repository_id, self._turn_seconds)
        return await perform_in_turn(task, context, turns, self._delays.second_look)


def _let_reports_skip_queue(follow_ups: list[Task]) -> list[Task]:
    """Let an analysis's first reports skip the queue, which saves a quarter of the CPU time."""
    tasks, skipping = [], 0
    for task in follow_ups:
        is_due = not (task.delay or task.batched)
        if task.publishes and is_due and skipping < MAX_SKIPPING_QUEUE:
            tasks.append(task.but(skips_queue=True))
            skipping += 1
        else:
            tasks.append(task)
    return tasks


class _AppWriter:
    is_workflow = False

    def __init__(self, app: App) -> None:
        self._app = app
        self.app_id = app.id

    async def wrote(self, comment: Comment) -> bool:
        # The login changes when the App is renamed, and the id is not always given.
        has_our_id = (comment.author_type, comment.app_id) == ("Bot", self.app_id)
        return has_our_id or comment.author == await self._app.login()

    def made(self, check: CheckRun) -> bool:
        return check.app_id == self.app_id


class _AppListener(Listener):
    def __init__(self, metrics: Metrics, queue: DurableQueue, origin: Origin) -> None:
        self._metrics = metrics
        self._queue = queue
        self._origin = origin

    def diagnosed(self, job: JobRecord) -> None:
        findings = job.diagnosis.findings if job.diagnosis else ()
        self._metrics.record_diagnosis(findings[0].confidence if findings else None)
        if job.unread:
            self._metrics.errors.labels(f"log_{job.unread}").inc()

    def went_without(self, what: str, error: GitHubError) -> None:
        self._metrics.record_error(error)
        log.warning(f"{what} could not be read", error=str(error))

    def commented(self) -> None:
        self._metrics.record_comment(self._origin.received_at)

    async def publish_early(self, tasks: Sequence[Task]) -> None:
        if tasks:
            tied = (with_origin(task, self._origin) for task in tasks)
            await self._queue.enqueue(*tied, id=uuid.uuid4().hex)
