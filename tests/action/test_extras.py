"""Trends, issues and the model."""

import pytest

from bot.cli.action import act
from bot.demo.github import FakeEvent
from bot.github.quota import RESERVE
from bot.issues.results import RUNS_EXAMINED
from tests.action.site import reply_on, report_on
from tests.harness.jobs import HEADLINE, OTHER, failed, passed
from tests.harness.model import serving
from tests.issues.scenarios import Closing, Notes, push, skipped

SAID = "The order has no region"


@pytest.fixture
async def model(site):
    async with serving() as endpoint:
        site.variables |= endpoint.environment()
        yield endpoint


@pytest.fixture
def issues(site):
    site.configure("issues: true")
    site.permissions["issues"] = "write"
    return site.repo.issues.values()


async def test_a_schedule_writes_the_trends_without_its_own_runs(site):
    site.repo.run(site.repo.open_pull(), [failed()])
    site.repo.run("main", [failed("report", OTHER)], workflow="whyred", event="workflow_run")

    job = await site.handle(FakeEvent("schedule", {"schedule": "17 6 * * 1"}))

    assert (HEADLINE in job.summary, OTHER in job.summary) == (True, False)
    assert not any(call.is_write for call in job.calls)


@pytest.mark.parametrize("spare", [-50, 1, 2, 3, 4, 5, 6, 8, 12, 30])
async def test_trends_leave_the_reserve_and_promise_no_next_run(site, spare):
    for _ in range(20):
        site.repo.commit()
        site.repo.run("main", [failed()])
    job = site.job(FakeEvent("schedule", {"schedule": "17 6 * * 1"}))
    installation = site.github.tokens[job.environment["GITHUB_TOKEN"]].installation
    installation.quota = RESERVE + spare

    await act(job.environment, site.delays)

    assert installation.quota >= min(RESERVE, RESERVE + spare - 1)
    assert "calls of the hour are left" in job.summary
    untrue = ("Another run", "tries again", "rate limit", "No runs", "never red", "none failed")
    assert not [words for words in untrue if words in job.summary]


async def test_an_issue_is_opened_and_closed(site, issues):
    assert len((await site.run("main", passed())).calls) <= 4
    for _ in range(2):
        site.repo.commit()
        await site.run("main", failed())
    (issue,) = issues
    assert (HEADLINE in issue.body, issue.state) == (True, "open")

    site.repo.commit()
    await site.run("main", passed())
    assert issue.state == "closed"


async def test_an_issue_follows_runs_whose_events_github_dropped(site, issues):
    for job, state in ((failed(), "open"), (passed(), "closed")):
        site.repo.commit()
        site.repo.run("main", [job])
        await site.run("main", passed("docs"), workflow="Docs")

        assert [issue.state for issue in issues] == [state]


@pytest.mark.usefixtures("issues")
class TestIssuesInTheAction(Closing, Notes):
    pass


async def test_an_issue_that_waits_for_a_job_costs_no_log_and_few_calls(site, issues):
    await push(site, failed())
    for _ in range(30):
        site.repo.run("main", [skipped(), passed("docs")])
    site.repo.commit()

    first = await site.run("main", skipped(), passed("docs"))
    other = await site.run("main", passed("docs"), workflow="Docs")

    assert not [call for call in first.calls if call.path.endswith("/logs")]
    assert sum(call.path.endswith("/jobs") for call in first.calls) <= RUNS_EXAMINED + 1
    assert len(other.calls) <= 4


async def test_issues_name_their_permission(site, issues):
    del site.permissions["issues"]

    job = await site.run("main", failed())

    assert "lacks `issues: write`" in job.summary
    assert HEADLINE in job.summary


async def test_the_model_is_asked_on_command_and_only_with_consent(site, model):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    await site.say(pull, "/whyred explain")
    assert ("has not allowed" in reply_on(pull), model.requests) == (True, [])

    site.configure("explain: command")
    await site.say(pull, "/whyred explain")
    assert SAID in reply_on(pull)
    assert SAID in report_on(pull)


async def test_the_model_adds_to_the_report_with_one_call(site, model):
    site.configure("explain: always")
    pull = site.repo.open_pull()

    await site.run(pull, failed())

    assert SAID in report_on(pull)
    assert len(model.requests) == 1


async def test_a_wrong_model_setting_is_named_and_the_report_is_written(site, capsys):
    site.variables["EXPLAIN_URL"] = "localhost"
    pull = site.repo.open_pull()

    await site.run(pull, failed())

    assert "EXPLAIN_URL must look like" in capsys.readouterr().out
    assert HEADLINE in report_on(pull)
