"""The comment stays one, and stays true, through matrices, re-runs, pushes and late events."""

from datetime import timedelta

from tests.harness.jobs import (
    EXIT,
    FAIL_FAST,
    HEADLINE,
    OTHER,
    cancelled,
    failed,
    gate,
    job_with,
    passed,
    running,
    word,
)
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER


def visible_lines(pull):
    return report_on(pull).body.splitlines()[1:]


async def test_it_covers_every_workflow_at_the_head_and_is_edited_in_place(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    first = report_on(pull)
    await shop.run(pull, failed("build", OTHER, line=7), workflow="Docs")

    assert report_on(pull) is first
    assert "2 causes behind 2 failed jobs" in first.body
    assert HEADLINE in first.body
    assert OTHER in first.body


async def test_twenty_jobs_with_one_cause_are_one_entry(shop):
    pull = shop.open_pull()
    await shop.run(pull, *(failed(f"test ({n})") for n in range(20)))

    assert "1 cause behind 20 failed jobs" in report_on(pull).body


async def test_fail_fast_and_gate_jobs_are_only_counted(shop):
    pull = shop.open_pull()
    others = [cancelled(f"test ({n})", FAIL_FAST) for n in range(3)]
    run = await shop.run(pull, failed(), *others, gate())

    body = report_on(pull).body
    assert "1 cause behind 1 failed job" in body
    assert "3 jobs cancelled" in body
    assert "1 failed job that only checks the others" in body
    assert sorted(shop.downloads()) == [run.job("test").id, run.job("all green").id]


async def test_a_pull_request_that_was_never_red_gets_nothing(shop):
    pull = shop.open_pull()
    await shop.changed(pull, "opened")
    await shop.run(pull, passed())
    await shop.run(pull, failed("allowed to fail"), workflow="Nightly", conclusion="success")

    assert shop.writes() == []


async def test_a_passing_re_run_shrinks_it_to_one_line(shop):
    pull = shop.open_pull()
    await shop.rerun(await shop.run(pull, failed()), passed())

    [line] = visible_lines(pull)
    assert f"CI passed on `{pull.head_sha[:7]}`" in line


async def test_after_a_push_old_failures_belong_to_the_earlier_commit_until_the_new_one_passes(
    shop,
):
    pull = shop.open_pull(fork=True)
    old = (await shop.run(pull, failed())).head_sha
    pull.push({"fix.txt": ""})
    run = shop.repo.run(pull, [running()])
    await shop.changed(pull, "synchronize")

    assert f"On the earlier commit `{old[:7]}`" in report_on(pull).body
    assert HEADLINE in report_on(pull).body

    run.finish([passed()])
    await shop.completed(run)
    [line] = visible_lines(pull)
    assert f"CI passed on `{pull.head_sha[:7]}`" in line


async def test_a_failure_that_was_made_good_does_not_return_with_a_later_push(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    pull.push({"fix.txt": ""})
    await shop.run(pull, passed())
    pull.push({"more.txt": ""})
    shop.repo.run(pull, [running()])
    await shop.changed(pull, "synchronize")

    assert visible_lines(pull) == [f"CI is still running on `{pull.head_sha[:7]}`."]


async def test_it_claims_no_more_than_has_finished(shop):
    pull = shop.open_pull()
    docs = shop.repo.run(pull, [running("build")], workflow="Docs")
    await shop.rerun(await shop.run(pull, failed()), passed())

    assert "Docs is still running" in report_on(pull).body
    assert "✅" not in report_on(pull).body

    docs.finish([passed("build")])
    await shop.completed(docs)
    assert "✅ CI and Docs passed" in report_on(pull).body


async def test_a_late_event_for_an_older_commit_changes_nothing(shop):
    pull = shop.open_pull()
    late = shop.repo.run(pull, [failed()])
    pull.push({"fix.txt": ""})
    await shop.run(pull, failed(error=OTHER))
    await shop.completed(late)

    assert OTHER in report_on(pull).body
    assert report_on(pull).edits == 0


async def test_a_late_event_for_an_older_attempt_changes_nothing(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed()])
    await shop.rerun(run, failed(error=OTHER))
    await shop.completed(run, attempt=1)

    assert OTHER in report_on(pull).body
    assert report_on(pull).edits == 0
    assert HEADLINE not in shop.check(pull.head_sha).text


async def test_a_late_failure_that_has_passed_since_makes_no_comment(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed()])
    await shop.rerun(run, passed())
    await shop.completed(run, attempt=1)

    assert shop.writes() == []


