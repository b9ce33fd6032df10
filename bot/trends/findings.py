"""The part of a diagnosis that the trends use, and the removal of all the rest."""

from bot.diagnosis import Diagnosis, Finding
from bot.diagnosis.model import StepEnd
from bot.report.grouping import causes_of, is_unclear

_UNKNOWN_CAUSE = Finding(headline="", fingerprint="")


def distinct_causes(diagnosis: Diagnosis | None) -> tuple[Finding, ...]:
    """Return the causes of a job's failure, one for each fingerprint.

    A job that only checks the others has none. A diagnosis that names no cause gives a blank one.
    """
    if diagnosis is None or diagnosis.gate:
        return ()
    by_fingerprint = {finding.fingerprint: finding for finding in causes_of(diagnosis)}
    return tuple(by_fingerprint.values()) or (_UNKNOWN_CAUSE,)


def failed_tests_in(diagnosis: Diagnosis | None) -> list[str]:
    """Return the failed tests that the steps list, or else those that the causes name."""
    if diagnosis is None or diagnosis.gate:
        return []
    tests = [test for step in diagnosis.steps for test in step.failed_tests]
    if not tests:
        tests = [test for cause in distinct_causes(diagnosis) for test in cause.tests]
    return list(dict.fromkeys(tests))


def reduce_diagnosis(diagnosis: Diagnosis | None) -> Diagnosis | None:
    """Return a copy with the causes' messages and the tests' names, but no other log text.

    The fields to keep are listed, so that a new field is left out by default. Reducing the copy
    again changes nothing.
    """
    if diagnosis is None:
        return None
    if diagnosis.gate:
        return Diagnosis(verdict=diagnosis.verdict, gate=True, flaky_tests=diagnosis.flaky_tests)
    causes = distinct_causes(diagnosis)
    findings = (
        _reduce_finding(finding, is_cause=finding in causes)
        for finding in diagnosis.findings
        if finding.fatal
    )
    steps = (step for step in diagnosis.steps if step.failed_tests)
    return Diagnosis(
        verdict=diagnosis.verdict,
        findings=tuple(findings),
        flaky_tests=diagnosis.flaky_tests,
        steps=tuple(StepEnd(failed_tests=step.failed_tests) for step in steps),
    )


def _reduce_finding(finding: Finding, *, is_cause: bool) -> Finding:
    """Keep what is shown of a cause. An unclear cause keeps only its step, and no fingerprint.

    A finding that is no cause stays without its text, because `JobRecord.comparable` counts it.
    """
    if not is_cause:
        return Finding(
            headline="",
            fingerprint=finding.fingerprint,
            confidence=finding.confidence,
            exit_code_only=finding.exit_code_only,
        )
    if is_unclear(finding):
        return Finding(
            headline="",
            fingerprint="",
            confidence="low",
            step=finding.step,
            step_number=finding.step_number,
            step_line=finding.step_line,
        )
    return Finding(
        headline="",
        message=finding.message,
        fingerprint=finding.fingerprint,
        confidence=finding.confidence,
        tool=finding.tool,
        location=finding.location,
        tests=tuple(dict.fromkeys(filter(None, (finding.test, *finding.tests)))),
        step=finding.step,
        step_number=finding.step_number,
        step_line=finding.step_line,
    )
