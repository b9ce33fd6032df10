import pytest

from bot import github as gh
from bot.github.quota import Quota
from tests.github.fixtures import client_for, connect


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


@pytest.mark.parametrize(
    ("kind", "seconds"), [("primary", 900), ("secondary", 300), ("secondary_bare", 60)]
)
async def test_a_limited_installation_is_silent_while_others_go_on(
    github, app, repo, kind, seconds
):
    other = github.repository("other/repo")
    github.faults.add(kind, seconds=seconds)

    with pytest.raises(gh.RateLimited) as first:
        await client_for(app, repo).open_pulls()
    github.requests.clear()
    with pytest.raises(gh.RateLimited) as second:
        await client_for(app, github.repository("octo/sibling")).open_pulls()

    assert first.value.seconds == pytest.approx(seconds, abs=10)
    assert 0 < second.value.seconds <= first.value.seconds
    assert github.requests == []
    assert await client_for(app, other).open_pulls() == []


async def test_the_call_that_spends_the_quota_is_the_last(github, repo, repository, calls):
    repo.installation.quota = 1

    assert await repository.open_pulls() == []
    with pytest.raises(gh.RateLimited):
        await repository.open_pulls()
    assert [(call.status, call.quota_left) for call in calls] == [(201, None), (200, 0)]


async def test_writes_stop_short_of_githubs_limit(github, repo, repository):
    comment = repo.open_pull().comment("alice", "/whyred")

    with pytest.raises(gh.RateLimited, match="paced"):
        for _ in range(501):
            await repository.react(comment.id, "eyes")

    assert all(request.status < 400 for request in github.requests)
    assert len(await repository.comments(1)) == 1


async def test_replicas_divide_the_pace(github, repo):
    pull = repo.open_pull()
    async with connect(github, pace=gh.WritePace(per_hour=7)) as app:
        app.share_pace(3)
        with pytest.raises(gh.RateLimited):
            for _ in range(7):
                await client_for(app, repo).create_comment(1, "hello")

    assert len(pull.comments) == 2


@pytest.mark.parametrize("kind", ["primary", "secondary", "secondary_bare"])
async def test_a_limit_that_is_short_enough_is_waited_for(github, repo, clock, kind):
    github.faults.add(kind, seconds=60)

    async with connect(github, patience=clock.patience(longest_wait=90)) as app:
        assert await client_for(app, repo).open_pulls() == []

    assert clock.sleeps == [pytest.approx(60, abs=5)]


async def test_a_write_waits_for_its_slot(github, repo, clock):
    pull = repo.open_pull()
    pace = gh.WritePace(per_minute=1, longest_wait=60)

    async with connect(github, pace=pace, patience=clock.patience()) as app:
        for _ in range(2):
            await client_for(app, repo).create_comment(1, "hello")

    assert (len(pull.comments), clock.sleeps) == (2, [pytest.approx(60, abs=5)])


def test_a_near_turn_is_waited_for_and_a_far_one_is_refused():
    clock = Clock()
    quota = Quota(lambda: gh.WritePace(per_minute=2, per_hour=3), clock)

    assert [quota.book_write_slot(), quota.book_write_slot()] == [0, 0]
    with pytest.raises(gh.RateLimited) as minute:
        quota.book_write_slot()
    clock.now += 59
    assert quota.book_write_slot() == 1
    with pytest.raises(gh.RateLimited) as hour:
        quota.book_write_slot()
    clock.now += hour.value.seconds

    assert (minute.value.seconds, hour.value.seconds) == (60, 3541)
    assert quota.book_write_slot() == 0


def test_a_limit_with_no_time_given_grows_until_it_stays_away():
    clock = Clock()
    quota = Quota(gh.WritePace, clock)
    waits = []

    for pause in (0, 60, 120, 5000, 0):
        waits.append(quota.block(None))
        clock.now += pause

    assert waits == [60, 60, 120, 240, 60]
    clock.now += 60
    quota.raise_if_limited()


@pytest.mark.parametrize("status", [403, 429])
async def test_retry_after_may_be_a_date(github, repository, status):
    github.faults.add("dated", "GET", seconds=300, status=status)

    with pytest.raises(gh.RateLimited) as limit:
        await repository.open_pulls()

    assert limit.value.seconds == pytest.approx(300, abs=5)


async def test_an_outage_that_names_its_end_is_not_asked_about_before(github, repository):
    fault = github.faults.add("dated", "GET", times=None, seconds=300, status=503)

    with pytest.raises(gh.Unavailable) as outage:
        await repository.open_pulls()

    assert (fault.hits, outage.value.seconds) == (1, pytest.approx(300, abs=5))
