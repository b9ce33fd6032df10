import re
import subprocess
import sys

from bot.diagnosis.model import Diagnosis
from tests.report.builders import BASE_URL, TAX, failed, finding, head, job, run
from tests.report.published import render_head_text, render_markdown, render_text
from tests.report.rendered import Rendered

CAUSE = finding(location=TAX, step="Run tests", test="test_total", hint="Add `region`.", reproduce="pytest -k total")  # fmt: skip


def both(diagnosis):
    markdown = Rendered(render_markdown("job.log", diagnosis)).text
    return render_text("job.log", diagnosis, colour=False), markdown


def test_a_failure_reads_like_the_comment():
    assert render_text("job.log", failed(CAUSE), colour=False) == (
        "job.log: failed\n"
        "\n"
        "Tests: 1 failed\n"
        "\n"
        "KeyError: 'region'\n"
        "   in shop/tax.py:41 · step: Run tests · log line 12 · high confidence\n"
        "\n"
        "   11 │     rate = RATES[order['region']]\n"
        "   12 │ KeyError: 'region'\n"
        "\n"
        "   Test: test_total\n"
        "   Hint: Add `region`.\n"
        "   Reproduce: pytest -k total"
    )


def test_colour_adds_only_colour_and_a_log_adds_none():
    diagnosis = failed(finding("\x1b]0;title\x07\x1b[2Jboom\x9b\r"))
    plain = render_text("a\x1b[1m.log", diagnosis, colour=False)
    coloured = render_text("a\x1b[1m.log", diagnosis, colour=True)
    assert "\x1b" not in plain
    assert "boom" in plain
    assert coloured != plain
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured).split() == plain.split()


def test_a_passed_job_shows_what_it_survived_and_no_cause():
    diagnosis = Diagnosis(
        verdict="passed",
        findings=(finding("CUDA leak", fatal=False, count=103),),
        flaky_tests=tuple(f"test_{n}" for n in range(103)),
        notes=("The log was cut off.",),
    )
    for text in both(diagnosis):
        for words in ("job.log: passed", "did not stop the job", "103 times", "98 more", "cut off"):
            assert words in text
        assert "cause" not in text


def test_an_unknown_verdict_and_an_unclear_cause_say_so():
    for text in both(Diagnosis(verdict="unknown")):
        assert "does not say how the job ended, and no error was found" in text
    for text in both(failed(finding(confidence="low", location=TAX), omitted=2)):
        assert "No clear cause was found" in text
        assert "2 further failures" in text
        assert "tax.py" not in text


def test_a_whole_commit_has_its_jobs_and_evidence():
    jobs = [job(f"test ({n})", CAUSE, evidence=["fails_on_base"]) for n in (1, 2)]
    text = render_head_text(head(run(*jobs, job("gpu", diagnosis=None, unread="missing"))), colour=False)  # fmt: skip
    for words in ("CI / test (1, 2)", f"Also fails on main: {BASE_URL}", "has no log"):
        assert words in text
    assert render_head_text(head(run(status="passed")), colour=False) == "CI passed on a1b2c3d."


def test_the_renderers_for_a_file_load_no_heavy_library():
    code = "import sys, bot.report.terminal, bot.report.markdown.log; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"rich", "pydantic", "yaml"} & set(loaded.stdout.split())
