"""What follows a report, which tells whether its tool failed on it or only informed."""

from typing import NamedTuple

from bot.diagnosis.parse.spans import is_callers
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_PROBLEMS = r"(?:error|problem|issue|violation|offen[cs]e|lint|finding|warning|defect|smell)"
_COUNT = Pattern(
    rf"(?i)\b[1-9]\d* (?:\w+ )?{_PROBLEMS}s?\b|\b{_PROBLEMS}s(?: found)?: *[1-9]"
    r"|\bvulnerabilit(?:y|ies)\b"
)


class Closing(NamedTuple):
    counted: bool
    """A count of problems follows."""
    ends_step: bool
    """The step fails before any other error."""


def closing_after(lines: Lines, end: int, within: int) -> Closing:
    """By the next so many lines that have words."""
    following = [line for line in lines[end : end + 3 * within] if has_words(line)]
    counted = False
    for line in following[:within]:
        wording = wording_of(line.text)
        if is_callers(line.text) or "exit status" in wording or "only failed" in wording:
            return Closing(counted, ends_step=True)
        if _COUNT.search(line.text):
            counted = True
        elif not ALARMING.isdisjoint(wording) or "echoed command" in wording:
            break
    return Closing(counted, ends_step=False)


def has_words(line: Line) -> bool:
    return any(map(str.isalnum, line.text))
