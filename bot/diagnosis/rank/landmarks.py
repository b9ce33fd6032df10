"""Where a step's failures, wrappers, commands and successes stand."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.step import ParsedStep
from bot.diagnosis.parse.words import likeness_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line
from bot.diagnosis.steps.successes import reports_success

_ECHOES = ("$ ", "+ ", "++ ", "> ", "[command]")
_TRACED_EXIT = Pattern(r"\++ ?exit [1-9]")
_NEW_ATTEMPT = Pattern(
    r"(?i)^(?:attempt|try) #?\d+(?:(?: of |/)\d+)? failed|^retrying\b|\" failed\. retrying, \d"
    r"|^(?:re-?running|retry) (?:attempt|failed|\d)"
)
_NUMBERED = Pattern(r"^\d+/\d+ ")
_TEST_STARTS = Pattern(r"^Start +\d+: |^\d+/\d+ .* RUNNING")


class Marks(list[int]):
    """Line numbers, ascending."""

    def before(self, number: int) -> int:
        return bisect_left(self, number)

    def after(self, number: int) -> int:
        return len(self) - bisect_right(self, number)

    def between(self, start: int, end: int) -> int:
        return max(self.before(end) - bisect_right(self, start), 0)

    def following(self, number: int) -> int | None:
        return self[-left] if (left := self.after(number)) else None

    def has(self, number: int) -> bool:
        return self.between(number - 1, number + 1) > 0


class Landmarks:
    def __init__(self, parsed: ParsedStep) -> None:
        lines, candidates = parsed.lines, parsed.candidates
        causes = [one for one in candidates if not one.wraps]
        failures = [one for one in causes if one.block.role is Role.FAILURE]
        self.lines = Marks(line.number for line in lines)
        self.wrappers = Marks(one.number for one in candidates if one.wraps)
        self.alarms = Marks(one.number for one in causes if one.alarms)
        self.marked = Marks(one.number for one in causes if one.block.headline.marked)
        self.failures = Marks(one.number for one in failures)
        self.failed_tests = Marks(one.number for one in failures if one.block.test)
        self.diagnostics = Marks(x.number for x in failures if x.block.kind in ("compile", "lint"))
        listed = (one.block.headline for one in causes if one.block.role is Role.SUMMARY)
        numbered = _matching(_NUMBERED, listed)
        begun = (line for line in lines if "Start" in line.text or "RUNNING" in line.text)
        self.tests_begin = min([*numbered, *_matching(_TEST_STARTS, begun)]) if numbered else 0
        """Where a runner that numbers its results began. What stands above is no test's output."""
        self.failures_of: dict[str | None, Marks] = {}
        for one in failures:
            self.failures_of.setdefault(one.block.tool, Marks()).append(one.number)
        # Lines that belong to no report of a failure, and those of them that do not alarm.
        self.plain = Marks(number for number in self.lines if number not in parsed.explained)
        self.calm = Marks(sorted(set(self.plain).difference(self.alarms)))
        self.commands = Marks(line.number for line in lines if line.text.startswith(_ECHOES))
        self.exits = _matching(_TRACED_EXIT, (line for line in lines if line.text[0] == "+"))
        self.successes = Marks(line.number for line in lines if reports_success(line.text))
        retries = [line for line in lines if "ttempt" in line.text or "etry" in line.text]
        self.attempts = _matching(_NEW_ATTEMPT, retries)
        shapes = [(likeness_of(one.block.headline.text), one.number) for one in candidates]
        self.repeats = Counter(shape for shape, _ in shapes)
        self.first_said = dict(reversed(shapes))
        self.other_report_after: dict[int, int] = {}
        """By a report's id: where the next report of another tool is."""
        reports = [one for one in reversed(candidates) if one.reported]
        for later, one in pairwise(reports):
            same = later.author == one.author
            if number := self.other_report_after.get(id(later)) if same else later.number:
                self.other_report_after[id(one)] = number
        self.failed_streams = {id(one.stream) for one in candidates if one.wraps}


def _matching(pattern: Pattern, lines: Iterable[Line]) -> Marks:
    return Marks(line.number for line in lines if pattern.search(line.text))
