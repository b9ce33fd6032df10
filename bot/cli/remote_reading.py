"""What the App would find at an address, worked out on the spot, with nothing stored or posted."""

from collections.abc import Callable
from dataclasses import replace

from bot.cli.remote_address import Address
from bot.diagnosis import Diagnosis
from bot.github import GitHubError, WorkflowJob
from bot.triage.catch_up import catch_up, catch_up_with_run
from bot.triage.context import Context
from bot.triage.hooks import Listener
from bot.triage.recording import FAILED, job_record
from bot.triage.records import JobRecord, RunRecord
from bot.triage.state.survey import Survey


class NoLogYet(Exception):
    """Its message is for the user."""


class Narrator(Listener):
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say

    def reading(self, run: RunRecord) -> None:
        self._say(f"Reading {run.workflow}" + (f" on {run.branch}" if run.trusted else ""))

    def diagnosed(self, job: JobRecord) -> None:
        self._say(f"  {job.name}")

    def went_without(self, what: str, error: GitHubError) -> None:
        self._say(f"Going without {what}: {error}")


async def find(context: Context, address: Address) -> Survey | JobRecord:
    """A job that did not fail comes alone, as there is no report to put it in."""
    github = context.github
    if address.kind == "pull":
        return await catch_up(context, await github.pull(address.number))
    if address.kind == "run":
        return await catch_up_with_run(context, await github.run(address.number, address.attempt))
    job = await github.job(address.number)
    if job.status != "completed":
        raise NoLogYet("the job is still running, and GitHub gives out its log when it ends")
    if job.conclusion in (*FAILED, "cancelled"):
        return await catch_up_with_run(context, await github.run(job.run_id, job.attempt), job)
    return await _alone(context, job)


async def _alone(context: Context, job: WorkflowJob) -> JobRecord:
    diagnosis = Diagnosis(verdict="passed" if job.conclusion == "success" else "unknown")
    config = (await context.settings()).config
    return replace(job_record(job, "passed", config), diagnosis=diagnosis)
