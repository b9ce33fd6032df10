"""What reports add to a log's diagnosis, and what they must leave alone."""

import json

import pytest

from bot.diagnosis import Job, ProjectRules, Rule, Totals, diagnose
from bot.diagnosis.junit import describing
from bot.diagnosis.junit.gaps import lacks_test_details
from bot.diagnosis.junit.matching import log_names_of
from bot.diagnosis.junit.merging import with_test_reports
from bot.diagnosis.junit.reading import read_test_reports
from bot.diagnosis.junit.results import CaseStatus, ReportedCase
from bot.report.withholding import without_log_text
from tests.diagnosis.logs import EXIT, job_log, script, time_of
from tests.junit.reports import SILENT, case, fatal, gradle_log, merged, suite, thrown

REPORT = suite(case("total()", thrown("the cart is locked")), case("empty()"))
COMPILE_ERROR = "src/cart.c:3:10: error: unknown type name 'money'"
LOCKED = "java.lang.IllegalStateException: the cart is locked"


def text_of(diagnosis):
    return json.dumps(diagnosis.to_json())


@pytest.mark.parametrize(
    ("logged", "classname", "name", "is_same"),
    [
        ("CartTest > total()", "shop.CartTest", "total()", True),
        ("shop.CartTest > total", "shop.CartTest", "total", True),
        ("CartTest > Coupons > halves()", "shop.CartTest$Coupons", "halves()", True),
        ("CartTest > with a coupon > halves()", "shop.CartTest$Coupons", "halves()", True),
        ("CartTest > rate(String) > [2] south", "shop.CartTest", "[2] south", True),
        ("The cart > adds up", "shop.CartTest", "adds up", True),
        ("CartTest.rate", "shop.CartTest", "rate(String)[2]", True),
        (
            "tests/test_cart.py::TestCart::test_a[x.y]",
            "tests.test_cart.TestCart",
            "test_a[x.y]",
            True,
        ),
        ("tests/test_cart.py", "", "tests.test_cart", True),
        ("tests/test_cart.py::test_login[***]", "tests.test_cart", "test_login[plum]", True),
        ("src/cart.test.js › Cart › adds up", "Cart adds up", "Cart adds up", True),
        ("src/cart.test.js › Cart › adds up", "Cart", "adds up", True),
        ("Cart adds up", "adds up", "Cart adds up", True),
        ("TestTotal/two_items", "example.com/shop", "TestTotal/two_items", True),
        ("OrderTest > total()", "shop.CartTest", "total()", False),
        ("tests/a/test_cart.py::test_a", "tests.b.test_cart", "test_a", False),
        ("tests/test_cart.py::test_a[1]", "tests.test_cart", "test_a[-1]", False),
        ("src/cart.test.js › adds up", "up", "up", False),
        ("TestTotal", "example.com/shop", "TestTotal/two_items", False),
    ],
)
def test_a_test_is_known_under_both_spellings(logged, classname, name, is_same):
    reported = ReportedCase(CaseStatus.FAILED, name, classname, suite="The cart")

    assert log_names_of([reported], [logged]) == ({reported: logged} if is_same else {})


def test_cases_of_one_name_are_told_apart_by_their_stacks():
    log = gradle_log(("CartTest > rate(int) > [1] 0", 20), ("CartTest > total(int) > [1] 0", 30))
    report = suite(
        case("[1] 0", thrown("no total", "total", 30)), case("[1] 0", thrown("no rate", "rate", 20))
    )

    found = {finding.test: finding.location.line for finding in merged(log, report).findings}
    assert found == {"CartTest > rate(int) > [1] 0": 20, "CartTest > total(int) > [1] 0": 30}


def test_tests_that_only_one_side_has_are_all_kept():
    log = gradle_log(("CartTest > total()", 12), ("CartTest > tax()", 40))
    report = suite(case("total()", thrown("locked")), case("rate()", thrown("no rate", "rate", 20)))
    diagnosis = merged(log, report)

    assert {(finding.test, finding.origin) for finding in diagnosis.findings} == {
        ("CartTest > total()", "log"),
        ("CartTest > tax()", "log"),
        ("CartTest > rate()", "junit"),
    }
    assert diagnosis.tests.failed == diagnosis.counts[0].tests == 3


@pytest.mark.parametrize("log", [SILENT, gradle_log()], ids=["exit code", "wrapper"])
def test_a_finding_that_says_only_that_something_failed_gives_way(log):
    diagnosis = merged(log, REPORT)

    assert [(finding.message, finding.origin) for finding in diagnosis.findings] == [
        (LOCKED, "junit")
    ]
    assert diagnosis.tests == Totals(1, 1)


