"""A job is the unit: told when it fails, read once, and kept whatever happens next."""

from datetime import timedelta

import pytest

from tests.harness.jobs import (
    BY_PERSON,
    CANCELED,
    HEADLINE,
    OTHER,
    SUPERSEDED,
    cancelled,
    failed,
    gate,
    passed,
    running,
)
from tests.harness.project import ON_SERVER, reply_on, report_on

pytestmark = ON_SERVER


async def job_ended(shop, run, *names):
    await shop.deliver(*(shop.github.events.workflow_job(run, name) for name in names))


async def test_the_first_failure_is_told_at_once_and_no_log_is_read_twice(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser")])
    await job_ended(shop, run, "test")
    assert HEADLINE in report_on(pull).body and "still running" in report_on(pull).body
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]

    run.finish([failed("browser", OTHER, line=7)])
    await shop.completed(run)
    early = report_on(pull).body
    assert OTHER in early and "still running" not in early
    assert sorted(shop.downloads()) == [job.id for job in run.latest.jobs]

    await shop.say(pull, "/whyred")
    assert report_on(pull).body == early, "the run's event alone gives the same report"


async def test_a_job_that_may_fail_is_taken_back_when_the_run_passes(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed("nightly"), running()])
    await job_ended(shop, run, "nightly")
    run.finish([passed()], conclusion="success")
    await shop.completed(run)

    assert "CI passed" in report_on(pull).body and HEADLINE not in report_on(pull).body
    assert "retry" not in report_on(pull).body
    assert shop.annotated(pull.head_sha) == []


async def test_the_command_reads_the_finished_jobs_of_a_run_that_goes_on(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed(), running("browser")])
    await shop.say(pull, "/whyred")

    assert HEADLINE in report_on(pull).body
    assert reply_on(pull) is None


async def test_a_burst_of_matrix_failures_makes_a_few_edits(shop):
    pull, names = shop.open_pull(), [f"test ({n})" for n in range(12)]
    run = shop.repo.run(pull, map(running, [*names, "browser"]))
    for name in names:
        run.finish([failed(name)])
        await job_ended(shop, run, name)
    run.finish([passed("browser")])
    await shop.completed(run)

    assert "12 failed jobs" in report_on(pull).body
    assert report_on(pull).edits <= 6
    assert len(shop.downloads()) == 12


async def test_completing_an_early_report_costs_eight_calls(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser")])
    await job_ended(shop, run, "test")
    before = len(shop.calls())
    run.finish([passed("browser")])
    await shop.completed(run)

    assert "still running" not in report_on(pull).body + shop.check(pull.head_sha).summary
    assert len(shop.calls()) - before == 8


async def test_a_job_that_passed_costs_no_call(shop):
    await job_ended(shop, shop.repo.run(shop.open_pull(), [passed(), running("docs")]), "test")

    assert shop.calls() == []


async def test_a_backlog_of_runs_is_not_asked_for_again_by_every_report(shop):
    pull = shop.open_pull()
    runs = [shop.repo.run(pull, [failed()], workflow=f"CI {n}") for n in range(8)]
    await shop.completed(runs[0])

    assert "behind 8 failed jobs" in report_on(pull).body
    assert len([call for call in shop.calls() if call.path.endswith("/attempts/1")]) <= 2 * 8


async def test_rate_limits_cost_no_log_that_was_read(shop):
    pull = shop.open_pull()
    for n in (5, 10, 15):
        shop.github.faults.add("secondary", "GET", f"{shop.repo.full_name}/actions/jobs/", skip=n)
    await shop.run(pull, *(failed(f"test ({n})") for n in range(20)))
    await shop.github.until(lambda: report_on(pull) and "behind 20 " in report_on(pull).body)

    own = {f"/logs/{job}" for job in shop.repo.jobs}
    assert len([each for each in shop.github.downloads if each.path in own]) == 20


async def test_names_are_redacted_before_they_are_stored(shop):
    token, pull = "ghp_" + "a1B2c3D4e5F6" * 3, shop.open_pull()
    shop.configure("redact: ['hush-\\d+']")
    run = shop.repo.run(pull, [failed(f"deploy ({token})"), running("warm hush-123")])
    await job_ended(shop, run, f"deploy ({token})")
    run.finish([passed("warm hush-123")])
    await shop.completed(run)

    assert HEADLINE in report_on(pull).body
    everything = shop.everything_kept() + shop.everything_posted()
    assert token not in everything and "hush-123" not in everything


@pytest.mark.parametrize("reason", [BY_PERSON, SUPERSEDED, CANCELED])
async def test_a_failure_stays_when_its_run_is_then_cancelled(shop, reason):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser"), running("all green")])
    await job_ended(shop, run, "test")
    run.finish([cancelled("browser", reason), gate()], conclusion="cancelled")
    await shop.completed(run)
    assert HEADLINE in report_on(pull).body and "running" not in report_on(pull).body
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]

    pull.push()
    await shop.changed(pull, "synchronize")
    assert "On the earlier commit" in report_on(pull).body and HEADLINE in report_on(pull).body


async def test_a_failure_stays_folded_when_a_push_cancels_its_run(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser")])
    await job_ended(shop, run, "test")
    pull.push()
    shop.repo.run(pull, [running()])
    await shop.changed(pull, "synchronize")
    run.finish([cancelled("browser", SUPERSEDED)], conclusion="cancelled")
    await shop.completed(run)

    assert "On the earlier commit" in report_on(pull).body and HEADLINE in report_on(pull).body


async def test_a_failure_before_a_cancellation_is_told_though_its_own_event_was_lost(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser")])
    run.job("test").completed_at -= timedelta(minutes=1)
    run.finish([cancelled("browser", BY_PERSON)], conclusion="cancelled")
    await shop.completed(run)

    assert HEADLINE in report_on(pull).body


@pytest.mark.parametrize(("error", "comes_back"), [(OTHER, True), (HEADLINE, False)])
async def test_a_deleted_early_report_comes_back_only_for_another_cause(shop, error, comes_back):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), running("browser")])
    await job_ended(shop, run, "test")
    report_on(pull).delete()
    run.finish([failed("browser", error)])
    await shop.completed(run)

    assert [error in comment.body for comment in pull.comments] == [True] * comes_back


async def test_a_failure_stays_folded_while_its_workflow_is_only_cancelled(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    pull.push()
    await shop.run(pull, cancelled("test", BY_PERSON))
    await shop.run(pull, passed("docs"), workflow="Docs")

    assert "On the earlier commit" in report_on(pull).body and HEADLINE in report_on(pull).body
