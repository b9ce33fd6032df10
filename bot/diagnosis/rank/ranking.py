"""Order a step's candidates: the filters, then the score."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.features import features_of
from bot.diagnosis.rank.landmarks import Landmarks
from bot.diagnosis.rank.score import score
from bot.diagnosis.rank.script import Script
from bot.diagnosis.rank.survived import without_survived

SCORED_AT_EACH_END = 400
"""Of the tools' own reports, and again of the other candidates, the first and last are scored."""
OWN_RULE_LEAD = 100
"""A repository's rule says what it wants to lead, so nothing in the log outweighs it."""


class Ranking(NamedTuple):
    gathered: GatheredStep
    script: Script
    standing: list[Candidate]
    """Those that passed the filters, in the log's order."""
    marks: Landmarks
    scores: dict[Candidate, float]
    """Best first; of equals, the earlier."""

    @property
    def best(self) -> Candidate | None:
        return next(iter(self.scores), None)

    @property
    def reports_failure(self) -> bool:
        return bool(self.best and self.best.parsed and self.best.block.role is Role.FAILURE)


def rank(gathered: GatheredStep, rules: Rulebook) -> Ranking:
    script = Script(gathered.step.command)
    standing = without_survived(gathered, script)
    marks = Landmarks(gathered, standing)
    reports = [candidate for candidate in standing if candidate.reported]
    others = [candidate for candidate in standing if not candidate.reported]
    scores = {}
    for candidate in (*_ends(reports), *_ends(others)):
        scores[candidate] = score(*features_of(candidate, marks))
        if rules.is_own(candidate.rule):
            scores[candidate] += OWN_RULE_LEAD
    order = sorted(scores, key=lambda candidate: (-scores[candidate], candidate.number))
    return Ranking(gathered, script, standing, marks, {best: scores[best] for best in order})


def _ends(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) <= 2 * SCORED_AT_EACH_END:
        return candidates
    return candidates[:SCORED_AT_EACH_END] + candidates[-SCORED_AT_EACH_END:]
