"""Lost answers, cut downloads and duplicates, through the real queue."""

import pytest

from bot.report.markdown.comment import MARKER
from tests.harness.jobs import HEADLINE, OTHER, failed, many_errors
from tests.harness.project import ON_SERVER, reply_on, report_on

pytestmark = ON_SERVER


async def retried(shop, *tasks):
    """Wait until a task of each of these kinds has been done."""

    def done():
        lines = (
            line for line in shop.server.logs() if line.get("repository") == shop.repo.full_name
        )
        return {line["task"] for line in lines if line["event"] == "task done"}

    await shop.github.until(lambda: done() >= set(tasks))


@pytest.mark.parametrize("fault", ["lost", "lost_error", "error"])
async def test_a_write_whose_answer_was_lost_is_not_doubled(shop, fault):
    pull = shop.open_pull()
    for path in ("issues/1/comments$", "check-runs$"):
        shop.github.faults.add(fault, "POST", f"{shop.repo.full_name}/{path}")
    await shop.run(pull, failed())
    await retried(shop, "comment", "check")

    assert HEADLINE in report_on(pull).body
    assert len(shop.repo.check_runs) == 1
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


@pytest.mark.parametrize("fault", ["lost", "error"])
async def test_an_interrupted_batch_of_annotations_is_completed_not_doubled(shop, fault):
    pull = shop.open_pull()
    shop.github.faults.add(fault, "PATCH", f"{shop.repo.full_name}/check-runs/")
    await shop.run(pull, *many_errors(55))
    await retried(shop, "check")

    assert len(shop.repo.check_runs) == 1
    assert sorted(shop.annotated(pull.head_sha)) == [("shop/tax.py", n) for n in range(1, 56)]


async def test_a_reply_whose_answer_was_lost_is_not_doubled(shop):
    pull = shop.open_pull()
    shop.github.faults.add("lost", "POST", f"{shop.repo.full_name}/issues/1/comments$")
    await shop.say(pull, "/whyred help")
    await retried(shop, "command")

    assert "/whyred mute" in reply_on(pull).body


async def test_duplicate_comments_and_annotations_are_healed(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    first = report_on(pull)
    pull.comment(shop.github.app.login, f"{MARKER}\na twin")
    shop.check(pull.head_sha).annotations *= 2
    await shop.completed(run)

    assert report_on(pull) is first
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


async def test_writers_that_come_while_an_analysis_publishes_wait_for_it(shop):
    pull, events = shop.open_pull(), shop.github.events
    hold = shop.github.faults.hold("POST", f"{shop.repo.full_name}/issues/1/comments$")
    await shop.github.deliver(events.workflow_run(shop.repo.run(pull, [failed()])))
    await hold.reached.wait()
    docs = shop.repo.run(pull, [failed("docs", OTHER)], workflow="Docs")
    await shop.github.deliver(events.workflow_run(docs))
    await shop.github.until(lambda: any(OTHER in check.text for check in shop.repo.check_runs))
    await shop.until_running(2)
    hold.release()
    await shop.settle()

    assert "2 causes" in report_on(pull).body
    comments = [call.method for call in shop.writes() if "/comments" in call.path]
    assert comments == ["POST", "PATCH"]


async def test_a_comment_deleted_just_before_its_edit_is_made_anew(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    hold = shop.github.faults.hold("PATCH", f"/comments/{report_on(pull).id}")
    run.rerun([failed(error=OTHER)])
    await shop.github.deliver(shop.github.events.workflow_run(run))
    await hold.reached.wait()
    report_on(pull).delete()
    hold.release()
    await shop.settle()

    assert OTHER in report_on(pull).body


async def test_a_download_that_is_cut_starts_again(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed()])
    shop.github.faults.add("cut", path=f"/logs/{run.job('test').id}")
    await shop.completed(run)

    assert HEADLINE in report_on(pull).body
    assert len(shop.downloads()) == 2


async def test_a_log_that_lags_behind_its_job_is_asked_for_again(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed()])
    shop.github.faults.add("error", "GET", f"/jobs/{run.job('test').id}/logs", times=2, status=404)
    await shop.completed(run)

    assert HEADLINE in report_on(pull).body


async def test_a_log_that_storage_cannot_give_yet_is_fetched_later(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), failed("docs", OTHER)])
    shop.github.faults.add("storage_error", path=f"/logs/{run.job('docs').id}", times=None)
    await shop.completed(run)
    assert HEADLINE in report_on(pull).body
    assert "could not be downloaded" in report_on(pull).body

    shop.github.faults.clear()
    await shop.skip_delays()
    assert OTHER in report_on(pull).body
    assert shop.downloads().count(run.job("test").id) == 1


async def test_a_rate_limit_amid_the_logs_is_waited_out_not_reported(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed(), failed("docs", OTHER)])
    shop.github.faults.add("secondary", "GET", f"/jobs/{run.job('docs').id}/logs")
    await shop.completed(run)

    await shop.github.until(lambda: report_on(pull) and "2 causes" in report_on(pull).body)
    assert "could not be downloaded" not in shop.everything_posted()


@pytest.mark.parametrize("note", ["Known, see #12.\r\n\r\n", "Known, see #12. ", "It`s known. "])
async def test_a_note_above_the_report_or_the_reply_is_kept(shop, note):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    await shop.say(pull, "/whyred help")
    report, reply = pull.app_comments
    for comment in (report, reply):
        comment.body = note + comment.body.replace("\n", "\r\n")

    await shop.run(pull, failed("lint", OTHER), workflow="Lint")
    await shop.say(pull, "/whyred job lint")

    assert pull.app_comments == [report, reply]
    for comment in (report, reply):
        assert comment.body.startswith(f"{note.strip()}\n\n<!-- whyred")
        assert OTHER in comment.body


async def test_a_long_note_takes_its_room_from_the_report(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    [report] = pull.app_comments
    note = "word " * 12_400
    report.body = f"{note}\n{report.body}"

    await shop.run(pull, *many_errors(40), workflow="Shards")

    assert report.body.startswith(note.rstrip()) and "41 failed jobs" in report.body
