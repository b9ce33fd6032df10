"""What `.github/whyred.yml` changes."""

import json
import random
import string

import pytest

from bot.config import MAX_CONFIG_BYTES
from tests.harness.jobs import EXIT, HEADLINE, OTHER, failed, gate, job_with, traceback
from tests.harness.project import ON_SERVER, WRITER, reply_on, report_on

pytestmark = ON_SERVER

PRIVATE = "ValueError: no customer called ACME-4471"


async def test_it_is_read_from_the_default_branch_only_and_cached(shop):
    pull = shop.open_pull(files={".github/whyred.yml": "comment: false"})
    await shop.run(pull, failed())
    await shop.run(pull, failed(), workflow="Docs")

    assert HEADLINE in report_on(pull).body
    assert sum(call.path.endswith("whyred.yml") for call in shop.calls()) == 1


async def test_skipped_workflows_and_jobs_are_neither_downloaded_nor_told(shop):
    shop.configure("skip:\n  workflows: [Nightly]\n  jobs: [canary]\n")
    pull = shop.open_pull()
    await shop.run(pull, failed(error=OTHER), workflow="Nightly")
    run = await shop.run(pull, failed("canary (3.15)", OTHER), failed())

    assert "1 cause behind 1 failed job" in report_on(pull).body
    assert OTHER not in shop.everything_posted()
    assert shop.downloads() == [run.job("test").id]


async def test_a_run_that_failed_only_through_a_skipped_job_is_silent(shop):
    shop.configure("skip:\n  jobs: [canary]\n")
    await shop.run(shop.open_pull(), failed("canary"), gate())

    assert shop.writes() == []


async def test_the_comment_can_be_switched_off(shop):
    shop.configure("comment: false")
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert report_on(pull) is None
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


@pytest.mark.parametrize("config", ["comment: false", "drafts: false"])
async def test_a_comment_from_before_it_was_switched_off_does_not_go_stale(shop, config):
    pull = shop.open_pull(draft=True)
    await shop.run(pull, failed())
    shop.configure(config)
    await shop.say(pull, "/whyred")
    assert "switched this comment off" in report_on(pull).body
    assert HEADLINE not in report_on(pull).body

    shop.configure("")
    await shop.say(pull, "/whyred")
    assert HEADLINE in report_on(pull).body


async def test_annotations_can_be_switched_off(shop):
    shop.configure("annotations: false")
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body
    assert shop.annotated(pull.head_sha) == []


async def test_a_draft_is_told_by_default(shop):
    pull = shop.open_pull(draft=True)
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body


async def test_with_drafts_off_the_comment_waits_until_it_is_ready_for_review(shop):
    shop.configure("drafts: false")
    pull = shop.open_pull(draft=True)
    await shop.run(pull, failed())
    assert report_on(pull) is None

    pull.draft = False
    await shop.changed(pull, "ready_for_review")
    assert HEADLINE in report_on(pull).body


async def test_the_repositorys_own_rule_gives_the_cause_and_its_hint(shop):
    shop.configure("rules:\n- {id: stock, pattern: 'shelf \\d+ is bare', hint: Ask the warehouse}")
    pull = shop.open_pull()
    await shop.run(pull, job_with("test", "shelf 12 is bare", "closing up", EXIT))

    assert "`shelf 12 is bare`" in report_on(pull).body
    assert "Ask the warehouse" in report_on(pull).body


async def test_an_ignored_line_is_never_the_cause(shop):
    shop.configure("ignore: [currency]")
    pull = shop.open_pull()
    await shop.run(pull, job_with("test", *traceback(), "going on", *traceback(OTHER), EXIT))

    assert f"`{HEADLINE}`" in report_on(pull).body
    assert f"`{OTHER}`" not in report_on(pull).body


async def test_redact_patterns_apply_before_anything_is_stored(shop):
    shop.configure("redact: ['ACME-\\d+']")
    pull = shop.open_pull()
    await shop.run(pull, failed(error=PRIVATE))

    assert "no customer called" in report_on(pull).body
    assert "ACME" not in shop.everything_posted() + repr(shop.rows("jobs"))


async def test_a_pattern_added_later_applies_to_what_was_stored(shop):
    pull = shop.open_pull()
    run = await shop.run(pull, failed(error=PRIVATE))
    run.job("test").log_expired = True
    shop.configure("redact: ['ACME-\\d+']")
    await shop.say(pull, "/whyred")

    check = shop.check(pull.head_sha)
    assert "no customer called" in report_on(pull).body
    assert "ACME" not in report_on(pull).body + check.text + repr(check.annotations)


async def test_a_broken_file_is_named_by_key_and_line_and_the_defaults_apply(shop):
    shop.configure("comment: false\nredact: ['ACME-\\d+']\nannotations: maybe\n")
    pull = shop.open_pull()
    await shop.run(pull, failed(error=PRIVATE))

    summary = shop.check(pull.head_sha).summary
    assert "annotations" in summary
    assert "line 3" in summary
    assert "no customer called" in report_on(pull).body
    assert "ACME" not in shop.everything_posted()


@pytest.mark.parametrize(
    "broken",
    ["redact: ['ACME-(']", "redact: [\n", "#" * (MAX_CONFIG_BYTES + 1)],
    ids=["pattern", "syntax", "size"],
)
async def test_no_log_text_is_posted_or_stored_while_redact_patterns_are_unreadable(shop, broken):
    shop.configure(broken)
    pull = shop.open_pull()
    await shop.run(pull, failed(error=PRIVATE))
    await shop.say(pull, "/whyred job test")
    assert "1 failed job" in report_on(pull).body
    assert "cannot be read" in reply_on(pull).body
    assert "has an error" in shop.check(pull.head_sha).summary
    assert "customer" not in shop.everything_posted() + repr(shop.rows("jobs"))

    shop.configure("redact: ['ACME-\\d+']")
    await shop.say(pull, "/whyred")
    assert "no customer called" in report_on(pull).body
    assert "ACME" not in shop.everything_posted()


@pytest.mark.parametrize("case", ["forgotten", "without a job"])
async def test_a_run_with_nothing_to_read_again_is_left_alone_once_the_file_is_mended(shop, case):
    shop.configure("redact: [\n")
    pull = shop.open_pull()
    if case == "forgotten":
        await shop.run(pull, failed())
        await shop.say(pull, "/whyred forget", by=WRITER)
    else:
        await shop.run(pull, conclusion="startup_failure")
    shop.configure("redact: []")
    await shop.say(shop.open_pull(files={"other.txt": ""}), "/whyred")  # It loads the file again.

    before = len(shop.calls())
    await shop.changed(pull, "reopened")
    assert len(shop.calls()) - before < 20


async def test_a_redact_in_whyred_yaml_works(shop):
    shop.repo.commit({".github/whyred.yaml": "redact: [region]"})
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert "KeyError: '***'" in report_on(pull).body
    assert "'region'" not in shop.everything_posted()


async def test_the_check_run_says_when_patterns_were_too_slow(shop):
    rules = [{"id": f"r{n}", "pattern": rf"[a-m][^\n]{{150}}QZ{n}"} for n in range(50)]
    shop.configure(json.dumps({"rules": rules}))
    dice, pull = random.Random(1), shop.open_pull()
    noise = ["".join(dice.choices(string.ascii_lowercase, k=300)) for _ in range(3000)]
    await shop.run(pull, job_with("test", *noise, *traceback(), EXIT))

    assert "KeyError: 'region'" in report_on(pull).body
    assert "ran out of time" in shop.check(pull.head_sha).summary + shop.check(pull.head_sha).text
