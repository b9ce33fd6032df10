"""Rank a step's candidates: filter out what the step survived, then score the rest."""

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
"""Only the first and last this many tool reports are scored, and likewise other candidates."""
OWN_RULE_LEAD = 100
"""The bonus for matching a repository's own rule, which nothing in the log may outweigh."""


class Ranking(NamedTuple):
    gathered: GatheredStep
    script: Script
    candidates: list[Candidate]
    """The candidates that passed the filters, in log order."""
    landmarks: Landmarks
    scores: dict[Candidate, float]
    """The scores, best first. Of two equal candidates, the earlier comes first."""

    @property
    def best(self) -> Candidate | None:
        return next(iter(self.scores), None)

    @property
    def reports_failure(self) -> bool:
        return bool(self.best and self.best.parsed and self.best.block.role is Role.FAILURE)


def rank(gathered: GatheredStep, rules: Rulebook) -> Ranking:
    script = Script(gathered.step.command)
    candidates = without_survived(gathered, script)
    landmarks = Landmarks(gathered, candidates)
    reports = [candidate for candidate in candidates if candidate.in_failure_report]
    others = [candidate for candidate in candidates if not candidate.in_failure_report]
    scores = {}
    for candidate in (*_first_and_last(reports), *_first_and_last(others)):
        scores[candidate] = score(*features_of(candidate, landmarks))
        if rules.is_project_rule(candidate.rule):
            scores[candidate] += OWN_RULE_LEAD
    order = sorted(scores, key=lambda candidate: (-scores[candidate], candidate.number))
    best_first = {candidate: scores[candidate] for candidate in order}
    return Ranking(gathered, script, candidates, landmarks, best_first)


def _first_and_last(candidates: list[Candidate]) -> list[Candidate]:
    if len(candidates) <= 2 * SCORED_AT_EACH_END:
        return candidates
    return candidates[:SCORED_AT_EACH_END] + candidates[-SCORED_AT_EACH_END:]
