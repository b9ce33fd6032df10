"""The routes, and listening on the port."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.settings import Settings
from bot.server.web.health import HealthEndpoints
from bot.server.web.webhook import Webhook


class CannotListen(Exception):
    """The port could not be opened. The message is for the operator."""


@asynccontextmanager
async def listening(
    settings: Settings, queue: DurableQueue, metrics: Metrics, store_seconds: float
) -> AsyncIterator[str]:
    """Answer requests until the block ends, and yield the address. Raises CannotListen."""
    webhook = Webhook(settings.webhook_secret.get_secret_value(), queue, metrics, store_seconds)
    health = HealthEndpoints(queue.database, metrics)
    app = web.Application()
    app.router.add_post("/webhook", webhook.receive)
    app.router.add_get("/healthz", health.live)
    app.router.add_get("/readyz", health.ready)
    app.router.add_get("/metrics", health.metrics)
    # GitHub signs the bytes that it sends and never compresses them, so nothing is inflated.
    runner = web.AppRunner(
        app, access_log=None, auto_decompress=False, shutdown_timeout=store_seconds / 4
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port, backlog=1024).start()
        except (OSError, UnicodeError) as error:
            errno = getattr(error, "errno", None) or 0
            reason = os.strerror(errno) if errno > 0 else "no such address"
            raise CannotListen(
                f"cannot listen on {settings.host}:{settings.port}: {reason}. Check HOST and PORT"
            ) from None
        host, port = runner.addresses[0][:2]
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        await runner.cleanup()
