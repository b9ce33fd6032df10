"""Read package scripts and the targets of make, just and task, and follow what they call."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.sides import Side
from bot.diagnosis.repository.changes.steps.statements import (
    Statement,
    script_statements,
    statements_of,
)

MAX_TARGETS = 30
FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir", "--project")

_RULE = Pattern(r"^@?([\w./%-][^:=#]*?)\s*::?(?:\s+(.*)|([^=\s].*))?$")
_ASSIGNMENT = Pattern(r"^(?:export\s+)?(\w+)\s*[:?+]?=")
_NAME = Pattern(r"[\w./-]+(?::[\w-]+)*")
_VARIABLE = Pattern(r"(?:\$[({]|\{\{ *)(\w+)")
_CALLS_TARGETS = Pattern(
    r"(?:\$[({]MAKE[)}]|\b(?:make|just|task|npm|pnpm|yarn|bun|run-[sp]|npm-run-all))\s"
)

Targets = dict[str, list[Statement]]


class TargetFile(NamedTuple):
    names: tuple[str, ...]
    """The file's possible names, in the order in which the program tries them."""
    read: Callable[[Side], Targets]


def _read_package_scripts(side: Side) -> Targets:
    """Read the scripts of a JSON manifest with the YAML reader, which knows each value's line."""
    scripts = side.root["scripts"].entries.items()
    return {
        name: [
            Statement("run", line.text, line.line) for line in node.items[:MAX_TARGETS] or [node]
        ]
        for name, node in scripts
    }


def _read_recipes(side: Side, *, has_parameters: bool = False) -> Targets:
    """Read the targets of a Makefile or a justfile.

    A variable becomes a target named `$NAME`, which counts as run by every target that uses it.
    """
    targets: Targets = {}
    current: list[str] = []
    for number, line in enumerate(side.lines, 1):
        key, text = "run", line.strip().lstrip("@")
        if assigned := _ASSIGNMENT.match(line):
            current, key = [f"${assigned[1]}"], f"env.{assigned[1]}"
            text = line[assigned.end() :]
        elif rule := _RULE.match(line):
            current = rule[1].split()[: 1 if has_parameters else MAX_TARGETS]
            key, text = "needs", rule[2] or rule[3] or ""
        for name in current:
            targets.setdefault(name, []).extend(script_statements([(number, text)], key))
    return targets


def _read_tasks(side: Side) -> Targets:
    def with_common_key(statement: Statement) -> Statement:
        if statement.name in ("task", "deps"):
            return statement._replace(key="needs")
        return statement._replace(key="run") if statement.name in ("cmd", "cmds") else statement

    tasks = list(side.root["tasks"].entries.items())[: MAX_TARGETS * MAX_TARGETS]
    return {
        name: list(map(with_common_key, statements_of(task, ("summary",)))) for name, task in tasks
    }


_PACKAGE = TargetFile(("package.json",), _read_package_scripts)
TARGET_FILES = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _PACKAGE),
    "composer": TargetFile(("composer.json",), _read_package_scripts),
    "make": TargetFile(("GNUmakefile", "makefile", "Makefile"), _read_recipes),
    "just": TargetFile(
        ("justfile", "Justfile"), lambda side: _read_recipes(side, has_parameters=True)
    ),
    "task": TargetFile(("Taskfile.yml", "Taskfile.yaml", "taskfile.yml"), _read_tasks),
}


def reached_from(name: str, targets: Targets) -> list[str]:
    """Return the target, followed by those that it runs."""
    reached = [name] if name in targets else []
    for current in reached:
        for other in (f"pre{current}", f"post{current}", *_named_by(targets[current])):
            if other in targets and other not in reached and len(reached) < MAX_TARGETS:
                reached.append(other)
    return reached


def _named_by(statements: Iterable[Statement]) -> Iterator[str]:
    for statement in statements:
        yield from (f"${match[1]}" for match in _VARIABLE.finditer(statement.text))
        if statement.key == "needs":
            yield from (match[0] for match in _NAME.finditer(statement.text))
        for command in statement.text.split("&&"):
            if call := _CALLS_TARGETS.search(command):
                yield from (match[0] for match in _NAME.finditer(command[call.end() :]))
