"""GitHub's list of a commit's runs.

Scheduled runs, and the Action's own, pile up on a default branch's head by the thousand. There the
newest page can lack every run that matters.
"""

from bot.github import Repository, WorkflowRun
from bot.github.session import PAGE_SIZE
from bot.triage.recording import TRUSTED_EVENTS, may_have_failed

WORKFLOWS_FOLLOWED = 10
RUNS_OF_A_WORKFLOW = 10


async def with_older_runs(
    github: Repository, sha: str, newest: list[WorkflowRun]
) -> list[WorkflowRun]:
    """Return the newest page of a commit's runs, and the older runs that matter, newest first.

    If the page is full, pushed, scheduled and failed runs are listed separately and added.
    """
    if len(newest) < PAGE_SIZE:
        return newest
    latest = list(newest)
    for event in TRUSTED_EVENTS:
        latest += await github.runs_at(sha, event=event, limit=PAGE_SIZE)
    runs = {run.id: run for run in latest}
    # A job that times out concludes `cancelled`, and so may its run.
    for status in ("failure", "timed_out", "cancelled"):
        listed = await github.runs_at(sha, status=status, limit=PAGE_SIZE)
        runs = {run.id: run for run in listed if may_have_failed(run)} | runs
    # A failure may have been followed by a pass that no list above holds.
    up_to_date = {(run.workflow_id, run.event) for run in latest}
    outdated_workflows = {
        run.workflow_id for run in runs.values() if (run.workflow_id, run.event) not in up_to_date
    }
    for workflow in sorted(outdated_workflows)[:WORKFLOWS_FOLLOWED]:
        listed = await github.workflow_runs(workflow, head_sha=sha, limit=RUNS_OF_A_WORKFLOW)
        runs = {run.id: run for run in listed if run.head_sha == sha} | runs
    return sorted(runs.values(), key=lambda run: run.id, reverse=True)
