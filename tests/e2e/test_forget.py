"""`/whyred forget` takes a leaked secret back, and nothing but a writer's word repeats it."""

import pytest

from tests.harness.jobs import HEADLINE, OTHER, failed, passed
from tests.harness.project import ON_SERVER, WRITER, reply_on, report_on

pytestmark = ON_SERVER

SECRET = "opensesame"
LEAK = f"ValueError: the door refused {SECRET}"


def is_shown(shop, pull):
    texts = [(check.title, check.summary, check.text) for check in shop.repo.check_runs]
    notes = [shop.check(check.head_sha).annotations for check in shop.repo.check_runs]
    return SECRET in repr([texts, notes, [comment.body for comment in pull.comments]])


def is_stored(shop):
    return SECRET in repr([shop.rows("jobs"), shop.rows("runs")])


async def test_no_copy_stays_in_the_databases_files(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(error="ValueError: the door refused abracadabra"))
    assert "abracadabra" in shop.everything_kept()

    await shop.say(pull, "/whyred forget", by=WRITER)
    assert "abracadabra" not in shop.everything_kept()


async def test_asking_for_a_forgotten_job_does_not_deny_that_it_failed(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    await shop.say(pull, "/whyred forget", by=WRITER)
    await shop.say(pull, "/whyred job test")

    assert "findings and the comment are deleted" in reply_on(pull).body


@pytest.mark.parametrize("state", ["open", "closed"])
async def test_it_deletes_findings_and_comments_and_blanks_the_checks_of_every_commit(shop, state):
    pull = shop.open_pull()
    await shop.rerun(await shop.run(pull, failed(error=LEAK)), failed(error=LEAK, line=7))
    pull.push({"more.txt": ""})
    await shop.run(pull, failed(error=LEAK))
    await shop.say(pull, "/whyred job test")
    quoting = reply_on(pull)
    assert is_shown(shop, pull)
    assert is_stored(shop)

    pull.state = state
    await shop.say(pull, "/whyred forget", by=WRITER)
    assert not is_shown(shop, pull)
    assert not is_stored(shop)
    assert report_on(pull) is None
    assert quoting not in pull.comments
    assert "revoke it" in reply_on(pull).body


async def test_other_pull_requests_keep_their_findings(shop):
    pull, other = shop.open_pull(), shop.open_pull()
    await shop.run(pull, failed(error=LEAK))
    await shop.run(other, failed(error=OTHER))
    await shop.say(pull, "/whyred forget", by=WRITER)
    await shop.changed(other, "reopened")

    assert OTHER in report_on(other).body
    assert OTHER in shop.check(other.head_sha).text


@pytest.mark.parametrize("event", ["push", "pull_request"])
@pytest.mark.parametrize(
    ("state", "branch"), [("open", "work"), ("closed", "work"), ("open", "copy")]
)
async def test_it_reaches_another_pull_request_with_the_commit(shop, event, state, branch):
    other = shop.open_pull(branch="work")
    await shop.run(other, failed(error=LEAK), event=event)
    other.state = state
    shop.repo.branches |= {branch: other.head, "stable": shop.repo.branches["main"]}
    pull = shop.open_pull(branch=branch, base="stable")
    assert SECRET in report_on(other).body

    await shop.say(pull, "/whyred forget", by=WRITER)

    assert not is_shown(shop, other) and not is_stored(shop)
    assert "revoke it" in reply_on(other).body


async def test_another_pull_request_that_showed_nothing_gets_no_reply(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(error=LEAK))
    shop.repo.branches["copy"] = pull.head
    other = shop.open_pull(branch="copy")

    await shop.say(pull, "/whyred forget", by=WRITER)

    assert other.comments == []


async def test_an_earlier_pull_request_from_a_branch_of_that_name_keeps_its_report(shop):
    earlier = shop.open_pull(branch="work")
    await shop.run(earlier, failed(error=OTHER))
    earlier.close()
    pull = shop.open_pull(branch="work", files={"more.txt": ""})
    await shop.run(pull, failed(error=LEAK))

    await shop.say(pull, "/whyred forget", by=WRITER)

    assert OTHER in report_on(earlier).body


async def test_no_later_event_and_no_author_brings_it_back(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(error=LEAK))
    unheard_of = shop.repo.run(pull, [failed(error=LEAK)], workflow="Nightly")
    await shop.say(pull, "/whyred forget", by=WRITER)
    await shop.completed(run, unheard_of)
    await shop.changed(pull, "reopened")
    await shop.run(pull, passed(), workflow="Lint")
    await shop.say(pull, "/whyred")
    await shop.run(pull, failed(error=OTHER), workflow="Docs")

    assert OTHER in report_on(pull).body
    assert not is_shown(shop, pull)
    assert not is_stored(shop)


async def test_an_analysis_that_was_under_way_does_not_bring_it_back(shop):
    pull, github = shop.open_pull(), shop.github
    run = shop.repo.run(pull, [failed(error=LEAK)])
    hold = github.faults.hold("GET", f"/jobs/{run.job('test').id}/logs")
    await github.deliver(github.events.workflow_run(run))
    await hold.reached.wait()
    await github.deliver(github.events.issue_comment(pull.comment(WRITER, "/whyred forget")))
    await github.until(lambda: reply_on(pull))
    hold.release()
    await shop.settle()

    assert not is_shown(shop, pull)
    assert not is_stored(shop)


async def test_a_writer_may_analyse_again_with_a_new_redact_pattern(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(error=LEAK))
    await shop.say(pull, "/whyred forget", by=WRITER)
    shop.configure("redact: ['open[a-z]+']")
    await shop.say(pull, "/whyred", by=WRITER)

    assert "the door refused" in report_on(pull).body
    assert not is_shown(shop, pull)
    assert not is_stored(shop)


async def test_the_rate_limit_does_not_hold_it_up(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(error=LEAK))
    chatter = [pull.comment("alice", "/whyred help") for _ in range(11)]
    await shop.deliver(*map(shop.github.events.issue_comment, chatter))
    assert "too many commands" in reply_on(pull).body

    await shop.say(pull, "/whyred forget", by=WRITER)
    assert not is_shown(shop, pull)


async def test_it_waits_for_a_report_that_is_being_written(shop):
    pull = shop.open_pull()
    hold = shop.github.faults.hold("POST", f"{shop.repo.full_name}/issues/1/comments$")
    run = shop.repo.run(pull, [failed(error=LEAK)])
    await shop.github.deliver(shop.github.events.workflow_run(run))
    await hold.reached.wait()
    command = pull.comment(WRITER, "/whyred forget")
    await shop.github.deliver(shop.github.events.issue_comment(command))
    await shop.until_running(2)
    assert command.reactions == []
    hold.release()
    await shop.settle()

    assert not is_shown(shop, pull) and not is_stored(shop)


async def test_a_job_that_a_partial_rerun_carries_over_stays_forgotten(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(), failed("lint", OTHER))
    await shop.say(pull, "/whyred forget", by=WRITER)
    await shop.rerun(run, failed("lint", OTHER))
    await shop.say(pull, "/whyred")

    assert OTHER in report_on(pull).body
    assert HEADLINE not in report_on(pull).body + shop.check(pull.head_sha).text

    await shop.say(pull, "/whyred", by=WRITER)
    assert HEADLINE in report_on(pull).body
