"""A call that only adds to the report may fail, and the report is still made."""

import pytest

from tests.harness.jobs import (
    FAIL_FAST,
    HEADLINE,
    OTHER,
    TIMED_OUT,
    cancelled,
    failed,
    numbered,
    unclear,
)
from tests.harness.project import ON_SERVER, WRITER, reply_on, report_on

pytestmark = ON_SERVER


def break_calls(shop, path, status=502, method="GET"):
    path = f"{shop.repo.full_name}/.*{path}"
    shop.github.faults.add("error", method, path, times=None, status=status)


@pytest.mark.parametrize("status", [403, 404, 502])
@pytest.mark.parametrize("path", ["trees/", "compare/", "annotations$", "actions/runs$"])
async def test_the_comment_and_the_check_run_are_posted(shop, path, status):
    pull = shop.open_pull()
    break_calls(shop, path, status)
    await shop.run(pull, failed(), unclear("docs"), cancelled("lint", FAIL_FAST))

    assert HEADLINE in report_on(pull).body
    assert HEADLINE in shop.check(pull.head_sha).text


@pytest.mark.parametrize("path", ["trees/", "compare/"])
async def test_links_and_annotations_follow_once_the_outage_ends(shop, path):
    pull = shop.open_pull()
    pull.base_sha = shop.repo.commit({"shop/tax.py": numbered(3, "new") + numbered()})
    break_calls(shop, path)
    await shop.run(pull, failed(line=44))
    shop.github.faults.clear()

    await shop.skip_delays()
    assert "tax.py#L41" in report_on(pull).body
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]


async def test_an_outage_takes_no_annotation_away(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    break_calls(shop, "actions/runs$")
    await shop.run(pull, failed(error=OTHER, line=7), workflow="Docs")

    assert OTHER in shop.check(pull.head_sha).text
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 41)]
    assert len(shop.repo.check_runs) == 1


async def test_a_timeout_that_an_outage_hid_is_added_later(shop):
    pull = shop.open_pull()
    break_calls(shop, "annotations$")
    await shop.run(pull, failed(), cancelled("slow", TIMED_OUT))
    assert "1 job cancelled" in report_on(pull).body
    shop.github.faults.clear()

    await shop.skip_delays()
    assert TIMED_OUT in report_on(pull).body


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("POST", "reactions", 502), ("POST", "reactions", 422), ("GET", "permission", 403)],
)
async def test_the_authors_command_is_obeyed(shop, method, path, status):
    pull = shop.open_pull()
    break_calls(shop, path, status, method)
    await shop.say(pull, "/whyred help")

    assert "/whyred mute" in reply_on(pull).body


async def test_a_404_for_the_installation_deletes_nothing_while_tokens_are_given(shop):
    pull = shop.open_pull()
    await shop.run(pull, failed())
    shop.github.faults.add(
        "error", "GET", f"installations/{shop.repo.installation.id}$", status=404
    )
    await shop.say(pull, "/whyred rerun", by=WRITER)

    assert "needs the App permission" in reply_on(pull).body
    assert shop.rows("jobs")
