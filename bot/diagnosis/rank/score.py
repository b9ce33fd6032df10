"""A candidate's score in log-odds: the weighted sum of its line features and step features."""

from operator import mul

from bot.diagnosis.rank.features import LineFeatures, StepFeatures
from bot.diagnosis.rank.weights import LINE_WEIGHTS, STEP_WEIGHTS


def score(line: LineFeatures, step: StepFeatures | None = None) -> float:
    """Return the score. To compare lines of one block, leave out `step`, which they all share."""
    total: float = sum(map(mul, line, LINE_WEIGHTS))
    return total + (sum(map(mul, step, STEP_WEIGHTS)) if step else 0)
