"""GitHub's limits and our own, as the real server keeps them."""

from dataclasses import replace

import pytest

from tests.failing import fail_a_pull, reports, server_for
from tests.harness.jobs import FILES, failed
from tests.harness.quick_server import ImpatientServer


@pytest.mark.parametrize("limit", ["primary", "secondary"])
async def test_a_limited_installation_is_left_alone_and_holds_up_no_other(github, tmp_path, limit):
    limited = github.repository("busy/shop", files=FILES)
    github.faults.add(limit, "GET", "^/repos/busy/", seconds=3000)
    async with server_for(github, tmp_path, WORKERS=1, ANALYSIS_WORKERS=1) as server:
        github.webhook_url = server.webhook_url
        for _ in range(5):
            await github.deliver(fail_a_pull(github, repository=limited)[1])
        pull, event = fail_a_pull(github)
        await github.deliver(event)
        await server.idle(delayed=False)
        assert reports(pull)
        assert (await server.metrics())['whyred_queue_depth{state="delayed"}'] == 5
    assert len([each for each in github.requests if each.path.startswith("/repos/busy/")]) == 1


async def test_writes_past_the_pace_wait_in_the_queue(github, tmp_path):
    async with server_for(github, tmp_path, WRITES_PER_HOUR=3) as server:
        for _ in range(4):
            await github.deliver(fail_a_pull(github)[1], url=server.webhook_url)
        await server.idle(delayed=False)
        assert (await server.metrics())['whyred_queue_depth{state="delayed"}'] == 5
    assert sum(each.is_write for each in github.requests) == 3


async def test_a_task_that_waits_for_its_turn_to_write_makes_no_call(github, tmp_path):
    repository = github.repository(files=FILES)
    async with server_for(github, tmp_path, WRITES_PER_HOUR=2) as server:
        for _ in range(2):
            pull, event = fail_a_pull(github, repository=repository)
            await github.deliver(event, url=server.webhook_url)
            await server.idle(delayed=False)
    assert not [each for each in github.requests if f"/{pull.number}/comments" in each.path]


async def test_a_log_that_trickles_costs_only_its_own_job(github, tmp_path):
    pull = github.repository(files=FILES).open_pull()
    run = pull.repo.run(pull, [failed("slow", "KeyError: 'unread'"), failed()])
    github.faults.add("trickle", path=f"/logs/{run.job('slow').id}", times=None)
    async with server_for(github, tmp_path, GITHUB_TIMEOUT_SECONDS=1) as server:
        await github.deliver(github.events.workflow_run(run), url=server.webhook_url)
        await github.until(lambda: "could not be downloaded" in repr(pull.app_comments))
    assert reports(pull)
    assert len([each for each in github.downloads if str(run.job("test").id) in each.path]) == 1


async def test_a_slow_log_does_not_hold_back_the_report_on_the_others(github, tmp_path):
    pull = github.repository(files=FILES).open_pull()
    run = pull.repo.run(pull, [failed("slow", "KeyError: 'late'"), failed()])
    hold = github.faults.hold("GET", f"/jobs/{run.job('slow').id}/logs")
    async with server_for(github, tmp_path, ImpatientServer, GITHUB_TIMEOUT_SECONDS=200) as server:
        await github.deliver(github.events.workflow_run(run), url=server.webhook_url)
        await github.until(lambda: reports(pull))
        assert not reports(pull, "late")
        hold.release()
        await server.idle()
    assert reports(pull, "late")


async def test_past_a_configured_limit_the_rest_of_the_run_is_still_reported(github, tmp_path):
    pull = github.repository(files=FILES).open_pull()
    jobs = [
        replace(failed("huge"), log=b"x\n" * (1 << 20)),
        failed("test"),
        failed("third", "KeyError: 'unread'"),
    ]
    async with server_for(github, tmp_path, MAX_LOG_MEGABYTES=1, MAX_JOBS_PER_RUN=2) as server:
        await github.deliver(
            github.events.workflow_run(pull.repo.run(pull, jobs)), url=server.webhook_url
        )
        await server.idle()
    assert reports(pull)
    assert not reports(pull, "unread")
    assert "large" in pull.app_comments[0].body
