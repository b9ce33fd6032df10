"""One comment for all workflows at the head, with nothing kept between runs."""

import asyncio
import json

import pytest

from bot.report.markdown.comment import MARKER
from bot.report.markdown.suggestions import REVIEW_BODY
from bot.triage.events import ACTIONS_LOGIN
from tests.action.site import comments_on, report_on
from tests.e2e.test_changes import FORMATTER, UGLY
from tests.failing import server_for
from tests.harness.jobs import HEADLINE, OTHER, SUPERSEDED, cancelled, failed, passed, running
from tests.harness.project import WRITER


@pytest.mark.parametrize(
    "options", [{}, {"fork": True}, {"author": "dependabot[bot]"}], ids=["own", "fork", "bot"]
)
async def test_a_failure_gets_a_comment_an_annotation_a_summary_and_outputs(site, options):
    site.repo.run("main", [passed()])
    pull = site.repo.open_pull(**options)

    job = await site.run(pull, failed())

    assert HEADLINE in report_on(pull)
    assert "on [`main`]" in report_on(pull)
    check = site.check(pull.head_sha)
    assert [(note["path"], note["start_line"]) for note in check.annotations] == [
        ("shop/tax.py", 41)
    ]
    assert (check.conclusion, check.actions) == ("neutral", [])
    assert HEADLINE in job.summary
    report = json.loads(job.outputs["report"])
    assert (job.outputs["verdict"], report["sha"], report["pull"]) == ("failed", pull.head_sha, 1)
    assert report["jobs"][0]["findings"][0]["headline"] == HEADLINE
    assert json.loads(job.whole_report) == report


async def test_the_app_writes_the_same_and_then_there_is_one_report(site, github, tmp_path):
    site.repo.run("main", [failed("lint", OTHER), passed()])
    pull = site.repo.open_pull(files={"shop/cart.py": "x = 1\n"})
    run = site.repo.run(pull, [failed("test (3.11)"), failed("test (3.12)"), failed("lint", OTHER)])
    await site.completed(run)
    body, check = report_on(pull), site.check(pull.head_sha)

    async with server_for(github, tmp_path) as server:
        await github.deliver(github.events.workflow_run(run), url=server.webhook_url)
        await server.idle(delayed=False)
    apps = site.check(pull.head_sha)
    assert [comment.body for comment in pull.app_comments] == [body]
    assert apps is not check
    assert apps.text == check.text

    job = await site.run(pull, failed("docs"), workflow="Docs")
    assert pull.comments == pull.app_comments
    assert HEADLINE in job.summary
    assert not any(call.is_write for call in (await site.say(pull, "/whyred help")).calls)


def annotations_at(site, sha):
    checks = site.repo.checks_at(sha)
    return [(note["path"], note["start_line"]) for check in checks for note in check.annotations]


async def test_beside_the_app_a_line_is_annotated_once_and_only_until_the_pass(
    site, github, tmp_path
):
    pull = site.repo.open_pull()
    site.repo.run(pull, [passed("docs")], workflow="Docs")
    run = site.repo.run(pull, [failed()])
    await site.completed(run)

    async with server_for(github, tmp_path) as server:

        async def both_hear_of(run):
            await github.deliver(github.events.workflow_run(run), url=server.webhook_url)
            await server.idle(delayed=False)
            by_the_app = annotations_at(site, pull.head_sha)
            await site.completed(run)
            return by_the_app, annotations_at(site, pull.head_sha)

        assert await both_hear_of(run) == ([("shop/tax.py", 41)],) * 2
        lint = site.repo.run(pull, [failed("lint", OTHER, line=7)], workflow="Lint")
        for shown in await both_hear_of(lint):
            assert sorted(shown) == [("shop/tax.py", 7), ("shop/tax.py", 41)]
        run.rerun([passed()])
        assert (await both_hear_of(run))[1] == [("shop/tax.py", 7)]


async def test_it_withdraws_when_the_app_reported_at_the_same_moment(site, github):
    pull = site.repo.open_pull()
    hold = github.faults.hold("POST", "/comments$")
    slow = asyncio.ensure_future(site.run(pull, failed()))
    await hold.reached.wait()
    apps = pull.comment(github.app.login, f"{MARKER}\n{HEADLINE}")
    hold.release()
    await slow

    assert pull.comments == [apps]


