"""The token's calls are the whole repository's, and what has been read once is not read again."""

import json
import random

import pytest

from bot.action.saved import saved_in
from bot.github.quota import RESERVE
from bot.report.markdown.comment import MARKER
from tests.action.site import comments_on, report_on
from tests.e2e.test_changes import BROKEN
from tests.harness.jobs import (
    HEADLINE,
    OTHER,
    SUPERSEDED,
    TIMED_OUT,
    cancelled,
    failed,
    many_errors,
    passed,
    running,
)
from tests.harness.model import serving
from tests.harness.project import WRITER


def downloads(*jobs):
    return sum(call.path.endswith("/logs") for job in jobs for call in job.calls)


def installation_of(site):
    return site.github.tokens[site.github.workflow_token(site.repo, {})].installation


@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize("place", [0, 1, 7])
async def test_a_push_with_one_red_and_seven_green_workflows(site, fork, place):
    site.repo.run("main", [passed()])
    pull = site.repo.open_pull(files=BROKEN, fork=fork)
    for _ in range(2):
        jobs = await site.one_red_of_eight(pull, place)

        assert sum(len(job.calls) for job in jobs) <= 60
        assert downloads(*jobs) == 1
        assert HEADLINE in report_on(pull) and pull.head_sha[:7] in report_on(pull)
        assert "running" not in report_on(pull) + site.check(pull.head_sha).summary
        for job in jobs[place:]:
            assert job.whole_report == jobs[place].whole_report
            assert job.summary.startswith(jobs[place].summary.rstrip())
        site.wait()
        pull.push()


async def test_the_push_that_mends_it_ends_in_one_line(site):
    pull = site.repo.open_pull()
    await site.one_red_of_eight(pull, 0)
    for _ in range(2):
        pull.push()
        runs = [site.repo.run(pull, [running()], workflow=name) for name in ("A", "CI", *"BCDEFG")]
        jobs = []
        for run in runs:
            run.finish([passed()])
            jobs.append(await site.completed(run))

        assert report_on(pull).endswith(f"✅ 8 workflows passed on `{pull.head_sha[:7]}`.")
        assert (downloads(*jobs), sum(len(job.calls) for job in jobs) <= 60) == (0, True)


async def test_no_log_is_read_twice_whatever_rewrites_the_report(site):
    site.repo.run("main", [failed()])
    pull = site.repo.open_pull()
    first = await site.run(pull, failed())
    lint = site.repo.run(pull, [failed("lint", OTHER)], workflow="Lint")
    second = await site.completed(lint)
    assert (downloads(first), downloads(second)) == (2, 1)

    lint.rerun([passed("lint")])
    later = [await site.completed(lint), await site.say(pull, "/whyred job test")]
    assert "also fails on" in report_on(pull) and OTHER not in report_on(pull)
    pull.push()
    site.repo.run(pull, [running()])
    later.append(await site.run(pull, passed("docs"), workflow="Docs"))

    assert HEADLINE in report_on(pull)
    assert downloads(*later) == 0


async def test_the_model_is_asked_once_about_a_cause(site):
    site.configure("explain: always")
    pull = site.repo.open_pull()
    async with serving() as model:
        site.variables |= model.environment()
        for place in (0, 3):
            await site.one_red_of_eight(pull, place)
            await site.run(pull, failed("again"), workflow="Again")
            assert "The order has no region" in report_on(pull)
            pull.push()

    assert len(model.requests) == 1


@pytest.mark.parametrize("spare", [1, 5, 12, 17, 30, 60])
async def test_the_reserve_is_left(site, spare):
    installation_of(site).quota = RESERVE + spare
    pull = site.repo.open_pull()

    await site.run(pull, *many_errors(20))

    assert installation_of(site).quota >= RESERVE
    assert bool(pull.comments) or spare < 30


async def test_below_the_reserve_only_forget_goes_on(site, capsys):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    installation_of(site).quota = RESERVE - 50

    assert len((await site.run(pull, failed("lint", OTHER), workflow="Lint")).calls) == 1
    assert f"last {RESERVE} calls are left for other workflows" in capsys.readouterr().out
    assert len((await site.say(pull, "/whyred forget")).calls) == 1, "the author is no writer"
    await site.say(pull, "/whyred forget", by=WRITER)
    assert comments_on(pull) == []


def expire_the_logs(site):
    for _, job in site.repo.jobs.values():
        job.log_expired = True


def break_the_storage(site):
    site.github.faults.add("storage_error", times=None)


def lose_the_tree(site):
    site.github.faults.add("error", "GET", "/git/trees/", times=None)


def lose_the_base(site):
    site.github.faults.add("error", "GET", "/actions/workflows/", times=None)


def spend_the_calls(site):
    installation_of(site).quota = RESERVE + 50


@pytest.mark.parametrize("checks", ["write", "read"], ids=["saved", "nothing saved"])
@pytest.mark.parametrize(
    "trouble", [expire_the_logs, break_the_storage, lose_the_tree, lose_the_base, spend_the_calls]
)
async def test_a_run_that_knows_less_leaves_the_report_alone(site, checks, trouble):
    site.permissions["checks"] = checks
    site.repo.run("main", [passed("shard 0")])
    pull = site.repo.open_pull()
    await site.run(pull, *many_errors(5))
    posted = report_on(pull), [(check.text, check.annotations[:]) for check in site.repo.check_runs]
    trouble(site)

    await site.run(pull, passed("docs"), workflow="Docs")
    await site.say(pull, "/whyred")

    assert posted == (
        report_on(pull),
        [(check.text, check.annotations) for check in site.repo.check_runs],
    )


