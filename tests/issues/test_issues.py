"""`issues: true`, through the real server."""

from datetime import timedelta

import pytest
from cmarkgfm import github_flavored_markdown_to_html as html_of

from bot.demo.github.objects import now
from tests.harness.jobs import HEADLINE, OTHER, SUPERSEDED, cancelled, failed, many_errors, passed
from tests.harness.project import ON_SERVER, STRANGER, report_on
from tests.issues.scenarios import Closing, Notes, issues, push

pytestmark = ON_SERVER


@pytest.fixture
def site(shop):
    shop.repo.installation.permissions["issues"] = "write"
    shop.configure("issues: true")
    return shop


class TestInTheApp(Closing, Notes):
    pass


async def test_one_issue_is_opened_edited_and_closed(site):
    good = await push(site, passed())
    assert issues(site) == []
    bad = await push(site, failed())
    [issue] = issues(site)
    assert issue.title == "CI is failing on main"
    assert HEADLINE in issue.body
    assert f"**First bad commit:** [`{bad.head_sha[:7]}`]" in issue.body
    assert f"Its parent [`{good.head_sha[:7]}`]" in issue.body

    await site.completed(bad)
    assert issue.edits == 0
    await push(site, failed(error=OTHER))
    assert (OTHER in issue.body, HEADLINE in issue.body) == (True, False)
    assert f"**First bad commit:** [`{bad.head_sha[:7]}`]" in issue.body

    mended = await push(site, passed())
    assert (issues(site), issue.state, issue.state_reason) == ([issue], "closed", "completed")
    assert mended.head_sha in issue.body


async def test_it_is_off_by_default(shop):
    shop.repo.installation.permissions["issues"] = "write"
    await push(shop, failed())
    assert not [call for call in shop.calls() if call.path.endswith("/issues")]


async def test_each_workflow_has_its_own(site):
    await push(site, failed())
    await site.run("main", failed(), workflow="Nightly", event="schedule")
    await push(site, passed())
    assert [(issue.title, issue.state) for issue in issues(site)] == [
        ("CI is failing on main", "closed"),
        ("Nightly is failing on main", "open"),
    ]


async def test_other_branches_and_pull_requests_neither_open_nor_close_it(site):
    site.repo.commit(branch="topic")
    fork = site.open_pull(fork=True, branch="main", files={})
    await site.run("topic", failed())
    await site.run(fork, failed())
    assert issues(site) == []
    await push(site, failed())
    await site.run(fork, passed())
    await site.run("topic", passed())
    await push(site, cancelled("test", SUPERSEDED))
    assert [issue.state for issue in issues(site)] == ["open"]


async def test_it_claims_no_more_about_the_first_bad_commit_than_was_seen(site):
    await push(site, failed(), workflow="Never")
    await push(site, passed(), workflow="Gap")
    site.repo.commit()
    await push(site, failed(), workflow="Gap")
    await site.run("main", passed(), workflow="Nightly", event="schedule")
    await site.run("main", failed(), workflow="Nightly", event="schedule")
    never, gap, nightly = (issue.body for issue in issues(site))
    assert "Failing since at least" in never
    assert "after [2 commits]" in gap
    assert "no commit lies between" in nightly


async def test_failures_from_before_it_was_installed_are_counted(site):
    site.repo.run("main", [passed()])
    first = site.repo.commit()
    site.repo.run("main", [failed()])
    await push(site, failed())
    assert f"**First bad commit:** [`{first[:7]}`]" in issues(site)[0].body


async def test_late_news_of_an_older_run_changes_nothing(site):
    old_pass = site.repo.run("main", [passed()])
    old_failure = await push(site, failed())
    await site.completed(old_pass)
    assert [issue.state for issue in issues(site)] == ["open"]
    await push(site, passed())
    await site.rerun(old_failure, failed())
    assert [issue.state for issue in issues(site)] == ["closed"]


async def test_a_rerun_that_passes_closes_it(site):
    await site.rerun(await push(site, failed()), passed())
    assert [issue.state for issue in issues(site)] == ["closed"]


async def test_a_push_that_skips_the_nightly_job_does_not_close_it(site):
    await site.run("main", passed(), failed("slow"), event="schedule")
    await push(site, passed())
    assert [issue.state for issue in issues(site)] == ["open"]
    await push(site, passed(), passed("slow"))
    assert [issue.state for issue in issues(site)] == ["closed"]


async def test_a_workflow_that_flaps_gets_its_issue_back_for_a_day(site):
    for job in (failed(), passed(), failed()):
        await push(site, job)
    [issue] = issues(site)
    assert issue.state == "open"
    await push(site, passed())
    issue.closed_at = now() - timedelta(days=2)
    await push(site, failed())
    assert [issue.state for issue in issues(site)] == ["closed", "open"]


async def test_one_that_a_person_closed_stays_closed_until_the_next_breakage(site):
    await push(site, failed())
    issues(site)[0].close()
    await push(site, failed())
    assert [issue.state for issue in issues(site)] == ["closed"]
    await push(site, passed())
    await push(site, failed())
    assert [issue.state for issue in issues(site)] == ["closed", "open"]


async def test_a_strangers_copy_is_left_alone_and_a_duplicate_is_closed(site):
    await push(site, failed())
    [own] = issues(site)
    site.open_pull(author=own.author)
    copy, duplicate = (
        site.repo.open_issue(by, own.title, own.body) for by in (STRANGER, own.author)
    )
    await push(site, failed())
    assert (own.state, duplicate.state, copy.state, copy.edits) == ("open", "closed", "open", 0)


async def test_a_lost_answer_makes_no_second_issue(site):
    site.github.faults.add("lost", "POST", "/issues$")
    await push(site, failed())
    await site.skip_delays()
    assert len(issues(site)) == 1


async def test_without_the_permission_the_next_report_says_so(shop):
    shop.configure("issues: true")
    await push(shop, failed())
    await shop.run(pull := shop.open_pull(), failed())
    assert issues(shop) == []
    assert "may not write issues" in report_on(pull).body


async def test_a_repository_with_issues_switched_off_is_no_error(site):
    site.repo.has_issues = False
    await push(site, failed())
    assert issues(site) == []


async def test_skipped_jobs_open_none(site):
    site.configure("issues: true\nskip: {jobs: [canary]}")
    await push(site, passed(), failed("canary"))
    assert issues(site) == []


async def test_the_body_is_redacted_and_only_text(site):
    site.configure("issues: true\nredact: ['ACME-\\d+']")
    job = failed("<img src=x> ACME-1", "ValueError: ACME-2 <img src=x>")
    await push(site, job, workflow="<img src=x> ACME-3")
    assert "ACME-" not in site.everything_posted()
    assert "<img" not in html_of(issues(site)[0].body)


async def test_many_causes_fit(site):
    await push(site, *many_errors(60))
    assert "60" in issues(site)[0].body.splitlines()[2]
