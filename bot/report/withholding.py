"""While a repository's redact patterns cannot be read, nothing from its logs is kept or shown."""

from dataclasses import replace

from bot.diagnosis.model import Diagnosis, Finding
from bot.report.state import CommitState, RunState

_NOTICE = (
    "Nothing from the logs is shown, because the redact patterns in .github/whyred.yml "
    "cannot be read."
)


def publishable(head: CommitState) -> tuple[CommitState, str]:
    """The head with no more than may be shown, and a sentence that says why, if it lost any."""
    if not head.withhold_log_text:
        return head, ""
    earlier = head.earlier and replace(head.earlier, runs=tuple(map(_run, head.earlier.runs)))
    return replace(head, runs=tuple(map(_run, head.runs)), earlier=earlier), _NOTICE


def without_log_text(diagnosis: Diagnosis) -> Diagnosis:
    """It names the fields that stay, so a field that is added later is withheld too."""
    return Diagnosis(
        verdict=diagnosis.verdict,
        findings=tuple(map(_finding, diagnosis.findings)),
        omitted=diagnosis.omitted,
        gate=diagnosis.gate,
        notes=diagnosis.notes,
    )


def _run(run: RunState) -> RunState:
    jobs = (
        replace(job, diagnosis=job.diagnosis and without_log_text(job.diagnosis), explanations={})
        for job in run.jobs
    )
    diagnosis = run.diagnosis and without_log_text(run.diagnosis)
    return replace(run, jobs=tuple(jobs), diagnosis=diagnosis)


def _finding(finding: Finding) -> Finding:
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
