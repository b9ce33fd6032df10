"""Judge what a diagnosis lacks of its failed tests, and so whether reports are worth reading."""

from collections.abc import Sequence

from bot.diagnosis.model import Diagnosis, Finding, StepEnd
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_pattern

_TESTS_FAILED = Pattern(
    r"(?i)there (?:are|were) (?:test failures|failing tests)|\btests? (?:\S+ )?failed"
    r"|\btests unsuccessful|\b(?:failed|failing) tests?\b|\btest failures\b"
    r"|execution failed for task '\S*test|command failed: .*\btest"
)
_TOTALS = Pattern(
    r"(?i)\b[1-9]\d* (?:failed|failing|failures?)\b|\b(?:failed|failures|errors): [1-9]"
)
_TYPE_AND_PLACE = Pattern(r"(?:(?:Caused by: )?[\w.$]+ at [\w$-]+\.[a-z]+:-?\d+(?: → | … |$))+$")
"""Matches what Gradle prints by default: `java.lang.AssertionError at CartTest.java:12`."""
_NO_REASON = Pattern(
    r"(?i)(?:[^\pL]|\b(?:fail(?:ed|ure)?|error|not ok|tests?|gw\d+|\d*m?s|sec)\b"
    r")*(?:[\w.$]+(?:Error|Exception):?)?$"
)
_NOTE_ON_UNREAD_TESTS = Pattern(r" counted [\d,]+ failed tests, and [\d,]+ could be read from")
_STOPPED_KINDS = ("timeout", "cancelled", "resource")


def lacks_test_details(diagnosis: Diagnosis) -> bool:
    """Return whether tests failed the job, or may have, and the log lacks names or messages."""
    if diagnosis.verdict != "failed" or diagnosis.gate:
        return False
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    if tests := [finding for finding in fatal if finding.test]:
        return any(map(lacks_message, tests)) or any(map(is_note_on_unread_tests, diagnosis.notes))
    return may_have_failed_in_tests(diagnosis)


def may_have_failed_in_tests(diagnosis: Diagnosis) -> bool:
    """Return whether the log says that tests failed the job, or has no cause in a test step."""
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    if diagnosis.tests and diagnosis.tests.failed:
        return True
    if any(finding.test or _says_tests_failed(finding) for finding in fatal):
        return True
    if not diagnosis.steps:
        return all(map(is_vague, fatal))
    return any(_is_unexplained_test_step(step, fatal) for step in diagnosis.steps)


def step_of_tests(diagnosis: Diagnosis) -> StepEnd:
    """Return the failed step that most likely ran the tests, or an empty one."""
    fatal = [finding for finding in diagnosis.findings if finding.fatal]
    named = {finding.step for finding in fatal if finding.test or _says_tests_failed(finding)}
    likely = [step for step in diagnosis.steps if step.name in named]
    likely += (step for step in diagnosis.steps if _is_unexplained_test_step(step, fatal))
    return next(iter([*likely, *diagnosis.steps]), StepEnd())


def lacks_message(finding: Finding) -> bool:
    """Return whether the log names a failed test, but does not say how it failed."""
    message = finding.message
    if finding.kind in _STOPPED_KINDS or not finding.test:
        return False
    if _TYPE_AND_PLACE.match(message):
        return True
    if finding.location and finding.location.line:
        return False
    # pytest cuts the messages in its summary to the terminal's width.
    return message.endswith("...") or bool(_NO_REASON.match(message.replace(finding.test, "")))


def is_vague(finding: Finding) -> bool:
    """Return whether a finding says no more than that the step, or some test in it, failed."""
    if finding.test or finding.kind in _STOPPED_KINDS:
        return False
    return finding.exit_code_only or finding.confidence == "low" or _says_tests_failed(finding)


def is_note_on_unread_tests(note: str) -> bool:
    return bool(_NOTE_ON_UNREAD_TESTS.search(note))


def _is_unexplained_test_step(step: StepEnd, fatal: Sequence[Finding]) -> bool:
    if not all(is_vague(finding) for finding in fatal if finding.step == step.name):
        return False
    # A log that was saved without its steps' headers does not say what ran.
    what_ran = f"{step.name or ''}\n{step.command or ''}".strip()
    return not what_ran or bool(sign_pattern("test_step").search(what_ran))


def _says_tests_failed(finding: Finding) -> bool:
    if finding.kind == "test" and _TOTALS.search(finding.message):
        return True
    is_general = finding.kind in ("test", "other", "exception")
    return is_general and bool(_TESTS_FAILED.search(finding.message))
