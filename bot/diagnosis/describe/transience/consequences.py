"""Mark the findings that only follow from a transient failure."""

from dataclasses import replace

from bot.diagnosis.describe.transience.faults import (
    KINDS_THAT_QUOTE_CODE,
    faults_in,
    has_lasting_fault,
)
from bot.diagnosis.describe.transience.hosts import (
    hosts_in,
    is_outside,
)
from bot.diagnosis.model import Finding
from bot.diagnosis.read.lines import Line
from bot.diagnosis.signs import sign_pattern, texts_with_sign


def with_transient_consequences(findings: list[Finding]) -> list[Finding]:
    """Return the fatal findings, with those that only follow from a transient one marked too.

    Those of low confidence are left out instead, since such a finding is never transient.
    """
    cause = next((finding for finding in findings if finding.transient), None)
    if not cause:
        return findings
    kept = []
    for finding in findings:
        if finding.transient or not _follows_from(finding, cause):
            kept.append(finding)
        elif finding.confidence != "low":
            kept.append(replace(finding, transient=True))
    return kept


def _follows_from(finding: Finding, cause: Finding) -> bool:
    """Return whether a finding says no more than what the transient `cause` leaves behind."""
    if finding.test or finding.kind in ("test", *KINDS_THAT_QUOTE_CODE):
        return False
    if has_lasting_fault([Line(0, finding.message)]):
        return False
    is_later = (finding.log_line or 0) > (cause.log_line or 0)
    if finding.step != cause.step:
        return is_later and bool(sign_pattern("missing_result").search(finding.headline))
    if finding.exit_code_only or finding.kind == "cancelled":
        return True
    if faults_in([Line(0, finding.message)]):
        # It has been judged by its own fault, unless it is only a guess at the cause's reason
        # or at an earlier attempt.
        is_shown = finding.log_line in {row.log_line for row in cause.excerpt}
        is_attempt = not is_later and _is_outside_download(finding.message)
        return finding.confidence == "low" and (is_shown or is_attempt)
    return bool(texts_with_sign("download_failed", [finding.headline]))


def _is_outside_download(text: str) -> bool:
    """Return whether a message is about a download from a named host outside the job."""
    hosts = hosts_in([text])
    return bool(hosts and all(map(is_outside, hosts)) and sign_pattern("download").search(text))
