"""Hints on code and packages that need another version of the runtime."""

import subprocess
import sys

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.repository.hints.runtimes.features import feature_table, features_in
from bot.diagnosis.repository.hints.runtimes.settings import is_older, lower_bound_of
from tests.diagnosis.logs import ROOT, action, job_log, script, traceback
from tests.repository.pull import told

WORKFLOW = ".github/workflows/ci.yml"
SET_UPS = {
    "python": ("actions/setup-python@v5", "Successfully set up CPython (VER)"),
    "node": ("actions/setup-node@v4", "node: vVER\nnpm: 8.19.4"),
    "java": ("actions/setup-java@v4", "Java configuration:\n  Version: VER+9"),
    "go": ("actions/setup-go@v5", "Successfully set up Go version 1\ngo version goVER linux/amd64"),
    "ruby": ("ruby/setup-ruby@v1", "ruby VERp220 (2024-04-23 revision 724a0) [x86_64-linux]"),
    "php": ("shivammathur/setup-php@v2", "==> Setup PHP\n✓ PHP Installed PHP VER"),
    "dotnet": ("actions/setup-dotnet@v4", "dotnet-install: Installed version is VER"),
    "rust": ("actions-rs/toolchain@v1", "rustc VER (82e1608df 2023-12-21)"),
    "dart": ("dart-lang/setup-dart@v1", "Dart SDK version: VER (stable)"),
}


def set_up(runtime):
    name, version = runtime.split()
    return action(SET_UPS[name][0], SET_UPS[name][1].replace("VER", version))


def hint(runtime, output, files=None, *, given=None, matrix="[]", command="./ci"):
    name, version = runtime.split()
    given = given or f"{name}-version: '{version}'"
    workflow = (
        f"jobs:\n  test:\n    strategy: {{matrix: {{version: {matrix}}}}}\n    steps:\n"
        f"      - uses: {SET_UPS[name][0]}\n        with:\n          {given}\n"
        f"      - run: {command}\n"
    )
    log = job_log(set_up(runtime), script(command, output, fails=True))
    return told(log, {WORKFLOW: workflow, **(files or {})}).first.hint or ""


@pytest.mark.parametrize("name", SET_UPS)
def test_the_version_in_use_at_the_failed_step(name):
    steps = set_up(f"{name} 1.0.0"), set_up(f"{name} 3.9.23"), script("./ci", fails=True)
    assert diagnose(job_log(*steps, set_up(f"{name} 4.0.0"))).job.runtimes == (f"{name} 3.9.23",)


def test_the_failed_steps_environment_and_own_words():
    step = script("./ci", "platform linux -- Python 3.9.23, pytest-8.0.0", fails=True)
    step[3:3] = [
        "env:",
        "  pythonLocation: /opt/hostedtoolcache/Python/3.12.1/x64",
        r"  JAVA_HOME: C:\hostedtoolcache\windows\Java_Zulu_jdk\17.0.9-8\x64",
        "  FLUTTER_ROOT: /opt/hostedtoolcache/flutter/stable-3.24.0-x64",
    ]
    runtimes = diagnose(job_log(step)).job.runtimes
    assert runtimes == ("python 3.9.23", "java 17.0.9", "flutter 3.24.0")


def syntax_error(line, path=f"{ROOT}/shop/tax.py"):
    return f'  File "{path}", line 1\n    {line}\n          ^\nSyntaxError: invalid syntax'


MATCH, TAX = syntax_error("match order:"), {"shop/tax.py": "match order:\n"}
FACT = "`match` needs Python 3.10, and this job runs 3.9.23."
BY_MATRIX = "python-version: ${{ matrix.version }}"


