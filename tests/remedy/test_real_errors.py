"""Hints against what the installed tools print today. A tool that is not on PATH is skipped."""

import json

import pytest

from tests.remedy.project import Project, needs


def package(**more):
    return {"package.json": json.dumps({"name": "a", "version": "1.0.0", **more})}


def crate(more=""):
    manifest = f'[package]\nname = "a"\nversion = "1.0.0"\nedition = "2021"\n{more}'
    return {"Cargo.toml": manifest, "src/lib.rs": "fn  a( ) {}\n"}


def pytest_of(body):
    return {"test_a.py": f"{body}\n"}


UGLY = {"a.py": "import sys, os\nx  = 1\n"}
PROJECT = {
    "pyproject.toml": '[project]\nname = "a"\nversion = "1.0"\nrequires-python = ">=3.9"\n'
    "dependencies = []\n[tool.poetry]\npackage-mode = false\n"
}
RAISE = "perl -pi -e 's/3\\.9/3.10/' pyproject.toml"
LINKED = package() | {"b/package.json": '{"name": "b", "version": "1.0.0"}'}
ADD = "npm pkg set dependencies.b=file:b"
HOOK = (
    "repos:\n- repo: local\n  hooks:\n  - {id: format, name: format, language: system,"
    " entry: ruff format, types: [python]}\n"
)
SNAPSHOT = "test('a', () => { expect(1).toMatchSnapshot() })\n"
INLINE = "test('a', () => { expect(1).toMatchInlineSnapshot(`2`) })\n"
HANGS = "it('a', () => new Promise((done) => setTimeout(done, 300)))\n"
GO = {"go.mod": "module a\n\ngo 1.21\n", "a.go": "package a\n"}
GIT = "git -c user.name=a -c user.email=a@example.com"
COMMITTED = f"{GIT} commit -qm one --allow-empty"
JAVA = {"A.java": "class A { public static void main(String[] a) { var b = new long[1 << 28]; } }"}
PROVIDER = 'terraform {\n  required_providers {\n    a = { source = "example.com/a/a" }\n  }\n}\n'
ESLINT = {"eslint.config.js": "module.exports = [{ rules: { 'no-var': 2 } }]\n"}