async def test_the_app_takes_over_when_neither_saw_the_other(site, github, tmp_path):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed()])
    holds = [github.faults.hold("POST", path) for path in ("/comments$", "/check-runs$")]
    async with server_for(github, tmp_path, GITHUB_TIMEOUT_SECONDS=200) as server:
        await github.deliver(github.events.workflow_run(run), url=server.webhook_url)
        for hold in holds:
            await hold.reached.wait()
        await site.completed(run)
        [actions] = pull.comments
        await github.deliver(github.events.issue_comment(actions), url=server.webhook_url)
        for hold in holds:
            hold.release()
        await server.idle(delayed=False)

        assert [comment.author for comment in pull.comments] == [github.app.login]

        created = github.events.check_run_created(site.repo.check_runs[0])
        await github.deliver(created, url=server.webhook_url)
        await server.idle(delayed=False)

    assert annotations_at(site, pull.head_sha) == [("shop/tax.py", 41)]


async def test_a_suggestion_is_made_once_and_forgotten(site):
    site.configure("suggestions: true")
    pull = site.repo.open_pull(files=UGLY)
    await site.run(pull, FORMATTER)
    pull.push({"notes.txt": "more"})
    await site.run(pull, FORMATTER)
    (review,) = pull.reviews
    assert len(review.comments) == 1

    await site.say(pull, "/whyred forget", by=WRITER)
    assert review.comments == []


async def test_a_command_that_overlaps_a_run_leaves_each_suggestion_once(site, github):
    site.configure("suggestions: true")
    pull = site.repo.open_pull(files=UGLY)
    hold = github.faults.hold("POST", "/reviews$")
    slow = asyncio.ensure_future(site.run(pull, FORMATTER))
    await hold.reached.wait()
    await site.say(pull, "/whyred")
    hold.release()
    await slow

    assert [len(review.comments) for review in pull.reviews] == [1, 0]
    assert [REVIEW_BODY in review.body for review in pull.reviews] == [True, False]


async def test_a_check_run_that_a_rerun_hid_is_made_anew(site):
    pull = site.repo.open_pull()
    first = site.repo.run(pull, [passed("docs")], workflow="Docs")
    await site.run(pull, failed())
    first.rerun([passed("docs")])
    assert site.repo.checks_at(pull.head_sha) == []

    await site.completed(first)
    await site.say(pull, "/whyred")

    assert annotations_at(site, pull.head_sha) == [("shop/tax.py", 41)]
    assert len(site.repo.check_runs) == 2


@pytest.mark.parametrize(
    ("event", "conclusion"),
    [
        ("push", "failure"),
        ("schedule", "startup_failure"),
        ("release", "failure"),
        ("release", "timed_out"),
    ],
)
async def test_a_red_default_branch_is_found_behind_whyreds_own_runs(site, event, conclusion):
    def pile_up():
        for _ in range(110):
            site.repo.run("main", [passed("report")], workflow="whyred", event="workflow_run")

    run = site.repo.run("main", [failed()], event=event, conclusion=conclusion)
    pile_up()
    job = await site.run("main", passed("docs"), workflow="Docs", event="schedule")
    assert (job.outputs["verdict"], HEADLINE in job.summary) == ("failed", True)

    site.repo.run("main", [passed()], event=run.event)
    pile_up()
    job = await site.run("main", passed("docs"), workflow="Docs", event="schedule")
    assert job.outputs["verdict"] == "passed"


async def test_a_note_above_the_report_is_kept(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    [comment] = pull.comments
    comment.body = f"Known, see #12.\n{comment.body}".replace("\n", "\r\n")

    await site.run(pull, failed("lint", OTHER), workflow="Lint")

    assert pull.comments == [comment]
    assert comment.body.startswith(f"Known, see #12.\n\n{MARKER}\n")
    assert OTHER in comment.body


async def test_a_failure_stays_when_its_run_is_then_cancelled(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed(), running("browser")])
    await site.say(pull, "/whyred")
    await site.run(pull, passed("docs"), workflow="Docs")
    assert HEADLINE in report_on(pull)

    site.wait()
    pull.push()
    site.repo.run(pull, [running()])
    run.finish([cancelled("browser", SUPERSEDED)], conclusion="cancelled")
    await site.completed(run)

    assert "On the earlier commit" in report_on(pull)
    assert HEADLINE in report_on(pull)


