"""Keeping the queue moving: heartbeats, takeover, stuck and failed tasks, and old rows."""

import time
from collections.abc import Callable, Collection

import sqlalchemy as sa
import structlog

from bot.server.metrics import Metrics
from bot.server.queue import ledger
from bot.server.queue.durable import MAX_CRASHES, DurableQueue
from bot.server.queue.runner import log_context
from bot.server.queue.stored import StoredTask
from bot.server.store import failed, replicas

_GAVE_UP = f"the queue gave up on it, as when the server dies {MAX_CRASHES} times while it runs"

log = structlog.get_logger()


class Upkeep:
    def __init__(
        self,
        queue: DurableQueue,
        metrics: Metrics,
        replica_timeout: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock = clock
        self._queue = queue
        self._database = queue.database
        self._metrics = metrics
        self._timeout = replica_timeout
        self._last_beat: float | None = None
        self._no_takeover_before = 0.0
        self._unattended_since: dict[str, float] = {}
        """When each task was first seen to be claimed by this replica without running."""

    async def beat(self) -> int:
        """Record that this replica is alive, and return how many replicas are."""
        if self._database.is_sqlite:
            return 1
        await self._database.run(replicas.beat, self._queue.replica)
        now = self._clock()
        if self._last_beat is not None and now - self._last_beat > self._timeout / 2:
            # This replica was cut off, and the others may have been too. Give them time to beat.
            self._no_takeover_before = now + self._timeout
        self._last_beat = now
        return len(await self._database.run(replicas.alive, self._timeout))

    async def leave(self) -> None:
        """Let the others take over at once whatever this replica did not finish."""
        await self._database.run(replicas.leave, self._queue.replica)

    async def rescue(self) -> None:
        """Find the tasks that nobody is going to finish, and the failed ones asked for again."""
        claims = await self._database.run(ledger.claims)
        await self._take_over(claims)
        await self._put_back_unattended(claims)
        await self._record_broken()
        if await self._database.run(self._enqueue_requested):
            self._queue.wake()

    async def prune(self, before: float) -> None:
        """Delete finished tasks. A delivery with the id of one is then taken for new."""
        await self._delete_all(lambda connection: ledger.finished_before(connection, before))
        await self._database.run(replicas.prune, before)

    async def forget(self, installation: int, names: Collection[str], all_but: bool) -> None:
        """Delete the finished and failed tasks of these repositories, or of all but these."""
        await self._database.run(failed.forget, installation, names, all_but)
        await self._delete_all(
            lambda connection: ledger.finished_for(connection, installation, names, all_but)
        )

    async def _take_over(self, claims: list[ledger.Claim]) -> None:
        others = {claim.replica for claim in claims} - {self._queue.replica}
        now = self._clock()
        is_in_touch = self._last_beat is not None and now - self._last_beat <= self._timeout / 2
        if not others or not is_in_touch or now < self._no_takeover_before:
            return
        if dead := sorted(others - await self._database.run(replicas.alive, self._timeout)):
            count = await self._queue.take_over(dead)
            self._metrics.takeovers.inc(count)
            log.warning("took over from dead replicas", replicas=dead, tasks=count)

    async def _put_back_unattended(self, claims: list[ledger.Claim]) -> None:
        """Requeue the tasks that this replica has claimed but is not running.

        If dbos cannot save a result, as on a full disk, the task would block its partition.
        """
        running, now = self._queue.running(), self._clock()
        idle = [
            claim
            for claim in claims
            if claim.replica == self._queue.replica and claim.id not in running
        ]
        self._unattended_since = {
            claim.id: self._unattended_since.get(claim.id, now) for claim in idle
        }
        for claim in idle:
            if now - self._unattended_since[claim.id] > self._timeout:
                log.warning("put back a task that was taken but is not running", id=claim.id)
                await self._queue.put_back(claim)

    async def _record_broken(self) -> None:
        for id in await self._database.run(ledger.broken):
            if stored := await self._queue.stored_task(id):
                await self._record(id, stored)
            await self._queue.delete([id])

    async def _record(self, id: str, stored: StoredTask) -> None:
        is_new = await self._database.run(failed.record, id, stored["task"], _GAVE_UP)
        if is_new:
            task = self._queue.read(stored)
            self._metrics.tasks.labels(task.kind, "failed").inc()
            log.error("task failed for good", reason=_GAVE_UP, **log_context(task))

    def _enqueue_requested(self, connection: sa.Connection) -> bool:
        requested = failed.take_requested(connection, ledger.BATCH)
        for failure in requested:
            task = self._queue.read({"task": failure.task, "failures": 0})
            self._queue.store(connection, f"again/{failure.id}", [task])
        return bool(requested)

    async def _delete_all(self, find: Callable[[sa.Connection], list[str]]) -> None:
        """Delete tasks in batches, so that the webhook can use the database in between."""
        while ids := await self._database.run(find):
            await self._queue.delete(ids)
