"""Order a step's candidates by their evidence, and say how sure the first one is."""

from collections.abc import Collection, Sequence
from math import exp
from typing import NamedTuple

from bot.diagnosis.model import Confidence
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.candidates import Candidate
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.shapes.choice import is_value
from bot.diagnosis.parse.step import ParsedStep
from bot.diagnosis.parse.words import ALARMING, likeness_of
from bot.diagnosis.rank.evidence import Witness
from bot.diagnosis.rank.landmarks import Landmarks
from bot.diagnosis.rank.weights import WEIGHTS

SCORED_AT_EACH_END = 400
"""Of the understood candidates, and again of the others, only the first and last are scored."""
SURE_SHARE = 0.9
LIKELY_SHARE = 0.45
_SPEAKS = ALARMING | {"assertion", "negation", "demand"}


class Ranking(NamedTuple):
    parsed: ParsedStep
    marks: Landmarks
    candidates: list[Candidate]
    """Best first; of equals, the earlier."""

    @property
    def reports_failure(self) -> bool:
        return any(one.parsed and one.block.role is Role.FAILURE for one in self.candidates[:1])


def rank(parsed: ParsedStep, rules: Rulebook) -> Ranking:
    marks = Landmarks(parsed)
    witness = Witness(parsed, marks, rules)
    understood = [one for one in parsed.candidates if one.reported]
    others = [one for one in parsed.candidates if not one.reported]
    scored = [*_ends(understood), *_ends(others)]
    for one in scored:
        one.evidence = witness.evidence(one)
        one.score = sum(WEIGHTS[name] * value for name, value in one.evidence.items())
    return Ranking(parsed, marks, sorted(scored, key=lambda one: (-one.score, one.number)))


def share_of(best: Candidate, ranked: Sequence[Candidate], agreed: Collection[Candidate]) -> float:
    """How much of the belief, with scores as log-odds, goes to `best` and what agrees with it."""
    shape, known = likeness_of(best.block.headline.text), set(map(id, agreed))
    belief = [(exp(one.score - ranked[0].score), one) for one in ranked]
    agreeing = sum(
        weight
        for weight, one in belief
        if id(one) in known
        or likeness_of(one.block.headline.text) == shape
        or (_is_marked(best) and _is_marked(one))
    )
    return agreeing / sum(weight for weight, _ in belief)


def confidence_of(
    best: Candidate, ranked: Sequence[Candidate], agreed: Collection[Candidate]
) -> Confidence:
    """`agreed` are the candidates that are reported with it, and so are no rivals."""
    if best.wraps and not best.parsed:
        return "medium" if best.rule and best.rule.hint else "low"
    share = share_of(best, ranked, agreed)
    # An error that a job can survive is only sure where no other tool has reported a failure.
    rivalled = any(one.reported and one not in best.stands_for for one in ranked)
    telling = best.understood and (
        best.reported or (best.block.role is Role.ERROR and not rivalled)
    )
    telling = telling and not _is_guessed(best)
    if share >= SURE_SHARE and not best.wraps and (telling or _is_marked(best)):
        return "high"
    # A rival may be the first thing to read, but this test has failed all the same.
    if best.reported and best.block.test and best.block.folder:
        return "medium"
    noticeable = best.alarms or best.understood or best.block.headline.level == "warning"
    return "medium" if share >= LIKELY_SHARE and (noticeable or best.stands_for) else "low"


def _is_guessed(one: Candidate) -> bool:
    """A calm line, a count or one word, taken from an unknown runner or from above a stack."""
    block = one.block
    if block.kind == "exception" and block.role is Role.ERROR and "progress" in one.wording:
        return _SPEAKS.isdisjoint(one.wording)
    unknown = block.test and not (block.folder or one.rule)
    calm = not (_SPEAKS.intersection(one.wording) or is_value(block.headline.text))
    return bool(unknown) and (calm or "count" in one.wording or " " not in block.headline.text)


def _is_marked(one: Candidate) -> bool:
    return one.block.headline.marked and not one.wraps


def _ends(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) <= 2 * SCORED_AT_EACH_END:
        return candidates
    return candidates[:SCORED_AT_EACH_END] + candidates[-SCORED_AT_EACH_END:]
