"""The logs and reports of Gradle 9.3, Surefire 2.22, pytest, Jest, Vitest and gotestsum."""

import pytest

from bot.diagnosis import Diagnosis, Totals, diagnose
from bot.diagnosis.junit.gaps import lacks_test_details
from tests.diagnosis.logs import job_log, script
from tests.junit.reports import REAL, SILENT, fatal, merged, real_log, real_reports


def causes(diagnosis):
    return [(finding.message, str(finding.location), finding.count) for finding in fatal(diagnosis)]


def test_gradle_gains_messages_and_places_and_keeps_its_lines():
    before = diagnose(real_log("gradle"))
    after = merged(real_log("gradle"), real_reports("gradle"))

    assert lacks_test_details(before) and not lacks_test_details(after)
    failed = "org.opentest4j.AssertionFailedError:"
    assert causes(after) == [
        (
            "java.lang.IllegalArgumentException: no tax rate for region south",
            "shop/Cart.java:10",
            2,
        ),
        (
            f"{failed} the total of an empty cart ==> expected: <0> but was: <4>",
            "shop/CartTest.java:18",
            1,
        ),
        (f"{failed} expected: <12> but was: <7>", "shop/CartTest.java:12", 1),
        (f"{failed} expected: <true> but was: <false>", "shop/CartTest.java:36", 1),
        ("java.lang.AssertionError: the stock was not ready", "shop/StockTest.java:12", 1),
    ]
    for field in ("origin", "headline", "log_line", "step", "step_line", "tests", "reproduce"):
        assert [getattr(finding, field) for finding in after.findings] == [
            getattr(finding, field) for finding in before.findings
        ]
    assert (after.tests, after.counts) == (before.tests, before.counts)
    assert Diagnosis.from_json(after.to_json()) == after


@pytest.mark.parametrize("runner", ["maven", "pytest", "jest", "vitest"])
def test_a_log_that_says_enough_keeps_its_findings(runner):
    before = diagnose(real_log(runner))
    after = merged(real_log(runner), real_reports(runner))

    assert not lacks_test_details(before)
    assert (after.findings, after.tests, after.counts) == (
        before.findings,
        before.tests,
        before.counts,
    )


@pytest.mark.parametrize(
    ("runner", "totals", "flaky", "test", "place", "command"),
    [
        (
            "gradle",
            Totals(6, 2),
            (),
            "CartTest > total()",
            "shop/CartTest.java:12",
            "./gradlew test --tests CartTest.total",
        ),
        (
            "maven",
            Totals(2, 2),
            ("StockTest.reserves",),
            "CartTest.total",
            "shop/CartTest.java:10",
            "mvn test '-Dtest=CartTest#total' -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        (
            "pytest",
            Totals(4, 2),
            ("tests/test_cart.py::test_stock",),
            "tests/test_cart.py::test_rate[south]",
            "shop/tax.py:5",
            "pytest 'tests/test_cart.py::test_rate[south]'",
        ),
        (
            "jest",
            Totals(4, 1),
            (),
            "src/cart.test.js › Cart adds up",
            "src/cart.test.js:5",
            "npx jest src/cart.test.js -t 'Cart adds up'",
        ),
        (
            "vitest",
            Totals(5, 1),
            (),
            "src/cart.test.js > Cart > adds up",
            "src/cart.test.js:5",
            "npx vitest run src/cart.test.js -t 'adds up'",
        ),
        (
            "go",
            Totals(5, 1),
            (),
            "TestFirst",
            "stock/stock.go:3",
            "go test -run '^TestFirst$' ./...",
        ),
    ],
)
def test_the_reports_stand_in_for_a_silent_log(runner, totals, flaky, test, place, command):
    diagnosis = merged(SILENT, real_reports(runner))

    assert (diagnosis.tests, diagnosis.flaky_tests) == (totals, flaky)
    sources = {
        (finding.origin, finding.log_line, finding.step, finding.tool)
        for finding in diagnosis.findings
    }
    assert sources == {("junit", None, "Run make test > out.txt", runner)}
    (finding,) = (finding for finding in diagnosis.findings if finding.test == test)
    assert (str(finding.location), finding.reproduce) == (place, command)


@pytest.mark.parametrize("runner", ["maven", "pytest"])
def test_a_cause_has_one_fingerprint_in_the_log_and_in_the_report(runner):
    from_log, from_report = diagnose(real_log(runner)), merged(SILENT, real_reports(runner))

    assert {finding.fingerprint for finding in fatal(from_log)} == {
        finding.fingerprint for finding in fatal(from_report)
    }


def test_the_lines_of_a_summary_gain_their_stacks_and_are_grouped():
    output = (REAL / "pytest" / "output.txt").read_text(encoding="utf-8")
    summary = "=== short test" + output.partition("= short test")[2]
    diagnosis = merged(
        job_log(script("pytest --tb=no", summary, fails=True)), real_reports("pytest")
    )

    assert sorted(causes(diagnosis)) == sorted(causes(diagnose(real_log("pytest"))))
    assert all(finding.log_line for finding in diagnosis.findings)


def test_a_go_parent_is_counted_and_is_no_entry():
    diagnosis = merged(real_log("go"), real_reports("go"))

    tests = [test for finding in diagnosis.findings for test in finding.tests]
    assert sorted(tests) == ["TestEmpty", "TestFirst", "TestMain", "TestTotal/three_items"]
    assert (diagnosis.tests.failed, diagnosis.notes) == (5, ())
