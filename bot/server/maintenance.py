"""The chores that a server repeats for as long as it runs."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog

from bot.github import App, GitHubError, RateLimited
from bot.server import redelivery
from bot.server.metrics import Metrics
from bot.server.queue.upkeep import Upkeep
from bot.server.sanitise import describe_error
from bot.server.store import failed, replicas, retention
from bot.server.store.database import Database, DatabaseUnavailable

DAY = 86_400
PRUNE_SECONDS = 3600
BEATS_PER_TIMEOUT = 6
SECONDS_AFTER_ERROR = 30

log = structlog.get_logger()


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule:
    rescue_interval: float
    replica_timeout: float
    redelivery_interval: float
    """Seconds between requests for missed deliveries. With 0 there are none."""
    retention_days: float
    queue_retention_days: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Maintenance:
    schedule: Schedule
    github: App
    database: Database
    upkeep: Upkeep
    metrics: Metrics

    async def send_heartbeats(self) -> None:
        """Send heartbeats for ever. Unlike the chores, they must go on while the server drains."""
        await self._repeat("heartbeat", self._beat, self._beat_seconds)

    async def do_chores(self) -> None:
        async with asyncio.TaskGroup() as chores:
            seconds = min(self.schedule.rescue_interval, self._beat_seconds)
            chores.create_task(self._repeat("rescue", self.upkeep.rescue, seconds))
            chores.create_task(self._repeat_on_one_replica("prune", self._prune, PRUNE_SECONDS))
            if seconds := self.schedule.redelivery_interval:
                chores.create_task(
                    self._repeat_on_one_replica(redelivery.CHORE, self._redeliver, seconds)
                )

    @property
    def _beat_seconds(self) -> float:
        return self.schedule.replica_timeout / BEATS_PER_TIMEOUT

    async def _beat(self) -> None:
        self.github.share_pace(await self.upkeep.beat())

    async def _redeliver(self) -> None:
        await redelivery.redeliver_missed(self.github, self.database, self.metrics)

    async def _prune(self) -> None:
        before = time.time() - self.schedule.retention_days * DAY
        await retention.prune(self.database, before)
        await self.database.run(failed.prune, before)
        await self.upkeep.prune(time.time() - self.schedule.queue_retention_days * DAY)
        await self.database.clear_journal()

    async def _repeat_on_one_replica(
        self, name: str, chore: Callable[[], Awaitable[None]], every: float
    ) -> None:
        """Do a chore at start until it works, and then unless another replica has just done it."""
        is_overdue = True

        async def do_if_due() -> None:
            nonlocal is_overdue
            if await self.database.run(
                replicas.claim_chore, name, 0 if is_overdue else every * 0.9
            ):
                is_overdue = True
                await chore()
                is_overdue = False

        await self._repeat(name, do_if_due, every)

    async def _repeat(self, name: str, chore: Callable[[], Awaitable[None]], every: float) -> None:
        was_failing = False
        while True:
            pause = every
            try:
                await chore()
                was_failing = False
            except Exception as error:
                self.metrics.record_error(error)
                if not isinstance(error, GitHubError | DatabaseUnavailable):
                    log.error("chore failed", chore=name, exc_info=error)
                elif not was_failing:
                    log.warning("chore failed", chore=name, reason=describe_error(error))
                was_failing = True
                pause = min(every, SECONDS_AFTER_ERROR)
                if isinstance(error, RateLimited):
                    pause = max(pause, error.seconds)
            await asyncio.sleep(pause)
