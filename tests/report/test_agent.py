"""The text for a coding agent."""

import re
import subprocess
import sys
from dataclasses import replace

from bot.diagnosis.model import Change, StepEnd, Totals, Upgrade
from bot.report.agent import MAX_CHARACTERS
from bot.report.state import Explanation
from tests.report.builders import TAX, excerpt, failed, finding, head, job, largest, run
from tests.report.published import render_agent, render_check
from tests.report.rendered import Rendered

PATCH = "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@ -1 +1 @@\n-x=1\n+x = 1\n"
TAIL = excerpt("uploading", "-----", "retrying", "retrying", "retrying", "giving up", first=90)
STEP = StepEnd("Run tests", "uv sync\nuv run pytest", 1, TAIL)


def lines_of(*findings, step=STEP, **fields):
    diagnosis = failed(*findings, steps=(step,), **fields)
    return render_agent(head(run(job(diagnosis=diagnosis)))).split("\n")


def test_it_holds_what_is_needed_to_mend_without_the_log():
    cause = finding(
        test="tests/test_cart.py::test_total",
        location=TAX,
        change=Change("shop/tax.py", 38, "frame", ("-old()", "+new()")),
        upgrades=(Upgrade("rates", "1.0", "2.0"),),
        reproduce="uv run pytest tests/test_cart.py::test_total",
    )
    style = finding("Would reformat: shop/tax.py", patch=PATCH, fix="ruff format shop/tax.py")
    assert {
        "job | CI / test",
        "tests | 1 failed, 257 passed",
        "failed step | Run tests",
        "command | uv run pytest",
        "exit code 1",
        "message | KeyError: 'region'",
        "place | shop/tax.py:41",
        "test | tests/test_cart.py::test_total",
        "change | This pull request changed what the failing line depends on, in shop/tax.py:38",
        "| +new()",
        "versions since it last passed | rates 1.0 → 2.0",
        "reproduce | uv run pytest tests/test_cart.py::test_total",
        "11|     rate = RATES[order['region']]",
        "fix | ruff format shop/tax.py",
        *(f"| {line}" for line in PATCH.splitlines()),
    } <= {*lines_of(cause, style, tests=Totals(1, 257))}


def test_when_unsure_it_gives_its_guess_the_rivals_and_the_end_of_the_step():
    guess = finding("error: maybe this", confidence="low", excerpt=())
    rival = finding("error: or that", confidence="low", excerpt=())
    step = replace(STEP, suspects=excerpt("cannot stat dist", first=40))
    step = replace(step, around=excerpt("packing dist", "done", first=13)[::-1])
    text = "\n".join(lines_of(guess, rival, step=step))
    assert "Failure 1 (No clear cause was found)" in text
    assert "Best guess\nmessage | error: maybe this" in text
    assert "Less likely cause\nmessage | error: or that" in text
    assert "may be the cause:\n40| cannot stat dist" in text
    assert "first failures:\n13| packing dist\n14| done" in text
    assert text.endswith("90| uploading\n93| retrying\n94| retrying\n95| giving up")


def test_three_hundred_tests_are_all_named_under_their_files():
    tests = tuple(f"tests/unit/checkout/test_part_{n // 50}.py::test_case_{n}" for n in range(300))
    cause = finding(test=tests[0], tests=tests[:20], count=300)
    text = "\n".join(lines_of(cause, step=replace(STEP, failed_tests=tests)))
    assert {*re.findall(r"test_case_\d+", text)} == {test.split("::")[1] for test in tests}
    assert "tests/unit/checkout/test_part_5.py (50)" in text
    assert "Left out" not in text


def test_the_largest_report_fits_and_accounts_for_every_failure():
    text = render_agent(largest())
    left = re.search(r"Left out for lack of room: .*?([\d,]+) failures", text)
    assert len(text) <= MAX_CHARACTERS
    assert int(left[1].replace(",", "")) + text.count("\nFailure ") == 5_120


def test_two_jobs_with_one_name_keep_their_own_lines():
    jobs = [job("test", finding(message), url="") for message in ("KeyError: 1", "OSError: 2")]
    lines = render_agent(head(run(*jobs))).split("\n")
    assert {"12| KeyError: 1", "12| OSError: 2", "quoted from | CI / test [2]"} <= {*lines}


def test_a_models_reading_is_labelled():
    said = Explanation(cause="No region.", fix="Add one.", model="tiny")
    text = render_agent(head(run(job(explanations={finding().fingerprint: said}))))
    assert "a model's reading, which may be wrong | No region. Add one." in text


def test_the_check_run_offers_the_same_text():
    state = head(run(job("test", finding("``` </details>"))))
    assert render_agent(state) in Rendered(render_check(state).text).text


def test_the_logs_of_a_matrix_give_one_report_within_the_limit(tmp_path):
    noise = "".join(f"step {n} {'of the build ' * 20}\n" for n in range(60))
    error = "src/main.c:3:1: error: unknown type name 'Cart'\n"
    for number in range(8):
        log = f"##[group]Run make\nmake\n##[endgroup]\n{noise}{error}"
        (tmp_path / f"{number}.log").write_text(
            f"{log}##[error]Process completed with exit code 2.\n"
        )
    (tmp_path / "docs.log").write_text(
        "##[group]Run make docs\n##[endgroup]\nCleaning up orphan processes\n"
    )
    names = [path.name for path in tmp_path.iterdir()]
    command = [sys.executable, "-m", "bot", "diagnose", *names, "--format", "agent"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert len(text) <= MAX_CHARACTERS
    assert "log | 9 logs, 8 with a failure" in text
    assert text.count("\nFailure ") == 1
    assert "\njob | 0.log\n" in text