async def test_the_comment_covers_every_workflow_and_shrinks_as_they_pass(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    await site.run(pull, failed("lint", OTHER), workflow="Lint")
    assert HEADLINE in report_on(pull)
    assert OTHER in report_on(pull)

    site.wait()
    pull.push()
    tests = site.repo.run(pull, [running()])
    job = await site.run(pull, passed("lint"), workflow="Lint")
    assert "On the earlier commit" in report_on(pull)
    assert (HEADLINE in report_on(pull), OTHER in report_on(pull)) == (True, False)
    assert job.outputs["verdict"] == "pending"

    tests.finish([passed()])
    job = await site.completed(tests)
    assert report_on(pull) == f"{MARKER}\n✅ CI and Lint passed on `{pull.head_sha[:7]}`."
    assert job.outputs["verdict"] == "passed"


async def test_a_workflow_that_did_not_run_again_is_not_called_mended(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    pull.push()

    for workflow in ("Docs", "Lint"):
        await site.run(pull, passed(workflow), workflow=workflow)
        assert "CI failed before and has no result here" in report_on(pull)


async def test_a_pass_reports_the_failure_whose_event_github_dropped(site):
    pull = site.repo.open_pull()
    site.repo.run(pull, [failed()])

    await site.run(pull, passed("docs"), workflow="Docs")

    assert HEADLINE in report_on(pull)
    assert site.check(pull.head_sha).annotations


async def test_a_late_event_does_not_bring_back_an_earlier_commit(site):
    pull = site.repo.open_pull()
    old = site.repo.run(pull, [failed()])
    pull.push()
    await site.run(pull, failed(error=OTHER))

    await site.completed(old)

    assert (HEADLINE in report_on(pull), OTHER in report_on(pull)) == (False, True)
    assert HEADLINE in site.check(old.head_sha).text


async def test_a_superseded_run_says_nothing(site):
    job = await site.run(site.repo.open_pull(), cancelled("test", SUPERSEDED))

    assert not any(call.is_write for call in job.calls)


async def test_a_rerun_keeps_the_failure_until_it_has_passed(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed()])
    await site.completed(run)
    run.rerun([running()])

    await site.run(pull, passed("docs"), workflow="Docs")
    assert HEADLINE in report_on(pull)

    run.finish([passed()])
    await site.completed(run)
    assert "passed on retry" in report_on(pull)
    assert site.check(pull.head_sha).annotations == []


async def test_a_cause_that_passed_on_retry_in_another_job_is_marked(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed("test (a)"), failed("test (b)")])
    run.rerun([passed("test (a)"), failed("test (b)")])

    await site.completed(run)

    assert "retry" in report_on(pull)


async def test_a_pass_of_the_same_commit_on_another_branch_is_no_retry(site):
    site.repo.branches["release"] = site.repo.branches["main"]
    failure = site.repo.run("main", [failed(), failed("lint", OTHER)])
    site.wait()
    # Its `lint` fails, so its jobs are read, and its `test` is known to have passed.
    later = site.repo.run("release", [passed(), failed("lint", OTHER)])
    assert later.head_sha == failure.head_sha

    job = await site.completed(later)

    assert job.outputs["verdict"] == "failed"
    for text in (job.summary, site.check(failure.head_sha).text):
        assert HEADLINE in text
        assert ("retry" in text, "flaky" in text) == (False, False)


async def test_two_runs_that_race_leave_one_comment_with_both_failures(site, github):
    pull = site.repo.open_pull()
    hold = github.faults.hold("POST", "/comments$")
    first = asyncio.ensure_future(site.run(pull, failed()))
    await hold.reached.wait()
    await site.run(pull, failed("lint", OTHER), workflow="Lint")
    hold.release()
    await first

    assert HEADLINE in report_on(pull)
    assert OTHER in report_on(pull)


async def test_a_slow_edit_does_not_leave_an_older_state(site, github):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    hold = github.faults.hold("PATCH", "/comments/")
    slow = asyncio.ensure_future(site.run(pull, failed("docs"), workflow="Docs"))
    await hold.reached.wait()
    await site.run(pull, failed("lint", OTHER), workflow="Lint")
    hold.release()
    await slow

    assert OTHER in report_on(pull)


