"""Add what a job's JUnit reports say to the diagnosis of its log."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bot.diagnosis.describe.diagnosis import MAX_FLAKY_TESTS
from bot.diagnosis.describe.findings import MAX_FAILED_TESTS, MAX_NAME_CHARS
from bot.diagnosis.describe.masking import with_numbered_masks
from bot.diagnosis.describe.shortening import shortened
from bot.diagnosis.junit.counting import with_counts
from bot.diagnosis.junit.describing import CaseDescriber
from bot.diagnosis.junit.gaps import (
    may_have_failed_in_tests,
    step_of_tests,
)
from bot.diagnosis.junit.joining import FindingJoiner
from bot.diagnosis.junit.matching import (
    failed_tests_of,
    log_names_of,
    tests_in_findings,
)
from bot.diagnosis.junit.results import CaseStatus, JUnitReports, ReportedCase
from bot.diagnosis.junit.runners import RunnerStyles
from bot.diagnosis.junit.secrets import secrets_for
from bot.diagnosis.model import Diagnosis
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.patterns import PatternBudget
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.redaction import DeclaredSecrets, Masks, Redactor


def with_test_reports(
    diagnosis: Diagnosis,
    reports: JUnitReports,
    project: ProjectRules | None = None,
    declared: DeclaredSecrets | None = None,
) -> Diagnosis:
    """Return the diagnosis with the reports' failed tests, messages, places and totals.

    Call it once, before the repository is inspected. `declared` is the log's. It is CPU-bound.
    """
    if diagnosis.gate:
        return diagnosis
    project, budget, masks = project or ProjectRules(), PatternBudget(), Masks()
    failed, stand_ins = _failures_in(reports, diagnosis)
    log_names = log_names_of(failed, failed_tests_of(diagnosis))
    # The log knows of attempts and steps that a report does not.
    unmatched = [case for case in failed if case not in log_names]
    recovered = log_names_of(unmatched, diagnosis.flaky_tests)
    survived = log_names_of(unmatched, tests_in_findings(diagnosis, fatal=False))
    failed = [case for case in failed if case not in recovered and case not in survived]
    failed = _in_reading_order(failed, log_names, failed_tests_of(diagnosis))
    secrets = secrets_for(diagnosis, failed, declared)
    redactor = Redactor(project.redact, budget, declared=secrets, masks=masks)
    styles = RunnerStyles(diagnosis)

    notes = list(_notes_on_unread_reports(reports))
    merged = _with_flaky_tests(diagnosis, reports, styles, redactor)
    is_from_survived_step = survived.keys() - recovered.keys() and not log_names
    if failed and (is_from_survived_step or _cannot_have_failed_job(diagnosis)):
        notes.append(
            f"The JUnit reports have {_failed_tests(len(failed))} that did not fail the job."
        )
    elif failed:
        rules = Rulebook(project, catalogue(), budget)
        script = step_of_tests(diagnosis).command
        describer = CaseDescriber(failed, styles, script, rules, redactor)
        merged = _with_failures(merged, log_names, describer)
        merged = with_counts(merged, diagnosis, reports, failed, log_names, stand_ins)
        if describer.unread:
            notes.append(
                f"The JUnit reports have {len(failed):,} failed tests. Only"
                f" {len(failed) - describer.unread:,} were grouped by cause, so counts may be too"
                " low."
            )
    all_notes = dict.fromkeys([*merged.notes, *notes, *budget.notes()])
    return with_numbered_masks(replace(merged, notes=tuple(all_notes)), masks)


def _failures_in(reports: JUnitReports, diagnosis: Diagnosis) -> tuple[list[ReportedCase], int]:
    """Return the failed tests, and the number of Go's entries that only stand for another failure.

    Those are the parents of failed subtests, and the packages whose compile error the log has.
    """
    failed = reports.with_status(CaseStatus.FAILED)
    parents = {
        (case.classname, case.name.rpartition("/")[0]) for case in failed if "/" in case.name
    }
    has_compile_error = any(finding.kind == "compile" for finding in diagnosis.findings)
    own = [
        case
        for case in failed
        if ((case.classname, case.name) not in parents or ".go:" in case.text)
        and not (has_compile_error and "[build failed]" in case.text)
    ]
    return own, len(failed) - len(own)


def _cannot_have_failed_job(diagnosis: Diagnosis) -> bool:
    """Return whether the job passed, or failed elsewhere after a step that was allowed to fail."""
    if diagnosis.verdict == "passed":
        return True
    failed_steps = sum(step.failed for step in diagnosis.job.steps)
    return failed_steps > len(diagnosis.steps) and not may_have_failed_in_tests(diagnosis)


def _in_reading_order(
    failed: Sequence[ReportedCase], log_names: Mapping[ReportedCase, str], in_log: Sequence[str]
) -> list[ReportedCase]:
    """Put the log's tests first, and each message before its repeats, in case of a limit."""
    positions = {test: position for position, test in enumerate(in_log)}
    seen: set[tuple[str, str]] = set()
    keys = []
    for case in failed:
        opening = case.message[:200], case.text[:200]
        keys.append((positions.get(log_names.get(case, ""), len(in_log)), opening in seen))
        seen.add(opening)
    return [failed[index] for index in sorted(range(len(failed)), key=keys.__getitem__)]


