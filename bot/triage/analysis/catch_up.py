"""Reading all that a report needs at once, for a caller that has kept nothing and has no queue."""

from collections.abc import Collection
from dataclasses import replace

from bot.github import Pull, WorkflowJob, WorkflowRun
from bot.triage.analysis.analyse import Analysis
from bot.triage.analysis.base import compare_with_base
from bot.triage.analysis.examine import examined
from bot.triage.analysis.jobs import examine_job
from bot.triage.context import Context
from bot.triage.names import named
from bot.triage.recording import is_finished, run_record
from bot.triage.state.belonging import links_for
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey, survey
from bot.triage.work import Analyse


async def caught_up(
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
    state = await survey(context, subject)
    suspects = {run.id for run in state.suspects(running=running)}
    records = {run.id: run for run in state.listed}
    pull, settled = state.pull.number if state.pull else None, set()
    for run in sorted(state.live, key=lambda run: (records[run.id].started_at, run.id))[::-1]:
        # A workflow can run many times on one commit, and only its last word counts.
        key, record = (run.workflow_id, run.event, run.head_branch), records[run.id]
        if run.id in suspects and key not in settled:
            if (run.id, run.attempt) not in done:
                early = not is_finished(run)
                work = Analyse(run=run.id, attempt=run.attempt, pull=pull, early=early)
                await Analysis(work, context, run).whole()
            record = next(reversed(await context.findings.attempts(run.id)), record)
        if record.outcome in ("passed", "failed") and not record.shared:
            settled.add(key)
    return await survey(context, subject, live=state.live)


async def caught_up_with(
    context: Context, run: WorkflowRun, job: WorkflowJob | None = None
) -> Survey:
    """The state of a commit as far as this attempt, or this one job of it, is concerned."""
    settings, run = await context.settings(), await named(context, run)
    if job:
        record = replace(run_record(run, settings.config), outcome="failed")
        context.listener.reading(record)
        read = await examine_job(context.github, job, context.shared.scanner, settings)
        context.listener.diagnosed(read)
        record = record.with_jobs([read])
    else:
        record = await examined(context, run)
    try:
        if record.is_red:
            record = replace(record, links=tuple(await links_for(context.github, run)))
    except context.bearable as error:
        context.listener.went_without("the pull request", error)
    await compare_with_base(context, record)
    # What is asked for by name is shown, whatever `skip` says.
    standing = [Standing(record)]
    return Survey(settings=settings, sha=run.head_sha, stored=[record], standings=standing)
