"""Count the tests and problems that failed a job, using each run's last total and no run twice.

A total covers the failures that are reported next to it. If an earlier total covered the same
failures, the later one is a retry, a repeated summary or the same suite on another platform. The
two are merged: a failure in both counts once, a new failure is added, and a test that passed when
only the failed tests were run again is taken off.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple, TypeVar

from bot.diagnosis.model import Totals
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.totals import ReportedCount
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.steps import StepFailures
from bot.diagnosis.read.lines import Line
from bot.diagnosis.signs import sign_pattern

TOTAL_WITHIN = 30
"""This many unexplained lines may stand between a checker's last complaint and its total."""

_SEVERITY = Pattern(
    r"(?i)(?:^|[\s\[(])(error|fatal|warning|warn|info|information|hint|note)"
    r"(?: ?[:\]•\[]| - | [a-z]{1,6}\d+:|  )"
)
_COLUMN = Pattern(r"\d[:,](\d{1,4})\b")
_number = attrgetter("number")

T = TypeVar("T", Candidate, Line)
PlaceOf = Callable[[Candidate], Frame | None]
Identity = tuple[object, ...]


class CountedStep(NamedTuple):
    step: StepFailures
    place_of: PlaceOf


class ProblemCount(NamedTuple):
    """The number of problems that one checker or compiler reported."""

    errors: int = 0
    lesser: int = 0
    """The number of warnings and infos that were read."""
    errors_read: int = 0
    """The number of errors that were read. The tool's total may be higher than the log shows."""
    has_total: bool = False


class TestCount(NamedTuple):
    totals: Totals | None
    recovered: list[Candidate]
    """The failures of tests that passed when the failed tests were run again."""


class _CountedRun:
    """One run of a tool: its total, and the reports that the total counts."""

    def __init__(
        self, count: ReportedCount, origin: tuple[int, int], reports: dict[Identity, Candidate]
    ) -> None:
        """`origin` identifies the step and the stream. Each package or container has a stream."""
        self.count, self.origin, self.reports = count, origin, reports

    def may_repeat(self, earlier: "_CountedRun") -> bool:
        """Return whether this run can be a repeat of `earlier`.

        Two streams of one step cannot, since their packages may have tests and files of one name.
        """
        in_other_step = self.origin[0] != earlier.origin[0]
        return in_other_step or self.origin == earlier.origin


def _is_problem(report: Candidate) -> bool:
    return report.block.kind in ("lint", "compile") and not report.block.test


def is_warning_or_info(report: Candidate) -> bool:
    """Return whether a checker or compiler labels the report as a warning or an info."""
    if not _is_problem(report):
        return False
    label = _SEVERITY.search(report.block.headline.text[:400])
    return bool(label and label[1].lower() not in ("error", "fatal"))


def count_tests(steps: Sequence[CountedStep]) -> TestCount:
    """Add up the test runners' totals, counting a suite that ran several times only once."""
    runs: list[_CountedRun] = []
    recovered: list[Candidate] = []
    first_run_of: dict[Identity, _CountedRun] = {}
    for step, place_of in steps:
        counts = _without_subtotals([count for count in step.counts if count.problems is None])
        reports = [
            candidate
            for candidate in step.gathered.candidates
            if candidate.in_failure_report and candidate.block.test
        ]
        step_runs = list(_runs_of(step, counts, reports, place_of))
        new_runs = []
        for run in step_runs:
            earlier = next(filter(None, map(first_run_of.get, run.reports)), None)
            if earlier and run.may_repeat(earlier) and _is_same_suite(earlier, run):
                recovered += _merge_rerun(earlier, run)
                first_run_of |= dict.fromkeys(run.reports, earlier)
            else:
                new_runs.append(run)
                first_run_of |= dict.fromkeys(run.reports, run)
        # If all of a step's failures repeat another step's, a passing run with the same figures as
        # an earlier run is a repeat too.
        has_failures = any(run.count.failed for run in step_runs)
        if has_failures and not any(run.count.failed for run in new_runs):
            known = {_failed_and_passed(run.count) for run in runs}
            runs += [run for run in new_runs if _failed_and_passed(run.count) not in known]
        else:
            runs += new_runs
    failed, passed = sum(run.count.failed for run in runs), sum(run.count.passed for run in runs)
    return TestCount(Totals(failed, passed) if failed or passed else None, recovered)


