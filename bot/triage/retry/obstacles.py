"""What keeps a run from being retried, although every cause in it is transient."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.deploy_jobs import ListedJob, job_that_may_deploy
from bot.diagnosis.repository.workflows.files import WorkflowFiles
from bot.github import WorkflowJob
from bot.report.state import MAX_RETRIES_PER_PULL, MAX_RETRIES_PER_REPOSITORY, RetryObstacle
from bot.triage.analyse.cancelled import examine_cancelled
from bot.triage.context import Context
from bot.triage.load.snapshots import SnapshotLoader
from bot.triage.recording import FAILED, without_secrets
from bot.triage.records import RunRecord
from bot.triage.state.survey import Survey
from bot.triage.state.tested import base_of, workflow_file

DAY_SECONDS = 86_400


class Obstacle(NamedTuple):
    reason: RetryObstacle
    job: str = ""
    """For `deploys`, the job that may do so."""


async def find_obstacle(context: Context, run: RunRecord, survey: Survey) -> Obstacle | None:
    """Return the first reason not to retry a run. What can change at any moment is checked last."""
    jobs = await context.github.jobs(run.id, run.attempt)
    if await _was_cancelled_on_purpose(context, run, jobs):
        return Obstacle("cancelled")
    if name := await _job_that_may_deploy(context, run, survey, jobs):
        return Obstacle("deploys", without_secrets(name, survey.loaded_config.config.redact))
    # A workflow's token cannot be asked what it may do, so with one the retry is simply tried.
    granted = await context.github.granted_permissions()
    if granted and granted.get("actions") != "write":
        return Obstacle("permission")
    if limit := await _limit_reached(context, run):
        return Obstacle(limit)
    return None if await _is_on_head(context, run) else Obstacle("outdated")


async def _was_cancelled_on_purpose(
    context: Context, run: RunRecord, jobs: Sequence[WorkflowJob]
) -> bool:
    """Tell whether anything but fail-fast or the lack of a runner may have cancelled a job."""
    attempt = await context.github.run(run.id, run.attempt)
    limit = context.process.scanner.limits.jobs_per_run
    cancelled = await examine_cancelled(context.github, attempt, jobs, limit)
    if cancelled.unread or cancelled.any_because("person", "superseded", "bot", "timeout"):
        return True
    return attempt.conclusion == "cancelled" and not cancelled.any_because("no-runner")


async def _job_that_may_deploy(
    context: Context, run: RunRecord, survey: Survey, jobs: Sequence[WorkflowJob]
) -> str | None:
    """Search the head's workflow file and the base's, since a pull request runs their merge."""
    listed = [_listed_job(job, run) for job in jobs if not job.is_foreign_check]
    path, values = workflow_file(run), _github_values(run)
    trees = {
        sha: await context.process.code.tree(context.github, sha)
        for sha in filter(None, (run.sha, base_of(run, survey)))
    }
    for sha in [sha for sha, tree in trees.items() if not tree.lacks(path)] or [run.sha]:
        loader = SnapshotLoader(context, sha, Snapshot(trees[sha], None))
        search = partial(job_that_may_deploy, WorkflowFiles(loader.snapshot), path, listed, values)
        if name := (await loader.run_queries({path: search}))[path]:
            return name
    return None


def _listed_job(job: WorkflowJob, run: RunRecord) -> ListedJob:
    scripts = []
    if diagnosis := run.diagnoses.get(job.id):
        scripts = [step.command for step in diagnosis.steps if step.command]
        scripts += [step.title for step in diagnosis.job.steps]
    return ListedJob(
        name=job.name,
        is_unsuccessful=job.conclusion in (*FAILED, "cancelled"),
        step_names=[step.name for step in job.steps],
        scripts=scripts,
    )


def _github_values(run: RunRecord) -> dict[str, str]:
    """Return what is certain of the `github` context, for evaluating a workflow's `if`."""
    values = {"github.event_name": run.event}
    if run.event != "pull_request":
        # A tag looks like a branch here. It has no head, so its run is not retried anyway.
        folder, name = "heads", run.branch
    elif len(run.links) == 1:
        folder, name = "pull", f"{run.links[0].pull}/merge"
    else:
        return values
    ref = {"github.ref": f"refs/{folder}/{name}", "github.ref_name": name}
    return values | ref | {"github.ref_type": "branch"}


async def _limit_reached(context: Context, run: RunRecord) -> RetryObstacle | None:
    recent = await context.store.retries_since(time.time() - DAY_SECONDS)
    others = [retry for retry in recent if retry.run_id != run.id]
    branch = (run.head_repository_id, run.branch)
    on_branch = [retry for retry in others if (retry.head_repository_id, retry.branch) == branch]
    if len(on_branch) >= MAX_RETRIES_PER_PULL:
        return "pull_limit"
    return "repository_limit" if len(others) >= MAX_RETRIES_PER_REPOSITORY else None


async def _is_on_head(context: Context, run: RunRecord) -> bool:
    """Tell whether the run's commit is still the head of an open pull request, or of its branch."""
    github = context.github
    github.clear_response_cache()
    if run.event != "pull_request":
        return await github.branch_head(run.branch) == run.sha
    pulls = [await github.pull(link.pull) for link in run.links]
    return any(pull.is_open and pull.head_sha == run.sha for pull in pulls)
