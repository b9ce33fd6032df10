"""Reading all that a report needs at once, for a caller that has kept nothing and has no queue."""

from collections.abc import Collection
from dataclasses import replace

from bot.github import Pull, WorkflowJob, WorkflowRun
from bot.triage.analyse.analysis import analyse_attempt
from bot.triage.analyse.attempt import read_attempt
from bot.triage.analyse.base_branch import compare_with_base
from bot.triage.analyse.job import diagnose_job
from bot.triage.analyse.links import links_for
from bot.triage.context import Context
from bot.triage.load.survey import load_survey
from bot.triage.recording import run_record
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey
from bot.triage.workflow_names import with_workflow_name


async def catch_up(
    context: Context,
    subject: Pull | str,
    *,
    running: bool = True,
    done: Collection[tuple[int, int]] = (),
) -> Survey:
    """The state of a pull request or commit, with every run read that has a say in it.

    `running` looks for failed jobs in the runs that go on, at a call for each. `done` are the
    attempts, by run and number, that have been analysed already.
    """
    state = await load_survey(context, subject)
    suspects = {run.id for run in state.suspects(running=running)}
    records = {run.id: run for run in state.listed}
    pull, settled = state.pull.number if state.pull else None, set()
    for run in sorted(state.live, key=lambda run: (records[run.id].started_at, run.id))[::-1]:
        # A workflow can run many times on one commit, and only its last word counts.
        key, record = (run.workflow_id, run.event, run.head_branch), records[run.id]
        if run.id in suspects and key not in settled:
            if (run.id, run.attempt) not in done:
                await analyse_attempt(context, run, pull=pull)
            record = next(reversed(await context.store.attempts(run.id)), record)
        if record.outcome in ("passed", "failed") and not record.shared:
            settled.add(key)
    return await load_survey(context, subject, live=state.live)


async def catch_up_with_run(
    context: Context, run: WorkflowRun, job: WorkflowJob | None = None
) -> Survey:
    """The state of a commit as far as this attempt, or this one job of it, is concerned."""
    settings, run = await context.settings(), await with_workflow_name(context, run)
    if job:
        record = replace(run_record(run, settings.config), outcome="failed")
        context.listener.reading(record)
        read = await diagnose_job(context.github, job, context.process.scanner, settings)
        context.listener.diagnosed(read)
        record = record.with_jobs([read])
    else:
        record = await read_attempt(context, run)
    try:
        if record.is_red:
            record = replace(record, links=tuple(await links_for(context.github, run)))
    except context.tolerated_error as error:
        context.listener.went_without("the pull request", error)
    await compare_with_base(context, record)
    # What is asked for by name is shown, whatever `skip` says.
    standing = [Standing(record)]
    return Survey(settings=settings, sha=run.head_sha, stored=[record], standings=standing)