async def test_a_report_with_no_stamp_is_left_alone_too(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    comments_on(pull)[0].body = report_on(pull)
    site.repo.check_runs.clear()
    expire_the_logs(site)

    await site.run(pull, passed("docs"), workflow="Docs")

    assert HEADLINE in report_on(pull)


async def test_a_new_failure_joins_one_whose_log_has_expired(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    expire_the_logs(site)

    await site.run(pull, failed("lint", OTHER), workflow="Lint")

    assert HEADLINE in report_on(pull) and OTHER in report_on(pull)


async def test_a_report_that_lacks_a_log_is_completed_by_the_next_run(site):
    pull = site.repo.open_pull()
    break_the_storage(site)
    await site.run(pull, failed())
    assert "could not be downloaded" in report_on(pull)
    site.github.faults.clear()

    await site.run(pull, passed("docs"), workflow="Docs")

    assert HEADLINE in report_on(pull)


async def test_a_comment_that_could_not_be_written_is_written_by_the_next_run(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    site.github.faults.add("error", "PATCH", "/comments/", times=None)
    await site.run(pull, failed("lint", OTHER), workflow="Lint")
    site.github.faults.clear()

    job = await site.run(pull, passed("docs"), workflow="Docs")

    assert (OTHER in report_on(pull), downloads(job)) == (True, 0)


@pytest.mark.parametrize("damage", ["", "AAAA", "not base64 é"])
async def test_what_was_saved_may_be_damaged(site, damage):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    site.check(pull.head_sha).summary = f"x\n\n<!-- whyred:saved {damage} -->"

    job = await site.run(pull, passed("docs"), workflow="Docs")

    assert HEADLINE in job.summary
    assert saved_in(site.check(pull.head_sha).summary).jobs


async def test_jobs_that_do_not_fit_are_counted_and_read_again_when_needed(site):
    chance = random.Random(0)

    def noise():
        words = ("".join(chance.choices("ghijklmnopqrstuvwxyz", k=5)) for _ in range(25))
        return " ".join(words)

    pull = site.repo.open_pull()
    jobs = many_errors(20)
    for job in jobs:
        lines = "".join(f"{noise()}\n" for _ in range(50)).encode()
        job.log = job.log.replace(b"Traceback", lines + b"Traceback")
    await site.run(pull, *jobs)
    kept = len(saved_in(site.check(pull.head_sha).summary).jobs)
    assert 0 < kept < 20

    green = await site.run(pull, passed("docs"), workflow="Docs")
    red = await site.run(pull, failed("lint", OTHER), workflow="Lint")

    assert json.loads(green.whole_report)["jobs_left_out"] == 20 - kept
    assert (downloads(green), downloads(red)) == (0, 21 - kept)
    assert "21 causes" in report_on(pull)


async def calls_as_they_end(site, runs):
    jobs = [await site.completed(run) for run in runs]
    return sum(len(job.calls) for job in jobs), downloads(*jobs)


@pytest.mark.parametrize("is_red", [False, True])
async def test_a_push_that_cancels_the_runs_before_it_costs_no_more(site, is_red):
    pull = site.repo.open_pull()
    runs = [site.repo.run(pull, [running()], workflow=name) for name in "ABCDEFGH"]
    spent = 0
    if is_red:
        runs[0].finish([failed()])
        spent, _ = await calls_as_they_end(site, [runs.pop(0)])
    pull.push()
    for run in runs:
        run.finish([cancelled("test", SUPERSEDED)])

    calls, logs = await calls_as_they_end(site, runs)

    assert (spent + calls <= 60, logs) == (True, 0)


def skip_it(site, pull):
    site.configure("skip: {workflows: [CI]}")


def keep_it_a_draft(site, pull):
    site.configure("drafts: false")
    pull.draft = True


def take_the_check_runs_away(site, pull):
    site.permissions["checks"] = "read"


def leave_it_to_the_app(site, pull):
    pull.comment(site.github.app.login, f"{MARKER}\n{HEADLINE}")


@pytest.mark.parametrize(
    "setting", [skip_it, keep_it_a_draft, take_the_check_runs_away, leave_it_to_the_app]
)
async def test_a_push_costs_no_more_where_the_action_posts_less(site, setting):
    pull = site.repo.open_pull()
    setting(site, pull)

    jobs = await site.one_red_of_eight(pull, 0)

    assert sum(len(job.calls) for job in jobs) <= 60
    assert downloads(*jobs) == (setting is not skip_it)
    assert jobs[-1].outputs["verdict"] == ("passed" if setting is skip_it else "failed")


async def test_a_time_out_whose_event_was_dropped_is_found_by_a_pass(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    site.repo.run(pull, [cancelled("slow", TIMED_OUT)], workflow="Slow")

    await site.run(pull, passed("docs"), workflow="Docs")

    assert "maximum execution time" in report_on(pull)


async def test_what_was_saved_outlasts_a_config_edit_and_a_partial_rerun(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, many_errors(10))
    await site.completed(run)
    site.configure("drafts: true")
    spend_the_calls(site)
    run.rerun([passed("shard 0")])

    job = await site.completed(run)

    assert ("9 causes behind 9 failed jobs" in report_on(pull), downloads(job)) == (True, 0)
