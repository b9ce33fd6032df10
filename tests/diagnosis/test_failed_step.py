"""Which part of the log failed the job."""

from datetime import timedelta

import pytest

from bot.diagnosis import Job, JobStep, diagnose, read_log
from tests.diagnosis.logs import EXIT, action, job_log, post, script, time_of, traceback

TOLERATED = script("./warm-up", traceback("ValueError: cold"), fails=True)
CAUSE = script("pytest", traceback(), fails=True)


def api_step(position, name, conclusion, number=None, spans=1):
    start = time_of(position)
    return JobStep(
        number=number or position + 1,
        name=name,
        conclusion=conclusion,
        started_at=start.isoformat(),
        completed_at=(start + timedelta(seconds=10 * spans - 1)).isoformat(),
    )


def headlines(diagnosis):
    return [(one.headline, one.fatal) for one in diagnosis.findings]


def test_an_echoed_script_and_its_environment_are_not_errors():
    step = script('echo "error: no such thing"\n./ci', "Widget is too large", fails=True)
    step[4:4] = ["env:", "  LAST: fatal: cannot read"]
    assert diagnose(job_log(step)).findings[0].headline == "Widget is too large"


def test_a_step_that_the_job_went_on_from_is_not_the_cause():
    diagnosis = diagnose(job_log(TOLERATED, CAUSE))
    assert headlines(diagnosis) == [("KeyError: 'region'", True), ("ValueError: cold", False)]


def test_a_follow_on_failure_is_not_the_cause():
    upload = action("actions/upload-artifact@v4", "##[error]No files were found with the path: out")
    assert headlines(diagnose(job_log(CAUSE, upload))) == [("KeyError: 'region'", True)]


def test_a_post_step_can_be_the_cause():
    log = job_log(
        script("pytest", "3 passed"), post("##[error]Path Validation Error: no such path")
    )
    diagnosis = diagnose(log)
    assert diagnosis.verdict == "failed"
    assert diagnosis.findings[0].headline == "Path Validation Error: no such path"


def test_a_bare_exit_passes_on_the_failure_of_an_earlier_step():
    log = job_log(CAUSE, script("npm run build", "done"), script("exit 1", fails=True))
    assert diagnose(log).findings[0].headline == "KeyError: 'region'"


def test_the_api_overrules_the_structure_and_names_the_step():
    steps = (api_step(1, "Warm up", "failure"), api_step(2, "Test", "success"))
    finding = diagnose(
        job_log(TOLERATED, CAUSE), job=Job(conclusion="failure", steps=steps)
    ).findings[0]
    assert (finding.headline, finding.step) == ("ValueError: cold", "Warm up")
    assert (finding.step_number, finding.step_line) == (2, 8)


def test_lines_of_a_composite_action_count_from_its_start():
    log = job_log(action("./.github/actions/test"), script("pip install ."), CAUSE)
    job = Job(conclusion="failure", steps=(api_step(1, "Test", "failure", number=4, spans=3),))
    finding = diagnose(log, job=job).findings[0]
    assert (finding.step, finding.step_number, finding.step_line) == ("Test", 4, 16)


def test_times_that_fit_nothing_fall_back_on_the_structure():
    job = Job(conclusion="failure", steps=(api_step(900, "Test", "failure"),))
    finding = diagnose(job_log(CAUSE), job=job).findings[0]
    assert (finding.headline, finding.step) == ("KeyError: 'region'", "Test")


def test_a_group_that_a_script_opens_is_not_a_step():
    log = job_log(
        script("./ci", f"{traceback()}\n##[group]Run cleanup\nbye\n##[endgroup]", fails=True)
    )
    finding = diagnose(log).findings[0]
    assert (finding.headline, finding.step) == ("KeyError: 'region'", "Run ./ci")


def test_a_problem_matcher_does_not_fail_a_script():
    log = job_log(
        script("npm run lint || true", "##[error]a.ts(1,1): error TS2304: Cannot find name")
    )
    diagnosis = diagnose(log)
    assert diagnosis.verdict == "passed"
    assert not any(one.fatal for one in diagnosis.findings)


