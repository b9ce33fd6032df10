"""What GitHub does that one would not guess."""

from bot.demo.github import FakeJob
from tests.harness.jobs import HEADLINE, failed, passed
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER


async def test_a_branch_open_against_two_bases_gets_each_its_own_result(shop):
    shop.repo.commit(branch="release")
    red = shop.open_pull(branch="fix")
    green = shop.open_pull(branch="fix", base="release")
    await shop.run(red, failed())
    await shop.run(green, passed())

    assert HEADLINE in report_on(red).body and "CI passed" not in report_on(red).body
    assert report_on(green) is None


async def test_two_bases_that_cannot_be_told_apart_are_never_called_green(shop):
    shop.repo.commit(branch="release")
    red, green = shop.open_pull(branch="fix"), shop.open_pull(branch="fix", base="release")
    red.title = green.title = "Fix"
    await shop.run(red, failed())
    await shop.run(green, passed())

    assert HEADLINE in report_on(red).body and "several bases" in report_on(red).body


async def test_a_job_that_never_got_a_runner_is_diagnosed(shop):
    said = "The job was not acquired by Runner of type hosted even after multiple attempts"
    for conclusion in ("failure", "cancelled"):
        pull = shop.open_pull()
        await shop.run(
            pull, FakeJob("test", "cancelled", annotations=[said]), conclusion=conclusion
        )
        assert "not acquired by Runner" in report_on(pull).body


async def test_a_run_name_defeats_neither_skip_nor_the_all_clear(shop):
    shop.configure("skip:\n  workflows: [Nightly]")
    pull = shop.open_pull()
    await shop.run(pull, failed(), workflow="Nightly", run_name="Tonight")
    assert report_on(pull) is None

    await shop.run(pull, failed(), run_name="First try")
    pull.push()
    await shop.run(pull, passed(), run_name="Second try")
    assert "CI passed" in report_on(pull).body


async def test_the_check_suite_does_not_stay_queued(shop):
    pull, events = shop.open_pull(), shop.github.events
    await shop.deliver(events.check_suite(shop.repo, pull.head_sha, "requested"))
    assert pull.head_sha not in shop.repo.queued_suites
    assert pull.push() not in shop.repo.queued_suites

    await shop.run(pull, failed())
    await shop.deliver(events.check_run(shop.check(pull.head_sha), sender="mallory"))
    assert pull.head_sha not in shop.repo.queued_suites
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


async def test_the_base_is_judged_by_its_latest_run_in_any_order(shop):
    shop.repo.stale_listings = True
    shop.repo.run("main", [passed()])
    shop.repo.commit()
    shop.repo.run("main", [failed()])
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert "job passed on" not in report_on(pull).body.lower()


async def test_a_test_reporters_check_run_is_no_job(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed(), FakeJob("JUnit report", labels=()))

    assert "JUnit report" not in report_on(pull).body


async def test_the_merge_queues_link_leads_to_the_commit_with_the_check_run(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(), event="merge_group")

    assert shop.check(run.head_sha)
    assert f"/pull/{pull.number}/checks" not in report_on(pull).body


async def test_a_failure_on_the_default_branch_leaves_other_runs_there_cheap(shop):
    await shop.run("main", failed())
    for _ in range(250):
        shop.repo.run("main", [passed()], workflow="Label", event="issue_comment")
    before = len(shop.calls())
    await shop.run("main", passed(), workflow="Label", event="issue_comment")

    assert len(shop.calls()) - before <= 3


async def test_going_to_selected_repositories_deletes_the_others(shop):
    site = shop.beside("site")
    for project in (shop, site):
        await project.run(project.open_pull(), failed())
    await shop.deliver(shop.github.events.repositories_selected(shop.repo.installation, shop.repo))

    assert shop.rows("jobs") and not site.rows("jobs")


async def test_a_run_whose_large_pages_of_jobs_fail_is_reported(shop):
    shop.repo.most_jobs_a_page = 50
    pull = shop.open_pull()
    await shop.run(pull, *(passed(f"shard {n}") for n in range(87)), failed())

    assert HEADLINE in report_on(pull).body
