"""A failure is tied to the pull request's diff, to an upgrade, and to the base as it is now."""

from datetime import timedelta

import pytest

from tests.harness.jobs import EXIT, HEADLINE, failed, job_with, numbered, passed, traceback
from tests.harness.project import ON_SERVER, WRITER, report_on

pytestmark = ON_SERVER

BROKEN = {"shop/tax.py": numbered().replace("line_41 = 41", "line_41 = rates[region]")}
UGLY = {"shop/cart.py": numbered().replace("line_7 = 7", "line_7=8")}
FORMATTER = job_with(
    "format",
    "--- shop/cart.py",
    "+++ shop/cart.py",
    "@@ -6,3 +6,3 @@",
    " line_6 = 6",
    "-line_7=8",
    "+line_7 = 8",
    " line_8 = 8",
    "",
    "1 file would be reformatted",
    EXIT,
    command="ruff format --diff",
)


def installing(version, conclusion):
    library = traceback("TypeError: no", "site-packages/taxlib/core.py", root="/opt/lib/python3.12")
    lines = [*traceback()[:3], *library[1:], EXIT] if conclusion == "failure" else []
    installed = f"Successfully installed other-{version} taxlib-{version}"
    return job_with("test", installed, *lines, conclusion=conclusion)


async def test_the_changed_line_is_shown(shop):
    pull = shop.open_pull(files=BROKEN, fork=True)
    await shop.run(pull, failed())

    assert "+line_41 = rates[region]" in report_on(pull).body
    assert "rates[region]" not in shop.everything_kept()


async def test_the_changed_line_is_found_where_the_merge_moved_it(shop):
    pull = shop.open_pull(files=BROKEN)
    pull.base_sha = shop.repo.commit({"shop/tax.py": numbered(3, "base") + numbered()})
    await shop.run(pull, failed(line=44))
    assert "+line_41 = rates[region]" in report_on(pull).body

    await shop.run(pull, failed(error="ValueError: no", line=41))
    assert "rates[region]" not in report_on(pull).body


async def test_a_hunk_is_redacted_and_withheld_like_a_log(shop):
    shop.configure("redact: ['rates.region.']")
    pull = shop.open_pull(files=BROKEN)
    await shop.run(pull, failed())
    assert "+line_41 = " in report_on(pull).body

    shop.configure("redact: ['(']")
    await shop.say(pull, "/whyred")
    assert "line_41" not in report_on(pull).body
    assert "rates[region]" not in shop.everything_posted()


async def test_a_change_past_the_first_300_files_is_found(shop):
    pull = shop.open_pull(files=BROKEN | {f"docs/{n}.md": "text\n" for n in range(300)})
    await shop.run(pull, failed())

    assert "+line_41 = rates[region]" in report_on(pull).body


async def test_a_diff_past_githubs_limits_is_said_to_be_partial(shop):
    pull = shop.open_pull(files=BROKEN | {"shop/data.py": numbered(21_000)})
    await shop.run(pull, failed())

    assert "part of" in report_on(pull).body


async def test_a_diff_that_github_refuses_costs_only_the_change(shop):
    pull = shop.open_pull(files=BROKEN)
    shop.github.faults.add("error", "GET", "/compare/", status=422, times=None)
    await shop.run(pull, failed())

    assert HEADLINE in report_on(pull).body
    assert "GitHub refused it with status 422" in report_on(pull).body


async def test_only_the_changed_files_of_a_stack_are_read(shop):
    pull = shop.open_pull(files=BROKEN | UGLY)
    lint = job_with("lint", "shop/cart.py:7:7: E225 missing whitespace around operator", EXIT)
    await shop.run(pull, failed(), lint)

    read = [call.path for call in shop.calls() if call.path.endswith(".py")]
    assert [path.rpartition("/")[2] for path in read] == ["tax.py"]
    assert "+line_7=8" in report_on(pull).body


async def test_an_upgrade_that_the_failure_names_is_told(shop):
    last = shop.repo.run("main", [installing("1.4.0", "success")])
    for pull in (shop.open_pull(), shop.open_pull()):
        await shop.run(pull, installing("2.0.0", "failure"))
        assert all(text in report_on(pull).body for text in ("taxlib", "1.4.0", "→", "2.0.0"))
        assert report_on(pull).body.count("→") == 1

    assert shop.downloads().count(last.job("test").id) == 1


async def test_suggestions_are_made_on_request_and_only_once(shop):
    pull = shop.open_pull(files=UGLY)
    await shop.run(pull, FORMATTER)
    assert pull.reviews == []

    shop.configure("suggestions: true")
    await shop.say(pull, "/whyred")
    [review] = pull.reviews
    [comment] = review.comments
    assert (comment["path"], comment["line"]) == ("shop/cart.py", 7)
    assert "suggestion\nline_7 = 8\n" in comment["body"]

    await shop.say(pull, "/whyred forget", by=WRITER)
    assert review.comments == []
    pull.push({"notes.txt": "more"})
    await shop.run(pull, FORMATTER)
    assert pull.reviews == [review]


async def test_a_review_whose_answer_was_lost_is_not_doubled(shop):
    shop.configure("suggestions: true")
    pull = shop.open_pull(files=UGLY)
    shop.github.faults.add("lost", "POST", "/reviews$")
    await shop.run(pull, FORMATTER)
    await shop.changed(pull, "reopened")

    assert len(pull.reviews) == 1


async def test_evidence_follows_the_base_as_it_breaks_and_is_mended(shop):
    await shop.run("main", passed())
    pull = shop.open_pull(files=BROKEN)
    await shop.run(pull, failed())
    assert "job passed on" in report_on(pull).body.lower()

    culprit = shop.repo.commit()
    await shop.run("main", failed())
    body = report_on(pull).body
    assert culprit[:7] in body and "job passed on" not in body.lower() and "rates[" not in body

    before = len(shop.calls())
    shop.repo.commit()
    await shop.run("main", failed())
    assert not [call for call in shop.calls()[before:] if "/comments" in call.path]

    shop.repo.commit()
    await shop.run("main", passed())
    assert "merge or rebase" in report_on(pull).body
    assert "merge or rebase" in shop.check(pull.head_sha).summary + shop.check(pull.head_sha).text


async def test_an_old_run_of_the_base_is_not_cited(shop):
    old = shop.repo.run("main", [passed()])
    old.created_at -= timedelta(days=15)
    await shop.completed(old)
    pull = shop.open_pull()
    await shop.run(pull, failed())

    assert "job passed on" not in report_on(pull).body.lower()


@pytest.mark.parametrize(("line_end", "is_offered"), [("\n", True), ("\r\n", False)])
async def test_a_patch_is_offered_only_if_it_applies_to_the_head(shop, line_end, is_offered):
    shop.configure("suggestions: true")
    pull = shop.open_pull(files={"shop/cart.py": UGLY["shop/cart.py"].replace("\n", line_end)})
    await shop.run(pull, FORMATTER)

    assert ("```diff\n--- a/shop/cart.py" in report_on(pull).body) == is_offered
    assert len(pull.reviews) == is_offered
    assert "`ruff format`" in report_on(pull).body
