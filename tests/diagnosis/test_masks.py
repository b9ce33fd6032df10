"""Masked values that differ look different, and equal ones look equal."""

import pytest

from bot.diagnosis.redaction import Redactor
from bot.report.compose.log import build_log_report
from bot.report.scrubbing import Scrubber
from bot.report.terminal import render_text
from tests.diagnosis.logs import failing, first, shown

ONE, OTHER, THIRD = ("gh" + "p_" + letters * 9 for letters in ("a1B2", "c3D4", "e5F6"))


def comparison(left, right):
    return f"""\
____________________ test_token ____________________

    def test_token():
>       assert issued() == stored()
E       AssertionError: assert '{left}' == '{right}'
E         - {right}
E         + {left}

tests/test_auth.py:7: AssertionError
"""


def test_a_lone_secret_has_no_number():
    finding = first(f"ValueError: {ONE} is not {ONE}")
    assert finding.headline == "ValueError: *** is not ***"


def test_each_value_keeps_its_number_in_every_part():
    diagnosis = failing(f"using {OTHER}\nand {THIRD}\n{comparison(ONE, OTHER)}", "pytest")
    finding = diagnosis.findings[0]
    assert finding.headline.endswith("assert '***1' == '***2'")
    assert "- ***2\nE         + ***1" in shown(finding)
    assert [row.text for row in diagnosis.steps[0].tail[:2]] == ["using ***2", "and ***3"]
    assert "assert '***1' == '***2'" in render_text(build_log_report("a", diagnosis), colour=False)


def test_a_value_differs_from_one_that_github_masked():
    assert first(comparison("***", ONE), "pytest").headline.endswith("assert '***' == '***1'")


def test_a_diagnosis_says_nothing_about_the_values():
    assert failing(comparison(ONE, OTHER)) == failing(comparison(THIRD, ONE))


def test_the_fingerprint_is_that_of_any_other_secrets():
    logs = [comparison(ONE, OTHER), comparison(ONE, ONE), f"{THIRD}\n{comparison(OTHER, ONE)}"]
    assert len({first(log, "pytest").fingerprint for log in logs}) == 1


@pytest.mark.parametrize("patterns", [[], [r"\d+"], [r"\S+\d"]])
@pytest.mark.parametrize("text", ["password: ***2", "TOKEN=***12 --password ***1", "a://b:***3@c"])
def test_numbers_survive_publishing(text, patterns):
    assert Scrubber(patterns).line(text) == text


def test_a_pattern_that_was_added_later_takes_free_numbers():
    assert Scrubber(["acme-."]).line("***1 ***3 acme-a acme-b") == "***1 ***3 ***2 ***4"


def test_a_digit_after_a_secret_does_not_read_as_its_number():
    assert Redactor(["acme"]).redact("acme2 failed") == "*** failed"
