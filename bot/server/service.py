"""The server's parts, started in order and stopped in reverse."""

import asyncio
import os
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any

import structlog
from aiohttp import web

from bot.explain.extension import Explaining
from bot.github import App, Patience, WritePace
from bot.issues import Issues
from bot.server.health import Health
from bot.server.settings import Settings
from bot.server.store import turns
from bot.server.store.database import Database, DatabaseUnavailable
from bot.server.store.migrate import migrate, sole_server
from bot.server.store.model_calls import CallsInDatabase
from bot.server.transport import direct_transport
from bot.server.webhook import STORE_SECONDS, Webhook
from bot.triage.analysis.scanner import Limits
from bot.triage.context import Context
from bot.triage.extension import Extension
from bot.work import events
from bot.work.handlers import Handlers
from bot.work.maintenance import Maintenance, Schedule
from bot.work.metrics import Metrics
from bot.work.queue.attempt import Attempts, RetryPolicy
from bot.work.queue.durable import DurableQueue
from bot.work.queue.upkeep import Upkeep

log = structlog.get_logger()


class CannotListen(Exception):
    """The message is for the operator."""


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[str]:
    """Serve until the block ends, then drain. Yields the address.

    Raises DatabaseError or CannotListen, having started no work.
    """
    async with AsyncExitStack() as stack:
        database = Database(settings.database_url)
        stack.enter_context(sole_server(database))
        stack.enter_context(closing(database))
        migrate(database)
        if database.is_sqlite:
            await database.run(turns.release_all)
        queue = DurableQueue(
            database, workers=settings.workers, scan_workers=settings.analysis_workers
        )
        await asyncio.to_thread(queue.prepare)

        metrics = Metrics()
        github = await stack.enter_async_context(_github(settings, metrics))
        upkeep = Upkeep(queue, metrics, settings.replica_timeout_seconds)
        handlers = Handlers(
            github=github,
            database=database,
            metrics=metrics,
            limits=_limits(settings),
            queue=queue,
            upkeep=upkeep,
            extensions=_extensions(settings, github, database),
            turn_seconds=settings.replica_timeout_seconds,
        )
        stack.callback(handlers.close)
        maintenance = Maintenance(
            schedule=_schedule(settings),
            github=github,
            database=database,
            upkeep=upkeep,
            metrics=metrics,
            prune_findings=handlers.prune,
        )

        # The port comes first, so that a server which cannot have it takes no task.
        listener = await stack.enter_async_context(AsyncExitStack())
        url = await listener.enter_async_context(_listening(settings, queue, metrics))

        github.share_pace(await upkeep.beat())
        stack.push_async_callback(_leave, upkeep)
        await stack.enter_async_context(_in_background(maintenance.keep_beating()))
        stack.push_async_callback(_drain, queue, settings.shutdown_timeout_seconds)
        queue.start(Attempts(handlers.handle, _retry_policy(settings), metrics))
        await stack.enter_async_context(_in_background(maintenance.keep_house()))

        # And it is the first to go, so that new deliveries find another replica.
        stack.push_async_callback(listener.aclose)
        yield url


@asynccontextmanager
async def _listening(
    settings: Settings, queue: DurableQueue, metrics: Metrics
) -> AsyncIterator[str]:
    webhook = Webhook(settings.webhook_secret.get_secret_value(), events.tasks_for, queue, metrics)
    health = Health(queue.database, metrics)
    app = web.Application()
    app.router.add_post("/webhook", webhook.receive)
    app.router.add_get("/healthz", health.live)
    app.router.add_get("/readyz", health.ready)
    app.router.add_get("/metrics", health.metrics)
    # GitHub signs the bytes that it sends and never compresses them, so nothing is inflated.
    runner = web.AppRunner(
        app, access_log=None, auto_decompress=False, shutdown_timeout=STORE_SECONDS / 4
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


@asynccontextmanager
async def _in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _drain(queue: DurableQueue, seconds: float) -> None:
    if unfinished := await queue.stop(seconds, patience=2):
        log.warning("unfinished tasks stay in the queue", tasks=unfinished)


async def _leave(upkeep: Upkeep) -> None:
    # If this cannot be said, the others notice by the missing heartbeat.
    with suppress(DatabaseUnavailable, TimeoutError):
        await asyncio.wait_for(upkeep.leave(), 1)


def _github(settings: Settings, metrics: Metrics) -> App:
    return App(
        settings.app_id,
        settings.private_key.get_secret_value(),
        settings.github_api_url,
        pace=WritePace(per_minute=settings.writes_per_minute, per_hour=settings.writes_per_hour),
        patience=Patience(timeout=settings.github_timeout_seconds),
        observer=metrics.github_called,
        transport=direct_transport,
    )


def _extensions(settings: Settings, github: App, database: Database) -> tuple[Extension, ...]:
    def calls(context: Context) -> CallsInDatabase:
        return CallsInDatabase(database, context.github.key[0] or 0)

    return Explaining(settings, calls), Issues(github.login)


def _limits(settings: Settings) -> Limits:
    return Limits(
        log_bytes=settings.max_log_megabytes << 20, jobs_per_run=settings.max_jobs_per_run
    )


def _retry_policy(settings: Settings) -> RetryPolicy:
    return RetryPolicy(
        timeout=settings.task_timeout_seconds,
        attempts=settings.task_attempts,
        delay=settings.retry_delay_seconds,
    )


def _schedule(settings: Settings) -> Schedule:
    return Schedule(
        replica_timeout=settings.replica_timeout_seconds,
        redelivery_interval=settings.redelivery_interval_seconds,
        retention_days=settings.retention_days,
        queue_retention_days=settings.queue_retention_days,
    )
