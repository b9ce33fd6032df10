"""Several servers on one PostgreSQL database."""

import asyncio
import signal
from contextlib import AsyncExitStack

import aiohttp
import pytest

from tests.failing import fail_a_pull, reports, server_for
from tests.postgres import outage
from tests.waiting import eventually


@pytest.fixture
async def replica(github, postgres_url, tmp_path):
    async with AsyncExitStack() as stack:

        async def start(name, **settings):
            defaults = {
                "DATABASE_URL": postgres_url,
                "REPLICA_TIMEOUT_SECONDS": 3,
                "GITHUB_TIMEOUT_SECONDS": 200,
            }
            server = server_for(github, tmp_path / name, **{**defaults, **settings})
            await server.start()
            stack.push_async_callback(server.kill)
            return server

        yield start


async def test_replicas_start_together_on_a_new_database_and_share_the_work(github, replica):
    servers = await asyncio.gather(*(replica(name, REPLICA_TIMEOUT_SECONDS=100) for name in "abc"))
    failures = [fail_a_pull(github) for _ in range(6)]
    sends = (
        github.deliver(event, url=server.webhook_url) for _, event in failures for server in servers
    )
    assert set(await asyncio.gather(*sends)) == {202}
    await servers[0].idle()
    assert all(reports(pull) for pull, _ in failures)
    assert len(github.downloads) == len(failures)
    assert [
        line
        for server in servers
        for line in server.logs()
        if line["level"] in ("error", "critical")
    ] == []


async def test_a_killed_replicas_work_is_taken_over(github, replica):
    first = await replica("a")
    failures = [fail_a_pull(github) for _ in range(4)]
    holds = [
        github.faults.hold("POST", "/comments$", applied=True),
        github.faults.hold("GET", "/jobs$"),
    ]
    for _, event in failures:
        assert await github.deliver(event, url=first.webhook_url) == 202
    for hold in holds:
        await hold.reached.wait()
    second = await replica("b")
    await first.kill()
    await second.idle(delayed=False)
    assert all(reports(pull) for pull, _ in failures)
    checks = [check for pull, _ in failures for check in pull.repo.checks_at(pull.head_sha)]
    assert [len(check.annotations) for check in checks] == [1] * 4
    assert (await second.metrics())["whyred_takeovers_total"] >= 2


async def test_the_comment_that_a_frozen_replica_doubles_on_waking_is_healed(github, replica):
    first = await replica("a")
    pull, event = fail_a_pull(github)
    hold = github.faults.hold("POST", "/comments$")
    await github.deliver(event, url=first.webhook_url)
    await hold.reached.wait()
    await replica("b")
    first.send_signal(signal.SIGSTOP)
    await github.until(lambda: reports(pull), seconds=150)
    hold.release()
    await github.until(
        lambda: (
            any(each.method == "DELETE" for each in github.requests) or len(pull.app_comments) == 2
        )
    )
    first.send_signal(signal.SIGCONT)
    await github.until(lambda: reports(pull))


async def test_while_the_database_is_away_deliveries_get_503_and_afterwards_come_again(
    github, replica, postgres_url
):
    async def status_of(path):
        async with aiohttp.request("GET", server.url + path) as answer:
            return answer.status

    server = await replica("a", REDELIVERY_INTERVAL_SECONDS=0.5)
    github.webhook_url = server.webhook_url
    pull, event = fail_a_pull(github)
    with outage(postgres_url):
        assert await github.deliver(event) == 503
        assert [await status_of(path) for path in ("/healthz", "/readyz", "/metrics")] == [
            200,
            503,
            200,
        ]
        assert (await server.metrics())["whyred_database_up"] == 0
    await eventually(lambda: reports(pull))
    assert await status_of("/readyz") == 200


async def test_sigterm_is_obeyed_while_the_database_is_away(github, replica, postgres_url):
    server = await replica("a", SHUTDOWN_TIMEOUT_SECONDS=1)
    with outage(postgres_url):
        await eventually(lambda: any(line["event"] == "chore failed" for line in server.logs()))
        assert await server.stop() == 0
