"""The stand-in refuses what GitHub refuses. Otherwise the tests that use it would prove little."""

import time

import httpx
import jwt
import pytest

from bot import github as gh
from bot.demo.github import FakeJob, StandIn
from bot.demo.github.faults import Faults
from tests.github.fixtures import client_for, connect

NOTE = gh.Annotation(path="a.py", message="m")


@pytest.fixture
async def http(github):
    async with httpx.AsyncClient(base_url=github.api_url, timeout=30) as http:
        yield http


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    ("issuer", "issued", "ends", "status"),
    [
        (4242, -60, 500, 200),
        (1, -60, 500, 404),
        (4242, 300, 500, 401),
        (4242, -60, 900, 401),
        (4242, -60, -1, 401),
    ],
)
async def test_a_jwt_is_checked(github, http, issuer, issued, ends, status):
    now = int(time.time())
    claims = {"iss": str(issuer), "iat": now + issued, "exp": now + ends}

    answer = await http.get("/app", headers=bearing(jwt.encode(claims, github.app.key, "RS256")))

    assert answer.status_code == status


async def test_each_kind_of_token_opens_only_its_own_doors(github, repo, http):
    repo.open_pull()
    person = bearing(github.user_token())
    comments = "/repos/octo/shop/issues/1/comments"

    assert (await http.get("/app", headers=person)).status_code == 401
    assert (await http.get(comments, headers=bearing("made-up"))).status_code == 401
    assert (await http.post(comments, json={"body": "x"}, headers=person)).status_code == 403


async def test_storage_wants_its_signature_and_nothing_else(github, repo, http):
    job = repo.run("main", [FakeJob("test", log="text")]).job("test")
    person = bearing(github.user_token())
    redirect = await http.get(f"/repos/octo/shop/actions/jobs/{job.id}/logs", headers=person)
    link = redirect.headers["Location"]

    assert redirect.status_code == 302 and not link.startswith(f"{github.url}/")
    assert (await http.get(link, headers=person)).status_code == 401
    assert (await http.get(link + "0")).status_code == 403
    assert (await http.get(link)).text == "text"


async def test_pages_hold_thirty_by_default_and_a_hundred_at_most(repo, http):
    pull = repo.open_pull()
    for number in range(150):
        pull.comment("alice", str(number))
    comments = "/repos/octo/shop/issues/1/comments"

    first, widest = await http.get(comments), await http.get(comments, params={"per_page": 500})
    last = await http.get(widest.links["next"]["url"])

    assert [len(page.json()) for page in (first, widest, last)] == [30, 100, 50]
    assert "next" not in last.links


async def test_enterprise_server_refuses_the_newer_version():
    async with StandIn(enterprise=True) as github, httpx.AsyncClient(timeout=30) as http:
        answer = await http.get(
            github.repository().url, headers={"X-GitHub-Api-Version": "2026-03-10"}
        )

    assert answer.status_code == 400


@pytest.mark.parametrize(
    "excess",
    [
        {"summary": "é" * 32_768},
        {"text": "x" * 65_536},
        {"annotations": (NOTE,) * 51},
        {"annotations": (NOTE.model_copy(update={"title": "x" * 256}),)},
        {"annotations": (NOTE.model_copy(update={"start_line": 0}),)},
        {"annotations": (NOTE.model_copy(update={"level": "error"}),)},
    ],
)
async def test_a_check_run_past_a_limit_is_refused_whole(repo, repository, excess):
    fits = {"title": "t", "summary": "x" * 65_535, "annotations": (NOTE,) * 50}
    check = await repository.create_check_run("whyred", repo.commit(), gh.CheckOutput(**fits))

    with pytest.raises(gh.Rejected):
        await repository.update_check_run(check.id, gh.CheckOutput(**fits | excess))
    assert len(repo.check_runs[0].annotations) == 50


async def test_a_check_run_needs_a_commit_and_short_buttons(repo, repository):
    output = gh.CheckOutput(title="t", summary="s")
    wide = gh.Button(label="x" * 21, description="d", identifier="i")

    with pytest.raises(gh.Rejected):
        await repository.create_check_run("whyred", "0" * 40, output)
    with pytest.raises(gh.Rejected):
        await repository.create_check_run("whyred", repo.commit(), output, buttons=[wide])


async def test_a_permission_that_is_not_granted_is_enforced(repo, repository):
    repo.open_pull()
    repo.installation.permissions["pull_requests"] = "read"

    assert await repository.comments(1) == []
    with pytest.raises(gh.Forbidden):
        await repository.create_comment(1, "hello")


async def test_unpaced_writes_meet_the_content_limit(github, repo):
    comment = repo.open_pull().comment("alice", "hello")
    repo.installation.writes.extend([time.time()] * 80)

    async with connect(github) as app:
        with pytest.raises(gh.RateLimited) as raised:
            await client_for(app, repo).react(comment.id, "eyes")
    assert (raised.value.status, comment.reactions) == (403, [])


def test_random_faults_repeat_with_their_seed():
    def kinds(seed):
        faults = Faults()
        faults.randomly(seed=seed, rate=0.3)
        drawn = (faults.draw("GET", "/", installation=True) for _ in range(200))
        return [fault and fault.kind for fault in drawn]

    assert kinds(1) == kinds(1) != kinds(2)
    assert set(kinds(1)) == {
        None,
        "error",
        "hang",
        "slow",
        "lost",
        "lost_error",
        "primary",
        "secondary",
        "expired",
    }
