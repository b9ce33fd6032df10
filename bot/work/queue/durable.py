"""The queue on dbos: one workflow, whatever the task.

What is queued outlives releases, so the application version and the names below must never change.
The workflow has no steps: a task may be repeated whole, and each step would cost two transactions.
"""

import asyncio
import hashlib
import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from dbos._error import DBOSWorkflowIDInUseError
from tenacity import AsyncRetrying, retry_if_exception_type, wait_random

from bot.server.store import failed
from bot.server.store.database import Database, DatabaseUnavailable, outages_named
from bot.server.store.migrate import refusals_named
from bot.work.queue.attempt import Attempts, Entry, Outcome, entry_for
from bot.work.queue.batching import Batches
from bot.work.queue.ledger import Claim
from bot.work.queue.task import Task

APPLICATION = "whyred"
APPLICATION_VERSION = "1"
WORKFLOW = "task"
TASKS, SCANS = "tasks", "scans"
MOST_CRASHES = 10
"""A task that was running each of so many times that a server died is taken for the cause."""
POLL_SECONDS = 0.5
"""For other replicas' tasks and delayed ones. Our own wake the queue at once."""


class DurableQueue:
    """dbos is a process-wide singleton, so a process runs one of these at a time."""

    def __init__(self, database: Database, *, workers: int = 16, scan_workers: int = 16) -> None:
        self.database = database
        # On SQLite there is one server, and dbos resumes at launch what its name left running.
        self.replica = "local" if database.is_sqlite else uuid.uuid4().hex
        self._workers = {TASKS: workers, SCANS: scan_workers}
        self._running: dict[asyncio.Task[Any], str] = {}
        self._expected: dict[str, TTLCache[str, None]] = {
            lane: TTLCache(10_000, 60) for lane in self._workers
        }
        """Due tasks that this process has stored, and has not seen begin."""
        self._expecting = threading.Lock()
        self._is_working = False
        self._batches = Batches(database)
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def prepare(self) -> None:
        """Make or migrate the queue's tables. After this, tasks can be enqueued. Blocks."""
        with refusals_named(self.database), outages_named():
            DBOS.migrate(self.database.url.render_as_string(hide_password=False))
            # Before launch: dbos looks for new queues only once a second.
            for lane, workers in self._workers.items():
                self._client.register_queue(
                    lane,
                    partition_concurrency=1 if lane == TASKS else None,
                    partition_worker_concurrency=max(1, workers // 2) if lane == SCANS else None,
                    worker_concurrency=workers,
                    polling_interval_sec=POLL_SECONDS,
                )

    def start(self, attempts: Attempts) -> None:
        """Begin to work, on the running event loop."""
        DBOS(
            config={
                "name": APPLICATION,
                "application_version": APPLICATION_VERSION,
                "executor_id": self.replica,
                "system_database_url": self.database.url.render_as_string(hide_password=False),
                "system_database_engine": self.database.engine,
                "serializer": DBOSPortableJSONSerializer(),
                "run_migrations": False,
                "enable_otlp": False,
                "log_level": "WARNING",
                # No task uses notifications. Stopping waits out one interval of their listener.
                "use_listen_notify": False,
                "notification_listener_polling_interval_sec": 0.2,
            }
        )

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MOST_CRASHES)
        async def workflow(entry: Any) -> None:
            id = self._began(_lane(entry))
            outcome = await attempts.make(entry)
            if outcome["enqueue"] or outcome["failure"]:
                await self._settle(id, entry, outcome)

        self._is_working = True
        with outages_named():
            DBOS.launch()
        self.wake()

    async def stop(self, grace: float, *, patience: float = 60) -> int:
        """Take no more tasks, and give the running ones `grace` seconds.

        Says how many were cut short; they stay in the queue. `patience` is for dbos's threads,
        which do not end while the database is away.
        """
        if not self._is_working:
            return 0
        self._is_working = False
        loop = asyncio.get_running_loop()
        seconds = max(1, round(grace)) if self._running else 0
        destroy = partial(
            DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=seconds
        )
        # Not the loop's default executor: dbos has made that its own, and is about to close it.
        threads = ThreadPoolExecutor()
        await asyncio.wait([loop.run_in_executor(threads, destroy)], timeout=seconds + patience)
        loop.set_default_executor(threads)
        unfinished = list(self._running)
        for task in unfinished:
            task.cancel()
        if unfinished:
            await asyncio.wait(unfinished, timeout=1)
        return len(unfinished)

    async def enqueue(self, *tasks: Task, id: str, delay: float = 0) -> bool:
        entries = [entry_for(replace(task, delay=task.delay + delay)) for task in tasks]
        is_new = await self._batches.write(id, partial(self.store, id=id, entries=entries))
        self.wake(entries)
        return is_new

    def store(self, connection: sa.Connection, id: str, entries: Sequence[Entry]) -> bool:
        """Enqueue within the caller's transaction."""
        for position, entry in enumerate(entries):
            task = Task.from_json(entry["task"])
            own_id = hashlib.sha256((task.once or f"{id}/{position}").encode()).hexdigest()[:24]
            options: EnqueueOptions = {
                "workflow_name": WORKFLOW,
                "app_version": APPLICATION_VERSION,
                "workflow_id": own_id,
                "workflow_id_reuse_policy": "reject",
                "queue_name": _lane(entry),
                "queue_partition_key": task.key or own_id,
                "attributes": {"installation": task.installation, "repository": task.repository},
            }
            if task.delay > 0:
                options["delay_seconds"] = task.delay
            try:
                self._client.enqueue_in_transaction(connection, options, entry)
            except DBOSWorkflowIDInUseError:
                if not task.once:
                    return False
            else:
                if not task.delay:
                    with self._expecting:
                        self._expected[_lane(entry)][own_id] = None
        return True

    def wake(self, entries: Sequence[Entry] | None = None) -> None:
        """Look for these tasks, or for any, without waiting for the next poll."""
        due = (_lane(each) for each in entries or () if not each["task"]["delay"])
        for lane in self._workers if entries is None else set(due):
            self._wake(lane)

    def running(self) -> set[str]:
        """The ids of the tasks that this process is working on."""
        return set(self._running.values())

    async def take_over(self, replicas: Sequence[str]) -> int:
        """Put back what these replicas had taken. Says how many tasks that was."""
        recovered = await DBOS.recover_workflows_async(list(replicas))
        self.wake()
        return len(recovered)

    async def put_back(self, claim: Claim) -> None:
        await DBOS.resume_workflows_async(
            [claim.id], queue_name=claim.lane, queue_partition_key=claim.key
        )

    async def entry(self, id: str) -> Entry | None:
        status = await DBOS.get_workflow_status_async(id)
        entry: Entry | None = status.input["args"][0] if status and status.input else None
        return entry

    async def delete(self, ids: Sequence[str]) -> None:
        await DBOS.delete_workflows_async(list(ids))

    def _began(self, lane: str) -> str:
        task, id = asyncio.current_task(), DBOS.workflow_id
        assert task is not None and id is not None
        self._running[task] = id
        with self._expecting:
            is_unexpected = self._expected[lane].pop(id, True) is True
        task.add_done_callback(partial(self._ended, lane, is_unexpected))
        return id

    def _ended(self, lane: str, was_unexpected: bool, task: asyncio.Task[Any]) -> None:
        """Its worker and its key are free now. A look is dear, so only if a task may be waiting."""
        del self._running[task]
        with self._expecting:
            if was_unexpected or self._expected[lane]:
                self._wake(lane)

    def _wake(self, lane: str) -> None:
        if self._is_working:
            DBOS.wake_queue(lane)

    async def _settle(self, id: str, entry: Entry, outcome: Outcome) -> None:
        # Not derived from `id`: if the task is repeated, what follows from it then is news.
        own_id = uuid.uuid4().hex

        def save(connection: sa.Connection) -> None:
            self.store(connection, own_id, outcome["enqueue"])
            if outcome["failure"]:
                failed.record(connection, id, entry["task"], outcome["failure"])

        # The one wait that holds a worker: without a database there is nowhere else to wait.
        async for trial in AsyncRetrying(
            retry=retry_if_exception_type(DatabaseUnavailable), wait=wait_random(0.5, 1.5)
        ):
            with trial:
                await self.database.run(save)
        self.wake(outcome["enqueue"])


def _lane(entry: Entry) -> str:
    return SCANS if entry["task"]["heavy"] else TASKS
