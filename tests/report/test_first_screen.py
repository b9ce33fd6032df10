"""What stays in sight when a comment has more to say than one screen holds."""

import re

from bot.diagnosis import Change, Location
from bot.report.compose.commit import build_report
from bot.report.markdown.comment import render_comment
from tests.report.builders import REPOSITORY, SHA, TAX, excerpt, finding, head, job, run

STEP = Location(".github/workflows/ci.yml", 9)


def report_of(*findings, **fields):
    return build_report(head(run(job("test", *findings)), **fields))


def in_sight(*findings):
    return re.sub(r"(?s)</summary>.*?</details>", "", render_comment(report_of(*findings)))


def test_a_long_hunk_is_folded_before_a_failure_is():
    change = Change("a.py", 3, "line", tuple(f"+step({number})" for number in range(12)))
    others = [finding(f"Error: {name}") for name in "abcde"]
    text = in_sight(finding(change=change), *others)
    assert "This pull request changed the failing line" in text
    assert "+step(" not in text
    assert all(other.headline in text for other in others)


def test_the_underlined_line_stays_in_sight():
    rows = excerpt(
        "error: no lifetime", *(f"{n} | arg" for n in range(25)), "26 | Client", "   | ^^"
    )
    assert "26 | Client\n   | ^^" in in_sight(
        finding("error: no lifetime", log_line=1, excerpt=rows)
    )


def test_a_failure_of_another_step_names_it():
    text = in_sight(finding(step="Test", workflow=STEP), finding("Error: no", step="Pack"))
    assert f"[Test]({REPOSITORY}/blob/{SHA}/{STEP.path}#L9)" in text
    assert "in the step Pack" in text


def test_only_a_failure_with_no_line_in_the_code_is_annotated_at_its_step():
    placed, unplaced = finding(location=TAX, workflow=STEP), finding("Error: no", workflow=STEP)
    marks = report_of(placed, unplaced, places={TAX: TAX}).marks
    assert [(mark.path, mark.message) for mark in marks] == [
        (TAX.path, placed.headline),
        (STEP.path, "Error: no"),
    ]
