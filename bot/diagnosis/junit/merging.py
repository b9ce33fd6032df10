"""Add what a job's JUnit reports say to the diagnosis of its log."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bot.diagnosis.describe.diagnosis import MAX_FLAKY_TESTS
from bot.diagnosis.describe.findings import MAX_FAILED_TESTS, MAX_NAME_CHARS
from bot.diagnosis.describe.masking import with_numbered_masks
from bot.diagnosis.describe.shortening import shortened
from bot.diagnosis.junit.describing import CaseDescriber
from bot.diagnosis.junit.gaps import is_note_on_unread_tests, may_have_failed_in_tests
from bot.diagnosis.junit.joining import FindingJoiner
from bot.diagnosis.junit.matching import last_part_of, log_names_of
from bot.diagnosis.junit.results import CaseStatus, JUnitReports, ReportedCase
from bot.diagnosis.junit.runners import RunnerStyles, cleaned_lines
from bot.diagnosis.model import Diagnosis, Finding, ToolCount, Totals
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.patterns import PatternBudget
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.redaction import MASK, DeclaredSecrets, Masks, Redactor
from bot.diagnosis.redaction.inferred import inferred_secrets

MAX_MASKED_LINES = 100
MAX_COMPARED_LINES = 3_000
"""This many of the reports' lines are compared with the log's masked ones."""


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
    failed = _failures_in(reports, diagnosis)
    log_names = log_names_of(failed, _failed_in_log(diagnosis))
    # The log knows of attempts and steps that a report does not.
    unmatched = [case for case in failed if case not in log_names]
    recovered = log_names_of(unmatched, diagnosis.flaky_tests)
    survived = log_names_of(unmatched, _tests_of(diagnosis, fatal=False))
    failed = [case for case in failed if case not in recovered and case not in survived]
    failed = _in_reading_order(failed, log_names)
    secrets = _secrets_under_masks(diagnosis, failed)
    secrets = declared.including(secrets) if declared else secrets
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
        script = next((step.command for step in diagnosis.steps), None)
        describer = CaseDescriber(failed, styles, script, rules, redactor)
        totals = _totals(diagnosis, reports, failed, log_names)
        merged = _with_failures(merged, failed, log_names, describer, totals)
        if describer.unread:
            notes.append(
                f"The JUnit reports have {len(failed):,} failed tests. Only"
                f" {len(failed) - describer.unread:,} were grouped by cause, so counts may be too"
                " low."
            )
    all_notes = dict.fromkeys([*merged.notes, *notes, *budget.notes()])
    return with_numbered_masks(replace(merged, notes=tuple(all_notes)), masks)


def _failures_in(reports: JUnitReports, diagnosis: Diagnosis) -> list[ReportedCase]:
    """Return the failed tests, without Go's entries that only stand for another failure."""
    failed = reports.with_status(CaseStatus.FAILED)
    parents = {
        (case.classname, case.name.rpartition("/")[0]) for case in failed if "/" in case.name
    }
    has_compile_error = any(finding.kind == "compile" for finding in diagnosis.findings)
    return [
        case
        for case in failed
        if ((case.classname, case.name) not in parents or ".go:" in case.text)
        and not (has_compile_error and "[build failed]" in case.text)
    ]


def _tests_of(diagnosis: Diagnosis, *, fatal: bool) -> list[str]:
    findings = (finding for finding in diagnosis.findings if finding.fatal is fatal)
    return [test for finding in findings for test in (finding.test, *finding.tests) if test]


def _failed_in_log(diagnosis: Diagnosis) -> list[str]:
    in_steps = (test for step in diagnosis.steps for test in step.failed_tests)
    others = {*diagnosis.flaky_tests, *_tests_of(diagnosis, fatal=False)}
    in_findings = _tests_of(diagnosis, fatal=True)
    return list(dict.fromkeys([*in_findings, *(test for test in in_steps if test not in others)]))


def _cannot_have_failed_job(diagnosis: Diagnosis) -> bool:
    """Return whether the job passed, or failed elsewhere after a step that was allowed to fail."""
    if diagnosis.verdict == "passed":
        return True
    failed_steps = sum(step.failed for step in diagnosis.job.steps)
    return failed_steps > len(diagnosis.steps) and not may_have_failed_in_tests(diagnosis)


def _in_reading_order(
    failed: Sequence[ReportedCase], log_names: Mapping[ReportedCase, str]
) -> list[ReportedCase]:
    """Put the log's tests first, and each message before its repeats, in case of a limit."""
    seen: Counter[str] = Counter()
    keys = []
    for case in failed:
        opening = f"{case.message[:200]}\n{case.text[:200]}"
        keys.append((case not in log_names, seen[opening] > 0))
        seen[opening] += 1
    return [failed[index] for index in sorted(range(len(failed)), key=keys.__getitem__)]


def _secrets_under_masks(diagnosis: Diagnosis, failed: Sequence[ReportedCase]) -> DeclaredSecrets:
    """Return what the reports have in the place of the log's masks. GitHub masks no artifact."""
    quoted = [
        text
        for finding in diagnosis.findings
        for text in (
            finding.message,
            *map(last_part_of, finding.tests),
            *(row.text for row in finding.excerpt),
        )
    ]
    masked = [text for text in quoted if MASK in text][:MAX_MASKED_LINES]
    if not masked:
        return DeclaredSecrets()
    texts = (text for case in failed for text in (case.name, case.message, case.text))
    lines = (line for text in texts for line in cleaned_lines(text))
    without_frames = (line for line in lines if not line.lstrip().startswith("at "))
    source = list(dict.fromkeys(islice(without_frames, MAX_COMPARED_LINES)))
    return inferred_secrets([*masked, *(text for text in quoted if MASK not in text)], source)


