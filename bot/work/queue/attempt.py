"""One attempt at a task, and what is to happen next. Waiting is done in the queue, never here."""

import asyncio
import random
import time
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import structlog

from bot.github.errors import BadCredentials, RateLimited, Unavailable, Uninstalled
from bot.server.store.database import DatabaseUnavailable
from bot.work.metrics import Metrics
from bot.work.queue.sanitise import describe
from bot.work.queue.task import AtOnce, Handler, Task

LONGEST_BACKOFF = 600
ATTEMPTS_WITHOUT_HOPE = 4
"""For errors that waiting is not known to mend, though a race or a rolling upgrade may be why."""
# A refused key belongs here: a drifting clock and a key being rotated both look like one.
_OUTAGES = (Unavailable, DatabaseUnavailable, BadCredentials)

log = structlog.get_logger()


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryPolicy:
    timeout: float = 1800
    attempts: int = 40
    """Through an outage. With the default delay they last about five hours."""
    delay: float = 2
    """Before the second attempt; doubled for each further one."""


class Entry(TypedDict):
    """What the queue stores of a task. Later releases must go on reading this and Outcome."""

    task: dict[str, Any]
    failures: int


class Outcome(TypedDict):
    enqueue: list[Entry]
    failure: str | None
    """Why the task failed for good."""


def entry_for(task: Task, failures: int = 0) -> Entry:
    return {"task": task.to_json(), "failures": failures}


def log_context(task: Task) -> dict[str, Any]:
    return {
        "delivery": task.delivery,
        "installation": task.installation,
        "repository": task.repository,
        "run": task.run,
        "task": task.kind,
    }


class Attempts:
    def __init__(self, handler: Handler, policy: RetryPolicy, metrics: Metrics) -> None:
        self._handler = handler
        self._policy = policy
        self._metrics = metrics

    async def make(self, entry: Entry) -> Outcome:
        """Never raises, as the queue would store the exception and whatever it quotes."""
        return await self._make(Task.from_json(entry["task"]), entry["failures"], self._handler)

    async def _make(self, task: Task, failures: int, handler: Handler) -> Outcome:
        started, at_once = time.monotonic(), []
        with structlog.contextvars.bound_contextvars(**log_context(task)):
            try:
                async with asyncio.timeout(self._policy.timeout):
                    follow_ups = await handler(task)
                at_once = [each for each in follow_ups if isinstance(each, AtOnce)]
                entries = [entry_for(e.following(task)) for e in follow_ups if isinstance(e, Task)]
            except Exception as error:
                name, outcome = self._after(_foremost(error), task, failures)
            else:
                name, outcome = "done", Outcome(enqueue=entries, failure=None)
                log.info("task done", seconds=round(time.monotonic() - started, 3))
        self._metrics.tasks.labels(task.kind, name).inc()
        self._metrics.task_seconds.labels(task.kind).observe(time.monotonic() - started)
        attempts = (self._make(each.task.following(task), 0, each.handler) for each in at_once)
        for other in await asyncio.gather(*attempts):
            outcome["enqueue"] += other["enqueue"]
            # Running this task again brings the follow-up back too.
            outcome["failure"] = outcome["failure"] or other["failure"]
        return outcome

    def _after(self, error: BaseException, task: Task, failures: int) -> tuple[str, Outcome]:
        self._metrics.error(error)
        if isinstance(error, Uninstalled):
            log.info("task dropped", reason=describe(error))
            return "dropped", Outcome(enqueue=[], failure=None)
        if isinstance(error, RateLimited):
            # Not the task's fault, so not counted. Spread out, lest all return in one instant.
            delay = max(error.seconds, 0) * random.uniform(1, 1.1)
            log.info("task postponed", reason=describe(error), seconds=round(delay, 1))
            return "postponed", _again(task, delay, failures)

        is_outage = isinstance(error, _OUTAGES)
        facts = {"reason": describe(error), "exc_info": None if is_outage else error}
        allowed = self._policy.attempts
        if failures + 1 >= (allowed if is_outage else min(allowed, ATTEMPTS_WITHOUT_HOPE)):
            log.error("task failed for good", **facts)
            return "failed", Outcome(enqueue=[], failure=describe(error))
        delay = min(self._policy.delay * 2 ** min(failures, 30), LONGEST_BACKOFF)
        delay *= random.uniform(0.8, 1.2)
        if isinstance(error, Unavailable):
            delay = max(delay, min(error.seconds, LONGEST_BACKOFF))
        log.warning("task will be tried again", seconds=round(delay, 1), **facts)
        return "retried", _again(task, delay, failures + 1)


def _again(task: Task, delay: float, failures: int) -> Outcome:
    return Outcome(
        enqueue=[entry_for(replace(task, delay=delay, once=None), failures)], failure=None
    )


def _foremost(error: BaseException) -> BaseException:
    """Of the errors that a task group raised together, the one that decides what happens next."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    errors = [_foremost(each) for each in error.exceptions]
    kinds = (Uninstalled, RateLimited, *_OUTAGES)
    ranked = (each for kind in kinds for each in errors if isinstance(each, kind))
    return next(ranked, errors[0])
