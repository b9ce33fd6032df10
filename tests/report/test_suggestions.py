"""Hunks of a printed patch, as GitHub's suggested changes."""

import pytest

from bot.diagnosis import parse_diff
from bot.diagnosis.repository.patches import with_checked_patches
from bot.report.compose.suggestions import build_suggestions
from bot.report.markdown.suggestions import key_in, render_suggestion
from tests.report.builders import failed, finding, head, job, run
from tests.report.rendered import Rendered

FILE = "--- a/tax.py\n+++ b/tax.py\n"
DIFF = parse_diff(FILE + "@@ -9,2 +9,3 @@\n a = 0\n+x=1\n b = 0\n")
SPACES = "@@ -9,3 +9,3 @@\n a = 0\n-x=1\n+x = 1\n b = 0\n"


def suggested(*hunks, diff=DIFF, **fields):
    jobs = [
        job(f"lint{n}", finding(f"reformat {n}", tool="black", patch=FILE + hunk))
        for n, hunk in enumerate(hunks)
    ]
    return build_suggestions(head(run(*jobs), **fields), diff)


def test_a_hunk_in_the_diff_is_suggested_and_known_again_after_it_has_moved():
    (one,) = suggested(SPACES)
    assert (one.path, one.start_line, one.line) == ("tax.py", 10, 10)
    body = render_suggestion(one)
    assert body.endswith("`black` asks for this change.\n\n```suggestion\nx = 1\n```")
    Rendered(body).assert_inert()
    lower = parse_diff(FILE + "@@ -9,2 +29,3 @@\n a = 0\n+x=1\n b = 0\n")
    (moved,) = suggested(SPACES.replace("9,3", "29,3"), diff=lower)
    assert (moved.line, moved.key) == (30, key_in(body))


def test_an_insertion_takes_its_neighbour_along():
    (one,) = suggested("@@ -10,2 +10,3 @@\n x=1\n+\n b = 0\n")
    assert (one.line, one.new) == (10, "x=1\n\n")


def test_two_tools_do_not_both_get_one_line():
    assert len(suggested(SPACES, SPACES.replace("x = 1", "x: int = 1"))) == 1


@pytest.mark.parametrize(
    "hunk",
    [
        "@@ -50 +50 @@\n-x=1\n+x = 1\n",
        "@@ -10 +10 @@\n-y=1\n+y = 1\n",
        "@@ -11,2 +11 @@\n-b = 0\n-c = 0\n+b = c = 0\n",
        "@@ -10 +10,21 @@\n-x=1\n" + "+x = 1\n" * 21,
    ],
    ids=["outside the diff", "other text in the head", "past the hunk's end", "large"],
)
def test_what_does_not_fit_the_diff_is_not_suggested(hunk):
    assert not suggested(hunk)


def test_nothing_is_suggested_that_may_be_a_secret():
    assert not suggested(SPACES, redact=("x = 1",))
    assert not suggested(SPACES, withhold_log_text=True)


@pytest.mark.parametrize("unseen", ["\r", "\f", "\xa0", "\u200d", "\ufeff"])
def test_nothing_is_suggested_that_would_lose_a_character(unseen):
    assert not suggested(SPACES.replace("x = 1", f"x = 1  # a{unseen}"))


def test_a_first_line_does_not_lose_its_byte_order_mark():
    hunk = "@@ -1,2 +1,2 @@\n-x=1\n+x = 1\n b = 0\n"
    added = "@@ -0,0 +1,2 @@\n+{}x=1\n+b = 0\n"
    assert suggested(hunk, diff=parse_diff(FILE + added.format("")))
    assert not suggested(hunk, diff=parse_diff(FILE + added.format("\ufeff")))


@pytest.mark.parametrize(("line_end", "count"), [("\n", 1), ("\r\n", 0)])
def test_a_checked_patch_suggests_no_line_that_would_end_differently(line_end, count):
    content = ("\n" * 8 + "a = 0\nx=1\nb = 0\n").replace("\n", line_end).encode()
    diagnosis = with_checked_patches(
        failed(finding("reformat", patch=FILE + SPACES)), {"tax.py": content}
    )
    assert len(build_suggestions(head(run(job("lint", diagnosis=diagnosis))), DIFF)) == count
