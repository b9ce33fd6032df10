"""Parallel and background steps share one log, and some steps print no header."""

import pytest

from bot.diagnosis import Job, JobStep, diagnose
from tests.diagnosis.logs import EXIT, action, script, traceback

PYTHON = traceback().split("\n")
TYPES = "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."
MYPY = 'shop/cart.py:9: error: Name "total" is not defined  [name-defined]'
KEY = "KeyError: 'region'"
WAIT = "Waiting for background step(s) to complete: Tests, Types"


def moment(second):
    return f"2026-01-02T03:04:{second:02}"


def diagnosed(*timed, steps=None):
    timed = [(0, "Complete job name: ci"), *timed, (59, "Cleaning up orphan processes")]
    log = "".join(f"{moment(at)}.1234567Z {text}\n" for at, *texts in timed for text in texts)
    apis = tuple(
        JobStep(number=n, name=name, conclusion=end, started_at=moment(a), completed_at=moment(b))
        for n, (name, end, a, b) in enumerate([("Set up job", "success", 0, 0), *(steps or ())], 1)
    )
    return diagnose(log.encode(), job=Job(conclusion="failure", steps=apis) if steps else None)


def blame(*timed, steps=None):
    findings = diagnosed(*timed, steps=steps).findings
    return [
        (
            one.step,
            next(row.text for row in one.excerpt if row.log_line == one.log_line),
            one.step_line,
        )
        for one in findings
        if one.fatal
    ]


def finished(**results):
    return [
        "Finished waiting for background step(s).",
        *(f"  {k}: {v}" for k, v in results.items()),
    ]


GROUP = (5, *script("python -m shop"), *script("npx tsc"), WAIT)
BOTH_FAILED = (30, *finished(Tests="Failed", Types="Failed"))
BOTH = [("Tests", "failure", 5, 20), ("Types", "failure", 5, 30), ("Wait", "failure", 5, 30)]


@pytest.mark.parametrize("steps", [BOTH, None], ids=["api", "log alone"])
@pytest.mark.parametrize(
    "output",
    [
        [(20, *PYTHON, EXIT), (30, TYPES, EXIT)],
        [(10, TYPES), (20, *PYTHON, EXIT), (30, EXIT)],
        [(20, *PYTHON[:1], TYPES, *PYTHON[1:], EXIT), (30, EXIT)],
        [(20, *PYTHON[:3], TYPES, *PYTHON[3:], EXIT), (30, EXIT)],
    ],
)
def test_parallel_steps_are_each_blamed_for_their_own_failure(output, steps):
    found = blame(GROUP, *output, BOTH_FAILED, steps=steps)
    assert found == [("Tests", KEY, 8), ("Types", TYPES, 5)]


@pytest.mark.parametrize("second", [20, 30])
def test_the_step_that_began_last_may_end_first(second):
    steps = [("Tests", "failure", 5, 30), ("Types", "failure", 5, second)]
    found = blame(GROUP, (second, TYPES, EXIT), (30, *PYTHON, EXIT), BOTH_FAILED, steps=steps)
    assert found == [("Tests", KEY, 8), ("Types", TYPES, 5)]


@pytest.mark.parametrize("second", [10, 30])
def test_steps_in_one_language_are_told_apart_by_time(second):
    output = sorted([(second, MYPY), (20, *PYTHON, EXIT)])
    group = (5, *script("python -m shop"), *script("mypy"), WAIT)
    found = blame(group, *output, (30, EXIT), BOTH_FAILED, steps=BOTH)
    assert found == [("Tests", KEY, 8), ("Types", MYPY, 5)]


def test_headers_may_be_printed_into_each_other():
    pairs = zip(script("python -m shop"), script("npx tsc"), strict=True)
    group = (5, *(line for pair in pairs for line in pair), WAIT)
    found = blame(group, (20, *PYTHON, EXIT), (30, TYPES, EXIT), BOTH_FAILED, steps=BOTH)
    assert [one[:2] for one in found] == [("Tests", KEY), ("Types", TYPES)]


