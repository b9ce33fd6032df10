"""Decide from the script and the later output which tools failed beside the best candidate's."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.shapes.totals import ReportedCount
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.consequences import is_consequence
from bot.diagnosis.rank.landmarks import LineNumbers
from bot.diagnosis.rank.ranking import Ranking
from bot.diagnosis.rank.script import OnFailure

VERDICT_WITHIN = 30
"""At most this many unrelated lines may lie between a tool's last report and its closing line."""
NEXT_WITHIN = 12
"""A tool with no closing line has failed if the next report or the step's end is this close."""
_NUMBERED_RESULT = Pattern(r"\d+/\d+ ")
_TEST_STARTS = Pattern(r"^Start +\d+: |^\d+/\d+ .* RUNNING")


class OtherFailure(NamedTuple):
    members: list[Candidate]
    is_confirmed: bool
    """Whether the script collects the tool's status, or the tool's own count closes its report."""


class ToolReports:
    """A step's reports of failure, grouped by the tool that wrote them."""

    def __init__(self, ranking: Ranking) -> None:
        self._gathered = ranking.gathered
        self._script = ranking.script
        self._landmarks = ranking.landmarks
        reported = [candidate for candidate in ranking.candidates if candidate.in_failure_report]
        tools = {candidate.block.tool for candidate in reported}
        self._all = [
            candidate
            for candidate in ranking.candidates
            if candidate.in_failure_report
            or (candidate.block.tool not in tools and self._counts_as_failure(candidate))
        ]
        self._by_report_key: dict[object, list[Candidate]] = {}
        for candidate in self._all:
            self._by_report_key.setdefault(candidate.report_key, []).append(candidate)
        self._next_report: dict[Candidate, int] = {}
        for later, candidate in pairwise(reversed(reported)):
            is_same = later.report_key == candidate.report_key
            self._next_report[candidate] = (
                self._next_report_after(later) if is_same else later.number
            )
        self._last_attempt = self._gathered.last_attempt if len(self._by_report_key) > 1 else 0

    def of_same_tool(self, candidate: Candidate) -> list[Candidate]:
        return (
            self._by_report_key.get(candidate.report_key, []) if candidate.in_failure_report else []
        )

    def other_failures(
        self, best: Candidate, with_best: Collection[Candidate]
    ) -> Iterator[OtherFailure]:
        """Yield the other tools' failures, leaving out the candidates that go `with_best`."""
        for report in self._by_report_key.values():
            members = [
                candidate
                for candidate in self._without_covered_summaries(report)
                if candidate not in with_best and self._is_separate_failure(candidate, best)
            ]
            if members and (failure := self._failure_of(members, best)):
                yield failure

    def _total_count(self, members: Sequence[Candidate]) -> ReportedCount | None:
        """Return the sum of the tool's totals, since it may print one for each of its runs."""
        counts_tests = any(member.block.test for member in members)
        counts = {
            count.log_line: count
            for member in members
            if (count := self._count_of(member)) and (count.problems is None) == counts_tests
        }
        if not counts:
            return None
        failed = sum(count.failed for count in counts.values())
        problems = None if counts_tests else sum(count.problems or 0 for count in counts.values())
        return ReportedCount(max(counts), failed, problems=problems)

    def _counts_as_failure(self, candidate: Candidate) -> bool:
        """Whether a candidate that is in no tool's report counts as a failure all the same.

        That holds for an error that a job could survive, if the script collects its tool's status.
        It also holds for the runner's message that it stopped tests, which leaves some unrun.
        """
        block = candidate.block
        if (
            block.kind in ("cancelled", "timeout")
            and block.headline.marked
            and not candidate.is_wrapper
        ):
            return (
                block.kind == "timeout"
                or self._landmarks.failed_tests.count_before(candidate.number) > 0
            )
        survivable = (
            candidate.is_recognised and block.role is Role.ERROR and block.kind != "exception"
        )
        return survivable and self._script.on_failure(block.tool) is OnFailure.COLLECTS

    def _failure_of(self, members: list[Candidate], best: Candidate) -> OtherFailure | None:
        """Return the failure of the tool that printed `members`, or None if the step survived."""
        script, landmarks, block = self._script, self._landmarks, members[0].block
        last, next_report = members[-1].number, self._next_report_after(members[-1])
        if script.shows_success(block.tool, best.block.tool):
            return None
        # An uncaught exception or a bare `file:line:` is what a job most often survives.
        is_formal = block.tool or block.kind == "compile" or len(block.shown) > 1
        is_credible = (
            block.test
            or (block.kind != "exception" and is_formal)
            or self._stopped_the_tests(members[0], next_report)
        )
        count = self._total_count(members) if is_credible or block.kind != "exception" else None
        wrapper = landmarks.wrappers.first_after(last)
        is_wrapped = wrapper is not None and wrapper <= next_report and self._is_near(last, wrapper)
        counts_failures = count is not None and bool(count.failed or count.problems)
        has_test_totals = count is not None and count.problems is None
        passed = has_test_totals or landmarks.successes.count_between(last, next_report)
        if passed and not counts_failures:
            # A runner's totals may stand far below a failed test, after all those that passed.
            later = (count for count in self._gathered.counts if count.log_line > last)
            if block.test and not best.block.test and any(count.failed for count in later):
                return OtherFailure(members, is_confirmed=False)
            return None
        if not members[0].in_failure_report:
            return OtherFailure(members, is_confirmed=False)
        is_collected = script.on_failure(block.tool) is OnFailure.COLLECTS
        if is_collected or (counts_failures and (is_wrapped or script.collects_statuses)):
            return OtherFailure(members, is_confirmed=True)
        is_closed = is_wrapped or landmarks.neutral.count_between(last, next_report) <= NEXT_WITHIN
        if counts_failures or (is_closed and (is_credible or script.collects_statuses)):
            return OtherFailure(members, is_confirmed=False)
        return None

    def _count_of(self, member: Candidate) -> ReportedCount | None:
        """Return the first totals after `member`, if they are near and precede the next report."""
        count = next(
            (count for count in self._gathered.counts if count.log_line > member.number), None
        )
        if not count or count.log_line >= self._next_report_after(member):
            return None
        return count if self._is_near(member.number, count.log_line) else None

    def _stopped_the_tests(self, crash: Candidate, next_report: int) -> bool:
        """Whether a crash closely follows a failed test whose runner never printed its totals."""
        if crash.block.kind != "exception":
            return False
        previous = next(
            (report for report in reversed(self._all) if report.number < crash.number), None
        )
        if not previous or not previous.block.test:
            return False
        distance = self._landmarks.outside_reports.count_between(previous.number, crash.number)
        return distance <= NEXT_WITHIN and not any(
            previous.number < count.log_line < next_report for count in self._gathered.counts
        )

    def _is_near(self, start: int, end: int) -> bool:
        return self._landmarks.outside_reports.count_between(start, end) <= VERDICT_WITHIN

    def _next_report_after(self, candidate: Candidate) -> int:
        """Return the line number at which another tool's report begins, or the step ends."""
        return self._next_report.get(candidate, self._landmarks.lines[-1] + 1)

    def _is_separate_failure(self, candidate: Candidate, best: Candidate) -> bool:
        block, best_block = candidate.block, best.block
        if candidate.is_wrapper or candidate.number < self._last_attempt <= best.number:
            return False
        if not block.test and is_consequence(candidate):
            return False
        # Another tool may relay the best one's verdict. But two linters, or two runners, may each
        # have something to say about one line.
        is_same_place = (
            block.frames
            and _file_and_line(candidate) == _file_and_line(best)
            and block.kind == best_block.kind
        )
        are_checkers = block.kind in ("lint", "test") and block.tool and best_block.tool
        differs = (block.message, block.test) != (best_block.message, best_block.test)
        return not is_same_place or bool(are_checkers and differs)

    def _without_covered_summaries(self, report: list[Candidate]) -> list[Candidate]:
        """Drop the bare names of failed children from a report, where their output says why.

        A runner may print only the name of each child that failed, next to the child's own report.
        """
        if any(member.block.role is not Role.SUMMARY or member.block.message for member in report):
            return report
        first = report[0].block
        details = [candidate for candidate in self._all if candidate.block.role is Role.FAILURE]
        detailed_tools = {
            name for detail in details for name in (detail.block.tool, detail.block.folder) if name
        }
        if detailed_tools & {first.tool, first.folder}:
            return []
        totals = LineNumbers(count.log_line for count in self._gathered.counts)
        covered = {
            summary
            for summary, following in pairwise(self._all)
            if following.report_key != summary.report_key
            and following.block.role is Role.FAILURE
            and not totals.count_between(summary.number, following.number)
        }
        uncovered = [summary for summary in report if summary not in covered]
        if len(uncovered) < len(report) or first.kind == "lint":
            return uncovered
        if self._script.on_failure(first.tool) is OnFailure.COLLECTS:
            return uncovered
        # Other runners print their children's output first, and the names at the end.
        has_child_output_above = any(
            detail.block.kind != "lint"
            and detail.number < report[0].number
            and detail.number > self._start_of_tests(report)
            for detail in details
        )
        return [] if has_child_output_above else uncovered

    def _start_of_tests(self, report: Sequence[Candidate]) -> int:
        """Return the line number at which a runner that numbers its results began, or else 0.

        Nothing above that line is the output of a test.
        """
        if not _NUMBERED_RESULT.match(report[0].block.headline.text):
            return 0
        starts = (
            line for line in self._gathered.lines if "Start" in line.text or "RUNNING" in line.text
        )
        start = next((line for line in starts if _TEST_STARTS.search(line.text)), None)
        return min(report[0].number, start.number) if start else report[0].number


def _file_and_line(candidate: Candidate) -> list[tuple[str, int | None]]:
    return [(frame.path.rpartition("/")[2], frame.line) for frame in candidate.block.frames[:1]]
