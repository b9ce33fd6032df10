"""What holds for the App and for the Action alike. Each subclass has its own `site` fixture."""

from datetime import timedelta

import pytest

from bot.demo.github import FakeJob
from bot.demo.github.objects import now
from tests.harness.jobs import HEADLINE, OTHER, SUPERSEDED, cancelled, failed, gate, passed
from tests.harness.renamed import PACK, PACK_LINE, PROJECT, WORKFLOW

NOTE = "Maria is on this. Do **not** revert."


def skipped(name="test"):
    return FakeJob(name, "skipped")


async def push(site, *jobs, **options):
    site.repo.commit()
    await site.completed(run := site.repo.run("main", jobs, **options))
    return run


def issues(site):
    return list(site.repo.issues.values())


def states(site):
    return [issue.state for issue in issues(site)]


class Closing:
    @pytest.mark.parametrize(
        "instead",
        [[skipped()], [], [cancelled("test", SUPERSEDED)], [failed()], [passed("test (docs)")]],
        ids=["skipped", "absent", "cancelled", "allowed to fail", "another leg"],
    )
    async def test_a_green_run_in_which_the_job_did_not_pass_leaves_it_open(self, site, instead):
        await push(site, passed("lint"), failed())
        await push(site, passed("lint"), *instead, conclusion="success")
        [issue] = issues(site)
        assert (issue.state, "✅" in issue.body, HEADLINE in issue.body) == ("open", False, True)
        assert "**Still open:** `test` [failed]" in issue.body

        mended = await push(site, passed("lint"), passed())
        assert (states(site), "Still open" in issue.body) == (["closed"], False)
        assert f"[passed]({mended.html_url})" in issue.body

    async def test_so_does_a_gate_that_passes_without_it(self, site):
        await push(site, failed(), gate())
        await push(site, skipped(), passed("all green"))
        assert states(site) == ["open"]

    async def test_so_does_a_rerun_that_skips_it(self, site):
        run = await push(site, passed("lint"), failed())
        run.rerun([skipped()])
        await site.completed(run)
        assert states(site) == ["open"]
        run.rerun([passed()])
        await site.completed(run)
        assert states(site) == ["closed"]

    async def test_mending_a_later_failure_does_not_hide_the_earlier_one(self, site):
        await push(site, failed(), passed("lint"))
        await push(site, skipped(), failed("lint", OTHER))
        [issue] = issues(site)
        assert (OTHER in issue.body, "**Still open:** `test`" in issue.body) == (True, True)
        await push(site, skipped(), passed("lint"))
        assert (issue.state, HEADLINE in issue.body, OTHER in issue.body) == ("open", True, False)
        await push(site, passed(), skipped("lint"))
        assert states(site) == ["closed"]

    async def test_it_remembers_past_the_runs_that_github_lists_or_keeps(self, site):
        name = "test (a --> b, 100%, 日本)"
        red = await push(site, failed(name), failed("lint", OTHER))
        await push(site, skipped(name), passed("lint"))
        del site.repo.runs[red.id]
        for _ in range(110):
            site.repo.run("main", [passed("docs")])
        await push(site, passed("docs"))
        assert (states(site), HEADLINE in issues(site)[0].body) == (["open"], True)
        await push(site, passed(name))
        assert states(site) == ["closed"]

    async def test_a_failure_that_ends_after_a_quick_green_run_opens_it(self, site):
        slow = site.repo.run("main", [FakeJob("test", None)])
        await push(site, skipped(), passed("docs"))
        slow.finish([failed()])
        await site.completed(slow)
        assert (states(site), HEADLINE in issues(site)[0].body) == (["open"], True)

    async def test_an_old_failure_of_a_job_that_is_gone_is_not_waited_for(self, site):
        site.repo.run("main", [failed("old")], at=now() - timedelta(days=9))
        for job in (passed(), failed(), passed()):
            await push(site, job)
        assert states(site) == ["closed"]

    async def test_a_job_that_is_allowed_to_fail_is_not_waited_for(self, site):
        await push(site, failed(), failed("canary", OTHER))
        await push(site, passed(), failed("canary", OTHER), conclusion="success")
        assert states(site) == ["closed"]

    async def test_a_broken_workflow_file_is_mended_by_any_pass(self, site):
        await push(site, conclusion="startup_failure")
        assert states(site) == ["open"]
        await push(site, passed())
        assert states(site) == ["closed"]

    async def test_closing_it_for_a_renamed_job_does_not_silence_the_next_failure(self, site):
        await push(site, failed("old"))
        await push(site, passed("new"))
        issues(site)[0].close()
        await push(site, passed("new"))
        assert states(site) == ["closed"]
        await push(site, failed("newer"))
        assert states(site) == ["closed", "open"]
        await push(site, passed("newer"))
        assert states(site) == ["closed", "closed"]

    async def test_one_that_a_person_closed_stays_closed_while_the_job_is_only_skipped(self, site):
        await push(site, failed())
        issues(site)[0].close()
        await push(site, skipped(), passed("docs"))
        await push(site, failed())
        assert states(site) == ["closed"]

    async def test_a_commit_that_skipped_the_job_is_not_called_good(self, site):
        good = await push(site, passed())
        await push(site, skipped(), passed("docs"))
        first = await push(site, failed())
        await push(site, skipped(), passed("docs"))
        await push(site, failed())
        [issue] = issues(site)
        assert f"**First bad commit tested:** [`{first.head_sha[:7]}`]" in issue.body
        assert f"since [`{good.head_sha[:7]}`]" in issue.body


