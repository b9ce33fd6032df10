from dataclasses import replace

import pytest

from bot.diagnosis.model import Location
from bot.report.grouping import is_red, places_in
from bot.report.markdown.comment import MARKER, is_report
from bot.report.markdown.replies import help_reply
from bot.report.state import EarlierCommit, Evidence
from tests.report.builders import (
    BASE_URL,
    JOB_URL,
    OLD_SHA,
    REPOSITORY,
    SHA,
    TAX,
    excerpt,
    failed,
    finding,
    head,
    job,
    run,
)
from tests.report.published import render_comment
from tests.report.rendered import Rendered

DISK = finding("No space left on device")
EXIT = finding(
    "Process completed with exit code 3.",
    confidence="low",
    exit_code_only=True,
    location=TAX,
    hint="Never shown.",
    excerpt=excerpt("uploading", "done with 2 of 3"),
)


def read(*runs, **fields):
    return Rendered(render_comment(head(*runs, **fields))).text


def test_a_matrix_with_one_cause_is_one_entry_with_its_links():
    cause = finding(
        location=TAX,
        step="Run tests",
        step_number=4,
        step_line=17,
        reproduce="pytest tests/test_cart.py::test_total",
    )
    matrix = [
        job(f"test ({python}, {system})", cause, evidence=["passes_on_base"])
        for python in ("3.11", "3.12", "3.13")
        for system in ("ubuntu", "windows")
    ]
    docs = run(job("build", DISK, evidence=["fails_on_base"]), workflow="Docs")
    comment = render_comment(head(run(*matrix, cancelled=3), docs, places={TAX: TAX}))

    assert comment.startswith(
        f"{MARKER}\n### 2 causes behind 7 failed jobs · `a1b2c3d`\n\n"
        "**CI / test (3.11, 3.12, 3.13 × ubuntu, windows)** › Run tests"
        f" · [log]({JOB_URL}#step:4:17) · the jobs passed on [`main`]({BASE_URL})\n\n"
        f"**`KeyError: 'region'`** in [`shop/tax.py:41`]({REPOSITORY}/blob/{SHA}/shop/tax.py#L41)\n"
    )
    assert "**Reproduce:** `pytest tests/test_cart.py::test_total`" in comment
    text = Rendered(comment).text
    assert "Docs / build · log · also fails on main\nNo space left on device" in text
    assert "3 jobs cancelled after these" in text


def test_causes_that_only_this_pull_request_has_come_first():
    shared = [job(f"shared ({n})", DISK, evidence=["fails_on_base"]) for n in range(5)]
    flaky = [job(f"net ({n})", finding("ECONNRESET"), evidence=["flaky_before"]) for n in range(3)]
    text = read(run(*shared, *flaky, job("unit")))
    assert text.index("KeyError") < text.index("ECONNRESET") < text.index("No space")
    assert "flaky before" in text


def test_a_cause_that_the_base_has_in_any_job_is_not_said_to_pass_there():
    text = read(run(job("a", evidence=["passes_on_base"]), job("b", evidence=["fails_on_base"])))
    assert "also fails on main" in text
    assert "passed on [`main`]" not in text


def test_without_a_link_there_is_no_claim():
    unproven = {finding().fingerprint: (Evidence(kind="fails_on_base", url="", branch="main"),)}
    assert "main" not in read(run(replace(job(), evidence=unproven)))


def test_low_confidence_names_no_cause_and_shows_the_end_of_the_step():
    state = head(run(job("deploy", EXIT, evidence=["fails_on_base"])), places={TAX: TAX})
    text = Rendered(render_comment(state)).text
    assert "No clear cause was found for 1 failed job" in text
    assert "done with 2 of 3" in text
    for claim in ("main", "tax.py", "Never shown"):
        assert claim not in text
    assert places_in(state) == []


def test_unrelated_jobs_with_the_same_exit_code_stay_apart():
    text = read(run(job("a (1)", EXIT), job("a (2)", EXIT), job("b", EXIT), job("c")))
    assert "1 cause behind 1 of 4 failed jobs" in text
    assert text.count("No clear cause was found") == 2


def test_survived_errors_and_weak_candidates_are_not_causes():
    noise = finding("ImportError: boto3", fatal=False), finding("warning: slow", confidence="low")
    text = read(run(job("test", noise[0], finding(), noise[1])))
    assert "1 cause behind 1 failed job" in text
    assert "boto3" not in text
    assert "slow" not in text
    assert "boto3" not in read(run(job("test", noise[0])))


def test_gate_jobs_are_a_count_unless_nothing_else_failed():
    gate = job("all green", diagnosis=failed(EXIT, gate=True))
    text = read(run(job(), gate))
    assert "1 cause behind 1 failed job" in text
    assert "1 failed job that only checks the others" in text
    assert "all green" not in text
    assert "CI / all green" in read(run(gate))


def test_a_job_without_a_log_says_why_beside_the_others():
    text = read(run(job(), job("gpu", diagnosis=None, unread="expired")))
    assert "1 cause behind 1 of 2 failed jobs" in text
    assert "CI / gpu · details\nThe log has expired" in text


def test_a_broken_workflow_file_has_no_job():
    broken = failed(finding("Invalid workflow file", origin="run", log_line=None, excerpt=()))
    assert "1 cause behind 1 failed workflow" in read(run(diagnosis=broken))
    assert "failed with no failed job" in read(run())