CASES = [
    ("black-would-reformat", "black --check .", UGLY),
    ("ruff-would-reformat", "ruff format --check", UGLY),
    ("ruff-would-reformat", "ruff format --check --output-format concise", UGLY),
    ("ruff-would-reformat", "ruff format --check --output-format github", UGLY),
    ("ruff-fixable", "ruff check --select F401", UGLY),
    ("isort-unsorted", "isort --check .", UGLY),
    ("prettier-unformatted", "prettier --check .", {"a.js": "a( 1 )"}),
    ("rustfmt-unformatted", "cargo fmt --check", crate()),
    ("pre-commit-modified-files", "pre-commit run -a", UGLY | {".pre-commit-config.yaml": HOOK}),
    ("poetry-lock-stale", f"poetry lock; {RAISE}; poetry check --lock", PROJECT),
    ("uv-lock-stale", f"uv lock; {RAISE}; uv sync --locked", PROJECT),
    ("uv-lock-stale", f"uv lock; {RAISE}; uv lock --check", PROJECT),
    ("uv-lock-missing", "uv sync --frozen", PROJECT),
    ("npm-lock-stale", f"npm install --no-audit; {ADD}; npm ci", LINKED),
    ("npm-lock-missing", "npm ci", package()),
    ("npm-script-missing", "npm run lint", package()),
    ("npm-script-missing", "pnpm run lint", package()),
    ("pnpm-lock-stale", f"pnpm install; {ADD}; pnpm install --frozen-lockfile", LINKED),
    ("node-engine-mismatch", "npm install --engine-strict", package(engines={"node": "<4"})),
    ("node-package-missing", "node a.js", {"a.js": "require('left-out')"}),
    ("node-package-missing", "node a.mjs", {"a.mjs": "import 'left-out'"}),
    ("node-heap", "node --max-old-space-size=16 a.js", {"a.js": "for (a = [];;) a.push({})"}),
    ("eslint-flat-config", "eslint a.js", {"a.js": ""}),
    ("eslint-fixable", "eslint a.mjs", ESLINT | {"a.mjs": "var a = 1\n"}),
    ("jest-snapshot-missing", "jest --ci", package() | {"a.test.js": SNAPSHOT}),
    ("snapshot-differs", "jest --ci", package() | {"a.test.js": INLINE}),
    ("snapshot-differs", "vitest run --globals", package() | {"a.test.js": INLINE}),
    ("jest-module-syntax", "jest", package() | {"a.test.js": "export const a = 1\n"}),
    ("javascript-test-timeout", "jest --testTimeout 20", package() | {"a.test.js": HANGS}),
    ("javascript-test-timeout", "vitest run --globals --testTimeout 20", {"a.test.js": HANGS}),
    ("javascript-test-timeout", "mocha --timeout 20", {"test/a.js": HANGS}),
    ("cargo-lock-stale", "cargo check --locked", crate()),
    ("rustc-too-old", "cargo check", crate('rust-version = "1.999"\n')),
    ("go-too-old", "go build", GO | {"go.mod": "module a\n\ngo 1.999\n"}),
    ("go-package-unlisted", "go build", GO | {"a.go": 'package a\nimport _ "example.com/b"\n'}),
    (
        "go-replacement-missing",
        "go mod download",
        GO | {"go.mod": GO["go.mod"] + "require example.com/b v1.0.0\nreplace example.com/b => ../b\n"},
    ),
    ("cmake-too-old", "cmake .", {"CMakeLists.txt": "cmake_minimum_required(VERSION 99.0)\n"}),
    ("make-missing-separator", "make", {"Makefile": "all:\n    true\n"}),
    ("linker-library-missing", "gcc a.c -lleftout", {"a.c": "int main() {}\n"}),
    ("pkg-config-missing", "pkg-config --libs leftout", {}),
    ("java-release-unsupported", "javac --release 999 A.java", JAVA),
    ("java-package-missing", "javac A.java", {"A.java": "import left.out.B;\nclass A {}\n"}),
    ("java-heap", "java -Xmx32m A.java", JAVA),
    ("git-identity-missing", "git -c user.name= -c user.email= commit -m a", UGLY),
    ("git-history-missing", f"{COMMITTED}; git diff origin/main", {}),
    ("git-branch-missing", f"{COMMITTED}; git diff develop", {}),
    ("conflict-marker", "python a.py", {"a.py": "<<<<<<< HEAD\na = 1\n"}),
    ("conflict-marker", "gcc -c a.c", {"a.c": "<<<<<<< HEAD\nint a;\n"}),
    ("pytest-fixture-missing", "pytest", pytest_of("def test_a(kiln): pass")),
    ("pytest-async-plugin", "pytest", pytest_of("async def test_a(): pass")),
    ("pytest-cov-missing", "pytest --cov", {}),
    ("pytest-duplicate-basename", "pytest", {"a/test_a.py": "", "b/test_a.py": ""}),
    ("python-coverage-low", "coverage run a.py; coverage report --fail-under 99", {"a.py": "def a():\n    pass\n"}),
    ("python-module-missing", "python -c 'import leftout'", {}),
    ("python-submodule-missing", "python -c 'import json.leftout'", {}),
    ("python-name-missing", "python -c 'from json import leftout'", {}),
    ("python-circular-import", "python -c 'import a'", {"a.py": "from b import c", "b.py": "from a import d"}),
    ("pip-no-version", "pip install --no-index -f . b==2", {"b-1.0-py3-none-any.whl": ""}),
    ("script-has-crlf", "bash a.sh", {"a.sh": "true\n\r\n"}),
    ("script-not-executable", "bash -c ./a.sh", {"a.sh": "true\n"}),
    ("command-not-found", "bash -c leftout", {}),
    ("shell-variable-unset", "bash -uc 'true $LEFT_OUT'", {}),
    ("terraform-lock-stale", "terraform plan", {"a.tf": PROVIDER}),
    ("type-only-declared", "g++ -c a.cc", {"a.cc": "struct A;\nint f(A *a) { return a->b; }\n"}),
    ("linker-symbol-missing", "gcc a.c", {"a.c": "int f(void);\nint main() { return f(); }\n"}),
    ("markdownlint-fixable", "markdownlint a.md", {"a.md": "# A\ntext\n"}),
    ("codespell-word", "codespell a.md", {"a.md": "teh\n"}),
    ("typos-word", "typos a.md", {"a.md": "teh\n"}),
    ("biome-unformatted", "biome format a.js", {"a.js": "a( 1 )"}),
    ("tsc-module-missing", "tsc --noEmit a.ts", {"a.ts": "export { b } from './b'\n"}),
    ("rust-crate-missing", "cargo check", crate() | {"src/lib.rs": "pub fn a() { b::c() }\n"}),
    ("commonjs-named-import", "node a.mjs", {"a.mjs": "import { b } from './b.cjs'", "b.cjs": ""}),
    ("submodule-unlisted", f"git init -q b; (cd b; {COMMITTED}); git add b 2>/dev/null; git submodule update --init", {}),
    ("python-windows-encoding", "python a.py", {"a.py": "open('b', 'w', encoding='cp1252').write('✓')"}),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "step", "files"), CASES, ids=[f"{x[0]}: {x[1]}" for x in CASES])
def test_the_tools_own_words_earn_the_hint(tmp_path, rule, step, files):
    needs(step.split()[0])
    project = Project(tmp_path, files)
    found = project.failures(step)[0]
    assert (found.rule, bool(found.hint)) == (rule, True), project.output
