"""Doing work that writes to GitHub within a turn at its subject."""

import asyncio
from contextlib import suppress

from bot.github import RateLimited
from bot.server.store.database import DatabaseUnavailable
from bot.server.store.turns import Turn, Turns
from bot.triage.context import Context
from bot.triage.perform import perform
from bot.triage.work import PublishCheck, PublishComment, Work

SECOND_LOOK_SECONDS = 15
"""Longer than GitHub works on a request, so that a write whose answer was lost has landed."""
RENEWALS_PER_TURN = 6
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


def publishes(work: Work) -> bool:
    return isinstance(work, PublishComment | PublishCheck)


async def write(work: Work, context: Context, turns: Turns, turn: Turn | None = None) -> list[Work]:
    """In this turn, or the next. It is done again if another writer may have got in its way."""
    if turn is None:
        # A task that has to wait for the write limit goes back to the queue without a turn.
        with context.github.room_to_write():
            turn = await _next_turn(turns, work)
    renewing = asyncio.create_task(_keep_renewing(turns, turn))
    try:
        with context.github.room_to_write():
            follow_ups = await perform(work, context)
    except BaseException as error:
        # Behind a rate limit no write is left on its way.
        is_finished = isinstance(error, RateLimited) and not turn.follows_unfinished
        with suppress(DatabaseUnavailable):
            await turns.end(turn, finished=is_finished)
        raise
    finally:
        renewing.cancel()
    if not await turns.end(turn):
        return [*follow_ups, work]
    second_look = [work.but(delay=SECOND_LOOK_SECONDS)] if turn.follows_unfinished else []
    return [*follow_ups, *second_look]


async def _next_turn(turns: Turns, work: Work) -> Turn:
    """The queue runs a subject's tasks one at a time, so only one ever waits here."""
    pause = _FIRST_PAUSE
    while not (begun := await turns.begin([work.subject], numbered=publishes(work))):
        await asyncio.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return begun[work.subject]


async def _keep_renewing(turns: Turns, turn: Turn) -> None:
    while True:
        await asyncio.sleep(turns.seconds / RENEWALS_PER_TURN)
        with suppress(DatabaseUnavailable):
            await turns.renew(turn)
