"""A GitHub that is down, slow or not GitHub at all."""

import asyncio
import contextvars

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot import github as gh
from bot.demo.github import StandIn
from tests.github.fixtures import QUICK, client_for, connect, sent


async def ask(handler, times=1):
    """List pull requests from a loopback server that answers everything with `handler`."""
    app = web.Application()
    app.router.add_get("/{rest:.*}", handler)
    async with TestServer(app) as server:
        async with gh.TokenClient("token", str(server.make_url("")), patience=QUICK) as client:
            for _ in range(times):
                # As the queue does: a task that inherits nothing from the one that made the client.
                listing = client.repository("octo/shop").open_pulls()
                pulls = await asyncio.create_task(listing, context=contextvars.Context())
        return pulls


@pytest.mark.parametrize("kind", ["error", "lost"])
async def test_a_read_is_tried_a_few_times(github, repository, kind):
    github.faults.add(kind, "GET", times=2)
    assert await repository.open_pulls() == []

    github.faults.add(kind, "GET", times=None)
    with pytest.raises(gh.Unavailable):
        await repository.open_pulls()
    assert len(sent(github, "GET")) == 2 * QUICK.attempts


async def test_the_delay_between_attempts_doubles(github, repository, clock):
    github.faults.add("error", "GET", times=2)

    await repository.open_pulls()

    first, second = clock.sleeps
    assert 0.25 <= first <= 0.375 and 0.5 <= second <= 0.625


async def test_retries_do_not_multiply(github, repository):
    github.faults.add("error", times=None)

    with pytest.raises(gh.Unavailable):
        await repository.open_pulls()
    assert len(github.requests) == QUICK.attempts


async def test_silence_times_out_and_is_observed(github, repo, calls, transport):
    github.faults.add("hang", times=None)
    patience = gh.Patience(timeout=0.05, attempts=1)

    async with connect(
        github, patience=patience, transport=transport, observer=calls.append
    ) as app:
        with pytest.raises(gh.Unavailable, match="Timeout"):
            await client_for(app, repo).open_pulls()
    assert [call.status for call in calls] == [None]


async def test_a_server_that_is_down_is_unavailable(transport):
    async with StandIn() as github:
        pass

    async with connect(github, transport=transport) as app:
        with pytest.raises(gh.Unavailable, match="GET /app: no answer"):
            await app.info()


async def test_the_observer_sees_templates_and_no_names(repo, repository, calls):
    await repository.permission("alice")

    assert calls[-1].route == "/repos/{owner}/{repo}/collaborators/{login}/permission"
    assert (calls[-1].installation_id, calls[-1].quota_left) == (repo.installation.id, 4999)


async def test_one_connection_serves_every_task():
    peers = set()

    async def handler(request):
        peers.add(request.transport.get_extra_info("peername"))
        return web.json_response([])

    await ask(handler, times=5)

    assert len(peers) == 1


@pytest.mark.parametrize("status", [200, 301])
async def test_links_and_redirects_to_another_origin_are_not_followed(github, status):
    elsewhere = f"{github.url}/repos/octo/shop/pulls"

    async def handler(request):
        headers = {"Link": f'<{elsewhere}>; rel="next"', "Location": elsewhere}
        return web.json_response([], status=status, headers=headers)

    with pytest.raises(gh.Rejected, match="leads away"):
        await ask(handler)
    assert github.requests == []


async def test_pages_that_lead_in_a_circle_end():
    async def handler(request):
        return web.json_response([{"number": 1}], headers={"Link": f'<{request.url}>; rel="next"'})

    assert len(await ask(handler)) == 1


@pytest.mark.parametrize(
    "text", ["<html>Unicorn!</html>", "{}", "null", '[{"number": "log text"}]']
)
async def test_an_answer_that_is_not_the_apis_is_unavailable(text):
    async def handler(request):
        return web.Response(text=text)

    with pytest.raises(gh.Unavailable) as raised:
        await ask(handler)
    assert "log text" not in str(raised.value)


async def test_githubs_message_is_cut_down_to_its_gist():
    token = "ghs_" + "a1" * 20

    async def handler(request):
        message = f"Refused {token} at https://s.example/?sig=1 \x1b[31m today\n\n'log text' is odd"
        return web.json_response({"message": message}, status=422)

    with pytest.raises(gh.Rejected) as raised:
        await ask(handler)
    assert raised.value.reason == "Refused at today"


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, {}),
        (
            422,
            {"message": "Validation Failed", "errors": [{"message": "was submitted too quickly"}]},
        ),
    ],
)
async def test_other_forms_of_a_secondary_limit(status, body):
    async def handler(request):
        return web.json_response(body, status=status)

    with pytest.raises(gh.RateLimited) as raised:
        await ask(handler)
    assert raised.value.seconds == pytest.approx(60)


async def test_a_reset_time_is_read_by_githubs_clock():
    async def handler(request):
        headers = {"Date": "Thu, 01 Jan 1970 00:01:40 GMT", "X-RateLimit-Reset": "400"}
        return web.json_response({}, status=403, headers=headers | {"X-RateLimit-Remaining": "0"})

    with pytest.raises(gh.RateLimited) as raised:
        await ask(handler)
    assert raised.value.seconds == pytest.approx(300)
