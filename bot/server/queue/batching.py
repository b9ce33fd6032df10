"""Many callers' writes in one transaction.

In a burst, the deliveries then wait for the database, the disk and the interpreter's lock once for
each batch, and not once each. A caller that is alone waits for nobody.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from bot.server.store.database import Database, DatabaseUnavailable

MAX_BATCH_SIZE = 100

Write = Callable[[sa.Connection], bool]


@dataclass(frozen=True, slots=True)
class _PendingWrite:
    lock_order: str
    write: Write
    result: asyncio.Future[bool]


class BatchWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._pending: list[_PendingWrite] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, lock_order: str, write: Write) -> bool:
        """Return the write's result once it is committed.

        `lock_order` names what it locks. Batches are sorted by it, so replicas cannot deadlock.
        """
        result: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._pending.append(_PendingWrite(lock_order, write, result))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        return await result

    async def _write_all(self) -> None:
        while self._pending:
            batch, self._pending = self._pending[:MAX_BATCH_SIZE], self._pending[MAX_BATCH_SIZE:]
            if wanted := [pending for pending in batch if not pending.result.cancelled()]:
                await self._commit(sorted(wanted, key=lambda pending: pending.lock_order))

    async def _commit(self, batch: list[_PendingWrite]) -> None:
        def write_batch(connection: sa.Connection) -> list[bool]:
            return [pending.write(connection) for pending in batch]

        try:
            results = await self._database.run(write_batch)
        except Exception as error:
            fails_them_all = len(batch) == 1 or isinstance(error, DatabaseUnavailable)
            for pending in batch:
                if not fails_them_all:
                    # One bad write must not fail its neighbours, so each is tried alone.
                    await self._commit([pending])
                elif not pending.result.cancelled():
                    pending.result.set_exception(error)
        else:
            for pending, result in zip(batch, results, strict=True):
                if not pending.result.cancelled():
                    pending.result.set_result(result)
