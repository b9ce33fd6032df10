"""Fetching what shows whether a retry would start a job that deploys or publishes."""

from collections.abc import Sequence
from functools import partial

from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.deploy_jobs import ListedJob, job_that_may_deploy
from bot.diagnosis.repository.workflows.files import WorkflowFiles
from bot.github import Repository, WorkflowJob
from bot.triage.context import Context
from bot.triage.load.snapshots import SnapshotLoader
from bot.triage.recording import FAILED
from bot.triage.records import RunRecord
from bot.triage.state.survey import Survey
from bot.triage.state.tested import base_of, workflow_file


async def find_deploying_job(
    context: Context, run: RunRecord, survey: Survey, jobs: Sequence[WorkflowJob]
) -> str | None:
    """Search the head's workflow file and the base's, since a pull request runs their merge.

    Raises WorkflowUnread.
    """
    listed = [_listed_job(job, run) for job in jobs if not job.is_foreign_check]
    path, values = workflow_file(run), await _github_values(context.github, run)
    trees = {
        sha: await context.process.code.tree(context.github, sha)
        for sha in filter(None, (run.sha, base_of(run, survey)))
    }
    # A workflow that an organisation requires is in neither tree, and is judged by its jobs alone.
    for sha in [sha for sha, tree in trees.items() if not tree.lacks(path)] or [run.sha]:
        loader = SnapshotLoader(context, sha, Snapshot(trees[sha], None))
        files, written_at = WorkflowFiles(loader.snapshot), "" if trees[sha].lacks(path) else path
        search = partial(job_that_may_deploy, files, written_at, listed, values)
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


async def _github_values(github: Repository, run: RunRecord) -> dict[str, str]:
    """Return what is certain of the `github` context, for evaluating a workflow's `if`."""
    values = {"github.event_name": run.event}
    if run.event == "pull_request":
        if len(run.links) != 1:
            return values
        folder, name = "pull", f"{run.links[0].pull}/merge"
    elif await github.reference(f"tags/{run.branch}"):
        return values  # A run does not say whether its `head_branch` is a branch or a tag.
    else:
        folder, name = "heads", run.branch
    ref = {"github.ref": f"refs/{folder}/{name}", "github.ref_name": name}
    return values | ref | {"github.ref_type": "branch"}
