"""What POST /webhook answers, from the real server."""

import asyncio
import gzip
import io
import json
from pathlib import Path

import aiohttp
import pytest
import pytest_asyncio

from bot.demo.github import FakeEvent, StandIn
from bot.server.web.webhook import MAX_BODY_BYTES
from tests.failing import fail_a_pull, reports, server_for

pytestmark = pytest.mark.asyncio(loop_scope="module")
PAYLOADS = Path(__file__).parents[3] / "shared" / "payloads"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def github():
    async with StandIn() as github:
        yield github


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def server(github, tmp_path_factory):
    async with server_for(github, tmp_path_factory.mktemp("server"), LOG_LEVEL="debug") as server:
        github.webhook_url = server.webhook_url
        yield server


@pytest.fixture
def post(github, server):
    async def post(body, name="workflow_run", *, chunked=None, secret=None, **changes):
        event = FakeEvent(name, {})
        event.body = body
        headers = event.headers(secret or github.app.webhook_secret)
        headers |= {header.replace("_", "-"): value for header, value in changes.items()}
        headers = {header: value for header, value in headers.items() if value is not None}
        options = {"data": io.BytesIO(body), "headers": headers, "chunked": chunked}
        async with aiohttp.request("POST", server.webhook_url, **options) as answer:
            return answer.status, await answer.text()

    return post


async def calls_during(github, server, sending):
    await server.idle()
    before = len(github.requests)
    answer = await sending
    await server.idle()
    return answer, github.requests[before:]


async def test_a_failed_run_is_accepted_once_and_a_repeat_does_nothing(github, server):
    pull, event = fail_a_pull(github)
    assert await asyncio.gather(*(github.deliver(event) for _ in range(5))) == [202] * 5
    assert await calls_during(github, server, github.deliver(event)) == (202, [])
    assert reports(pull)
    ours = [line for line in server.logs() if line["delivery"] == event.guid]
    assert [line["event"] for line in ours].count("delivery accepted") == 1
    assert {(line["repository"], line["run"]) for line in ours} == {
        (pull.repo.full_name, event.payload["workflow_run"]["id"])
    }
    assert {line.get("task") for line in ours} >= {"analyse", "comment", "check"}


@pytest.mark.parametrize(
    "change",
    [
        {"secret": "another"},
        {"X_Hub_Signature_256": None},
        {"X_Hub_Signature_256": ""},
        {"X_Hub_Signature_256": "sha1=" + "0" * 40},
        {"X_Hub_Signature_256": "sha256=" + "é" * 64},
    ],
)
async def test_without_the_right_signature_nothing_is_parsed_or_done(github, server, post, change):
    _, event = fail_a_pull(github)
    for body in (event.body, b"not JSON"):
        (status, _), calls = await calls_during(github, server, post(body, **change))
        assert (status, calls) == (401, [])


async def test_a_refused_delivery_does_not_use_up_its_id(github, server, post):
    pull, event = fail_a_pull(github)
    assert (await post(event.body, secret="another", X_GitHub_Delivery=event.guid))[0] == 401
    assert await github.deliver(event) == 202
    await server.idle()
    assert reports(pull)


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff\xfe\xfd", b"payload=%7B%7D", b"[" * 100_000],
    ids=range(7),
)
async def test_a_body_that_is_no_json_object_is_a_400(post, body):
    status, text = await post(body)
    assert status == 400
    assert "JSON" in text


async def test_a_compressed_body_is_not_inflated(post):
    assert (await post(gzip.compress(b"{}"), Content_Encoding="gzip"))[0] == 400


async def test_a_payload_that_lacks_a_field_is_a_400_that_names_it(github, post):
    _, event = fail_a_pull(github)
    del event.payload["workflow_run"]["id"]
    status, text = await post(event.body)
    assert status == 400
    assert "workflow_run.id" in text


@pytest.mark.parametrize(
    "change",
    [{"X_GitHub_Event": None}, {"X_GitHub_Delivery": None}, {"X_GitHub_Delivery": "x" * 500}],
)
async def test_the_headers_that_github_sends_are_required(github, post, change):
    assert (await post(fail_a_pull(github)[1].body, **change))[0] == 400


@pytest.mark.parametrize("chunked", [None, True])
async def test_the_limit_is_25_mb(post, chunked):
    largest = b"{}".ljust(MAX_BODY_BYTES)
    assert (await post(largest, "push", chunked=chunked))[0] == 200
    assert (await post(largest + b" ", "push", chunked=chunked))[0] == 413


async def test_large_bodies_wait_their_turn(post):
    answers = await asyncio.gather(*(post(b"{}".ljust(2 << 20), "push") for _ in range(6)))
    assert answers == [(200, "ignored\n")] * 6


async def test_events_of_no_interest_cost_no_call(github, server):
    pull, _ = fail_a_pull(github)
    run = pull.repo.run(pull, workflow="Other")
    for event in (
        github.events.ping(),
        github.events.workflow_run(run, "requested"),
        github.events.pull_request(pull, "labeled"),
        github.events.issue_comment(pull.comment("alice", "thanks")),
        FakeEvent("invented_next_year", {"action": ["?"]}),
    ):
        assert await calls_during(github, server, github.deliver(event)) == (200, [])


async def test_metrics_cover_the_queue_the_comments_and_the_quota(github, server):
    before = await server.metrics()
    pull, event = fail_a_pull(github)
    await github.deliver(event)
    await server.idle()
    after = await server.metrics()

    def growth(prefix):
        return sum(
            value - before.get(name, 0) for name, value in after.items() if name.startswith(prefix)
        )

    assert growth('whyred_deliveries_total{outcome="accepted"}') == 1
    assert growth("whyred_time_to_comment_seconds_count") == 1
    assert growth("whyred_diagnoses_total") == 1
    assert 0 < after["whyred_github_quota_remaining"] < 5000
    assert [name for name in after if f'"{pull.repo.installation.id}"' in name] == []
    assert after["whyred_queue_age_seconds"] == after['whyred_queue_depth{state="waiting"}'] == 0


async def test_even_at_debug_the_logs_are_json_with_no_secret_or_log_text(github, server):
    pull, event = fail_a_pull(github, key="only-in-the-job-log")
    github.faults.add("cut")
    github.faults.add("error", "POST", "/comments$")
    await github.deliver(event)
    await github.until(lambda: pull.app_comments)
    text = server.log_text().rpartition("\n")[0]
    for line in text.splitlines():
        assert json.loads(line).keys() >= {
            "time",
            "level",
            "event",
            "delivery",
            "repository",
            "run",
        }
    for private in (
        "only-in-the-job-log",
        "sig=",
        "BEGIN",
        github.app.webhook_secret,
        *github.tokens,
    ):
        assert private not in text


@pytest.mark.skipif(not PAYLOADS.is_dir(), reason="needs the real payloads in ../shared/payloads")
async def test_real_payloads_are_accepted(post):
    for path in sorted(PAYLOADS.glob("*.json")):
        assert (await post(path.read_bytes(), path.name.partition(".")[0]))[0] in (200, 202), (
            path.name
        )
