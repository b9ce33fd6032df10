"""The cache, the rate limit, and what was not read."""

from dataclasses import replace

import pytest

from bot.demo.github.objects import FakeToken
from bot.trends import budget
from tests.harness.jobs import HEADLINE, OTHER, failed, many_errors, passed, unclear


def limit_calls(past, calls):
    """Give the token a rate limit with so many calls left, and return what counts them."""
    installation = past.repo.installation
    past.github.tokens[past.token] = FakeToken(installation, installation.permissions)
    installation.quota = calls
    return installation


def calls_about_jobs(past):
    return [call.path for call in past.github.requests if "/jobs" in call.path]


async def test_a_second_run_reads_only_new_jobs(past):
    run = past.push(9, failed())
    first = await past.trends()
    past.github.requests.clear()
    assert (await past.trends()).causes == first.causes
    assert not calls_about_jobs(past)
    past.rerun(8, run, failed())
    past.push(7, failed(error=OTHER))
    assert ((await past.trends()).minutes_lost, past.downloads()) == (30, 2)


async def test_a_damaged_cache_is_made_again(past):
    past.push(9, failed())
    first = await past.trends()
    for path in past.cache.rglob("*.json"):
        path.write_bytes(b"\xff{")
    assert ((await past.trends()).causes, past.downloads()) == (first.causes, 2)


async def test_a_cache_that_cannot_be_written_is_only_a_note(past):
    past.push(9, failed())
    past.cache.write_text("a file")
    trends = await past.trends()
    assert trends.causes
    assert "cache could not be written" in trends.not_read[0]


async def test_it_stops_short_of_the_rate_limit_and_goes_on_later(past):
    for hours in range(40, 0, -1):
        past.push(hours, failed())
    installation = limit_calls(past, budget.RESERVE + 40)
    trends = await past.trends()
    assert installation.quota > budget.RESERVE - 30
    assert 0 < trends.causes[0].runs < trends.failed_runs == 40
    assert "calls of the hour are left" in trends.not_read[0]
    installation.quota = 1000
    trends = await past.trends()
    assert (trends.causes[0].runs, trends.not_read, past.downloads()) == (40, (), 40)


async def test_an_expired_log_is_told_and_not_asked_for_again(past):
    past.push(9, replace(failed(), log_expired=True))
    for _ in range(2):
        trends = await past.trends()
        assert "1 failed job" in trends.not_read[0]
    assert (trends.minutes_lost, past.downloads()) == (10, 1)


async def test_a_run_that_github_fails_to_give_is_told_and_read_next_time(past):
    run = past.push(9, failed())
    past.push(8, failed(error=OTHER))
    past.github.faults.add("error", "GET", f"/runs/{run.id}/")
    trends = await past.trends()
    assert len(trends.causes) == 1
    assert "1 failed or repeated run" in trends.not_read[0]
    assert len((await past.trends()).causes) == 2


async def test_it_lists_past_the_thousand_runs_at_which_a_filter_ends(past):
    past.push(300, failed())
    for _ in range(1_050):
        past.run(5, "main", passed())
    reports = []
    trends = await past.trends(progress=lambda *numbers: reports.append(numbers))
    assert (trends.runs, len(trends.causes)) == (1_051, 1)
    assert reports[-1][0] == reports[-1][1]


async def test_a_partial_rerun_downloads_no_log_that_the_cache_has_read(past):
    run = past.push(9, failed("lint"), failed("test", OTHER))
    await past.trends()
    past.rerun(8, run, passed("test"))
    trends = await past.trends()
    assert (trends.minutes_lost, past.downloads()) == (20, 2)
    retried = {cause.message: cause.passed_on_retry for cause in trends.causes}
    assert retried == {HEADLINE: 0, OTHER: 1}
    past.github.requests.clear()
    assert ((await past.trends()).causes, calls_about_jobs(past)) == (trends.causes, [])


async def test_it_stops_within_runs_of_many_jobs_and_reads_no_log_twice(past):
    for hours in range(4, 0, -1):
        past.push(hours, *many_errors(15))
    installation = limit_calls(past, budget.RESERVE + 55)
    trends = await past.trends()
    assert installation.quota >= budget.RESERVE
    assert 0 < past.downloads() < 60
    assert (trends.is_partial, trends.minutes_lost) == (True, 600)
    assert sum(cause.runs for cause in trends.causes) == past.downloads()
    installation.quota = 1000
    trends = await past.trends()
    assert (trends.not_read, past.downloads()) == ((), 60)


@pytest.mark.parametrize(("hours_ago", "downloads"), [(0.5, 2), (2, 1)])
async def test_a_missing_log_is_asked_for_again_within_an_hour(past, hours_ago, downloads):
    past.push(hours_ago, replace(failed(), log=None))
    for _ in range(2):
        assert (await past.trends()).not_read == ("GitHub has no log: 1 failed job.",)
    assert past.downloads() == downloads


async def test_only_the_log_that_failed_to_download_is_asked_for_again(past):
    run = past.push(9, failed("lint"), failed("test", OTHER))
    past.github.faults.add("error", "GET", f"/jobs/{run.job('lint').id}/logs")
    assert "could not be downloaded" in (await past.trends()).not_read[0]
    trends = await past.trends()
    assert (len(trends.causes), trends.not_read, past.downloads()) == (2, (), 3)


async def test_an_attempt_that_waited_for_approval_is_read_once(past):
    run = past.run(9, past.repo.open_pull(), conclusion="action_required")
    past.rerun(8, run, passed())
    assert (await past.trends()).failed_runs == 0
    past.github.requests.clear()
    assert ((await past.trends()).failed_runs, calls_about_jobs(past)) == (0, [])


async def test_a_forgotten_attempt_counts_but_shows_no_findings(past):
    run = past.push(9, failed("lint"), failed("test"))
    past.rerun(8, run, failed("test", OTHER))
    asked = []

    async def is_forgotten(attempt):
        asked.append(attempt.attempt)
        return attempt.attempt == 1

    trends = await past.trends(is_forgotten=is_forgotten)
    assert [cause.message for cause in trends.causes] == [OTHER]
    assert trends.not_read == ("A writer had the findings deleted: 2 failed jobs.",)
    assert (trends.minutes_lost, past.downloads(), asked) == (30, 1, [1, 2])


async def test_the_cache_holds_the_causes_and_nothing_else_from_the_logs(past):
    past.push(9, failed(), unclear("deploy"))
    await past.trends()
    [path] = past.cache.rglob("*.json")
    cached = path.read_text("utf-8")
    assert HEADLINE in cached
    for log_text in ("look_up(order)", "rate_for", "python -m shop", "orders", "exit code"):
        assert log_text not in cached
