"""The one score, in log-odds: a line's features and its step's, each times its weight."""

from operator import mul

from bot.diagnosis.rank.features import LineFeatures, StepFeatures
from bot.diagnosis.rank.weights import LINE_WEIGHTS, STEP_WEIGHTS


def score(line: LineFeatures, step: StepFeatures | None = None) -> float:
    """The lines of one block share their step's features, so these can be left out among them."""
    total: float = sum(map(mul, line, LINE_WEIGHTS))
    return total + (sum(map(mul, step, STEP_WEIGHTS)) if step else 0)
