"""Each rule carries its own examples: see docs/extending.md."""

from typing import get_args

import pytest

from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern, PatternSet
from bot.diagnosis.rules import known_messages
from tests.rules.examples import ENTRIES

KEYS = {"id", "pattern", "role", "kind", "tool", "hint", "when", "matches", "rejects", "source"}
ALL_PATTERNS = PatternSet([rule.pattern for rule in known_messages()])


def found_in(example, pattern):
    return any(map(Pattern(pattern).search, example.split("\n")))


def rules_for(example):
    """The ids of the rules that apply to the lines of a block, the winner first."""
    hits = sorted({at for line in example.split("\n") for at in ALL_PATTERNS.matching(line)})
    found = [known_messages()[at] for at in hits]
    return [rule.id for rule in found if not rule.when or found_in(example, rule.when)]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["id"])
def test_a_rule_wins_its_examples_and_leaves_the_others(entry):
    assert entry["matches"] and entry["rejects"]
    winners = {example: rules_for(example)[:1] for example in entry["matches"]}
    assert winners == {example: [entry["id"]] for example in entry["matches"]}
    assert [example for example in entry["rejects"] if entry["id"] in rules_for(example)] == []


def test_every_alternative_has_an_example():
    untried = [
        alternative
        for entry in ENTRIES
        if isinstance(entry["pattern"], list)
        for alternative in entry["pattern"]
        if not found_in("\n".join(entry["matches"]), alternative)
    ]
    assert untried == []


def test_keys_and_kinds_are_known():
    assert {key for entry in ENTRIES for key in entry} <= KEYS
    assert {rule.kind for rule in known_messages()} <= {None, *get_args(Kind)}


def test_ids_are_unique():
    ids = [rule.id for rule in known_messages()]
    assert len(ids) == len(set(ids)) == len(ENTRIES)
