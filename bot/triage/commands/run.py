"""Slash commands, and the check run's button: who may give them, and what they do."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

import structlog

from bot.github import Forbidden, NotFound, Pull, Rejected, Unavailable, WorkflowRun
from bot.report.compose.log import search_jobs
from bot.report.markdown import replies
from bot.triage.commands.forget import delete_findings
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.own_comments import post_reply
from bot.triage.recording import FAILED, is_finished
from bot.triage.records import MERGE_QUEUE, Admission, RunRecord
from bot.triage.state.standing import Standing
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

_WRITERS_ONLY = ("rerun", "forget")
COSTLY_COMMANDS = ("analyse", "rerun", "explain")
"""These commands have a lower rate limit of their own."""


@dataclass(frozen=True, slots=True)
class _AcceptedCommand:
    """A command that has passed the checks of permission and rate, and is to be carried out."""

    task: RunCommand
    context: Context
    pull: Pull
    by_writer: bool
    repeated: bool
    """This command was accepted before, and may have been carried out in part."""

    async def reply(self, body: str) -> None:
        await post_reply(self.context, self.pull.number, body)

    def publishing(self) -> list[Task]:
        """Return the task that brings the pull request's comment up to date."""
        return [PublishComment(pull=self.pull.number)]


async def run_command(task: RunCommand, context: Context) -> list[Task]:
    """Carry out a slash command of the pull request's author or of a writer.

    A stranger's command gets no answer at all, and uses up none of the rate limit.
    """
    by_writer = await counts_as_writer(context, task.login, task.name)
    if not (by_writer or task.by_author):
        log.info("command ignored", command=task.name, reason="neither the author nor a writer")
        return []
    pull = await context.github.pull(task.pull)
    admission = await _admit(task, context, pull, by_writer=by_writer)
    if admission is None:
        return []
    with suppress(Forbidden, NotFound, Rejected, Unavailable):
        await context.github.react(task.comment, "eyes")
    if task.name in _WRITERS_ONLY and not by_writer:
        await post_reply(context, task.pull, replies.needs_write_reply(task.name))
        return []
    extension_tasks: list[Task] = []
    for extension in context.extensions:
        extension_tasks += extension.tasks_for_command(task)
    if extension_tasks:
        return extension_tasks
    handler = _HANDLERS.get(task.name, _help)
    return await handler(_AcceptedCommand(task, context, pull, by_writer, admission.repeated))


async def recheck(task: Recheck, context: Context) -> list[Task]:
    """Have a commit's logs read again, if a writer asked for it on the check run."""
    if not await counts_as_writer(context, task.login, "analyse"):
        return []
    await context.load_config(fresh=True)
    analyses = await _analysis_tasks(context, await load_survey(context, task.sha), by_writer=True)
    return analyses or [PublishCheck(sha=task.sha)]


async def _admit(
    task: RunCommand, context: Context, pull: Pull, *, by_writer: bool
) -> Admission | None:
    """Count a command against the rate limit. Return None if it is not to be carried out."""
    if by_writer and task.name == "forget":
        # A leaked secret is no safer for the pull request being closed, or busy.
        return Admission()
    if not pull.is_open:
        return None
    admission = await context.store.admit_command(
        task.pull, task.comment, costly=task.name in COSTLY_COMMANDS
    )
    if not admission.wait:
        return admission
    if admission.first_refusal:
        await post_reply(context, task.pull, replies.rate_limited_reply(admission.wait))
    return None


async def _analyse(command: _AcceptedCommand) -> list[Task]:
    context, pull = command.context, command.pull
    await context.load_config(fresh=True)
    await context.store.reset_reported(pull.number)
    survey = await load_survey(context, pull)
    analyses = await _analysis_tasks(context, survey, by_writer=command.by_writer)
    if (await context.store.pull(pull.number)).muted:
        await command.reply(replies.muted_reply())
    elif not (survey.possibly_failed_runs() or await _has_failed_early(context, survey)):
        await command.reply(replies.nothing_failed_reply(pull.head_sha))
    elif not analyses:
        await command.reply(replies.forgotten_reply())
    return analyses or command.publishing()


async def _has_failed_early(context: Context, survey: Survey) -> bool:
    """Tell whether a job has failed in a run that is still going on."""
    for run in filter(survey.is_running, survey.possibly_failed_runs(running=True)):
        jobs = await context.github.jobs(run.id, run.attempt)
        if any(job.conclusion in FAILED for job in jobs):
            return True
    return False


async def _analysis_tasks(context: Context, survey: Survey, *, by_writer: bool) -> list[Task]:
    """Return a task for each run that may have failed.

    Only a writer may have a forgotten run analysed again, since only a writer can forget one.
    """
    runs = survey.possibly_failed_runs(running=True)
    if by_writer:
        await context.store.allow_again({run.id for run in runs})
    else:
        forgotten = {(run.id, run.attempt) for run in survey.stored if run.outcome == "forgotten"}
        runs = [run for run in runs if (run.id, run.attempt) not in forgotten]
    pull = survey.pull.number if survey.pull else None
    return [
        AnalyseAgain(run=run.id, attempt=run.attempt, asked_at=time.time(), pull=pull)
        for run in runs
    ]


