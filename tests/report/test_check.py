from dataclasses import replace

from bot.diagnosis.model import Location
from bot.report.annotations import PlannedAnnotation
from bot.report.markdown.check import forgotten_check
from tests.report.builders import TAX, finding, head, job, run
from tests.report.published import annotations_for, render_check
from tests.report.rendered import Rendered

CAUSE = finding(location=TAX, test="test_total", hint="Give the order a `region`.")


def test_a_lone_cause_is_the_title_and_every_job_is_linked():
    jobs = [job(f"test ({n})", CAUSE, url=f"https://github.example/job/{n}") for n in range(3)]
    check = render_check(head(run(*jobs)))
    assert check.title == "KeyError: 'region'"
    assert "1 test fails in 3 jobs" in check.summary
    assert set(Rendered(check.text).links) == {each.url for each in jobs}


def test_several_causes_are_counted_in_the_title():
    check = render_check(head(run(job("a"), job("b", finding("Other")))))
    assert check.title == "2 causes behind 2 failed jobs"


def test_a_broken_config_is_named_whether_or_not_anything_failed():
    problem = "line 3: `skip.jobs`: must be a list"
    for state in (run(job()), run(status="passed")):
        summary = render_check(head(state, config_problem=problem)).summary
        assert "line 3: skip.jobs: must be a list" in Rendered(summary).text


def test_a_forgotten_check_overwrites_every_field():
    check = forgotten_check()
    assert all([check.title, check.summary, check.text])


def test_a_failure_is_annotated_once_on_the_line_in_the_head():
    windows = Location("D:/a/shop/shop/shop/tax.py", 41)
    jobs = job("a", CAUSE), job("b", CAUSE), job("c", replace(CAUSE, location=windows))
    moved = Location("shop/tax.py", 38)
    assert annotations_for(head(run(*jobs), places={TAX: moved, windows: moved})) == (
        PlannedAnnotation(
            path="shop/tax.py",
            line=38,
            title="test_total",
            message="KeyError: 'region'\n\nGive the order a `region`.",
        ),
    )


def test_annotations_do_not_change_as_jobs_and_evidence_arrive():
    first = head(run(job("a", CAUSE)), places={TAX: TAX})
    later = replace(
        first, runs=(run(job("a", CAUSE, evidence=["fails_on_base"]), job("b", CAUSE)),)
    )
    assert annotations_for(first) == annotations_for(later) != ()


def test_every_place_of_a_cause_is_annotated():
    places = tuple(Location("a.py", line) for line in (1, 5, 9))
    cause = finding("F401 unused import", location=places[0], places=places, count=3, kind="lint")
    notes = annotations_for(head(run(job("lint", cause)), places={p: p for p in places}))
    assert [(note.line, note.title) for note in notes] == [(n, "Lint error") for n in (1, 5, 9)]


def test_what_is_doubtful_is_not_annotated():
    sure = run(job("a", CAUSE))
    assert annotations_for(head(sure)) == ()
    assert annotations_for(head(sure, places={TAX: Location(TAX.path)})) == ()
    for doubtful in (replace(CAUSE, confidence="low"), replace(CAUSE, fatal=False)):
        assert annotations_for(head(run(job("a", doubtful)), places={TAX: TAX})) == ()
