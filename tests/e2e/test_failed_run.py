"""A failed run becomes a comment and a check run."""

import json
from pathlib import Path

import pytest

from bot.demo.github import FakeEvent, FakeJob, FakeStep
from bot.report.markdown.comment import MARKER
from tests.harness.jobs import EXIT, HEADLINE, OTHER, failed, job_with, passed, traceback, unclear
from tests.harness.project import ON_SERVER, STRANGER, report_on

pytestmark = ON_SERVER

SHARED = Path(__file__).parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="../shared is absent")


async def test_the_comment_names_the_error_and_links_its_file_and_its_log_line(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(), passed("lint"))

    body = report_on(pull).body
    assert f"`{HEADLINE}`" in body
    assert f"{shop.repo.html_url}/blob/{pull.head_sha}/shop/tax.py#L41" in body
    assert f"{shop.link_to(run, 'test')}#step:3:" in body
    assert shop.downloads() == [run.job("test").id]


async def test_a_neutral_check_run_carries_the_report_and_an_annotation(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())

    check = shop.check(pull.head_sha)
    assert (check.name, check.conclusion) == ("whyred", "neutral")
    assert HEADLINE in check.text
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


async def test_a_fork_is_found_though_its_run_names_no_pull_request(shop):
    namesake = shop.open_pull(author="bob", fork=True, branch="fix")
    pull = shop.open_pull(fork=True, branch="fix")
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body
    assert report_on(namesake) is None


async def test_a_run_without_a_pull_request_gets_only_the_check_run(shop):
    run = await shop.run("main", failed())

    assert HEADLINE in shop.check(run.head_sha).text
    assert [call.path.rpartition("/")[2] for call in shop.writes()] == ["check-runs"]


async def test_a_pull_request_opened_after_its_branch_failed_is_told_too(shop):
    shop.repo.run("main", [passed()])
    shop.repo.commit({"new.txt": ""}, branch="early")
    await shop.run("early", failed())
    pull = shop.open_pull(branch="early")
    await shop.changed(pull, "opened")

    assert HEADLINE in report_on(pull).body
    assert "job passed on" in report_on(pull).body
    assert len(shop.downloads()) == 1


async def test_a_branch_with_two_pull_requests_tells_both(shop):
    shop.repo.commit(branch="release")
    first = shop.open_pull(branch="fix")
    second = shop.open_pull(branch="fix", base="release")
    await shop.run("fix", failed())

    assert HEADLINE in report_on(first).body
    assert HEADLINE in report_on(second).body


async def test_a_failed_job_is_found_on_the_third_page_of_jobs(shop):
    pull = shop.open_pull()
    await shop.run(pull, *(passed(f"shard {n}") for n in range(230)), failed())

    assert HEADLINE in report_on(pull).body


async def test_logs_are_downloaded_several_at_once_and_without_the_token(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed("slow"), failed("quick", OTHER)])
    hold = shop.github.faults.hold("GET", f"/jobs/{run.job('slow').id}/logs")
    await shop.github.deliver(shop.github.events.workflow_run(run))
    await hold.reached.wait()
    await shop.github.until(lambda: run.job("quick").id in shop.downloads())
    hold.release()
    await shop.settle()

    assert HEADLINE in report_on(pull).body
    sent = {name.lower() for download in shop.github.downloads for name in download.headers}
    assert "authorization" not in sent


@pytest.mark.parametrize(
    ("broken", "told"),
    [
        (FakeJob("docs"), "GitHub has no log"),
        (FakeJob("docs", log=b"x", log_expired=True), "The log has expired"),
        (FakeJob("docs", log=b""), "The log is empty or is not text"),
    ],
    ids=["404", "410", "empty"],
)
async def test_a_job_without_a_usable_log_is_reported_as_such_beside_the_others(shop, broken, told):
    pull = shop.open_pull()
    await shop.run(pull, broken, failed())

    assert told in report_on(pull).body
    assert HEADLINE in report_on(pull).body


async def test_an_unclear_log_gets_no_confident_answer(shop):
    pull = shop.open_pull()
    await shop.run(pull, unclear())

    assert "No clear cause" in report_on(pull).body
    assert shop.annotated(pull.head_sha) == []


async def test_a_pasted_marker_does_not_make_a_comment_ours(shop):
    pull = shop.open_pull()
    forged = [pull.comment(who, f"{MARKER}\nmine") for who in (STRANGER, "other-app[bot]")]
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body
    assert [(each in pull.comments, each.edits) for each in forged] == [(True, 0), (True, 0)]


