"""Hints reach the user, and keep to their form."""

import re

import pytest

from bot.diagnosis import diagnose
from tests.rules.test_examples import ENTRIES

HINTED = [entry for entry in ENTRIES if "hint" in entry]
each_hinted_rule = pytest.mark.parametrize("entry", HINTED, ids=lambda entry: entry["id"])


def first_finding(output, exit_line="Process completed with exit code 1."):
    log = f"##[group]Run ./ci\n./ci\n##[endgroup]\n{output}\n##[error]{exit_line}\n"
    return diagnose(log.encode(), conclusion="failure").findings[0]


@each_hinted_rule
def test_a_job_that_fails_with_the_example_gets_the_hint(entry):
    for example in entry["matches"]:
        if entry["role"] == "wrapper":
            finding = first_finding("Starting", exit_line=example)
        else:
            finding = first_finding(example)
        assert (finding.rule, finding.hint) == (entry["id"], entry["hint"])


@each_hinted_rule
def test_a_hint_is_short_plain_and_has_a_source(entry):
    prose = re.sub(r"`[^`]+`", "code", entry["hint"])
    assert entry["source"]
    assert prose.endswith(".") and prose.count(". ") <= 1
    assert not re.search(r"[`*_<>\[\]@#\n]|://", prose)
    assert not re.search(r"ignore|harmless|safe to|flak", prose)


def test_a_message_quoted_by_a_passing_test_earns_no_hint():
    finding = first_finding("✓ reports No space left on device\nError: the cart is empty")
    assert (finding.headline, finding.hint) == ("Error: the cart is empty", None)


def test_the_error_beats_the_wrappers_around_it():
    finding = first_finding(
        "error: subprocess-exited-with-error\n"
        "ext.c:3:10: fatal error: Python.h: No such file or directory\n"
        "compilation terminated.\n"
        "error: command '/usr/bin/gcc' failed with exit code 1\n"
        "ERROR: Failed building wheel for ext\n"
        "make: *** [Makefile:3: install] Error 1"
    )
    assert finding.rule == "python-headers-missing"
