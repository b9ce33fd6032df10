"""A section's title counts what its tool reported, whether or not the findings hold it all."""

import pytest

from bot.diagnosis import diagnose
from bot.report.compose.log import build_log_report
from tests.formats.fixture_logs import as_job_log


def diagnosed(*parts):
    return diagnose(as_job_log("\n".join(parts).encode()), conclusion="failure")


def titles(diagnosis):
    return [section.title for section in build_log_report("job.log", diagnosis).sections]


MSBUILD = """\
Fare.cs(4,9): error CS0103: The name 'zone' does not exist in the current context [/src/Ferry.csproj]
Fare.cs(9,9): error CS0029: Cannot implicitly convert type 'int' to 'string' [/src/Ferry.csproj]"""
JAVAC = """\
/home/runner/work/ferry/ferry/src/Fare.java:4: error: incompatible types: int cannot be converted to String
        String fare = 4;
                      ^
1 error"""
RUFF = ["ferry/fare.py:1:8: F401 `os` imported but unused", "ferry/fare.py:9:5: F821 Undefined name `zone`"]  # fmt: skip
FLUTTER_INFO = (
    "   info • Don't invoke 'print' in production code • lib/fare.dart:{}:3 • avoid_print"
)
FLUTTER_ERROR = "  error • Undefined name 'zone' • lib/quay.dart:7:9 • undefined_identifier"
DART_INFO = "   info - lib/fare.dart:{}:3 - Unnecessary use of 'new'. - unnecessary_new"
DART_ERROR = "  error - lib/quay.dart:7:9 - Undefined name 'zone'. - undefined_identifier"


def mypy(errors, package="ferry"):
    rows = [f'{package}/m{n}.py:3: error: Name "v{n}" is not defined  [name-defined]' for n in range(errors)]  # fmt: skip
    return "\n".join([*rows, f"Found {errors} errors in {errors} files (checked 90 source files)"])


PROBLEMS = {
    "a matcher marks the errors, and the summary repeats them": (
        [*(f"##[error]{row}" for row in MSBUILD.split("\n")), "\nBuild FAILED.\n", MSBUILD, "    0 Warning(s)", "    2 Error(s)"],
        "2 errors",
    ),
    "a build tool quotes the compiler": (
        ["> Task :compileJava FAILED", JAVAC, "\n* What went wrong:", "Execution failed for task ':compileJava'.", "> Compilation failed; see the compiler output below.", JAVAC],
        "1 error",
    ),
    "annotations beside the report": (
        [*(f"##[error]{row}" for row in RUFF), *RUFF, "Found 2 errors."],
        "2 errors",
    ),
    "some were fixed": ([*RUFF, "Found 7 errors (5 fixed, 2 remaining)."], "2 errors"),
    "more than the findings hold": ([mypy(60)], "60 errors"),
    "two packages": ([mypy(2), mypy(3, "quay")], "5 errors"),
    "one package twice": ([mypy(3), mypy(3)], "3 errors"),
    "only the first is printed": (
        ["Lint found 4 errors, 9 warnings. First failure:\n", "/home/runner/work/ferry/ferry/app/Fare.kt:9: Error: Call requires API level 26 (current min is 21) [NewApi]", "    now()", "    ~~~"] * 2,
        "4 errors",
    ),
    "echoes of a syntax error": (
        ["fare.c:3:9: error: expected expression", "fare.c:5:1: error: use of undeclared identifier 'zone'", "fare.c:8:1: error: extraneous closing brace ('}')", "3 errors generated."],
        "3 errors",
    ),
    "infos that fail the run": (
        [*map(FLUTTER_INFO.format, range(1, 41)), FLUTTER_ERROR, "\n41 issues found. (ran in 2.0s)"],
        "1 error and 40 lesser problems",
    ),
    "infos that do not": (
        [DART_ERROR, *map(DART_INFO.format, range(1, 41)), "\n41 issues found."],
        "1 error",
    ),
    "only infos": (
        [*map(FLUTTER_INFO.format, range(1, 4)), "\n3 issues found. (ran in 2.0s)"],
        "3 problems",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("parts", "wanted"), PROBLEMS.values(), ids=PROBLEMS)
def test_a_checkers_errors_are_counted_as_it_counts_them(parts, wanted):
    (title,) = titles(diagnosed(*parts))
    assert title.partition(": ")[2] == wanted


def test_tests_are_all_counted_where_the_runner_prints_no_totals():
    tests = (
        f"--- FAIL: Test{n} (0.00s)\n    fare_test.go:{n}: got 0, want 1" for n in range(1, 41)
    )
    assert titles(diagnosed(*tests, "FAIL", "FAIL\tferry\t0.01s")) == ["go: 40 failed"]


def test_a_total_is_not_given_to_the_next_tool():
    hook = "deptry...................................................................Failed\n- hook id: deptry\n- exit code: 1"  # fmt: skip
    diagnosis = diagnosed(mypy(3), "", hook)
    assert {count.tool: count.errors for count in diagnosis.counts} == {"mypy": 3, "pre-commit": 1}