def _with_flaky_tests(
    diagnosis: Diagnosis, reports: JUnitReports, styles: RunnerStyles, redactor: Redactor
) -> Diagnosis:
    """Add the tests that passed on a retry. A failure that the log has of one is then not fatal."""
    flaky = reports.with_status(CaseStatus.FLAKY)[:MAX_FLAKY_TESTS]
    if not flaky:
        return diagnosis
    log_names = log_names_of(flaky, [*diagnosis.flaky_tests, *_failed_in_log(diagnosis)])
    still_failing = log_names_of(reports.with_status(CaseStatus.FAILED), log_names.values())
    recovered = set(log_names.values()) - set(still_failing.values())
    names = [
        log_names.get(case) or shortened(redactor.redact(styles.printed(case).test), MAX_NAME_CHARS)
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
    if not any(finding.fatal for finding in findings):
        findings = list(diagnosis.findings)
    return replace(
        diagnosis,
        findings=tuple(sorted(findings, key=lambda finding: not finding.fatal)),
        flaky_tests=tuple(dict.fromkeys([*diagnosis.flaky_tests, *names]))[:MAX_FLAKY_TESTS],
    )


def _totals(
    diagnosis: Diagnosis,
    reports: JUnitReports,
    failed: Sequence[ReportedCase],
    log_names: Mapping[ReportedCase, str],
) -> Totals:
    """Return the totals of the log and the reports together, with no test counted twice."""
    statuses = Counter(case.status for case in reports.cases.values())
    passed = statuses[CaseStatus.PASSED] + statuses[CaseStatus.FLAKY]
    in_log = _failed_in_log(diagnosis)
    logged = diagnosis.tests or Totals(0, 0)
    if (
        logged.failed
        and all(case in log_names for case in failed)
        and not statuses[CaseStatus.FLAKY]
    ):
        return logged
    if in_log and not log_names and logged.failed <= len(in_log):
        # The log names all of its failed tests and the reports have none of them: two runners.
        return Totals(len(in_log) + len(failed), logged.passed + passed)
    retried = log_names_of(reports.with_status(CaseStatus.FLAKY), in_log).values()
    only_in_log = set(in_log).difference(log_names.values(), retried)
    # Gradle counts each failed attempt of a test that it retries.
    at_least = 0 if retried else logged.failed
    return Totals(max(len(failed) + len(only_in_log), at_least), max(passed, logged.passed))


def _with_failures(
    diagnosis: Diagnosis,
    failed: Sequence[ReportedCase],
    log_names: Mapping[ReportedCase, str],
    describer: CaseDescriber,
    totals: Totals,
) -> Diagnosis:
    logged = [finding for finding in diagnosis.findings if finding.fatal]
    fatal, omitted = FindingJoiner(logged, log_names, describer).join()
    fingerprints = {finding.fingerprint for finding in fatal}
    survived = [
        finding
        for finding in diagnosis.findings
        if not finding.fatal and finding.fingerprint not in fingerprints
    ]
    # The causes that the log left out were grouped again if they are the reports' tests.
    in_log = _failed_in_log(diagnosis)
    is_regrouped = all(finding.test for finding in logged) and {*in_log} <= {*log_names.values()}
    named = len(failed) + len({*in_log} - {*log_names.values()})
    notes = [
        note
        for note in diagnosis.notes
        if named < totals.failed or not is_note_on_unread_tests(note)
    ]
    steps = list(diagnosis.steps)
    if steps:
        tests = (test for finding in fatal for test in finding.tests if test not in in_log)
        listed = dict.fromkeys([*steps[0].failed_tests, *tests])
        steps[0] = replace(steps[0], failed_tests=tuple(listed)[:MAX_FAILED_TESTS])
    return replace(
        diagnosis,
        verdict="failed" if fatal else diagnosis.verdict,
        findings=(*fatal, *survived),
        omitted=omitted + (0 if is_regrouped else diagnosis.omitted),
        notes=tuple(notes),
        tests=totals,
        counts=_tool_counts(diagnosis.counts, fatal, named),
        steps=tuple(steps),
    )


def _tool_counts(
    logged: Sequence[ToolCount], findings: Sequence[Finding], named: int
) -> tuple[ToolCount, ...]:
    """Return the log's counts, raised to the tests that are now named: `named` in all."""
    tests: Counter[str | None] = Counter()
    for finding in findings:
        if finding.test:
            tests[finding.tool] += finding.count
    if len(tests) == 1:
        tests = Counter(dict.fromkeys(tests, named))
    counts = {count.tool: count for count in logged}
    for tool, number in tests.items():
        if tool:
            count = counts.get(tool, ToolCount(tool))
            counts[tool] = replace(count, tests=max(count.tests, number))
    return tuple(counts.values())


def _notes_on_unread_reports(reports: JUnitReports) -> Iterator[str]:
    """Yield a note for each reason. It names no file, since notes hold no stranger's text."""
    for reason, number in islice(Counter(report.reason for report in reports.unread).items(), 3):
        subject = "A JUnit report was" if number == 1 else f"{number:,} JUnit reports were"
        yield f"{subject} left out: {reason}."


def _failed_tests(number: int) -> str:
    return "a failed test" if number == 1 else f"{number:,} failed tests"