def test_a_job_that_worked_on_after_an_error_is_not_called_failed():
    log = job_log(TOLERATED, script("npm ci"), script("npm test", "3 passing"))
    diagnosis = diagnose(log)
    assert diagnosis.verdict == "unknown"
    assert headlines(diagnosis) == [("ValueError: cold", False)]


def test_a_job_whose_tests_passed_after_an_error_is_not_called_failed():
    assert (
        diagnose(job_log(TOLERATED, script("pytest", "== 3 passed in 1s =="))).verdict == "unknown"
    )


COMPILE_ERROR = "a.c:1:1: error: unknown type name 'cart'"
NO_HOST = "curl: (6) Could not resolve host: a.example"


@pytest.mark.parametrize("outputs", [(NO_HOST, COMPILE_ERROR), (COMPILE_ERROR, NO_HOST)])
def test_of_two_failed_steps_of_unclear_purpose_a_tools_report_wins(outputs):
    log = job_log(script("./one", outputs[0], fails=True), script("./two", outputs[1], fails=True))
    assert diagnose(log).findings[0].kind == "compile"


def test_a_test_step_is_work_though_it_writes_a_report():
    log = job_log(
        script("make", COMPILE_ERROR, fails=True),
        script("mvn clean test jacoco:report", NO_HOST, fails=True),
    )
    assert diagnose(log).findings[0].headline == NO_HOST


def test_a_tool_whose_failure_the_script_ignores_is_not_the_cause():
    output = f"a.py:3: error: Name 'x' is not defined  [name-defined]\nFound 1 error in 1 file\n{NO_HOST}"
    assert (
        diagnose(job_log(script("mypy . || true\n./deploy", output, fails=True)))
        .findings[0]
        .headline
        == NO_HOST
    )


def test_a_failure_that_a_later_attempt_made_good_is_not_the_cause():
    output = f"{COMPILE_ERROR}\nAttempt 1 failed. Retrying\nBUILD SUCCESSFUL in 3s\n{NO_HOST}"
    assert diagnose(job_log(script("./ci", output, fails=True))).findings[0].headline == NO_HOST


def test_an_error_that_the_job_worked_on_after_is_no_clear_cause_of_its_failure():
    log = job_log(script("./fetch", NO_HOST, fails=True), script("npm ci"), script("npm test"))
    assert diagnose(log, conclusion="failure").findings[0].confidence == "low"


def test_a_known_success_has_no_fatal_finding():
    diagnosis = diagnose(job_log(CAUSE), conclusion="success")
    assert (diagnosis.verdict, headlines(diagnosis)) == ("passed", [("KeyError: 'region'", False)])


def test_an_attempt_that_was_retried_loses_to_the_last():
    output = "curl: (6) Could not resolve host: a.example\nAttempt 1 failed. Retrying\nerror: bad manifest"
    assert (
        diagnose(job_log(script("./ci", output, fails=True))).findings[0].headline
        == "error: bad manifest"
    )


def test_only_an_exit_code_is_said_with_low_confidence():
    finding = diagnose(job_log(script("./ci", fails=True))).findings[0]
    assert (finding.confidence, finding.exit_code_only) == ("low", True)


def test_a_calm_ending_is_low_confidence_and_shows_the_end_of_the_step():
    output = "\n".join(f"copied part {n} of the site" for n in range(60))
    finding = diagnose(job_log(script("./ci", output, fails=True))).findings[0]
    assert finding.confidence == "low"
    assert finding.excerpt[-1].text == EXIT.removeprefix("##[error]")


@pytest.mark.parametrize(
    "step",
    [
        script("exit 1", fails=True),
        script('echo "One or more jobs failed"\nexit 1', fails=True),
        script(
            'if [[ "true" == "true" ]]; then echo "Required jobs failed"; exit 1; fi', fails=True
        ),
        script('if [[ "failure" != "success" ]]; then\nexit 1\nfi', fails=True),
        [*action("re-actors/alls-green@release/v1"), EXIT],
    ],
)
def test_a_job_that_only_checks_other_jobs_is_a_gate(step):
    assert diagnose(job_log(step)).gate


