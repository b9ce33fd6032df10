"""The failures of each step that failed the job, and of each that the job survived."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.shapes.totals import ReportedCount
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.confidence import ConfidenceGrounds, StepDoubt, confidence
from bot.diagnosis.rank.consequences import is_symptom
from bot.diagnosis.rank.failures import ToolFailure, failures_of
from bot.diagnosis.rank.ranking import Ranking
from bot.diagnosis.steps.outcome import FailedLogStep, LogOutcome


class StepFailures(NamedTuple):
    source: FailedLogStep
    gathered: GatheredStep
    ranked: list[Candidate]
    """The step's candidates, best first."""
    failures: list[ToolFailure]
    """The failures, in the order in which they are shown."""
    counts: list[ReportedCount]
    """The tools' own totals, without those of attempts that were retried."""


def fatal_failures(outcome: LogOutcome, rankings: Sequence[Ranking]) -> list[StepFailures]:
    """Return the failures of each fatal step. `rankings` has one for each of `outcome.suspects`."""
    suspects = list(zip(outcome.suspects, rankings, strict=True))
    if outcome.rival:
        # If either of two steps may have been fatal, blame the one in which a tool reports failure.
        rival_source, rival_ranking = suspects.pop()
        _, first_ranking = suspects[0]
        if rival_ranking.reports_failure and not first_ranking.reports_failure:
            suspects[0] = (rival_source, rival_ranking)
    if outcome.went_on:
        doubt = StepDoubt.WENT_ON
    elif outcome.rival:
        doubt = StepDoubt.RIVALLED
    else:
        doubt = StepDoubt.NONE
    steps: list[StepFailures] = []
    for source, ranking in suspects:
        failures = failures_of(ranking, doubt)
        is_unclear = steps and failures and failures[0].confidence == "low"
        if steps and steps[0].failures and not is_unclear:
            failures = [_demoted_if_knock_on(failure) for failure in failures]
        steps.append(_step_failures(source, ranking, [] if is_unclear else failures))
    return steps


def _demoted_if_knock_on(failure: ToolFailure) -> ToolFailure:
    """Lower the confidence of a later step's failure if an earlier failed step may have caused it.

    A step that runs after a failure often misses, or waits for, what the failed step should make.
    """
    error = failure.members[0]
    follows = is_symptom(error) or error.block.kind == "timeout"
    is_tool_report = error.parsed and error.in_failure_report
    return failure._replace(confidence="low") if follows and not is_tool_report else failure


def survived_failures(source: FailedLogStep, ranking: Ranking) -> StepFailures:
    """Return the failures of a step that the job survived.

    For a step that failed, that is its main failure. For one that passed, it is the exceptions
    that the step printed.
    """
    failures = []
    if source.step.failed:
        for failure in failures_of(ranking, StepDoubt.NONE)[:1]:
            first = failure.members[0]
            if first.parsed or not first.is_wrapper:
                failures.append(ToolFailure([first], failure.confidence))
    elif errors := list(filter(_has_stack, ranking.scores)):
        failures.append(ToolFailure(errors, confidence(errors[0], ConfidenceGrounds(share=1))))
    return _step_failures(source, ranking, failures)


def _step_failures(
    source: FailedLogStep, ranking: Ranking, failures: list[ToolFailure]
) -> StepFailures:
    counts = ranking.gathered.counts
    latest = [count for count in counts if count.log_line > ranking.gathered.last_attempt]
    return StepFailures(source, ranking.gathered, list(ranking.scores), failures, latest or counts)


def _has_stack(candidate: Candidate) -> bool:
    block = candidate.block
    return candidate.parsed and block.role in (Role.FAILURE, Role.ERROR) and bool(block.frames)
