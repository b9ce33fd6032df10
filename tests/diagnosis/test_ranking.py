"""Which line of a step leads, which other tools failed, and how sure that is."""

import pytest

from bot.diagnosis import ProjectRules, diagnose
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.rank.features import features_of
from bot.diagnosis.rank.ranking import rank
from bot.diagnosis.rank.weights import LINE_WEIGHTS, STEP_WEIGHTS
from tests.diagnosis.logs import failing, first, job_log, script, traceback
from tests.formats.fixture_logs import as_job_log, gathered_step

CALM = "".join(f"copied part {n}\n" for n in range(30))
RUFF = "shop/tax.py:1:8: F401 `os` imported but unused\nFound 1 error."
MYPY = 'shop/tax.py:4: error: Name "rate" is not defined  [name-defined]\nFound 1 error in 1 file'


TESTS = "FAILED tests/test_till.py::test_open\nFAILED tests/test_till.py::test_shut"
PAIRS = {
    "is_labelled": ("error: the till X is shut", "so then the till X is shut"),
    "demands": ("error: till X is not open", "error: till X is now shut"),
    "detail": ("error: the till X is shut until the next morning", "error: the till X is shut"),
    "is_vague": ("error: till X flooded", "error: till X failed"),
    "advises": ("so open the broken till X", "please open the broken till X"),
    "is_routine": ("till X is broken, closing", "till X is broken, retrying"),
    "is_verdict": ("X.c:1:2: error: no till", "X error: no till"),
    "is_known": ("X: No space left on device", "X: No such file or directory"),
    "follows_another_error": ("X: build failed", "error: no till here\nX: build failed"),
    "adds_nothing": ("open it\ntill X is broken", "please open it\ntill X is broken"),
    "verdicts_before": (
        "X.c:1:2: error: no till",
        "a.c:1:2: error: no key\nX.c:1:2: error: no till",
    ),
    "opens_errors": (f"no key found\n{CALM}till X is broken", "no key found\ntill X is broken"),
    "share_of_alarms": ("till X is broken", "till X is broken\nthe key is missing too"),
    "wrappers_before": ("till X is broken", "make: *** [all] Error 1\ntill X is broken"),
    "is_last_message": (
        "Till X stays shut on Sundays",
        "Till X stays shut on Sundays\nCleaning up",
    ),
    "output_after": (f"{CALM}till X is broken", f"till X is broken\n{CALM}"),
}
"""In the first of each pair, the line with the X is the better by that feature."""


def features_of_x(log):
    ranking = rank(gathered_step(log), Rulebook(ProjectRules(), catalogue()))
    candidate = next(found for found in ranking.scores if "X" in found.block.headline.text)
    line, step = features_of(candidate, ranking.landmarks)
    return line._asdict() | step._asdict(), ranking.scores[candidate]


def assert_leads(feature, better, worse):
    (features, score), (rivals, rival_score) = features_of_x(better), features_of_x(worse)
    weight = (LINE_WEIGHTS._asdict() | STEP_WEIGHTS._asdict())[feature]
    assert weight * (features[feature] - rivals[feature]) > 0
    assert score > rival_score


@pytest.mark.parametrize("feature", PAIRS)
def test_a_feature_counts_in_its_direction(feature):
    assert_leads(feature, *(as_job_log(output.encode()) for output in PAIRS[feature]))


def test_an_error_that_the_step_outlived_by_minutes_counts_less():
    log = as_job_log(b"till X is broken")
    assert_leads("seconds_after", log, log.replace(b"04:05.1234567Z till", b"00:00.1234567Z till"))


def test_a_time_that_no_clock_shows_is_no_fault():
    log = as_job_log(b"till X is broken").replace(
        b"01-02T03:04:05.1234567Z till", b"00-00T03:04:05.1234567Z till"
    )
    assert features_of_x(log)[0]["seconds_after"] == 0


@pytest.mark.parametrize(
    ("report", "line"),
    [
        (["till 4 stays shut", "till 5 stays shut"], "till 4 stays shut"),
        (["opening the till", "TillError: the drawer is stuck"], "TillError: the drawer is stuck"),
        (["Expected 3 to be 4", "Error: the next check did not run"], "Expected 3 to be 4"),
    ],
)
def test_the_line_of_a_report_is_chosen_by_the_same_score(report, line):
    output = "\n".join(
        [
            "FAIL in (opens) (till_test.lua:4)",
            *(f"  {text}" for text in report),
            "  test/till.lua:4",
        ]
    )
    assert first(output).headline == line


@pytest.mark.parametrize(
    "ending",
    [
        "##[error]The operation was canceled.",
        "FAIL Required test coverage of 90% not reached. Total coverage: 71.00%",
    ],
)
def test_failed_tests_lead_what_they_brought_about_and_do_not_hide_it(ending):
    tests, *_, last = failing(f"{TESTS}\n{ending}").findings
    assert tests.test == "tests/test_till.py::test_open"
    assert last.fatal and last.headline in ending


@pytest.mark.parametrize(
    ("last", "confidence"),
    [
        ("Tag is v2.7.0 but till.yaml says 2.6.1", "medium"),
        ("The tag says 2.7.0 but the package still says 2.6.1", "medium"),
        ("-rw-r--r--  1 runner  staff   5.7K Jun  7 10:13 till.zip", "low"),
        ("Uploading the site to the bucket", "low"),
        ("Waiting for the till to open...", "low"),
    ],
)
def test_a_plain_last_message_is_the_cause_and_progress_is_not(last, confidence):
    assert first(f"{CALM}{last}").confidence == confidence


