"""A workflow's results on the default branch, from GitHub's listing and from what is kept."""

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
"""For each event."""
RUNS_EXAMINED = 10
"""For each event, the newest runs whose jobs GitHub is asked for."""
NAME_WIDTH = 150
NO_JOB = ""
"""Stands for the job of a run that failed without one, as with a broken workflow file."""


def job_name(name: str, config: Config) -> str:
    """As the issue's marker holds it."""
    return without_secrets(name, config.redact)[:NAME_WIDTH]


class Results:
    def __init__(self, context: Context, config: Config) -> None:
        self.config = config
        self.rows: list[list[RunRecord]] = []
        """For each event, each run's last attempt that passed or failed, newest first.

        Pushes and nightly runs often do different things, so each has its own row.
        """
        self.is_behind = False
        """GitHub listed a job of a finished run without its result."""
        self._context = context
        self._unexamined: dict[int, WorkflowRun] = {}
        self._planned: dict[int, RunRecord] = {}
        self._conclusions: dict[int, dict[str, set[str | None]]] = {}

    @property
    def newest_first(self) -> list[RunRecord]:
        runs = (run for row in self.rows for run in row)
        return sorted(runs, key=lambda run: run.order, reverse=True)

    async def load(self, workflow_id: int, branch: str) -> None:
        kept = await self._context.store.branch_history(branch, workflow_id, RUNS_LISTED)
        for event in TRUSTED_EVENTS:
            listed = await self._listed(workflow_id, branch, event)
            self.rows.append(await self._row(listed, [run for run in kept if run.event == event]))

    def is_latest(self, run: RunRecord) -> bool:
        """Of those for its event."""
        return any(row[0].id == run.id for row in self.rows if row)

    def is_among_the_newest(self, run: RunRecord) -> bool:
        return any(each.id == run.id for row in self.rows for each in row[:RUNS_EXAMINED])

    async def with_findings(self, run: RunRecord) -> RunRecord:
        """This alone reads logs."""
        if run.id not in self._unexamined:
            return run
        return await self._examined(self._unexamined[run.id]) or run

    async def failed_in(self, run: RunRecord) -> set[str]:
        """The names of the jobs that made a failed run fail, without those under `skip`."""
        jobs = (await self._with_jobs(run)).jobs
        failed = [job for job in jobs if job.outcome in ("failed", "unanalysed", "ignored")]
        wanted = (job.name for job in failed if not self.config.skips_job(job.name))
        return {job_name(name, self.config) for name in wanted} if failed else {NO_JOB}

    async def mended_in(self, run: RunRecord, names: Set[str], *, may_ask: bool) -> set[str]:
        """Those of these jobs that the run shows to be in order. A green run can skip a job."""
        if run.outcome == "failed" and may_ask:
            run = await self._with_jobs(run)
        passed = {job_name(job.name, self.config) for job in run.jobs if job.outcome == "passed"}
        if run.outcome == "failed":
            return passed & names
        passed.add(NO_JOB)
        if names <= passed or not may_ask:
            return passed & names
        conclusions = await self._conclusions_in(run)
        jobs = {name: conclusions.get(name, set()) - {"skipped"} for name in names}
        self.is_behind |= any(None in ends for ends in jobs.values())
        mended = {name for name, ends in jobs.items() if ends == {"success"}}
        # A job that fails in a green run has `continue-on-error`. Where another job has been
        # mended, that other one is what broke the workflow.
        tolerated = {name for name, ends in jobs.items() if mended and "failure" in ends}
        return mended | tolerated | (passed & names)

    async def _with_jobs(self, run: RunRecord) -> RunRecord:
        if run.id in self._unexamined and run.id not in self._planned:
            plan = await plan_for(self._context.github, self._unexamined[run.id], self.config, 0)
            self._planned[run.id] = plan.record
        return self._planned.get(run.id, run)

    async def _conclusions_in(self, run: RunRecord) -> dict[str, set[str | None]]:
        """By name, which several jobs can share."""
        if run.id not in self._conclusions:
            found = defaultdict(set)
            with suppress(NotFound, Gone):
                for job in await self._context.github.jobs(run.id, run.attempt):
                    found[job_name(job.name, self.config)].add(job.conclusion)
            self._conclusions[run.id] = found
        return self._conclusions[run.id]

    async def _row(self, runs: Sequence[WorkflowRun], kept: Sequence[RunRecord]) -> list[RunRecord]:
        listed = {run.id: run for run in runs}
        # A filtered listing can be behind, so what is kept has the last word on its attempt.
        records = [run_record(run, self.config) for run in listed.values()]
        last = {run.id: run for run in sorted([*records, *kept], key=lambda run: run.attempt)}
        row: list[RunRecord] = []
        for place, record in enumerate(sorted(last.values(), key=lambda r: r.order, reverse=True)):
            if record in kept or record.outcome == "passed":
                result = self._as_configured(record)
            elif not row and place < RUNS_EXAMINED:
                # A cancelled run may have timed out, or have been superseded.
                result = await self._examined(listed[record.id])
            elif listed[record.id].conclusion in FAILED:
                result = self._as_configured(replace(record, outcome="failed"))
                self._unexamined[record.id] = listed[record.id]
            else:
                result = None
            if result:
                row.append(result)
        return row

    async def _listed(self, workflow_id: int, branch: str, event: str) -> list[WorkflowRun]:
        """While a run is run again, the attempt before stands."""
        github, found = self._context.github, []
        with suppress(NotFound, Gone):
            runs = github.workflow_runs(workflow_id, branch=branch, event=event, limit=RUNS_LISTED)
            for run in await runs:
                if is_trusted(run) and (run.head_branch, run.event) == (branch, event):
                    repeats = run.attempt > 1 and not is_finished(run)
                    found.append(await github.run(run.id, run.attempt - 1) if repeats else run)
        return list(filter(is_finished, found))

    async def _examined(self, run: WorkflowRun) -> RunRecord | None:
        return self._as_configured(
            await read_attempt(self._context, await with_workflow_name(self._context, run))
        )

    def _as_configured(self, run: RunRecord) -> RunRecord | None:
        """Without the jobs under `skip`. None if it then says nothing."""
        shown = (each.latest for each in standings([replace(run, links=())], (), self.config))
        return next((each for each in shown if each.outcome in ("passed", "failed")), None)
