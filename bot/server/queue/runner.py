"""Running a task once, and deciding what happens next. A task waits for a retry in the queue."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import structlog

from bot.github.errors import BadCredentials, RateLimited, Unavailable, Uninstalled
from bot.server.metrics import Metrics
from bot.server.sanitise import describe_error
from bot.server.store.database import DatabaseUnavailable
from bot.server.store.turns import SubjectBusy
from bot.triage.tasks import AttemptTask, Origin, Task

LONGEST_BACKOFF = 600
ATTEMPTS_WITHOUT_OUTAGE = 4
"""For errors that waiting is not known to mend, though a race or a rolling upgrade may be why."""
# A refused key counts as an outage, because a drifting clock and a key rotation both cause one.
_OUTAGES = (Unavailable, DatabaseUnavailable, BadCredentials)

log = structlog.get_logger()

Handler = Callable[[Task], Awaitable[Sequence[Task]]]
"""A function that does any task, and returns the tasks that follow from it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    timeout: float = 1800
    attempts: int = 40
    """During an outage. With the default delay they last about five hours."""
    delay: float = 2
    """Seconds before the second attempt. It doubles for each further one."""


class TaskResult(NamedTuple):
    outcome: str
    """A label for the metrics: done, postponed, retried, dropped or failed."""
    to_queue: Sequence[Task] = ()
    """The follow-ups, or the task itself if it is to be tried again."""
    failure: str | None = None
    """Why the task failed for good."""


def with_origin(task: Task, origin: Origin) -> Task:
    """Tie a task to the delivery that led to it. An analysis is logged under its own run."""
    if isinstance(task, AttemptTask):
        origin = replace(origin, run=task.run)
    return task.but(origin=origin)


def log_context(task: Task) -> dict[str, Any]:
    return {
        "delivery": task.origin.delivery,
        "installation": task.origin.installation,
        "repository": task.origin.repository or None,
        "run": task.origin.run,
        "task": task.kind,
    }


class TaskRunner:
    def __init__(self, handler: Handler, policy: RetryPolicy, metrics: Metrics) -> None:
        self._handler = handler
        self._policy = policy
        self._metrics = metrics

    async def run(self, task: Task) -> TaskResult:
        """Attempt a task, and then those of its follow-ups that skip the queue.

        Those are stored only if they have to be tried again. If the server dies meanwhile, the task
        is repeated and makes them again. Nothing is raised, since the queue would store the
        exception and all that it quotes.
        """
        result = await self._attempt(task)
        to_queue = [follow_up for follow_up in result.to_queue if not follow_up.skips_queue]
        immediate = [follow_up for follow_up in result.to_queue if follow_up.skips_queue]
        failure = result.failure
        for later in await asyncio.gather(*map(self.run, immediate)):
            to_queue += later.to_queue
            failure = failure or later.failure
        return TaskResult(result.outcome, to_queue, failure)

    async def _attempt(self, task: Task) -> TaskResult:
        started = time.monotonic()
        with structlog.contextvars.bound_contextvars(**log_context(task)):
            try:
                async with asyncio.timeout(self._policy.timeout):
                    follow_ups = await self._handler(task)
            except SubjectBusy:
                return TaskResult("postponed", [_for_the_queue(task)])
            except Exception as error:
                result = self._after_error(_deciding_error(error), task)
            else:
                log.info("task done", seconds=round(time.monotonic() - started, 3))
                tied = [with_origin(follow_up, task.origin) for follow_up in follow_ups]
                result = TaskResult("done", [new.but(failures=0) for new in tied])
        self._metrics.tasks.labels(task.kind, result.outcome).inc()
        self._metrics.task_seconds.labels(task.kind).observe(time.monotonic() - started)
        return result

    def _after_error(self, error: BaseException, task: Task) -> TaskResult:
        self._metrics.record_error(error)
        if isinstance(error, Uninstalled):
            log.info("task dropped", reason=describe_error(error))
            return TaskResult("dropped")
        if isinstance(error, RateLimited):
            # This uses up no attempt. The delays differ, so that not all tasks return at once.
            delay = max(error.seconds, 0) * random.uniform(1, 1.1)
            log.info("task postponed", reason=describe_error(error), seconds=round(delay, 1))
            return TaskResult("postponed", [_for_the_queue(task, delay)])

        is_outage = isinstance(error, _OUTAGES)
        details = {"reason": describe_error(error), "exc_info": None if is_outage else error}
        allowed = self._policy.attempts
        if not is_outage:
            allowed = min(allowed, ATTEMPTS_WITHOUT_OUTAGE)
        if task.failures + 1 >= allowed:
            log.error("task failed for good", **details)
            return TaskResult("failed", failure=describe_error(error))

        delay = min(self._policy.delay * 2 ** min(task.failures, 30), LONGEST_BACKOFF)
        delay *= random.uniform(0.8, 1.2)
        if isinstance(error, Unavailable):
            delay = max(delay, min(error.seconds, LONGEST_BACKOFF))
        log.warning("task will be tried again", seconds=round(delay, 1), **details)
        retry = _for_the_queue(task, delay).but(failures=task.failures + 1)
        return TaskResult("retried", [retry])


def _for_the_queue(task: Task, delay: float = 0) -> Task:
    return task.but(delay=delay, skips_queue=False)


def _deciding_error(error: BaseException) -> BaseException:
    """Of the errors that a task group raised together, return the one that decides what is next."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    errors = [_deciding_error(member) for member in error.exceptions]
    for kind in (Uninstalled, RateLimited, *_OUTAGES):
        for member in errors:
            if isinstance(member, kind):
                return member
    return errors[0]
