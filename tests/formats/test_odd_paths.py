"""Paths with spaces or brackets are read whole, and the words before a path are no part of it."""

import pytest

from bot.diagnosis import diagnose
from tests.diagnosis.logs import ROOT, failing, first
from tests.formats.fixture_logs import as_job_log
from tests.remedy.project import Project, needs

FOLDERS = (
    "my docs",
    "src/dir with space",
    "labs/one - intro",
    "app/[id]",
    "app/[[...all]]",
    "app/(shop)",
)
TEST = "def test_x():\n    assert 1 == 2\n"
SPEC = "it('adds', () => { require('assert').equal(1, 2) })\n"
TOOLS = [
    *((f"pytest --tb={style}", "test_a b.py", TEST) for style in ("long", "short", "line", "no")),
    ("python {}", "a b.py", "1 / 0\n"),
    ("ruff check --select F .", "a b.py", "import os\n"),
    ("ruff check --select F --output-format concise .", "a b.py", "import os\n"),
    ("node {}", "a b.mjs", "throw new Error('x')\n"),
    ("node {}", "a b.js", "let a = ;\n"),
    ("jest", "a b.test.js", SPEC),
    ("gcc -c {}", "a b.c", "int f() { return x; }\n"),
    ("rustc --crate-name a {}", "a b.rs", "fn main() { x; }\n"),
    ("bash {}", "a b.sh", "nope\n"),
]


@pytest.mark.parametrize("folder", ["my docs", "app/[id]/(shop)"])
@pytest.mark.parametrize(("step", "name", "text"), TOOLS, ids=[row[0] for row in TOOLS])
def test_a_real_tools_path_is_whole_in_the_place_and_the_command(
    tmp_path, folder, step, name, text
):
    needs(tool := step.split()[0])
    path = f"{folder}/{name}"
    project = Project(tmp_path, {path: text, "package.json": "{}"})
    found = project.failures(step.format(f"'{path}'"))[0]
    assert found.location.path == path
    if tool in ("pytest", "ruff", "jest"):
        again = project.run(found.reproduce).stdout.decode()
        assert found.headline.rpartition(": ")[2].rpartition(" - ")[2] in again


@pytest.mark.parametrize("style", ["long", "no", "no -v"])
@pytest.mark.parametrize(
    "name", ["a[0] - c", "a - b", "x] y", "x] - y", "[", "a::b c", "[[1], [2]] - [3]"]
)
def test_a_tests_parameters_are_whole(tmp_path, name, style):
    source = f"import pytest\n@pytest.mark.parametrize('x', [{name!r}])\ndef test_ix(x):\n    assert [1] == [2]\n"
    project = Project(tmp_path, {"test_a.py": source})
    found = project.failures(f"pytest --tb={style}")
    assert {failure.test for failure in found} == {f"test_a.py::test_ix[{name}]"}
    assert b"1 failed" in project.run(found[0].reproduce).stdout


@pytest.mark.parametrize("folder", FOLDERS)
@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("a b.py", '{}:3: error: Name "x" is not defined  [name-defined]'),
        ("a b.py", "./{}:3:1: F401 'os' imported but unused"),
        ("a b.go", "{}:3:14: undefined: x"),
        ("a b.go", f"panic: x\n\ngoroutine 1 [running]:\nmain.main()\n\t{ROOT}/{{}}:3 +0x1d"),
        ("A.java", "{}:3: error: cannot find symbol"),
        ("A.java", f"[ERROR] {ROOT}/{{}}:[3,5] cannot find symbol"),
        ("A b.kt", f"e: file://{ROOT}/{{}}:3:5 Unresolved reference: x"),
        ("a b.cs", "{}(3,5): error CS0103: The name 'x' does not exist"),
        ("x.tsx", "{}(3,5): error TS2322: Type 'string' is not assignable to type 'number'."),
        ("x.tsx", "./{}:3:5\nType error: Cannot find name 'x'."),
        ("x.tsx", "./{}\n3:5  Error: 'x' is not defined.  no-undef"),
        ("a b.js", "TypeError: x is not a function\n    at total ({}:3:5)"),
        ("a b.test.js", " FAIL  {0} > adds\nAssertionError: expected 1 to be 2\n ❯ {0}:3:5"),
        ("a b.rs", "thread 'main' panicked at {}:3:5:\nit is off"),
        ("a b.rb", "{}:3:in `total': undefined method `x' for nil (NoMethodError)"),
        ("a b.php", "PHP Fatal error:  Call to undefined function x() in {} on line 3"),
        ("a b.pl", "Illegal division by zero at {} line 3."),
        ("a b.yml", './{}\n  3:1       error    duplication of key "a"  (key-duplicates)'),
    ],
)
def test_a_place_is_whole(folder, name, output):
    path = f"{folder}/{name}"
    printed = output.format(path)
    found = diagnose(as_job_log(printed.encode())).findings[0]
    assert str(found.location) == f"{path}:3"
    assert all(word in printed for word in found.headline.split())


@pytest.mark.parametrize(
    "line",
    [
        "Error in shop/a.py:3: the sum is off",
        "error: something odd shop/a.py:3",
        "error: could not read shop/a.py:3:1: it is gone",
        "Compiling shop/a.py:3:1: error: it is off",
        "Build failed shop/a.py:3:1: error: it is off",
        "Invalid syntax shop/a.py:3",
        "Fatal mistake near shop/a.py:3",
        "fatal trouble (see shop/a.py:3)",
        "ERROR worker shop/a.py:3 failed",
        "CRITICAL shop/a.py:3: error: it is off",
        "2026/01/02 shop/a.py:3: error: it is off",
        "1/3 shop/a.py:3: error: it is off",
        "error: old/b.py conflicts with shop/a.py:3",
        "error: the read/write test uses shop/a.py:3",
        "error: GET http://localhost/cart shop/a.py:3",
        "error: run it with pytest shop/a.py:3",
        "error: [main]shop/a.py:3 is off",
    ],
)
def test_words_before_a_path_are_no_part_of_it(line):
    places = {str(found.location) for found in failing(line).findings if found.location}
    assert places <= {"shop/a.py:3"}


def test_a_frames_function_is_no_part_of_a_path_that_another_line_shows_whole():
    output = " FAIL  my docs/a.test.js > adds\nError: off\n ❯ rate my docs/tax.js:2:10"
    assert str(first(output).location) == "my docs/tax.js:2"


def test_a_jest_projects_name_is_no_part_of_a_path():
    output = "FAIL unit shop/a.test.js\n  ● adds\n\n    expect(received).toBe(expected)"
    assert first(output).reproduce == "npx jest shop/a.test.js -t adds"


def test_a_bare_name_is_completed_from_a_whole_path():
    output = (
        f"--- FAIL: TestA (0.00s)\n    a_test.go:3: off\n    see {ROOT}/my docs/a_test.go:3\nFAIL"
    )
    assert str(first(output).location) == "my docs/a_test.go:3"