def test_many_tests_with_one_cause_are_counted_without_doubling_the_matrix():
    cause = finding(test="t::a", tests=("t::a", "t::b", "t::c", "t::d"), count=48)
    assert "48 tests: a, b, c and 45 more" in read(run(job("a", cause), job("b", cause)))
    other = replace(cause, test="u::a", tests=("u::a",), count=7)
    assert "At least 48 tests" in read(run(job("a", cause), job("b", other)))


def test_a_place_is_linked_only_where_it_was_resolved():
    cause = run(job("test", finding(location=TAX)))
    assert "/blob/" not in render_comment(head(cause))
    moved = render_comment(head(cause, places={TAX: Location("api/shop/t (x).py", 39)}))
    assert f"/blob/{SHA}/api/shop/t%20%28x%29.py#L39)" in moved
    assert "shop/tax.py)" in render_comment(head(cause, places={TAX: Location(TAX.path)}))


def test_the_order_of_runs_and_jobs_changes_nothing():
    jobs = [job("b"), job("a", DISK), job("c", EXIT), job("d", finding("Other"))]
    docs = run(job("docs", finding("Third")), workflow="Docs")
    assert render_comment(head(run(*jobs), docs)) == render_comment(head(docs, run(*jobs[::-1])))


def test_limits_and_circumstances_are_told():
    partial = job(diagnosis=failed(finding(), omitted=12, notes=("Only 4 GB were read.",)))
    text = read(run(partial, status="pending", unanalysed=44, merge_queue=True))
    for words in ("1 of 45 failed jobs", "44 failed jobs past the limit", "12 further failures"):
        assert words in text
    for words in ("Only 4 GB were read.", "in the merge queue", "running again"):
        assert words in text


def passed(workflow, **fields):
    return run(workflow=workflow, status="passed", **fields)


def pending(workflow):
    return run(workflow=workflow, status="pending")


EARLIER = EarlierCommit(sha=OLD_SHA, runs=(run(job()),))


@pytest.mark.parametrize(
    ("runs", "earlier", "line"),
    [
        ([passed("CI")], None, "✅ CI passed on `a1b2c3d`."),
        ([passed("CI"), passed("Docs")], EARLIER, "✅ CI and Docs passed on `a1b2c3d`."),
        ([passed(name) for name in "ABCD"], None, "✅ 4 workflows passed on `a1b2c3d`."),
        ([passed("CI"), pending("Docs")], EARLIER, "CI passed on `a1b2c3d`; Docs is still running."),
        ([passed("CI"), pending("CI")], None, "CI is still running on `a1b2c3d`."),
        ([run(status="silent")], None, "No workflow has a result on `a1b2c3d`."),
        ([passed("Docs")], EARLIER, "Docs passed on `a1b2c3d`; CI failed before and has no result here."),
    ],
)  # fmt: skip
def test_one_line_claims_no_more_than_has_finished(runs, earlier, line):
    state = head(*runs, earlier=earlier)
    assert render_comment(state) == f"{MARKER}\n{line}"
    assert not is_red(state)


def test_a_pass_on_retry_links_the_attempt_that_failed():
    retried = passed("CI", retried=Evidence(kind="passed_on_retry", url=BASE_URL))
    comment = Rendered(render_comment(head(retried)))
    assert "passed on retry" in comment.text
    assert comment.links == [BASE_URL]


def test_a_job_that_may_fail_does_not_make_a_passed_run_red():
    assert not is_red(head(run(job(), status="passed"), run(job(), status="silent")))


def test_after_a_push_the_failures_are_folded_and_marked_as_earlier():
    comment = Rendered(render_comment(head(pending("CI"), earlier=EARLIER)))
    assert "CI is still running on a1b2c3d." in comment.text
    assert "On the earlier commit 0f9e8d7: 1 cause behind 1 failed job" in comment.text
    assert comment.tags.index("details") < comment.tags.index("pre")


def test_a_new_failure_replaces_the_earlier_ones():
    assert "KeyError" not in read(run(job("test", DISK)), earlier=EARLIER)


def test_muted_shows_no_failure():
    text = read(run(job()), muted=True)
    assert "/whyred unmute" in text
    assert "KeyError" not in text


def test_only_a_body_that_starts_with_the_marker_is_a_report():
    assert is_report(render_comment(head()))
    assert not is_report(help_reply())
    assert not is_report(f"see {MARKER}")


def test_a_long_headline_is_titled_by_its_first_sentence_and_whole_in_the_excerpt():
    first = "RuntimeError: " + "this is not supported, " * 4 + "at all."
    headline = first + " Try something else" * 10
    comment = render_comment(head(run(job("test", finding(headline)))))
    assert f"**`{first} …`**" in comment
    assert headline in comment


def test_causes_with_the_same_bare_message_differ_before_they_are_unfolded():
    causes = [
        finding("assert False", fingerprint=name, location=Location(name, 3)) for name in "abc"
    ]
    assert "assert False in c:3" in read(run(job("test", *causes)))


def test_a_finding_that_was_stored_without_its_text_says_how_to_get_it():
    text = read(run(job("test", finding("", excerpt=()))))
    assert "Cause not shown" in text
    assert "/whyred analyses it again" in text


def test_a_cause_is_called_probable_unless_some_job_makes_it_sure():
    likely = job("a", finding(confidence="medium"))
    assert "probable cause" in read(run(likely))
    assert "probable" not in read(run(likely, job("b")))