@pytest.mark.parametrize(
    ("options", "files", "remedy"),
    [
        ({}, {}, f"Raise `python-version` in `{WORKFLOW}:7`, or write it with `if`."),
        (
            {"given": BY_MATRIX, "matrix": "['3.9', '3.12']"},
            {},
            f"Drop `3.9` from the matrix in `{WORKFLOW}:3`, or write it with `if`.",
        ),
        (
            {"given": "python-version-file: .python-version"},
            {".python-version": "3.9\n"},
            "Raise the version in `.python-version`, or write it with `if`.",
        ),
        (
            {"given": "python-version: ${{ inputs.python }}"},
            {},
            "Run it on a newer Python, or write it with `if`.",
        ),
        (
            {},
            {"pyproject.toml": 'requires-python = ">=3.9"\n'},
            "`pyproject.toml` still supports that version (`>=3.9`), so write it with `if`.",
        ),
        (
            {},
            {"pyproject.toml": 'requires-python = ">=3.10"\n'},
            f"`pyproject.toml` asks for `>=3.10`, so raise `python-version` in `{WORKFLOW}:7`.",
        ),
    ],
)
def test_what_to_change(options, files, remedy):
    assert hint("python 3.9.23", MATCH, TAX | files, **options) == f"{FACT} {remedy}"


def test_a_package_that_is_too_new_or_too_old():
    inside = "/opt/lib/python3.VER/site-packages/glaze/mix.py"
    start = traceback("")
    output = start + syntax_error("match order:", inside.replace("VER", "9"))
    assert "use a release of `glaze` that supports 3.9" in hint("python 3.9.23", output, TAX)
    frame = f'  File "{inside.replace("VER", "12")}", line 2, in <module>\n    import imp\n'
    output = f"{start}{frame}ModuleNotFoundError: No module named 'imp'"
    assert hint("python 3.12.1", output, TAX).endswith("`glaze` uses it, so upgrade that package.")


def thrown(message):
    return f"{message}\n    at total ({ROOT}/cart.js:1:5)"


@pytest.mark.parametrize(
    ("runtime", "output", "files", "fact"),
    [
        (
            "python 3.10.4",
            traceback("ImportError: cannot import name 'UTC' from 'datetime' (/lib/datetime.py)"),
            {},
            "`datetime.UTC` needs Python 3.11, and this job runs 3.10.4. Raise",
        ),
        (
            "python 3.13.1",
            traceback("ModuleNotFoundError: No module named 'cgi'"),
            {},
            "`cgi` was removed in Python 3.13, and this job runs 3.13.1.",
        ),
        (
            "node 18.20.4",
            thrown("TypeError: items.toSorted is not a function"),
            {"package.json": '{"engines": {"node": ">=18"}}', "cart.js": "items.toSorted()\n"},
            "`toSorted` needs Node.js 20, and this job runs 18.20.4. `package.json` still supports",
        ),
        (
            "go 1.20.14",
            "cart.go:4:2: package slices is not in GOROOT (/opt/go/src/slices)",
            {},
            "`slices` needs Go 1.21, and this job runs 1.20.14. Raise `go-version`",
        ),
        (
            "go 1.24.1",
            "./cart.go:4:17: cannot range over 3 (untyped int constant): requires go1.22 or later"
            " (-lang was set to go1.21; check go.mod)",
            {"go.mod": "module shop\n\ngo 1.21\n", "cart.go": "package shop\n"},
            "This code needs Go 1.22, and `go.mod:3` sets 1.21.",
        ),
        (
            "java 17.0.9",
            f"{ROOT}/Cart.java:1: error: records are not supported in -source 11\n"
            "record Cart(int size) {}\n^\n  (use -source 16 or higher to enable records)\n1 error",
            {"build.gradle": "sourceCompatibility = JavaVersion.VERSION_11\n", "Cart.java": "a\n"},
            "This code needs Java 16, and `build.gradle:1` sets 11.",
        ),
        (
            "rust 1.90.0",
            "error: let chains are only allowed in Rust 2024 or later\n --> src/main.rs:2:8",
            {"Cargo.toml": '[package]\nedition = "2021"\n', "src/main.rs": "a\n"},
            "This code needs edition 2024, and `Cargo.toml:2` sets 2021.",
        ),
        (
            "php 8.0.30",
            f'PHP Parse error:  syntax error, unexpected identifier "Size" in {ROOT}/a.php on line 2',
            {"a.php": "<?php\nenum Size {}\n"},
            "`enum` needs PHP 8.1, and this job runs 8.0.30.",
        ),
    ],
)
def test_code_names_both_versions(runtime, output, files, fact):
    assert hint(runtime, output, files).startswith(fact)


