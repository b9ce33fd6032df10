"""Which other tools failed beside the best candidate's, by the script and by what followed."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.shapes.totals import Count
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.consequences import is_consequence
from bot.diagnosis.rank.landmarks import Marks
from bot.diagnosis.rank.ranking import Ranking
from bot.diagnosis.rank.script import OnFailure

VERDICT_WITHIN = 30
"""So many unexplained lines may stand between a tool's last report and its closing line."""
NEXT_WITHIN = 12
"""A tool that gave no verdict has failed if the next report, or the step's end, is so near."""
_NUMBERED = Pattern(r"\d+/\d+ ")
_TEST_STARTS = Pattern(r"^Start +\d+: |^\d+/\d+ .* RUNNING")


class OtherFailure(NamedTuple):
    members: list[Candidate]
    is_confirmed: bool
    """The script collects the tool's status, or its own count closes its report."""


class Reports:
    """A step's reports of failure, by the tool that wrote them."""

    def __init__(self, ranking: Ranking) -> None:
        self._gathered, self._script, self._marks = ranking.gathered, ranking.script, ranking.marks
        reported = [candidate for candidate in ranking.standing if candidate.reported]
        tools = {candidate.block.tool for candidate in reported}
        self._all = [
            candidate
            for candidate in ranking.standing
            if candidate.reported
            or (candidate.block.tool not in tools and self._is_checked(candidate))
        ]
        self._by_author: dict[object, list[Candidate]] = {}
        for candidate in self._all:
            self._by_author.setdefault(candidate.author, []).append(candidate)
        self._next_report: dict[Candidate, int] = {}
        for later, candidate in pairwise(reversed(reported)):
            is_same = later.author == candidate.author
            self._next_report[candidate] = self._next_after(later) if is_same else later.number
        self._last_attempt = self._gathered.last_attempt if len(self._by_author) > 1 else 0

    def of_same_tool(self, candidate: Candidate) -> list[Candidate]:
        return self._by_author.get(candidate.author, []) if candidate.reported else []

    def other_failures(
        self, best: Candidate, told: Collection[Candidate]
    ) -> Iterator[OtherFailure]:
        """`told` are the candidates that are already reported with the best one."""
        for report in self._by_author.values():
            members = [
                x for x in self._unexplained(report) if x not in told and self._stands(x, best)
            ]
            if members and (failure := self._judged(members, best)):
                yield failure

    def _count_after(self, members: Sequence[Candidate]) -> Count | None:
        """The sum of the tool's counts, of which it may print one for each run."""
        of_tests = any(member.block.test for member in members)
        counts = {
            count.number: count
            for member in members
            if (count := self._count_of(member)) and (count.problems is None) == of_tests
        }
        if not counts:
            return None
        failed = sum(count.failed for count in counts.values())
        problems = None if of_tests else sum(count.problems or 0 for count in counts.values())
        return Count(max(counts), failed, problems=problems)

    def _is_checked(self, candidate: Candidate) -> bool:
        """An error that a job could survive, if the script collects its tool's status. Or the
        runner's word that it stopped tests, which leaves some of them unrun."""
        block = candidate.block
        if block.kind in ("cancelled", "timeout") and block.headline.marked and not candidate.wraps:
            return block.kind == "timeout" or self._marks.failed_tests.before(candidate.number) > 0
        survivable = candidate.understood and block.role is Role.ERROR and block.kind != "exception"
        return survivable and self._script.on_failure(block.tool) is OnFailure.COLLECTS

    def _judged(self, members: list[Candidate], best: Candidate) -> OtherFailure | None:
        script, marks, block = self._script, self._marks, members[0].block
        last, following = members[-1].number, self._next_after(members[-1])
        if script.went_on(block.tool, best.block.tool):
            return None
        # An uncaught exception or a bare `file:line:` is what a job most often survives.
        is_formal = block.tool or block.kind == "compile" or len(block.shown) > 1
        is_named = block.test or (block.kind != "exception" and is_formal)
        is_named = is_named or self._stopped_the_tests(members[0], following)
        count = self._count_after(members) if is_named or block.kind != "exception" else None
        closing = marks.wrappers.following(last)
        is_wrapped = closing is not None and closing <= following and self._is_near(last, closing)
        is_counted = count is not None and bool(count.failed or count.problems)
        passed = (count and count.problems is None) or marks.successes.between(last, following)
        if passed and not is_counted:
            # A runner's totals may stand far below a failed test, after all those that passed.
            later = (count for count in self._gathered.counts if count.number > last)
            stands = block.test and not best.block.test and any(count.failed for count in later)
            return OtherFailure(members, False) if stands else None
        if not members[0].reported:
            return OtherFailure(members, False)
        is_collected = script.on_failure(block.tool) is OnFailure.COLLECTS
        if is_collected or (is_counted and (is_wrapped or script.collects)):
            return OtherFailure(members, True)
        is_closed = is_wrapped or marks.calm.between(last, following) <= NEXT_WITHIN
        if is_counted or (is_closed and (is_named or script.collects)):
            return OtherFailure(members, False)
        return None

    def _count_of(self, member: Candidate) -> Count | None:
        count = next(
            (count for count in self._gathered.counts if count.number > member.number), None
        )
        if count and count.number < self._next_after(member):
            return count if self._is_near(member.number, count.number) else None
        return None

    def _stopped_the_tests(self, crash: Candidate, following: int) -> bool:
        """A crash right after a failed test, whose runner never got to its totals."""
        if crash.block.kind != "exception":
            return False
        before = next((x for x in reversed(self._all) if x.number < crash.number), None)
        return bool(
            before
            and before.block.test
            and self._marks.plain.between(before.number, crash.number) <= NEXT_WITHIN
            and not any(before.number < count.number < following for count in self._gathered.counts)
        )

    def _is_near(self, start: int, end: int) -> bool:
        return self._marks.plain.between(start, end) <= VERDICT_WITHIN

    def _next_after(self, candidate: Candidate) -> int:
        """Where another tool's report begins, or the step ends."""
        return self._next_report.get(candidate, self._marks.lines[-1] + 1)

    def _stands(self, candidate: Candidate, best: Candidate) -> bool:
        block, other = candidate.block, best.block
        if candidate.wraps or candidate.number < self._last_attempt <= best.number:
            return False
        if not block.test and is_consequence(candidate):
            return False
        # Another tool may relay the best one's verdict. But two linters, or two runners, may each
        # have something to say about one line.
        is_same = block.frames and _spot(candidate) == _spot(best) and block.kind == other.kind
        are_checkers = block.kind in ("lint", "test") and block.tool and other.tool
        differs = (block.message, block.test) != (other.message, other.test)
        return not is_same or bool(are_checkers and differs)

    def _unexplained(self, report: list[Candidate]) -> list[Candidate]:
        """A runner that prints each child's output below its name is explained by that output."""
        if any(x.block.role is not Role.SUMMARY or x.block.message for x in report):
            return report
        first = report[0].block
        details = [x for x in self._all if x.block.role is Role.FAILURE]
        known = {name for x in details for name in (x.block.tool, x.block.folder) if name}
        if known & {first.tool, first.folder}:
            return []
        totals = Marks(count.number for count in self._gathered.counts)
        explained = {
            name
            for name, following in pairwise(self._all)
            if following.author != name.author
            and following.block.role is Role.FAILURE
            and not totals.between(name.number, following.number)
        }
        bare = [name for name in report if name not in explained]
        # Others print their children's output first, and the names at the end.
        children = (x for x in details if x.block.kind != "lint" and x.number < report[0].number)
        children = (x for x in children if x.number > self._tests_begin(report))
        is_apart = self._script.on_failure(first.tool) is OnFailure.COLLECTS or not any(children)
        return bare if is_apart or len(bare) < len(report) or first.kind == "lint" else []

    def _tests_begin(self, report: Sequence[Candidate]) -> int:
        """Where a runner that numbers its results began. What stands above is no test's output."""
        if not _NUMBERED.match(report[0].block.headline.text):
            return 0
        starts = (
            line for line in self._gathered.lines if "Start" in line.text or "RUNNING" in line.text
        )
        start = next((line for line in starts if _TEST_STARTS.search(line.text)), None)
        return min(report[0].number, start.number) if start else report[0].number


def _spot(candidate: Candidate) -> list[tuple[str, int | None]]:
    return [(frame.path.rpartition("/")[2], frame.line) for frame in candidate.block.frames[:1]]
