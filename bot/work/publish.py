"""Publish: bring a pull request's comment in line with what is known about its current head.

Nothing is taken from the event that asked for it, so doing it twice, or late, is harmless.
"""

import asyncio
from dataclasses import replace

from bot.github import Pull
from bot.report.causes import is_red
from bot.report.comment import SWITCHED_OFF, is_report, render_comment
from bot.report.state import Head
from bot.store.records import PullRecord
from bot.work.comments import edit, keep_one, own_comments, says
from bot.work.context import Context
from bot.work.queue import Task
from bot.work.survey import Survey, survey
from bot.work.tasks import PublishComment


async def publish_comment(work: PublishComment, context: Context) -> list[Task]:
    config = (await context.settings()).config
    pull = await context.github.pull(work.pull)
    if not pull.is_open:
        return []
    state = await survey(context, pull, to_report=True)
    memory = await context.pulls.get(pull.number)
    follow_ups = state.missing_analyses()
    if config.comment and (config.drafts or not pull.draft):
        head = await _write(state, pull, memory)
        if head and head.partial:
            follow_ups += work.later(context.target)
    elif memory.commented:
        await _retire(context, pull)
    return follow_ups


async def _retire(context: Context, pull: Pull) -> None:
    """A report that is no longer kept up to date would go on showing old failures."""
    for comment in await own_comments(context, pull.number, is_report):
        if not says(comment, SWITCHED_OFF):
            await edit(context, comment, SWITCHED_OFF)


async def _write(state: Survey, pull: Pull, memory: PullRecord) -> Head | None:
    """Returns what the comment shows, if there is one."""
    context = state.context
    comment = await keep_one(context, await own_comments(context, pull.number, is_report))
    failures = {f"{run.id}.{run.attempt}" for run in state.failures}
    # Whoever deleted the comment does not want it back for the failures that it showed.
    is_news = bool(failures - memory.told) and not memory.muted
    if comment is None and not is_news:
        return None

    head = replace(await state.head(earlier_sha=memory.red_sha), muted=memory.muted)
    body = await asyncio.to_thread(render_comment, head)
    if comment is None or not says(comment, body):
        if comment is None or not await edit(context, comment, body):
            if not (is_news and is_red(head)):
                return None
            await context.github.create_comment(pull.number, body)
        context.services.metrics.commented(context.received_at)
    await context.pulls.commented(
        pull.number,
        head_repository_id=pull.head_repository_id,
        branch=pull.head_ref,
        red_sha=_still_red(head),
        told=memory.told if memory.muted else failures,
    )
    return head


def _still_red(head: Head) -> str | None:
    """The commit whose failures have yet to be made good."""
    if is_red(head):
        return head.sha
    passed = {run.workflow for run in head.runs if run.status == "passed"}
    if head.earlier and any(run.workflow not in passed for run in head.earlier.runs):
        return head.earlier.sha
    return None
