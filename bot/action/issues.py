"""`issues: true`, where the event of the run that broke or mended a workflow may be dropped."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import Forbidden, Gone, Repository, Run
from bot.issues.extension import KeepIssue
from bot.issues.text import Marker
from bot.triage.events import ACTIONS_LOGIN
from bot.triage.recording import is_trusted, may_have_failed
from bot.triage.work import Work


async def login() -> str:
    return ACTIONS_LOGIN


async def issues_behind(github: Repository, runs: Sequence[Run], branch: str) -> list[Work]:
    """For the workflows that failed and have no open issue, or passed and have one."""
    told: set[int] = set()
    with suppress(Forbidden, Gone):
        issues = await github.issues.by(ACTIONS_LOGIN, "open", 100)
        told = {marker.workflow for each in issues if (marker := Marker.of(each.body))}
    behind = {
        run.workflow_id
        for run in runs
        if is_trusted(run) and run.head_branch == branch
        if (run.conclusion == "success" if run.workflow_id in told else may_have_failed(run))
    }
    return [KeepIssue(workflow=each) for each in sorted(behind)]
