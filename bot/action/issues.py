"""`issues: true`, where the event of the run that broke or mended a workflow may be dropped."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import Forbidden, Gone, Repository, WorkflowRun
from bot.issues.extension import KeepIssue
from bot.issues.marker import Body, Marker
from bot.triage.identity import ACTIONS_LOGIN
from bot.triage.recording import FAILED, is_trusted, may_have_failed
from bot.triage.tasks import Task


async def login() -> str:
    return ACTIONS_LOGIN


async def issues_behind(github: Repository, runs: Sequence[WorkflowRun], branch: str) -> list[Task]:
    """For the workflows that failed and have no open issue, or have one that lacks a result."""
    told: dict[int, Marker] = {}
    with suppress(Forbidden, Gone):
        for issue in await github.issues_by(ACTIONS_LOGIN, "open", 100):
            if body := Body.of(issue.body):
                told[body.marker.workflow] = body.marker
    own = (run for run in runs if is_trusted(run) and run.head_branch == branch)
    behind = {run.workflow_id for run in own if _is_untold(run, told.get(run.workflow_id))}
    return [KeepIssue(workflow=each) for each in sorted(behind)]


def _is_untold(run: WorkflowRun, told: Marker | None) -> bool:
    if told is None:
        return may_have_failed(run)
    if run.conclusion == "success":
        return run.id != told.seen or run.attempt > 1
    return run.conclusion in FAILED and run.id > max(told.seen, told.run)
