"""Finding the packages that a failure names and whose version changed since its job last passed."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from bot.diagnosis import LogTooLargeError, NotALogError, versions_in, with_upgrades
from bot.diagnosis.redaction import Redactor
from bot.github import Forbidden, Gone, NotFound, Rejected, WorkflowRun
from bot.triage.context import Context
from bot.triage.recording import is_trusted, job_record, run_record
from bot.triage.records import JobRecord, RunRecord

JOBS_COMPARED = 5
"""How many jobs of one run are compared. Each costs the download of a passing log."""
RUNS_LISTED = 10


async def compare_versions(context: Context, run: RunRecord) -> bool:
    """Store the upgrades with the run's findings. Return False after an outage."""
    with_versions = [
        job
        for job in run.failed_jobs
        if any(finding.versions for finding in job.comparable_findings)
    ]
    jobs = [
        job
        for job in with_versions[:JOBS_COMPARED]
        if not any(finding.upgrades for finding in job.comparable_findings)
    ]
    try:
        with suppress(NotFound, Gone, Forbidden, Rejected):
            if jobs and (passing := await _last_passing_run(context, run)):
                await _store_upgrades(context, run, jobs, passing)
    except context.tolerated_error as error:
        context.listener.went_without("the last passing run", error)
        return False
    return True


async def _last_passing_run(context: Context, run: RunRecord) -> WorkflowRun | None:
    """Return the latest run that passed before this one, on its own branch or on its base."""
    config = (await context.load_config()).config
    bases = {link.base_ref for link in run.links}
    candidates = []
    for branch in sorted({run.branch, *bases} - {""}):
        listed = await context.github.workflow_runs(
            run.workflow_id, branch=branch, status="success", limit=RUNS_LISTED
        )
        for candidate in listed:
            record = run_record(candidate, config)
            if record.outcome != "passed" or record.order >= run.order:
                continue
            same_repository = record.head_repository_id == run.head_repository_id
            on_same_branch = same_repository and record.branch == run.branch
            on_base = record.branch in bases and is_trusted(candidate)
            if on_same_branch or on_base:
                candidates.append((record.order, candidate))
    if not candidates:
        return None
    _, latest = max(candidates, key=lambda pair: pair[0])
    return latest


async def _store_upgrades(
    context: Context, run: RunRecord, jobs: list[JobRecord], passing: WorkflowRun
) -> None:
    """Compare each job with the one job of its name in the passing run, and store what differs."""
    config = (await context.load_config()).config
    listed = await context.github.jobs(passing.id, passing.attempt)
    passed = [job_record(job, "passed", config) for job in listed if job.conclusion == "success"]
    for job in jobs:
        namesakes = [other for other in passed if other.name == job.name]
        if job.diagnosis and len(namesakes) == 1:
            versions = await _versions_installed_by(context, namesakes[0].id)
            diagnosis = with_upgrades(job.diagnosis, versions)
            if diagnosis != job.diagnosis:
                await context.store.save_job(run, replace(job, diagnosis=diagnosis))


async def _versions_installed_by(context: Context, job_id: int) -> Mapping[str, str]:
    """Return the versions in a job's log, except those that the repository's patterns redact."""
    project = (await context.load_config()).config.project_rules()

    async def read() -> Mapping[str, str]:
        with suppress(NotFound, Gone, LogTooLargeError, NotALogError):
            return await context.process.scanner.scan(context.github, job_id, project, versions_in)
        return {}

    versions = await context.process.versions.get((context.github.key, job_id), read)
    redact = Redactor(project.redact).redact
    return {
        name: version
        for name, version in versions.items()
        if not project.redact or redact(version) == version
    }
