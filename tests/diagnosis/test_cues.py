"""Trying only the patterns that a line's words cue must find what trying them all does."""

import pytest

from bot.diagnosis.cues import CuedSet, WordSet
from bot.diagnosis.index import tool_index
from bot.diagnosis.patterns import PatternSet
from scripts.make_index import rule_entries
from scripts.pattern_words import cues_of

EXAMPLES = [line for entry in rule_entries() for line in entry["matches"]]


def cued(*patterns):
    return CuedSet(patterns, [cues_of([pattern]) for pattern in patterns])


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (r"(?i)out of memory", "OUT OF MEMORY"),
        (r"(?i)killed", "\N{KELVIN SIGN}illed"),
        (r"^\d+\) ", "3) adds"),
        (r"\x{2716} \w+", "✖ adds"),
        (r"a\x{2e}?b", "a.b"),
        (r"colou?r (?:lost|gone)|^\d+$", "17"),
        (r"[[:alpha:]]+ broke", "it broke"),
        (r"\Qa+b\E", "a+b"),
        (r"\pL+\z", "é"),
        (r"ab{,2}", "ab{,2}"),
    ],
)
def test_a_pattern_is_cued_by_every_line_that_it_matches(pattern, line):
    assert cued("something else", pattern).matching(line) == [1]


def test_a_cue_alone_is_no_match():
    assert cued(r"^exit code \d+").matching("the exit code was lost") == []


def test_patterns_come_in_order_however_they_are_cued():
    assert cued("full stop", r"^\w", "disk full", "x").matching("disk full stop") == [0, 1, 2]


def test_the_index_cues_each_rule_and_trigger():
    index = tool_index()
    rules = [rule["pattern"] for rule in index["rules"]]
    triggers = [row[3] for row in index["parsers"]] + [row["pattern"] for row in index["formats"]]
    for sources, section in ((rules, "rule cues"), (triggers, "trigger cues")):
        by_cues, whole = CuedSet(sources, index[section]), PatternSet(sources)
        assert list(map(by_cues.matching, EXAMPLES)) == list(map(whole.matching, EXAMPLES))


def test_words_that_begin_alike_are_told_apart():
    words = WordSet([b"disk", b"disk is full", b"disk is fine", b"is", b"gone", b"disk"])
    assert sorted(words.indexes_found_in(b"the disk is full")) == [0, 1, 3, 5]
