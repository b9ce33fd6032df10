"""The reasons to analyse an attempt, one function for each. All lead to `analyse_attempt`."""

import structlog

from bot.github import Gone, NotFound, WorkflowRun
from bot.triage.analyse.analysis import AnalysisResult, analyse_attempt
from bot.triage.analyse.attempt import RefetchOptions
from bot.triage.context import Context
from bot.triage.recording import is_finished
from bot.triage.tasks import (
    AnalyseAgain,
    AnalyseJob,
    AnalyseMissedRun,
    AnalyseRun,
    AttemptTask,
    PublishComment,
    Task,
)
from bot.triage.workflow_names import with_workflow_name

log = structlog.get_logger(__name__)


async def analyse_run(task: AnalyseRun, context: Context) -> list[Task]:
    """Analyse an attempt whose end GitHub has announced."""
    run = await _fetch_run(task, context)
    if run is None or not is_finished(run):
        return _wait_for_the_end(task, context, run)
    if task.workflow:
        run = await with_workflow_name(context, run, task.workflow)
    result = await analyse_attempt(context, run, refetch=RefetchOptions(lagging=task.tries > 0))
    return _follow_ups(task, context, result)


async def analyse_missed_run(task: AnalyseMissedRun, context: Context) -> list[Task]:
    """Analyse a finished attempt that a report found to be missing from the store."""
    run = await _fetch_run(task, context)
    if run is None or not is_finished(run):
        return _wait_for_the_end(task, context, run)
    refetch = RefetchOptions(lagging=task.tries > 0)
    result = await analyse_attempt(context, run, pull=task.pull, refetch=refetch)
    return _follow_ups(task, context, result)


async def analyse_job(task: AnalyseJob, context: Context) -> list[Task]:
    """Analyse the jobs that have failed so far, so that the author need not wait for the rest."""
    if task.tries == 0 and (context.github.key, task.job) in context.process.jobs_in_progress:
        return []
    if task.tries > 0 and await _is_stored_as_ended(task, context):
        return []
    run = await _fetch_run(task, context)
    if run is None:
        return task.again_after(context.delays.for_lag)
    if run.status == "completed":
        return []  # The run's end has an event of its own.
    refetch = RefetchOptions(lagging=task.tries > 0)
    result = await analyse_attempt(context, run, refetch=refetch, batch_later_failures=True)
    if result and not any(job.id == task.job and job.conclusion for job in result.record.jobs):
        result = result._replace(may_lag=True)  # GitHub does not list the job's result yet.
    return _follow_ups(task, context, result)


async def analyse_again(task: AnalyseAgain, context: Context) -> list[Task]:
    """Read the logs of an attempt again, whether or not it has ended."""
    run = await _fetch_run(task, context)
    if run is None and task.pull:
        return [PublishComment(pull=task.pull)]
    if run is None or run.conclusion == "action_required":
        return _wait_for_the_end(task, context, run)
    if not is_finished(run) and await _is_stored_as_ended(task, context):
        return _wait_for_the_end(task, context, run)
    # The person may just have added a redact pattern.
    await context.load_config(fresh=True)
    refetch = RefetchOptions(read_before=task.asked_at, lagging=task.tries > 0)
    result = await analyse_attempt(context, run, pull=task.pull, refetch=refetch)
    return _follow_ups(task, context, result)


async def _fetch_run(task: AttemptTask, context: Context) -> WorkflowRun | None:
    try:
        return await context.github.run(task.run, task.attempt)
    except (NotFound, Gone):
        log.info("the run has been deleted, or is not there yet")
        return None


async def _is_stored_as_ended(task: AttemptTask, context: Context) -> bool:
    attempts = await context.store.attempts(task.run)
    return any(run.attempt == task.attempt and run.outcome != "pending" for run in attempts)


def _wait_for_the_end(task: AttemptTask, context: Context, run: WorkflowRun | None) -> list[Task]:
    """Ask again for a run that should have ended, since the API can lag behind its webhooks."""
    if run is None:
        return task.again_after(context.delays.for_lag)
    if run.status == "completed":
        return []  # It awaits approval, and gets a new event when it has run.
    return task.again_after(context.delays.ask_again)


def _follow_ups(task: AttemptTask, context: Context, result: AnalysisResult | None) -> list[Task]:
    """Return the publishing, and the task itself once more if GitHub may have more to give."""
    if result is None:
        return []
    if not result.is_complete:
        return result.publishing + task.again_after(context.delays.ask_again)
    if result.may_lag:
        return result.publishing + task.again_after(context.delays.for_lag)
    return result.publishing
