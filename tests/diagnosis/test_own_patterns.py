"""A repository's own patterns: their budget, and the groups in their hints."""

import random
import string

import pytest

from bot.diagnosis import ProjectRules, Rule, diagnose, read_log
from bot.diagnosis.patterns import PatternBudget
from bot.diagnosis.redaction import Redactor
from tests.diagnosis.logs import job_log, script, traceback

SLOW = tuple(rf"[a-m][^\n]{{150}}QZ{n}" for n in range(50))
SLOW_RULES = tuple(Rule(id=f"r{n}", pattern=pattern) for n, pattern in enumerate(SLOW))


def prose(lines):
    letters = random.Random(1).choices(string.ascii_lowercase + "    ", k=200 * 500)
    return "\n".join(
        ["".join(letters[at % 500 * 200 :][:200]) for at in range(500)] * (lines // 500)
    )


def diagnosed(output, **project):
    return diagnose(read_log(job_log(script("./ci", output, fails=True)), ProjectRules(**project)))


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(PatternBudget, "SECONDS", 0.4)
    monkeypatch.setattr(PatternBudget, "FOR_REDACTION", 0.3)


@pytest.mark.parametrize("lines", [1_000, 15_000])
def test_slow_rules_are_given_up_and_redaction_goes_on(small_budget, lines):
    output = f"{prose(lines)}\n{traceback('KeyError: cust-991')}"
    diagnosis = diagnosed(output, rules=SLOW_RULES, ignore=SLOW, redact=(r"cust-\d+",))
    assert diagnosis.findings[0].headline == "KeyError: ***"
    assert "`rules` and `ignore` were not applied" in diagnosis.notes[-1]


def test_ordinary_patterns_stay_within_the_budget():
    rules = tuple(Rule(id=f"r{n}", pattern=rf"schema \w+ is {n} behind") for n in range(50))
    diagnosis = diagnosed(f"{prose(15_000)}\nschema a is 7 behind", rules=rules)
    assert diagnosis.findings[0].rule == "r7"
    assert not any("out of time" in note for note in diagnosis.notes)


def test_a_redaction_that_ran_out_of_time_withholds(small_budget):
    budget = PatternBudget()
    redactor = Redactor([*SLOW, r"cust-\d+"], budget)
    assert redactor.redact(f"{prose(2_000)}\nsold to cust-991").endswith("\n***\n***")
    assert redactor.redact("harmless") == "***"
    assert "withheld" in next(budget.notes())


@pytest.mark.parametrize(
    ("hint", "table", "filled"),
    [
        ("Migrate {table} to {2}.", "users", "Migrate `users` to `7`."),
        ("Run `make T={1}`, or see `{table}`.", "users", "Run `make T=users`, or see `users`."),
        ("Set `${HOME}` and {3}.", "users", "Set `${HOME}` and {3}."),
        ("[Guide](https://a.example) {1}", "@all", "[Guide](https://a.example) `@all`"),
        ("See {1}", "`[a](https://b.example)`", "See `'[a](https://b.example)'`"),
        ("A stray ` and {1}", "[a](b)", "A stray ` and '[a](b)'`"),
        ("`a`{1}\\{2}", "[a](b)", "`a[a](b)` `7`"),
        ("Run `make {1}`", "a; rm -rf ~", "Run `make 'a; rm -rf ~'`"),
        ("Migrate {1}", "cust-991", "Migrate `***`"),
    ],
)
def test_a_hint_holds_captured_groups_as_code(hint, table, filled):
    rule = Rule(id="drift", pattern=r"schema (?P<table>.+) is (\d) behind", hint=hint)
    diagnosis = diagnosed(f"schema {table} is 7 behind", rules=(rule,), redact=(r"cust-\d+",))
    assert diagnosis.findings[0].hint == filled


def test_a_group_cannot_cut_a_secret_out_of_its_context():
    rule = Rule(id="login", pattern=r"refused password=(\w+)", hint="Was {1} right?")
    diagnosis = diagnosed("refused password=" + "hunter2", rules=(rule,))
    assert diagnosis.findings[0].hint == "Was `***` right?"


def test_only_the_addresses_that_the_repository_wrote_may_be_links():
    hint = "See [the guide](https://a.example/b_(c)), https://a.example/d. Not {1}"
    rule = Rule(id="drift", pattern="drift in (.+)", hint=hint)
    finding = diagnosed("drift in https://b.example", rules=(rule,)).findings[0]
    assert finding.hint_links == ("https://a.example/b_(c)", "https://a.example/d")
