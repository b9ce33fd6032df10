"""Which of two lines wins. In each pair they differ in one piece of evidence, against their order."""

import pytest

from bot.diagnosis import ProjectRules, diagnose
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.rank import weights
from bot.diagnosis.rank.ranking import rank
from tests.diagnosis.logs import failing, first, job_log, script, traceback
from tests.formats.fixture_logs import parsed_step

CALM = "".join(f"copied part {n}\n" for n in range(30))
RUFF = "shop/tax.py:1:8: F401 `os` imported but unused\nFound 1 error."
MYPY = 'shop/tax.py:4: error: Name "rate" is not defined  [name-defined]\nFound 1 error in 1 file'


def score_of(text, output, command="./ci"):
    parsed = parsed_step(job_log(script(command, output, fails=True)))
    ranked = rank(parsed, Rulebook(ProjectRules(), catalogue())).candidates
    return next(one for one in ranked if text in one.block.headline.text)


@pytest.mark.parametrize(
    ("evidence", "better", "worse"),
    [
        ("error label", "error: the till X is shut", "note that the till X is shut"),
        ("cannot", "we cannot open till X", "we shall open till X"),
        ("absent", "the till X was not found", "the till X was just found"),
        ("refused", "the till X denied us", "the till X greeted us"),
        ("wrong", "the till X is invalid", "the till X is blue"),
        ("cross", "✗ the till X is shut", "- the till X is shut"),
        ("warning word", "no till\nthe till X is broken", "no till\nthe deprecated X is broken"),
        ("success word", "till X is broken here", "till X is broken ok"),
        ("advice", "so open the broken till X", "please open the broken till X"),
        ("will retry", "till X is broken, closing", "till X is broken, retrying"),
        ("echoed command", "mend the broken till X", "$ mend the broken till X"),
        ("progress", "mending the broken till X", "checking the broken till X"),
        ("count", "till X is broken, all tests lost", "till X is broken, 3 tests lost"),
        ("follows advice", "open it\ntill X is broken", "please open it\ntill X is broken"),
        ("marked by the runner", "##[error]till X is broken", "till X is broken"),
        ("output after it", f"{CALM}till X is broken", f"till X is broken\n{CALM}"),
        ("success reported after it", "X is broken\ncopied 3", "X is broken\nBUILD SUCCESS"),
        ("just before a traced exit", "X is broken\n+ exit 1", "X is broken\n+ sleep 1"),
        ("parsed failure", "X.c:1:2: error: no till", "X error: no till"),
    ],
)
def test_evidence_counts_in_its_direction(evidence, better, worse, monkeypatch):
    def lead():
        return score_of("X", better).score - score_of("X", worse).score

    with_it = lead()
    monkeypatch.setitem(weights.WEIGHTS, evidence, 0.0)
    assert with_it > max(lead(), 0)


@pytest.mark.parametrize(
    "consequence",
    [
        "Build failed.",
        "ERROR: the build went badly, see the errors above",
        "Error: Command failed with exit code 2",
        "error: worker 3 exited unexpectedly",
    ],
)
def test_a_consequence_loses_to_the_error_before_it(consequence):
    reason = "error: cannot open prices.csv: it is locked"
    assert first(f"{reason}\ncopied 1\ncopied 2\n{consequence}").headline == reason
    assert first(consequence).confidence != "high"


def causes(output, command):
    found = failing(output, command).findings
    return [(one.tool, one.confidence) for one in found if one.fatal and one.confidence != "low"]


@pytest.mark.parametrize(
    ("command", "wanted"),
    [
        ("ruff check || s=1\nmypy . || s=1\nexit $s", ["ruff", "mypy"]),
        ("set +e\nruff check\na=$?\nmypy .\nexit $((a + $?))", ["ruff", "mypy"]),
        ("ruff check || true\nmypy .", ["mypy"]),
        ("ruff check --exit-zero\nmypy .", ["mypy"]),
        ("set +e\nruff check\nmypy .", ["mypy"]),
    ],
)
def test_the_script_says_which_tools_failed_the_step(command, wanted):
    assert [tool for tool, _ in causes(f"{RUFF}\n{MYPY}", command)] == wanted


def test_without_the_script_a_tools_own_verdict_counts():
    found = causes(f"{traceback()}\n{CALM}{RUFF}\n{MYPY}", "./ci")
    assert found == [("ruff", "high"), ("mypy", "high")]


def test_a_count_above_what_was_found_is_said():
    assert failing(RUFF).notes == ()
    (note,) = failing(RUFF.replace("1 error", "3 errors")).notes
    assert "ruff counted 3 problems, and 1 could be read" in note


@pytest.mark.parametrize(
    ("totals", "failed", "passed"),
    [
        ("===== 2 failed, 7 passed, 1 skipped in 0.31s =====", 2, 7),
        ("Tests:       2 failed, 1 skipped, 7 passed, 10 total", 2, 7),
        ("Tests run: 10, Failures: 1, Errors: 1, Skipped: 1", 2, 7),
        ("test result: FAILED. 7 passed; 2 failed; 1 ignored; 0 measured", 2, 7),
        ("10 examples, 2 failures, 1 pending", 2, 7),
        ("Ran 9 tests in 0.002s\n\nFAILED (failures=1, errors=1)", 2, 7),
        ("  7 passing (9ms)\n  2 failing", 2, 7),
        ("78% tests passed, 2 tests failed out of 9", 2, 7),
    ],
)
def test_totals_are_read_in_any_tools_words(totals, failed, passed):
    found = diagnose(job_log(script("./ci", totals, fails=True))).tests
    assert (found.failed, found.passed) == (failed, passed)


def test_npm_run_all_does_not_end_a_travis_command():
    log = (
        "travis_time:start:1\r$ npm test\nerror: cannot open prices.csv\n"
        'ERROR: "lint" exited with 1.\nThe command "npm test" exited with 1.\n'
    )
    assert "prices.csv" in diagnose(log.encode()).findings[0].headline
