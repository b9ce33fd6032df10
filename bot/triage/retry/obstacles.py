"""What keeps a run from being retried, although every cause in it is transient."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from bot.diagnosis.repository.workflows.deploy_jobs import WorkflowUnread
from bot.github import Repository, WorkflowJob
from bot.report.matrix import without_matrix_values
from bot.report.state import MAX_RETRIES_PER_PULL, MAX_RETRIES_PER_REPOSITORY, RetryObstacle
from bot.triage.analyse.cancelled import examine_cancelled
from bot.triage.context import Context
from bot.triage.recording import FAILED, without_secrets
from bot.triage.records import RunRecord
from bot.triage.retry.deploying import find_deploying_job
from bot.triage.state.retries import DAY_SECONDS, may_follow_approval
from bot.triage.state.survey import Survey


class Obstacle(NamedTuple):
    reason: RetryObstacle
    job: str = ""
    """For `deploys`, the job that may do so."""


async def find_obstacle(context: Context, run: RunRecord, survey: Survey) -> Obstacle | None:
    """Return the first reason not to retry a run. What can change at any moment is checked last."""
    github = context.github
    if await is_rerun(github, run):
        return Obstacle("overtaken")
    jobs = await github.jobs(run.id, run.attempt)
    if await _may_be_cancelled_on_purpose(context, run, jobs):
        return Obstacle("cancelled")
    try:
        if name := await find_deploying_job(context, run, survey, jobs):
            return Obstacle("deploys", without_secrets(name, survey.loaded_config.config.redact))
    except WorkflowUnread:
        return Obstacle("unread")
    # A workflow's token cannot be asked what it may do, so with one the retry is simply tried.
    granted = await github.granted_permissions()
    if granted and granted.get("actions") != "write":
        return Obstacle("permission")
    if limit := await _limit_reached(context, run):
        return Obstacle(limit)
    return None if await _is_on_head(github, run) else Obstacle("outdated")


async def is_rerun(github: Repository, run: RunRecord) -> bool:
    """Tell whether an earlier attempt has run, and did not only wait for approval."""
    if may_follow_approval(run):
        return (await github.run(run.id, 1)).conclusion != "action_required"
    return run.attempt > 1


async def _may_be_cancelled_on_purpose(
    context: Context, run: RunRecord, jobs: Sequence[WorkflowJob]
) -> bool:
    """Tell whether anything but fail-fast or the lack of a runner may have cancelled a job."""
    attempt = await context.github.run(run.id, run.attempt)
    limit = context.process.scanner.limits.jobs_per_run
    cancelled = await examine_cancelled(context.github, attempt, jobs, limit)
    failed_matrices = set()
    if attempt.conclusion != "cancelled":
        failed = (job for job in jobs if job.conclusion in FAILED)
        failed_matrices = {without_matrix_values(job.name) for job in failed}
    elif not cancelled.any_because("no-runner"):
        return True

    def is_explained(job: WorkflowJob) -> bool:
        reason = cancelled.reasons.get(job.id)
        if reason == "unknown":  # The wording of fail-fast's annotation has changed before.
            return without_matrix_values(job.name) in failed_matrices
        return reason in ("fail-fast", "no-runner")

    return not all(map(is_explained, cancelled.jobs))


async def _limit_reached(context: Context, run: RunRecord) -> RetryObstacle | None:
    recent = await context.store.retries_since(time.time() - DAY_SECONDS)
    others = [retry for retry in recent if retry.run_id != run.id]
    branch = (run.head_repository_id, run.branch)
    on_branch = [retry for retry in others if (retry.head_repository_id, retry.branch) == branch]
    if len(on_branch) >= MAX_RETRIES_PER_PULL:
        return "pull_limit"
    return "repository_limit" if len(others) >= MAX_RETRIES_PER_REPOSITORY else None


async def _is_on_head(github: Repository, run: RunRecord) -> bool:
    """Tell whether the run's commit is still the head of an open pull request, or of its branch."""
    github.clear_response_cache()
    if run.event != "pull_request" and not run.links:
        return await github.reference(f"heads/{run.branch}") == run.sha
    pulls = [await github.pull(link.pull) for link in run.links]
    return any(pull.is_open and pull.head_sha == run.sha for pull in pulls)
