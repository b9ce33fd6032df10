"""One cause has one fingerprint everywhere; different causes never share one."""

import pytest

from bot.diagnosis import diagnose
from tests.diagnosis.logs import failing, first, job_log, script, traceback


def pytest_report(*failures):
    """Each failure is a test, the line that raised, its function and its message."""
    parts = ["=================== FAILURES ==================="]
    for test, line, function, message in failures:
        parts += [f"____________ {test} ____________", f"tests/test_a.py:{line}: in {function}"]
        parts += ["    check()", f"E   {message}"]
    parts.append("=========== short test summary info ===========")
    parts += [f"FAILED tests/test_a.py::{test}" for test, *_ in failures]
    return "\n".join([*parts, f"=========== {len(failures)} failed in 0.10s ==========="])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("object at 0x7f3a2c001d90", "object at 0x55d0c8a4be10"),
        ("gave up after 30.02s", "gave up after 29.8s"),
        ("cannot reach 127.0.0.1:43211", "cannot reach 127.0.0.1:51007"),
        ("no file /tmp/pytest-3/a0/x.db", "no file /tmp/pytest-9/a1/x.db"),
        ("worker gw3 lost in shard 2/8", "worker gw0 lost in shard 5/8"),
        ("stale at 2026-01-02T03:04:05Z", "stale at 2026-02-11T13:14:15Z"),
        ("no /home/runner/work/shop/shop/a.cfg", r"no D:\a\shop\shop\a.cfg"),
    ],
)
def test_what_varies_between_runs_does_not_count(one, other):
    assert (
        first(traceback(f"OSError: {one}")).fingerprint
        == first(traceback(f"OSError: {other}")).fingerprint
    )


def test_code_that_moved_down_its_file_is_the_same_cause():
    assert first(traceback(line=41)).fingerprint == first(traceback(line=58)).fingerprint


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (traceback("OSError: status 404"), traceback("OSError: status 500")),
        (traceback("KeyError: 'a'"), traceback("KeyError: 'b'")),
        (traceback(function="rate"), traceback(function="total")),
        (traceback(path="a.py"), traceback(path="b.py")),
        (
            traceback("AssertionError", line=3),
            traceback("AssertionError").replace("rate =", "tax ="),
        ),
        ("a.c:1:1: error: expected ';'", "b.c:1:1: error: expected ';'"),
        ("error: no /home/runner/work/s/s/a/x.cfg", "error: no /home/runner/work/s/s/b/x.cfg"),
    ],
)
def test_different_causes_differ(one, other):
    assert first(one).fingerprint != first(other).fingerprint


def test_bare_exit_codes_of_different_commands_differ():
    one, other = (diagnose(job_log(script(name, fails=True))) for name in ("./lint", "./test"))
    assert one.findings[0].fingerprint != other.findings[0].fingerprint


def test_many_tests_with_one_cause_are_one_finding():
    report = pytest_report(*((f"test_{n}", 5, "connect", "KeyError: 'region'") for n in range(70)))
    (finding,) = failing(report).findings
    assert (finding.count, len(finding.tests)) == (70, 50)


def test_two_bare_assertions_are_two_findings():
    report = pytest_report(
        ("test_a", 5, "test_a", "assert False"), ("test_b", 9, "test_b", "assert False")
    )
    assert len({finding.fingerprint for finding in failing(report).findings}) == 2


def test_causes_past_the_limit_are_counted():
    report = pytest_report(*((f"test_{n}", n + 1, f"test_{n}", "assert False") for n in range(40)))
    diagnosis = failing(report)
    assert (len(diagnosis.findings), diagnosis.omitted) == (25, 15)


def test_an_edit_above_a_failing_assertion_changes_nothing():
    before, after = (pytest_report(("test_a", n, "test_a", "assert 2 == 3")) for n in (5, 17))
    assert first(before).fingerprint == first(after).fingerprint