def test_another_failure_in_the_log_stays_first():
    log = job_log(script("make -k", COMPILE_ERROR, fails=True))
    first, second = merged(log, REPORT).findings

    assert first == diagnose(log).findings[0]
    assert (second.message, second.confidence, second.step) == (LOCKED, "medium", None)


def test_the_tests_belong_to_the_test_step_when_two_steps_failed():
    log = job_log(
        script("make", COMPILE_ERROR, fails=True), script("make test > out.txt", fails=True)
    )
    steps = [
        {
            "name": name,
            "number": number + 1,
            "conclusion": "failure",
            "started_at": time_of(number).isoformat(),
            "completed_at": time_of(number + 0.9).isoformat(),
        }
        for number, name in enumerate(["Build", "Test"], 1)
    ]
    before = diagnose(log, job=Job.from_json({"conclusion": "failure", "steps": steps}))
    after = with_test_reports(before, read_test_reports(REPORT, "reports"))

    assert lacks_test_details(before)
    assert [(finding.kind, finding.step) for finding in after.findings] == [
        ("compile", "Build"),
        ("test", "Test"),
    ]


@pytest.mark.parametrize(
    "log",
    [
        job_log(script("./gradlew test")),
        job_log(
            script("make test > out.txt", fails=True),
            script("npm run build"),
            script("make build", COMPILE_ERROR, fails=True),
        ),
    ],
    ids=["passed", "allowed to fail"],
)
def test_tests_that_did_not_fail_the_job_are_only_a_note(log):
    before, after = diagnose(log), merged(log, REPORT)

    assert (after.verdict, after.findings, after.tests) == (
        before.verdict,
        before.findings,
        before.tests,
    )
    assert after.notes == ("The JUnit reports have a failed test that did not fail the job.",)


@pytest.mark.parametrize(
    "log", [SILENT, gradle_log(("CartTest > total()", 12))], ids=["silent", "named"]
)
def test_a_report_without_failures_changes_nothing(log):
    assert merged(log, suite(case("total()"), case("a", inside="<skipped/>"))) == diagnose(log)


def test_a_test_that_passed_on_retry_is_flaky_and_no_cause():
    log = gradle_log(
        ("CartTest > total()", 12), ("CartTest > rate()", 20), totals="3 tests completed, 2 failed"
    )
    report = suite(
        case("total()", thrown("busy")),
        case("rate()", thrown("no rate", "rate", 20)),
        case("total()"),
    )
    diagnosis = merged(log, report)

    assert [finding.test for finding in fatal(diagnosis)] == ["CartTest > rate()"]
    assert (diagnosis.flaky_tests, diagnosis.tests) == (("CartTest > total()",), Totals(1, 1))


def many_failures(number):
    return suite(*(case(f"t{n}()", thrown(f"no item {n}", f"t{n}", n + 1)) for n in range(number)))


def test_causes_past_the_cap_are_counted_once():
    log = gradle_log(*((f"CartTest > t{n}()", n + 1) for n in range(30)))
    diagnosis = merged(log, many_failures(40))

    assert (len(diagnosis.findings), diagnosis.omitted, diagnosis.tests.failed) == (25, 15, 40)
    assert all(
        ": no item " in finding.message and finding.log_line for finding in diagnosis.findings
    )


def test_a_flood_of_one_message_hides_no_other(monkeypatch):
    monkeypatch.setattr(describing, "MAX_PARSED_LINES", 20)
    flood = (case(f"t{n}()", thrown("the cart is locked")) for n in range(50))
    diagnosis = merged(SILENT, suite(*flood, case("rate()", thrown("no rate", "rate", 20))))

    assert [finding.location.line for finding in diagnosis.findings] == [12, 20]
    assert diagnosis.tests.failed == 51
    assert "counts may be too low" in diagnosis.notes[0]


def test_secrets_are_removed_from_every_part():
    token, declared, own = "ghp_" + "a1B2c3" * 6, "plum-Tree-4711", "ACME-991122"
    header = [
        "##[group]Run make test",
        "make test",
        "shell: /usr/bin/bash -e {0}",
        "env:",
        f"  DB_PASSWORD: {declared}",
        "##[endgroup]",
    ]
    secrets = f"{token} {declared} {own}"
    output = "<system-out>captured</system-out><properties><property name='a' value='captured'/></properties>"
    report = suite(
        case(
            f"login({secrets})",
            thrown(f"refused {secrets} {'and so on ' * 27}{token}"),
            inside=output,
        ),
        case("path", f"no such user\n/srv/{declared}/cart.rb:3", classname=own),
        case(f"again {secrets}", inside="<flakyFailure/>"),
    )
    diagnosis = merged(job_log([*header, EXIT]), report, ProjectRules(redact=(r"ACME-\d+",)))

    assert len(diagnosis.findings) == 2 and len(diagnosis.flaky_tests) == 1
    for leak in ("a1B2c3", "plum", "991122", "captured"):
        assert leak not in text_of(diagnosis)
    assert "refused" not in text_of(without_log_text(diagnosis))