async def test_a_partial_re_run_keeps_the_other_failures_without_downloading_them_again(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(), failed("docs", OTHER))
    await shop.rerun(run, passed())

    assert OTHER in report_on(pull).body
    assert HEADLINE not in report_on(pull).body
    assert "passed on retry" not in report_on(pull).body
    assert len(shop.downloads()) == 2


async def test_a_failure_stands_while_it_is_being_run_again(shop):
    pull = shop.open_pull()
    (await shop.run(pull, failed())).rerun([running()])
    await shop.run(pull, passed(), workflow="Docs")

    assert HEADLINE in report_on(pull).body
    assert "running again" in report_on(pull).body


async def test_a_newer_run_of_a_workflow_replaces_the_older_unless_it_was_skipped(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    await shop.run(pull, conclusion="skipped")
    assert HEADLINE in report_on(pull).body

    await shop.run(pull, passed())
    assert "CI passed" in report_on(pull).body


async def test_workflows_that_finish_together_give_one_comment(shop):
    pull = shop.open_pull()
    runs = [shop.repo.run(pull, [failed()], workflow=f"Part {n}") for n in range(4)]
    await shop.completed(*runs)

    assert "behind 4 failed jobs" in report_on(pull).body
    assert len(shop.repo.check_runs) == 1
    assert len(shop.downloads()) == 4


async def test_a_failure_whose_webhook_was_lost_is_picked_up_with_the_next(shop):
    pull = shop.open_pull()
    shop.repo.run(pull, [failed("build", OTHER)], workflow="Docs")
    await shop.run(pull, failed())

    assert OTHER in report_on(pull).body


async def test_a_deleted_comment_is_made_anew_on_the_next_failure_and_no_sooner(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    report_on(pull).delete()
    await shop.run(pull, passed(), workflow="Docs")
    assert report_on(pull) is None

    await shop.rerun(run, failed())
    assert HEADLINE in report_on(pull).body


async def test_an_unchanged_report_is_not_written_again(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    writes = len(shop.writes())
    await shop.completed(run)
    await shop.changed(pull, "reopened")

    assert len(shop.writes()) == writes


async def test_a_closed_pull_request_is_left_alone_until_it_is_reopened(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed())
    pull.close()
    await shop.rerun(run, failed(error=OTHER))
    await shop.changed(pull, "synchronize")
    assert report_on(pull).edits == 0

    pull.state = "open"
    await shop.changed(pull, "reopened")
    assert OTHER in report_on(pull).body


async def test_another_pull_request_with_the_same_commit_keeps_its_failures_to_itself(shop):
    ours = shop.open_pull()
    theirs = shop.open_pull(author="bob", fork=True)
    theirs.head = theirs.head_repo.branches[theirs.branch] = ours.head
    await shop.run(theirs, failed(error=OTHER))
    await shop.run(ours, failed())

    assert OTHER not in report_on(ours).body
    assert HEADLINE not in report_on(theirs).body


async def test_a_merge_queue_failure_reaches_its_pull_request(shop):
    pull = shop.open_pull(files={"new.txt": ""})
    await shop.run(pull, passed())
    await shop.run(pull, failed(), event="merge_group")

    assert HEADLINE in report_on(pull).body
    assert "in the merge queue" in report_on(pull).body

    await shop.run(pull, passed(), event="merge_group")
    assert HEADLINE not in report_on(pull).body


async def test_a_late_merge_queue_failure_is_not_laid_at_a_newer_commit(shop):
    pull = shop.open_pull()
    late = shop.repo.run(pull, [failed()], event="merge_group")
    late.created_at -= timedelta(minutes=5)
    pull.push({"fix.txt": ""})
    await shop.run(pull, passed())
    await shop.completed(late)

    assert report_on(pull) is None


async def test_256_failed_jobs_and_5000_failed_tests_fit_and_say_what_was_left_out(shop):
    def shard(n):
        summary = [
            f"FAILED tests/test_cart.py::test_{word(t)} - ValueError: {word(t)} is wrong {'and so on ' * 9}"
            for t in range(n * 20, n * 20 + 20)
        ]
        banner = "=========== short test summary info ==========="
        return job_with(f"test ({n})", banner, *summary, "==== 20 failed in 1.2s ====", EXIT)

    pull = shop.open_pull()
    await shop.run(pull, *map(shard, range(256)))

    body, check = report_on(pull).body, shop.check(pull.head_sha)
    assert "5,120 tests fail in 256 jobs" in body
    assert "Not shown" in body
    assert "Not shown" in check.text
    assert len(body) < 65_536
    assert len(check.text.encode()) <= 65_535
