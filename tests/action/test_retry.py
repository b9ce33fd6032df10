"""`retry: true` in the Action, which keeps its records on GitHub."""

import asyncio
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.github.objects import now
from bot.report.state import MAX_RETRIES_PER_PULL, MAX_RETRIES_PER_REPOSITORY
from tests.action.site import report_on
from tests.harness.jobs import BAD_GATEWAY, HEADLINE, download_failed, failed, passed


@pytest.fixture
def pull(site):
    site.configure("retry: true")
    site.permissions["actions"] = "write"
    return site.repo.open_pull(fork=True)


def requests_to_rerun(site):
    return [call for call in site.github.requests if call.path.endswith("/rerun-failed-jobs")]


async def test_it_starts_the_attempt_without_promising_to_hear_of_its_end(site, pull):
    run = site.repo.run(pull, [download_failed()])
    job = await site.completed(run)

    assert run.rerun_requests == 1
    assert "whyred started CI / docs again in [a new attempt]" in report_on(pull)
    assert "`/whyred` brings it up to date" in report_on(pull)
    assert "running" not in report_on(pull) and pull.comments[0].edits == 0
    assert json.loads(job.outputs["report"])["jobs"][0]["findings"][0]["transient"] is True


@pytest.mark.parametrize("heard_by", ["event", "command"])
async def test_a_later_job_tells_how_it_ended(site, pull, heard_by):
    run = site.repo.run(pull, [download_failed()])
    await site.completed(run)
    run.finish([passed("docs")])
    await (site.completed(run) if heard_by == "event" else site.say(pull, "/whyred"))

    assert f"whyred ran CI / docs again after [`{BAD_GATEWAY}`]" in report_on(pull)
    assert "✅" in report_on(pull) and "passed on retry" in report_on(pull)


async def test_the_end_is_told_beside_another_workflows_failure(site, pull):
    await site.run(pull, failed(), workflow="Tests")
    run = site.repo.run(pull, [download_failed()])
    await site.completed(run)
    run.finish([passed("docs")])
    await site.completed(run)

    assert HEADLINE in report_on(pull) and "passed on retry" in report_on(pull)


@pytest.mark.parametrize("checks", ["write", "read"])
async def test_once_for_a_run_even_if_nothing_can_be_saved(site, pull, checks):
    site.permissions["checks"] = checks
    run = site.repo.run(pull, [download_failed()])
    first_end = site.github.events.workflow_run(run)
    await asyncio.gather(site.handle(first_end), site.handle(first_end))
    run.finish([download_failed()])
    await site.completed(run)
    await site.handle(first_end)
    await site.say(pull, "/whyred")

    assert run.rerun_requests == 1
    assert "For another attempt" in report_on(pull)


async def test_a_run_whose_event_comes_after_it_was_reported_is_not_missed(site, pull):
    runs = [site.repo.run(pull, [download_failed()], workflow=name) for name in ("CI", "Docs")]
    for event in [site.github.events.workflow_run(run) for run in runs]:
        await site.handle(event)

    assert [run.rerun_requests for run in runs] == [1, 1]


async def test_the_missing_permission_is_named_once(site, pull):
    site.permissions["actions"] = "read"
    job = await site.run(pull, download_failed())

    assert "grant the permission `actions: write` in whyred's workflow file" in report_on(pull)
    assert report_on(pull).count("actions: write") == job.summary.count("actions: write") == 1


@pytest.mark.parametrize(("fault", "requests"), [("lost", 1), ("error", 2)])
async def test_a_request_with_no_answer_is_repeated_only_if_nothing_started(
    site, pull, fault, requests
):
    site.github.faults.add(fault, "POST", "/rerun-failed-jobs$")
    await site.run(pull, download_failed())

    assert len(requests_to_rerun(site)) == requests
    assert "whyred started CI / docs again" in report_on(pull)


async def test_the_limit_for_a_pull_request_holds_across_its_commits(site, pull):
    for _ in range(MAX_RETRIES_PER_PULL + 1):
        pull.push()
        await site.run(pull, download_failed())

    assert len(requests_to_rerun(site)) == MAX_RETRIES_PER_PULL
    assert f"gets {MAX_RETRIES_PER_PULL} retries a day" in report_on(pull)


@pytest.mark.parametrize(("hours_ago", "requests"), [(23, 0), (25, 1)])
async def test_the_limit_for_a_repository_counts_a_days_reruns(site, pull, hours_ago, requests):
    then = now() - timedelta(hours=hours_ago)
    for _ in range(MAX_RETRIES_PER_REPOSITORY):
        run = site.repo.run(site.repo.open_pull(), [replace(failed(), completed_at=then)], at=then)
        run.rerun([passed()], at=then)
    await site.run(pull, download_failed())

    assert len(requests_to_rerun(site)) == requests


async def test_approvals_use_up_no_limit_and_do_not_prevent_a_retry(site, pull):
    for _ in range(MAX_RETRIES_PER_PULL + 1):
        pull.push()
        run = site.repo.run(pull, [], conclusion="action_required")
        run.rerun([download_failed()])
    await site.completed(run)

    assert run.rerun_requests == 1


async def test_an_outage_during_the_decision_is_told_and_costs_few_calls(site, pull):
    run = site.repo.run(pull, [download_failed()])
    site.github.faults.add("error", "GET", rf"/runs/{run.id}$", times=None)
    job = await site.completed(run)

    assert "GitHub did not start it" in report_on(pull) and "For another attempt" in report_on(pull)
    assert len(job.calls) < 50


async def test_a_real_failure_costs_no_further_call(site, pull):
    with_retry = await site.run(pull, failed())
    site.configure("retry: false")
    without = await site.run(site.repo.open_pull(fork=True), failed())

    assert len(with_retry.calls) == len(without.calls)
    assert requests_to_rerun(site) == []
