"""While a repository's redact patterns cannot be read, nothing from its logs is kept or shown."""

from dataclasses import replace

from bot.diagnosis.model import Diagnosis, Finding
from bot.report.state import CommitState, RunState

_NOTICE = (
    "Nothing from the logs is shown, because the redact patterns in .github/whyred.yml "
    "cannot be read."
)


def publishable(head: CommitState) -> tuple[CommitState, str]:
    """Return the state without what may not be shown, and a notice if anything was removed."""
    if not head.withhold_log_text:
        return head, ""
    earlier = head.earlier
    if earlier:
        earlier = replace(earlier, runs=tuple(map(_run_without_log_text, earlier.runs)))
    return replace(
        head, runs=tuple(map(_run_without_log_text, head.runs)), earlier=earlier
    ), _NOTICE


def without_log_text(diagnosis: Diagnosis) -> Diagnosis:
    """Return a copy of the diagnosis that holds no text from the log.

    The fields to keep are listed, so that any new field is withheld by default.
    """
    return Diagnosis(
        verdict=diagnosis.verdict,
        findings=tuple(map(_finding_without_log_text, diagnosis.findings)),
        omitted=diagnosis.omitted,
        gate=diagnosis.gate,
        notes=diagnosis.notes,
    )


def _run_without_log_text(run: RunState) -> RunState:
    jobs = (
        replace(job, diagnosis=job.diagnosis and without_log_text(job.diagnosis), explanations={})
        for job in run.jobs
    )
    diagnosis = run.diagnosis and without_log_text(run.diagnosis)
    retry = run.retry and replace(run.retry, earlier_attempt=None)
    return replace(run, jobs=tuple(jobs), diagnosis=diagnosis, retry=retry)


def _finding_without_log_text(finding: Finding) -> Finding:
    return Finding(
        headline="",
        origin=finding.origin,
        log_line=finding.log_line,
        kind=finding.kind,
        confidence=finding.confidence,
        fatal=finding.fatal,
        transient=finding.transient,
        fingerprint=finding.fingerprint,
        count=finding.count,
        step_number=finding.step_number,
        step_line=finding.step_line,
        exit_code_only=finding.exit_code_only,
    )