@pytest.mark.parametrize(
    ("runtime", "output", "fact"),
    [
        (
            "python 3.9.23",
            "ERROR: Package 'shop' requires a different Python: 3.9.23 not in '>=3.10'",
            "`shop` needs Python `>=3.10`, and this job runs 3.9.23. Raise `python-version`",
        ),
        (
            "python 3.13.1",
            "ERROR: Package 'shop' requires a different Python: 3.13.1 not in '<3.13,>=3.9'",
            "`shop` needs Python `<3.13,>=3.9`, and this job runs 3.13.1. Change `python-version`",
        ),
        (
            "python 3.9.23",
            "ERROR: Ignored the following versions that require a different python version:"
            " 2.1 Requires-Python >=3.10; 2.2 Requires-Python >=3.11\n"
            "ERROR: Could not find a version that satisfies the requirement glaze==2.2"
            " (from versions: 2.0)\nERROR: No matching distribution found for glaze==2.2",
            "`glaze==2.2` needs Python `>=3.11`, and this job runs 3.9.23.",
        ),
        (
            "node 18.20.4",
            'error glaze@3.0.0: The engine "node" is incompatible with this module. Expected version'
            ' "^20.19.0 || >=22.12.0". Got "18.20.4"',
            "`glaze@3.0.0` needs Node.js `^20.19.0 || >=22.12.0`, and this job runs 18.20.4. Raise",
        ),
        (
            "node 18.20.4",
            'You are using Node.js 18.20.4. For Next.js, Node.js version ">=20.9.0" is required.',
            "`Next.js` needs Node.js `>=20.9.0`, and this job runs 18.20.4.",
        ),
        (
            "java 11.0.21",
            "java.lang.UnsupportedClassVersionError: org/kiln/Coat has been compiled by a more"
            " recent version of the Java Runtime (class file version 61.0), this version of the Java"
            " Runtime only recognizes class file versions up to 55.0",
            "`org/kiln/Coat` needs Java 17, and this job runs 11. Raise `java-version`",
        ),
        (
            "java 17.0.9",
            "error: invalid target release: 21",
            "The build needs Java 21, and this job runs 17.0.9. Raise `java-version`",
        ),
        (
            "go 1.21.13",
            "go: go.mod requires go >= 1.23 (running go 1.21.13; GOTOOLCHAIN=local)",
            "`go.mod` needs Go 1.23, and this job runs 1.21.13. Raise `go-version`",
        ),
        (
            "rust 1.75.0",
            "error: rustc 1.75.0 is not supported by the following package:\n"
            "  glaze@2.0.0 requires rustc 1.81",
            "`glaze@2.0.0` needs Rust 1.81, and this job runs 1.75.0.",
        ),
        (
            "ruby 3.1.2",
            "Your Ruby version is 3.1.2, but your Gemfile specified 3.2.0",
            "`Gemfile` needs Ruby 3.2.0, and this job runs 3.1.2. Raise `ruby-version`",
        ),
        (
            "php 8.1.2",
            "Your requirements could not be resolved to an installable set of packages.\n\n"
            "  Problem 1\n    - kiln/glaze v3.0.0 requires php ^8.2 -> your php version (8.1.2)"
            " does not satisfy that requirement.",
            "`kiln/glaze` needs PHP `^8.2`, and this job runs 8.1.2. Raise `php-version`",
        ),
        (
            "dotnet 8.0.404",
            "/usr/share/dotnet/sdk/8.0.404/Sdks/A.targets(166,5): error NETSDK1045: The current .NET"
            " SDK does not support targeting .NET 9.0.  Either target .NET 8.0 or lower.",
            "The project needs .NET 9.0, and this job runs 8.0.404. Raise `dotnet-version`",
        ),
        (
            "dart 3.3.0",
            "The current Dart SDK version is 3.3.0.\n\n"
            "Because shop requires SDK version ^3.5.0, version solving failed.",
            "`shop` needs Dart `^3.5.0`, and this job runs 3.3.0.",
        ),
    ],
)
def test_a_package_or_tool_says_what_it_needs(runtime, output, fact):
    assert hint(runtime, output).startswith(fact)