class Notes:
    async def test_it_has_the_steps_place_and_a_checked_hint(self, site):
        site.repo.commit(PROJECT["main"])
        run = await push(site, PACK)
        [issue] = issues(site)
        assert f"/blob/{run.head_sha}/{WORKFLOW}#L{PACK_LINE})" in issue.body
        assert "`tools/Pack.sh`" in issue.body and "pull request" not in issue.body

    @pytest.mark.parametrize(
        "edit",
        [
            lambda body: f"{NOTE}\n\n{body}",
            lambda body: f"{NOTE} {body}",
            lambda body: f"{body}\n\n{NOTE}",
            lambda body: f"```\n{NOTE}\n```\n{body}".replace("\n", "\r\n"),
        ],
        ids=["above", "on its line", "below", "from a browser"],
    )
    async def test_a_persons_note_outlives_every_edit(self, site, edit):
        await push(site, failed())
        [issue] = issues(site)
        issue.body = edit(issue.body)
        for job, state in (
            (failed(error=OTHER), "open"),
            (passed("docs"), "open"),
            (passed(), "closed"),
            (failed(), "open"),
        ):
            await push(site, job)
            assert (states(site), issue.body.count(NOTE)) == ([state], 1)
            assert issue.body.count("<sub>whyred edits") == (state == "open")
        assert (HEADLINE in issue.body, OTHER in issue.body) == (True, False)

    async def test_a_note_that_fills_the_issue_does_not_keep_it_open(self, site):
        await push(site, failed())
        [issue] = issues(site)
        issue.body = f"{NOTE}\n{issue.body}\n".ljust(65_536, "x")
        await push(site, passed())
        assert (issue.state, issue.body.startswith(NOTE)) == ("closed", True)

    @pytest.mark.parametrize("quote", ["Seen:\n````\n{}\n````", "> {}", "See `{}`."])
    async def test_an_issue_that_only_quotes_the_marker_is_left_alone(self, site, quote):
        await push(site, failed())
        [own] = issues(site)
        other = site.repo.open_issue(own.author, "Digest", quote.format(own.body.splitlines()[0]))
        await push(site, passed())
        assert (own.state, other.state, other.edits) == ("closed", "open", 0)

    async def test_an_issue_whose_marker_names_no_jobs_is_kept_too(self, site):
        red = await push(site, failed())
        [issue] = issues(site)
        issue.body = (
            f"<!-- whyred:issue workflow={red.workflow_id} failed={red.id} -->\n\n### It fails\n\n"
            "<sub>whyred edits this issue, and closes it when the workflow passes. If you close it, "
            f"there is no other until the workflow has passed and failed again.</sub>\n\n{NOTE}"
        )
        await push(site, skipped(), passed("docs"))
        assert states(site) == ["open"]
        await push(site, passed())
        assert (states(site), issue.body.endswith(NOTE)) == (["closed"], True)
