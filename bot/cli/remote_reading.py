"""Analyse what an address names as the App would, but without storing or posting anything."""

from collections.abc import Callable
from dataclasses import replace

from bot.cli.remote_address import GitHubAddress
from bot.diagnosis import Diagnosis
from bot.github import GitHubError, WorkflowJob
from bot.triage.catch_up import catch_up, catch_up_with_run
from bot.triage.context import Context
from bot.triage.hooks import Listener
from bot.triage.recording import FAILED, job_record
from bot.triage.records import JobRecord, RunRecord
from bot.triage.state.survey import Survey


class NoLogYet(Exception):
    """The job is still running, so it has no log. The message is meant for the user."""


class ProgressPrinter(Listener):
    """Tells the user how the analysis is going."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say

    def reading(self, run: RunRecord) -> None:
        branch = f" on {run.branch}" if run.trusted else ""
        self._say(f"Reading {run.workflow}{branch}")

    def diagnosed(self, job: JobRecord) -> None:
        self._say(f"  {job.name}")

    def went_without(self, what: str, error: GitHubError) -> None:
        self._say(f"Going without {what}: {error}")


async def analyse_address(context: Context, address: GitHubAddress) -> Survey | JobRecord:
    """Analyse the pull request, run or job at `address`, and return the survey of its commit.

    For a job that did not fail there is no report, so only the job's record is returned.
    """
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
    return await _record_without_log(context, job)


async def _record_without_log(context: Context, job: WorkflowJob) -> JobRecord:
    diagnosis = Diagnosis(verdict="passed" if job.conclusion == "success" else "unknown")
    config = (await context.load_config()).config
    return replace(job_record(job, "passed", config), diagnosis=diagnosis)
