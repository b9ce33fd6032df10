"""Failures that no log explains, and cancellations that are nobody's news."""

import pytest

from bot.demo.github import FakeJob, FakeStep
from tests.harness.jobs import (
    BY_PERSON,
    CANCELED,
    EXIT,
    HEADLINE,
    SUPERSEDED,
    TIMED_OUT,
    cancelled,
    failed,
    gate,
    running,
    step_log,
)
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER

LOST = "The hosted runner lost communication with the server. Anything in your workflow that terminates the runner process can cause this."
BILLING = "The job was not started because recent account payments have failed or your spending limit needs to be increased."


async def test_a_job_that_timed_out_is_explained_with_its_last_output(shop):
    pull = shop.open_pull()
    await shop.run(pull, cancelled("test", TIMED_OUT))

    body = report_on(pull).body
    assert f"`{TIMED_OUT}`" in body
    assert "waiting for the warehouse" in body
    assert "Run tests" in body
    assert "cancelled after" not in body


async def test_a_time_out_is_told_beside_an_ordinary_failure(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(), *(cancelled(f"slow ({n})", TIMED_OUT) for n in range(3)))

    assert "2 causes behind 4 failed jobs" in report_on(pull).body


@pytest.mark.parametrize(
    ("job", "told"),
    [
        (FakeJob("test", "cancelled", annotations=[TIMED_OUT]), "maximum execution time"),
        (FakeJob("test", annotations=[LOST]), "lost communication with the server"),
        (FakeJob("test", annotations=[BILLING]), "recent account payments have failed"),
        (
            FakeJob(
                "test",
                log=step_log("compiling"),
                steps=[FakeStep("Build", None)],
                annotations=[LOST],
            ),
            "lost communication with the server",
        ),
    ],
    ids=["time-out", "lost runner", "billing", "lost runner with half a log"],
)
async def test_annotations_explain_what_the_log_cannot(shop, job, told):
    pull = shop.open_pull()
    await shop.run(pull, job)

    assert "1 cause behind 1 failed job" in report_on(pull).body
    assert told in report_on(pull).body


@pytest.mark.parametrize("conclusion", ["startup_failure", "failure"])
async def test_a_broken_workflow_file_is_explained(shop, conclusion):
    pull = shop.open_pull()
    run = await shop.run(pull, conclusion=conclusion)

    assert "failed before any job started" in report_on(pull).body
    assert run.html_url in report_on(pull).body


@pytest.mark.parametrize("reason", [SUPERSEDED, BY_PERSON, CANCELED])
async def test_a_run_that_was_superseded_or_cancelled_stays_silent(shop, reason):
    pull = shop.open_pull()
    jobs = [cancelled(f"test ({n})", reason) for n in range(3)]
    await shop.run(pull, *jobs, gate(), conclusion="cancelled")

    assert shop.writes() == []
    assert shop.downloads() == []


async def test_a_gate_that_fails_because_a_person_cancelled_is_no_failure(shop):
    await shop.run(shop.open_pull(), cancelled("test", BY_PERSON), gate(), conclusion="failure")

    assert shop.writes() == []


async def test_a_workflow_that_cancels_itself_on_failure_is_told(shop):
    pull = shop.open_pull()
    rest = cancelled("docs", "The run was canceled by @github-actions[bot].")
    await shop.run(pull, rest, workflow="Tidied away")
    assert report_on(pull) is None

    await shop.run(pull, failed(), rest, conclusion="cancelled")
    assert HEADLINE in report_on(pull).body


async def test_a_re_run_that_is_cancelled_leaves_the_failure_standing(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    await shop.rerun(run, cancelled("test", BY_PERSON))

    assert HEADLINE in report_on(pull).body


async def test_a_run_that_awaits_approval_has_not_failed(shop):
    await shop.run(shop.open_pull(fork=True), conclusion="action_required")

    assert shop.writes() == []


async def test_a_webhook_that_is_ahead_of_the_api_is_come_back_to(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [running()])
    await shop.completed(run)
    run.finish([failed()])

    await shop.skip_delays()
    assert HEADLINE in report_on(pull).body


async def test_a_step_timeout_that_the_job_survived_is_not_its_cause(shop):
    survived = "The action 'Warm the cache' has timed out after 1 minutes."
    next_step = ("##[group]Run make", "make", "shell: /usr/bin/bash -e {0}", "##[endgroup]")
    log = step_log(f"##[error]{survived}", *next_step, "error: the schema is stale", EXIT)
    pull = shop.open_pull()
    await shop.run(pull, FakeJob("test", log=log, annotations=[survived, EXIT.partition("]")[2]]))

    assert "the schema is stale" in report_on(pull).body
    assert "timed out" not in report_on(pull).body
