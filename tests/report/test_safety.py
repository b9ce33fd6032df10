"""Whatever a log or a name holds, it stays text, keeps no secret, and fits."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.diagnosis import NotALogError, diagnose
from bot.diagnosis.model import Change, Location, StepEnd, Upgrade
from bot.report.grouping import places_in
from bot.report.markdown.escape import HTML, MARKDOWN
from bot.report.markdown.replies import rerun_reply
from bot.report.state import EarlierCommit, Evidence, Explanation
from bot.report.text import printable
from tests.report.builders import BASE_URL, OLD_SHA, TOKEN, excerpt, failed, finding, head, job, run
from tests.report.fuzzing import fuzz, woven
from tests.report.published import (
    annotations_for,
    job_reply,
    render_agent,
    render_check,
    render_comment,
    render_head_text,
    render_markdown,
    render_text,
)
from tests.report.rendered import Rendered, assert_visible

HOSTILE = [
    *("@octocat", "@acme/team", "#12", "acme/shop#12", "GH-12", ":smile:", "$x$", "a" * 40),
    *("https://evil.example", "www.evil.example", "a@evil.example", "<https://evil.example>"),
    *("[x](https://evil.example)", "![x](y)", "[^1]", "[x]: y", "&#64;octocat", "&commat;a"),
    *("<img src=x>", "</details>", "</summary>", "</code>", "<!-- whyred:reply -->", "<!--", "-->"),
    *("`", "``", "```", "`" * 90, "`" * 300, "~~~", "~~", "**", "_", "\\", "|", "(", ")", ".", ":"),
    *("# ", "- ", "- [ ] ", "1. ", "1)", "> ", "---", "===", "    ", " ", "\t", "\n", "\n\n", "\r"),
    *("\x1b[31m", "\x1b]8;;x\x07", "\x9b", "\0", "\u202e", "\u200b", "\u2028", "\u00a0", "\ud800"),
    *(f" {TOKEN} ", f" {TOKEN[:9]}\u200b{TOKEN[9:]} ", " (a, b)", "😀" * 200, "word"),
]
hostile = woven(HOSTILE, most=6)
LOG_LINES = [
    "##[group]Run {}",
    "##[endgroup]",
    "##[error]{}",
    "Traceback (most recent call last):",
    '  File "shop/{}.py", line 3, in total',
    "ValueError: {}",
    "FAILED tests/test_a.py::test_b[{}] - assert 1 == 2",
    "src/main.c:3:1: error: {}",
    "{}",
]
logs = st.lists(st.builds(str.format, st.sampled_from(LOG_LINES), hostile), max_size=10)


def everything_published(state):
    """The Markdown, and the plain text."""
    waiting = replace(
        state,
        runs=tuple(replace(each, status="pending", jobs=()) for each in state.runs),
        earlier=EarlierCommit(sha=OLD_SHA, runs=state.runs),
    )
    passed = replace(state, runs=tuple(replace(each, status="passed") for each in state.runs))
    check = render_check(state)
    markdown = [*map(render_comment, (state, waiting, passed)), check.summary, check.text]
    markdown += [job_reply(state, "/"), job_reply(state, state.runs[0].workflow + "?")]
    plain = [check.title, render_head_text(state, colour=False), render_agent(state)]
    plain += [text for n in annotations_for(state) for text in (n.path, n.title, n.message)]
    return markdown, plain


def assert_safe(state):
    markdown, plain = everything_published(state)
    for text in markdown:
        Rendered(text).assert_inert()
        assert len(text.encode()) < 65_536 or len(text) < 65_536
    for text in markdown + plain:
        assert TOKEN[9:] not in text
        assert_visible(text)
    # For an agent, a stranger's words stand only to the right of a bar.
    for line in plain[2].split("\n"):
        assert not any(word in line.partition("|")[0] for word in ("octocat", "evil", "word"))


def state_with(diagnosis, workflow, name, branch):
    evidence = (Evidence(kind="passes_on_base", url=BASE_URL, branch=branch),)
    proof = {found.fingerprint: evidence for found in diagnosis.findings}
    said = {
        one.fingerprint: Explanation(cause=name, model=branch) for one in diagnosis.findings[:1]
    }
    jobs = [job(name + end, diagnosis=diagnosis, explanations=said) for end in ("", " (2)")]
    jobs = [replace(each, evidence=proof) for each in jobs]
    state = head(run(*jobs, workflow=workflow), config_problem=name, notes=(branch,))
    return replace(state, places={place: place for place in places_in(state)})


@fuzz(60)
@given(logs, hostile, hostile, hostile)
def test_any_log_and_any_names(lines, workflow, name, branch):
    log = "\n".join([*lines, "##[error]Process completed with exit code 1.\n"])
    try:
        diagnosis = diagnose(log.encode(errors="replace"))
    except NotALogError:
        diagnosis = failed()
    assert_safe(state_with(diagnosis, workflow, name, branch))


@fuzz(60)
@given(st.lists(hostile, min_size=9, max_size=9), st.sampled_from(["high", "low"]))
def test_any_stored_finding_even_one_that_was_never_redacted(texts, confidence):
    headline, row, step, test, path, hint, command, name, workflow = texts
    cause = finding(
        headline,
        confidence=confidence,
        excerpt=excerpt(row, headline),
        step=step,
        test=test,
        location=Location(path, 3),
        hint=hint,
        reproduce=command,
        change=Change(path, 3, "line", (f"-{row}", f"+{hint}")),
        upgrades=(Upgrade(name, step, test),),
        patch=f"--- a\n+++ a\n@@ -1 +1 @@\n-{row}\n+{step}\n",
    )
    others = replace(cause, fingerprint="2", count=2, tests=(row,)), replace(cause, fatal=False)
    end = StepEnd(step, command, 1, excerpt(row), excerpt(hint, first=5), (name,))
    diagnosis = failed(cause, *others, flaky_tests=(test,), notes=(row,), steps=(end,))
    assert_safe(state_with(diagnosis, workflow, name, step))
    Rendered(render_markdown(name, diagnosis)).assert_inert()
    Rendered(rerun_reply(started=[workflow], refused=[name])).assert_inert()
    assert_visible(render_text(name, diagnosis, colour=False))


@fuzz(300)
@given(woven(HOSTILE))
def test_text_and_hints_give_one_paragraph_with_nothing_but_code_in_it(raw):
    text = printable(raw)
    for markup in (MARKDOWN.text(text), MARKDOWN.hint(text), MARKDOWN.code(text)):
        page = Rendered(markup)
        page.assert_inert()
        assert set(page.tags) <= {"p", "code"}
    Rendered(f"<details><summary>{HTML.text(text)}</summary></details>").assert_inert()
    if "`" * 17 not in text and "<!--" not in text:
        assert Rendered(MARKDOWN.text(text)).text.split() == text.split()


@pytest.mark.parametrize(
    ("hint", "markup"),
    [
        ("Run `pip install -U x`, then retry.", "Run `pip install -U x`, then retry."),
        ("Ask @ops (see https://x.example/a).", "Ask `@ops` (see `https://x.example/a`)."),
        ("**Bold** <b> [a](b)", "\\*\\*Bold\\*\\* \\<b\\> \\[a\\](b)"),
        ("`a`@ops", "`a@ops`"),
        ("an open ` tick", "an open `` ` `` tick"),
    ],
)
def test_a_hint_keeps_its_code_spans_and_nothing_else(hint, markup):
    assert MARKDOWN.hint(hint) == markup


def leaky(word):
    place = Location(f"{word}/tax.py", 3)
    cause = finding(
        f"denied for {word}",
        step=word,
        test=word,
        location=place,
        hint=word,
        reproduce=f"login {word}",
        fix=f"format {word}",
        patch=f"--- a\n+++ a\n@@ -1 +1 @@\n-old\n+{word}\n",
        change=Change(place.path, 2, "line", (f"+{word}",)),
        upgrades=(Upgrade(word, word, word),),
    )
    end = StepEnd(word, word, 1, excerpt(word), excerpt(word, first=5), (word,), excerpt(word))
    return head(run(job("deploy", diagnosis=failed(cause, steps=(end,)))), places={place: place})


def test_a_pattern_added_since_the_analysis_applies_to_names_and_links_too():
    state = leaky("ACME-4711")
    named = replace(
        state.runs[0], workflow="ACME-4711", jobs=(*state.runs[0].jobs, job("ACME-4711"))
    )
    markdown, plain = everything_published(replace(state, runs=(named,), redact=(r"ACME-\d+",)))
    assert "denied for ***" in markdown[0]
    assert not any("4711" in text for text in markdown + plain)


def test_a_secret_is_redacted_before_its_line_is_cut():
    state = head(run(job("a", finding("x" * 190 + "ACME-1234567890"))), redact=(r"ACME-\d{10}",))
    assert "ACME" not in render_comment(state)


def test_no_log_text_is_posted_while_the_redact_patterns_cannot_be_read():
    markdown, plain = everything_published(replace(leaky("hush"), withhold_log_text=True))
    assert not any("hush" in text or "RATES" in text for text in markdown + plain)
    assert "CI / deploy" in markdown[0]
    assert "cannot be read" in markdown[0]
