"""A forgotten secret stays away, though the Action has no database to delete it from."""

import asyncio
from datetime import timedelta

import pytest

from bot.action.saved import saved_in
from bot.demo.github import FakeEvent
from tests.action.site import comments_on, report_on
from tests.harness.jobs import HEADLINE, OTHER, failed, passed
from tests.harness.project import WRITER


@pytest.fixture
async def pull(site):
    """The failure is a push's, so it belongs to the commit when the pull request is gone."""
    pull = site.repo.open_pull()
    await site.run(pull, failed(), event="push")
    site.wait()
    return pull


def is_anywhere(site, pull, *jobs):
    checks = [
        (check.text, check.summary, saved_in(check.summary)) for check in site.repo.check_runs
    ]
    marks = [check.annotations for check in site.repo.checks_at(pull.head_sha)]
    outputs = [(job.summary, job.outputs) for job in jobs]
    return HEADLINE in repr([[comment.body for comment in pull.comments], checks, marks, outputs])


def close(site, pull, command):
    pull.close()


def refuse_the_look_up(site, pull, command):
    site.github.faults.add("error", "GET", "/permission$", times=None, status=403)


def delete_the_command(site, pull, command):
    command.delete()


def dismiss_the_writer(site, pull, command):
    del site.repo.collaborators[WRITER]


def change_the_config(site, pull, command):
    command.delete()
    site.configure("redact: [other]")


def open_another(site, pull, command):
    pull.close()
    site.repo.open_pull(branch=pull.branch)


@pytest.mark.parametrize(
    "then",
    [
        close,
        refuse_the_look_up,
        delete_the_command,
        dismiss_the_writer,
        change_the_config,
        open_another,
    ],
)
async def test_it_stays_away_from_later_runs_on_the_commit(site, pull, then):
    assert is_anywhere(site, pull)
    await site.say(pull, "/whyred forget", by=WRITER)
    site.wait()
    then(site, pull, next(comment for comment in pull.comments if comment.author == WRITER))

    green = await site.run(pull, passed("docs"), workflow="Docs", event="push")
    red = await site.run(pull, failed("lint", OTHER), workflow="Lint", event="push")
    later = await site.run(pull, failed("types", OTHER), workflow="Types", event="push")

    assert not is_anywhere(site, pull, green, red, later)
    assert green.outputs["verdict"] == "failed"
    assert OTHER in red.summary


@pytest.mark.parametrize("then", [close, refuse_the_look_up])
async def test_the_command_alone_is_enough_without_a_check_run(site, then):
    site.permissions["checks"] = "read"
    pull = site.repo.open_pull()
    await site.run(pull, failed(), event="push")
    site.wait()
    await site.say(pull, "/whyred forget", by=WRITER)
    then(site, pull, None)

    assert not is_anywhere(
        site, pull, await site.run(pull, passed("docs"), workflow="Docs", event="push")
    )


@pytest.mark.parametrize(("state", "branch"), [("open", ""), ("closed", ""), ("open", "-copy")])
async def test_it_reaches_another_pull_request_with_the_commit(site, pull, state, branch):
    pull.state = state
    site.repo.branches |= {pull.branch + branch: pull.head, "stable": site.repo.branches["main"]}
    second = site.repo.open_pull(branch=pull.branch + branch, base="stable")

    await site.say(second, "/whyred forget", by=WRITER)
    assert not is_anywhere(site, pull)

    assert not is_anywhere(site, pull, await site.run(pull, passed("docs"), workflow="Docs"))


async def test_it_is_done_though_the_other_pull_requests_cannot_be_listed(site, pull):
    site.github.faults.add("error", "GET", "/pulls$", times=None)

    await site.say(pull, "/whyred forget", by=WRITER)

    assert not is_anywhere(site, pull)


async def test_it_stays_away_from_another_branch_with_the_commit(site, pull):
    pull.comment(WRITER, "/whyred forget")
    site.repo.branches["copy"] = pull.head
    pull.push()

    job = await site.run("copy", passed("docs"), workflow="Docs")

    assert HEADLINE not in job.summary + site.check(site.repo.branches["copy"].sha).text


@pytest.mark.parametrize("status", [403, 404, 422])
async def test_it_is_obeyed_when_github_will_not_say_who_asked(site, pull, status):
    site.github.faults.add("error", "GET", "/permission$", times=None, status=status)

    await site.say(pull, "/whyred mute", by=WRITER)
    assert HEADLINE in report_on(pull)
    await site.say(pull, "/whyred forget", by=WRITER)
    assert not is_anywhere(site, pull)