@pytest.mark.parametrize("event", ["merge_group", "pull_request_target"])
async def test_a_failure_on_another_commit_outlasts_a_pass_at_the_head(site, event):
    pull = site.repo.open_pull()
    docs = site.repo.run(pull, [running("docs")], workflow="Docs")
    base = {"head_sha": pull.base_sha} if event == "pull_request_target" else {}
    await site.run(pull, failed(), event=event, **base)

    docs.finish([passed("docs")])
    await site.completed(docs)

    assert HEADLINE in report_on(pull)


async def test_nothing_is_believed_of_a_comment_that_another_workflow_quoted(site):
    theirs, pull = site.repo.open_pull(), site.repo.open_pull()
    foreign = site.repo.run(theirs, [failed(error=OTHER)])
    pull.comment(ACTIONS_LOGIN, f"{MARKER}\nwhyred is muted. [log]({foreign.html_url}) /actions/runs/1\n/whyred mute")  # fmt: skip
    quoted = pull.comment(ACTIONS_LOGIN, f"You said: {MARKER}")
    fenced = pull.comment(ACTIONS_LOGIN, f"You said:\n```\n{MARKER}\nFine.\n```")
    others = [pull.comment(who, f"{MARKER}\nFine.") for who in ("whyred", "echo[bot]")]
    site.repo.run(pull, [running()])

    await site.run(pull, passed("docs"), workflow="Docs")
    assert OTHER not in report_on(pull)
    await site.run(pull, failed("lint"), workflow="Lint")

    assert HEADLINE in report_on(pull)
    assert [comment.edits for comment in (quoted, fenced, *others)] == [0, 0, 0, 0]
    assert {quoted, fenced} <= set(pull.comments)


async def test_a_job_named_like_the_check_is_not_taken_for_it(site):
    pull = site.repo.open_pull(fork=True)

    await site.run(pull, failed("whyred"), workflow="whyred2")

    assert site.check(pull.head_sha).annotations


async def test_its_own_runs_are_neither_reported_nor_waited_for(site):
    job = await site.run("main", failed("report"), workflow="whyred", event="workflow_run")
    assert (job.calls, job.outputs["verdict"]) == ([], "skipped")

    site.repo.run("main", [running("report")], workflow="whyred", event="workflow_run")
    assert (await site.run("main", passed())).outputs["verdict"] == "passed"
    job = await site.run("main", failed("lint", OTHER), workflow="Lint")
    assert OTHER in job.summary
    assert HEADLINE not in job.summary
    assert "running" not in job.summary


async def test_the_config_is_obeyed(site):
    site.configure("comment: false\nredact: [region]\n")
    pull = site.repo.open_pull()

    job = await site.run(pull, failed("test (region)"), workflow="CI region")

    assert comments_on(pull) == []
    assert "KeyError" in job.summary
    assert "region" not in job.summary + job.outputs["report"] + site.check(pull.head_sha).text


async def test_a_failure_stands_behind_cancelled_reruns_though_nothing_was_saved(site):
    pull = site.repo.open_pull()
    run = site.repo.run(pull, [failed()])
    for _ in range(2):
        run.rerun([cancelled("test", SUPERSEDED)])

    job = await site.run(pull, passed("docs"), workflow="Docs")

    assert (HEADLINE in report_on(pull), job.outputs["verdict"]) == (True, "failed")


async def test_a_late_event_of_an_attempt_that_passed_does_not_hide_the_next(site, github):
    run = site.repo.run("main", [passed()])
    run.rerun([failed()])

    job = await site.handle(github.events.workflow_run(run, attempt=1))

    assert job.outputs["verdict"] == "failed"


async def test_a_failure_on_the_bases_commit_counts_without_a_comment(site):
    site.configure("comment: false")
    pull = site.repo.open_pull()
    await site.run(pull, failed(), event="pull_request_target", head_sha=pull.base_sha)

    assert (await site.run(pull, passed("docs"), workflow="Docs")).outputs["verdict"] == "failed"


async def test_a_forks_second_pull_request_from_the_commit_gets_its_report(site):
    first = site.repo.open_pull(fork=True)
    await site.run(first, failed())
    first.close()
    second = site.repo.open_pull(fork=True, branch=first.branch)

    await site.run(second, passed("docs"), workflow="Docs")

    assert HEADLINE in report_on(second)
