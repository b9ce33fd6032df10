"""The two rules for names that a program can check."""

import ast
from collections import defaultdict
from pathlib import Path

import bot

ROOT = Path(bot.__file__).parent


def definitions():
    return [
        (path.relative_to(ROOT).as_posix(), node)
        for path in sorted(ROOT.rglob("*.py"))
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ClassDef | ast.arg)
        or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    ]


def test_no_two_classes_have_one_name():
    files = defaultdict(list)
    for file, node in definitions():
        if isinstance(node, ast.ClassDef):
            files[node.name.lstrip("_")].append(file)

    assert {name: where for name, where in files.items() if len(where) > 1} == {}


def test_no_variable_is_called_one_or_each():
    vague = [
        f"{file}:{node.lineno}"
        for file, node in definitions()
        if getattr(node, "id", getattr(node, "arg", None)) in ("one", "each")
    ]

    assert vague == []
