"""Diagnose failures that GitHub reports outside the log: in a job's annotations, or on the run.

The server's wording changes now and then, so each message is recognised by a short phrase.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.diagnosis.describe.fingerprint import fingerprint
from bot.diagnosis.model import Diagnosis, ExcerptLine, Finding, Kind
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import DeclaredSecrets, Redactor, without_numbers
from bot.diagnosis.steps.job import Job

MAX_HEADLINE = 300
MAX_EXCERPT = 10

Cancellation = Literal[
    "timeout", "no-runner", "fail-fast", "superseded", "bot", "person", "unknown"
]


@dataclass(frozen=True, slots=True)
class JobAnnotation:
    message: str
    level: str = "failure"


@dataclass(frozen=True, slots=True)
class _StopReason:
    """A way for a job to be stopped from outside."""

    id: str
    pattern: Pattern
    kind: Kind
    hint: str
    survivable: bool = False
    """A step that is allowed to fail also leaves this annotation, and the job then continues."""
    per_job: bool = False
    """Two jobs with this message need not share a cause, since each may hang for its own reason."""
    transient: bool = False
    """Another attempt gets another runner, and so can mend it."""


_NO_RUNNER = Pattern(r"(?i)job was not acquired by runner|while awaiting a runner")
_JOB_TIMEOUT = Pattern(r"(?i)exceeded the maximum execution time")

# The most specific reason comes first. For example, a full disk also makes GitHub lose the runner.
_STOP_REASONS = (
    _StopReason(
        "actions-billing",
        Pattern(r"(?i)job was not started because.*(?:payment|spending limit|billing|budget)"),
        "policy",
        "GitHub did not start the job. An owner of the account has to check its billing settings.",
    ),
    _StopReason(
        "actions-disk-full",
        Pattern(r"(?i)no space left on device|not enough space on the disk"),
        "resource",
        "The runner's disk is full. Free space early in the job, or use a larger runner.",
        survivable=True,
    ),
    _StopReason(
        "actions-runner-unavailable",
        _NO_RUNNER,
        "resource",
        "No runner took the job, so none of it ran. Check that a runner with its `runs-on` labels "
        "exists and is online.",
        transient=True,
    ),
    _StopReason(
        "actions-job-timeout",
        _JOB_TIMEOUT,
        "timeout",
        "The job ran past its `timeout-minutes`. Look for a step that hangs, or raise the limit.",
        per_job=True,
    ),
    _StopReason(
        "actions-step-timeout",
        Pattern(r"(?i)has timed out after \d+ minutes|the action has timed out"),
        "timeout",
        "The step ran past its `timeout-minutes`. Look for what hangs, or raise the limit.",
        survivable=True,
        per_job=True,
    ),
    _StopReason(
        "actions-runner-lost",
        Pattern(r"(?i)lost communication with the server"),
        "resource",
        "The runner stopped answering: it was shut down, cut off, or starved of memory or CPU.",
        transient=True,
    ),
    _StopReason(
        "actions-runner-shutdown",
        Pattern(r"(?i)received a shutdown signal"),
        "resource",
        "The runner was shut down while the job was running.",
        transient=True,
    ),
)
_LOW_DISK = Pattern(r"(?i)running out of disk space")
_EXIT_CODE = Pattern(r"(?i)process completed with exit code|(?:operation|task) was cancell?ed")

_CANCELLATIONS: tuple[tuple[Cancellation, Pattern], ...] = (
    ("no-runner", _NO_RUNNER),
    ("timeout", _JOB_TIMEOUT),
    ("superseded", Pattern(r"(?i)higher priority waiting request")),
    ("fail-fast", Pattern(r"(?i)(?:configuration|job) was cancell?ed because .* failed")),
    ("fail-fast", Pattern(r"(?i)strategy configuration was cancell?ed")),
    ("bot", Pattern(r"(?i)was cancell?ed by \S+\[bot\]")),
    ("person", Pattern(r"(?i)was cancell?ed by")),
)


def why_cancelled(annotations: Sequence[JobAnnotation]) -> Cancellation:
    """Return why a job concluded `cancelled`, which includes running past `timeout-minutes`."""
    for reason, pattern in _CANCELLATIONS:
        if any(pattern.search(annotation.message) for annotation in annotations):
            return reason
    return "unknown"


def needs_annotations(job: Job, from_log: Diagnosis | None) -> bool:
    """Return whether the job's annotations are worth fetching.

    They are not if a step failed and the log says why. A lost runner leaves no failed step.
    """
    if from_log is None or not any(step.conclusion == "failure" for step in job.steps):
        return True
    return not (from_log.gate or any(map(_is_certain_cause, from_log.findings[:1])))


def with_annotations(
    from_log: Diagnosis | None,
    annotations: Sequence[JobAnnotation],
    job: Job,
    redact: Sequence[str] = (),
    declared: DeclaredSecrets | None = None,
) -> Diagnosis | None:
    """Add what stopped the job from outside to the log's diagnosis.

    Any other error annotation is used only if the log gave no finding.
    """
    redacted = Redactor(redact, declared=declared).redact
    errors = [
        redacted(annotation.message) for annotation in annotations if annotation.level == "failure"
    ]
    warnings = [
        redacted(annotation.message)
        for annotation in annotations
        if _LOW_DISK.search(annotation.message)
    ]
    logged = from_log.findings if from_log else ()
    failed = Diagnosis(verdict="failed", artifacts=from_log.artifacts if from_log else ())
    if stop := _stop_finding(errors, warnings, job.name or "", logged):
        unsuccessful = (step for step in job.steps if step.conclusion not in ("success", "skipped"))
        if stopped_step := next(unsuccessful, None):
            stop = replace(stop, step=redacted(stopped_step.name), step_number=stopped_step.number)
        return replace(failed, findings=_merged_with_log(stop, logged))
    if logged or (from_log and from_log.gate):
        return from_log
    error = _reported_error(errors)
    return replace(failed, findings=(error,)) if error else from_log


def diagnose_broken_workflow(path: str) -> Diagnosis:
    """Diagnose a run that failed before any job started. The API does not give GitHub's reason."""
    finding = Finding(
        headline=f"{path or 'The workflow'} failed before any job started",
        origin="run",
        kind="config",
        tool="actions",
        confidence="medium",
        hint="This usually means that the workflow file is invalid, or uses something that the "
        "repository does not allow. The run's page gives GitHub's reason.",
        fingerprint=fingerprint("actions-startup-failure", path),
        rule="actions-startup-failure",
    )
    return Diagnosis(verdict="failed", findings=(finding,))


