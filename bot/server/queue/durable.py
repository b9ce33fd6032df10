"""The queue on dbos: one workflow, whatever the task.

What is queued outlives releases, so the application version and the names below must never change.
The workflow has no steps: a task may be repeated whole, and each step would cost two transactions.
"""

import asyncio
import hashlib
import threading
import time
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import sqlalchemy as sa
from cachetools import TTLCache
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from dbos._error import DBOSWorkflowIDInUseError
from tenacity import AsyncRetrying, retry_if_exception_type, wait_random

from bot.server.delays import ServerDelays
from bot.server.queue.batching import BatchWriter
from bot.server.queue.ledger import Claim
from bot.server.queue.placement import SCANS, TASKS, lane_of, partition_of
from bot.server.queue.runner import TaskResult, TaskRunner
from bot.server.queue.stored import StoredTask, from_json, to_json
from bot.server.store import failed
from bot.server.store.database import Database, DatabaseUnavailable, raising_unavailable
from bot.server.store.migrate import raising_refused
from bot.triage.tasks import Task

APPLICATION = "whyred"
APPLICATION_VERSION = "1"
WORKFLOW = "task"
MAX_CRASHES = 10
"""If the server dies this often while a task runs, the task is taken to be the cause."""
DEDUPLICATION_SECONDS = 60