@pytest.mark.parametrize(
    ("runtime", "output", "command"),
    [
        ("python 3.10.0", MATCH, "./ci"),
        ("python 3.9.23", syntax_error("match = = 1"), "./ci"),
        ("python 3.9.23", MATCH, "docker compose run tests"),
        ("python 3.9.23", MATCH, "tox"),
        ("python 3.9.23", traceback("ModuleNotFoundError: No module named 'cgi'"), "./ci"),
        (
            "python 3.9.23",
            traceback("AttributeError: type object 'datetime.datetime' has no attribute 'UTC'"),
            "./ci",
        ),
        (
            "python 3.9.23",
            traceback("TypeError: unsupported operand type(s) for |: 'int' and 'NoneType'"),
            "./ci",
        ),
        ("node 20.11.0", thrown("ReferenceError: structuredClone is not defined"), "./ci"),
        ("node 16.20.2", traceback("NameError: name 'fetch' is not defined"), "./ci"),
        ("java 21.0.1", "error: invalid target release: 17", "./ci"),
    ],
)
def test_the_runtime_is_not_at_fault(runtime, output, command):
    assert "this job runs" not in hint(runtime, output, TAX, command=command)


@pytest.mark.parametrize(
    ("versions", "least"),
    [("<3.13,>=3.9", "3.9"), ("^22.12 || ^20.19.0", "20.19.0"), ("< 3.12", ""), ("!=3.0,>2", "2")],
)
def test_the_oldest_version_in_a_range(versions, least):
    assert lower_bound_of(versions) == least


PYTHON = "{}.{}".format(*sys.version_info)


USE = """
import builtins, pkgutil, sys
for name in sys.argv[1:]:
    for prefix in ("", "builtins.", "pathlib."):
        try:
            pkgutil.resolve_name(prefix + name)
        except (ImportError, AttributeError):
            continue
        print(name)
"""


def test_the_tables_names_against_this_python():
    table = feature_table()["python"]
    there = {
        name: is_older(PYTHON, version) == (key == "removed")
        for key in ("added", "removed")
        for version, names in table[key].items()
        for name in names.split()
    }
    ran = subprocess.run([sys.executable, "-ISc", USE, *there], capture_output=True, text=True)
    assert set(ran.stdout.split()) == {name for name in there if there[name]}


@pytest.mark.parametrize("syntax", feature_table()["python"]["syntax"], ids=lambda s: s["name"])
def test_the_tables_syntax_against_this_python(syntax):
    ran = subprocess.run([sys.executable, "-Ic", syntax["sample"]], capture_output=True, text=True)
    assert bool(ran.returncode) == is_older(PYTHON, syntax["since"])
    if ran.returncode:
        *_, line, _, message = ran.stderr.splitlines()
        assert next(features_in("python", message, lambda: line)).name == syntax["name"]


def test_the_dart_that_flutter_brings():
    output = "Because shop depends on glaze >=2.0.0 which requires SDK version >=3.5.0 <4.0.0,"
    step = script("flutter pub get", f"{output} version solving failed.", fails=True)
    step[3:3] = ["env:", "  FLUTTER_ROOT: /opt/hostedtoolcache/flutter/stable-3.19.0-x64"]
    workflow = (
        "jobs:\n  test:\n    steps:\n      - uses: subosito/flutter-action@v2\n"
        "        with: {flutter-version: 3.19.0}\n      - run: flutter pub get\n"
    )
    assert told(job_log(step), {WORKFLOW: workflow}).first.hint == (
        "`glaze` needs Dart `>=3.5.0 <4.0.0`, and this job runs the one of Flutter 3.19.0."
        f" Change `flutter-version` in `{WORKFLOW}:5`."
    )


def test_a_test_is_not_told_to_do_without_what_it_tries():
    output = syntax_error("match order:", f"{ROOT}/tests/test_tax.py")
    files = {"tests/test_tax.py": "match order:\n", "pyproject.toml": 'requires-python = ">=3.9"'}
    assert "a file which that version does not load" in hint("python 3.9.23", output, files)
