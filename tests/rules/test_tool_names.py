"""What whyred knows of a tool is in that tool's folder. A comment may still name it as an example."""

import ast
import re
from pathlib import Path

import bot.diagnosis

DIAGNOSIS = Path(bot.diagnosis.__file__).parent
NAMES = """
bazel cargo clippy cmake ctest cypress django dotnet eslint flake8 gradle gradlew jest maven mocha
mvn mypy ninja nox npm npx phpunit playwright pnpm poetry prettier pytest rspec ruff rustfmt tox
unittest vitest yarn
"""
TOOL = re.compile(rf"(?i)(?:(?<![a-z])|(?<=\\b))(?:{'|'.join(NAMES.split())})(?![a-z])")

ALLOWED = {
    # These are no tools here: a word for a task, a runtime, and files' extensions.
    "describe/commands/names.py": {"unittest"},
    "describe/runtimes.py": {"dotnet"},
    "parse/shapes/frames.py": {"cmake", "gradle"},
    # The reader's patterns see every byte or line of a log, and are tuned as wholes.
    "read/flattened.py": {"npm"},
    "read/prefixes.py": {"ctest", "npm"},
    "read/retention.py": {"cmake", "npm"},
    # Each runner writes JUnit XML in its own way, and these two read those dialects.
    "junit/document.py": {"jest", "maven", "mocha", "pytest", "vitest"},
    "junit/runners.py": {"gradle", "gradlew", "jest", "maven", "pytest", "vitest"},
    # One of the products whose name is a default password.
    "redaction/declared.py": {"django"},
}
"""By file, the names that it may hold."""


def names_in(source):
    """In identifiers and strings, but not in comments or docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    code = (node for node in nodes if id(node) not in prose)
    values = (value for node in code for _, value in ast.iter_fields(node))
    texts = (str(value) for value in values if isinstance(value, str | bytes))
    return {name.lower() for text in texts for name in TOOL.findall(text)}


def test_names_are_found_in_code_and_not_in_prose():
    source = '"""Like jest."""\n_CARGO_LINE = rb"\\bnpm |toxic"  # or yarn\ndef read_ruff(): ...'
    assert names_in(source) == {"cargo", "npm", "ruff"}


def test_no_stage_that_reads_the_log_names_a_tool():
    """`repository/` reads manifests, lock files and scripts, whose formats are their tools'."""
    files = {path.relative_to(DIAGNOSIS).as_posix(): path for path in DIAGNOSIS.rglob("*.py")}
    found = {
        file: sorted(names)
        for file, path in files.items()
        if not file.startswith(("tools/", "repository/"))
        if (names := names_in(path.read_text(encoding="utf-8")) - ALLOWED.get(file, set()))
    }
    assert found == {}, "add a sign to the tool's rules.toml: see docs/extending.md"
