"""Finding the issues of `issues: true` that are out of date.

GitHub may drop the event of the run that broke or fixed a workflow, so every event on the default
branch checks all the workflows that ran on its commit.
"""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import Forbidden, Gone, Repository, WorkflowRun
from bot.issues.extension import KeepIssue
from bot.issues.marker import IssueBody, IssueMarker
from bot.triage.identity import ACTIONS_LOGIN
from bot.triage.recording import FAILED, is_trusted, may_have_failed
from bot.triage.tasks import Task


async def actions_login() -> str:
    return ACTIONS_LOGIN


async def tasks_for_outdated_issues(
    github: Repository, runs: Sequence[WorkflowRun], branch: str
) -> list[Task]:
    """Return a task for each workflow that failed without an issue, or whose issue lacks a run."""
    markers: dict[int, IssueMarker] = {}
    with suppress(Forbidden, Gone):
        for issue in await github.issues_by(ACTIONS_LOGIN, "open", 100):
            if body := IssueBody.parse(issue.body):
                markers[body.marker.workflow] = body.marker
    branch_runs = (run for run in runs if is_trusted(run) and run.head_branch == branch)
    outdated = {
        run.workflow_id for run in branch_runs if _is_unreported(run, markers.get(run.workflow_id))
    }
    return [KeepIssue(workflow=workflow_id) for workflow_id in sorted(outdated)]


def _is_unreported(run: WorkflowRun, marker: IssueMarker | None) -> bool:
    """Tell whether the run may need an issue, or may change the open one that has this marker."""
    if marker is None:
        return may_have_failed(run)
    if run.conclusion == "success":
        return run.id != marker.seen or run.attempt > 1
    return run.conclusion in FAILED and run.id > max(marker.seen, marker.run)
