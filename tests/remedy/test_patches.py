"""Real tools print diffs. `git apply` takes the patch, and the tool then has nothing to say."""

import pytest

from bot.diagnosis import ProjectRules, diagnose, read_log
from tests.diagnosis.logs import failing, first
from tests.remedy.project import Project, needs

CALM = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
UGLY = f"import sys, os\nrate = max( 1,2 )\n{CALM}\n\ndef total( a ):\n\n\n\n    return [a,\n 2]\n"
PYTHON = {"shop/tax.py": UGLY, "shop/cart.py": "x  = 1\n", "shop/fine.py": "x = 1\n"}
NESTED = {f"api/{name}": text for name, text in PYTHON.items()}
CALM_AT_THE_END = {name: f"{text.rstrip()}\n\n\n{CALM}" for name, text in PYTHON.items()}
"""For the tools that do not show whether a file's last line has its line break."""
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
    ("ruff", CALM_AT_THE_END, "ruff format --check .", "ruff format ."),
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
    ("yapf", CALM_AT_THE_END, "yapf --diff -r shop", "yapf -i -r shop"),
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


DIFF = "--- shop/tax.py\n+++ shop/tax.py\n@@ -4,3 +4,3 @@\n a = 1\n-b  = 2\n+b = 2\n c = 3\n"
END = "\n1 file would be reformatted"
COMMAND = "ruff format --diff"


@pytest.mark.parametrize(
    "output",
    [
        DIFF.replace("a = 1", "a = '***'"),
        DIFF.replace("a = 1", f"token = 'ghp_{'a1B2' * 9}'"),
        DIFF.replace("a = 1", f"token = 'ghp_{'a1B2' * 4}\ufeff{'a1B2' * 5}'"),
        DIFF.replace("a = 1", "a = '\ufffd'"),
        DIFF.replace("a = 1", "a = '^[[31m'"),
        DIFF.replace("-b  = 2\n", ""),
        DIFF.replace("b  =", "b ="),
        DIFF.replace(" c = 3", "-c = 3\n+c = 3"),
        DIFF.replace("shop/", "/etc/"),
        DIFF.replace("shop/", "../"),
        DIFF.replace("shop/", ".git/hooks/"),
        DIFF.replace("shop/", ".git\\hooks\\"),
        DIFF.replace("tax.py", "tax.ipynb:cell 1"),
        DIFF.replace("--- shop/tax.py", "--- shop/tax.py.new"),
        DIFF + "warning: slow\n@@ -14,2 +14,2 @@\n-d  = 2\n+d = 2\n e = 3\n",
        DIFF + "@@ -6,2 +6,2 @@\n c = 3\n-d  = 2\n+d = 2\n",
    ],
    ids=[
        *("masked", "secret", "split secret", "replaced", "colour", "lost line", "line ends"),
        *("last line break", "absolute", "above", "git's own", "git's own on Windows"),
        *("notebook", "backwards", "interrupted", "overlapping"),
    ],
)
def test_a_diff_that_is_not_as_printed_or_not_of_the_repository_is_not_offered(output):
    assert first(DIFF + END, COMMAND).patch
    found = first(output + END, COMMAND)
    assert found.patch is None
    assert "`ruff format`" in found.hint
    assert found.fix == "ruff format"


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


GIT_DIFF = f"diff --git a/shop/tax.py b/shop/tax.py\n{DIFF.replace(' shop', ' a/shop')}"


@pytest.mark.parametrize("option", ["-w", "-b", "-R", "-U0", "--ignore-space-at-eol", "--relative"])
def test_a_diff_that_was_told_to_leave_something_out_is_no_patch(option):
    assert first(GIT_DIFF, "./format -w\ngit diff --exit-code -- web").patch
    assert first(GIT_DIFF, f"./format -w\ngit diff {option} --exit-code -- web").patch is None


@pytest.mark.parametrize("after", [" M shop/tax.py", " shop/tax.py | 2 +-", "+++ exit 1"])
def test_what_follows_a_diff_is_not_taken_for_more_of_it(after):
    assert (
        first(GIT_DIFF + after, "git diff").patch == first(GIT_DIFF, "git diff").patch is not None
    )


def test_a_submodules_diff_is_no_patch():
    hunk = "@@ -1 +1 @@\n-Subproject commit 12ab\n+Subproject commit 12ab-dirty\n"
    output = f"diff --git a/lib b/lib\nindex 12ab..12ab 160000\n--- a/lib\n+++ b/lib\n{hunk}"
    assert first(output, "git diff --exit-code").patch is None


@pytest.mark.parametrize("name", ["my shop/tax b/c.py", "café.py", 'the "tax".py'])
def test_gits_diff_is_placed_at_the_files_whole_name(tmp_path, name):
    found = Project(tmp_path, {name: UGLY}).failures("ruff format -q\ngit diff --exit-code")
    assert found[0].location.path == name


def rustfmt_hunk(line):
    context = " // calm\n" * 3
    return f"Diff in src/lib.rs:{line}:\n{context}-fn  a() {{}}\n+fn a() {{}}\n{context}"


def test_rustfmts_hunks_are_offered_once_and_only_all_together():
    def patches(output):
        return {found.patch for found in failing(output, "cargo fmt --check").findings} - {None}

    early, late = rustfmt_hunk(5), rustfmt_hunk(25)
    assert len(patches(early + late)) == 1
    assert patches(early + late + early + late) == patches(early + late)
    assert not patches(f"{early}Warning: an option is unstable\n{late}")
