from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.demo.github import StandIn
from bot.demo.github.webhooks import FakeDelivery
from tests.github.fixtures import connect


def yesterday():
    return datetime.now(UTC) - timedelta(days=1)


@pytest.mark.parametrize("enterprise", [False, True])
async def test_only_events_that_never_arrived_are_failed(enterprise):
    async with StandIn(enterprise=enterprise) as github, connect(github) as app:
        old, twice, mended, once = (github.events.ping() for _ in range(4))
        github.webhooks.deliveries += [
            FakeDelivery(old, 0, delivered_at=yesterday() - timedelta(hours=1)),
            FakeDelivery(twice, 0),
            FakeDelivery(mended, 503),
            FakeDelivery(mended, 202),
            *(FakeDelivery(github.events.ping(), 202) for _ in range(250)),
            last := FakeDelivery(twice, 503),
            FakeDelivery(once, 401),
        ]

        failed = await app.failed_deliveries(yesterday())

    assert [(each.guid, each.failures) for each in failed] == [(twice.guid, 2), (once.guid, 1)]
    assert failed[0].id == last.id


async def test_with_no_failures_the_search_is_one_call(github, app):
    github.webhooks.deliveries += [FakeDelivery(github.events.ping(), 202) for _ in range(250)]

    assert await app.failed_deliveries(yesterday()) == []
    assert len(github.requests) == 1


async def test_a_redelivery_comes_under_the_old_id(github, app):
    received = []

    async def webhook(request):
        received.append(request.headers["X-GitHub-Delivery"])
        return web.Response(status=202)

    event = github.events.ping()
    assert await github.deliver(event) == 0
    receiver = web.Application()
    receiver.router.add_post("/webhook", webhook)
    async with TestServer(receiver) as server:
        github.webhook_url = str(server.make_url("/webhook"))
        [failed] = await app.failed_deliveries(yesterday())
        await app.redeliver(failed.id)
        await github.until(lambda: len(github.webhooks.deliveries) == 2)

    assert received == [event.guid]
    assert await app.failed_deliveries(yesterday()) == []
