"""Each rule carries its own examples: see docs/extending.md."""

import pytest

from bot.diagnosis import ProjectRules
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line
from scripts.make_index import TOOLS, index_text, rule_entries
from tests.diagnosis.logs import job_log, script
from tests.formats.fixture_logs import gathered_step

ENTRIES = list(rule_entries())
each_rule = pytest.mark.parametrize("entry", ENTRIES, ids=lambda x: f"{x['folder']}/{x['id']}")


def found_in(example, pattern):
    return any(map(Pattern(pattern).search, example.split("\n")))


def winners(example):
    lines = [Line(number, text.strip()) for number, text in enumerate(example.split("\n"))]
    rules = Rulebook(ProjectRules(), catalogue())
    return {rule.id for line in lines if (rule := rules.rule_for(line, lines))}


def test_the_index_is_that_of_the_folders():
    assert (TOOLS / "index.json").read_text(encoding="utf-8") == index_text(), "run `make index`"


@each_rule
def test_a_rule_wins_its_examples_and_leaves_the_others(entry):
    assert [(x, winners(x)) for x in entry["matches"] if entry["id"] not in winners(x)] == []
    assert [x for x in entry.get("rejects", ()) if entry["id"] in winners(x)] == []


def test_a_rule_finds_its_examples_however_much_output_follows():
    causes = [x for x in ENTRIES if x.get("role") not in ("noise", "wrapper", "warning")]
    examples = [(entry["id"], example) for entry in causes for example in entry["matches"]]
    calm = "\n" * 20 + "copied\n" * 210

    def rules_in(output):
        found = gathered_step(job_log(script("./ci", output, fails=True))).candidates
        return {one.rule.id for one in found if one.rule}

    lost = [(name, x) for name, x in examples if name in rules_in(x) - rules_in(x + calm)]
    assert lost == []


def test_every_alternative_has_an_example():
    untried = [
        alternative
        for entry in ENTRIES
        if isinstance(entry["pattern"], list)
        for alternative in entry["pattern"]
        if not found_in("\n".join(entry["matches"]), alternative)
    ]
    assert untried == []
