"""The check that a model's reply must pass."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.diagnosis import diagnose
from bot.explain.errors import Dropped
from bot.explain.model_reply import WIDTH, checked_explanation
from bot.explain.question import questions_about_log
from tests.harness.jobs import HEADLINE, failed
from tests.harness.model import CAUSE, FIX, reply

LINE = 12
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize(
    "wrapping",
    ["{}", "```json\n{}\n```", "<think>Is it {{this}}?</think>\n{}", "Here it is: {} Good luck."],
)
def test_a_reply_that_quotes_its_line_passes(question, wrapping):
    explanation = checked_explanation(wrapping.format(reply(LINE, HEADLINE)), question, "tiny")
    assert (explanation.cause, explanation.fix, explanation.model) == (CAUSE, FIX, "tiny")
    assert [(line.log_line, line.text) for line in explanation.cited] == [(LINE, HEADLINE)]


def test_the_line_that_is_shown_is_the_logs_and_not_the_quotation(question):
    assert checked_explanation(reply(LINE, "KeyError:"), question, "tiny").cited[0].text == HEADLINE


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (reply(999, HEADLINE), "a line that it was not shown"),
        (reply(LINE - 1, HEADLINE), "does not match"),
        (reply(LINE, "KeyError: 'country'"), "does not match"),
        (reply(LINE, "r"), "does not match"),
        (reply(LINE, ""), "does not match"),
        (reply(LINE, HEADLINE, cause="It says `disk is full`."), "words that are not in the log"),
        (reply(LINE, HEADLINE, cause="..."), "names no cause"),
        (json.dumps({"citations": [], "cause": CAUSE}), "not the structured answer"),
        ("The build failed because it failed because it", "not the structured answer"),
        ("", "not the structured answer"),
        ('{"a":' * 50_000 + "}", "not the structured answer"),
    ],
    ids=range(11),
)
def test_any_other_is_dropped(question, content, reason):
    with pytest.raises(Dropped, match=reason):
        checked_explanation(content, question, "tiny")


def test_one_false_citation_drops_the_whole_reply(question):
    content = json.loads(reply(LINE, HEADLINE))
    content["citations"].append({"line": LINE, "quote": "No space left on device"})
    with pytest.raises(Dropped):
        checked_explanation(json.dumps(content), question, "tiny")


def test_its_words_are_redacted_shortened_and_lose_their_addresses(question):
    fix = (
        f"Use {TOKEN} for ACME-1234,\nsee https://evil.example/x or www.evil.example. "
        + "More. " * 200
    )
    content = reply(LINE, HEADLINE, fix=fix)
    cleaned_fix = checked_explanation(content, replace(question, redact=(r"ACME-\d+",)), "tiny").fix
    assert cleaned_fix.startswith("Use ")
    assert len(cleaned_fix) <= WIDTH
    assert not any(word in cleaned_fix for word in (TOKEN, "ACME-1234", "evil", "\n"))


@given(st.text(), st.text())
def test_whatever_it_says_is_dropped_or_is_one_printable_line(cause, fix):
    [question] = questions_about_log("job.log", diagnose(failed().log))
    try:
        explanation = checked_explanation(reply(LINE, HEADLINE, cause, fix), question, "tiny")
    except Dropped:
        return
    assert not set(explanation.cause + explanation.fix) & set("\n\r\x1b\x00\u202e")
