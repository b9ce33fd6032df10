"""Wrappers' prefixes are read through, and wrappers lose to what they wrap."""

import pytest

from bot.diagnosis.read.prefixes import unwrap
from tests.diagnosis.logs import ROOT, failing, first, traceback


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
        ("", "(EngineCore_DP0 pid=412) "),
        ("", "(Worker pid=7) ERROR 03-04 10:00:09 [core.py:718] "),
        ("", "(Trainer pid=7, ip=10.0.0.2) "),
        ("", "(raylet) "),
        ("", "[rank0]: "),
        ("", "[rank0]:"),
        ("", "[pod/shop-5d7/app] "),
        ("", "[Test worker] "),
        ("", "10:00:01 web.1  | "),
        ("", "web-1  | [rank3]: shop:test: "),
        ("", "remote: "),
        ("", "==> amazon-ebs.base: "),
        ("", "null_resource.seed (local-exec): "),
        ("", "E0304 10:00:09.123 412 launch.py:88] "),
        ("", "⟦kiln⟧ "),
        ("", "<node 4> "),
        ("", "builder ~> "),
    ],
)
def test_a_prefixed_traceback_is_the_same_finding(announcement, prefix):
    plain = first(traceback())
    wrapped = first("\n".join([announcement, *(prefix + line for line in traceback().split("\n"))]))
    assert (wrapped.headline, wrapped.location) == (plain.headline, plain.location)
    assert wrapped.fingerprint == plain.fingerprint


@pytest.mark.parametrize(
    "prefix", ["svc-a: ", "{api} ", "(Proc pid=3) ", "[{n}.{n}s kiln] ", "a » "]
)
def test_a_prefixed_list_of_errors_is_the_same_findings(prefix):
    lines = [f"src/{name}.ts(3,1): error TS2304: Cannot find name '{name}'." for name in "abc"]
    wrapped = [prefix.replace("{n}", str(n)) + line for n, line in enumerate(lines)]
    assert failing("\n".join(wrapped)).findings == failing("\n".join(lines)).findings


def test_processes_that_differ_in_a_number_are_read_apart():
    other = traceback("OSError: closed", f"{ROOT}/shop/net.py").split("\n")
    pairs = zip(traceback().split("\n"), other, strict=True)
    lines = [f"(Worker pid=11) {one}\n(Worker pid=12) {two}" for one, two in pairs]
    assert {(one.headline, one.location.path) for one in failing("\n".join(lines)).findings} == {
        ("KeyError: 'region'", "shop/tax.py"),
        ("OSError: closed", "shop/net.py"),
    }


@pytest.mark.parametrize(
    "text",
    [
        "cp: cannot stat 'a'\ncp: cannot stat 'b'\ncp: cannot stat 'c'",
        "Receiving objects:   1% (1/9)\nReceiving objects:  50% (5/9)\nReceiving objects: 100% (9/9)",
        "E   assert 1 == 2\nE     where 1 = f()\nE   and so on",
        "[  FAILED  ] A.b\n[  FAILED  ] A.c\n[  FAILED  ] A.d",
        "10 | if (a) {\n11 |   b\n12 | }",
        "#0 a.php(3): f()\n#0 b.php(4): g()\n#0 c.php(5): h()\n#1 DONE 0.1s",
    ],
)
def test_a_tools_own_repeated_words_stay(text):
    rows = list(enumerate(text.split("\n")))
    assert [(line.number, line.text) for lines in unwrap(rows) for line in lines] == rows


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
