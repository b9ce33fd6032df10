"""Wrappers' prefixes are read through, and wrappers lose to what they wrap."""

import pytest

from tests.diagnosis.logs import failing, first, traceback


@pytest.mark.parametrize(
    ("announcement", "prefix"),
    [
        ("#7 [build 3/4] RUN python run.py", "#7 1.234 "),
        ("", "web-1  | "),
        ("", "@shop/web:test: "),
        ("", "@shop/web: "),
        ("web: $ python run.py", "web: "),
        ("packages/web test$ python run.py", "packages/web test: "),
        ("", "     [exec] "),
        ("", "[0] "),
        ("", "  12>"),
        ("3: Test command: /usr/bin/python run.py", "3: "),
        ("", "[ERROR] "),
        ("", "[12:34:56] "),
        ("", "(12:34:56) "),
        ("", "2026-01-02 03:04:05,678 ERROR "),
        ("", "      "),
    ],
)
def test_a_prefixed_traceback_is_the_same_finding(announcement, prefix):
    plain = first(traceback())
    wrapped = first("\n".join([announcement, *(prefix + line for line in traceback().split("\n"))]))
    assert (wrapped.headline, wrapped.location) == (plain.headline, plain.location)
    assert wrapped.fingerprint == plain.fingerprint


def test_interleaved_streams_are_read_apart():
    lines = [f"web-1  | {line}\ndb-1   | checkpoint complete" for line in traceback().split("\n")]
    finding = first("\n".join(lines))
    assert (finding.headline, str(finding.location)) == ("KeyError: 'region'", "shop/tax.py:41")
    assert not any("checkpoint" in row.text for row in finding.excerpt)


@pytest.mark.parametrize(
    "wrapper",
    [
        "make: *** [Makefile:4: all] Error 1",
        "BUILD FAILED in 3s",
        " ELIFECYCLE  Command failed with exit code 1.",
        "error: could not compile `shop` (lib) due to 1 previous error",
        "##[error]The task exited with code 3",
    ],
)
def test_a_wrapper_loses_to_what_it_wraps(wrapper):
    assert first(f"frobnicate: cannot load plugin 'left'\n{wrapper}").headline.startswith(
        "frobnicate"
    )


def test_a_cascade_loses_to_its_first_error():
    errors = (
        "a.c:3:1: error: unknown type name 'cart'\na.c:9:5: error: expected ';' before '}' token"
    )
    assert [str(finding.location) for finding in failing(errors).findings] == ["a.c:3"]


def test_independent_errors_in_one_file_stay_apart():
    errors = "a.ts(3,1): error TS2531: Object is possibly 'null'.\na.ts(9,5): error TS2304: Cannot find name 'x'."
    assert [str(finding.location) for finding in failing(errors).findings] == ["a.ts:3", "a.ts:9"]


def test_a_cause_without_an_error_word_is_found():
    output = "checking 14 pages\ndocs/index.md:7: heading levels skip one\nmake: *** [docs] Error 1"
    assert str(first(output).location) == "docs/index.md:7"


def test_what_a_test_expected_earns_no_hint():
    report = "SumTest > adds() FAILED\n    java.lang.AssertionError: expected: <{}> but was: <{}>"
    assert first(report.format("No space left on device", "ok")).hint is None
    assert "disk" in first(report.format("ok", "No space left on device")).hint
