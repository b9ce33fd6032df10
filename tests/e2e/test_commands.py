"""Slash commands: what they do, and who may give them."""

import pytest

from tests.harness.jobs import HEADLINE, OTHER, failed, passed
from tests.harness.project import AUTHOR, ON_SERVER, STRANGER, WRITER, reply_on, report_on

pytestmark = ON_SERVER


@pytest.mark.parametrize("who", [AUTHOR, WRITER])
async def test_whyred_downloads_and_analyses_again_and_is_acknowledged(shop, who):
    pull = shop.open_pull(fork=True)
    run = await shop.run(pull, failed())
    await shop.run(pull, passed(), workflow="Docs")
    run.job("test").log = failed(error=OTHER).log
    comment = await shop.say(pull, "/whyred", by=who)

    assert comment.reactions == ["eyes"]
    assert OTHER in report_on(pull).body
    assert shop.downloads() == [run.job("test").id] * 2
    assert reply_on(pull) is None


async def test_whyred_reports_a_run_that_it_never_heard_of(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed()])
    await shop.say(pull, "/whyred")

    assert HEADLINE in report_on(pull).body


async def test_whyred_brings_back_a_deleted_comment_even_once_the_log_has_expired(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    report_on(pull).delete()
    run.job("test").log_expired = True
    await shop.say(pull, "/whyred")

    assert HEADLINE in report_on(pull).body


async def test_whyred_says_so_when_nothing_failed(shop):
    pull = shop.open_pull()
    await shop.run(pull, passed())
    await shop.say(pull, "/whyred")

    assert "No finished job has failed" in reply_on(pull).body
    assert report_on(pull) is None


async def test_a_refused_reaction_stops_nothing(shop):
    pull = shop.open_pull()
    shop.github.faults.add("error", "POST", "/reactions$", status=403)
    comment = await shop.say(pull, "/whyred help")

    assert comment.reactions == []
    assert "/whyred mute" in reply_on(pull).body


async def test_bots_issues_quotes_code_and_edits_are_ignored(shop):
    pull, event = shop.open_pull(), shop.github.events.issue_comment
    shop.repo.run(pull, [failed()])
    await shop.deliver(
        event(pull.comment("renovate[bot]", "/whyred")),
        event(pull.comment(AUTHOR, "/whyred"), on_issue=True),
        event(pull.comment(AUTHOR, "/whyred"), "edited"),
        event(pull.comment(AUTHOR, "> /whyred\n\nDid that help?")),
        event(pull.comment(AUTHOR, "```\n/whyred\n```")),
        event(pull.comment(AUTHOR, "Try `/whyred`")),
    )

    assert shop.calls() == []


async def test_strangers_cause_no_download_or_post_and_use_up_no_limit(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed()])
    shop.repo.collaborators["tom"] = "triage"
    words = ("", "job test", "mute", "unmute", "help", "rerun", "forget", "what")
    comments = [pull.comment(who, f"/whyred {word}") for who in (STRANGER, "tom") for word in words]
    await shop.deliver(*map(shop.github.events.issue_comment, comments))
    assert [call.path.rpartition("/")[2] for call in shop.calls()] == ["permission"] * 2

    await shop.say(pull, "/whyred")
    assert HEADLINE in report_on(pull).body


async def test_job_lists_the_findings_of_matching_jobs(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed("test (Linux)"), failed("docs", OTHER))
    await shop.say(pull, "/whyred job linux")

    assert HEADLINE in reply_on(pull).body
    assert OTHER not in reply_on(pull).body
    assert len(shop.downloads()) == 2


async def test_answers_share_one_comment_whatever_the_case_and_spacing(shop):
    pull = shop.open_pull()
    await shop.say(pull, "  /WhyRed \t HELP ")
    first = reply_on(pull)
    assert "/whyred forget" in first.body
    assert "does not know" not in first.body

    await shop.say(pull, "/whyred frobnicate")
    assert reply_on(pull) is first
    assert "does not know" in first.body
    assert "/whyred forget" in first.body


