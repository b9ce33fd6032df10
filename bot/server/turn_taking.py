"""Doing a task that writes to GitHub while no other task writes to the same subject."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from bot.github import RateLimited
from bot.server.store.database import DatabaseUnavailable
from bot.server.store.turns import SubjectBusy, Turn, Turns
from bot.triage.context import Context
from bot.triage.perform import perform
from bot.triage.tasks import Task

RENEWALS_PER_TURN = 6
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


async def perform_in_turn(
    task: Task, context: Context, turns: Turns, second_look_seconds: float
) -> list[Task]:
    """Do a task within a turn at its subject, and return the tasks that follow from it.

    A publishing task is among its own follow-ups, to be done again, if another task's write may
    have crossed its own. Raises SubjectBusy if the task has skipped the queue and the subject is
    taken.
    """
    # A task that has to wait for the write limit goes back to the queue before it takes a turn.
    with context.github.hold_write_slot():
        turn = await _take_turn(turns, task)
        task = task.but(skips_queue=False)  # If it has to be done again, it is queued.
        if task.publishes:
            context = replace(context, shares_reads_since=time.monotonic())
        renewing = asyncio.create_task(_keep_renewing(turns, turn))
        try:
            follow_ups = await perform(task, context)
        except BaseException as error:
            # A rate-limited write was refused. After other errors, such as a timeout, GitHub may
            # still apply the write.
            is_settled = isinstance(error, RateLimited) and not turn.follows_unfinished
            with suppress(DatabaseUnavailable):
                await turns.end(turn, finished=task.publishes and is_settled)
            raise
        finally:
            renewing.cancel()

    was_alone = await turns.end(turn, finished=task.publishes)
    if task.publishes and not was_alone:
        return [*follow_ups, task]
    if task.publishes and turn.follows_unfinished:
        return [*follow_ups, task.but(delay=second_look_seconds)]
    return follow_ups


async def _take_turn(turns: Turns, task: Task) -> Turn:
    """Wait for a turn. The queue runs a subject's tasks one at a time, so only one waits here."""
    pause = _FIRST_PAUSE
    while (turn := await turns.begin(task.subject, publishes=task.publishes)) is None:
        if task.skips_queue:
            raise SubjectBusy
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return turn


async def _keep_renewing(turns: Turns, turn: Turn) -> None:
    while True:
        await asyncio.sleep(turns.seconds / RENEWALS_PER_TURN)
        with suppress(DatabaseUnavailable):
            await turns.renew(turn)
