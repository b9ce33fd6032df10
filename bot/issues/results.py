"""A workflow's results on the default branch, from GitHub's listing and from the store."""

from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace

from bot.config import Config
from bot.github import Gone, NotFound, WorkflowRun
from bot.triage.analyse.attempt import read_attempt
from bot.triage.analyse.plan import plan_for
from bot.triage.context import Context
from bot.triage.recording import (
    FAILED,
    TRUSTED_EVENTS,
    is_finished,
    is_trusted,
    run_record,
    without_secrets,
)
from bot.triage.records import RunRecord
from bot.triage.state.standing import standings
from bot.triage.workflow_names import with_workflow_name

RUNS_LISTED = 100
"""How many runs are listed for each event."""
RUNS_EXAMINED = 10
"""For how many of each event's newest runs the jobs may be fetched."""
NAME_WIDTH = 150
NO_JOB = ""
"""The job name that stands for a run that failed with no job, as with a broken workflow file."""


def job_name(name: str, config: Config) -> str:
    """Return a job's name as the issue's marker holds it: redacted and shortened."""
    return without_secrets(name, config.redact)[:NAME_WIDTH]


class WorkflowResults:
    def __init__(self, context: Context, config: Config) -> None:
        self.config = config
        self.runs_by_event: list[list[RunRecord]] = []
        """For each event, each run's last attempt that passed or failed, newest first.

        Pushes and nightly runs often do different things, so each event has its own list.
        """
        self.is_lagging = False
        """GitHub listed a job of a finished run without its result."""
        self._context = context
        self._unanalysed: dict[int, WorkflowRun] = {}
        """The failed runs whose logs have not been read, by id."""
        self._records_with_jobs: dict[int, RunRecord] = {}
        """Those of the unanalysed runs whose jobs have been listed."""
        self._conclusions: dict[int, dict[str, set[str | None]]] = {}

    @property
    def newest_first(self) -> list[RunRecord]:
        runs = (run for event_runs in self.runs_by_event for run in event_runs)
        return sorted(runs, key=lambda run: run.order, reverse=True)

    async def load(self, workflow_id: int, branch: str) -> None:
        stored = await self._context.store.branch_history(branch, workflow_id, RUNS_LISTED)
        for event in TRUSTED_EVENTS:
            listed = await self._list_finished_runs(workflow_id, branch, event)
            stored_for_event = [run for run in stored if run.event == event]
            self.runs_by_event.append(await self._merge_results(listed, stored_for_event))

    def is_latest_for_its_event(self, run: RunRecord) -> bool:
        return any(runs[0].id == run.id for runs in self.runs_by_event if runs)

    def is_recent(self, run: RunRecord) -> bool:
        """Tell whether the run is among the newest `RUNS_EXAMINED` of its event."""
        return any(
            recent.id == run.id for runs in self.runs_by_event for recent in runs[:RUNS_EXAMINED]
        )

    async def with_findings(self, run: RunRecord) -> RunRecord:
        """Return the run with its findings. Unlike the other queries, this may read logs."""
        if run.id not in self._unanalysed:
            return run
        return await self._analyse(self._unanalysed[run.id]) or run

    async def jobs_failed_in(self, run: RunRecord) -> set[str]:
        """Return the names of the jobs that made a run fail, without those under `skip`."""
        jobs = (await self._with_jobs(run)).jobs
        failed = [job for job in jobs if job.outcome in ("failed", "unanalysed", "ignored")]
        wanted = (job.name for job in failed if not self.config.skips_job(job.name))
        return {job_name(name, self.config) for name in wanted} if failed else {NO_JOB}

    async def jobs_fixed_in(self, run: RunRecord, names: Set[str], *, may_fetch: bool) -> set[str]:
        """Return those of the named jobs that the run shows to be fixed.

        A green run is not enough, since it can skip a job. `may_fetch` allows listing its jobs.
        """
        if run.outcome == "failed" and may_fetch:
            run = await self._with_jobs(run)
        passed = {job_name(job.name, self.config) for job in run.jobs if job.outcome == "passed"}
        if run.outcome == "failed":
            return passed & names
        passed.add(NO_JOB)
        if names <= passed or not may_fetch:
            return passed & names
        conclusions = await self._conclusions_in(run)
        results_by_job = {name: conclusions.get(name, set()) - {"skipped"} for name in names}
        if any(None in results for results in results_by_job.values()):
            self.is_lagging = True
        fixed = {name for name, results in results_by_job.items() if results == {"success"}}
        # A job that fails in a green run has `continue-on-error`. If another job has been fixed,
        # that other job is what broke the workflow.
        if fixed:
            fixed |= {name for name, results in results_by_job.items() if "failure" in results}
        return fixed | (passed & names)

    async def _with_jobs(self, run: RunRecord) -> RunRecord:
        """Return the run with its jobs, which are listed if need be. No log is read."""
        if run.id in self._unanalysed and run.id not in self._records_with_jobs:
            plan = await plan_for(self._context.github, self._unanalysed[run.id], self.config, 0)
            self._records_with_jobs[run.id] = plan.record
        return self._records_with_jobs.get(run.id, run)

    async def _conclusions_in(self, run: RunRecord) -> dict[str, set[str | None]]:
        """Return the conclusions of the run's jobs by name. Several jobs can share a name."""
        if run.id not in self._conclusions:
            conclusions = defaultdict(set)
            with suppress(NotFound, Gone):
                for job in await self._context.github.jobs(run.id, run.attempt):
                    conclusions[job_name(job.name, self.config)].add(job.conclusion)
            self._conclusions[run.id] = conclusions
        return self._conclusions[run.id]

    async def _merge_results(
        self, runs: Sequence[WorkflowRun], stored: Sequence[RunRecord]
    ) -> list[RunRecord]:
        """Merge one event's listed and stored runs. Return those with a result, newest first."""
        listed = {run.id: run for run in runs}
        # A filtered listing can lag, so a stored record wins over the listing of the same attempt.
        records = [run_record(run, self.config) for run in listed.values()]
        last_attempts = {
            run.id: run for run in sorted([*records, *stored], key=lambda run: run.attempt)
        }
        newest_first = sorted(last_attempts.values(), key=lambda run: run.order, reverse=True)
        results: list[RunRecord] = []
        for index, record in enumerate(newest_first):
            if record in stored or record.outcome == "passed":
                result = self._without_skipped_jobs(record)
            elif not results and index < RUNS_EXAMINED:
                # Only an analysis tells whether a cancelled run timed out or was superseded.
                result = await self._analyse(listed[record.id])
            elif listed[record.id].conclusion in FAILED:
                result = self._without_skipped_jobs(replace(record, outcome="failed"))
                self._unanalysed[record.id] = listed[record.id]
            else:
                result = None
            if result:
                results.append(result)
        return results

    async def _list_finished_runs(
        self, workflow_id: int, branch: str, event: str
    ) -> list[WorkflowRun]:
        """List the finished runs. While a run is being re-run, its previous attempt stands in."""
        github = self._context.github
        attempts = []
        with suppress(NotFound, Gone):
            runs = github.workflow_runs(workflow_id, branch=branch, event=event, limit=RUNS_LISTED)
            for run in await runs:
                if not is_trusted(run) or (run.head_branch, run.event) != (branch, event):
                    continue
                if run.attempt > 1 and not is_finished(run):
                    attempts.append(await github.run(run.id, run.attempt - 1))
                else:
                    attempts.append(run)
        return list(filter(is_finished, attempts))

    async def _analyse(self, run: WorkflowRun) -> RunRecord | None:
        record = await read_attempt(self._context, await with_workflow_name(self._context, run))
        return self._without_skipped_jobs(record)

    def _without_skipped_jobs(self, run: RunRecord) -> RunRecord | None:
        """Remove the jobs under `skip`. Return None if the run then neither passed nor failed."""
        shown = (
            standing.latest for standing in standings([replace(run, links=())], (), self.config)
        )
        return next((record for record in shown if record.outcome in ("passed", "failed")), None)
