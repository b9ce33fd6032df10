"""GET /healthz, /readyz and /metrics."""

import asyncio
import math
import time
from collections.abc import Callable

import sqlalchemy as sa
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from bot.server.metrics import Metrics
from bot.server.queue import ledger
from bot.server.store import failed
from bot.server.store.database import Database, DatabaseUnavailable, upsert
from bot.server.store.replicas import chores

DATABASE_SECONDS = 3
PROOF_SECONDS = 1
"""A successful write shows for this long that the database is up, so scrapes can share one."""


class HealthEndpoints:
    def __init__(self, database: Database, metrics: Metrics) -> None:
        self._database = database
        self._metrics = metrics
        self._written_at = -math.inf

    async def live(self, _request: web.Request) -> web.Response:
        """Answer without asking the database or GitHub, since a restart would mend neither."""
        return web.Response(text="ok\n")

    async def ready(self, _request: web.Request) -> web.Response:
        """Tell whether a delivery could be stored now."""
        if await self._takes_a_write():
            return web.Response(text="ok\n")
        return web.Response(status=503, text="the database cannot be written\n")

    async def metrics(self, _request: web.Request) -> web.Response:
        is_up = await self._succeeds(self._measure_queue)
        is_proven = time.monotonic() - self._written_at < PROOF_SECONDS
        self._metrics.database_up.set(is_up and (is_proven or await self._takes_a_write()))
        body = generate_latest(self._metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _takes_a_write(self) -> bool:
        is_written = await self._succeeds(self._write)
        self._written_at = time.monotonic() if is_written else -math.inf
        return is_written

    async def _succeeds(self, query: Callable[[sa.Connection], None]) -> bool:
        try:
            await asyncio.wait_for(self._database.run(query), DATABASE_SECONDS)
        except (DatabaseUnavailable, TimeoutError):
            return False
        return True

    def _write(self, connection: sa.Connection) -> None:
        """Probe with a write, since a full disk or a demoted primary still answers a query."""
        upsert(connection, chores, {"name": "probe", "started_at": time.time()})

    def _measure_queue(self, connection: sa.Connection) -> None:
        backlog = ledger.backlog(connection)
        self._metrics.queue_depth.labels("waiting").set(backlog.waiting)
        self._metrics.queue_depth.labels("running").set(backlog.running)
        self._metrics.queue_depth.labels("delayed").set(backlog.delayed)
        self._metrics.queue_age.set(backlog.age)
        self._metrics.failed_tasks.set(failed.count(connection))
