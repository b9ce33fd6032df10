"""Why one job failed: from its log, and from GitHub's annotations where the log cannot say."""

import time
import traceback
from collections.abc import Sequence
from dataclasses import replace

import structlog

from bot.config import LoadedConfig
from bot.diagnosis import Diagnosis, Log, LogTooLargeError, NotALogError, diagnose, with_versions
from bot.diagnosis.describe.annotations import JobAnnotation, needs_annotations, with_annotations
from bot.diagnosis.model import Conclusion
from bot.diagnosis.redaction import DeclaredSecrets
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
from bot.triage.fetch.scanner import Scanner
from bot.triage.recording import job_record
from bot.triage.records import JobRecord

log = structlog.get_logger(__name__)

_UNREAD: tuple[tuple[type[Exception], UnreadReason], ...] = (
    (NotFound, "missing"),
    (Gone, "expired"),
    (LogTooLargeError, "too_large"),
    (NotALogError, "not_a_log"),
    (GitHubError, "download"),
)


async def annotations_of(github: Repository, job: WorkflowJob) -> list[JobAnnotation]:
    try:
        found = await github.job_annotations(job)
    except (NotFound, Gone, Forbidden, Rejected):
        return []
    return [JobAnnotation(each.message, each.level) for each in found]


async def diagnose_job(
    github: Repository,
    job: WorkflowJob,
    scanner: Scanner,
    settings: LoadedConfig,
    *,
    annotations: Sequence[JobAnnotation] | None = None,
    read_log: bool = True,
) -> JobRecord:
    """Diagnose a job that failed or timed out. Trouble with its log is recorded, not raised."""
    diagnosis, declared, unread = (
        await _from_log(github, job, scanner, settings) if read_log else (None, None, None)
    )
    if annotations is None and needs_annotations(job.for_diagnosis(), diagnosis):
        try:
            annotations = await annotations_of(github, job)
        except Unavailable:
            # Where the log says nothing either, the job is to be asked about again.
            unread = "download" if unread == "missing" else unread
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


async def _from_log(
    github: Repository, job: WorkflowJob, scanner: Scanner, settings: LoadedConfig
) -> tuple[Diagnosis | None, DeclaredSecrets | None, UnreadReason | None]:
    project = settings.config.project_rules()
    # A job that ran to a failed step has a log, which may be lagging. One that was lost has none.
    insist = any(step.conclusion == "failure" for step in job.steps)
    conclusion: Conclusion = "failure" if job.conclusion == "failure" else "cancelled"

    def conclude(read: Log) -> tuple[Diagnosis, DeclaredSecrets]:
        diagnosis = diagnose(read, conclusion=conclusion, job=job.for_diagnosis())
        return with_versions(diagnosis, read), read.declared

    try:
        return *await scanner.scan(github, job.id, project, conclude, insist=insist), None
    except (RateLimited, Suspended, BadCredentials):
        raise
    except Exception as error:
        unread = next((why for kind, why in _UNREAD if isinstance(error, kind)), None)
        # An unforeseen error's message may quote the log, so only its type and place are told.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        (log.info if unread else log.error)(
            "log not diagnosed",
            job=job.id,
            error=type(error).__name__,
            place=f"{frame.filename}:{frame.lineno}",
        )
        return None, None, unread or "error"