def count_problems(steps: Sequence[CountedStep], tool: str) -> ProblemCount:
    """Count a tool's problems by its totals, and by its distinct reports where none covers them."""
    read: dict[Identity, Candidate] = {}
    covered: set[Identity] = set()
    unread = printed_errors = 0
    for step, place_of in steps:
        members = (member for failure in step.failures for member in failure.members)
        reports = [
            member for member in members if member.block.tool == tool and _is_problem(member)
        ]
        read |= {_identity(report, place_of): report for report in reports}
        printed_errors += sum(not is_warning_or_info(report) for report in reports)
        counts = [count for count in step.counts if count.problems is not None]
        for run in _runs_of(step, counts, sorted(reports, key=_number), place_of):
            if run.reports.keys() <= covered or not _total_belongs_to_reports(run, step):
                continue
            errors = sum(not is_warning_or_info(report) for report in run.reports.values())
            # If the run has warnings too, a total of all severities does not count the errors.
            if errors and (run.count.only_errors or not _has_warning_or_info(run)):
                unread += (run.count.problems or errors) - errors
            covered |= run.reports.keys()
    lesser = sum(map(is_warning_or_info, read.values()))
    errors = len(read) - lesser
    total = max(errors + unread, min(errors, 1))
    # Some tools count an error each time they print it. If the printed errors reach the total, none
    # is missing from the log. Otherwise only the distinct errors count as read.
    errors_read = printed_errors if printed_errors >= total else errors
    return ProblemCount(total, lesser, errors_read, has_total=bool(covered))


def _without_subtotals(counts: Sequence[ReportedCount]) -> Sequence[ReportedCount]:
    """Return the counts without the totals of single suites that a later grand total includes."""
    if len(counts) < 2:
        return counts
    grand_total_lines = (
        count.log_line for count in counts if sign_pattern("totals_of_all").search(count.text)
    )
    last_grand_total = max(grand_total_lines, default=0)
    is_subtotal = sign_pattern("totals_of_part").search
    return [
        count
        for count in counts
        if count.log_line >= last_grand_total or not is_subtotal(count.text)
    ]


def _runs_of(
    step: StepFailures,
    counts: Sequence[ReportedCount],
    reports: Sequence[Candidate],
    place_of: PlaceOf,
) -> Iterator[_CountedRun]:
    """Yield a run for each total. One that restates or adds up earlier totals replaces them."""
    reports_by_stream: dict[int, list[Candidate]] = {}
    for report in reports:
        reports_by_stream.setdefault(id(report.stream), []).append(report)
    counts_by_stream: dict[int, list[ReportedCount]] = {}
    for count in counts:
        counts_by_stream.setdefault(count.stream, []).append(count)
    stream_ids = _stream_id_by_line(counts, [group[0] for group in reports_by_stream.values()])
    for stream_counts in counts_by_stream.values():
        stream_id = stream_ids.get(stream_counts[0].log_line, 0)
        runs: list[_CountedRun] = []
        for count, covered in _with_reports(stream_counts, reports_by_stream.get(stream_id, [])):
            distinct = {_identity(report, place_of): report for report in covered}
            corrected = _without_retries(count, covered, len(step.gathered.flaky))
            run = _CountedRun(corrected, (id(step), stream_id), distinct)
            for _ in range(_number_restated(runs, run)):
                run.reports |= runs.pop().reports
            runs.append(run)
        yield from runs


def _stream_id_by_line(
    counts: Sequence[ReportedCount], samples: Iterable[Candidate]
) -> dict[int, int]:
    """Map each total's line number to its stream's id, if one of `samples` is in that stream."""
    numbers = {count.log_line for count in counts}
    if not numbers:
        return {}
    lines = ((line.number, id(sample.stream)) for sample in samples for line in sample.stream)
    return {number: stream for number, stream in lines if number in numbers}


def _with_reports(
    counts: Sequence[ReportedCount], reports: Sequence[Candidate]
) -> Iterator[tuple[ReportedCount, Sequence[Candidate]]]:
    """Yield each total with its reports: those above it, or else those below if it heads them."""
    edges = [*(bisect_left(reports, count.log_line, key=_number) for count in counts), len(reports)]
    end = 0
    for index, count in enumerate(counts):
        start, end = end, edges[index]
        lines_to_next_report = reports[end].number - count.log_line if end < len(reports) else 0
        may_head_reports = count.failed or _is_heading(count) or lines_to_next_report in (1, 2)
        if start >= end and may_head_reports:
            end = edges[index + 1]
        if count.failed or count.problems:
            yield count, reports[start:end]
        else:
            yield count, ()


def _without_retries(
    count: ReportedCount, reports: Sequence[Candidate], flaky: int
) -> ReportedCount:
    """Correct a total that counts each attempt, subtest or assertion of a test as a failure.

    For attempts, the number failed is lowered. Otherwise only the number passed is corrected.
    """
    tests = len({report.block.test for report in reports})
    if not 0 < tests < count.failed:
        return count
    all_read = len(reports) + flaky >= count.failed
    if all_read and sign_pattern("totals_of_attempts").search(count.text):
        return count._replace(failed=tests)
    if count.ran is not None and len(reports) == count.failed:
        return count._replace(passed=max(count.ran - tests, 0))
    return count


