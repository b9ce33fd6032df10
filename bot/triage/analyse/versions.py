"""What a failure names and has another version than when its job last passed."""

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
"""Of one run: each costs the download of a passing log."""
RUNS_LISTED = 10


async def compare_versions(context: Context, run: RunRecord) -> bool:
    """Keep the upgrades with the run's findings. Says whether GitHub obliged."""
    jobs = [job for job in run.failed_jobs if any(each.versions for each in job.comparable)]
    jobs = [j for j in jobs[:JOBS_COMPARED] if not any(each.upgrades for each in j.comparable)]
    try:
        with suppress(NotFound, Gone, Forbidden, Rejected):
            if jobs and (passing := await _last_passing(context, run)):
                await _compare(context, run, jobs, passing)
    except context.tolerated_error as error:
        context.listener.went_without("the last passing run", error)
        return False
    return True


async def _last_passing(context: Context, run: RunRecord) -> WorkflowRun | None:
    """On the run's own branch or on its base, whichever passed later before it."""
    config, found = (await context.settings()).config, []
    bases = {link.base_ref for link in run.links}
    for branch in sorted({run.branch, *bases} - {""}):
        for each in await context.github.workflow_runs(
            run.workflow_id, branch=branch, status="success", limit=RUNS_LISTED
        ):
            record = run_record(each, config)
            is_own = (record.branch, record.head_repository_id) == (
                run.branch,
                run.head_repository_id,
            )
            is_base = record.branch in bases and is_trusted(each)
            if (is_own or is_base) and record.outcome == "passed" and record.order < run.order:
                found.append((record.order, each))
    return max(found, key=lambda pair: pair[0])[1] if found else None


async def _compare(
    context: Context, run: RunRecord, jobs: list[JobRecord], passing: WorkflowRun
) -> None:
    config = (await context.settings()).config
    listed = await context.github.jobs(passing.id, passing.attempt)
    passed = [job_record(job, "passed", config) for job in listed if job.conclusion == "success"]
    for job in jobs:
        twins = [each for each in passed if each.name == job.name]
        if job.diagnosis and len(twins) == 1:
            diagnosis = with_upgrades(job.diagnosis, await _installed_by(context, twins[0].id))
            if diagnosis != job.diagnosis:
                await context.store.save_job(run, replace(job, diagnosis=diagnosis))


async def _installed_by(context: Context, job: int) -> Mapping[str, str]:
    project = (await context.settings()).config.project_rules()

    async def read() -> Mapping[str, str]:
        with suppress(NotFound, Gone, LogTooLargeError, NotALogError):
            return await context.process.scanner.scan(context.github, job, project, versions_in)
        return {}

    found, redact = (
        await context.process.versions.get((context.github.key, job), read),
        Redactor(project.redact).redact,
    )
    return {
        name: version
        for name, version in found.items()
        if not project.redact or redact(version) == version
    }
