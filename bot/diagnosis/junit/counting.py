"""Count the tests of a log and of its reports together, with none counted twice."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.diagnosis.junit.gaps import is_note_on_unread_tests
from bot.diagnosis.junit.matching import failed_tests_of
from bot.diagnosis.junit.results import CaseStatus, JUnitReports, ReportedCase
from bot.diagnosis.model import Diagnosis, ToolCount, Totals


def with_counts(
    merged: Diagnosis,
    from_log: Diagnosis,
    reports: JUnitReports,
    failed: Sequence[ReportedCase],
    log_names: Mapping[ReportedCase, str],
    stand_ins: int,
) -> Diagnosis:
    """Return `merged` with its totals and counts.

    `stand_ins` is the number of failed entries, such as subtests' parents, that the runner counts
    and `failed` leaves out.
    """
    statuses = Counter(case.status for case in reports.cases.values())
    passed = statuses[CaseStatus.PASSED] + statuses[CaseStatus.FLAKY]
    in_log = set(failed_tests_of(from_log))
    retried = in_log.intersection(merged.flaky_tests)
    named = len(failed) + len(in_log.difference(log_names.values(), retried))
    logged = from_log.tests or Totals(0, 0)
    if retried:
        # The log's total has each failed attempt of a test that was run again.
        totals = Totals(named + stand_ins, max(passed, logged.passed))
    elif logged.failed and all(case in log_names for case in failed):
        totals = logged
    elif in_log and not log_names and logged.failed <= len(in_log):
        # The log names all of its failed tests, and the reports have none of them: two runners.
        totals = Totals(named + stand_ins, logged.passed + passed)
    else:
        totals = Totals(max(named + stand_ins, logged.failed), max(passed, logged.passed))
    names_all = named + stand_ins >= totals.failed
    notes = (note for note in merged.notes if not (names_all and is_note_on_unread_tests(note)))
    return replace(merged, tests=totals, counts=_tool_counts(merged, named), notes=tuple(notes))


def _tool_counts(merged: Diagnosis, named: int) -> tuple[ToolCount, ...]:
    """Return the log's counts, brought up to the tests that are now named: `named` in all."""
    tests: Counter[str | None] = Counter()
    for finding in merged.findings:
        if finding.test and finding.fatal:
            tests[finding.tool] += finding.count
    counts = {count.tool: count for count in merged.counts}
    for tool in filter(None, tests):
        count = counts.get(tool, ToolCount(tool))
        number = named if len(tests) == 1 else max(count.tests, tests[tool])
        counts[tool] = replace(count, tests=number)
    return tuple(counts.values())