class DurableQueue:
    """The App's queue. dbos is a process-wide singleton, so a process runs one at a time."""

    def __init__(
        self,
        database: Database,
        task_types: Iterable[type[Task]],
        *,
        workers: int = 16,
        scan_workers: int = 16,
        delays: ServerDelays = ServerDelays(),
    ) -> None:
        self.database = database
        # On SQLite there is one server, and dbos resumes at launch what its name left running.
        self.replica = "local" if database.is_sqlite else uuid.uuid4().hex
        self._task_types = {task_type.kind: task_type for task_type in task_types}
        self._workers = {TASKS: workers, SCANS: scan_workers}
        self._delays = delays
        self._running: dict[asyncio.Task[Any], str] = {}
        self._expected: dict[str, TTLCache[str, None]] = {
            lane: TTLCache(10_000, 60) for lane in self._workers
        }
        """For each lane, the due tasks that this process has stored and has not seen begin."""
        self._expected_lock = threading.Lock()
        self._is_working = False
        self._batches = BatchWriter(database)
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def prepare(self) -> None:
        """Make or migrate the queue's tables, so that tasks can be enqueued. This blocks."""
        with raising_refused(self.database), raising_unavailable():
            DBOS.migrate(self.database.url.render_as_string(hide_password=False))
            # This comes before the launch, because dbos looks for new queues only once a second.
            for lane, workers in self._workers.items():
                self._client.register_queue(
                    lane,
                    partition_concurrency=1 if lane == TASKS else None,
                    partition_worker_concurrency=max(1, workers // 2) if lane == SCANS else None,
                    worker_concurrency=workers,
                    polling_interval_sec=self._delays.queue_poll,
                )

    def start(self, runner: TaskRunner) -> None:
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

        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MAX_CRASHES)
        async def workflow(stored: Any) -> None:
            task = self.read(stored)
            id = self._note_start(lane_of(task))
            result = await runner.run(task)
            if result.to_queue or result.failure:
                await self._save_result(id, stored, result)

        self._is_working = True
        with raising_unavailable():
            DBOS.launch()
        self.wake()

    async def stop(self, grace: float, *, thread_timeout: float = 60) -> int:
        """Take no more tasks, give the running ones `grace` seconds, and count those cut short.

        They stay in the queue. `thread_timeout` limits the wait for dbos's threads, which do not
        end while the database is away.
        """
        if not self._is_working:
            return 0
        self._is_working = False
        loop = asyncio.get_running_loop()
        seconds = max(1, round(grace)) if self._running else 0
        destroy = partial(
            DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=seconds
        )
        # dbos has made the loop's default executor its own, and is about to close it.
        threads = ThreadPoolExecutor()
        destroyed = loop.run_in_executor(threads, destroy)
        await asyncio.wait([destroyed], timeout=seconds + thread_timeout)
        loop.set_default_executor(threads)
        unfinished = list(self._running)
        for task in unfinished:
            task.cancel()
        if unfinished:
            await asyncio.wait(unfinished, timeout=1)
        return len(unfinished)

    async def enqueue(self, *tasks: Task, id: str) -> bool:
        """Store all the tasks or none. If the id was used before, store none and return False."""
        is_new = await self._batches.write(id, partial(self.store, id=id, tasks=tasks))
        self.wake(tasks)
        return is_new

    def store(self, connection: sa.Connection, id: str, tasks: Sequence[Task]) -> bool:
        """Enqueue within the caller's transaction."""
        for position, task in enumerate(tasks):
            shared_name, delay = self._shared_name_and_delay(task)
            name = shared_name or f"{id}/{position}"
            task_id = hashlib.sha256(name.encode()).hexdigest()[:24]
            stored = to_json(task)
            options: EnqueueOptions = {
                "workflow_name": WORKFLOW,
                "app_version": APPLICATION_VERSION,
                "workflow_id": task_id,
                "workflow_id_reuse_policy": "reject",
                "queue_name": lane_of(task),
                "queue_partition_key": partition_of(task),
                "attributes": {key: stored["task"][key] for key in ("installation", "repository")},
            }
            if delay > 0:
                options["delay_seconds"] = delay
            try:
                self._client.enqueue_in_transaction(connection, options, stored)
            except DBOSWorkflowIDInUseError:
                if not shared_name:
                    return False
            else:
                if not delay:
                    with self._expected_lock:
                        self._expected[lane_of(task)][task_id] = None
        return True

    def read(self, stored: StoredTask) -> Task:
        return from_json(stored, self._task_types)

    def wake(self, tasks: Sequence[Task] | None = None) -> None:
        """Look for these tasks, or for any, without waiting for the next poll."""
        lanes = set(self._workers)
        if tasks is not None:
            lanes = {lane_of(task) for task in tasks if not (task.delay or task.batched)}
        for lane in lanes:
            self._wake_lane(lane)

    def running(self) -> set[str]:
        """Return the ids of the tasks that this process is working on."""
        return set(self._running.values())

    async def take_over(self, replicas: Sequence[str]) -> int:
        """Put back the tasks that these replicas had taken, and count them."""
        recovered = await DBOS.recover_workflows_async(list(replicas))
        self.wake()
        return len(recovered)

    async def put_back(self, claim: Claim) -> None:
        await DBOS.resume_workflows_async(
            [claim.id], queue_name=claim.lane, queue_partition_key=claim.partition
        )

    async def stored_task(self, id: str) -> StoredTask | None:
        status = await DBOS.get_workflow_status_async(id)
        stored: StoredTask | None = status.input["args"][0] if status and status.input else None
        return stored

    async def delete(self, ids: Sequence[str]) -> None:
        await DBOS.delete_workflows_async(list(ids))

    def _shared_name_and_delay(self, task: Task) -> tuple[str | None, float]:
        """Name equal tasks alike for a while, if only the first of them is to be stored."""
        repository = task.origin.repository_id
        if task.batched:
            window, elapsed = divmod(time.time(), self._delays.batch_window)
            return f"{repository}/{task.subject}/{window:.0f}", self._delays.batch_window - elapsed
        if task.deduplicated:
            window = time.time() // DEDUPLICATION_SECONDS
            return f"{repository}/{task.kind}/{task.model_dump_json()}/{window}", task.delay
        return None, task.delay

    def _note_start(self, lane: str) -> str:
        """Record that the current workflow runs in this process, and return its id."""
        asyncio_task, id = asyncio.current_task(), DBOS.workflow_id
        assert asyncio_task is not None and id is not None
        self._running[asyncio_task] = id
        with self._expected_lock:
            was_expected = id in self._expected[lane]
            self._expected[lane].pop(id, None)
        asyncio_task.add_done_callback(partial(self._note_end, lane, was_expected))
        return id

    def _note_end(self, lane: str, was_expected: bool, asyncio_task: asyncio.Task[Any]) -> None:
        """Polling is expensive; wake the queue only if a task may be waiting.

        A task that this process did not expect is a sign of a backlog from elsewhere.
        """
        del self._running[asyncio_task]
        with self._expected_lock:
            if not was_expected or self._expected[lane]:
                self._wake_lane(lane)

    def _wake_lane(self, lane: str) -> None:
        if self._is_working:
            DBOS.wake_queue(lane)

    async def _save_result(self, id: str, stored: StoredTask, result: TaskResult) -> None:
        # The follow-ups get a new id each time, since a repeated task may have new ones.
        follow_up_id = uuid.uuid4().hex

        def save(connection: sa.Connection) -> None:
            self.store(connection, follow_up_id, result.to_queue)
            if result.failure:
                failed.record(connection, id, stored["task"], result.failure)

        # This wait holds a worker, because without a database there is no queue to wait in.
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(DatabaseUnavailable),
            wait=wait_random(self._delays.queue_poll, 3 * self._delays.queue_poll),
        )
        await retrying(self.database.run, save)
        self.wake(result.to_queue)