def _with_flaky_tests(
    diagnosis: Diagnosis, reports: JUnitReports, styles: RunnerStyles, redactor: Redactor
) -> Diagnosis:
    """Add the tests that passed on a retry. A failure that the log has of one is then not fatal."""
    flaky = reports.with_status(CaseStatus.FLAKY)[:MAX_FLAKY_TESTS]
    if not flaky:
        return diagnosis
    log_names = log_names_of(flaky, [*diagnosis.flaky_tests, *failed_tests_of(diagnosis)])
    failed = reports.with_status(CaseStatus.FAILED)
    still_failing = log_names_of(failed, log_names.values())
    recovered = set(log_names.values()) - set(still_failing.values())
    names = [
        log_names.get(case)
        or shortened(redactor.redact(styles.printed(case).clean_name), MAX_NAME_CHARS)
        for case in flaky
        if case not in log_names or log_names[case] in recovered
    ]
    findings = [
        replace(finding, fatal=False)
        if finding.count == len(finding.tests) and recovered.issuperset(finding.tests)
        else finding
        for finding in diagnosis.findings
    ]
    # A build can be set to fail on a flaky test, and then that is its only cause.
    if not failed and not any(finding.fatal for finding in findings):
        findings = list(diagnosis.findings)
    return replace(
        diagnosis,
        findings=tuple(sorted(findings, key=lambda finding: not finding.fatal)),
        flaky_tests=tuple(dict.fromkeys([*diagnosis.flaky_tests, *names]))[:MAX_FLAKY_TESTS],
    )


def _with_failures(
    diagnosis: Diagnosis, log_names: Mapping[ReportedCase, str], describer: CaseDescriber
) -> Diagnosis:
    fatal, omitted = FindingJoiner(diagnosis, log_names, describer).join()
    fingerprints = {finding.fingerprint for finding in fatal}
    survived = [
        finding
        for finding in diagnosis.findings
        if not finding.fatal and finding.fingerprint not in fingerprints
    ]
    # The causes that the log left out were grouped again if they are the reports' tests.
    has_only_tests = all(finding.test for finding in diagnosis.findings if finding.fatal)
    is_regrouped = has_only_tests and {*failed_tests_of(diagnosis)} <= {*log_names.values()}
    steps = list(diagnosis.steps)
    if steps:
        step = step_of_tests(diagnosis)
        tests = (test for finding in fatal if finding.step == step.name for test in finding.tests)
        listed = tuple(dict.fromkeys([*step.failed_tests, *tests]))
        steps[steps.index(step)] = replace(step, failed_tests=listed[:MAX_FAILED_TESTS])
    return replace(
        diagnosis,
        verdict="failed" if fatal else diagnosis.verdict,
        findings=(*fatal, *survived),
        omitted=omitted + (0 if is_regrouped else diagnosis.omitted),
        steps=tuple(steps),
    )


def _notes_on_unread_reports(reports: JUnitReports) -> Iterator[str]:
    """Yield a note for each reason. It names no file, since notes hold no stranger's text."""
    for reason, number in islice(Counter(report.reason for report in reports.unread).items(), 3):
        subject = "A JUnit report was" if number == 1 else f"{number:,} JUnit reports were"
        yield f"{subject} left out: {reason}."


def _failed_tests(number: int) -> str:
    return "a failed test" if number == 1 else f"{number:,} failed tests"
