"""Order a step's candidates by their evidence, and say how sure the first one is."""

from collections.abc import Collection, Sequence
from math import exp

from bot.diagnosis.blocks import Role
from bot.diagnosis.candidates import Candidate, Reading
from bot.diagnosis.evidence import Witness
from bot.diagnosis.fingerprint import shape_of
from bot.diagnosis.model import Confidence
from bot.diagnosis.rulebook import Rulebook
from bot.diagnosis.weights import WEIGHTS

SCORED_AT_EACH_END = 400
"""Of the understood candidates, and again of the others, only the first and last are scored."""
SURE_SHARE = 0.9
LIKELY_SHARE = 0.45


def rank(reading: Reading, rules: Rulebook, baseline: Collection[str] = ()) -> list[Candidate]:
    """Best first; of equals, the earlier."""
    witness = Witness(reading, rules, baseline)
    understood = [one for one in reading.candidates if _is_reported(one)]
    others = [one for one in reading.candidates if not _is_reported(one)]
    scored = [*_ends(understood), *_ends(others)]
    for one in scored:
        one.evidence = witness.evidence(one)
        one.score = sum(WEIGHTS[name] * value for name, value in one.evidence.items())
    return sorted(scored, key=lambda one: (-one.score, one.number))


def are_siblings(one: Candidate, other: Candidate) -> bool:
    """Two failures in one tool's report: whichever comes first, the job failed for both."""
    if one is other:
        return True
    reported = _is_reported(one) and _is_reported(other)
    return reported and (one.block.tool, one.parsed) == (other.block.tool, other.parsed)


def share_of(best: Candidate, ranked: Sequence[Candidate]) -> float:
    """How much of the belief, with scores as log-odds, goes to `best` and what agrees with it."""
    shape = shape_of(best.block.headline.text)
    belief = [(exp(one.score - ranked[0].score), one) for one in ranked]
    agreeing = sum(
        weight
        for weight, one in belief
        if are_siblings(best, one)
        or shape_of(one.block.headline.text) == shape
        or (_is_marked(best) and _is_marked(one))
    )
    return agreeing / sum(weight for weight, _ in belief)


def confidence_of(best: Candidate, ranked: Sequence[Candidate]) -> Confidence:
    if best.wraps and not best.parsed:
        return "medium" if best.rule and best.rule.hint else "low"
    share = share_of(best, ranked)
    # An error that a job can survive is only sure where no tool has reported a failure.
    alone = best.block.role is Role.ERROR and not any(map(_is_reported, ranked))
    telling = best.understood and (_is_reported(best) or alone)
    if share >= SURE_SHARE and not best.wraps and (telling or _is_marked(best)):
        return "high"
    noticeable = best.alarms or best.understood or best.block.headline.level == "warning"
    return "medium" if share >= LIKELY_SHARE and noticeable else "low"


def _is_marked(one: Candidate) -> bool:
    return one.block.headline.marked and not one.wraps


def _is_reported(one: Candidate) -> bool:
    return one.block.role in (Role.FAILURE, Role.SUMMARY) and (one.parsed or not one.wraps)


def _ends(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) <= 2 * SCORED_AT_EACH_END:
        return candidates
    return candidates[:SCORED_AT_EACH_END] + candidates[-SCORED_AT_EACH_END:]
