"""From a queued task to the code that does it.

Any of it may be killed halfway, done twice, or overlap itself on another replica. So each piece
reads the present state before it writes, and whatever it writes it can write again.
"""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

import structlog

from bot.github import App, Uninstalled
from bot.store import retention
from bot.store.database import Database
from bot.store.pulls import Pulls
from bot.store.runs import Runs
from bot.store.scope import RepositoryRemoved
from bot.store.turns import Turns
from bot.work.analyse import analyse
from bot.work.checks import blank_checks, publish_check
from bot.work.commands import obey, recheck
from bot.work.context import Context, Services
from bot.work.metrics import Metrics
from bot.work.publish import publish_comment
from bot.work.queue import Task
from bot.work.scanner import Limits, Scanner
from bot.work.tasks import (
    Analyse,
    BlankChecks,
    Obey,
    PublishCheck,
    PublishComment,
    Recheck,
    Remove,
    RepositoryWork,
    Target,
)

log = structlog.get_logger(__name__)

SECOND_LOOK_SECONDS = 15
"""Longer than GitHub works on a request, so that a write whose answer was lost has landed."""

_Use = Callable[[Any, Context], Awaitable[list[Task]]]
_USES: dict[type[RepositoryWork], _Use] = {
    Analyse: analyse,
    PublishComment: publish_comment,
    PublishCheck: publish_check,
    BlankChecks: blank_checks,
    Recheck: recheck,
    Obey: obey,
}
_KINDS = {work.kind: work for work in _USES}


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
    ) -> None:
        self._database = database
        self._services = Services(app=github, metrics=metrics or Metrics(), scanner=Scanner(limits))

    def close(self) -> None:
        self._services.scanner.close()

    async def handle(self, task: Task) -> list[Task]:
        """Do a task, and return those that follow from it."""
        if task.kind == Remove.kind and task.installation:
            await self._remove(task.installation, Remove.model_validate(task.args).repositories)
            return []
        if task.kind not in _KINDS or not task.installation or not task.repository:
            raise UnknownTask(f"this release cannot do a task of kind {task.kind!r}")
        work = _KINDS[task.kind].model_validate(task.args)
        target = Target(
            installation=task.installation, id=task.args["repository_id"], name=task.repository
        )
        holder = await self._database.run(retention.register, target.installation, target.id)
        try:
            follow_ups = await _do(work, self._context(target, task))
        except RepositoryRemoved:
            return []
        except Uninstalled:
            # The webhook that says so may have been lost, or have overtaken this task.
            await self._remove(target.installation, [target.id])
            raise
        if holder != target.installation:
            await self._database.run(retention.move, target.installation, target.id)
        return follow_ups

    async def prune(self, before: datetime) -> None:
        """Delete what was stored before then, in transactions short enough to hold up nothing."""
        while await self._database.run(retention.prune_runs, before.timestamp()):
            pass
        await self._database.run(retention.prune_rest, before.timestamp())

    async def _remove(self, installation: int, repositories: list[int] | None) -> None:
        self._services.app.forget(installation)
        removed = await self._database.run(retention.remove, installation, repositories)
        await self._database.clear_journal()
        log.info("data deleted", repositories=removed)

    def _context(self, target: Target, task: Task) -> Context:
        return Context(
            target=target,
            github=self._services.app.repository(target.installation, target.id, target.name),
            runs=Runs(self._database, target.id),
            pulls=Pulls(self._database, target.id),
            turns=Turns(self._database, target.id),
            services=self._services,
            received_at=task.received_at,
        )


async def _do(work: RepositoryWork, context: Context) -> list[Task]:
    """Publishing is done again when another writer may have got in its way."""
    use = _USES[type(work)]
    if not isinstance(work, PublishComment | PublishCheck):
        return await use(work, context)
    turn = await context.turns.begin(work.subject)
    follow_ups = await use(work, context)
    if not await context.turns.end(turn):
        follow_ups.append(work.task(context.target))
    elif turn.follows_unfinished:
        follow_ups.append(work.task(context.target, delay=SECOND_LOOK_SECONDS))
    return follow_ups
