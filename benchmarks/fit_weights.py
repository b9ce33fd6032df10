"""Fit the ranking's weights, cross-validated by project, and check that each feature is needed.

The model is a softmax over the lines of a step. Each weight is pulled towards a reasoned guess, so
that a rare feature keeps a sensible one. A feature wins in a project of the corpus if more of that
project's logs are right with it than without it, while the project is held out of the fit.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.optimize import minimize

from benchmarks.ranking_examples import examples
from bot.diagnosis.rank import weights
from bot.diagnosis.rank.features import LineFeatures, StepFeatures

FOLDS = 5
PULL = 3.0
WINS_NEEDED = 3
MADE_UP_SHARE = BLINDED_SHARE = 0.5
GUESSES = (
    LineFeatures(
        is_labelled=2.0,
        demands=1.5,
        detail=1.0,
        is_vague=-1.5,
        advises=-1.5,
        is_routine=-1.0,
    ),
    StepFeatures(
        is_verdict=7.5,
        is_known=2.0,
        follows_another_error=-2.0,
        adds_nothing=-1.5,
        verdicts_before=-2.5,
        opens_errors=1.0,
        share_of_alarms=1.0,
        wrappers_before=-0.5,
        is_last_message=2.0,
        output_after=-0.5,
        seconds_after=-0.5,
    ),
)
NAMES = (*LineFeatures._fields, *StepFeatures._fields)


class Data:
    """All the examples' rows in one matrix."""

    def __init__(self, found):
        self.examples = found
        self.features = np.vstack([example.features for example in found])
        self.worth = np.concatenate([example.worth for example in found])
        sizes = [len(example.worth) for example in found]
        self.starts = np.cumsum([0, *sizes[:-1]])
        self.owners = np.repeat(np.arange(len(found)), sizes)
        self.folds = np.array([crc32(example.project.encode()) % FOLDS for example in found])
        # A project's logs are much alike, so together they count for less than their number.
        alike = Counter((example.project, example.is_blinded) for example in found)
        self.shares = np.array(
            [
                example.worth.any()
                * (1 if example.is_real else MADE_UP_SHARE)
                * (BLINDED_SHARE if example.is_blinded else 1)
                / alike[example.project, example.is_blinded] ** (0.6 if example.is_real else 0.3)
                for example in found
            ]
        )

    def fit(self, used, chosen=True):
        """The weights of the `used` features, from the `chosen` examples. The others' are 0."""
        guesses, shares = np.concatenate(GUESSES) * used, self.shares * chosen

        def loss(model):
            scores = self.features @ model
            odds = np.exp(scores - np.maximum.reduceat(scores, self.starts)[self.owners])
            total = np.add.reduceat(odds, self.starts)
            right = np.add.reduceat(odds * self.worth, self.starts) + 1e-30
            excess = odds / total[self.owners] - odds * self.worth / right[self.owners]
            slope = (shares[self.owners] * excess) @ self.features + PULL * (model - guesses)
            pull = PULL / 2 * np.sum((model - guesses) ** 2)
            return shares @ np.log(total / right) + pull, slope * used

        return minimize(loss, guesses, jac=True, method="L-BFGS-B", options={"ftol": 1e-10}).x

    def hits(self, model):
        """For each example, whether its best line is right. Of equals, the earlier is best."""
        each = np.split(self.features @ model, self.starts[1:])
        return self.worth[self.starts + [scores.argmax() for scores in each]] > 0

    def cross_validated(self, used):
        hits = [self.hits(self.fit(used, self.folds != fold)) for fold in range(FOLDS)]
        return np.choose(self.folds, hits)

    def wins_and_losses(self, hits, rival_hits):
        gains = Counter()
        for example, hit, rival_hit in zip(self.examples, hits, rival_hits, strict=True):
            gains[example.project] += example.is_real * (int(hit) - int(rival_hit))
        return sum(gain > 0 for gain in gains.values()), sum(gain < 0 for gain in gains.values())

    def show(self, title, hits):
        right, total = Counter(), Counter()
        for example, hit in zip(self.examples, hits, strict=True):
            right[example.group, example.is_blinded] += hit
            total[example.group, example.is_blinded] += 1
        print(title)
        for key in sorted(total):
            name = key[0] + (", blinded" if key[1] else "")
            print(f"  {name:22} {right[key] / total[key]:6.1%} ({right[key]}/{total[key]})")


def write(model):
    weight = dict(zip(NAMES, model, strict=True))
    text = '"""What each feature counts, in log-odds. `make fit` writes this file."""\n\n'
    text += "from bot.diagnosis.rank.features import LineFeatures, StepFeatures\n\n"
    for name, kind in (("LINE_WEIGHTS", LineFeatures), ("STEP_WEIGHTS", StepFeatures)):
        rows = "".join(f"    {field}={weight[field]:.1f},\n" for field in kind._fields)
        text += f"{name} = {kind.__name__}(\n{rows})\n"
    Path(weights.__file__).write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--write", action="store_true", help="store the weights")
    args = parser.parse_args()
    data, everything = Data(examples(args.corpus)), np.ones(len(NAMES))
    model, held_out = data.fit(everything), data.cross_validated(everything)
    data.show("Cross-validated by project", held_out)
    print(f"{'feature':24} weight  wins  losses")
    idle = []
    for at, name in enumerate(NAMES):
        others = np.arange(len(NAMES)) != at
        wins, losses = data.wins_and_losses(held_out, data.cross_validated(others))
        print(f"{name:24} {model[at]:6.1f} {wins:5} {losses:7}")
        if wins < WINS_NEEDED:
            idle.append(name)
    if args.write:
        write(model)
    if idle:
        sys.exit(f"These win in fewer than {WINS_NEEDED} projects: {', '.join(idle)}")


if __name__ == "__main__":
    main()
