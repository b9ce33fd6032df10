"""Read the lines after a report, which tell whether its tool failed or only informed."""

from typing import NamedTuple

from bot.diagnosis.parse.spans import is_caller_output
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_PROBLEMS = r"(?:error|problem|issue|violation|offen[cs]e|lint|finding|warning|defect|smell)"
_PROBLEM_COUNT = Pattern(
    rf"(?i)\b[1-9]\d* (?:\w+ )?{_PROBLEMS}s?\b|\b{_PROBLEMS}s(?: found)?: *[1-9]"
    r"|\bvulnerabilit(?:y|ies)\b"
)


class ReportClosing(NamedTuple):
    has_count: bool
    """Whether a count of problems follows the report."""
    ends_step: bool
    """Whether the step fails before any other error is printed."""


def closing_after(lines: Lines, end: int, within: int) -> ReportClosing:
    """Return how the report that stops at `end` closes, by the next `within` lines with words."""
    following = [line for line in lines[end : end + 3 * within] if has_words(line)]
    has_count = False
    for line in following[:within]:
        wording = wording_of(line.text)
        if is_caller_output(line.text) or "exit status" in wording or "only failed" in wording:
            return ReportClosing(has_count, ends_step=True)
        if _PROBLEM_COUNT.search(line.text):
            has_count = True
        elif not ALARMING.isdisjoint(wording) or "echoed command" in wording:
            break
    return ReportClosing(has_count, ends_step=False)


def has_words(line: Line) -> bool:
    return any(map(str.isalnum, line.text))
