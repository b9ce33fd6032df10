import re

import pytest

from bot.report.compose.commit import build_report
from bot.report.compose.marks import MAX_MARKS
from bot.report.grouping import MAX_PLACES, places_in
from tests.report.builders import excerpt, finding, head, job, largest, run
from tests.report.published import annotations_for, job_reply, render_check, render_comment
from tests.report.rendered import Rendered


@pytest.fixture(scope="module", params=["x", "😀"])
def huge(request):
    return largest(request.param)


def accounted_for(text):
    shown = set(re.findall(r"AssertionError: total (\d+-\d+)", text))
    left_out = re.search(r"Not shown: ([\d,]+) more failures", text)[1]
    return len(shown) + int(left_out.replace(",", ""))


def test_the_largest_comment_fits_and_says_what_it_left_out(huge):
    comment = render_comment(huge)
    assert len(comment.encode("utf-16-le")) // 2 < 65_536
    assert "5,120 tests fail in 256 jobs" in comment
    assert accounted_for(comment) == 5_120
    Rendered(comment).assert_inert()


def test_the_largest_check_fits_in_bytes_and_says_what_it_left_out(huge):
    check = render_check(huge)
    assert len(check.text.encode()) <= 65_535
    assert len(check.summary.encode()) <= 65_535
    assert accounted_for(check.text.partition("For a coding agent")[0]) == 5_120


def test_the_largest_job_listing_fits(huge):
    reply = job_reply(huge, "test")
    assert len(reply) < 65_536
    assert "more jobs. Give more of the name." in reply


def test_annotations_and_places_are_capped(huge):
    assert len(annotations_for(huge)) == MAX_MARKS
    assert len(places_in(huge)) == MAX_PLACES


def test_one_cause_in_256_jobs_stays_short():
    cause = finding(tests=tuple(f"t{n}" for n in range(20)), count=5_000)
    state = head(run(*(job(f"test ({n})", cause) for n in range(256))))
    comment = render_comment(state)
    assert "1 cause behind 256 failed jobs" in comment
    assert "5,000 tests" in comment
    assert len(comment) < 1_000
    assert len(Rendered(render_check(state).text).links) == 257


def test_a_shortened_excerpt_keeps_its_opening_and_the_headline():
    cause = finding("20", log_line=20, excerpt=excerpt(*map(str, range(1, 31))))
    (entry,) = build_report(head(run(job("test", cause)))).entries()
    assert [row.text for row in entry.excerpt.shortened(7, 100)] == [
        *("1", "2", "… 15 lines left out"),
        *("18", "19", "20", "21", "22", "… 8 lines left out"),
    ]
