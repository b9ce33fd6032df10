"""Which failures are of a kind that another attempt can mend."""

import re
import tomllib
from pathlib import Path

import pytest

from bot.diagnosis import Job, ProjectRules, Rule, diagnose, read_log
from bot.diagnosis.describe.annotations import JobAnnotation, with_annotations
from bot.diagnosis.patterns import pattern_of
from bot.diagnosis.signs import texts_with_sign
from scripts.make_index import rule_entries
from tests.diagnosis.logs import EXIT, action, failing, job_log, script

CASES = Path(__file__).parent / "transient"
BUSY = "curl: (22) The requested URL returned error: 503"
FETCH = "curl -fsSLO https://get.acme.dev/kiln.tar.gz"
LOST = "The hosted runner lost communication with the server."
TRANSIENT_RULES = [entry for entry in rule_entries() if entry.get("transient")]
ASKS_FOR_ATTEMPT = re.compile(r"(?i)(?:run|try)(?: the job| it)? again|re-?run")


def cases(table):
    return [
        pytest.param(text, id=f"{file.stem}/{name}")
        for file in sorted(CASES.glob("*.toml"))
        for name, text in tomllib.loads(file.read_text(encoding="utf-8"))[table].items()
    ]


def fatal_findings(log):
    return [finding for finding in diagnose(log, conclusion="failure").findings if finding.fatal]


def log_of(case):
    start, _, output = case.partition("\n")
    if start.startswith("@ "):
        return job_log(action(start[2:], output))
    return job_log(script(start[2:], output, fails="##[error]" not in output))


def marks(findings):
    return [(finding.headline, finding.transient) for finding in findings]


@pytest.mark.parametrize("case", cases("transient"))
def test_every_fatal_finding_of_a_passing_fault_is_transient(case):
    findings = fatal_findings(log_of(case))
    assert {finding.transient for finding in findings} == {True}, marks(findings)
    assert not any(ASKS_FOR_ATTEMPT.search(finding.hint or "") for finding in findings)


@pytest.mark.parametrize("case", cases("lasting"))
def test_no_finding_of_a_lasting_failure_is_transient(case):
    findings = fatal_findings(log_of(case))
    assert {finding.transient for finding in findings} == {False}, marks(findings)


def test_a_go_module_that_cannot_be_downloaded_is_one_cause_however_often_it_is_imported():
    fault = 'acme.dev/glaze@v1.2.0: read "https://proxy.acme.dev/glaze/@v/v1.2.0.zip": stream error: stream ID 7; INTERNAL_ERROR; received from peer'
    files = ("../go/pkg/mod/acme.dev/oven@v1.0.0/heat.go", "kiln.go", "cmd/fire.go")
    output = "\n".join(f"{file}:5:2: {fault}" for file in files)
    [finding] = fatal_findings(log_of(f"$ go build ./...\n{output}"))
    assert finding.transient


@pytest.mark.parametrize("entry", TRANSIENT_RULES, ids=lambda entry: entry["id"])
def test_a_transient_rule_marks_its_examples_and_leaves_the_next_attempt_to_the_report(entry):
    assert all(failing(example).findings[0].transient for example in entry["matches"])
    hints = [case.get("hint", "") for case in (entry, *entry.get("unless", ()))]
    assert not any(map(ASKS_FOR_ATTEMPT.search, hints))


def test_a_later_step_that_lacks_the_result_is_transient_too():
    upload = (
        "##[error]No files were found with the provided path: dist. No artifacts will be uploaded."
    )
    log = job_log(script(FETCH, BUSY, fails=True), action("actions/upload-artifact@v4", upload))
    assert {finding.transient for finding in fatal_findings(log)} == {True}


def test_an_independent_failure_beside_a_download_is_not_transient():
    compile_error = "kiln.c:3:10: error: unknown type name 'cone'"
    log = job_log(
        script(f"{FETCH} || s=1\ncc kiln.c || s=1\nexit $s", f"{BUSY}\n{compile_error}\n{EXIT}")
    )
    assert [found.transient for found in fatal_findings(log) if found.kind == "compile"] == [False]


def test_of_two_failed_tests_only_the_download_is_transient():
    diagnosis = failing(
        "FAILED tests/test_a.py::test_loads - requests.exceptions.ReadTimeout: HTTPSConnectionPool("
        "host='huggingface.co', port=443): Read timed out.\n"
        "FAILED tests/test_b.py::test_adds - KeyError: 'region'\n"
        "=========== 2 failed in 1.20s ===========",
        "pytest",
    )
    assert {finding.test: finding.transient for finding in diagnosis.findings} == {
        "tests/test_a.py::test_loads": True,
        "tests/test_b.py::test_adds": False,
    }


def test_a_download_long_before_a_silent_failure_is_not_transient():
    assert not failing(BUSY + "\ncopied a file" * 60).findings[0].transient


@pytest.mark.parametrize("transient", [True, False])
@pytest.mark.parametrize(
    "output",
    [
        "the licence server has no free seat",
        "FAILED tests/test_a.py::test_loads - OSError: the licence server has no free seat",
    ],
)
def test_a_repository_says_whether_its_own_rule_is_transient(output, transient):
    rule = Rule(id="no-seat", pattern="no free seat", transient=transient)
    log = read_log(job_log(script("./ci", output, fails=True)), ProjectRules(rules=(rule,)))
    assert {finding.transient for finding in fatal_findings(log)} == {transient}


@pytest.mark.parametrize(
    ("message", "transient"),
    [
        (LOST, True),
        ("The runner has received a shutdown signal.", True),
        ("The job was not acquired by Runner of type hosted even after multiple attempts", True),
        ("The job has exceeded the maximum execution time while awaiting a runner for 24h", True),
        ("The job has exceeded the maximum execution time of 6h0m0s", False),
        ("The action 'Test' has timed out after 5 minutes.", False),
        ("The job was not started because your spending limit needs to be increased.", False),
        ("System.IO.IOException: No space left on device", False),
    ],
)
def test_only_a_runner_that_was_lost_or_never_came_is_a_transient_stop(message, transient):
    finding = with_annotations(None, [JobAnnotation(message)], Job()).findings[0]
    assert finding.transient is transient
    assert not ASKS_FOR_ATTEMPT.search(finding.hint)


def test_a_runner_that_the_job_exhausted_is_not_transient():
    low_disk = JobAnnotation("You are running out of disk space.", "warning")
    warned = with_annotations(None, [low_disk, JobAnnotation(LOST)], Job())
    no_memory = failing("FATAL ERROR: Reached heap limit - JavaScript heap out of memory")
    logged = with_annotations(no_memory, [JobAnnotation(LOST)], Job())
    assert marks([*warned.findings, *logged.findings]) == [(LOST, False), (LOST, False)]


def test_no_pattern_for_a_fault_is_needed_without_its_words():
    before = pattern_of.cache_info()
    assert texts_with_sign("request_failed", ["KeyError: 'region'"]) == set()
    assert pattern_of.cache_info() == before
