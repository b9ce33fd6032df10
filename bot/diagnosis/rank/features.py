"""The features of a candidate: what its line says, and where it stands in its step.

A feature stays only while it wins in three projects under cross-validation. `make fit` checks that.
"""

from math import log1p, sqrt
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.words import (
    ALARMING,
    VAGUE,
    goes_on,
    likeness_of,
    only_announces,
    wording_of,
)
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.landmarks import Landmarks
from bot.diagnosis.read.lines import Line

_USUAL_CHARS, _LONG_CHARS = 40, 200
_RUN_LINES = 4
_FAR_LINES = 1_000
"""More output than this makes no further difference."""
_AFTER_TESTS = ("cancelled", "timeout", "policy")
"""The kinds of verdict that failed tests bring about: a run that is stopped, or low coverage."""


class LineFeatures(NamedTuple):
    """What a line says. These alone differ between the lines of one block."""

    is_labelled: float
    """By `error:`, an exception's name, a cross, a logger's level or the runner's mark."""
    demands: float
    """It says what is not so, what must be, or what was expected."""
    detail: float
    """The length of a line that alarms."""
    is_vague: float
    """It says only that something failed, counts, or announces what follows."""
    advises: float
    is_routine: float
    """Progress, a success, a retry or a warning. Again for a command, a frame or data."""


class StepFeatures(NamedTuple):
    """What read a candidate, and where it stands. Amounts are logarithms."""

    is_verdict: float
    """A tool's own report of a failure."""
    is_known: float
    """A listed test, an error that its tool's folder read, or one that a rule has a hint for."""
    follows_another_error: float
    """It is a wrapper, or a consequence of an error near it. Then it is no verdict either."""
    adds_nothing: float
    """It was said before, or is the rest of a wrapped sentence or of advice."""
    verdicts_before: float
    """Those of its own tool, or failed tests if it is none."""
    opens_errors: float
    """It is the first of errors that stand together, or the detail under an alarming heading."""
    share_of_alarms: float
    wrappers_before: float
    is_last_message: float
    output_after: float
    """For a verdict, after its tool's last one."""
    seconds_after: float


_NO_WORDING = LineFeatures._make([0] * len(LineFeatures._fields))


def features_of(candidate: Candidate, marks: Landmarks) -> tuple[LineFeatures, StepFeatures]:
    """A tool's report of failure counts as one whatever its words, and so does a consequence."""
    step = _step_features(candidate, marks)
    if candidate.reported or step.follows_another_error:
        return _NO_WORDING, step
    return line_features(candidate.block.headline), step


def line_features(line: Line) -> LineFeatures:
    text, wording = line.text, frozenset(wording_of(line.text))

    def says(*names: str) -> bool:
        return not wording.isdisjoint(names)

    alarms = says(*ALARMING, "assertion")
    is_short = len(text.split(maxsplit=2)) < 3 and not says("exception")
    is_not_prose = is_short or says("echoed command", "stack frame", "data", "a place alone")
    return LineFeatures(
        is_labelled=line.level == "error" or says("error label", "exception", "cross"),
        demands=says("negation", "demand", "assertion") and not says("advice"),
        detail=log1p(min(len(text), _LONG_CHARS) / _USUAL_CHARS) if alarms else 0,
        is_vague=says(*VAGUE, "exit status", "count") or only_announces(text),
        advises=says("advice"),
        is_routine=says("progress", "success word", "will retry", "warning word") + is_not_prose,
    )


def _step_features(candidate: Candidate, marks: Landmarks) -> StepFeatures:
    block, number = candidate.block, candidate.number
    after_tests = not block.test and marks.failed_tests.before(number) > 0
    follows = candidate in marks.causes_of or _only_wraps(candidate, marks)
    follows = follows or (after_tests and block.kind in _AFTER_TESTS)
    is_verdict = candidate.is_verdict and not follows
    is_alarm = candidate.alarms and not (is_verdict or follows)
    siblings = marks.verdicts_of[block.tool] if is_verdict else None
    above = None if candidate.understood else marks.line_above(number)
    output = marks.plain.after(siblings[-1]) if siblings else marks.calm.after(number)
    run_start = marks.lines[max(marks.lines.before(number) - _RUN_LINES, 0)]
    was_said = marks.first_said[likeness_of(block.headline.text)] != number
    opens_run = is_alarm and not marks.specific.between(run_start - 1, number)
    return StepFeatures(
        is_verdict=is_verdict,
        is_known=not (is_verdict or follows) and _is_known(candidate, marks),
        follows_another_error=follows,
        adds_nothing=was_said or (above is not None and goes_on(block.headline, above)),
        verdicts_before=log1p(max(siblings.before(number) if siblings else 0, after_tests)),
        opens_errors=opens_run + (above is not None and _is_introduced(candidate, above, marks)),
        share_of_alarms=is_alarm / sqrt(len(marks.alarms) or 1),
        wrappers_before=0 if follows else log1p(marks.wrappers.before(number)),
        is_last_message=not candidate.alarms and marks.is_last_message(candidate),
        output_after=log1p(min(output, _FAR_LINES)),
        seconds_after=0 if is_verdict else log1p(marks.seconds_after(number)),
    )


def _only_wraps(candidate: Candidate, marks: Landmarks) -> bool:
    """Not a report that has a wrapper's words, nor the first line with a known meaning."""
    is_report = candidate.parsed and candidate.block.role is not Role.WRAPPER
    is_known = candidate.rule and candidate.rule.hint
    tells_more = is_known and marks.first_known[candidate.rule] == candidate.number
    return candidate.wraps and not (is_report or tells_more)


def _is_known(candidate: Candidate, marks: Landmarks) -> bool:
    if candidate.block.role is Role.WARNING:
        return not marks.specific
    is_tools_own = candidate.block.folder and candidate.block.kind != "exception"
    return bool(candidate.reported or is_tools_own or (candidate.rule and candidate.rule.hint))


def _is_introduced(candidate: Candidate, above: Line, marks: Landmarks) -> bool:
    has_heading = above.text.endswith(":") and marks.alarms.has(above.number)
    return has_heading or len(candidate.block.span) > 1
