"""Fit the ranking's weights on the corpus's `tune` split, cross-validated over projects.

The model is a softmax over a step's candidates. Each weight is pulled towards its guess, so rare
evidence keeps a sensible value. Every log is used twice: as it is, and blinded, with no format or
rule allowed to understand its labelled lines. The parsers were written with these logs in view, and
the blinded copies stand for the tools that nobody wrote a parser for.
"""

import argparse
import gzip
import json
import math
import re
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch
from zlib import crc32

from bot.diagnosis.inquiry import Inquiry

from bot.diagnosis import read_log
from bot.diagnosis.parse import formats, parsing
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.formats import labelled
from bot.diagnosis.parse.parsing import Parsing
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.rank import weights

FOLDS = 5
ROUNDS = 60
STEP = 0.08
PULL = 3.0
BLIND_SHARE = 0.5
RIVALS = 40
GUESSES = {name: guess for name, (guess, _) in weights.TABLE.items()}
# No labelled log has a repository's rule, the fit runs without baselines, and a wrapper is to lose
# even where a label accepts it.
FIXED = ("the repository's own rule", "a passing run prints it too", "known wrapper")
# Blinding makes every right answer one that a shape alone read.
FIXED += ("read by a shape alone",)


class Example(NamedTuple):
    group: str
    project: str
    evidence: list[dict[str, float]]
    right: list[float]
    """For each candidate: 1 on the best line, less on another accepted line, else 0."""


def blinded(accepted):
    parse, rule_for = Parsing.parse, Rulebook.rule_for

    def blind_parse(self, stream, at, *readers):
        blocks = parse(self, stream, at, *readers)
        known = any(stream[at].number in accepted for block in blocks for at in block.span)
        return () if known else blocks

    def blind_label(block, format_, lines, at):
        known = any(lines[at].number in accepted for at in block.span)
        return None if known else labelled(block, format_, lines, at)

    def blind_rule(self, line, context=()):
        rule = rule_for(self, line, context)
        hidden = rule and rule.role in (Role.FAILURE, Role.ERROR) and line.number in accepted
        return None if hidden else rule

    stack = ExitStack()
    stack.enter_context(patch.object(Parsing, "parse", blind_parse))
    stack.enter_context(patch.object(Rulebook, "rule_for", blind_rule))
    for module in (formats, parsing):
        stack.enter_context(patch.object(module, "labelled", blind_label))
    return stack


def example(case, log, accepted, group):
    inquiry = Inquiry(log)
    ranked = inquiry.ranked(inquiry.outcome.blamed[0]).candidates
    ranked.sort(key=lambda one: (-score(one.evidence, GUESSES), one.number))
    # As in the corpus's own scoring, a repeat of a labelled line counts as that line.
    texts = {one.block.headline.text for one in ranked if one.number in accepted}
    right = {
        one.number: 1.0 if case.get("best") in (None, one.number) else 0.4
        for one in ranked
        if one.number in accepted
        or (one.block.headline.text in texts and len(one.block.headline.text) >= 20)
    }
    kept = ranked[:RIVALS] + [one for one in ranked[RIVALS:] if one.number in right][:3]
    rights = [right.get(one.number, 0.0) for one in kept]
    return Example(group, case["project"], [one.evidence for one in kept], rights)


def examples(corpus):
    lists = ((corpus / name).read_text(encoding="utf-8") for name in ("tune.jsonl", "recent.jsonl"))
    for case in (json.loads(row) for rows in lists for row in rows.splitlines()):
        data = (corpus / case["log"]).read_bytes()
        log = read_log(gzip.decompress(data) if case["log"].endswith(".gz") else data)
        accepted = {n for first, last in case["accept"] for n in range(first, last + 1)}
        yield example(case, log, accepted, case["set"])
        with blinded(accepted):
            blind = example(case, log, accepted, f"{case['set']}, blinded")
        yield blind


def score(evidence, model):
    return sum(model[name] * value for name, value in evidence.items())


def fit(train, pull):
    """Adam on the log-likelihood of the accepted candidates."""
    train = [one for one in train if any(one.right)]
    # A project's logs are much alike, so together they count for less than their number.
    sizes = Counter((one.project, one.group) for one in train)
    model, mean, square = dict(GUESSES), defaultdict(float), defaultdict(float)
    for round_ in range(1, ROUNDS + 1):
        slope = {name: pull * (GUESSES[name] - weight) for name, weight in model.items()}
        for one in train:
            share = (BLIND_SHARE if "blinded" in one.group else 1) / sizes[
                one.project, one.group
            ] ** 0.6
            scores = [score(evidence, model) for evidence in one.evidence]
            top = max(scores)
            odds = [math.exp(value - top) for value in scores]
            wanted = [odd * right for odd, right in zip(odds, one.right, strict=True)]
            total, total_wanted = sum(odds), sum(wanted)
            for evidence, odd, want in zip(one.evidence, odds, wanted, strict=True):
                if abs(push := share * (want / total_wanted - odd / total)) > 1e-4:
                    for name, value in evidence.items():
                        slope[name] += push * value
        for name in model.keys() - FIXED:
            mean[name] = 0.8 * mean[name] + 0.2 * slope[name]
            square[name] = 0.99 * square[name] + 0.01 * slope[name] ** 2
            scale = math.sqrt(square[name] / (1 - 0.99**round_)) + 1e-6
            model[name] += STEP * mean[name] / (1 - 0.8**round_) / scale
    return model


def tally(tests, model, counts):
    for one in tests:
        scores = [score(evidence, model) for evidence in one.evidence]
        counts[one.group].append(bool(scores) and one.right[scores.index(max(scores))] > 0)
    return counts


def show(title, counts):
    cells = (f"{group} {sum(hits) / len(hits):.1%}" for group, hits in sorted(counts.items()))
    print(f"{title:16}", " | ".join(cells))


def write(model):
    def row(found):
        return f'    "{found[1]}": ({found[2]}, {round(model[found[1]], 2) + 0.0}),'

    path = Path(weights.__file__)
    source = re.sub(r'(?m)^    "(.+)": \((\S+), \S+\),', row, path.read_text(encoding="utf-8"))
    path.write_text(source, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--pull", type=float, default=PULL, help="towards the guesses")
    parser.add_argument("--write", action="store_true", help="store the weights")
    args = parser.parse_args()
    data = list(examples(args.corpus))
    show("guesses", tally(data, GUESSES, defaultdict(list)))
    held_out = defaultdict(list)
    for fold in range(FOLDS):
        inside = [one for one in data if crc32(one.project.encode()) % FOLDS != fold]
        outside = [one for one in data if crc32(one.project.encode()) % FOLDS == fold]
        tally(outside, fit(inside, args.pull), held_out)
    show("cross-validated", held_out)
    model = fit(data, args.pull)
    show("fitted", tally(data, model, defaultdict(list)))
    if args.write:
        write(model)


if __name__ == "__main__":
    main()