async def test_secrets_are_neither_posted_nor_stored_nor_logged(shop):
    token, password = "ghp_" + "Zq7" * 12, "hunter" + "2-correct-horse"
    error = f"ConnectionError: {token} refused by postgres://shop:{password}@db.example/orders"
    pull = shop.open_pull()
    await shop.run(
        pull,
        job_with("test", "an unremarkable line of output", *traceback(error), EXIT),
        FakeJob(f"deploy ({token})", annotations=[f"could not use {token}"]),
    )

    assert "ConnectionError" in report_on(pull).body
    assert "could not use" in report_on(pull).body
    kept = shop.everything_kept()
    assert "ConnectionError" in kept
    for secret in (token, password):
        assert secret not in kept + shop.everything_posted()
    assert not [each for each in shop.github.tokens if each in kept]
    assert shop.github.storage_url not in kept
    assert "ConnectionError" not in shop.server.log_text()


async def test_a_raw_log_is_never_stored(shop):
    noise = [f"compiling the unit called wombat{n}" for n in range(200)]
    await shop.run(shop.open_pull(), job_with("test", *noise, *traceback(), EXIT))

    assert "wombat7\n" not in shop.everything_kept().replace('"', "\n")


async def test_names_and_log_text_mention_nobody_and_add_no_markup(shop):
    cmarkgfm = pytest.importorskip("cmarkgfm")
    hostile = "@octocat ``` <img src=x> [a](https://evil.example)"
    pull = shop.open_pull()
    await shop.run(pull, failed(hostile, f"ValueError: {hostile}"), workflow=hostile)

    html = cmarkgfm.github_flavored_markdown_to_html(
        report_on(pull).body, options=cmarkgfm.Options.CMARK_OPT_UNSAFE
    )
    outside_code = "".join(part.rpartition("</code>")[2] for part in html.split("<code"))
    assert "ValueError" in html
    assert "<img" not in html
    assert 'href="https://evil.example' not in html
    assert "@octocat" not in outside_code


async def test_events_of_no_interest_cost_no_call(shop):
    pull = shop.open_pull()
    run, events = shop.repo.run(pull, [failed()]), shop.github.events
    await shop.deliver(
        events.ping(),
        events.workflow_run(run, "requested"),
        events.workflow_run(run, "in_progress"),
        events.pull_request(pull, "labeled"),
        events.issue_comment(pull.comment("alice", "Looks good")),
        events.check_suite(shop.repo, pull.head_sha, "completed"),
    )

    assert shop.calls() == []


async def test_a_repeated_delivery_does_nothing_more(shop):
    event = shop.github.events.workflow_run(shop.repo.run(shop.open_pull(), [failed()]))
    await shop.deliver(event)
    calls = len(shop.calls())
    await shop.deliver(event)

    assert len(shop.calls()) == calls


async def test_a_run_that_was_deleted_meanwhile_is_let_go(shop):
    pull = shop.open_pull()
    run = shop.repo.run(pull, [failed()])
    event = shop.github.events.workflow_run(run)
    del shop.repo.runs[run.id]
    await shop.deliver(event)

    assert shop.writes() == []


@needs_shared
async def test_real_payloads_are_accepted(shop):
    for path in sorted((SHARED / "payloads").glob("*.json")):
        event = FakeEvent(path.name.partition(".")[0], json.loads(path.read_text()))
        assert await shop.github.deliver(event) in (200, 202), path.name
    await shop.settle()


@needs_shared
async def test_a_real_payload_with_a_real_log_gives_the_root_error(shop):
    log = SHARED / "corpus" / "reference" / "xformers-no-cuda.txt"
    pull = shop.open_pull()
    run = shop.repo.run(pull, [FakeJob("build", log=log, steps=[FakeStep("Build", "failure")])])
    payload = json.loads((SHARED / "payloads" / "workflow_run.completed.json").read_text())
    payload["installation"] = {"id": shop.repo.installation.id}
    payload["repository"] |= {"id": shop.repo.id, "full_name": shop.repo.full_name}
    payload["workflow_run"] |= {"id": run.id, "conclusion": "failure"}
    await shop.deliver(FakeEvent("workflow_run", payload))

    assert "NotImplementedError" in report_on(pull).body.partition("```")[0]


async def test_a_secret_that_the_log_declares_is_masked_in_the_jobs_annotations(shop):
    secret = "plum" + "tree42"
    log = f"##[group]Run ./ci\nshell: bash\nenv:\n  DB_PW: {secret}\n##[endgroup]\n"
    lost = f"The runner {secret} lost communication with the server"
    pull = shop.open_pull()
    await shop.run(pull, FakeJob("test", log=log.encode(), annotations=[lost]))

    assert "lost communication" in report_on(pull).body
    assert secret not in shop.everything_kept() + shop.everything_posted()
