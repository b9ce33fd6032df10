"""Commands, and what must outlast the run that took them."""

import asyncio

import pytest

from tests.action.site import comments_on, reply_on, report_on
from tests.harness.jobs import HEADLINE, OTHER, failed, passed, running
from tests.harness.project import STRANGER, WRITER


@pytest.fixture
async def pull(site):
    pull = site.repo.open_pull()
    await site.run(pull, failed())
    site.wait()
    return pull


async def test_a_stranger_gets_no_answer_and_changes_nothing_later(site, pull):
    for command in ("/whyred mute", "/whyred forget"):
        assert len((await site.say(pull, command, by=STRANGER)).calls) == 1
    await site.say(pull, "/whyred forget")
    assert "needs write permission" in reply_on(pull)

    await site.run(pull, passed("docs"), workflow="Docs")
    assert HEADLINE in report_on(pull)


async def test_other_comments_cost_no_call(site, pull):
    assert (await site.say(pull, "Thanks, whyred")).calls == []
    assert (await site.say(pull, "/whyred", by="echo[bot]")).calls == []


async def test_analyse_brings_back_a_deleted_report_with_one_download(site, pull):
    comments_on(pull)[0].delete()

    job = await site.say(pull, "/whyred")

    assert HEADLINE in report_on(pull)
    assert pull.comments[0].reactions == ["eyes"]
    assert sum(call.path.endswith("/logs") for call in job.calls) == 1


async def test_job_lists_findings_at_once(site, pull):
    await site.say(pull, "/whyred job test")

    assert HEADLINE in reply_on(pull)


async def test_a_mute_holds_through_pushes_and_the_deletion_of_our_comments(site, pull):
    await site.say(pull, "/whyred mute")
    assert "muted" in report_on(pull)
    for comment in comments_on(pull, ""):
        comment.delete()

    pull.push()
    await site.run(pull, failed(error=OTHER))
    assert comments_on(pull) == []
    assert OTHER in site.check(pull.head_sha).text

    await site.say(pull, "/whyred unmute")
    assert OTHER in report_on(pull)


async def test_the_author_cannot_undo_a_writers_mute(site, pull):
    await site.say(pull, "/whyred mute", by=WRITER)
    await site.say(pull, "/whyred unmute")

    assert "only a writer" in reply_on(pull)
    assert "muted" in report_on(pull)


async def test_the_later_command_wins_in_whichever_order_they_run(site, github, pull):
    events = [
        github.events.issue_comment(pull.comment(WRITER, f"/whyred {word}"))
        for word in ("mute", "unmute")
    ]
    for event in reversed(events):
        await site.handle(event)

    assert HEADLINE in report_on(pull)


async def test_forget_holds_until_a_writer_asks_again(site, pull):
    earlier = pull.head_sha
    pull.push()
    run = site.repo.run(pull, [failed()])
    await site.completed(run)

    def is_shown(*jobs):
        texts = [comment.body for comment in pull.comments]
        texts += [check.text or "" for check in site.repo.check_runs]
        return HEADLINE in repr([texts, [(job.summary, job.outputs) for job in jobs]])

    assert not is_shown(await site.say(pull, "/whyred forget", by=WRITER))
    assert site.check(earlier).annotations == site.check(pull.head_sha).annotations == []
    site.wait()
    assert not is_shown(
        await site.completed(run),
        await site.completed(next(iter(site.repo.runs.values()))),
        await site.say(pull, "/whyred"),
        await site.say(pull, "/whyred job test"),
        await site.run(pull, failed("lint", OTHER), workflow="Lint"),
    )
    assert OTHER in report_on(pull)

    await site.say(pull, "/whyred", by=WRITER)
    assert HEADLINE in report_on(pull)


async def test_a_run_that_fails_after_forget_is_reported(site, pull):
    run = site.repo.run(pull, [running("lint")], workflow="Lint")
    await site.say(pull, "/whyred forget", by=WRITER)
    site.wait()
    run.finish([failed("lint", OTHER)])

    await site.completed(run)

    assert (HEADLINE in report_on(pull), OTHER in report_on(pull)) == (False, True)


async def test_forget_counts_for_a_run_that_is_reading_logs(site, github, pull):
    hold = github.faults.hold("GET", "/logs$")
    reading = asyncio.ensure_future(site.run(pull, failed("docs"), workflow="Docs"))
    await hold.reached.wait()
    await site.say(pull, "/whyred forget", by=WRITER)
    hold.release()
    await reading

    assert comments_on(pull) == []
    assert HEADLINE not in site.check(pull.head_sha).text


async def test_forget_holds_on_a_closed_pull_request(site, pull):
    pull.close()
    await site.say(pull, "/whyred forget", by=WRITER)

    job = await site.completed(next(iter(site.repo.runs.values())))

    assert comments_on(pull) == []
    assert HEADLINE not in site.check(pull.head_sha).text + job.summary


async def test_rerun_names_the_permission_and_works_with_it(site, pull):
    (run,) = site.repo.runs.values()
    await site.say(pull, "/whyred rerun", by=WRITER)
    assert "`actions: write`" in reply_on(pull)

    site.permissions["actions"] = "write"
    await site.say(pull, "/whyred rerun", by=WRITER)
    assert run.rerun_requests == 1


async def test_nothing_is_left_saying_that_it_runs(site, pull):
    """GitHub may start no workflow when a run that the token started ends."""
    site.permissions["actions"] = "write"
    site.repo.run(pull, [running("docs")], workflow="Docs", event="workflow_dispatch")

    await site.say(pull, "/whyred rerun", by=WRITER)
    assert HEADLINE in report_on(pull)
    assert "running" not in (report_on(pull) + reply_on(pull)).lower()
    assert "`/whyred` brings it up to date" in reply_on(pull)

    pull.push()
    site.repo.run(pull, [running()])
    await site.run(pull, passed("docs"), workflow="Docs")
    assert "CI had no result yet" in report_on(pull)
    assert "running" not in report_on(pull)


async def test_commands_are_limited_as_the_apps_are(site, pull):
    for _ in range(10):
        pull.comment("alice", "/whyred help")

    job = await site.say(pull, "/whyred mute")
    assert "too many commands" in reply_on(pull)
    assert not any(call.path.endswith("/logs") for call in job.calls)

    site.wait(601)
    await site.say(pull, "/whyred")
    assert HEADLINE in report_on(pull)
