"""Bringing a pull request's comment in line with what is known about its current head.

Nothing is taken from the event that asked for it, so doing it twice, or late, is harmless.
"""

from dataclasses import replace

from bot.github import Comment, Pull
from bot.report.compose.commit import build_report
from bot.report.grouping import is_red
from bot.report.markdown.comment import MARKER, SWITCHED_OFF, is_report, render_comment
from bot.report.markdown.marker import note_above
from bot.report.state import CommitState
from bot.triage.concurrency import in_thread_if_large
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.handover import delete_action_comments
from bot.triage.publish.own_comments import edit_comment, has_body, keep_oldest, own_comments
from bot.triage.publish.review import post_suggestions
from bot.triage.records import PullRecord, RunRecord
from bot.triage.state.survey import Survey
from bot.triage.tasks import PublishComment, Task


async def publish_comment(task: PublishComment, context: Context) -> list[Task]:
    config = (await context.load_config()).config
    pull = await context.github.pull(task.pull)
    if not pull.is_open:
        return []
    history = await context.store.pull(pull.number)
    survey = await load_survey(context, pull, to_report=True)
    follow_ups = survey.missing_analyses()
    if config.comment and (config.drafts or not pull.draft):
        follow_ups += await _update_report(task, context, survey, pull, history)
    elif history.commented:
        await _switch_off(context, pull)
    return follow_ups


async def _update_report(
    task: PublishComment, context: Context, survey: Survey, pull: Pull, history: PullRecord
) -> list[Task]:
    """Write the report, and return the tasks that may add to it."""
    comments = await context.github.comments(pull.number)
    marked = [comment for comment in comments if is_report(comment.body)]
    ours = [comment for comment in marked if await context.writer.wrote(comment)]
    posted = await keep_oldest(context, ours)
    failures = {key for run in survey.failures for key in _failure_keys(run)}
    # Whoever deleted the comment does not want it back for the failures that it showed.
    has_news = not history.muted and _has_unreported(failures, history)
    if posted is None and not has_news:
        return []

    report = await load_report(context, survey, earlier_sha=history.red_sha)
    commit = replace(report.commit, muted=history.muted)
    follow_ups = task.again_after(context.delays.ask_again) if commit.partial else []
    follow_ups += report.retries_due
    for extension in context.extensions:
        commit, more_tasks = await extension.add_to(commit, pull.number, context)
        follow_ups += more_tasks

    posted_body = posted.body if posted else ""
    postscript = await context.postscripts.for_comment(posted_body, replace(report, commit=commit))
    if postscript is None:
        return follow_ups
    note = note_above(MARKER, posted_body)
    body = await in_thread_if_large(
        lambda: render_comment(build_report(commit), above=note, below=postscript), report.size
    )
    if not await _write(context, pull, posted, body, may_create=has_news and is_red(commit)):
        return []

    await delete_action_comments(
        context, commit.sha, [comment for comment in marked if comment not in ours]
    )
    await context.store.save_comment(
        pull.number,
        head_repository_id=pull.head_repository_id,
        branch=pull.head_ref,
        red_sha=_last_red_commit(commit),
        told=history.told if history.muted else failures,
    )
    if survey.loaded_config.config.suggestions and report.diff and not history.muted:
        await post_suggestions(context, pull.number, commit, report.diff)
    return follow_ups


async def _write(
    context: Context, pull: Pull, posted: Comment | None, body: str, *, may_create: bool
) -> bool:
    """Edit or create the comment, and tell whether the pull request now has one."""
    if posted and has_body(posted, body):
        return True
    was_edited = posted is not None and await edit_comment(context, posted, body)
    if not was_edited:
        if not may_create:
            return False
        await context.github.create_comment(pull.number, body)
    context.listener.commented()
    return True


async def _switch_off(context: Context, pull: Pull) -> None:
    """Empty a report that is no longer kept up to date, or it would go on showing old failures."""
    for comment in await own_comments(context, pull.number, is_report):
        body = note_above(MARKER, comment.body) + SWITCHED_OFF
        if not has_body(comment, body):
            await edit_comment(context, comment, body)


def _failure_keys(run: RunRecord) -> set[str]:
    """Return the keys for `PullRecord.told`: one for the attempt, and one for each cause so far."""
    causes = {""}
    for job in run.failed_jobs:
        if job.unread != "waiting" and not job.is_gate:
            causes |= {finding.fingerprint for finding in job.comparable_findings} or {str(job.id)}
    return {f"{run.id}.{run.attempt}/{cause}" for cause in causes}


def _has_unreported(failures: set[str], history: PullRecord) -> bool:
    """Tell whether any failure is new. A stored key with no slash stands for a whole attempt."""
    return any(key.partition("/")[0] not in history.told for key in failures - history.told)


def _last_red_commit(commit: CommitState) -> str | None:
    """Return the commit whose failures have not been mended yet, if there is one."""
    if is_red(commit):
        return commit.sha
    passed = {run.workflow for run in commit.runs if run.status == "passed"}
    if commit.earlier and any(run.workflow not in passed for run in commit.earlier.runs):
        return commit.earlier.sha
    return None
