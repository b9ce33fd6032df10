"""Real tools print diffs. `git apply` takes the patch, and the tool then has nothing to say."""

import pytest

from bot.diagnosis import ProjectRules, diagnose, read_log
from tests.diagnosis.logs import failing, first
from tests.remedy.project import Project, needs

CALM = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
UGLY = f"import sys, os\nrate = max( 1,2 )\n{CALM}\n\ndef total( a ):\n\n\n\n    return [a,\n 2]\n"
PYTHON = {"shop/tax.py": UGLY, "shop/cart.py": "x  = 1\n", "shop/fine.py": "x = 1\n"}
NESTED = {f"api/{name}": text for name, text in PYTHON.items()}
GO = {
    "go.mod": "module shop\n\ngo 1.19\n",
    "a/tax.go": "package a\n\nfunc  F( ) {\nprintln(1)\n}\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
    "src/lib.rs": "fn  a( ) {}\n" + "// calm\n" * 12 + "fn b() {\nlet x=1;\n}\n",
}
GENERATED = {"generate.sh": "echo 2 > api/version.txt\nrm -f old.txt\n", "api/version.txt": "1\n"}

CASES = [
    ("ruff", PYTHON, "ruff format --diff shop", "ruff format shop"),
    ("ruff", PYTHON, "ruff format --check .", "ruff format ."),
    ("ruff", PYTHON, "ruff check --select I --diff", "ruff check --fix --select I"),
    ("ruff", NESTED, "cd api\nruff format --diff", "cd api && ruff format"),
    ("ruff", {"my shop/é.py": UGLY}, "ruff format --diff", "ruff format"),
    ("ruff", PYTHON, "FORCE_COLOR=1 ruff format --diff", "FORCE_COLOR=1 ruff format"),
    ("ruff", PYTHON, "ruff format -q\ngit diff --exit-code", "ruff format -q"),
    (
        "ruff",
        NESTED,
        "cd api && ruff format; git diff --color --exit-code",
        "cd api && ruff format",
    ),
    ("ruff", {"a.py": "x  = 1"}, "ruff format --diff a.py", "ruff format a.py"),
    ("black", PYTHON, "black -l 60 --check --diff .", "black -l 60 ."),
    ("isort", PYTHON, "isort --check-only --diff shop", "isort shop"),
    ("yapf", PYTHON, "yapf --diff -r shop", "yapf -i -r shop"),
    ("autopep8", PYTHON, "autopep8 -r --diff --exit-code shop", "autopep8 -i -r shop"),
    ("gofmt", GO, "gofmt -d .", "gofmt -w ."),
    (
        "go",
        GO | {"go.mod": "module shop\n\ngo 1.21\n\nrequire example.com/gone v1.0.0\n"},
        "go mod tidy -diff",
        "go mod tidy",
    ),
    ("rustfmt", RUST, "cargo fmt --all -- --check", "cargo fmt --all"),
    ("shfmt", {"a.sh": "if a;  then\nb\nfi\n"}, "shfmt -i 2 -d .", "shfmt -w -i 2 ."),
    ("terraform", {"a.tf": "locals {\n a=1\n}\n"}, "terraform fmt -check -diff", "terraform fmt"),
    (
        "sh",
        GENERATED | {"old.txt": "a\n"},
        "sh generate.sh\ngit diff --exit-code",
        "sh generate.sh",
    ),
]


@pytest.mark.parametrize(("tool", "files", "command", "fix"), CASES, ids=[x[2] for x in CASES])
def test_the_patch_applies_and_is_what_its_command_makes(tmp_path, tool, files, command, fix):
    needs(tool)
    project = Project(tmp_path, files)
    found = project.failures(command)
    assert found[0].patch and found[0].hint and found[0].fix == fix
    project.run(f"git checkout -q .\n{fix}")
    wanted = project.run("git diff; git checkout -q .").stdout
    for patch in {one.patch for one in found} - {None}:
        applied = project.run("git apply", given=patch)
        assert applied.returncode == 0, (applied.stdout, patch)
    assert project.run("git diff").stdout == wanted != b""


DIFF = "--- shop/tax.py\n+++ shop/tax.py\n@@ -1,3 +1,3 @@\n a = 1\n-b  = 2\n+b = 2\n c = 3\n"
END = "\n1 file would be reformatted"
COMMAND = "ruff format --diff"


@pytest.mark.parametrize(
    "output",
    [
        DIFF.replace("a = 1", "a = '***'"),
        DIFF.replace("a = 1", f"token = 'ghp_{'a1B2' * 9}'"),
        DIFF.replace("a = 1", "a = '" + "long " * 1_000 + "'"),
        DIFF.replace("a = 1", "a = '\x0c'"),
        DIFF.replace("a = 1", "a = '\xa0'"),
        DIFF.replace("-b  = 2\n", ""),
        DIFF.replace("b  =", "b ="),
        DIFF.replace(" c = 3", "-c = 3\n+c = 3"),
        DIFF.replace("shop/", "/etc/"),
        DIFF.replace("shop/", "../"),
        DIFF.replace("shop/", ".git/hooks/"),
    ],
    ids=[
        *("masked", "secret", "long line", "control", "hard space", "lost line", "line ends"),
        *("last line break", "absolute", "above", "git's own"),
    ],
)
def test_a_diff_that_is_not_as_printed_or_not_of_the_repository_is_not_offered(output):
    assert first(DIFF + END, COMMAND).patch
    found = first(output + END, COMMAND)
    assert (found.patch, found.fix) == (None, None)
    assert "`ruff format`" in found.hint


def test_a_repositorys_own_redaction_withholds_the_patch(tmp_path):
    log = Project(tmp_path, PYTHON).log_of(COMMAND)
    found = diagnose(read_log(log, project=ProjectRules(redact=("LIMIT_1",)))).findings
    assert not [one for one in found if "LIMIT_1" in (one.patch or "")]


def test_a_diff_whose_middle_was_not_kept_is_not_offered():
    rows = "".join(f"-b{at}  = 2\n+b{at} = 2\n" for at in range(150_000))
    output = f"--- shop/tax.py\n+++ shop/tax.py\n@@ -1,150000 +1,150000 @@\n{rows}{END}"
    assert {one.patch for one in failing(output, COMMAND).findings} == {None}


def test_only_the_formatters_failure_takes_its_diff(tmp_path):
    test = "def test_total():\n    print(open('a.diff').read())\n    assert 1 == 2\n"
    project = Project(tmp_path, PYTHON | {"test_a.py": test, "a.diff": DIFF})
    assert [one.patch for one in project.failures("pytest")] == [None]
    found = project.failures("ruff format --diff shop || true\nruff check --select F401 shop")
    assert {one.patch for one in found if "unused" in one.headline} == {None}


def test_a_diff_of_what_is_committed_is_no_patch():
    output = f"diff --git a/shop/tax.py b/shop/tax.py\n{DIFF.replace(' shop', ' a/shop')}"
    assert first(output, "git diff --exit-code").patch
    assert first(output, "git diff --exit-code origin/main -- shop").patch is None