def _number_restated(runs: Sequence[_CountedRun], run: _CountedRun) -> int:
    """Return how many of the last `runs` the total of `run` only restates or adds up."""
    count = run.count
    if not runs or not count.failed:
        return 0
    last = runs[-1]
    if last.count.failed == count.failed:
        if _is_heading(last.count) and not _is_heading(count) and not last.count.passed:
            return 1
        # Without any reports to compare, equal figures may be a coincidence.
        same = last.count.text == count.text or (last.reports and last.count.passed == count.passed)
        if same and run.reports.keys() <= last.reports.keys():
            return 1
    failed = passed = 0
    unseen = set(run.reports)
    for how_many, earlier in enumerate(reversed(runs[-200:]), 1):
        failed, passed = failed + earlier.count.failed, passed + earlier.count.passed
        unseen -= earlier.reports.keys()
        if how_many > 1 and (failed, passed) == _failed_and_passed(count) and not unseen:
            return how_many
    return 0


def _is_same_suite(earlier: _CountedRun, run: _CountedRun) -> bool:
    same_size = sum(_failed_and_passed(earlier.count)) == sum(_failed_and_passed(run.count))
    return same_size or run.reports.keys() <= earlier.reports.keys()


def _merge_rerun(earlier: _CountedRun, run: _CountedRun) -> list[Candidate]:
    """Merge a suite's later run into its first, and return the failures that passed this time."""
    before, after = earlier.count, run.count
    size = max(sum(_failed_and_passed(before)), sum(_failed_and_passed(after)))
    reran_only_failed = sum(_failed_and_passed(after)) == before.failed < size
    recovered = []
    if reran_only_failed and len(run.reports) == after.failed:
        gone = earlier.reports.keys() - run.reports.keys()
        recovered = [earlier.reports.pop(identity) for identity in sorted(gone, key=str)]
        failed = after.failed
    else:
        new_failures = len(run.reports.keys() - earlier.reports.keys())
        failed = max(before.failed + new_failures, after.failed)
    earlier.reports |= run.reports
    earlier.count = before._replace(failed=failed, passed=max(size - failed, 0))
    return recovered


def _total_belongs_to_reports(run: _CountedRun, step: StepFailures) -> bool:
    """Return whether a checker's total is near its reports, with no other tool's in between."""
    gathered, total = step.gathered, run.count.log_line
    nearest = min(run.reports.values(), key=lambda report: abs(report.number - total))
    start, stop = sorted((nearest.number, total))
    # A total above the reports may instead be the end of the previous tool's output.
    is_above = total == start and not _is_heading(run.count)
    search_from = start - TOTAL_WITHIN if is_above else start
    for other in _between(gathered.candidates, search_from, stop):
        is_other_tool = other.block.tool not in (None, nearest.block.tool) and not other.is_wrapper
        if is_other_tool and other.parsed and other.stream is nearest.stream:
            return False
    lines = _between(nearest.stream, start, stop)
    unexplained = sum(
        bool(line.text) and line.number not in gathered.report_line_numbers for line in lines
    )
    return unexplained <= TOTAL_WITHIN


def _has_warning_or_info(run: _CountedRun) -> bool:
    """Return whether the run's lines hold a warning or an info.

    The lines are searched because a warning need not be among the failures, or be parsed at all.
    """
    stream = next(iter(run.reports.values())).stream
    numbers = [run.count.log_line, *map(_number, run.reports.values())]
    lines = _between(stream, min(numbers) - 3, max(numbers) + 1)
    labels = filter(None, (_SEVERITY.search(line.text[:400]) for line in lines))
    return any(label[1].lower() not in ("error", "fatal", "note") for label in labels)


def _between(items: Sequence[T], start: int, stop: int) -> Sequence[T]:
    """Return the items whose line numbers lie strictly between `start` and `stop`."""
    return items[bisect_left(items, start + 1, key=_number) : bisect_left(items, stop, key=_number)]


def _identity(report: Candidate, place_of: PlaceOf) -> Identity:
    """Return a key that is equal for two reports of the same failure.

    It includes a checker's message, but not a test's, which may differ between attempts.
    """
    block, frame = report.block, place_of(report)
    if block.test:
        return block.test, frame.path if frame else None
    if not (place := frame or next(iter(block.frames), None)):
        return (block.headline.text,)
    match = _COLUMN.search(block.headline.text[:400])
    column = match[1] if match else None
    return block.message or block.headline.text, place.path, place.line, column


def _is_heading(count: ReportedCount) -> bool:
    return count.text.endswith(":")


def _failed_and_passed(count: ReportedCount) -> tuple[int, int]:
    return count.failed, count.passed
