"""Many callers' writes in one transaction.

A burst of deliveries then waits for the database, the disk and the interpreter's lock once a
batch, where it would wait once a delivery. A lone caller waits for nobody.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from bot.server.store.database import Database, DatabaseUnavailable

MOST_AT_ONCE = 100

Write = Callable[[sa.Connection], bool]


@dataclass(frozen=True, slots=True)
class _Waiting:
    order: str
    write: Write
    answer: asyncio.Future[bool]


class Batches:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[_Waiting] = []
        self._writer: asyncio.Task[None] | None = None

    async def write(self, order: str, write: Write) -> bool:
        """Return once it is committed. `order` names what it locks, lest replicas deadlock."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(order, write, answer))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        result: bool = await answer
        return result

    async def _write_all(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MOST_AT_ONCE], self._waiting[MOST_AT_ONCE:]
            if wanted := [each for each in batch if not each.answer.cancelled()]:
                await self._commit(sorted(wanted, key=lambda each: each.order))

    async def _commit(self, batch: list[_Waiting]) -> None:
        try:
            results = await self._database.run(lambda c: [each.write(c) for each in batch])
        except Exception as error:
            is_shared = len(batch) == 1 or isinstance(error, DatabaseUnavailable)
            for each in batch:
                if not is_shared:
                    # One bad write must not fail its neighbours.
                    await self._commit([each])
                elif not each.answer.cancelled():
                    each.answer.set_exception(error)
        else:
            for each, result in zip(batch, results, strict=True):
                if not each.answer.cancelled():
                    each.answer.set_result(result)