async def _show_job(command: _AcceptedCommand) -> list[Task]:
    survey = await load_survey(command.context, command.pull)
    analyses = survey.missing_analyses()
    if not survey.failures and analyses:
        await command.reply(replies.not_analysed_reply())
    elif not survey.failures and survey.forgotten:
        await command.reply(replies.forgotten_reply())
    else:
        commit = (await load_report(command.context, survey)).commit
        search = await asyncio.to_thread(search_jobs, commit, command.task.text)
        await command.reply(await asyncio.to_thread(replies.job_reply, search))
    return analyses


async def _mute_or_unmute(command: _AcceptedCommand) -> list[Task]:
    store, task = command.context.store, command.task
    muted = task.name == "mute"
    await store.set_muted(task.pull, task.comment, muted=muted, writer=command.by_writer)
    stored = await store.pull(task.pull)
    if stored.muted != muted and stored.chosen_by_writer and not command.by_writer:
        await command.reply(replies.writers_choice_reply(muted=stored.muted))
        return []
    await command.reply(replies.muted_reply() if stored.muted else replies.unmuted_reply())
    return command.publishing()


async def _help(command: _AcceptedCommand) -> list[Task]:
    await command.reply(replies.help_reply(unknown=command.task.unknown))
    return []


async def _rerun(command: _AcceptedCommand) -> list[Task]:
    """Re-run each workflow's failed jobs, and reply with the workflows started and refused."""
    context = command.context
    # A plain token cannot be asked what it may do, so with one the re-run is simply tried.
    granted = await context.github.granted_permissions()
    if granted and granted.get("actions") != "write":
        await command.reply(replies.rerun_permission_reply())
        return []
    survey = await load_survey(context, command.pull)
    started, refused = [], []
    for run, is_started in _runs_to_rerun(command, survey):
        try:
            if not is_started:
                await context.github.rerun_failed_jobs(run.id)
            started.append(run.workflow)
        except (Forbidden, NotFound, Rejected) as error:
            if not granted and isinstance(error, Forbidden) and error.lacks_permission:
                await command.reply(replies.rerun_permission_reply(action=True))
                return []
            refused.append(run.workflow)
    is_action = context.writer.is_workflow
    await command.reply(replies.rerun_reply(started=started, refused=refused, action=is_action))
    return command.publishing()


def _runs_to_rerun(command: _AcceptedCommand, survey: Survey) -> list[tuple[RunRecord, bool]]:
    """Return the failed runs outside the merge queue, each with whether its re-run has begun."""
    live = {run.id: run for run in survey.live}
    runs = []
    for standing in survey.standings:
        run = standing.latest
        if run.event == MERGE_QUEUE:
            continue
        listed = live.get(run.id)
        if listed and listed.attempt < run.attempt:
            listed = None  # GitHub's listing is behind the store.
        is_started = _has_rerun_started(command, standing, listed)
        if is_started or run.is_red or (listed and listed.conclusion == "failure"):
            runs.append((run, is_started))
    return runs


def _has_rerun_started(
    command: _AcceptedCommand, standing: Standing, listed: WorkflowRun | None
) -> bool:
    """Tell whether a workflow has been re-run already. `listed` is its run as GitHub lists it."""
    run = standing.latest
    # An earlier try at this command may have started an attempt, and lost GitHub's answer.
    if command.repeated and run.attempt > 1 and run.started_at >= command.task.given_at:
        return True
    is_running = listed is not None and not is_finished(listed)
    return is_running and standing.before is not None and standing.failure is not None


async def _forget(command: _AcceptedCommand) -> list[Task]:
    context, pull = command.context, command.pull
    # Whoever asks has probably just added a redact pattern.
    await context.load_config(fresh=True)
    commits = await delete_findings(context, pull)
    await command.reply(replies.forgotten_reply())
    blanking = [BlankChecks(sha=sha) for sha in commits]
    return [*blanking, SpreadForget(pull=pull.number, commits=tuple(commits))]


_HANDLERS: dict[str, Callable[[_AcceptedCommand], Awaitable[list[Task]]]] = {
    "analyse": _analyse,
    "job": _show_job,
    "mute": _mute_or_unmute,
    "unmute": _mute_or_unmute,
    "help": _help,
    "rerun": _rerun,
    "forget": _forget,
}


async def counts_as_writer(context: Context, login: str, command: str) -> bool:
    """Tell whether a user has write access, as far as this command is concerned.

    If GitHub will not say, a `forget` is obeyed: a secret must not stay up for that reason.
    """
    try:
        permission = await context.github.permission(login)
    except (Forbidden, Rejected) as error:
        log.warning("a user's permission could not be looked up", error=str(error))
        permission = "unknown"
    if permission == "unknown":
        return command == "forget"
    return permission in ("admin", "write")
