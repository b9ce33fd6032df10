"""The cache, the rate limit, and what was not read."""

from dataclasses import replace

from bot.demo.github.objects import Token
from bot.trends import budget
from tests.harness.jobs import OTHER, failed, passed


async def test_a_second_run_reads_only_new_jobs(past):
    run = past.push(9, failed())
    first = await past.trends()
    past.github.requests.clear()
    assert (await past.trends()).causes == first.causes
    assert not [call for call in past.github.requests if "/jobs" in call.path]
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
    installation = past.repo.installation
    past.github.tokens[past.token] = Token(installation, installation.permissions)
    installation.quota = budget.RESERVE + 40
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
    told = []
    trends = await past.trends(progress=lambda *numbers: told.append(numbers))
    assert (trends.runs, len(trends.causes)) == (1_051, 1)
    assert told[-1][0] == told[-1][1]
