"""The features of a candidate: what its line says, and where it stands in its step.

A feature is kept only while it wins in three projects under cross-validation, which `make fit`
checks.
"""

from math import log1p, sqrt
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.words import (
    ALARMING,
    VAGUE,
    continues_line_above,
    only_announces,
    repeat_key_of,
    wording_of,
)
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.landmarks import Landmarks
from bot.diagnosis.read.lines import Line

_USUAL_CHARS, _LONG_CHARS = 40, 200
_RUN_LINES = 4
_FAR_LINES = 1_000
"""More output than this makes no further difference."""
_KINDS_CAUSED_BY_TESTS = ("cancelled", "timeout", "policy")
"""The kinds of failure that failed tests bring about: a stopped run, or low coverage."""


class LineFeatures(NamedTuple):
    """The features of a line's wording. Only these differ between the lines of one block."""

    is_labelled: float
    """The line has `error:`, an exception name, a cross, an error level or the runner's marker."""
    demands: float
    """The line says what is not so, what must be, or what was expected."""
    detail: float
    """The logarithm of the line's length if the line is alarming, and otherwise 0."""
    is_vague: float
    """The line only says that something failed, gives a count, or announces what follows."""
    advises: float
    is_routine: float
    """1 for progress, a success, a retry or a warning, plus 1 for a command, a frame or data."""


class StepFeatures(NamedTuple):
    """The features of how a candidate was parsed and where it stands. Amounts are logarithms."""

    is_verdict: float
    """The candidate is a tool's own report of a failure."""
    is_known: float
    """It is a listed test, an error that a tool's parser read, or one whose rule has a hint."""
    follows_another_error: float
    """It is a wrapper, or a consequence of a nearby error. Such a candidate is never a verdict."""
    adds_nothing: float
    """It repeats an earlier line, or continues a wrapped sentence or a piece of advice."""
    verdicts_before: float
    """The number of its tool's earlier verdicts. At least 1 for a non-test after failed tests."""
    opens_errors: float
    """It is the first of a run of errors, or the detail under an alarming heading."""
    share_of_alarms: float
    wrappers_before: float
    is_last_message: float
    output_after: float
    """The amount of unrelated output after it, or for a verdict after its tool's last verdict."""
    seconds_after: float


_NO_WORDING = LineFeatures._make([0] * len(LineFeatures._fields))


def features_of(candidate: Candidate, landmarks: Landmarks) -> tuple[LineFeatures, StepFeatures]:
    """Return the candidate's features. Wording is ignored for a tool's report or a consequence."""
    step = _step_features(candidate, landmarks)
    if candidate.in_failure_report or step.follows_another_error:
        return _NO_WORDING, step
    return line_features(candidate.block.headline), step


def line_features(line: Line) -> LineFeatures:
    text, wording = line.text, frozenset(wording_of(line.text))

    def has_wording(*names: str) -> bool:
        return not wording.isdisjoint(names)

    alarms = has_wording(*ALARMING, "assertion")
    is_short = len(text.split(maxsplit=2)) < 3 and not has_wording("exception")
    is_not_prose = is_short or has_wording("echoed command", "stack frame", "data", "a place alone")
    return LineFeatures(
        is_labelled=line.level == "error" or has_wording("error label", "exception", "cross"),
        demands=has_wording("negation", "demand", "assertion") and not has_wording("advice"),
        detail=log1p(min(len(text), _LONG_CHARS) / _USUAL_CHARS) if alarms else 0,
        is_vague=has_wording(*VAGUE, "exit status", "count") or only_announces(text),
        advises=has_wording("advice"),
        is_routine=sum(
            [has_wording("progress", "success word", "will retry", "warning word"), is_not_prose]
        ),
    )


def _step_features(candidate: Candidate, landmarks: Landmarks) -> StepFeatures:
    block, number = candidate.block, candidate.number
    after_tests = not block.test and landmarks.failed_tests.count_before(number) > 0
    follows = (
        candidate in landmarks.causes_of
        or _is_mere_wrapper(candidate, landmarks)
        or (after_tests and block.kind in _KINDS_CAUSED_BY_TESTS)
    )
    is_verdict = candidate.is_verdict and not follows
    is_alarm = candidate.is_alarming and not (is_verdict or follows)

    tool_verdicts = landmarks.verdicts_of[block.tool] if is_verdict else None
    if tool_verdicts:
        verdicts_before = tool_verdicts.count_before(number)
        output_after = landmarks.outside_reports.count_after(tool_verdicts[-1])
    else:
        verdicts_before = 0
        output_after = landmarks.neutral.count_after(number)
    if after_tests:
        verdicts_before = max(verdicts_before, 1)

    above = None if candidate.is_recognised else landmarks.line_above(number)
    run_start = landmarks.lines[max(landmarks.lines.count_before(number) - _RUN_LINES, 0)]
    is_repeat = landmarks.first_line_by_likeness[repeat_key_of(block.headline.text)] != number
    opens_run = is_alarm and not landmarks.specific.count_between(run_start - 1, number)
    has_heading = above is not None and _has_heading(candidate, above, landmarks)
    return StepFeatures(
        is_verdict=is_verdict,
        is_known=not (is_verdict or follows) and _is_known(candidate, landmarks),
        follows_another_error=follows,
        adds_nothing=is_repeat
        or (above is not None and continues_line_above(block.headline, above)),
        verdicts_before=log1p(verdicts_before),
        opens_errors=sum([opens_run, has_heading]),
        share_of_alarms=1 / sqrt(len(landmarks.alarming) or 1) if is_alarm else 0,
        wrappers_before=0 if follows else log1p(landmarks.wrappers.count_before(number)),
        is_last_message=not candidate.is_alarming and landmarks.is_last_message(candidate),
        output_after=log1p(min(output_after, _FAR_LINES)),
        seconds_after=0 if is_verdict else log1p(landmarks.seconds_after(number)),
    )


def _is_mere_wrapper(candidate: Candidate, landmarks: Landmarks) -> bool:
    """Whether it is a wrapper, but neither a parsed report nor a hinted rule's first match."""
    is_report = candidate.parsed and candidate.block.role is not Role.WRAPPER
    has_hint = candidate.rule and candidate.rule.hint
    is_first_with_hint = (
        has_hint and landmarks.first_line_by_rule[candidate.rule] == candidate.number
    )
    return candidate.is_wrapper and not (is_report or is_first_with_hint)


def _is_known(candidate: Candidate, landmarks: Landmarks) -> bool:
    if candidate.block.role is Role.WARNING:
        return not landmarks.specific
    is_tool_error = candidate.block.folder and candidate.block.kind != "exception"
    return bool(
        candidate.in_failure_report or is_tool_error or (candidate.rule and candidate.rule.hint)
    )


def _has_heading(candidate: Candidate, above: Line, landmarks: Landmarks) -> bool:
    is_under_heading = above.text.endswith(":") and landmarks.alarming.has(above.number)
    return is_under_heading or len(candidate.block.span) > 1
