"""Why one job failed: from its log, and from GitHub's annotations where the log cannot say."""

import traceback
from collections.abc import Sequence
from dataclasses import replace

import structlog

from bot.config import LoadedConfig
from bot.diagnosis import Diagnosis, Finding, LogTooLargeError, NotALogError
from bot.diagnosis.annotations import JobAnnotation, diagnose_annotations
from bot.diagnosis.redaction import Redactor
from bot.github import (
    BadCredentials,
    Forbidden,
    GitHubError,
    Gone,
    Job,
    NotFound,
    RateLimited,
    Rejected,
    Repository,
    Suspended,
    Unavailable,
)
from bot.store.records import JobOutcome, JobRecord, Unread
from bot.work.scanner import Scanner

log = structlog.get_logger(__name__)

_REDACTOR = Redactor()
_SURVIVABLE = ("actions-step-timeout", "actions-disk-full")
_UNREAD: tuple[tuple[type[Exception], Unread], ...] = (
    (NotFound, "missing"),
    (Gone, "expired"),
    (LogTooLargeError, "too_large"),
    (NotALogError, "not_a_log"),
    (GitHubError, "download"),
)


def without_secrets(name: str) -> str:
    """A run's, job's or step's name can hold a matrix value, or a whole command."""
    return _REDACTOR.redact(name)


def job_record(job: Job, outcome: JobOutcome) -> JobRecord:
    return JobRecord(
        id=job.id,
        name=without_secrets(job.name),
        outcome=outcome,
        conclusion=job.conclusion or "",
        url=job.html_url,
        started_at=job.started_at.timestamp() if job.started_at else 0,
    )


async def annotations_of(github: Repository, job: Job) -> list[JobAnnotation]:
    try:
        found = await github.job_annotations(job)
    except (NotFound, Gone, Forbidden, Rejected):
        return []
    return [JobAnnotation(each.message, each.level) for each in found]


async def examine_job(
    github: Repository,
    job: Job,
    scanner: Scanner,
    settings: LoadedConfig,
    *,
    annotations: Sequence[JobAnnotation] | None = None,
    read_log: bool = True,
) -> JobRecord:
    """Diagnose a job that failed or timed out. Trouble with its log is recorded, not raised."""
    diagnosis, unread = (
        await _from_log(github, job, scanner, settings) if read_log else (None, None)
    )
    if annotations is None and not _is_settled(job, diagnosis):
        try:
            annotations = await annotations_of(github, job)
        except Unavailable:
            # Where the log says nothing either, the job is to be asked about again.
            unread = "download" if unread == "missing" else unread
    beside = diagnose_annotations(
        annotations or (), job_name=job.name, redact=settings.config.redact
    )
    stop = next((found for found in beside.findings if found.confidence == "high"), None)
    if stop and diagnosis and _was_survived(stop, diagnosis, annotations or ()):
        stop = None
    if unread == "missing" and job.steps and stop is None:
        # It ran, and nothing says that its runner was lost: the log may just be lagging.
        diagnosis, unread = await _from_log(github, job, scanner, settings, insist=True)
    if stop:
        diagnosis = _stopped(job, stop, diagnosis)
    elif beside.findings and not (diagnosis and diagnosis.findings):
        diagnosis = diagnosis if diagnosis and diagnosis.gate else beside
    if diagnosis and settings.withhold_log_text:
        diagnosis = replace(
            diagnosis, findings=tuple(map(_without_text, diagnosis.findings)), flaky_tests=()
        )
    return replace(job_record(job, "failed"), diagnosis=diagnosis, unread=unread)


async def _from_log(
    github: Repository, job: Job, scanner: Scanner, settings: LoadedConfig, *, insist: bool = False
) -> tuple[Diagnosis | None, Unread | None]:
    project = settings.config.project_rules()
    try:
        return await scanner.diagnose(github, job, project, insist=insist), None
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
        return None, unread or "error"


def _is_settled(job: Job, diagnosis: Diagnosis | None) -> bool:
    """A step failed and the log says why. A runner that was lost fails no step."""
    if diagnosis is None or not any(step.conclusion == "failure" for step in job.steps):
        return False
    return diagnosis.gate or any(_is_own_cause(finding) for finding in diagnosis.findings[:1])


def _is_own_cause(finding: Finding) -> bool:
    return finding.fatal and finding.confidence == "high" and finding.kind != "cancelled"


def _was_survived(stop: Finding, from_log: Diagnosis, said: Sequence[JobAnnotation]) -> bool:
    """A continue-on-error step leaves its annotation too. One that is cut off has no exit code."""
    kinds = {finding.kind for finding in from_log.findings if finding.fatal}
    exited = any("completed with exit code" in each.message for each in said)
    return stop.rule in _SURVIVABLE and exited and bool(kinds) and stop.kind not in kinds


def _stopped(job: Job, stop: Finding, from_log: Diagnosis | None) -> Diagnosis:
    """The job was stopped from outside. Its log adds what it was doing, and what had failed."""
    findings = from_log.findings if from_log else ()
    others = [each for each in findings if _is_own_cause(each) and each.kind != stop.kind]
    cut_off = (
        s
        for s in job.steps
        if s.conclusion in ("cancelled", "failure") or s.status == "in_progress"
    )
    if step := next(cut_off, None):
        stop = replace(stop, step=without_secrets(step.name), step_number=step.number)
    if ending := next((each for each in findings if each.fatal and each not in others), None):
        stop = replace(stop, excerpt=ending.excerpt or stop.excerpt)
        if ending.step_number == stop.step_number:
            stop = replace(stop, step_line=ending.step_line)
    return Diagnosis(verdict="failed", findings=(stop, *others))


def _without_text(finding: Finding) -> Finding:
    return Finding(
        headline="",
        origin=finding.origin,
        log_line=finding.log_line,
        kind=finding.kind,
        confidence=finding.confidence,
        fatal=finding.fatal,
        fingerprint=finding.fingerprint,
        count=finding.count,
        step_number=finding.step_number,
        step_line=finding.step_line,
        exit_code_only=finding.exit_code_only,
    )
