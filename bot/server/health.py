"""GET /healthz, /readyz and /metrics."""

import asyncio

import sqlalchemy as sa
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from bot.store import failed
from bot.store.database import Database, DatabaseUnavailable
from bot.work.metrics import Metrics
from bot.work.queue import ledger

DATABASE_SECONDS = 3


class Health:
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database = database
        self._metrics = metrics

    async def live(self, _request: web.Request) -> web.Response:
        """Asks nothing of the database or GitHub: a restart would mend neither."""
        return web.Response(text="ok\n")

    async def ready(self, _request: web.Request) -> web.Response:
        """Whether a delivery could be stored now."""
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                await self._database.run(lambda connection: connection.scalar(sa.select(1)))
        except (DatabaseUnavailable, TimeoutError):
            return web.Response(status=503, text="the database is unavailable\n")
        return web.Response(text="ok\n")

    async def metrics(self, _request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(DATABASE_SECONDS):
                await self._database.run(self._measure_queue)
            self._metrics.database_up.set(1)
        except (DatabaseUnavailable, TimeoutError):
            self._metrics.database_up.set(0)
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    def _measure_queue(self, connection: sa.Connection) -> None:
        backlog = ledger.backlog(connection)
        self._metrics.queue_depth.labels("waiting").set(backlog.waiting)
        self._metrics.queue_depth.labels("running").set(backlog.running)
        self._metrics.queue_depth.labels("delayed").set(backlog.delayed)
        self._metrics.queue_age.set(backlog.age)
        self._metrics.failed_tasks.set(failed.count(connection))
