"""The line numbers of a step's verdicts, alarms, wrappers and successes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from bot.diagnosis.parse.words import (
    continues_line_above,
    is_message_like,
    repeat_key_of,
    wording_of,
)
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.consequences import causes_by_consequence, is_specific
from bot.diagnosis.read.cleaning import time_of_line
from bot.diagnosis.read.lines import Line
from bot.diagnosis.steps.successes import reports_success

_ENDING_LINES = 12


class LineNumbers(list[int]):
    """Line numbers in ascending order, searched by bisection."""

    def count_before(self, number: int) -> int:
        return bisect_left(self, number)

    def count_after(self, number: int) -> int:
        return len(self) - bisect_right(self, number)

    def count_between(self, start: int, end: int) -> int:
        """Count the numbers that are greater than `start` and less than `end`."""
        return max(self.count_before(end) - bisect_right(self, start), 0)

    def first_after(self, number: int) -> int | None:
        remaining = self.count_after(number)
        return self[-remaining] if remaining else None

    def has(self, number: int) -> bool:
        return self.count_between(number - 1, number + 1) > 0


class Landmarks:
    def __init__(self, gathered: GatheredStep, candidates: Sequence[Candidate]) -> None:
        """Index a step. `candidates` are those that passed the filters, in log order."""
        self._gathered = gathered
        self.causes_of = causes_by_consequence(candidates)

        errors = [candidate for candidate in candidates if not candidate.is_wrapper]
        self.lines = LineNumbers(line.number for line in gathered.lines)
        self.wrappers = LineNumbers(
            candidate.number for candidate in candidates if candidate.is_wrapper
        )
        self.alarming = LineNumbers(error.number for error in errors if error.is_alarming)
        self.specific = LineNumbers(error.number for error in errors if is_specific(error))
        self.failed_tests = LineNumbers(
            error.number for error in errors if error.in_failure_report and error.block.test
        )
        self.successes = LineNumbers(
            line.number for line in gathered.lines if reports_success(line.text)
        )
        self.outside_reports = LineNumbers(
            number for number in self.lines if number not in gathered.report_line_numbers
        )
        """The lines that belong to no report of a failure."""
        self.neutral = LineNumbers(sorted(set(self.outside_reports).difference(self.alarming)))
        """The lines that belong to no report and are not alarming either."""

        self._last_recognised = max(
            (error.number for error in errors if error.is_recognised), default=0
        )

        self.verdicts_of: dict[str | None, LineNumbers] = {}
        for error in errors:
            if error.is_verdict and error not in self.causes_of:
                self.verdicts_of.setdefault(error.block.tool, LineNumbers()).append(error.number)
        self.first_line_by_likeness = {
            repeat_key_of(candidate.block.headline.text): candidate.number
            for candidate in reversed(candidates)
        }
        self.first_line_by_rule = {
            candidate.rule: candidate.number for candidate in reversed(candidates)
        }

    def line_above(self, number: int) -> Line | None:
        index = self.lines.count_before(number)
        return self._gathered.lines[index - 1] if index else None

    def is_last_message(self, candidate: Candidate) -> bool:
        """Whether the candidate is the step's last message, with no recognised error after it.

        A script often fails with one neutral sentence, and then only gives advice or gives up.
        """
        return candidate.number == self._last_message > self._last_recognised

    @cached_property
    def _last_message(self) -> int:
        last_lines = [
            line
            for line in self._gathered.lines[-_ENDING_LINES:]
            if self.outside_reports.has(line.number)
        ]
        for above, line in reversed(list(zip([None, *last_lines], last_lines, strict=False))):
            wording = wording_of(line.text)
            adds_nothing = "advice" in wording or "only failed" in wording
            if not adds_nothing and not (above and continues_line_above(line, above)):
                is_message = is_message_like(line.text)
                is_alone = not above or repeat_key_of(above.text) != repeat_key_of(line.text)
                return line.number if is_message and is_alone else 0
        return 0

    def seconds_after(self, number: int) -> float:
        """Return how long the step ran after a line, or 0 if the log has no timestamps."""
        start, end = self._time_of(number), self._end_time
        if not start or start >= end:
            return 0
        from datetime import datetime  # Slow to import, and most steps fail at once.

        try:
            elapsed = datetime.fromisoformat(end) - datetime.fromisoformat(start)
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
