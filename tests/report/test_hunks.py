"""A hunk that is cut says so, and shows both sides of the edit, wherever it is shown."""

import json
from dataclasses import replace

import pytest

from bot.cli.formats import render_report
from bot.diagnosis import Diagnosis, ProjectRules, with_changes
from bot.report.compose.commit import build_report
from bot.report.markdown.check import render_check
from bot.report.markdown.comment import render_comment
from bot.report.markdown.entry import open_entry
from bot.report.markdown.fit import SMALLEST, ScreenLimits
from bot.report.state import CommitState, FailedJob, RunState
from tests.diagnosis.logs import failing, traceback
from tests.diagnosis.shop import diff_of


def tied(old_lines, new_lines, **options):
    """The failure is at line 41."""
    before, after = ({"shop/tax.py": "\n".join(lines) + "\n"} for lines in (old_lines, new_lines))
    return with_changes(failing(traceback()), diff_of(before, after), after, **options)


def report_of(diagnosis):
    run = RunState(
        workflow="CI", status="failed", jobs=(FailedJob(name="test", diagnosis=diagnosis),)
    )
    return build_report(CommitState(sha="a" * 40, runs=(run,)))


def smallest(diagnosis):
    return open_entry(next(report_of(diagnosis).entries()), SMALLEST, ScreenLimits(1), set())


everywhere = pytest.mark.parametrize(
    "show",
    [
        lambda diagnosis: json.dumps(diagnosis.to_json(), ensure_ascii=False),
        lambda diagnosis: render_comment(report_of(diagnosis)).partition("<details>")[0],
        lambda diagnosis: str(render_check(report_of(diagnosis))),
        lambda diagnosis: render_report(report_of(diagnosis), "text", colour=False),
        lambda diagnosis: render_report(report_of(diagnosis), "agent", colour=False),
        smallest,
    ],
    ids=["json", "comment", "check run", "terminal", "agent", "shortened"],
)


@everywhere
def test_a_long_edit_shows_the_line_and_the_one_that_it_replaced(show):
    old = [f"step({number}, old)" for number in range(21, 100)]
    text = show(tied(old, [f"step({number}, new)" for number in range(1, 100)]))
    for part in ("-step(41, old)", "+step(41, new)", "… 18 lines left out", "… 57 lines left out"):
        assert part in text


@everywhere
@pytest.mark.parametrize("length", [30, 300])
def test_a_long_line_shows_where_its_sides_differ(show, length):
    above, wide = ["pass"] * 40, "item, " * length
    text = show(tied([*above, f"use({wide}old, {wide})"], [*above, f"use({wide}new, {wide})"]))
    for part in ("-…", "+…", "item, old, item", "item, new, item"):
        assert part in text


@pytest.mark.parametrize(("removed", "added"), [(0, 99), (1, 99), (500, 41), (60, 60)])
def test_every_line_of_the_edit_is_shown_or_counted(removed, added):
    diagnosis = tied([f"old({n})" for n in range(removed)], [f"new({n})" for n in range(added)])
    hunk = diagnosis.findings[0].change.hunk
    counts = [int(line.split()[1]) if line[0] == "…" else 1 for line in hunk]
    assert sum(counts) == max(removed, 1) + added
    assert "+new(40)" in hunk
    assert len(hunk) <= 12


def test_a_hunk_is_redacted_before_it_is_cut():
    token, above = "ghp_" + "a1B2" * 9, ["pass"] * 40
    line = f"use('order-4711', {'item, ' * 27}'{token}')"
    diagnosis = tied(above, [*above, line], project=ProjectRules(redact=(r"order-\d+",)))
    hunk = "\n".join(diagnosis.findings[0].change.hunk)
    assert "+use(" in hunk
    assert "a1B2" not in hunk
    assert "4711" not in hunk


def test_a_long_hunk_from_elsewhere_is_cut_in_the_same_way():
    diagnosis = tied([], ["use()"] * 50)
    change = replace(diagnosis.findings[0].change, hunk=("-old()",) * 30 + ("+new()",) * 30)
    text = smallest(replace(diagnosis, findings=(replace(diagnosis.findings[0], change=change),)))
    assert "-old()\n… 26 lines left out\n+new()" in text


@pytest.mark.parametrize("reason", ["only", "test"])
def test_a_stored_guess_opens_and_is_not_shown(reason):
    stored = failing(traceback()).to_json()
    stored["findings"][0]["change"] = {"path": "a.py", "line": 3, "reason": reason, "hunk": ["+x"]}
    diagnosis = Diagnosis.from_json(stored)
    assert diagnosis.findings[0].change.reason == reason
    assert "a.py" not in render_comment(report_of(diagnosis))
