"""The failures of each step that failed the job, and of each that the job survived."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.diagnosis.model import Confidence
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.parse.shapes.totals import Count
from bot.diagnosis.parse.step import ParsedStep
from bot.diagnosis.rank.failures import Failure, failures_of
from bot.diagnosis.rank.ranking import Ranking, confidence_of
from bot.diagnosis.steps.outcome import FailedStep, Outcome


class StepFailures(NamedTuple):
    source: FailedStep
    parsed: ParsedStep
    ranked: list[Candidate]
    """Best first."""
    failures: list[Failure]
    """In the order in which they are shown."""
    counts: list[Count]
    """The tools' own totals, without those of attempts that were made again."""


def fatal_failures(outcome: Outcome, rankings: Sequence[Ranking]) -> list[StepFailures]:
    """`rankings` are those of the outcome's suspects."""
    suspects = list(zip(outcome.suspects, rankings, strict=True))
    if outcome.rival:
        # Of two steps that may each have been fatal, a tool's report of failure tells which was.
        rival = suspects.pop()
        suspects[0] = max(suspects[0], rival, key=lambda pair: pair[1].reports_failure)
    most: Confidence = "low" if outcome.went_on else "medium" if outcome.rival else "high"
    order = ("low", "medium", "high")
    steps: list[StepFailures] = []
    for source, ranking in suspects:
        failures = [
            failure
            if ranking.reports_failure
            else failure._replace(confidence=min(failure.confidence, most, key=order.index))
            for failure in failures_of(ranking.parsed, ranking.candidates, ranking.marks)
        ]
        is_unclear = steps and failures and failures[0].confidence == "low"
        steps.append(_step(source, ranking, [] if is_unclear else failures))
    return steps


def survived_failures(source: FailedStep, ranking: Ranking) -> StepFailures:
    """What failed a step that the job went on from, or else the exceptions that nobody minded."""
    ranked = ranking.candidates
    if source.step.failed:
        errors = [best for best in ranked[:1] if best.parsed or not best.wraps]
    else:
        errors = list(filter(_has_stack, ranked))
    failures = [Failure(errors, confidence_of(errors[0], ranked, errors))] if errors else []
    return _step(source, ranking, failures)


def _step(source: FailedStep, ranking: Ranking, failures: list[Failure]) -> StepFailures:
    retry = ranking.marks.attempts[-1] if ranking.marks.attempts else 0
    counts = ranking.parsed.counts
    latest = [count for count in counts if count.number > retry]
    return StepFailures(source, ranking.parsed, ranking.candidates, failures, latest or counts)


def _has_stack(candidate: Candidate) -> bool:
    block = candidate.block
    return candidate.parsed and block.role in (Role.FAILURE, Role.ERROR) and bool(block.frames)
