"""The API can be behind its own webhook, and can pass over a filter."""

import pytest

from tests.harness.jobs import HEADLINE, OTHER, failed, passed, running
from tests.harness.project import ON_SERVER, WRITER, reply_on, report_on

pytestmark = ON_SERVER


async def reported(shop, pull):
    await shop.skip_delays()
    assert HEADLINE in report_on(pull).body


@pytest.mark.parametrize("path", [r"runs/\d+(/attempts/1)?$", "logs$"], ids=["run", "log"])
async def test_what_is_not_there_yet_is_asked_for_later(shop, path):
    pull = shop.open_pull()
    shop.github.faults.add(
        "error", "GET", f"{shop.repo.full_name}/.*{path}", times=None, status=404
    )
    await shop.run(pull, failed())
    shop.github.faults.clear()

    await reported(shop, pull)


@pytest.mark.parametrize("listed", [[], [running()], [failed("docs", OTHER), running()]])
async def test_jobs_that_are_listed_late_are_reported(shop, listed):
    pull = shop.open_pull()
    run = await shop.run(pull, *listed, conclusion="failure")
    run.finish([failed()])

    await reported(shop, pull)
    assert "before any job started" not in report_on(pull).body


async def test_commands_act_on_a_run_that_the_listing_lacks(shop):
    shop.repo.installation.permissions["actions"] = "write"
    pull = shop.open_pull()
    path = f"{shop.repo.full_name}/actions/runs$"
    shop.github.faults.add("error", "GET", path, times=None, status=404)
    run = await shop.run(pull, failed())

    await shop.say(pull, "/whyred")
    assert len(shop.downloads()) == 2
    assert reply_on(pull) is None

    await shop.say(pull, "/whyred rerun", by=WRITER)
    assert run.rerun_requests == 1


async def test_a_job_whose_webhook_was_lost_is_not_said_to_have_passed(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed()])
    await shop.say(pull, "/whyred job test")

    assert "being analysed" in reply_on(pull).body
    assert HEADLINE in report_on(pull).body


async def test_ignored_filters_bring_in_nothing_of_others(shop):
    shop.repo.ignored_filters = {"head_sha", "head", "branch", "status", "app_id", "check_name"}
    shop.repo.run("main", [passed()])
    shop.repo.run("main", [running()])
    pull, other = shop.open_pull(), shop.open_pull(files={"other.txt": ""})
    shop.repo.run(other, [failed(error=OTHER)], workflow="Docs")
    await shop.run(pull, failed())

    body = report_on(pull).body
    assert "1 cause behind 1 failed job" in body
    assert "job passed on" in body
    assert "still running" not in body
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]
    assert report_on(other) is None
