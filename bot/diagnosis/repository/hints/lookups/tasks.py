"""Advise on a package script, a make target or a task that is not defined."""

from collections.abc import Callable
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.repository.changes.steps.sides import Side
from bot.diagnosis.repository.changes.steps.targets import FOLDER_OPTIONS, TARGET_FILES
from bot.diagnosis.repository.hints.advice import Advice, code, listed
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    files_named,
    joined_folder,
    nearest_files,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.mentions import mention_of, written_in
from bot.diagnosis.repository.hints.lookups.projects import advice_on_folder
from bot.diagnosis.repository.hints.spelling import typo_correction
from bot.diagnosis.repository.workflows.document import read_document

MAX_OTHER_FILES = 3
MAX_SHOWN = 6

_DEFINITION = Pattern(r'\s*"?([\w:.-]+)"?:\s*(.*?),?$')
_TOX_SECTION = Pattern(r"(?m)^\[testenv:([\w.-]+)\]")
_NOX_SESSION = Pattern(r"@(?:nox\.)?session\b([^@]*?)\ndef (\w+)")
_NOX_NAME = Pattern(r"""\bname=["']([\w.-]+)""")
_GRADLE_TASK = Pattern(
    r"""\b(?:tasks\.(?:register|create)(?:<\w+>)?\(\s*["']|task[ (]["']?)(\w+)"""
)
_OTHER_FILE_OPTIONS = ("-f", "--file", "-c", "-w", "--workspace", "--filter", "-F", "-p")
_ALL_PACKAGES = ("-r", "--recursive", "--workspaces", "-ws", "workspace", "workspaces")


class TaskKind(NamedTuple):
    """How one tool reports an undefined task, and where it defines its tasks."""

    noun: str
    error_patterns: tuple[str, ...]
    """Patterns for the error message, each of which captures the task's name."""
    files: tuple[str, ...]
    names_in: Callable[[str], list[str]]
    looks_upwards: bool = True
    """Whether the tool also searches the parent folders for its file."""
    finds_all_names: bool = True
    """Whether `names_in` finds all the tasks that the tool offers, or all that are worth naming."""


def _task_kind_of(program: str, noun: str, *error_patterns: str) -> TaskKind:
    file = TARGET_FILES[program]

    def names_in(text: str) -> list[str]:
        targets = file.read(Side(text.split("\n"), {}))
        return [name for name in targets if name[:1].isalnum() and "%" not in name]

    return TaskKind(noun, error_patterns, file.names, names_in, looks_upwards=program != "make")


def _nox_sessions(text: str) -> list[str]:
    """Return the names of a noxfile's sessions: the `name=` argument, or else the function's."""
    names = []
    for session in _NOX_SESSION.finditer(text):
        explicit_name = _NOX_NAME.search(session[1])
        names.append(explicit_name[1] if explicit_name else session[2])
    return names


_KINDS = (
    _task_kind_of(
        "npm",
        "script",
        r'(?i)missing script: "?([^\s"]+)',
        r'(?:Command|Script not found|a script named) "([^"]+)"',
    ),
    _task_kind_of("make", "target", r"^g?make: .*No rule to make target ['`]([\w:-]+)'\."),
    _task_kind_of("just", "recipe", r"[Jj]ustfile does not contain recipes? `([\w-]+)`"),
    _task_kind_of("task", "task", r'task: Task "([\w-]+)" does not exist'),
    _task_kind_of("composer", "script", r'Script "([^"]+)" is not defined in this package'),
    TaskKind(
        "environment",
        (
            r"environments not found in configuration file: ([\w.-]+)",
            r"unknown environment '(.+?)'",
        ),
        ("tox.ini",),
        lambda text: [match[1] for match in _TOX_SECTION.finditer(text)],
    ),
    TaskKind("session", (r"Sessions not found: ([\w.-]+)",), ("noxfile.py",), _nox_sessions),
    TaskKind(
        "task",
        (r"Task '(\w+)' not found in root project '[^']*'(?: and its subprojects)?\.$",),
        ("build.gradle.kts", "build.gradle"),
        lambda text: [match[1] for match in _GRADLE_TASK.finditer(text)],
        finds_all_names=False,
    ),
)
_GRADLE_PLUGINS = {
    "ktlint": "org.jlleitschuh.gradle.ktlint",
    "detekt": "io.gitlab.arturbosch.detekt",
    "spotless": "com.diffplug.spotless",
    "jacoco": "jacoco",
    "checkstyle": "checkstyle",
    "kover": "org.jetbrains.kotlinx.kover",
    "sonar": "org.sonarqube",
}


