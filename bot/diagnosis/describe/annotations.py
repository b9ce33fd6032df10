"""Failures that GitHub reports beside the log: in a job's annotations, or on the run itself.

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
class _Stop:
    """A way for a job to be stopped from outside."""

    id: str
    pattern: Pattern
    kind: Kind
    hint: str
    survivable: bool = False
    """A step that may fail leaves this annotation too, and the job goes on."""
    per_job: bool = False
    """Two jobs that say this have not thereby the same cause: each may hang for its own reason."""


_NO_RUNNER = Pattern(r"(?i)job was not acquired by runner|while awaiting a runner")
_JOB_TIMEOUT = Pattern(r"(?i)exceeded the maximum execution time")

# Most telling first: a full disk also loses the runner.
_STOPS = (
    _Stop(
        "actions-billing",
        Pattern(r"(?i)job was not started because.*(?:payment|spending limit|billing|budget)"),
        "policy",
        "GitHub did not start the job. An owner of the account has to check its billing settings.",
    ),
    _Stop(
        "actions-disk-full",
        Pattern(r"(?i)no space left on device|not enough space on the disk"),
        "resource",
        "The runner's disk is full. Free space early in the job, or use a larger runner.",
        survivable=True,
    ),
    _Stop(
        "actions-runner-unavailable",
        _NO_RUNNER,
        "resource",
        "No runner took the job, so none of it ran. Check that a runner with its `runs-on` labels "
        "exists and is online, then run it again.",
    ),
    _Stop(
        "actions-job-timeout",
        _JOB_TIMEOUT,
        "timeout",
        "The job ran past its `timeout-minutes`. Look for a step that hangs, or raise the limit.",
        per_job=True,
    ),
    _Stop(
        "actions-step-timeout",
        Pattern(r"(?i)has timed out after \d+ minutes|the action has timed out"),
        "timeout",
        "The step ran past its `timeout-minutes`. Look for what hangs, or raise the limit.",
        survivable=True,
        per_job=True,
    ),
    _Stop(
        "actions-runner-lost",
        Pattern(r"(?i)lost communication with the server"),
        "resource",
        "The runner stopped answering: it was shut down, cut off, or starved of memory or CPU.",
    ),
    _Stop(
        "actions-runner-shutdown",
        Pattern(r"(?i)received a shutdown signal"),
        "resource",
        "The runner was shut down while the job was running.",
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
    """Why a job concluded `cancelled`. One that runs past `timeout-minutes` concludes so too."""
    for reason, pattern in _CANCELLATIONS:
        if any(pattern.search(annotation.message) for annotation in annotations):
            return reason
    return "unknown"


def needs_annotations(job: Job, from_log: Diagnosis | None) -> bool:
    """Not when a step failed and the log says why. A runner that was lost fails no step."""
    if from_log is None or not any(step.conclusion == "failure" for step in job.steps):
        return True
    return not (from_log.gate or any(map(_is_own_cause, from_log.findings[:1])))


def with_annotations(
    from_log: Diagnosis | None,
    annotations: Sequence[JobAnnotation],
    job: Job,
    redact: Sequence[str] = (),
    declared: DeclaredSecrets | None = None,
) -> Diagnosis | None:
    """Add what stopped the job from outside. Any other error only fills a silence."""
    clean = Redactor(redact, declared=declared).redact
    errors = [clean(each.message) for each in annotations if each.level == "failure"]
    warnings = [clean(each.message) for each in annotations if _LOW_DISK.search(each.message)]
    logged = from_log.findings if from_log else ()
    if stop := _stop(errors, warnings, job.name or "", logged):
        if step := next((s for s in job.steps if s.conclusion not in ("success", "skipped")), None):
            stop = replace(stop, step=clean(step.name), step_number=step.number)
        return Diagnosis(verdict="failed", findings=_beside(stop, logged))
    error = None if logged or (from_log and from_log.gate) else _reported_error(errors)
    return Diagnosis(verdict="failed", findings=(error,)) if error else from_log


def diagnose_broken_workflow(path: str) -> Diagnosis:
    """For a run that failed before any job started. The API does not give GitHub's reason."""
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


def _is_own_cause(finding: Finding) -> bool:
    return finding.fatal and finding.confidence == "high" and finding.kind != "cancelled"


def _is_failed_test(finding: Finding) -> bool:
    return finding.fatal and finding.kind == "test" and finding.confidence != "low"


def _beside(stop: Finding, logged: Sequence[Finding]) -> tuple[Finding, ...]:
    """The log adds what the job was doing when it was stopped, and what had failed before."""
    failed = (each for each in logged if _is_own_cause(each) or _is_failed_test(each))
    others = [each for each in failed if each.kind != stop.kind]
    if ending := next((each for each in logged if each.fatal and each not in others), None):
        line = ending.step_line if ending.step_number == stop.step_number else None
        stop = replace(stop, excerpt=ending.excerpt or stop.excerpt, step_line=line)
    # A full disk or a lost runner can make tests fail, but a time limit cannot have.
    if stop.kind == "timeout" and any(map(_is_failed_test, others)):
        return *others, stop
    return stop, *others


def _stop(
    errors: list[str], warnings: list[str], job_name: str, logged: Sequence[Finding]
) -> Finding | None:
    # A step that is cut off has no exit code, so one that has an exit code ran after it.
    went_on = any("completed with exit code" in message for message in errors)
    fatal = {finding.kind for finding in logged if finding.fatal}
    for stop in _STOPS:
        if stop.survivable and went_on and fatal and stop.kind not in fatal:
            continue
        for line in _lines(errors):
            if stop.pattern.search(line):
                # A matrix's jobs differ only in what follows the bracket.
                scope = job_name.partition(" (")[0] if stop.per_job else ""
                return Finding(
                    headline=_headline(line, stop.pattern),
                    origin="annotation",
                    kind=stop.kind,
                    tool="actions",
                    confidence="high",
                    hint=stop.hint,
                    fingerprint=fingerprint(stop.id, scope),
                    excerpt=_excerpt([*_lines(warnings), line]),
                    rule=stop.id,
                )
    return None


def _reported_error(errors: list[str]) -> Finding | None:
    for message in sorted(errors, key=lambda text: _EXIT_CODE.search(text) is not None):
        if lines := _lines([message]):
            return Finding(
                headline=lines[0][:MAX_HEADLINE],
                origin="annotation",
                fingerprint=fingerprint("annotation", without_numbers(lines[0])),
                excerpt=_excerpt(lines),
                exit_code_only=_EXIT_CODE.search(message) is not None,
            )
    return None


def _headline(line: str, pattern: Pattern) -> str:
    """The sentence that says it: GitHub follows some of these with a paragraph of advice."""
    found = pattern.search(line)
    end = line.find(". ", found.end() if found else 0)
    return (line if end < 0 else line[: end + 1])[:MAX_HEADLINE]


def _lines(messages: Iterable[str]) -> list[str]:
    return [line.strip() for message in messages for line in message.split("\n") if line.strip()]


def _excerpt(lines: list[str]) -> tuple[ExcerptLine, ...]:
    return tuple(ExcerptLine(None, line[:MAX_HEADLINE]) for line in lines[:MAX_EXCERPT])
