"""GitHub's messages about a job, in the wordings that they have had."""

import pytest

from bot.diagnosis import Job
from bot.diagnosis.describe.annotations import JobAnnotation, why_cancelled, with_annotations
from tests.diagnosis.logs import failing
from tests.harness.jobs import BY_PERSON, CANCELED, FAIL_FAST, SUPERSEDED, TIMED_OUT

OLD_TIMED_OUT = "The job running on runner GitHub Actions 4 has exceeded the maximum execution time of 360 minutes."
LOST = "The self-hosted runner: box.1 lost communication with the server. Verify the machine is running."


def best(*messages, job_name="test"):
    return with_annotations(None, list(map(JobAnnotation, messages)), Job(name=job_name)).findings[
        0
    ]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (TIMED_OUT, "timeout"),
        (OLD_TIMED_OUT, "timeout"),
        (FAIL_FAST, "fail-fast"),
        ('The job was canceled because "_3_9_ubuntu" failed.', "fail-fast"),
        (SUPERSEDED, "superseded"),
        (BY_PERSON, "person"),
        ("Something new", "unknown"),
    ],
)
def test_why_a_job_was_cancelled(message, reason):
    assert why_cancelled([JobAnnotation(CANCELED), JobAnnotation(message)]) == reason


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (OLD_TIMED_OUT, "timeout"),
        ("The action 'Run tests' has timed out after 5 minutes.", "timeout"),
        ("The runner has received a shutdown signal.", "resource"),
        ("System.IO.IOException: No space left on device : '/home/runner/_diag/w.log'", "resource"),
        ("The job was not started because recent account payments have failed.", "policy"),
    ],
)
def test_a_stop_outranks_what_it_caused(message, kind):
    finding = best(CANCELED, "Process completed with exit code 143.", message)

    assert (finding.headline, finding.kind, finding.origin) == (message, kind, "annotation")
    assert (finding.confidence, finding.log_line) == ("high", None)


def test_the_headline_leaves_out_githubs_advice():
    assert best(LOST).headline.endswith("with the server.")


def test_time_outs_are_one_cause_within_a_matrix_only():
    linux = best(TIMED_OUT, job_name="test (linux)").fingerprint

    assert best(OLD_TIMED_OUT, job_name="test (macos)").fingerprint == linux
    assert best(TIMED_OUT, job_name="docs").fingerprint != linux


def test_any_other_error_is_only_a_guess_and_a_warning_is_none():
    finding = best("Process completed with exit code 1.", "Could not sign in")

    assert (finding.headline, finding.confidence) == ("Could not sign in", "low")
    assert best("Process completed with exit code 1.").exit_code_only
    assert with_annotations(None, [JobAnnotation(LOST, "warning")], Job()) is None


@pytest.mark.parametrize(
    ("stop", "kinds"), [(TIMED_OUT, ["test", "timeout"]), (LOST, ["resource", "test"])]
)
def test_failed_tests_lead_a_time_limit_but_not_what_may_have_broken_them(stop, kinds):
    logged = failing(
        "tests/test_till.py::test_open FAILED  [ 50%]\n##[error]The operation was canceled."
    )
    found = with_annotations(logged, [JobAnnotation(stop)], Job(name="test")).findings
    assert [finding.kind for finding in found] == kinds
