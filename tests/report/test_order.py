"""The order of a diagnosis's findings is the order of every report, and the first is in sight."""

import random
import re
from dataclasses import replace

import pytest

from bot.diagnosis.model import Change, Location, Totals
from bot.report.compose.commit import build_report
from bot.report.state import Evidence
from tests.report.builders import BASE_URL, excerpt, failed, finding, head, job, run
from tests.report.published import (
    render_agent,
    render_check,
    render_comment,
    render_head_text,
    render_markdown,
    render_text,
)

KINDS = [("test", "pytest"), ("test", "jest"), ("lint", "ruff"), ("compile", "tsc"), ("other", None)]  # fmt: skip
CHANGES = [None, None, *(Change(f"m{n}.py", 3, "line", ("+rate = 0",) * 12) for n in range(2))]


def any_finding(rng, number):
    kind, tool = rng.choice(KINDS)
    message = f"Error: M{number}M"
    return finding(
        message,
        kind=kind,
        tool=tool,
        test=f"test_{number}" if kind == "test" else None,
        assertion=kind == "test" and rng.random() < 0.6,
        confidence=rng.choice(["high", "medium"]),
        location=Location("shop/tax.py", rng.randint(1, 3)),
        change=rng.choice(CHANGES),
        hint=rng.choice([None, "Mend it. " * 110]),
        reproduce=rng.choice([None, "pytest " + "x" * 480]),
        excerpt=excerpt(*["frame"] * rng.choice([0, 29]), message),
    )


def any_job(rng, name, findings):
    kinds = ["fails_on_base", "flaky_before", "passes_on_base"]
    evidence = {
        found.fingerprint: (Evidence(kind=rng.choice(kinds), url=BASE_URL, branch="main"),)
        for found in findings
        if rng.random() < 0.2
    }
    diagnosis = failed(*findings, tests=rng.choice([None, Totals(9, 9)]))
    return replace(job(name, *findings), diagnosis=diagnosis, evidence=evidence)


def order_in(text):
    return list(dict.fromkeys(re.findall(r"M\d+M", text)))


def order_of(diagnosis):
    return order_in(" ".join(found.message for found in diagnosis.findings))


def outside_folds(markdown):
    depth, rows = 0, []
    for row in markdown.split("\n"):
        depth += row.startswith("<details>")
        rows += [] if depth else [row]
        depth -= row == "</details>"
    return "\n".join(rows)


@pytest.mark.parametrize("seed", range(60))
def test_every_report_of_a_job_has_its_findings_order(seed):
    rng = random.Random(seed)
    only = any_job(rng, "test", [any_finding(rng, n) for n in range(rng.randint(1, 12))])
    state, diagnosis, wanted = head(run(only)), only.diagnosis, order_of(only.diagnosis)
    comment, saved = render_comment(state), render_markdown("job.log", diagnosis)

    assert order_in(render_check(state).text) == wanted
    assert order_in(render_agent(state)) == wanted
    assert order_in(render_head_text(state, colour=False)) == wanted
    assert order_in(render_text("job.log", diagnosis, colour=False)) == wanted
    for markdown in (comment, saved):
        assert order_in(outside_folds(markdown))[0] == wanted[0]
        assert order_in(markdown) == wanted


@pytest.mark.parametrize("seed", range(60))
def test_jobs_that_share_causes_each_keep_their_order(seed):
    rng = random.Random(seed)
    pool = [any_finding(rng, n) for n in range(10)]
    jobs = [
        job(f"{rng.choice(['test', 'lint'])} ({n})", *(pool[at] for at in sorted(chosen)))
        for n in range(4)
        if (chosen := rng.sample(range(10), rng.randint(1, 6)))
    ]
    report = build_report(head(run(*jobs)))
    shown = order_in(" ".join(entry.message for entry in report.entries()))
    for wanted in (order_of(each.diagnosis) for each in jobs):
        assert [message for message in shown if message in wanted] == wanted


def test_what_the_base_has_too_comes_last_in_the_diagnosis_itself():
    both = job("test", finding("Error: M1M"), finding("Error: M2M"), evidence=["fails_on_base"])
    assert order_of(both.diagnosis) == order_in(render_comment(head(run(both)))) == ["M2M", "M1M"]


def test_a_later_failures_change_is_still_in_sight():
    tied = finding("Error: M2M", change=Change("m.py", 3, "line", ("+rate = 0",)))
    seen = outside_folds(render_comment(head(run(job("test", finding("Error: M1M"), tied)))))
    assert order_in(seen) == ["M1M", "M2M"]
    assert "+rate = 0" in seen


def test_totals_of_two_runners_are_given_once_and_to_neither():
    findings = [
        finding("Error: M1M", tool="pytest", test="test_adds"),
        finding("Error: M2M", tool="ruff", kind="lint"),
        finding("Error: M3M", tool="jest", test="adds"),
    ]
    report = build_report(head(run(job(diagnosis=failed(*findings, tests=Totals(2, 7))))))
    titles = [section.title for section in report.sections]
    assert titles == ["Tests: 2 failed, 7 passed", "ruff: 1 error", ""]


def test_the_heading_counts_each_linter():
    findings = [finding(f"Error: {tool}", tool=tool, kind="lint") for tool in ("ruff", "ktlint")]
    assert build_report(head(run(job("lint", *findings)))).heading == "2 lint checks fail"


def test_a_test_that_fails_twice_is_no_other_test():
    findings = [finding(f"assert {n}", test="test_adds", assertion=True) for n in range(2)]
    (section,) = build_report(head(run(job("test", *findings)))).sections
    assert section.rows_title == "1 more failure"
