"""One-line changes of the kinds that people make by mistake."""

import ast
import difflib
import random
import re
from typing import NamedTuple

_SWAPS = [
    (" == ", " != "),
    (" === ", " !== "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" + ", " - "),
    (" += ", " -= "),
    (" and ", " or "),
    (" && ", " || "),
    (" is None", " is not None"),
    ("True", "False"),
    ("true", "false"),
]
_EDITS = [
    *((re.escape(old), new) for pair in _SWAPS for old, new in (pair, pair[::-1])),
    (r"\bif not ", "if "),
    (r"\b(if \(?)!", r"\1"),
    (r"(?<![\w.\"'\\{])\d+(?![\w.])", lambda number: str(int(number[0]) + 1)),
    (r"""(["'])([a-zA-Z][\w ]+)\1""", r"\1\2s\1"),
]
_EDITS_THAT_NO_COMPILER_SEES = [
    (r"\b(self|this)\.(\w+)\b(?! =)", r"\1.\2s"),
    (r"^(\s*(?:def|function) [a-z]\w+)\(", r"\1_v2("),
    (r"^(\s*)return (\w.*[\w)];?)$", r"\1\2"),
    (r"(?<=\w)\((\w+), (\w+)\)(?!:| \{)", r"(\2, \1)"),
]


class Mutant(NamedTuple):
    path: str
    line: int
    text: str


def mutants_of(root, file):
    source = file.read_text()
    compiled = file.suffix in (".go", ".rs")
    for number, line in _code(source, file.suffix):
        code = re.split(r"\s(?:#|//)", line)[0]
        for pattern, replacement in _EDITS + ([] if compiled else _EDITS_THAT_NO_COMPILER_SEES):
            if (changed := re.sub(pattern, replacement, code, count=1)) != code:
                yield Mutant(file.relative_to(root).as_posix(), number, changed + line[len(code) :])


def apply(root, mutants):
    for mutant in mutants:
        lines = (root / mutant.path).read_text().split("\n")
        lines[mutant.line - 1] = mutant.text
        (root / mutant.path).write_text("\n".join(lines))


def among_mendings(root, harmful, was, count):
    """A diff of the harmful line, and of other lines of its file that go from a mutant to what
    they are. Those edits are correct, and the tests run most of them, as in a real pull request.
    """
    new = (root / harmful.path).read_text().split("\n")
    others = [one for one in mutants_of(root, root / harmful.path) if one.line != harmful.line]
    chance = random.Random(str(harmful))
    chance.shuffle(others)
    by_line = list({one.line: one for one in others}.values())
    old = [*new]
    for one in (*chance.sample(by_line, min(count, len(by_line))), harmful._replace(text=was)):
        old[one.line - 1] = one.text
    names = f"a/{harmful.path}", f"b/{harmful.path}"
    return "\n".join(difflib.unified_diff(old, new, *names, lineterm=""))


def _code(source, suffix):
    """The lines that are not comments, documentation or Rust's tests."""
    documentation = set()
    if suffix == ".py":
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                documentation.update(range(node.lineno, node.end_lineno + 1))
    else:
        source = re.split(r"#\[cfg\(test\)\]\s*(?:mod \w+ \{|static)|#\[test\]", source)[0]
        source = re.sub(r"(?ms)^\s*/\*.*?\*/", lambda found: "\n" * found[0].count("\n"), source)
    for number, line in enumerate(source.split("\n"), 1):
        if number not in documentation and not line.lstrip().startswith(("#", "//", "'use ")):
            yield number, line
