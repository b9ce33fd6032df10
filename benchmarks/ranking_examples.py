"""The labelled steps on which the ranking is fitted, each as the features of its lines.

A log whose right line a parser or a rule understands is used twice: as it is, and blinded, with
none allowed to. The parsers were written with these logs in view, and the blinded copies stand for
the tools that nobody wrote a parser for. So does a fixture without its tool's folder.
"""

import gzip
import json
import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.unknown_tools import real_fixtures, without
from bot.diagnosis import ProjectRules, read_log
from bot.diagnosis.parse import formats, parsing
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.formats import labelled
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.step import parse_step
from bot.diagnosis.rank.features import features_of, line_features
from bot.diagnosis.rank.gathering import gather
from bot.diagnosis.rank.ranking import rank
from bot.diagnosis.steps.outcome import outcome_of
from bot.diagnosis.steps.overlap import separate_overlapping_steps
from bot.diagnosis.steps.step import steps_of
from tests.diagnosis.written_cases import WRITTEN, log_of
from tests.formats.fixture_logs import FIXTURES, as_job_log
from tests.formats.snapshots import recorded

MORE_LABELS = Path(__file__).with_name("more_labels.jsonl")
"""Model-labelled lines for the logs that the corpus has no labels for."""
RIVALS = 60
ACCEPTED = 0.4
"""What a right line is worth that is not the best one."""


class Example(NamedTuple):
    group: str
    project: str
    is_real: bool
    is_blinded: bool
    features: np.ndarray
    """A row for each line that could be quoted, in the log's order."""
    worth: np.ndarray


def examples(corpus):
    found = [*corpus_examples(corpus), *fixture_examples(), *written_examples()]
    return [example for example in found if len(example.worth)]


def corpus_examples(corpus):
    files = [*(corpus / f"{name}.jsonl" for name in ("tune", "recent", "commits")), MORE_LABELS]
    rows = (row for file in files for row in file.read_text(encoding="utf-8").splitlines())
    for case in map(json.loads, rows):
        path = case.get("log", f"recent/unlabelled/{case['id']}.log.gz")
        data = (corpus / path).read_bytes()
        step = failed_step(gzip.decompress(data) if path.endswith(".gz") else data)
        accepted = {n for first, last in case["accept"] for n in range(first, last + 1)}
        about = case.get("set", "unlabelled"), case["project"], True
        ranking = ranking_of(step)
        worth = worth_by_label(ranking.gathered.lines, case.get("best"), accepted)
        yield Example(*about, False, *rows_of(ranking, worth))
        right = best_right(ranking, worth)
        if right and right.is_recognised and not right.is_wrapper:
            with blinded(accepted):
                blind = ranking_of(step)
            yield Example(*about, True, *rows_of(blind, worth))


def fixture_examples():
    real = set(real_fixtures())
    for fixture in sorted(FIXTURES.glob("*/*.log")):
        worth = {int(re.search(r"(?m)^(\d+): ", recorded(fixture.parent)[fixture.stem])[1]): 1}
        step = failed_step(as_job_log(fixture.read_bytes()))
        about = "fixtures", fixture.parent.name, False
        ranking = ranking_of(step)
        yield Example(*about, False, *rows_of(ranking, worth))
        right = best_right(ranking, worth)
        folder = right and (right.block.folder or (right.rule and right.rule.folder))
        if folder and fixture in real:
            yield Example(*about, True, *rows_of(ranking_of(step, without(folder)), worth))


def written_examples():
    for name, case in WRITTEN.items():
        ranking = ranking_of(failed_step(log_of(case)))
        lines = ranking.gathered.lines
        worth = {line.number: 1 for line in lines if any(x in line.text for x in case["says"])}
        yield Example("written", name, False, False, *rows_of(ranking, worth))


def failed_step(log):
    return (
        outcome_of(separate_overlapping_steps(steps_of(read_log(log)), None), None).blamed[0].step
    )


def ranking_of(step, tools=None):
    rules = Rulebook(ProjectRules(), tools or catalogue())
    return rank(gather(parse_step(step, rules.catalogue), rules), rules)


def worth_by_label(lines, best, accepted):
    """As in the corpus's own scoring, a repeat of a labelled line counts as that line."""
    texts = {line.text for line in lines if line.number in accepted and len(line.text) >= 20}
    right = accepted | {line.number for line in lines if line.text in texts}
    return {number: 1 if best in (None, number) else ACCEPTED for number in right}


def best_right(ranking, worth):
    return next((candidate for candidate in ranking.scores if candidate.number in worth), None)


def rows_of(ranking, worth):
    """The other lines of a block differ from its chosen one by their own features."""
    ranked = list(ranking.scores)
    further = [candidate for candidate in ranked[RIVALS:] if candidate.number in worth]
    rows, own = [], cache(lambda line: np.array(line_features(line), float))
    for candidate in ranked[:RIVALS] + further[:3]:
        block = candidate.block
        wording, standing = features_of(candidate, ranking.landmarks)
        for line in block.choices or [block.headline]:
            rows.append((line.number, [*(wording + own(line) - own(block.headline)), *standing]))
    rows.sort(key=lambda row: row[0])
    return np.array([row for _, row in rows]), np.array([worth.get(n, 0) for n, _ in rows], float)


def blinded(accepted):
    parse, rule_for = StepParser.parse, Rulebook.rule_for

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
    stack.enter_context(patch.object(StepParser, "parse", blind_parse))
    stack.enter_context(patch.object(Rulebook, "rule_for", blind_rule))
    for module in (formats, parsing):
        stack.enter_context(patch.object(module, "labelled", blind_label))
    return stack
