"""The server's parts, started in order and stopped in reverse."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any

import structlog

from bot.explain.extension import ExplainExtension
from bot.github import App, Patience, WritePace
from bot.issues import IssuesExtension
from bot.server.delays import ServerDelays
from bot.server.installations import Installations
from bot.server.maintenance import Maintenance, Schedule
from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.queue.runner import RetryPolicy, TaskRunner
from bot.server.queue.upkeep import Upkeep
from bot.server.settings import Settings
from bot.server.store import turns
from bot.server.store.database import Database, DatabaseUnavailable
from bot.server.store.migrate import locked_against_other_servers, migrate
from bot.server.store.model_calls import CallsInDatabase
from bot.server.transport import direct_transport
from bot.server.web.app import listening
from bot.server.worker import Worker, task_types
from bot.triage.context import Context, Extension
from bot.triage.fetch.scanner import ScanLimits, Scanner

log = structlog.get_logger()


@asynccontextmanager
async def running(settings: Settings, delays: ServerDelays) -> AsyncIterator[str]:
    """Serve until the block ends, then drain. Yields the address.

    Raises DatabaseError or CannotListen, having started no work.
    """
    async with AsyncExitStack() as stack:
        database = Database(settings.database_url)
        stack.enter_context(locked_against_other_servers(database))
        stack.enter_context(closing(database))
        migrate(database)
        if database.is_sqlite:
            await database.run(turns.release_all)
        metrics = Metrics()
        github = await stack.enter_async_context(_github(settings, delays, metrics))
        extensions = _extensions(settings, github, database)
        queue = DurableQueue(
            database,
            task_types(extensions),
            workers=settings.workers,
            scan_workers=settings.analysis_workers,
            delays=delays,
        )
        await asyncio.to_thread(queue.prepare)

        upkeep = Upkeep(queue, metrics, settings.replica_timeout_seconds)
        worker = Worker(
            github=github,
            database=database,
            queue=queue,
            installations=Installations(github, database, upkeep),
            scanner=stack.enter_context(Scanner(_limits(settings))),
            metrics=metrics,
            extensions=extensions,
            delays=delays,
            turn_seconds=settings.replica_timeout_seconds,
        )
        maintenance = Maintenance(
            schedule=_schedule(settings, delays),
            github=github,
            database=database,
            upkeep=upkeep,
            metrics=metrics,
        )

        # The port is opened first, so that a server which cannot have it takes no task.
        listener = await stack.enter_async_context(AsyncExitStack())
        url = await listener.enter_async_context(
            listening(settings, queue, metrics, delays.store_delivery)
        )

        github.share_pace(await upkeep.beat())
        stack.push_async_callback(_leave, upkeep)
        await stack.enter_async_context(_in_background(maintenance.send_heartbeats()))
        stack.push_async_callback(_drain, queue, settings.shutdown_timeout_seconds)
        queue.start(TaskRunner(worker.handle, _retry_policy(settings), metrics))
        await stack.enter_async_context(_in_background(maintenance.do_chores()))

        # The port is also closed first, so that new deliveries find another replica.
        stack.push_async_callback(listener.aclose)
        yield url


@asynccontextmanager
async def _in_background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _drain(queue: DurableQueue, seconds: float) -> None:
    if unfinished := await queue.stop(seconds, thread_timeout=2):
        log.warning("unfinished tasks stay in the queue", tasks=unfinished)


async def _leave(upkeep: Upkeep) -> None:
    # If this fails, the other replicas notice that the heartbeat has stopped.
    with suppress(DatabaseUnavailable, TimeoutError):
        await asyncio.wait_for(upkeep.leave(), 1)


def _github(settings: Settings, delays: ServerDelays, metrics: Metrics) -> App:
    return App(
        settings.app_id,
        settings.private_key.get_secret_value(),
        settings.github_api_url,
        pace=WritePace(per_minute=settings.writes_per_minute, per_hour=settings.writes_per_hour),
        patience=Patience(timeout=settings.github_timeout_seconds, backoff=delays.github_backoff),
        observer=metrics.record_github_call,
        transport=direct_transport,
    )


def _extensions(settings: Settings, github: App, database: Database) -> tuple[Extension, ...]:
    def calls(context: Context) -> CallsInDatabase:
        return CallsInDatabase(database, context.github.key[0] or 0)

    return ExplainExtension(settings, calls), IssuesExtension(github.login)


def _limits(settings: Settings) -> ScanLimits:
    return ScanLimits(
        log_bytes=settings.max_log_megabytes << 20, jobs_per_run=settings.max_jobs_per_run
    )


def _retry_policy(settings: Settings) -> RetryPolicy:
    return RetryPolicy(
        timeout=settings.task_timeout_seconds,
        attempts=settings.task_attempts,
        delay=settings.retry_delay_seconds,
    )


def _schedule(settings: Settings, delays: ServerDelays) -> Schedule:
    return Schedule(
        rescue_interval=delays.rescue,
        replica_timeout=settings.replica_timeout_seconds,
        redelivery_interval=settings.redelivery_interval_seconds,
        retention_days=settings.retention_days,
        queue_retention_days=settings.queue_retention_days,
    )
