from contextlib import closing
from datetime import timedelta

import pytest

from bot.demo.github.webhooks import FakeDelivery
from bot.github import App, Patience, Unavailable
from bot.server import redelivery
from bot.server.metrics import Metrics
from bot.server.store import replicas
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from tests.failing import fail_a_pull, reports, server_for


@pytest.fixture
async def asked_for(github, tmp_path):
    """Do one round, and give the deliveries that it asked GitHub for."""
    with closing(Database(f"sqlite:///{tmp_path}/whyred.db")) as database:
        migrate(database)
        await database.run(replicas.claim_chore, redelivery.CHORE, 0)
        async with App(
            github.app.id, github.app.private_key, github.api_url, patience=Patience(attempts=1)
        ) as app:

            async def one_round():
                before = len(github.requests)
                await redelivery.redeliver_missed(app, database, Metrics())
                paths = [each.path for each in github.requests[before:] if each.method == "POST"]
                return [
                    each
                    for each in github.webhooks.deliveries
                    if any(f"/{each.id}/" in path for path in paths)
                ]

            yield one_round


def listed(github, status, event=None, hours_ago=0):
    delivery = FakeDelivery(event or github.events.ping(), status)
    delivery.delivered_at -= timedelta(hours=hours_ago)
    github.webhooks.deliveries.append(delivery)
    return delivery


async def test_what_failed_while_the_server_was_down_is_asked_for_at_start(github, tmp_path):
    pull, event = fail_a_pull(github)
    assert await github.deliver(event) == 0
    hold = github.faults.hold("GET", "/hook/deliveries")
    async with server_for(github, tmp_path, REDELIVERY_INTERVAL_SECONDS=3000) as server:
        github.webhook_url = server.webhook_url
        hold.release()
        await github.until(lambda: reports(pull))


async def test_only_what_never_arrived_and_could_is_asked_for(github, asked_for):
    down, unready, wrong_secret = (listed(github, status, hours_ago=48) for status in (0, 503, 401))
    listed(github, 202, listed(github, 502).event)
    for status in (202, 400, 413):
        listed(github, status)
    assert await asked_for() == [down, unready, wrong_secret]


async def test_a_backlog_is_worked_off_in_rounds_and_a_failed_round_loses_nothing(
    github, asked_for, monkeypatch
):
    monkeypatch.setattr(redelivery, "MOST_PER_ROUND", 2)
    missed = [listed(github, 0, hours_ago=hours) for hours in (9, 8, 7)]
    github.faults.add("error", "POST", "/attempts$")
    with pytest.raises(Unavailable):
        await asked_for()
    assert await asked_for() == missed[:2]
    for each in missed[:2]:
        listed(github, 202, each.event)
    assert await asked_for() == missed[2:]


async def test_while_nothing_gets_through_one_request_a_round_is_made(github, asked_for):
    missed = [listed(github, 0, hours_ago=5) for _ in range(4)]
    for _ in range(2):
        listed(github, 0, missed[0].event)
    assert len(await asked_for()) == 1
    listed(github, 202)
    assert {each.event for each in await asked_for()} == {each.event for each in missed}
