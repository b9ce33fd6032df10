"""Publish: bring a pull request's comment in line with what is known about its current head.

Nothing is taken from the event that asked for it, so doing it twice, or late, is harmless.
"""

import asyncio
from dataclasses import replace

from bot.github import Pull
from bot.report.compose.commit import build_report
from bot.report.grouping import is_red
from bot.report.markdown.comment import MARKER, SWITCHED_OFF, is_report, render_comment
from bot.report.markdown.marker import note_above
from bot.report.state import CommitState
from bot.triage.context import Context
from bot.triage.records import PullRecord, RunRecord
from bot.triage.state.facts import load_facts
from bot.triage.state.head import head_of
from bot.triage.state.survey import Survey, survey
from bot.triage.work import PublishComment, Work
from bot.triage.writing.comments import edit, keep_one, own_comments, says
from bot.triage.writing.handover import take_over
from bot.triage.writing.review import suggest


async def publish_comment(work: PublishComment, context: Context) -> list[Work]:
    config = (await context.settings()).config
    pull = await context.github.pull(work.pull)
    if not pull.is_open:
        return []
    state = await survey(context, pull, to_report=True)
    memory = await context.pulls.get(pull.number)
    follow_ups = state.missing_analyses()
    if config.comment and (config.drafts or not pull.draft):
        follow_ups += await _write(work, context, state, pull, memory)
    elif memory.commented:
        await _retire(context, pull)
    return follow_ups


async def _retire(context: Context, pull: Pull) -> None:
    """A report that is no longer kept up to date would go on showing old failures."""
    for comment in await own_comments(context, pull.number, is_report):
        body = note_above(MARKER, comment.body) + SWITCHED_OFF
        if not says(comment, body):
            await edit(context, comment, body)


async def _write(
    work: PublishComment, context: Context, state: Survey, pull: Pull, memory: PullRecord
) -> list[Work]:
    """Returns the work that would add to the comment, if there is one."""
    reports = [each for each in await context.github.comments(pull.number) if is_report(each.body)]
    own = [each for each in reports if await context.writer.wrote(each)]
    comment = await keep_one(context, own)
    failures = {name for run in state.failures for name in _failures_of(run)}
    # Whoever deleted the comment does not want it back for the failures that it showed.
    untold = (name for name in failures - memory.told if name.partition("/")[0] not in memory.told)
    is_news = any(untold) and not memory.muted
    if comment is None and not is_news:
        return []

    facts = await load_facts(context, state, earlier_sha=memory.red_sha)
    head = replace(await asyncio.to_thread(head_of, facts), muted=memory.muted)
    follow_ups = work.later() if head.partial else []
    for extension in context.extensions:
        head, more = await extension.add_to(head, pull.number, context)
        follow_ups += more
    posted = comment.body if comment else ""
    if (postscript := await context.postscripts.for_comment(posted, facts, head)) is None:
        return follow_ups
    note = note_above(MARKER, posted)
    body = await asyncio.to_thread(
        lambda: render_comment(build_report(head), above=note, below=postscript)
    )
    if comment is None or not says(comment, body):
        if comment is None or not await edit(context, comment, body):
            if not (is_news and is_red(head)):
                return []
            await context.github.create_comment(pull.number, body)
        context.listener.commented()
    await take_over(context, head.sha, [each for each in reports if each not in own])
    await context.pulls.commented(
        pull.number,
        head_repository_id=pull.head_repository_id,
        branch=pull.head_ref,
        red_sha=_still_red(head),
        told=memory.told if memory.muted else failures,
    )
    if state.settings.config.suggestions and facts.inspected.diff and not memory.muted:
        await suggest(context, pull.number, head, facts.inspected.diff)
    return follow_ups


def _failures_of(run: RunRecord) -> set[str]:
    """For `PullRecord.told`: the attempt, and each cause that its jobs have shown so far."""
    causes = {""}
    for job in (job for job in run.failed_jobs if job.unread != "waiting" and not job.is_gate):
        causes |= {finding.fingerprint for finding in job.comparable} or {str(job.id)}
    return {f"{run.id}.{run.attempt}/{cause}" for cause in causes}


def _still_red(head: CommitState) -> str | None:
    """The commit whose failures have yet to be made good."""
    if is_red(head):
        return head.sha
    passed = {run.workflow for run in head.runs if run.status == "passed"}
    if head.earlier and any(run.workflow not in passed for run in head.earlier.runs):
        return head.earlier.sha
    return None