@pytest.mark.parametrize(
    "consequence",
    [
        "Build failed.",
        "ERROR: the build went badly, see the errors above",
        "Error: Command failed with exit code 2",
        "error: worker 3 exited unexpectedly",
        "ERROR: configuration failed for package ‘till’",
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
        ("ruff check || true; mypy .", ["mypy"]),
        ("ruff check | tee ruff.txt || echo 'lint is advisory' && mypy .", ["mypy"]),
        ("(cd shop && uv run ruff check) || :\n.venv/bin/mypy .", ["mypy"]),
        ("ruff check || { echo 'lint failed'; true; }; python -m mypy .", ["mypy"]),
        ("pip install ruff mypy\nruff check \\\n  --quiet || true\nmypy . # not || true", ["mypy"]),
        ("if ! ruff check; then\n  echo 'lint is advisory'\nfi\nmypy .", ["mypy"]),
        ("if ruff check; then echo clean; else echo '::warning::lint'; fi; mypy .", ["mypy"]),
        ("if ruff check; then echo clean; else s=1; fi; mypy . || s=1; exit $s", ["ruff", "mypy"]),
        ("if ! ruff check; then s=1; fi; mypy . || s=1; exit $s", ["ruff", "mypy"]),
        (
            "ruff check || echo bad > failed; mypy . || echo bad > failed; test ! -e failed",
            ["ruff", "mypy"],
        ),
    ],
)
def test_the_script_says_which_tools_failed_the_step(command, wanted):
    assert [tool for tool, _ in causes(f"{RUFF}\n{MYPY}", command)] == wanted


@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        ("./lint || echo 'Lint is advisory'\n./types", ["mypy"]),
        ("if ! ./lint; then echo Lint is advisory; fi\n./types", ["mypy"]),
        ("./lint || { echo 'Lint is advisory'; s=1; }\n./types || s=1\nexit $s", ["ruff", "mypy"]),
    ],
)
def test_a_fallbacks_words_show_what_the_script_went_on_from(script, wanted):
    assert [tool for tool, _ in causes(f"{RUFF}\nLint is advisory\n{MYPY}", script)] == wanted


def test_an_excused_error_stays_where_no_other_follows():
    script = "./lint || echo 'Lint failed'\ntest -f report.txt"
    assert failing(f"{RUFF}\nLint failed", script).findings[0].tool == "ruff"


def test_a_program_that_signs_its_messages_is_known_to_be_tolerated():
    output = "rm: cannot remove 'till.lock': No such file or directory\nThe till has no key today"
    assert (
        failing(output, "rm till.lock || true; ./open").findings[0].headline.startswith("The till")
    )
    assert failing(output, "./open; rm till.lock").findings[0].headline.startswith("rm: ")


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
        ("7 scenarios passed, 2 failed, 1 skipped", 2, 7),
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


@pytest.mark.parametrize("passed", ["(pass) till > opens {}", "✓ opens {}", "ok {} - opens"])
def test_what_a_passing_test_printed_is_not_the_cause(passed):
    provoked = "/usr/bin/bash: -c: line 1: unexpected EOF while looking for matching `)'"
    output = [passed.format(1), provoked, passed.format(2), CALM, TESTS]
    assert {found.test for found in failing("\n".join(output)).findings} == {
        "tests/test_till.py::test_open",
        "tests/test_till.py::test_shut",
    }


def test_a_cancellation_after_a_tool_has_given_up_is_no_further_cause():
    assert [
        found.tool for found in failing(f"{RUFF}\n##[error]The operation was canceled.").findings
    ] == ["ruff"]


def test_a_wrapper_that_repeats_a_known_error_is_no_further_cause():
    error = 'ERROR: failed to solve: failed to compute cache key: "/srv/till/public": not found'
    (found,) = failing(f"{error}\n##[error]buildx failed with: {error}").findings
    assert "buildx" not in found.headline


def test_a_skipped_scenario_with_a_table_has_not_failed():
    scenario = """\
  Scenario: Count the coins  # features/till.feature:3
    Given these coins        # None
      | value | count |
      | 50    | 2     |
    Then the till holds 100  # None
"""
    assert [found.test for found in failing(f"{scenario}\nerror: no till").findings] == [None]


def test_a_flutter_assertion_is_quoted_by_its_message():
    report = """\
❌ test/till_test.dart: opens (failed)
══╡ EXCEPTION CAUGHT BY WIDGETS LIBRARY ╞═══════════
The following assertion was thrown building Till(dirty):
Open the till before you count it
'package:shop/till.dart':
Failed assertion: line 9 pos 7: 'isOpen'
"""
    assert first(report).headline == "Open the till before you count it"


def test_a_scenario_fails_at_the_step_above_its_message():
    scenario = """\
  Scenario: Count the coins  # features/till.feature:3
    Given an open till       # features/steps/till.py:4
    Then the till holds 100  # features/steps/till.py:12
      Assertion Failed: it holds 50
    And the till is shut     # features/steps/till.py:20
"""
    assert str(first(scenario).location) == "features/steps/till.py:12"


def test_an_event_may_be_a_pair_of_its_kind_and_its_fields():
    events = """\
["pass",{"title":"opens","fullTitle":"till opens"}]
["fail",{"fullTitle":"till adds","stack":"Error: 2 is not 3\\n    at add (test/till.js:9:5)"}]
"""
    found = first(events)
    assert (found.test, found.headline) == ("till adds", "Error: 2 is not 3")


def test_a_failed_step_of_a_deno_test_is_reproduced_by_its_test():
    report = "till ... adds => ./till_test.ts:5:11\nerror: Error: 2 is not 3"
    assert "--filter=till " in failing(report, "deno test").findings[0].reproduce
