"""List the tools that failed in a step: the best candidate's first, then the others in order."""

from collections.abc import Collection, Sequence
from math import exp
from typing import NamedTuple

from bot.diagnosis.model import Confidence
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.repetition import opens_alike, restates
from bot.diagnosis.parse.spans import is_chatter
from bot.diagnosis.parse.words import repeat_key_of
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.confidence import ConfidenceGrounds, StepDoubt, confidence
from bot.diagnosis.rank.consequences import is_specific, is_symptom, with_test_and_location_of
from bot.diagnosis.rank.other_tools import ToolReports
from bot.diagnosis.rank.ranking import Ranking

RIVAL_MARGIN = 2.5
MAX_RUNNERS_UP = 3
NEGLIGIBLE_ODDS = 0.005


class ToolFailure(NamedTuple):
    """The failures that one tool reported."""

    members: list[Candidate]
    """The tool's candidates, starting with the one to show."""
    confidence: Confidence
    rivals: Sequence[Candidate] = ()
    """Other lines that may be the cause, if the cause is in doubt."""


def failures_of(ranking: Ranking, doubt: StepDoubt) -> list[ToolFailure]:
    if not (best := ranking.best):
        return []
    reports = ToolReports(ranking)
    consequences = [
        later for later, causes in ranking.landmarks.causes_of.items() if best in causes
    ]
    same_tool = reports.of_same_tool(best)
    with_best = {best, *consequences, *same_tool}
    others = list(reports.other_failures(best, with_best))
    confirmed = {member for other in others if other.is_confirmed for member in other.members}
    listed = with_best.union(*(other.members for other in others))
    grounds = ConfidenceGrounds(
        # An unconfirmed failure of another tool lowers the confidence in this one too.
        share=_agreeing_share(ranking, with_best | confirmed),
        has_failed=best.in_failure_report
        and (bool(others) or bool(best.block.test and best.block.folder)),
        is_pointed_to=bool(consequences) or ranking.landmarks.is_last_message(best),
        doubt=doubt,
    )
    level = confidence(best, grounds)
    close = _close_rivals(ranking, best, listed)
    runners_up = [rival for rival in close if _may_be_runner_up(rival, best)][:MAX_RUNNERS_UP]
    rivals = [rival for rival in close if rival not in runners_up]
    if best.is_verdict:  # Beside a tool's own report, a line that only sounds bad is noise.
        rivals = [rival for rival in rivals if rival.parsed or "exception" in rival.wording]

    lead = _with_report_of_consequence(best, consequences)
    siblings = [member for member in same_tool if member is not best and member not in consequences]
    shows_rivals = level != "high" and not best.block.test
    failures = [ToolFailure([lead, *siblings], level, rivals if shows_rivals else ())]
    for members, is_confirmed in others:
        share = 1.0 if is_confirmed else 0.0
        grounds = ConfidenceGrounds(share=share, has_failed=True, doubt=doubt)
        failures.append(ToolFailure(members, confidence(members[0], grounds)))
    if runners_up:
        failures.append(
            ToolFailure(runners_up, confidence(runners_up[0], ConfidenceGrounds(share=0)))
        )
    return failures


def _with_report_of_consequence(best: Candidate, consequences: Sequence[Candidate]) -> Candidate:
    """Merge `best` with its consequence's report, which often has the stack that `best` lacks."""
    reports = [later for later in consequences if later.parsed and not later.is_wrapper]
    # The build script that ran a tool is not where that tool's error lies.
    reports = [later for later in reports if later.block.kind != "config"]
    reports += (later for later in consequences if "strict" in later.wording)
    if best.in_failure_report or not reports:
        return best
    report = next((report for report in reports if report.block.frames), reports[0])
    return with_test_and_location_of(best, report)


def _agreeing_share(ranking: Ranking, with_best: Collection[Candidate]) -> float:
    """Return the probability of the candidates that are shown with the best one or repeat it."""
    best, top_score = next(iter(ranking.scores.items()))
    likeness = repeat_key_of(best.block.headline.text)
    agreeing = total = 0.0
    for candidate, score in ranking.scores.items():
        odds, line = exp(score - top_score), candidate.block.headline
        both_marked = line.marked and best.block.headline.marked and not candidate.is_wrapper
        total += odds
        repeats = repeat_key_of(line.text) == likeness or (
            best.rule and candidate.rule is best.rule
        )
        if candidate in with_best or both_marked or repeats:
            agreeing += odds
        elif odds > NEGLIGIBLE_ODDS and is_specific(best) and _is_no_rival(candidate, best):
            total -= odds
    return agreeing / total


def _is_no_rival(candidate: Candidate, best: Candidate) -> bool:
    """Whether the candidate repeats the specific error `best`, or could follow from any error."""
    text = candidate.block.headline.text
    if _restates(candidate, best) or opens_alike(text, best.block.headline.text):
        return True
    if candidate.in_failure_report:
        return False
    is_aftermath = (
        candidate.block.kind == "cancelled"
        or is_symptom(candidate)
        or (candidate.is_alarming and not is_specific(candidate))
        or "advice" in candidate.wording
        or (best.block.kind == "compile" and best.is_verdict and not candidate.is_recognised)
    )
    return is_chatter(text) or (candidate.number > best.number and is_aftermath)


def _close_rivals(
    ranking: Ranking, best: Candidate, listed: Collection[Candidate]
) -> list[Candidate]:
    """Return the unlisted specific errors that score close to `best` and say something else."""
    threshold = ranking.scores[best] - RIVAL_MARGIN
    close = (rival for rival, score in ranking.scores.items() if score > threshold)
    return [
        rival
        for rival in close
        if rival not in listed and is_specific(rival) and not _is_no_rival(rival, best)
    ]


def _restates(rival: Candidate, best: Candidate) -> bool:
    return restates(rival.block.headline.text, best.block.message or best.block.headline.text)


def _may_be_runner_up(rival: Candidate, best: Candidate) -> bool:
    """Whether a close rival is a parsed report, and so may be a second cause or the true one."""
    if rival.block.role is Role.ERROR:
        return rival.parsed and best.block.role is not Role.FAILURE
    return rival.parsed and rival.block.role is Role.FAILURE
