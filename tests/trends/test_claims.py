"""Every format says only what was seen."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.github import action_payloads
from bot.trends import render_html, render_json, render_markdown, render_text
from tests.harness.jobs import HEADLINE, SUPERSEDED, TIMED_OUT, cancelled, failed, passed

DAY = 24


def formats(trends):
    page = re.sub(r"<[^>]+>", "", render_html(trends).partition("<body>")[2])
    return render_text(trends), render_markdown(trends).replace("\\", ""), page


def everywhere(trends, words):
    return all(words in text for text in formats(trends))


def nowhere(trends, words):
    return not any(words.lower() in text.lower() for text in formats(trends))


def bury(past):
    """So many runs that the listing ends before it reaches anything older."""
    pull = past.repo.open_pull()
    for _ in range(60):
        past.run(15 * DAY, pull, passed(), workflow="Other")


async def test_never_red_is_said_when_it_was_seen(past):
    past.push(40 * DAY, failed())
    past.push(30 * DAY, passed())
    past.push(5, passed())
    trends = await past.trends()
    assert (everywhere(trends, "was never red"), trends.not_read) == (True, ())


@pytest.mark.parametrize("event", ["push", "schedule"])
@pytest.mark.parametrize("since_then", ["nothing", "a pull request", "cancelled", "other event"])
async def test_a_workflow_that_broke_before_the_period_is_red(past, event, since_then):
    past.push(40 * DAY, failed(), workflow="Release", event=event)
    bury(past)
    past.push(5, passed())
    if since_then == "a pull request":
        past.run(5, past.repo.open_pull(), passed(), workflow="Release")
    elif since_then == "cancelled":
        for hours in (*[20 * DAY] * 15, 5):
            past.push(hours, cancelled("test", SUPERSEDED), workflow="Release", event=event)
    elif since_then == "other event":
        other = "push" if event == "schedule" else "schedule"
        for _ in range(120):
            past.run(20 * DAY, "main", passed(), workflow="Release", event=other)

    trends = await past.trends()

    assert everywhere(trends, "14 d (100% of the time), and is red now")
    assert everywhere(trends, HEADLINE)
    assert (trends.failed_runs, trends.causes) == (0, ())


async def test_so_is_one_that_timed_out_before_it(past):
    past.push(40 * DAY, passed())
    past.push(30 * DAY, cancelled("test", TIMED_OUT))
    assert everywhere(await past.trends(), "is red now")


async def test_what_the_config_skips_was_not_red_before_the_period_either(past):
    past.repo.commit({".github/whyred.yml": "skip: {jobs: [canary], workflows: [Stale]}"})
    past.push(40 * DAY, passed())
    past.push(30 * DAY, passed(), failed("canary"))
    past.push(30 * DAY, failed(), workflow="Stale")
    past.push(30 * DAY, failed(), workflow="whyred")
    assert everywhere(await past.trends(besides="whyred"), "was never red")


@pytest.mark.parametrize("fate", ["deleted", "disabled"])
async def test_a_workflow_that_is_gone_is_not_red_now(past, monkeypatch, fate):
    past.push(40 * DAY, failed(), workflow="Old")
    past.push(50, failed(), workflow="Recent")
    past.push(40, failed(), workflow="Recent")
    if fate == "deleted":
        past.repo.workflows.clear()
    else:
        active = action_payloads.workflow
        disabled = {"state": "disabled_manually"}
        monkeypatch.setattr(action_payloads, "workflow", lambda run: active(run) | disabled)
    trends = await past.trends()
    assert (trends.red_seconds, nowhere(trends, "red now")) == (10 * 3600, True)


@pytest.mark.parametrize("path", [r"/workflows/\d+/runs", "/workflows$"])
@pytest.mark.parametrize("status", [502, 403])
async def test_a_look_back_that_fails_is_told(past, path, status):
    past.push(40 * DAY, failed(), workflow="Release")
    bury(past)
    past.push(5, passed())
    past.github.faults.add("error", "GET", path, times=None, status=status)

    trends = await past.trends()

    assert "before the period" in " ".join(trends.not_read)
    assert everywhere(trends, "was not red in the runs that were read")
    assert nowhere(trends, "never red")
    assert json.loads(render_json(trends))["red_is_partial"]


async def test_only_a_workflow_whose_past_is_known_is_called_never_red(past):
    past.push(9, failed())
    past.push(9, passed(), workflow="Lint")
    docs = past.push(9, passed(), workflow="Docs")
    past.github.faults.add("error", "GET", f"/workflows/{docs.workflow_id}/runs", times=None)
    trends = await past.trends()
    assert "Never red: Lint." in render_html(trends)
    assert everywhere(trends, "was red for at least 8 h")


@pytest.mark.parametrize("retention", [3, 90])
async def test_the_period_begins_at_the_oldest_run_that_github_has_kept(past, retention):
    for days in range(2 * retention, 0, -1):
        past.push(days * DAY - 1, failed() if days > retention else passed())
    past.delete_runs_before(retention * DAY)

    trends = await past.trends(days=2 * retention)

    assert trends.since == past.ago(retention * DAY - 1)
    assert everywhere(trends, "deleted")
    assert nowhere(trends, "never red")


async def test_a_period_past_the_usual_retention_is_not_taken_for_whole(past):
    past.push(200 * DAY, failed(), workflow="Release")
    past.push(5, passed())
    past.delete_runs_before(90 * DAY)
    trends = await past.trends(days=365)
    assert everywhere(trends, "GitHub lists no run before")
    assert nowhere(trends, "never red")


async def test_runs_that_were_deleted_among_the_others_are_counted(past):
    runs = [past.push(hours, job) for hours, job in enumerate([passed(), failed(), passed()], 1)]
    del past.repo.runs[runs[1].id]
    trends = await past.trends()
    assert everywhere(trends, "1 run that GitHub has deleted")
    assert nowhere(trends, "none failed")


async def test_a_long_period_has_its_years(past):
    past.push(500 * DAY, passed())
    past.push(390 * DAY, failed())
    past.push(25 * DAY, failed())
    trends = await past.trends(days=400)
    for day in (trends.since, trends.until, past.ago(390 * DAY) + timedelta(minutes=10)):
        assert everywhere(trends, f"{day.day} {day:%b %Y}")
    for text in formats(trends):
        assert not re.search(r"\d [A-Z][a-z]{2}\b(?! \d{4})", text)


async def test_a_short_period_over_new_year_names_both_years(past):
    found = await past.trends()
    until = found.until.replace(year=2030, month=1, day=5)
    trends = replace(found, since=until - timedelta(14), until=until)
    assert everywhere(trends, "22 Dec 2029 to 5 Jan 2030")


async def test_runs_without_a_result_are_not_called_no_runs_or_never_red(past):
    past.push(9, cancelled("test", SUPERSEDED))
    trends = await past.trends()
    assert all(nowhere(trends, words) for words in ("no runs", "never red"))


async def test_totals_that_lack_runs_are_lower_bounds(past):
    past.push(9, cancelled("test", TIMED_OUT))
    past.push(8, passed())
    past.github.faults.add("error", "GET", "/jobs$", times=None)
    trends = await past.trends()
    assert all(nowhere(trends, words) for words in ("none failed", "never red"))

    past.push(7, failed())
    assert everywhere(await past.trends(), "t least 0 runner minutes")


async def test_nearly_always_is_not_always(past):
    past.push(15 * DAY, failed())
    past.push(1, passed())
    assert everywhere(await past.trends(), "99% of the time")


async def test_a_spell_bears_no_later_commits_message(past):
    past.push(9, replace(failed(), log_expired=True))
    past.push(8, failed())
    assert [spell.message for spell in (await past.trends()).lanes[0].spells] == [""]


async def test_the_timeline_is_not_green_before_the_first_result(past):
    past.push(7 * DAY, passed(), minutes=0)
    past.push(9, failed())
    green = re.search(r'<rect class="passed" x="([\d.]+)%"', render_html(await past.trends()))
    assert round(float(green[1])) == 50
