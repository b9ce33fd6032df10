"""The real queue in this process, on each kind of database, with a handler that the test sets."""

import logging

import pytest

from bot.server.installations import TASK_TYPES
from bot.server.metrics import Metrics
from bot.server.queue import ledger
from bot.server.queue.durable import DurableQueue
from bot.server.queue.runner import RetryPolicy, TaskRunner
from bot.server.queue.upkeep import Upkeep
from bot.server.store import failed
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from tests.harness.quick_server import SHORT
from tests.queue.probe import Probe, Scan
from tests.waiting import eventually


class Rig:
    def __init__(self, url):
        self.database = Database(url)
        migrate(self.database)
        self.metrics = Metrics()
        self.seen = []
        self.renew()

    def renew(self, **workers):
        """As a new process would."""
        self.queue = DurableQueue(
            self.database, [Probe, Scan, *TASK_TYPES], delays=SHORT, **workers
        )
        self.queue.prepare()
        self.upkeep = Upkeep(self.queue, self.metrics, replica_timeout=200)

    def start(self, handler=None, **policy):
        async def recording(task):
            self.seen.append(task)
            return (await handler(task) if handler else None) or []

        self.queue.start(
            TaskRunner(recording, RetryPolicy(**{"delay": 0.01, **policy}), self.metrics)
        )

    @property
    def names(self):
        return [task.name for task in self.seen]

    async def backlog(self):
        return await self.database.run(ledger.backlog)

    async def failures(self):
        return await self.database.run(failed.all_failed)

    async def idle(self):
        async def is_empty():
            await self.upkeep.beat()
            await self.upkeep.rescue()
            backlog = await self.backlog()
            return not (backlog.waiting or backlog.running or backlog.delayed)

        await eventually(is_empty)

    async def sql(self, statement):
        """`{queue}` stands for the prefix of dbos's tables."""
        statement = statement.format(queue="" if self.database.is_sqlite else "dbos.")

        def execute(connection):
            result = connection.exec_driver_sql(statement)
            return result.all() if result.returns_rows else None

        return await self.database.run(execute)

    def sample(self, name, **labels):
        return self.metrics.registry.get_sample_value(name, labels)


@pytest.fixture
async def rig(database_url):
    # Otherwise dbos adds a handler that keeps writing to this test's captured stream.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    rig = Rig(database_url)
    yield rig
    await rig.queue.stop(0)
    rig.database.close()
