"""Diagnosing one job: from its log and artifacts, and from GitHub's annotations if need be."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import replace

import structlog

from bot.config import LoadedConfig
from bot.diagnosis import Log, LogTooLargeError, NotALogError, diagnose, with_versions
from bot.diagnosis.describe.annotations import JobAnnotation, needs_annotations, with_annotations
from bot.diagnosis.model import Conclusion
from bot.diagnosis.steps.uploads import uploads_in
from bot.github import (
    BadCredentials,
    Forbidden,
    GitHubError,
    Gone,
    NotFound,
    RateLimited,
    Rejected,
    Repository,
    Suspended,
    Unavailable,
    WorkflowJob,
)
from bot.report.state import UnreadReason
from bot.report.withholding import without_log_text
from bot.triage.analyse.artifacts import JobLog, RunArtifacts
from bot.triage.fetch.scanner import Scanner
from bot.triage.recording import job_record
from bot.triage.records import JobRecord

log = structlog.get_logger(__name__)

_UNREAD_REASONS: tuple[tuple[type[Exception], UnreadReason], ...] = (
    (NotFound, "missing"),
    (Gone, "expired"),
    (LogTooLargeError, "too_large"),
    (NotALogError, "not_a_log"),
    (GitHubError, "download"),
)


async def annotations_of(github: Repository, job: WorkflowJob) -> list[JobAnnotation]:
    """Fetch a job's annotations. There are none if GitHub refuses to give them."""
    try:
        annotations = await github.job_annotations(job)
    except (NotFound, Gone, Forbidden, Rejected):
        return []
    return [JobAnnotation(annotation.message, annotation.level) for annotation in annotations]


async def diagnose_job(
    github: Repository,
    job: WorkflowJob,
    scanner: Scanner,
    settings: LoadedConfig,
    *,
    annotations: Sequence[JobAnnotation] | None = None,
    read_log: bool = True,
    artifacts: RunArtifacts | None = None,
) -> JobRecord:
    """Diagnose a job that failed or timed out. Trouble with its log is recorded, not raised."""
    job_log, unread, diagnosis, declared = None, None, None, None
    if read_log:
        job_log, unread = await _diagnose_log(github, job, scanner, settings)
    if job_log:
        diagnosis, declared = job_log.diagnosis, job_log.declared
        if artifacts and not settings.withhold_log_text:
            diagnosis = await artifacts.add_to(job, job_log)
    if annotations is None and needs_annotations(job.for_diagnosis(), diagnosis):
        try:
            annotations = await annotations_of(github, job)
        except Unavailable:
            if unread == "missing":
                # With neither a log nor annotations, the job must be asked about again.
                unread = "download"
    diagnosis = with_annotations(
        diagnosis, annotations or (), job.for_diagnosis(), settings.config.redact, declared
    )
    if diagnosis and settings.withhold_log_text:
        diagnosis = without_log_text(diagnosis)
    return replace(
        job_record(job, "failed", settings.config),
        diagnosis=diagnosis,
        unread=unread,
        read_at=time.time(),
    )


async def _diagnose_log(
    github: Repository, job: WorkflowJob, scanner: Scanner, settings: LoadedConfig
) -> tuple[JobLog | None, UnreadReason | None]:
    """Return what the log gives, or why it could not be read."""
    project = settings.config.project_rules()
    # A job that reached a failed step has a log, even if GitHub does not have it yet. A job that
    # lost its runner has none.
    has_log = any(step.conclusion == "failure" for step in job.steps)
    conclusion: Conclusion = "failure" if job.conclusion == "failure" else "cancelled"

    def analyse(job_log: Log) -> JobLog:
        diagnosis = diagnose(job_log, conclusion=conclusion, job=job.for_diagnosis())
        return JobLog(with_versions(diagnosis, job_log), job_log.declared, uploads_in(job_log))

    try:
        return await scanner.scan(github, job.id, project, analyse, retry_missing=has_log), None
    except (RateLimited, Suspended, BadCredentials):
        raise
    except Exception as error:
        unread = next((reason for kind, reason in _UNREAD_REASONS if isinstance(error, kind)), None)
        # An unforeseen error's message may quote the log, so only its type and place are logged.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        write_log = log.info if unread else log.error
        write_log(
            "log not diagnosed",
            job=job.id,
            error=type(error).__name__,
            place=f"{frame.filename}:{frame.lineno}",
        )
        return None, unread or "error"
