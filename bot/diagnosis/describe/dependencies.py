"""Recognise failures in a dependency's own build, which prints paths relative to its folder."""

from bisect import bisect_left
from functools import cached_property
from operator import attrgetter

from bot.diagnosis.describe.package_keys import dotless_key_of
from bot.diagnosis.describe.sign_matches import sign_matches
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Lines

_OUTPUT_LINES = 400
"""A package manager may name the failed build this many lines below the compiler's error."""
_PREAMBLE_LINES = 60


class DependencyBuilds:
    """Tells which of one step's failures happened while a dependency was being built."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._result_by_line: dict[int, bool] = {}

    def caused(self, failure: Candidate) -> bool:
        """Return whether a package manager says that the failure is in a package it fetched."""
        if failure.block.test or failure.block.kind == "lint":
            return False
        if failure.number not in self._result_by_line:
            self._result_by_line[failure.number] = self._is_announced(failure)
        return self._result_by_line[failure.number]

    def _is_announced(self, failure: Candidate) -> bool:
        stream = failure.stream
        index = bisect_left(stream, failure.number, key=attrgetter("number"))
        start = max(min(failure.block.span.start, index) - _PREAMBLE_LINES, 0)
        above = list(sign_matches("dependency_failed_below", stream[start : index + 1]))
        below = list(sign_matches("dependency_failed_above", stream[index : index + _OUTPUT_LINES]))
        # The same message may report the project's own build, so a named package must be fetched.
        return any(
            "name" not in groups or dotless_key_of(groups["name"]) in self._fetched_names
            for _, groups in (*above[-1:], *below[:1])
        )

    @cached_property
    def _fetched_names(self) -> set[str]:
        fetched = sign_matches("dependency_fetched", self._lines)
        return {dotless_key_of(groups["name"]) for _, groups in fetched}
