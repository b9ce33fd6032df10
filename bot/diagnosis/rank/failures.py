"""Every tool that failed in a step, in order, each with its own confidence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from bot.diagnosis.model import Confidence
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.parse.shapes.totals import Count
from bot.diagnosis.parse.step import ParsedStep
from bot.diagnosis.rank.consequences import (
    DISPROVING,
    cause_of,
    explains_listed,
    follows,
    is_specific,
)
from bot.diagnosis.rank.landmarks import Landmarks, Marks
from bot.diagnosis.rank.ranking import confidence_of
from bot.diagnosis.rank.script import Script

RUNNER_UP_MARGIN = 2.5
MAX_RUNNERS_UP = 3
MAX_CONSEQUENCES = 20
VERDICT_WITHIN = 30
"""So many unexplained lines may stand between a tool's last report and its closing line."""
NEXT_WITHIN = 12
"""A tool that gave no verdict has failed if the next report, or the step's end, is so near."""


class Failure(NamedTuple):
    """What one tool reported."""

    members: list[Candidate]
    """The one to show comes first."""
    confidence: Confidence
    counted: Count | None = None
    """The tool's own, where it printed one."""
    rivals: Sequence[Candidate] = ()
    """Other lines that may be the cause, where that is in doubt."""


def failures_of(parsed: ParsedStep, ranked: Sequence[Candidate], marks: Landmarks) -> list[Failure]:
    if not ranked:
        return []
    top, best = ranked[0], cause_of(ranked[0], ranked)
    reports: dict[object, list[Candidate]] = {}
    verdicts = {one.block.tool for one in parsed.candidates if one.reported}
    for one in parsed.candidates:
        if one.reported or (one.block.tool not in verdicts and _is_checked(one, parsed)):
            reports.setdefault(one.author, []).append(one)
    source = best.stands_for[0] if best.stands_for and best is not top else top
    siblings = reports.get(source.author, []) if source.reported else []
    spent = (top, *best.stands_for)
    judge = _Judge(parsed, marks, list(reports.values()))
    members = [best, *(one for one in siblings if one not in spent)]
    others = [
        failure
        for report in reports.values()
        if report is not siblings and (failure := judge.failure(report, best, spent))
    ]
    sure = [
        *members,
        *spent,
        *(x for one in others if one.confidence == "high" for x in one.members),
    ]
    agreed = [*sure, *(one for failure in others for one in failure.members)]
    if best.stands_for:
        agreed += filter(follows, ranked[:MAX_CONSEQUENCES])
    confidence = confidence_of(best, ranked, agreed)
    # Doubt whether another tool failed too is doubt whether this one did.
    vague = follows(best) and not best.block.test
    if confidence == "high" and (vague or confidence_of(best, ranked, sure) != "high"):
        confidence = "medium"
    count = judge.count_after(siblings) if siblings else None
    doubtful = list(_runners_up(ranked, agreed))[:MAX_RUNNERS_UP]
    rivals = (
        _rivals(ranked, [*agreed, *doubtful])
        if confidence != "high" and not best.block.test
        else []
    )
    failures = [Failure(members, confidence, count, rivals), *others]
    if confidence != "low":
        failures.sort(key=lambda one: _turn(one, best, parsed))
    if doubtful:
        failures.append(Failure(doubtful, "low"))
    return failures


def _turn(failure: Failure, best: Candidate, parsed: ParsedStep) -> tuple[bool, int]:
    """In the log's order, but a tool that may have been survived comes after the best."""
    first = failure.members[0]
    verdict = failure.counted or Script(parsed.step.command).fate(first.block.tool) == "collects"
    # A crash after a test's failure is seldom the first thing to read.
    crashed = first.block.test and best.block.kind == "exception" and not best.block.test
    certain = first is best or crashed or (verdict and failure.confidence == "high")
    return not certain, first.number


def _is_checked(one: Candidate, parsed: ParsedStep) -> bool:
    """An error that a job could survive, from a tool whose status the script collects."""
    block = one.block
    survivable = one.understood and block.role is Role.ERROR and block.kind != "exception"
    return survivable and Script(parsed.step.command).fate(block.tool) == "collects"


