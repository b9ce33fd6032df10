"""Turning GitHub's runs and jobs into records. Names are redacted, as they hold matrix values."""

from functools import lru_cache

from bot.config import Config
from bot.diagnosis.redaction import Redactor
from bot.github import WorkflowJob, WorkflowRun
from bot.triage.records import JobOutcome, JobRecord, RunOutcome, RunRecord

FAILED = ("failure", "timed_out", "startup_failure")
TRUSTED_EVENTS = ("push", "schedule")


@lru_cache(4096)
def without_secrets(name: str, patterns: tuple[str, ...] = ()) -> str:
    return _redactor(patterns).redact(name)


def is_finished(run: WorkflowRun) -> bool:
    """Tell whether a run has ended. One that awaits approval is `completed`, but has yet to run."""
    return run.status == "completed" and run.conclusion != "action_required"


def may_have_failed(run: WorkflowRun) -> bool:
    """Tell whether a finished run may have a failure to report.

    A job that times out concludes `cancelled`, and so may its run.
    """
    return is_finished(run) and run.conclusion in (*FAILED, "cancelled")


def is_trusted(run: WorkflowRun) -> bool:
    """Tell whether a run is this repository's own push or schedule.

    Only such a run speaks for its branch. A fork's branch may have the same name.
    """
    if run.head_repository_id is None or run.head_repository_id != run.repository_id:
        return False
    return run.event in TRUSTED_EVENTS


def run_record(run: WorkflowRun, config: Config) -> RunRecord:
    """Return a run's record, without jobs. If it may have failed, it is `pending` until read."""
    outcome: RunOutcome
    if not is_finished(run) or may_have_failed(run):
        outcome = "pending"
    elif run.conclusion == "success":
        outcome = "passed"
    else:
        outcome = "silent"
    created_at = run.created_at.timestamp() if run.created_at else 0
    return RunRecord(
        id=run.id,
        attempt=run.attempt,
        workflow_id=run.workflow_id,
        workflow=without_secrets(run.name or run.path, config.redact),
        path=run.path,
        event=run.event,
        sha=run.head_sha,
        branch=run.head_branch or "",
        head_repository_id=run.head_repository_id,
        trusted=is_trusted(run),
        url=run.html_url,
        created_at=created_at,
        started_at=run.started_at.timestamp() if run.started_at else created_at,
        ended_at=run.updated_at.timestamp() if run.updated_at and is_finished(run) else 0,
        outcome=outcome,
        shared=run.event == "pull_request" and len(run.pulls) > 1,
    )


def job_record(job: WorkflowJob, outcome: JobOutcome, config: Config) -> JobRecord:
    started_at = job.started_at.timestamp() if job.started_at else 0
    ended_at = job.completed_at.timestamp() if job.completed_at else started_at
    only_waited = job.conclusion == "cancelled" and not job.steps
    had_runner = bool(started_at) and not only_waited
    return JobRecord(
        id=job.id,
        name=without_secrets(job.name, config.redact),
        outcome=outcome,
        conclusion=job.conclusion or "",
        url=job.html_url,
        started_at=started_at,
        ended_at=ended_at,
        runner_seconds=max(0, ended_at - started_at) if had_runner else 0,
    )


_redactor = lru_cache(64)(Redactor)
