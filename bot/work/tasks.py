"""Work as the queue stores it, and in which of the queue's partitions it waits."""

import time
import zlib
from dataclasses import dataclass

from bot.triage.work import Analyse, PullWork, Work
from bot.work.queue import Task

SLOTS = 3
"""An installation's partitions for each of: pull requests, commits and runs that passed.

A partition runs one task at a time, and the queue picks among partitions at random. So one subject
is written by one task at a time, and no backlog gives an installation more chances than these.
"""
GATHER_SECONDS = 10
ONCE_SECONDS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """A repository, and the installation through which it is reached."""

    installation: int
    id: int
    name: str


def task_for(work: Work, target: Target) -> Task:
    heavy = isinstance(work, Analyse) and not work.passed
    delay, once = work.delay, None
    if work.gathered:
        window, past = divmod(time.time(), GATHER_SECONDS)
        delay, once = GATHER_SECONDS - past, f"{target.id}/{work.subject}/{window:.0f}"
    elif work.once:
        once = f"{target.id}/{work!r}/{time.time() // ONCE_SECONDS}"
    return Task(
        kind=work.kind,
        args={"repository_id": target.id, **work.model_dump(exclude_defaults=True)},
        key=f"{target.installation}" if heavy else f"{target.installation}/{_slot(work, target)}",
        heavy=heavy,
        delay=delay,
        once=once,
        installation=target.installation,
        repository=target.name,
        run=work.run if isinstance(work, Analyse) else None,
    )


def _slot(work: Work, target: Target) -> str:
    kind, _, name = work.subject.partition("/")
    number = work.pull if isinstance(work, PullWork) else zlib.crc32(name.encode())
    return f"{kind}/{(target.id + number) % SLOTS}"
