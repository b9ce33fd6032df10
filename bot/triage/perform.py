"""From a piece of work to the code that does it.

Any of it may be killed halfway, done twice, or overlap itself in another process. So each piece
reads the present state before it writes, and whatever it writes it can write again.
"""

import asyncio
import time
from collections.abc import Sequence

from bot.triage.analysis.analyse import analyse
from bot.triage.commands import obey, recheck
from bot.triage.context import Context
from bot.triage.extension import Extension, Use
from bot.triage.forgetting import forget, spread_forget
from bot.triage.work import (
    Analyse,
    BlankChecks,
    CompleteSuite,
    Forget,
    Obey,
    PublishCheck,
    PublishComment,
    Recheck,
    SpreadForget,
    Work,
)
from bot.triage.writing.checks import blank_checks, complete_suite, publish_check
from bot.triage.writing.publish import publish_comment

_USES: dict[type[Work], Use] = {
    Analyse: analyse,
    PublishComment: publish_comment,
    PublishCheck: publish_check,
    CompleteSuite: complete_suite,
    BlankChecks: blank_checks,
    Recheck: recheck,
    Obey: obey,
    SpreadForget: spread_forget,
    Forget: forget,
}


def uses(extensions: Sequence[Extension]) -> dict[type[Work], Use]:
    return _USES | {work: use for each in extensions for work, use in each.uses().items()}


async def perform(work: Work, context: Context) -> list[Work]:
    """Do it, and return the work that follows from it. Raises GitHubError."""
    follow_ups = await uses(context.extensions)[type(work)](work, context)
    for extension in context.extensions:
        follow_ups = [*follow_ups, *await extension.after(work, context)]
    return follow_ups


async def finish(context: Context, *work: Work, patience: float = 0) -> None:
    """Do these and all that follows, with no queue. What waits longer than `patience` is dropped.

    Analyses go before publishing, so that a report is written once.
    """
    due: dict[Work, float] = {}
    follow_ups = list(work)
    while True:
        for each in (each for each in follow_ups if each.delay <= patience):
            due.setdefault(
                each.but(delay=0, gathered=False, once=False),
                each.delay and time.monotonic() + each.delay,
            )
        if not due:
            return
        first = min(due, key=lambda each: (due[each], not isinstance(each, Analyse)))
        if moment := due.pop(first):
            await asyncio.sleep(max(0, moment - time.monotonic()))
            context.github.refresh()
        follow_ups = await perform(first, context)