async def test_it_is_obeyed_by_a_run_that_comes_before_the_commands_own(site, pull):
    pull.comment(WRITER, "/whyred forget")

    assert not is_anywhere(site, pull, await site.run(pull, passed("docs"), workflow="Docs"))


async def test_a_run_that_writes_at_the_same_moment_takes_it_down_again(site, github):
    pull = site.repo.open_pull()
    hold = github.faults.hold("POST", "/check-runs$")
    slow = asyncio.ensure_future(site.run(pull, failed()))
    await hold.reached.wait()
    await site.say(pull, "/whyred forget", by=WRITER)
    hold.release()

    assert not is_anywhere(site, pull, await slow)
    assert comments_on(pull) == []


async def test_a_new_redact_pattern_reaches_what_was_saved(site, pull):
    site.configure("redact: [region]")

    job = await site.run(pull, passed("docs"), workflow="Docs")

    check = site.check(pull.head_sha)
    shown = [
        report_on(pull),
        job.summary,
        job.whole_report,
        check.text,
        repr(saved_in(check.summary)),
    ]
    assert all("KeyError" in text and "region" not in text for text in shown)


@pytest.mark.parametrize("event", ["merge_group", "pull_request_target", "pull_request"])
@pytest.mark.parametrize("is_renamed", [False, True])
async def test_it_reaches_the_check_runs_of_other_commits(site, event, is_renamed):
    pull = site.repo.open_pull()
    base = {"head_sha": pull.base_sha} if event == "pull_request_target" else {}
    await site.run(pull, failed(), event=event, **base)
    pull.push()
    pull.branch += "-renamed" * is_renamed
    site.configure("redact: [region]")
    assert is_anywhere(site, pull)

    await site.say(pull, "/whyred forget", by=WRITER)

    assert not is_anywhere(site, pull)


async def test_a_job_that_a_partial_rerun_carries_over_stays_forgotten(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed(), failed("lint", OTHER)])
    await site.completed(run)
    await site.say(pull, "/whyred forget", by=WRITER)
    site.wait()
    run.rerun([failed("lint", OTHER)])

    assert not is_anywhere(site, pull, await site.completed(run))
    assert OTHER in report_on(pull) and "had the findings deleted" in report_on(pull)

    await site.say(pull, "/whyred", by=WRITER)
    assert HEADLINE in report_on(pull)


@pytest.mark.parametrize(("seconds_later", "is_shown"), [(0, False), (1, True)])
async def test_it_holds_for_a_failure_of_the_same_second_and_no_later(
    site, seconds_later, is_shown
):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed()])
    command = pull.comment(WRITER, "/whyred forget")
    command.created_at = run.latest.updated_at - timedelta(seconds=seconds_later)

    assert is_anywhere(site, pull, await site.completed(run)) == is_shown


async def test_it_holds_for_a_failure_whose_event_has_yet_to_come(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed()])
    await site.say(pull, "/whyred forget", by=WRITER)
    pull.comments.clear()

    assert not is_anywhere(site, pull, await site.completed(run))


async def test_nothing_old_is_shown_while_the_check_runs_cannot_be_read(site, pull):
    await site.say(pull, "/whyred forget", by=WRITER)
    pull.comments.clear()
    site.github.faults.add("error", "GET", "/check-runs$", times=None)

    assert not is_anywhere(site, pull, await site.run(pull, passed("docs"), workflow="Docs"))


async def test_it_stays_out_of_the_trends_and_of_a_pull_request_on_top(site, pull):
    await site.say(pull, "/whyred forget", by=WRITER)
    on_top = site.repo.open_pull(base=pull.branch)

    trends = await site.handle(FakeEvent("schedule", {"schedule": "17 6 * * 1"}))
    assert not is_anywhere(site, pull, trends, await site.run(on_top, failed(error=OTHER)))
    assert "had the findings deleted: 1 failed job" in trends.summary


async def test_a_pass_beside_a_forgotten_failure_gets_no_tick(site, pull):
    await site.say(pull, "/whyred forget", by=WRITER)
    site.wait()
    lint = site.repo.run(pull, [failed("lint", OTHER)], workflow="Lint")
    await site.completed(lint)
    lint.rerun([passed("lint")])

    job = await site.completed(lint)

    assert f"\nLint passed on `{pull.head_sha[:7]}`; CI did not pass." in report_on(pull)
    assert job.outputs["verdict"] == "failed"