class _Judge:
    """Decides from the script, a tool's own verdict and what followed whether its report stands."""

    def __init__(
        self, parsed: ParsedStep, marks: Landmarks, reports: list[list[Candidate]]
    ) -> None:
        self._parsed, self._marks = parsed, marks
        self._end = parsed.lines[-1].number + 1
        self._all = sorted((one for report in reports for one in report), key=lambda x: x.number)

    def failure(
        self, report: list[Candidate], best: Candidate, spent: Sequence[Candidate]
    ) -> Failure | None:
        members = [one for one in self._unexplained(report) if self._stands(one, best, spent)]
        if not members:
            return None
        script, marks, last = Script(self._parsed.step.command), self._marks, members[-1].number
        tool, following = members[0].block.tool, self._next_after(members[-1])
        if script.went_on(tool, best.block.tool):
            return None
        # An uncaught exception or a bare `file:line:` is what a job most often survives.
        block = members[0].block
        formal = tool or block.kind == "compile" or len(block.shown) > 1
        named = block.test or (block.kind != "exception" and formal)
        named = named or self._stopped_the_tests(members[0], following)
        count = self.count_after(members) if named or block.kind != "exception" else None
        closing = marks.wrappers.following(last)
        wrapped = closing is not None and closing <= following and self._is_near(last, closing)
        counted = count is not None and bool(count.failed or count.problems)
        passed = (count and count.problems is None) or marks.successes.between(last, following)
        if passed and not counted:
            return None
        if not members[0].reported:
            return Failure(members, "medium")
        if script.fate(tool) == "collects" or (counted and (script.collects or wrapped)):
            return Failure(members, "high", count)
        near = marks.calm.between(last, following) <= NEXT_WITHIN
        if counted or (script.collects and (near or wrapped)) or (named and (near or wrapped)):
            return Failure(members, "medium", count)
        return None

    def count_after(self, members: Sequence[Candidate]) -> Count | None:
        """The sum of the tool's counts, of which it may print one for each run."""
        tests = any(one.block.test for one in members)
        counts = {
            count.number: count
            for one in members
            if (count := self._count_of(one)) and (count.problems is None) == tests
        }
        if not counts:
            return None
        failed = sum(count.failed for count in counts.values())
        problems = None if tests else sum(count.problems or 0 for count in counts.values())
        return Count(max(counts), failed, problems=problems)

    def _count_of(self, one: Candidate) -> Count | None:
        count = next((count for count in self._parsed.counts if count.number > one.number), None)
        theirs = count and count.number < self._next_after(one)
        return count if count and theirs and self._is_near(one.number, count.number) else None

    def _stopped_the_tests(self, one: Candidate, following: int) -> bool:
        """A crash right after a failed test, whose runner never got to its totals."""
        if one.block.kind != "exception":
            return False
        before = next((x for x in reversed(self._all) if x.number < one.number), None)
        return bool(
            before
            and before.block.test
            and self._marks.plain.between(before.number, one.number) <= NEXT_WITHIN
            and not any(before.number < x.number < following for x in self._parsed.counts)
        )

    def _is_near(self, start: int, end: int) -> bool:
        return self._marks.plain.between(start, end) <= VERDICT_WITHIN

    def _next_after(self, one: Candidate) -> int:
        """Where another tool's report begins, or the step ends."""
        return self._marks.other_report_after.get(id(one), self._end)

    def _stands(self, one: Candidate, best: Candidate, spent: Sequence[Candidate]) -> bool:
        if one in spent or one.wraps or not DISPROVING.isdisjoint(one.evidence):
            return False
        # Relayed by another tool, or the same verdict in other words.
        block, other = one.block, best.block
        same = block.frames[:1] and _spot(one) == _spot(best) and block.kind == other.kind
        # Two linters, or two runners, may each have something to say about one line.
        checks = block.kind in ("lint", "test") and block.tool and other.tool
        apart = checks and (block.message, block.test) != (other.message, other.test)
        return bool(apart or not same) and (bool(block.test) or not follows(one))

    def _unexplained(self, report: list[Candidate]) -> list[Candidate]:
        """A runner that prints each child's output below its name is explained by that output."""
        if any(one.block.role is not Role.SUMMARY or one.block.message for one in report):
            return report
        tool = report[0].block.tool
        details = [one for one in self._all if one.block.role is Role.FAILURE]
        folder = report[0].block.folder
        known = {name for x in details for name in (x.block.tool, x.block.folder) if name}
        if known & {tool, folder} or any(explains_listed(x, report[0]) for x in details):
            return []
        totals = Marks(count.number for count in self._parsed.counts)
        explained = {
            id(one)
            for one, following in pairwise(self._all)
            if following.author != one.author
            and following.block.role is Role.FAILURE
            and not totals.between(one.number, following.number)
        }
        bare = [one for one in report if id(one) not in explained]
        # Others print their children's output first, and the names at the end.
        children = (x for x in details if x.block.kind != "lint" and x.number < report[0].number)
        children = (x for x in children if x.number > self._marks.tests_begin)
        apart = Script(self._parsed.step.command).fate(tool) == "collects" or not any(children)
        return bare if apart or len(bare) < len(report) or report[0].block.kind == "lint" else []


def _spot(one: Candidate) -> list[tuple[str, int | None]]:
    return [(frame.path.rpartition("/")[2], frame.line) for frame in one.block.frames[:1]]


def _close_to_the_top(
    ranked: Sequence[Candidate], reported: Sequence[Candidate]
) -> Iterator[Candidate]:
    """Those that say something else, and are not reported yet."""
    top, known = ranked[0], set(map(id, reported))
    close = takewhile(lambda one: one.score > top.score - RUNNER_UP_MARGIN, ranked)
    return (one for one in close if id(one) not in known and not _repeats(one, top))


def _runners_up(ranked: Sequence[Candidate], agreed: Sequence[Candidate]) -> Iterator[Candidate]:
    """Reports that came close. They may be causes too, or the cause."""
    roles = (Role.FAILURE,) if ranked[0].block.role is Role.FAILURE else (Role.FAILURE, Role.ERROR)
    for one in _close_to_the_top(ranked, agreed):
        if one.parsed and one.block.role in roles and not (one.wraps or one.warns or follows(one)):
            yield one


def _rivals(ranked: Sequence[Candidate], reported: Sequence[Candidate]) -> list[Candidate]:
    return list(filter(is_specific, _close_to_the_top(ranked, reported)))


def _repeats(one: Candidate, top: Candidate) -> bool:
    return (top.block.message or top.block.headline.text) in one.block.headline.text