def test_without_times_or_languages_the_name_is_left_open():
    group = (5, *script("./a"), *script("./b"), WAIT)
    found = blame(group, (20, *PYTHON, EXIT), (30, TYPES, EXIT), BOTH_FAILED)
    assert [one[:2] for one in found] == [("Tests or Types", KEY), ("Tests or Types", TYPES)]


def test_more_than_three_parallel_steps_can_fail():
    headers = (5, *(line for n in range(5) for line in script(f"./part{n}")))
    output = [
        (10 + 3 * n, *traceback(f"KeyError: '{'abcde'[n]}'").split("\n"), EXIT) for n in range(5)
    ]
    found = blame(headers, *output, steps=[(f"P{n}", "failure", 5, 10 + 3 * n) for n in range(5)])
    assert found == [(f"P{n}", f"KeyError: '{'abcde'[n]}'", 8) for n in range(5)]


@pytest.mark.parametrize("other", ["success", "failure that the job goes on from"])
def test_the_errors_of_a_step_that_did_not_fail_the_job_are_no_cause(other):
    steps = [("Tests", "failure", 5, 30), ("Types", "success", 5, 12)]
    types = (10, TYPES), (12, *[EXIT] * (other != "success"))
    assert blame(GROUP, *types, (30, *PYTHON, EXIT), steps=steps) == [("Tests", KEY, 8)]


def test_a_server_that_was_cancelled_on_purpose_is_not_blamed():
    cancel = ["Cancelling background step(s): Server", "Finished cancelling background step(s)."]
    log = (5, *script("npm start")), (6, *script("python -m shop")), (20, *PYTHON, EXIT)
    steps = [("Server", "cancelled", 5, 22), ("Tests", "failure", 6, 20), ("C", "success", 21, 22)]
    assert blame(*log, (22, *cancel, "  Server: Canceled"), steps=steps) == [("Tests", KEY, 8)]


@pytest.mark.parametrize("api", [True, False])
def test_a_background_step_fails_while_others_go_on(api):
    steps = [("Tests", "failure", 5, 20), ("Build", "success", 6, 25), ("Lint", "success", 25, 30)]
    log = (5, *script("./tests")), (6, *script("npm run build")), (20, *PYTHON, EXIT)
    log += (25, *script("npm run lint")), (30, WAIT, *finished(Tests="Failed"))
    found = blame(*log, steps=api and [*steps, ("Wait", "failure", 30, 30)])
    assert [one[:2] for one in found] == [("Tests", KEY)]


def test_an_action_that_fails_in_the_background_is_blamed_for_its_own_words():
    log = (5, *action("acme/scan@v1"), *script("python -m shop")), (10, "##[error]No licence found")
    steps = [("Scan", "failure", 5, 10), ("Tests", "failure", 5, 20)]
    found = blame(*log, (20, *PYTHON, EXIT), steps=steps)
    assert found == [("Scan", "No licence found", 5), ("Tests", KEY, 8)]


@pytest.mark.parametrize("start", [0, 3])
@pytest.mark.parametrize(
    "opening", ["##[group]Checking docker version", "##[group]Pull down action image 'shop'"]
)
def test_lines_of_a_step_for_containers_count_from_its_start(opening, start):
    denied = "Error response from daemon: pull access denied for shop, repository does not exist"
    log = (
        (start, opening, "##[endgroup]"),
        (59, denied, "##[error]Docker pull failed with exit code 1"),
    )
    assert blame(*log, steps=[("Start", "failure", start, 59)]) == [("Start", denied, 3)]


@pytest.mark.parametrize(
    ("began", "before", "error"),
    [
        (9, "ok", "Can't find 'action.yml', 'action.yaml' or 'Dockerfile' under 'lint'."),
        (5, "ok", "The template is not valid. ci.yml (Line: 9, Col: 7): Error reading JToken"),
        (5, "ok", "Unable to reach the container hook"),
        (5, EXIT, "Unable to reach the container hook"),
    ],
)
def test_a_step_that_could_not_start_has_only_its_own_line(began, before, error):
    log = (began, *script("./warm-up"), *PYTHON), (9 - (before == "ok" and began < 9), before)
    steps = [("Warm", "success", began, 9), ("Lint", "failure", 9, 9)]
    assert blame(*log, (9, f"##[error]{error}"), steps=steps) == [("Lint", error, 1)]