async def test_mute_stops_the_comment_and_unmute_brings_it_up_to_date(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    await shop.say(pull, "/whyred mute")
    edits = report_on(pull).edits
    await shop.rerun(run, failed(error=OTHER))
    assert "muted" in report_on(pull).body
    assert report_on(pull).edits == edits
    assert OTHER in shop.check(pull.head_sha).text

    await shop.say(pull, "/whyred unmute")
    assert OTHER in report_on(pull).body


async def test_a_muted_pull_request_gets_no_first_comment(shop):
    pull = shop.open_pull()
    await shop.say(pull, "/whyred mute")
    await shop.run(pull, failed())
    assert report_on(pull) is None

    await shop.say(pull, "/whyred unmute", by=WRITER)
    assert HEADLINE in report_on(pull).body


@pytest.mark.parametrize(("choice", "reverse"), [("mute", "unmute"), ("unmute", "mute")])
async def test_only_a_writer_reverses_a_writers_choice(shop, choice, reverse):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    await shop.say(pull, f"/whyred {choice}", by=WRITER)
    await shop.say(pull, f"/whyred {reverse}")
    assert "only a writer" in reply_on(pull).body
    assert (HEADLINE in report_on(pull).body) == (choice == "unmute")

    await shop.say(pull, f"/whyred {reverse}", by=WRITER)
    assert (HEADLINE in report_on(pull).body) == (choice == "mute")


async def test_the_later_of_mute_and_unmute_wins_whichever_arrives_first(shop):
    pull = shop.open_pull()
    for comment in reversed([pull.comment(AUTHOR, f"/whyred {w}") for w in ("mute", "unmute")]):
        await shop.deliver(shop.github.events.issue_comment(comment))
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body
    assert "Unmuted" in reply_on(pull).body


@pytest.mark.parametrize("word", ["rerun", "forget"])
async def test_rerun_and_forget_need_write_permission(shop, word):
    shop.repo.installation.permissions["actions"] = "write"
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    await shop.say(pull, f"/whyred {word}")

    assert "needs write permission" in reply_on(pull).body
    assert run.rerun_requests == 0
    assert HEADLINE in report_on(pull).body


async def test_rerun_explains_the_permission_it_lacks_and_works_once_that_is_granted(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    green = await shop.run(pull, passed(), workflow="Docs")
    await shop.say(pull, "/whyred rerun", by=WRITER)
    assert "Actions: Read and write" in reply_on(pull).body

    shop.repo.installation.permissions["actions"] = "write"
    await shop.say(pull, "/whyred rerun", by=WRITER)
    assert (run.rerun_requests, green.rerun_requests) == (1, 0)
    assert "Started the failed jobs of CI again" in reply_on(pull).body


async def test_one_rerun_command_re_runs_once_however_often_it_is_handled(shop):
    shop.repo.installation.permissions["actions"] = "write"
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    shop.github.faults.add("lost", "POST", "/rerun-failed-jobs$")
    comment = await shop.say(pull, "/whyred rerun", by=WRITER)
    await shop.github.until(lambda: reply_on(pull))
    assert "Started the failed jobs of CI again" in reply_on(pull).body

    run.finish([failed()])
    await shop.completed(run)
    await shop.deliver(shop.github.events.issue_comment(comment))
    assert run.rerun_requests == 1


async def test_rerun_tells_when_github_refuses(shop):
    shop.repo.installation.permissions["actions"] = "write"
    pull = shop.open_pull()
    await shop.run(pull, failed())
    shop.github.faults.add("error", "POST", "/rerun-failed-jobs$", status=403)
    await shop.say(pull, "/whyred rerun", by=WRITER)

    assert "GitHub refused to run CI again" in reply_on(pull).body


async def test_commands_are_rate_limited_per_pull_request_and_the_refusal_is_told_once(shop):
    pull, other = shop.open_pull(), shop.open_pull()
    await shop.run(pull, failed())
    comments = [await shop.say(pull, "/whyred") for _ in range(7)]
    await shop.say(other, "/whyred help")

    assert [bool(comment.reactions) for comment in comments] == [True] * 5 + [False] * 2
    assert len(shop.downloads()) == 1 + 5
    assert "too many commands" in reply_on(pull).body
    assert reply_on(pull).edits == 0
    assert "/whyred mute" in reply_on(other).body


async def test_commands_on_a_closed_pull_request_are_left_alone(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed()])
    pull.close()
    await shop.say(pull, "/whyred")

    assert shop.writes() == []


async def test_a_secret_in_a_command_is_not_queued(shop):
    token = "gh" + "p_" + "Zq8xT3" * 6
    pull = shop.open_pull()
    await shop.run(pull, failed())
    await shop.say(pull, f"/whyred job {token}")

    assert token not in shop.everything_kept() + shop.everything_posted()