def test_what_the_log_masks_is_masked_in_the_report_too():
    output = "CartTest > total() FAILED\n    java.lang.IllegalStateException: no account *** here\n        at shop.CartTest.total(CartTest.java:12)"
    report = suite(
        case("total()", thrown("no account marmalade here")),
        case("rate()", thrown("marmalade has no rate", "rate", 20)),
    )
    diagnosis = merged(job_log(script("./gradlew test", output, fails=True)), report)

    assert [finding.message.partition(": ")[2] for finding in diagnosis.findings] == [
        "no account *** here",
        "*** has no rate",
    ]
    assert "marmalade" not in text_of(diagnosis)


def given(variable):
    header = ["##[group]Run make test", "make test", "shell: /usr/bin/bash -e {0}", "env:"]
    return job_log([*header, f"  {variable}", "##[endgroup]", EXIT])


@pytest.mark.parametrize("secret", ["hunter2x", "Tr0ub4dor&3", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"])
def test_a_secret_that_only_github_knows_is_masked_by_its_look(secret):
    stack = f"org.opentest4j.AssertionFailedError: expected: <200> for {secret}\n\tat shop.oauth2.Sha256Test.total2d(Sha256Test.java:12)"
    report = suite(case(f"total2d({secret})", stack, classname="shop.oauth2.Sha256Test"))
    diagnosis = merged(given("SHOP_LOGIN: ***"), report)

    [finding] = diagnosis.findings
    assert secret not in text_of(diagnosis)
    assert finding.message == "org.opentest4j.AssertionFailedError: expected: <200> for ***"
    assert str(finding.location) == "shop/oauth2/Sha256Test.java:12"
    assert "Sha256Test" in finding.test and "total2d" in finding.test


@pytest.mark.parametrize("variable", ["GITHUB_TOKEN: ***", "SHOP_REGION: north"])
def test_such_words_stay_if_the_job_had_no_secret_of_its_own(variable):
    [finding] = merged(given(variable), suite(case("total()", thrown("no item sku4711")))).findings
    assert finding.message.endswith("no item sku4711")


def test_a_masked_message_stays_and_gains_its_place():
    summary = "FAILED tests/test_cart.py::test_login - KeyError: '***'"
    failure = "E       KeyError: 'marmalade'\n\nshop/users.py:4: KeyError"
    report = suite(case("test_login", failure, classname="tests.test_cart"), name="pytest")
    diagnosis = merged(job_log(script("pytest --tb=no", summary, fails=True)), report)

    assert [(finding.message, str(finding.location)) for finding in diagnosis.findings] == [
        ("KeyError: '***'", "shop/users.py:4")
    ]
    assert "marmalade" not in text_of(diagnosis)


def test_the_repositorys_rules_and_ignore_patterns_apply():
    rule = Rule(id="lock", pattern=r"the (\w+) is locked", hint="Unlock the {1}.")
    (finding,) = merged(SILENT, REPORT, ProjectRules(rules=(rule,))).findings
    ignored = merged(SILENT, REPORT, ProjectRules(ignore=("is locked",)))

    assert (finding.rule, finding.hint, finding.test) == (
        "lock",
        "Unlock the `cart`.",
        "CartTest.total()",
    )
    assert ignored.findings == diagnose(SILENT).findings


def test_the_command_takes_the_steps_launcher():
    failure = "def test_total():\n>       assert 0\nE       assert 0\n\ntests/test_cart.py:4: AssertionError"
    report = suite(case("test_total", failure, classname="tests.test_cart"), name="pytest")
    (finding,) = merged(job_log(script("uv run pytest > out.txt", fails=True)), report).findings

    assert finding.reproduce == "uv run pytest tests/test_cart.py::test_total"


@pytest.mark.parametrize(
    ("failure", "message", "place"),
    [
        ('<failure message="no rate" type="RangeError"/>', "RangeError: no rate", "None"),
        (
            '<error type="java.lang.NullPointerException"/>',
            "java.lang.NullPointerException",
            "None",
        ),
        (
            "<failure>CartTest::total\nFailed asserting that 7 is 12.\n\ntests/CartTest.php:24</failure>",
            "Failed asserting that 7 is 12.",
            "tests/CartTest.php:24",
        ),
        ("<failure/>", "shop.CartTest.total", "None"),
    ],
)
def test_an_unknown_runners_failure_is_quoted(failure, message, place):
    (finding,) = merged(SILENT, suite(case("total", inside=failure))).findings

    assert (finding.message, str(finding.location)) == (message, place)
