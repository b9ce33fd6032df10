"""Slash commands, and the check run's button: who may give them, and what they do."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import structlog

from bot.github import Forbidden, NotFound, Pull, Rejected, Unavailable
from bot.report.compose.log import search_jobs
from bot.report.markdown import replies
from bot.triage.commands.forget import delete_findings
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.own_comments import post_reply
from bot.triage.recording import FAILED, is_finished
from bot.triage.records import MERGE_QUEUE, Admission
from bot.triage.state.survey import Survey
from bot.triage.tasks import (
    AnalyseAgain,
    BlankChecks,
    PublishCheck,
    PublishComment,
    Recheck,
    RunCommand,
    SpreadForget,
    Task,
)

log = structlog.get_logger(__name__)

_FOR_WRITERS = ("rerun", "forget")
COSTLY = ("analyse", "rerun", "explain")


@dataclass(frozen=True, slots=True)
class _Order:
    """A command that is to be carried out."""

    work: RunCommand
    context: Context
    pull: Pull
    by_writer: bool
    repeated: bool

    async def reply(self, body: str) -> None:
        await post_reply(self.context, self.pull.number, body)

    def publish(self) -> list[Task]:
        return [PublishComment(pull=self.pull.number)]


async def run_command(work: RunCommand, context: Context) -> list[Task]:
    """A stranger's command gets no answer at all, and uses up none of the rate limit."""
    by_writer = await counts_as_writer(context, work.login, work.name)
    if not (by_writer or work.by_author):
        log.info("command ignored", command=work.name, reason="neither the author nor a writer")
        return []
    pull = await context.github.pull(work.pull)
    admission = Admission()
    # A leaked secret is no safer for the pull request being closed, or busy.
    if not (by_writer and work.name == "forget"):
        if not pull.is_open:
            return []
        admission = await context.store.admit_command(
            work.pull, work.comment, costly=work.name in COSTLY
        )
        if admission.wait:
            if admission.first_refusal:
                await post_reply(context, work.pull, replies.rate_limited_reply(admission.wait))
            return []
    with suppress(Forbidden, NotFound, Rejected, Unavailable):
        await context.github.react(work.comment, "eyes")
    if work.name in _FOR_WRITERS and not by_writer:
        await post_reply(context, work.pull, replies.needs_write_reply(work.name))
        return []
    if passed_on := [each for part in context.extensions for each in part.tasks_for_command(work)]:
        return passed_on
    order = _Order(work, context, pull, by_writer, admission.repeated)
    return await _COMMANDS.get(work.name, _help)(order)


async def recheck(work: Recheck, context: Context) -> list[Task]:
    if not await counts_as_writer(context, work.login, "analyse"):
        return []
    await context.settings(fresh=True)
    analyses = await _analyses(context, await load_survey(context, work.sha), by_writer=True)
    return analyses or [PublishCheck(sha=work.sha)]


async def _analyse(order: _Order) -> list[Task]:
    context, pull = order.context, order.pull
    await context.settings(fresh=True)
    await context.store.reset_reported(pull.number)
    state = await load_survey(context, pull)
    analyses = await _analyses(context, state, by_writer=order.by_writer)
    if (await context.store.pull(pull.number)).muted:
        await order.reply(replies.muted_reply())
    elif not (state.suspects() or await _has_failed_early(context, state)):
        await order.reply(replies.nothing_failed_reply(pull.head_sha))
    elif not analyses:
        await order.reply(replies.forgotten_reply())
    return analyses or order.publish()


async def _has_failed_early(context: Context, state: Survey) -> bool:
    for run in filter(state.is_running, state.suspects(running=True)):
        jobs = await context.github.jobs(run.id, run.attempt)
        if any(job.conclusion in FAILED for job in jobs):
            return True
    return False


async def _analyses(context: Context, state: Survey, *, by_writer: bool) -> list[Task]:
    """Only a writer brings back what a writer had forgotten."""
    runs = state.suspects(running=True)
    if by_writer:
        await context.store.allow_again({run.id for run in runs})
    else:
        forgotten = {(run.id, run.attempt) for run in state.stored if run.outcome == "forgotten"}
        runs = [run for run in runs if (run.id, run.attempt) not in forgotten]
    pull = state.pull.number if state.pull else None
    return [
        AnalyseAgain(run=run.id, attempt=run.attempt, asked_at=time.time(), pull=pull)
        for run in runs
    ]


async def _job(order: _Order) -> list[Task]:
    state = await load_survey(order.context, order.pull)
    analyses = state.missing_analyses()
    if not state.failures and analyses:
        await order.reply(replies.not_analysed_reply())
    elif not state.failures and state.forgotten:
        await order.reply(replies.forgotten_reply())
    else:
        head = (await load_report(order.context, state)).commit
        search = await asyncio.to_thread(search_jobs, head, order.work.text)
        await order.reply(await asyncio.to_thread(replies.job_reply, search))
    return analyses


async def _mute_or_unmute(order: _Order) -> list[Task]:
    pulls, work, muted = order.context.store, order.work, order.work.name == "mute"
    await pulls.set_muted(work.pull, work.comment, muted=muted, writer=order.by_writer)
    now = await pulls.pull(work.pull)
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
    # A plain token cannot be asked what it may do, and has to try.
    granted = await github.granted_permissions()
    if granted and granted.get("actions") != "write":
        await order.reply(replies.rerun_permission_reply())
        return []
    state = await load_survey(order.context, order.pull)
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
        if is_ours or (standing.before and standing.failure and now and not is_finished(now)):
            started.append(run.workflow)
        elif run.is_red or (now and now.conclusion == "failure"):
            try:
                await github.rerun_failed_jobs(run.id)
                started.append(run.workflow)
            except (Forbidden, NotFound, Rejected) as error:
                if not granted and isinstance(error, Forbidden) and error.lacks_permission:
                    await order.reply(replies.rerun_permission_reply(action=True))
                    return []
                refused.append(run.workflow)
    action = order.context.writer.is_workflow
    await order.reply(replies.rerun_reply(started=started, refused=refused, action=action))
    return order.publish()


async def _forget(order: _Order) -> list[Task]:
    context, pull = order.context, order.pull
    # Whoever asks has probably just added a redact pattern.
    await context.settings(fresh=True)
    commits = await delete_findings(context, pull)
    await order.reply(replies.forgotten_reply())
    blanking = [BlankChecks(sha=sha) for sha in commits]
    return [*blanking, SpreadForget(pull=pull.number, commits=tuple(commits))]


_COMMANDS: dict[str, Callable[[_Order], Awaitable[list[Task]]]] = {
    "analyse": _analyse,
    "job": _job,
    "mute": _mute_or_unmute,
    "unmute": _mute_or_unmute,
    "help": _help,
    "rerun": _rerun,
    "forget": _forget,
}


async def counts_as_writer(context: Context, login: str, command: str) -> bool:
    """If GitHub will not say, a `forget` is obeyed: a secret must not stay up for that reason."""
    try:
        permission = await context.github.permission(login)
    except (Forbidden, Rejected) as error:
        log.warning("a user's permission could not be looked up", error=str(error))
        permission = "unknown"
    return permission in ("admin", "write") or (permission, command) == ("unknown", "forget")
