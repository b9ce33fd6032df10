import pytest

from bot.diagnosis import Diagnosis, diagnose
from tests.diagnosis.logs import action, job_log, script, traceback

HEAD, BASE = "1a" * 20, "2b" * 20
CHECKOUT = "actions/checkout@v4"
FAILS = script("pytest", traceback(), fails=True)


def printed(head=HEAD, base=BASE):
    return f"HEAD is now at 9f3c2d1 Merge {head} into {base}\n##[endgroup]"


def merge_in(*steps):
    diagnosis = diagnose(job_log(*steps, FAILS))
    return diagnosis.merged_head, diagnosis.merged_into


@pytest.mark.parametrize("name", [CHECKOUT, f"actions/checkout@{HEAD}", "acme/fast-checkout@v1"])
def test_the_checkout_step_gives_the_merge_that_was_tested(name):
    assert merge_in(action(name, printed())) == (HEAD, BASE)


@pytest.mark.parametrize(
    "steps",
    [
        [script("git checkout other", printed())],
        [action("acme/deploy@v1", printed())],
        [action(CHECKOUT, printed(base="main"))],
        [action(CHECKOUT, printed(base=BASE[:12]))],
        [action(CHECKOUT, printed(base=BASE + "c"))],
        [action(CHECKOUT, printed()), action(CHECKOUT, printed(base="3c" * 20))],
    ],
)
def test_nothing_else_is_taken_for_the_merge(steps):
    assert merge_in(*steps) == (None, None)


def test_the_merge_is_found_in_a_large_log():
    branches = " * [new branch]      topic -> origin/topic\n" * 60_000
    build = script("make", f"{'compiling ' * 20}\n" * 12_000)
    submodules = "\nSubmodule path 'vendor': checked out" * 200
    checkout = action(CHECKOUT, branches + printed() + submodules)
    assert merge_in(checkout, *[build] * 5) == (HEAD, BASE)


def test_the_merge_is_stored_and_may_be_absent():
    diagnosis = diagnose(job_log(action(CHECKOUT, printed()), FAILS))
    stored = diagnosis.to_json()
    assert Diagnosis.from_json(stored) == diagnosis
    del stored["merged_head"], stored["merged_into"]
    assert Diagnosis.from_json(stored).merged_into is None