def _is_certain_cause(finding: Finding) -> bool:
    return finding.fatal and finding.confidence == "high" and finding.kind != "cancelled"


def _is_failed_test(finding: Finding) -> bool:
    return finding.fatal and finding.kind == "test" and finding.confidence != "low"


def _is_exhaustion(finding: Finding) -> bool:
    """Return whether the log shows that the job ran out of disk or memory."""
    return _is_certain_cause(finding) and finding.kind == "resource" and not finding.transient


def _merged_with_log(stop: Finding, logged: Sequence[Finding]) -> tuple[Finding, ...]:
    """Return `stop` with the log's excerpt of what was running, and what had failed before it."""
    others = [
        finding
        for finding in logged
        if (_is_certain_cause(finding) or _is_failed_test(finding)) and finding.kind != stop.kind
    ]
    remaining = (finding for finding in logged if finding.fatal and finding not in others)
    if ending := next(remaining, None):
        line = ending.step_line if ending.step_number == stop.step_number else None
        stop = replace(stop, excerpt=ending.excerpt or stop.excerpt, step_line=line)
    # A full disk or a lost runner can make tests fail, but a time limit cannot, so the tests lead.
    if stop.kind == "timeout" and any(map(_is_failed_test, others)):
        return *others, stop
    return stop, *others


def _stop_finding(
    errors: list[str], warnings: list[str], job_name: str, logged: Sequence[Finding]
) -> Finding | None:
    """Return a finding for the first of `_STOP_REASONS` that the error annotations give."""
    # A step that is cut off has no exit code, so an exit code shows that a later step ran.
    job_continued = any("completed with exit code" in message for message in errors)
    fatal_kinds = {finding.kind for finding in logged if finding.fatal}
    # A job that used up the runner's disk or memory would lose the next runner too.
    exhausted_runner = bool(warnings) or any(map(_is_exhaustion, logged))
    for reason in _STOP_REASONS:
        if reason.survivable and job_continued and fatal_kinds and reason.kind not in fatal_kinds:
            continue
        for line in _nonblank_lines(errors):
            if reason.pattern.search(line):
                # The names of a matrix's jobs differ only in their parentheses.
                scope = job_name.partition(" (")[0] if reason.per_job else ""
                return Finding(
                    headline=_headline(line, reason.pattern),
                    origin="annotation",
                    kind=reason.kind,
                    tool="actions",
                    confidence="high",
                    transient=reason.transient and not exhausted_runner,
                    hint=reason.hint,
                    fingerprint=fingerprint(reason.id, scope),
                    excerpt=_excerpt([*_nonblank_lines(warnings), line]),
                    rule=reason.id,
                )
    return None


def _reported_error(errors: list[str]) -> Finding | None:
    """Return a finding for the first error, preferring one that gives more than an exit code."""
    for message in sorted(errors, key=lambda text: _EXIT_CODE.search(text) is not None):
        if lines := _nonblank_lines([message]):
            return Finding(
                headline=lines[0][:MAX_HEADLINE],
                origin="annotation",
                fingerprint=fingerprint("annotation", without_numbers(lines[0])),
                excerpt=_excerpt(lines),
                exit_code_only=_EXIT_CODE.search(message) is not None,
            )
    return None


def _headline(line: str, pattern: Pattern) -> str:
    """Return the line up to the end of the sentence that matches. GitHub may append long advice."""
    match = pattern.search(line)
    end = line.find(". ", match.end() if match else 0)
    return (line if end < 0 else line[: end + 1])[:MAX_HEADLINE]


def _nonblank_lines(messages: Iterable[str]) -> list[str]:
    return [line.strip() for message in messages for line in message.split("\n") if line.strip()]


def _excerpt(lines: list[str]) -> tuple[ExcerptLine, ...]:
    return tuple(ExcerptLine(None, line[:MAX_HEADLINE]) for line in lines[:MAX_EXCERPT])
