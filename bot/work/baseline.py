"""A job's last passing log. What it prints too is unlikely to be why the job now fails."""

import asyncio

import structlog

from bot.diagnosis import DiagnosisError, Log, ProjectRules
from bot.github import GitHubError, Job, Run
from bot.report.matrix import family
from bot.work.context import Context
from bot.work.examine import passed_record, run_record
from bot.work.jobs import without_secrets

log = structlog.get_logger(__name__)

PASSING_RUNS_LISTED = 30


class LastPass:
    """For one run. There are calls to spare for one log, which a matrix's jobs share."""

    def __init__(self, context: Context, run: Run) -> None:
        self._context = context
        self._workflow_id = run.workflow_id
        self._lock = asyncio.Lock()
        self._fetched: dict[object, Log | None] = {}

    async def __call__(self, job: Job, project: ProjectRules) -> Log | None:
        name = without_secrets(job.name)
        async with self._lock:
            if not self._fetched:
                self._fetched[family(name)] = await self._fetch(name, project)
        return self._fetched.get(family(name))

    async def _fetch(self, name: str, project: ProjectRules) -> Log | None:
        context = self._context
        try:
            job_id = await context.runs.last_pass(self._workflow_id, name) or await self._ask(name)
            if job_id is None:
                return None
            return await context.services.scanner.read(context.github, job_id, project)
        except (GitHubError, DiagnosisError) as error:
            log.info("no baseline", error=type(error).__name__)
            return None

    async def _ask(self, name: str) -> int | None:
        """Store the latest passing run, which may be older than the installation."""
        github, store = self._context.github, self._context.runs
        listed = await github.workflow_runs(
            self._workflow_id, status="success", limit=PASSING_RUNS_LISTED
        )
        # A fork could print a real error in a passing log, to have it overlooked.
        run = next((run for run in listed if run_record(run).trusted), None)
        if run is None or any(each.attempt == run.attempt for each in await store.attempts(run.id)):
            return None
        await store.save(await passed_record(github, run), {})
        return await store.last_pass(self._workflow_id, name)