def advice_on_task(failure: FailureContext) -> Advice | None:
    for kind in _KINDS:
        if match := failure.match(kind.error_patterns):
            if failure.job.runs_elsewhere:
                return None
            return _advice_on_undefined(failure, kind, match[1])
    return None


def _advice_on_undefined(failure: FailureContext, kind: TaskKind, name: str) -> Advice | None:
    if (folder := _folder_of_call(failure, name)) is None:
        return None
    files = nearest_files(failure.tree, folder, *kind.files)
    if not files or not (kind.looks_upwards or parent_of(files[0]) == folder):
        return advice_on_folder(failure, folder, kind.files[::-1])
    file = files[0]
    if (names := _task_names(failure, kind, file)) is None or name in names:
        return None
    fact = f"{code(file)} has no {kind.noun} {code(name)}"
    place = written_in(mention_of(failure, name)) or failure.in_workflow()
    if (successor := _renamed_to(failure, file, name)) in names:
        return Advice(
            f"This pull request renames the {kind.noun} {code(name)} to {code(successor)} in "
            f"{code(file)}. Write the new name{place}."
        )
    if similar := typo_correction(name, names):
        return Advice(f"{fact}, but it has {code(similar)}. If that is meant, write it{place}.")
    if not kind.finds_all_names:
        return _advice_on_gradle_plugin(failure, file, name)
    if not failure.step and len(files_named(failure.tree, kind.files)) > 1:
        return None  # Only the workflow tells in which folder the step ran.
    others = [path for path in files_named(failure.tree, kind.files) if path != file]
    others = others[:MAX_OTHER_FILES]
    failure.snapshot.need(others)
    if defining_files := [
        path for path in others if name in (_task_names(failure, kind, path) or ())
    ]:
        verb = "has" if len(defining_files) == 1 else "have"
        return Advice(
            f"{fact}, but {listed(defining_files)} {verb} one. "
            f"Set `working-directory` for the step{failure.in_workflow()}, or add it."
        )
    related = [other for other in names if name in other or other in name]
    # `listed` drops duplicates, so this only moves the related names to the front.
    existing = f"It has {listed([*related, *names], MAX_SHOWN)}. " if names else ""
    return Advice(f"{fact}. {existing}Add it there, or change the call{place}.")


def _task_names(failure: FailureContext, kind: TaskKind, path: str) -> list[str] | None:
    """Return the names of the tasks that the file defines, or None if it cannot be read."""
    text = failure.snapshot.text(path)
    if not text or (path.endswith(".json") and not read_document(text)):
        return None
    return kind.names_in(text)


def _renamed_to(failure: FailureContext, path: str, name: str) -> str:
    """Return the name that replaced `name` in the diff on an otherwise unchanged line, or ""."""
    edits = (
        edit for file in failure.snapshot.diff.files if file.path == path for edit in file.edits
    )
    for edit in edits:
        for rows in zip(edit.removed, edit.added, strict=False):
            old, new = (_DEFINITION.match(row.text) for row in rows)
            is_alone = len(edit.removed) == len(edit.added) == 1
            if old and new and old[1] == name and old[2] == new[2] and (old[2] or is_alone):
                return str(new[1])
    return ""


def _folder_of_call(failure: FailureContext, name: str) -> str | None:
    """Return the folder in which the tool looked for the task `name`.

    Return None if that is unknown, or if the command selects another file or package.
    """
    command = failure.job.command_with(name)
    if not command:
        is_direct = len(failure.job.step_commands) == 1 and not failure.file
        mention = mention_of(failure, name) if is_direct else None
        if not mention:
            return None
        changes_folder = pattern_of(r"\bcd |--prefix|workspace| -[CwrF] |--filter")
        return None if changes_folder.search(mention.text) else failure.job.folder_for()
    if (
        command.folder is None
        or command.option_values(*_OTHER_FILE_OPTIONS)
        or set(_ALL_PACKAGES) & set(command.words)
    ):
        return None
    return joined_folder(command.folder, next(iter(command.option_values(*FOLDER_OPTIONS)), ""))


def _advice_on_gradle_plugin(failure: FailureContext, file: str, task: str) -> Advice | None:
    word = next((word for word in _GRADLE_PLUGINS if task.startswith(word)), None)
    if not word:
        return None
    build_script = failure.snapshot.text(file)
    if not build_script or word in build_script.lower():
        return None
    return Advice(
        f"{code(file)} does not apply the plugin `{_GRADLE_PLUGINS[word]}`, which has such tasks. "
        f"Apply it, or drop {code(task)} from the step{failure.in_workflow()}."
    )
