"""Where a step's verdicts, alarms, wrappers and successes stand."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from bot.diagnosis.parse.words import goes_on, is_message_like, likeness_of, wording_of
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.consequences import causes_by_consequence, is_specific
from bot.diagnosis.read.cleaning import time_of_line
from bot.diagnosis.read.lines import Line
from bot.diagnosis.steps.successes import reports_success

_ENDING_LINES = 12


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
    def __init__(self, gathered: GatheredStep, candidates: Sequence[Candidate]) -> None:
        """`candidates` are those that passed the filters, in the log's order."""
        self._gathered = gathered
        self.causes_of = causes_by_consequence(candidates)

        errors = [candidate for candidate in candidates if not candidate.wraps]
        self.lines = Marks(line.number for line in gathered.lines)
        self.wrappers = Marks(candidate.number for candidate in candidates if candidate.wraps)
        self.alarms = Marks(error.number for error in errors if error.alarms)
        self.specific = Marks(error.number for error in errors if is_specific(error))
        self.failed_tests = Marks(x.number for x in errors if x.reported and x.block.test)
        self.successes = Marks(line.number for line in gathered.lines if reports_success(line.text))
        self.plain = Marks(number for number in self.lines if number not in gathered.explained)
        """The lines that belong to no report of a failure."""
        self.calm = Marks(sorted(set(self.plain).difference(self.alarms)))

        self._last_known = max((x.number for x in errors if x.understood), default=0)

        self.verdicts_of: dict[str | None, Marks] = {}
        for error in errors:
            if error.is_verdict and error not in self.causes_of:
                self.verdicts_of.setdefault(error.block.tool, Marks()).append(error.number)
        self.first_said = {
            likeness_of(candidate.block.headline.text): candidate.number
            for candidate in reversed(candidates)
        }
        self.first_known = {candidate.rule: candidate.number for candidate in reversed(candidates)}

    def line_above(self, number: int) -> Line | None:
        at = self.lines.before(number)
        return self._gathered.lines[at - 1] if at else None

    def is_last_message(self, candidate: Candidate) -> bool:
        """A script often fails with one calm sentence, and then only advises or gives up."""
        return candidate.number == self._last_message > self._last_known

    @cached_property
    def _last_message(self) -> int:
        plain = [
            line for line in self._gathered.lines[-_ENDING_LINES:] if self.plain.has(line.number)
        ]
        for above, line in reversed(list(zip([None, *plain], plain, strict=False))):
            wording = wording_of(line.text)
            adds_nothing = "advice" in wording or "only failed" in wording
            if not adds_nothing and not (above and goes_on(line, above)):
                is_message = is_message_like(line.text)
                is_alone = not above or likeness_of(above.text) != likeness_of(line.text)
                return line.number if is_message and is_alone else 0
        return 0

    def seconds_after(self, number: int) -> float:
        """How long the step went on after a line. Without timestamps, not at all."""
        then, end = self._time_of(number), self._end_time
        if not then or then >= end:
            return 0
        from datetime import datetime  # Slow to import, and most steps fail at once.

        try:
            elapsed = datetime.fromisoformat(end) - datetime.fromisoformat(then)
        except ValueError:
            return 0
        # Times are whole seconds, so lines that were printed together can differ by one.
        return elapsed.total_seconds() - 1

    def _time_of(self, number: int) -> str:
        return time_of_line(self._raw_lines.get(number, b""))

    @cached_property
    def _end_time(self) -> str:
        return self._time_of(self.lines[-1])

    @cached_property
    def _raw_lines(self) -> dict[int, bytes]:
        return self._gathered.step.raw_lines()
