"""An artifact's bytes become tests, or a clear error."""

import random
import zipfile

import pytest

from bot.diagnosis import JUnitError
from bot.diagnosis.junit import reading, xml_tree
from bot.diagnosis.junit.reading import read_test_reports
from bot.diagnosis.junit.results import combined
from tests.junit.reports import SILENT, case, merged, real_reports, suite, thrown, zipped

REPORT = suite(case("total", thrown("no café in the cart")), case("empty"))


def results(data):
    cases = read_test_reports(data, "reports").cases.values()
    return [(test.name, test.status.name) for test in cases]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + REPORT,
        b"\n\n" + REPORT,
        REPORT.replace(b"\n", b"\r\n"),
        *(REPORT.decode().encode(encoding) for encoding in ("utf-16", "utf-32", "cp1252")),
        *(
            REPORT.replace(b"cart\n", b"%s[31mcart%s[0m\n" % (escape, escape))
            for escape in (b"\x1b", b"&#27;", b"&#x1B;", b"#x1B", b"&amp;#27;")
        ),
        REPORT.replace(b"cart\n", b"ca\x00\x08&#0;&#x7;rt\n"),
        REPORT.replace(b"<testsuite", b"<!-- a licence -->\n<testsuite"),
        zipped({"build/TEST-cart.XML": REPORT}),
    ],
    ids=lambda _: "",
)
def test_the_way_a_report_was_saved_changes_nothing(saved):
    assert merged(SILENT, saved) == merged(SILENT, REPORT)


def test_other_files_are_skipped_and_a_damaged_report_loses_no_other():
    files = {
        "a.xml": REPORT[:-20],
        "b.xml": REPORT,
        "empty.xml": b"",
        "pom.xml": b"<project><!-- <testsuite> --></project>",
        "phpunit.xml": b"<phpunit><testsuites><testsuite/></testsuites></phpunit>",
        "index.html": b"<html>",
        "inner.zip": zipped({"c.xml": suite(case("nested", "boom"))}),
    }
    reports = read_test_reports(zipped(files), "results")

    assert [test.name for test in reports.cases.values()] == ["total", "empty"]
    assert [report.name for report in reports.unread] == ["results:a.xml"]
    assert merged(SILENT, zipped(files)).notes == (
        "A JUnit report was left out: the XML is damaged or cut short at line 4.",
    )


def encrypted(archive):
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<coverage/>", "not JUnit XML"),
        (REPORT[:-20], "damaged or cut short"),
        (zipped({"index.html": b"<html>"}), "holds no JUnit XML"),
        (zipped({"a.xml": REPORT})[:-30], "zip archive is damaged"),
        (zipped({"a.xml": REPORT}, zipfile.ZIP_STORED).replace(b"total", b"TOTAL"), "damaged"),
        (zipped({"a.xml": REPORT}, zipfile.ZIP_BZIP2), "not supported"),
        (encrypted(zipped({"a.xml": REPORT})), "encrypted"),
        (
            b'<!DOCTYPE testsuite [<!ENTITY a "b">]><testsuite>&a;</testsuite>',
            "entities are refused",
        ),
        (b'<!DOCTYPE testsuite SYSTEM "cart.dtd"><testsuite/>', "entities are refused"),
        (b"<testsuite>" * 200 + b"</testsuite>" * 200, "nested deeper"),
        (b'<testsuite xmlns:a="%s"/>' % (b"a" * 500), "namespace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(data, reason):
    with pytest.raises(JUnitError, match=reason):
        read_test_reports(data, "reports")


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MAX_PACKED_BYTES", 100, "for test reports"),
        ("MAX_UNPACKED_BYTES", len(REPORT) * 2, "together are larger"),
        ("MAX_REPORT_BYTES", 100, "for one report"),
        ("MAX_MEMBERS", 2, "2 files"),
        ("MAX_CASES", 5, "5 tests"),
        ("MAX_NODES", 20, "elements and attributes"),
    ],
)
def test_each_limit_holds_for_the_whole_archive(monkeypatch, limit, value, reason):
    for module in (reading, xml_tree):
        monkeypatch.setattr(module, limit, value, raising=False)

    with pytest.raises(JUnitError, match=reason):
        read_test_reports(zipped({f"{name}.xml": REPORT for name in "abc"}), "reports")


def test_a_test_in_two_artifacts_counts_once_with_its_worst_result():
    passing = read_test_reports(suite(case("total"), case("empty")), "linux")
    failing = read_test_reports(REPORT, "windows")

    for order in ([passing, failing], [failing, passing, failing]):
        assert [test.status.name for test in combined(order).cases.values()] == ["FAILED", "PASSED"]


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([case("a", "boom"), case("a")], ["FLAKY"]),
        ([case("a", "boom"), case("a", "boom"), case("a")], ["FLAKY"]),
        ([case("a", "boom"), case("a", "boom")], ["FAILED"]),
        ([case("a", inside="<flakyError/>")], ["FLAKY"]),
        ([case("a", "boom", inside="<rerunFailure/>")], ["FAILED"]),
        ([case("a", inside="<skipped/>")], ["SKIPPED"]),
        ([case("a"), case("a", "boom")], ["PASSED", "FAILED"]),
        ([case("[1] north", "boom"), case("[1] north")], ["FAILED", "PASSED"]),
        ([case("a", "at org.testng.Assert.fail(Assert.java:9)"), case("a")], ["FAILED", "PASSED"]),
        ([case("adds", "at cart.test.js:5:1"), case("adds")], ["FAILED", "PASSED"]),
    ],
)
def test_a_retry_is_told_from_another_test_of_the_same_name(cases, expected):
    assert [status for _, status in results(suite(*cases))] == expected


def test_damage_anywhere_gives_a_failed_diagnosis_or_a_junit_error():
    dice = random.Random(1)
    originals = [REPORT, real_reports("pytest"), zipped({"a.xml": REPORT}, zipfile.ZIP_STORED)]
    outcomes = set()
    for _ in range(300):
        data = bytearray(dice.choice(originals))
        for _ in range(dice.randint(1, 3)):
            data[dice.randrange(len(data))] = dice.randrange(256)
        try:
            outcomes.add(merged(SILENT, bytes(data)).verdict)
        except JUnitError:
            outcomes.add("refused")

    assert outcomes == {"failed", "refused"}