def test_a_job_that_does_work_is_no_gate():
    assert not diagnose(job_log(script('./check || echo "checks failed"', fails=True))).gate
    assert not diagnose(job_log(script("./find-changes"), script("exit 1", fails=True))).gate
    assert not diagnose(job_log(script("npm test"), script("exit 1", fails=True))).gate
    assert not diagnose(job_log(script('echo "Missing changelog entry"\nexit 1', fails=True))).gate


DECIDES = 'if [ "failure" != "success" ]; then\n  echo "Unit tests failed"\n  exit 1\nfi'


def test_a_step_that_checks_an_earlier_outcome_passes_on_that_failure():
    log = job_log(CAUSE, script(DECIDES, "Unit tests failed", fails=True))
    assert diagnose(log).findings[0].headline == "KeyError: 'region'"


def test_a_step_that_checks_its_own_input_has_its_own_failure():
    check = script(
        '[ -n "$KEY" ] || { echo "KEY is missing"; exit 1; }', "KEY is missing", fails=True
    )
    log = job_log(CAUSE, script("make test"), check)
    assert diagnose(log).findings[0].headline == "KEY is missing"


def test_of_several_jobs_in_a_file_the_one_that_only_checks_the_others_is_passed_over():
    log = job_log(CAUSE) + job_log(script(DECIDES, "Unit tests failed", fails=True))
    assert [finding.headline for finding in diagnose(log).findings] == ["KeyError: 'region'"]


def test_a_passing_run_does_not_change_the_ranking():
    usual = "error: cannot reach the metrics collector"
    red = job_log(
        script("./ci", f"The schema of orders is invalid\nsent 1\nsent 2\n{usual}", fails=True)
    )
    green = read_log(job_log(script("./ci", usual)))
    assert diagnose(red, baseline=green) == diagnose(red)


TRAVIS = f"""travis_fold:start:install\r\x1b[0Ktravis_time:start:0a\r\x1b[0K$ pip install .
ERROR: optional speed-ups failed to build
travis_time:end:0a:start=1,finish=2,duration=1\r\x1b[0Ktravis_time:start:0b\r\x1b[0K$ python run.py
{traceback()}
The command "python run.py" exited with 1.
travis_time:start:0c\r\x1b[0K$ coveralls
fatal: no coverage data
Done. Your build exited with 1.
"""
GITLAB = f"""Running with gitlab-runner 17.0.0
section_start:1:get_sources\r\x1b[0KGetting source
error: could not lock config file
section_start:2:step_script\r\x1b[0KExecuting "step_script" stage of the job script
$ python run.py
{traceback()}
section_start:3:upload_artifacts_on_failure\r\x1b[0KUploading artifacts
ERROR: No files to upload
ERROR: Job failed: exit code 1
"""
JENKINS = f"""Started by user admin
[Pipeline] sh
+ python run.py
{traceback()}
[Pipeline] End of Pipeline
ERROR: script returned exit code 1
Finished: FAILURE
"""


@pytest.mark.parametrize("log", [TRAVIS, GITLAB, JENKINS, traceback()], ids=lambda log: log[:7])
def test_other_systems_and_plain_logs(log):
    diagnosis = diagnose(log.encode())
    assert (diagnosis.verdict, diagnosis.findings[0].headline) == ("failed", "KeyError: 'region'")


@pytest.mark.parametrize("log", [TRAVIS, GITLAB], ids=lambda log: log[:7])
def test_one_line_of_actions_does_not_change_the_system(log):
    odd = log.replace("Traceback", "##[group]Tests\nTraceback")
    assert diagnose(odd.encode()).findings[0].step == diagnose(log.encode()).findings[0].step


def test_a_plain_log_without_a_failure_is_not_called_failed():
    assert diagnose(b"compiling\nlinking\nall done\n").verdict == "unknown"
    assert diagnose(f"{traceback()}\n== 5 passed in 1s ==".encode()).verdict == "unknown"


def test_a_plain_log_that_ends_in_a_wrapper_has_failed():
    assert diagnose(b"cc a.c\nmake: *** [all] Error 1\n").verdict == "failed"
