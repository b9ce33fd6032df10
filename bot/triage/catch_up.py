"""Analysing all that a report needs at once, for a caller with an empty store and no queue."""

from collections.abc import Collection
from dataclasses import replace

from bot.github import Pull, WorkflowJob, WorkflowRun
from bot.triage.analyse.analysis import analyse_attempt
from bot.triage.analyse.artifacts import RunArtifacts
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
    """Analyse every run that the report of a pull request or commit needs, and return its survey.

    With `running`, unfinished runs are searched for failed jobs too, at one call for each run.
    `done` are the attempts that have been analysed already, as pairs of run id and attempt number.
    """
    survey = await load_survey(context, subject)
    suspect_ids = {run.id for run in survey.possibly_failed_runs(running=running)}
    records = {run.id: run for run in survey.listed}
    pull = survey.pull.number if survey.pull else None
    oldest_first = sorted(survey.live, key=lambda run: (records[run.id].started_at, run.id))
    # A workflow can run many times on one commit, and only its latest result counts.
    with_result = set()
    for run in reversed(oldest_first):
        workflow_key = (run.workflow_id, run.event, run.head_branch)
        record = records[run.id]
        if run.id in suspect_ids and workflow_key not in with_result:
            if (run.id, run.attempt) not in done:
                await analyse_attempt(context, run, pull=pull)
            if attempts := await context.store.attempts(run.id):
                record = attempts[-1]
        if record.outcome in ("passed", "failed") and not record.shared:
            with_result.add(workflow_key)
    return await load_survey(context, subject, live=survey.live)


async def catch_up_with_run(
    context: Context, run: WorkflowRun, job: WorkflowJob | None = None
) -> Survey:
    """Analyse one attempt, or only one job of it, and return a survey that has nothing else."""
    settings = await context.load_config()
    run = await with_workflow_name(context, run)
    if job:
        record = replace(run_record(run, settings.config), outcome="failed")
        context.listener.reading(record)
        github, scanner = context.github, context.process.scanner
        artifacts = RunArtifacts(github, run, scanner, settings.config)
        diagnosed_job = await diagnose_job(github, job, scanner, settings, artifacts=artifacts)
        context.listener.diagnosed(diagnosed_job)
        record = record.with_jobs([diagnosed_job])
    else:
        record = await read_attempt(context, run)
    try:
        if record.is_red:
            record = replace(record, links=tuple(await links_for(context.github, run)))
    except context.tolerated_error as error:
        context.listener.went_without("the pull request", error)
    await compare_with_base(context, record)
    # A run that is asked for by name is shown, whatever the config's `skip` says.
    standings = [Standing(record)]
    return Survey(loaded_config=settings, sha=run.head_sha, stored=[record], standings=standings)
