"""What is said about the base branch and about flakiness, and when nothing is."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from tests.harness.jobs import (
    HEADLINE,
    OTHER,
    SUPERSEDED,
    cancelled,
    failed,
    passed,
    running,
    unclear,
)
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER

CLAIMS = ("also fails on", "job passed on", "passed on retry", "flaky before")
MAY_REPEAT = "two entries may be the same failure"


def claims(pull):
    return [claim for claim in CLAIMS if claim in report_on(pull).body]


@pytest.mark.parametrize("event", ["push", "schedule"])
async def test_also_fails_on_main_is_analysed_on_demand_once_and_linked(shop, event):
    base = shop.repo.run("main", [failed()], event=event)
    first, second = shop.open_pull(), shop.open_pull()
    await shop.completed(*(shop.repo.run(pull, [failed()]) for pull in (first, second)))

    evidence = f"also fails on [`main`]({shop.link_to(base, 'test')})"
    assert evidence in report_on(first).body
    assert evidence in report_on(second).body
    assert evidence in shop.check(first.head_sha).text
    assert shop.downloads().count(base.job("test").id) == 1
    assert report_on(first).edits == 0


async def test_passes_on_main_needs_the_same_job_to_have_passed_there(shop):
    base = shop.repo.run("main", [passed("test"), passed("lint")])
    same, new = shop.open_pull(), shop.open_pull()
    await shop.run(same, failed("test"))
    await shop.run(new, failed("only for pull requests"))

    assert f"job passed on [`main`]({shop.link_to(base, 'test')})" in report_on(same).body
    assert claims(new) == []


@pytest.mark.parametrize(
    "theirs", [failed(error=OTHER), failed(path="shop/cart.py")], ids=["cause", "file"]
)
async def test_another_failure_on_main_is_no_evidence_either_way(shop, theirs):
    await shop.run("main", theirs)
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == []


async def test_only_the_latest_finished_run_of_the_same_workflow_counts(shop):
    await shop.run("main", failed())
    shop.repo.commit()
    shop.repo.run("main", [passed()])
    shop.repo.run("main", [failed()], workflow="Nightly")
    shop.repo.commit()
    shop.repo.run("main", [cancelled("test", SUPERSEDED)])
    shop.repo.commit()
    shop.repo.run("main", [running()])
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == ["job passed on"]


async def test_a_forks_branch_called_main_does_not_speak_for_main(shop):
    shop.repo.run("main", [passed()])
    fork = shop.open_pull(author="bob", fork=True, branch="main", files={"x.txt": ""})
    for _ in range(30):
        shop.repo.run(fork, [failed()])
    await shop.run(fork, failed())
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == ["job passed on"]


async def test_the_base_is_the_pull_requests_own(shop):
    shop.repo.commit(branch="release")
    shop.repo.run("release", [failed()])
    shop.repo.run("main", [passed()])
    pull = shop.open_pull(base="release")
    await shop.run(pull, failed())

    assert "also fails on [`release`]" in report_on(pull).body


@pytest.mark.parametrize("on_main", [unclear(), passed()], ids=["fails", "passes"])
async def test_an_unclear_finding_is_never_attributed(shop, on_main):
    await shop.run("main", on_main)
    pull = shop.open_pull()
    run = await shop.run(pull, unclear())
    assert claims(pull) == []

    await shop.rerun(run, passed())
    assert claims(pull) == []


async def test_passed_on_retry_and_then_flaky_before(shop):
    first, second = shop.open_pull(), shop.open_pull()
    run = await shop.run(first, failed())
    failure = shop.link_to(run, "test")
    await shop.rerun(run, passed())
    await shop.run(second, failed())

    assert claims(first) == ["passed on retry"]
    assert failure in report_on(first).body
    assert f"[flaky before]({shop.link_to(run, 'test')})" in report_on(second).body


def as_the_first_release_stored_them(shop):
    """With other fingerprints, and no time of reading."""
    changes = (
        "runs SET fingerprint_version = 1",
        "fingerprints SET fingerprint = 'old' || fingerprint",
        """jobs SET read_at = 0, diagnosis = replace(diagnosis, '"fingerprint": "', '"fingerprint": "old')""",
    )
    with closing(sqlite3.connect(shop.server.folder / "whyred.db", timeout=30)) as kept, kept:
        for change in changes:
            kept.execute(f"UPDATE {change} WHERE repository_id = ?", [shop.repo.id])


async def test_flakiness_seen_under_other_fingerprints_is_not_cited(shop):
    await shop.rerun(await shop.run(shop.open_pull(), failed()), passed())
    as_the_first_release_stored_them(shop)
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == []


@pytest.mark.parametrize(("expired", "said"), [(False, ["also fails on"]), (True, [])])
async def test_a_base_with_other_fingerprints_is_read_again_or_not_cited(shop, expired, said):
    base = await shop.run("main", failed())
    as_the_first_release_stored_them(shop)
    base.job("test").log_expired = expired
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == said


async def test_a_failure_with_other_fingerprints_is_read_again_to_be_listed_once(shop):
    pull = shop.open_pull()
    first = await shop.run(pull, failed())
    as_the_first_release_stored_them(shop)
    await shop.run(pull, failed("docs"), workflow="Docs")

    for text in (report_on(pull).body, shop.check(pull.head_sha).text):
        assert "1 cause behind 2 failed jobs" in text
        assert MAY_REPEAT not in text
    assert shop.downloads().count(first.job("test").id) == 2


async def test_without_its_log_it_stays_in_the_report_with_a_note(shop):
    pull = shop.open_pull()
    first = await shop.run(pull, failed())
    as_the_first_release_stored_them(shop)
    first.job("test").log_expired = True
    await shop.run(pull, failed("docs", OTHER), workflow="Docs")
    asked = shop.downloads().count(first.job("test").id)
    await shop.run(pull, failed("lint", OTHER), workflow="Lint")

    body = report_on(pull).body
    assert HEADLINE in body and OTHER in body and MAY_REPEAT in body
    assert shop.downloads().count(first.job("test").id) == asked == 2


async def test_flakiness_is_learnt_whichever_attempt_arrives_first(shop):
    run = shop.repo.run(shop.open_pull(), [failed()])
    await shop.rerun(run, passed())
    await shop.completed(run, attempt=1)
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == ["flaky before"]


async def test_a_failure_that_a_push_mended_is_not_flaky(shop):
    first, second = shop.open_pull(), shop.open_pull()
    await shop.run(first, failed())
    first.push({"fix.txt": ""})
    await shop.run(first, passed())
    await shop.run(second, failed())

    assert claims(second) == []


async def test_old_flakiness_is_not_recent_history(shop):
    run = shop.repo.run(shop.open_pull(), [failed()])
    run.latest.started_at -= timedelta(days=45)
    await shop.completed(run)
    await shop.rerun(run, passed())
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == []


async def test_causes_that_only_this_pull_request_has_come_first(shop):
    shared = [failed(f"test ({n})") for n in range(3)]
    shop.repo.run("main", [*shared, passed("types")])
    pull = shop.open_pull()
    await shop.run(pull, *shared, failed("types", OTHER))

    body = report_on(pull).body
    assert body.index(OTHER) < body.index("KeyError")


async def test_one_repositorys_history_never_shows_in_anothers_report(shop):
    neighbour = shop.beside("warehouse")
    neighbour.repo.workflows = shop.repo.workflows
    await neighbour.rerun(await neighbour.run("main", failed()), passed())
    await neighbour.run("main", failed())
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert claims(pull) == []


async def test_the_report_does_not_wait_for_a_base_that_cannot_be_read(shop):
    shop.repo.run("main", [failed()])
    shop.github.faults.add("error", "GET", f"{shop.repo.full_name}/actions/workflows/", times=None)
    pull = shop.open_pull()
    await shop.run(pull, failed())
    assert HEADLINE in report_on(pull).body
    assert claims(pull) == []

    shop.github.faults.clear()
    await shop.skip_delays()
    assert claims(pull) == ["also fails on"]


async def test_only_the_jobs_that_the_base_ran_are_said_to_have_passed_there(shop):
    await shop.run("main", passed("test (3.11)"), passed("test (3.12)"))
    pull, wider = shop.open_pull(), shop.open_pull()
    await shop.run(pull, failed("test (3.11)"), failed("test (3.12)"))
    await shop.run(wider, failed("test (3.11)"), failed("test (3.13)"))

    assert "the jobs passed on [`main`]" in report_on(pull).body
    assert "1 of the 2 jobs passed on [`main`]" in report_on(wider).body
