"""A log that says enough costs no download."""

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.junit.gaps import lacks_test_details
from tests.diagnosis.logs import failing, job_log, script, traceback
from tests.junit.reports import gradle_log

SUMMARY = "=== short test summary info ===\nFAILED tests/test_cart.py::test_total"
COMPILE_ERROR = "src/cart.c:3:10: error: unknown type name 'money'"


@pytest.mark.parametrize(
    ("command", "output", "lacks"),
    [
        ("pytest > out.txt", "", True),
        ("./gradlew build -q", "", True),
        ("./run", "3 failed, 7 passed in 1.2s", True),
        ("pytest --tb=no", SUMMARY, True),
        ("pytest --tb=no", f"{SUMMARY} - ConnectionError: the databas...", True),
        ("pytest --tb=no", f"{SUMMARY} - KeyError: 0\n=== 3 failed in 1.2s ===", True),
        ("pytest --tb=no", f"{SUMMARY} - KeyError: 0\n=== 1 failed in 1.2s ===", False),
        ("go test ./...", "--- FAIL: TestTotal (0.00s)\nFAIL", True),
        ("make test", COMPILE_ERROR, False),
        ("pytest", traceback("TimeoutError: Waiting failed: 60000ms exceeded"), False),
        ("./deploy.sh", "", False),
        ('echo "some jobs failed"\nexit 1', "some jobs failed", False),
    ],
)
def test_only_a_test_failure_without_names_or_messages_lacks_details(command, output, lacks):
    assert lacks_test_details(failing(output, command)) is lacks


def test_gradle_lacks_details_with_and_without_its_tests():
    assert lacks_test_details(diagnose(gradle_log(("CartTest > total()", 12))))
    assert lacks_test_details(diagnose(gradle_log()))


def test_a_job_that_passed_lacks_nothing():
    assert not lacks_test_details(diagnose(job_log(script("pytest > out.txt"))))
