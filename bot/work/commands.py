"""Slash commands, and the check run's button: who may give them, and what they do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import structlog

from bot.github import Forbidden, NotFound, Pull, Rejected, Unavailable
from bot.report import replies
from bot.report.comment import is_report
from bot.store.records import Admission
from bot.work.comments import edit, keep_one, own_comments, says
from bot.work.context import Context
from bot.work.examine import is_finished
from bot.work.queue import Task
from bot.work.standing import MERGE_QUEUE
from bot.work.survey import Survey, survey
from bot.work.tasks import BlankChecks, Obey, PublishCheck, PublishComment, Recheck

log = structlog.get_logger(__name__)

_FOR_WRITERS = ("rerun", "forget")
_COSTLY = ("analyse", "rerun")


@dataclass(frozen=True, slots=True)
class _Order:
    """A command that is to be carried out."""

    work: Obey
    context: Context
    pull: Pull
    by_writer: bool
    repeated: bool

    async def reply(self, body: str) -> None:
        await _reply(self.context, self.pull.number, body)

    def publish(self) -> list[Task]:
        return [PublishComment(pull=self.pull.number).task(self.context.target)]


async def obey(work: Obey, context: Context) -> list[Task]:
    """A stranger's command gets no answer at all, and uses up none of the rate limit."""
    by_writer = await _is_writer(context, work.login)
    if not (by_writer or work.by_author):
        log.info("command ignored", command=work.name, reason="neither the author nor a writer")
        return []
    pull = await context.github.pull(work.pull)
    admission = Admission()
    # A leaked secret is no safer for the pull request being closed, or busy.
    if not (by_writer and work.name == "forget"):
        if not pull.is_open:
            return []
        admission = await context.pulls.admit(work.pull, work.comment, costly=work.name in _COSTLY)
        if admission.wait:
            if admission.first_refusal:
                await _reply(context, work.pull, replies.rate_limited_reply(admission.wait))
            return []
    with suppress(Forbidden, NotFound, Rejected, Unavailable):
        await context.github.react(work.comment, "eyes")
    if work.name in _FOR_WRITERS and not by_writer:
        await _reply(context, work.pull, replies.needs_write_reply(work.name))
        return []
    order = _Order(work, context, pull, by_writer, admission.repeated)
    return await _COMMANDS.get(work.name, _help)(order)


async def recheck(work: Recheck, context: Context) -> list[Task]:
    if not await _is_writer(context, work.login):
        return []
    await context.settings(fresh=True)
    analyses = await _analyses(await survey(context, work.sha), by_writer=True)
    return analyses or [PublishCheck(sha=work.sha).task(context.target)]


async def _analyse(order: _Order) -> list[Task]:
    context, pull = order.context, order.pull
    await context.settings(fresh=True)
    await context.pulls.tell_again(pull.number)
    state = await survey(context, pull)
    analyses = await _analyses(state, by_writer=order.by_writer)
    if (await context.pulls.get(pull.number)).muted:
        await order.reply(replies.muted_reply())
    elif not state.suspects():
        await order.reply(replies.nothing_failed_reply(pull.head_sha))
    elif not analyses:
        await order.reply(replies.forgotten_reply())
    return analyses or order.publish()


async def _analyses(state: Survey, *, by_writer: bool) -> list[Task]:
    """Only a writer brings back what a writer had forgotten."""
    runs = state.suspects()
    if by_writer:
        await state.context.runs.allow_again({run.id for run in runs})
    else:
        forgotten = {(run.id, run.attempt) for run in state.stored if run.outcome == "forgotten"}
        runs = [run for run in runs if (run.id, run.attempt) not in forgotten]
    return [state.analysis_of(run, again=True) for run in runs]


async def _job(order: _Order) -> list[Task]:
    state = await survey(order.context, order.pull)
    analyses = state.missing_analyses()
    if not state.failures and analyses:
        await order.reply(replies.not_analysed_reply())
    elif not state.failures and state.forgotten:
        await order.reply(replies.forgotten_reply())
    else:
        head = await state.head()
        await order.reply(await asyncio.to_thread(replies.job_reply, head, order.work.text))
    return analyses


async def _mute_or_unmute(order: _Order) -> list[Task]:
    pulls, work, muted = order.context.pulls, order.work, order.work.name == "mute"
    await pulls.choose(work.pull, work.comment, muted=muted, writer=order.by_writer)
    now = await pulls.get(work.pull)
    if now.muted != muted and now.chosen_by_writer and not order.by_writer:
        await order.reply(replies.writers_choice_reply(muted=now.muted))
        return []
    await order.reply(replies.muted_reply() if now.muted else replies.unmuted_reply())
    return order.publish()


async def _help(order: _Order) -> list[Task]:
    await order.reply(replies.help_reply(unknown=order.work.unknown))
    return []


async def _rerun(order: _Order) -> list[Task]:
    github = order.context.github
    if (await github.granted_permissions()).get("actions") != "write":
        await order.reply(replies.rerun_permission_reply())
        return []
    state = await survey(order.context, order.pull)
    live = {run.id: run for run in state.live}
    started, refused = [], []
    for standing in state.standings:
        run, now = standing.latest, live.get(standing.latest.id)
        if run.event == MERGE_QUEUE:
            continue
        if now and now.attempt < run.attempt:
            now = None  # The listing is behind.
        # An earlier try at this command may have started an attempt, and lost GitHub's answer.
        is_ours = order.repeated and run.attempt > 1 and run.started_at >= order.work.given_at
        if is_ours or (standing.failure and now and not is_finished(now)):
            started.append(run.workflow)
        elif run.outcome == "failed" or (now and now.conclusion == "failure"):
            try:
                await github.rerun_failed_jobs(run.id)
                started.append(run.workflow)
            except (Forbidden, NotFound, Rejected):
                refused.append(run.workflow)
    await order.reply(replies.rerun_reply(started=started, refused=refused))
    return order.publish()


async def _forget(order: _Order) -> list[Task]:
    context, pull = order.context, order.pull
    # Whoever asks has probably just added a redact pattern.
    await context.settings(fresh=True)
    state = await survey(context, pull)
    commits = await context.runs.forget(pull.number, state.suspects())
    await context.runs.database.clear_journal()
    # A comment's history keeps what was edited away, and an earlier reply may quote findings.
    for comment in await own_comments(context, pull.number, _is_report_or_reply):
        await context.github.delete_comment(comment.id)
    await order.reply(replies.forgotten_reply())
    return [BlankChecks(sha=sha).task(context.target) for sha in sorted({*commits, pull.head_sha})]


_COMMANDS: dict[str, Callable[[_Order], Awaitable[list[Task]]]] = {
    "analyse": _analyse,
    "job": _job,
    "mute": _mute_or_unmute,
    "unmute": _mute_or_unmute,
    "help": _help,
    "rerun": _rerun,
    "forget": _forget,
}


def _is_report_or_reply(body: str) -> bool:
    return is_report(body) or replies.is_reply(body)


async def _is_writer(context: Context, login: str) -> bool:
    try:
        return await context.github.permission(login) in ("admin", "write")
    except (Forbidden, Rejected) as error:
        log.warning("a user's permission could not be looked up", error=str(error))
        return False


async def _reply(context: Context, pull: int, body: str) -> None:
    """All answers share one comment."""
    comment = await keep_one(context, await own_comments(context, pull, replies.is_reply))
    if comment is None or not (says(comment, body) or await edit(context, comment, body)):
        await context.github.create_comment(pull, body)
        await keep_one(context, await own_comments(context, pull, replies.is_reply))
