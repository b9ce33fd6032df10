"""Decide which commands may be offered.

A `reproduce` command may only build, check or test, and a `fix` command may only rewrite files.
A command is judged by its text alone, so that a stored command can be judged again.
"""

import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from bot.diagnosis.describe.commands.invocation import (
    Argument,
    Invocation,
    invocations,
    is_listed,
    is_variable,
)
from bot.diagnosis.describe.commands.names import (
    argument_names_action,
    effect_of_name,
    is_for_operations,
    is_known_argument,
    is_known_switch,
    names_action,
    names_live_system,
    words_in,
)
from bot.diagnosis.parse.catalogue import Effect, KnownCommand
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.signs import sign_pattern, signs
from bot.diagnosis.steps.shell import is_literal, tokens_in, unquoted

MAX_COMMAND_CHARS = 500
_CACHE_SIZE = 4096
_OPTION = Pattern(r"[-+]*\w[\w.:/-]*$")
_OUTSIDE = Pattern(r"(?:^|[=,])(?:/[^/]|/$|~|[A-Za-z]:[/\\])|://|^@[^/]*$")
"""Matches an absolute path, a path in the home folder, a URL, or an `@file` of more arguments."""
_FILE = Pattern(r"[^ ]*/|[^ ]*\.[a-z]+(?:$|:)|\.$")
_TEST_FILE = Pattern(r"(?i)(?:^|[/_.])(?:tests?|specs?)(?:$|[/_.])|::")
_TEST_METHOD = Pattern(r"[\w.]+\.test\w*$")
_SWITCH = Pattern(r"(\w+)=(?i:\d+|true|false|yes|no|on|off|test|testing|ci|)$")
_PLAIN_ASSIGNMENT = Pattern(r"(\w+)=[\w.,:/+=-]*$")
_COMMON_VARIABLE = Pattern(r"(?:TZ|LANG|LC_\w+|TERM|\w*COLOR\w*|\w*BUILD_TYPE)$")
_HARMLESS_LETTERS = Pattern(r"-(?:[vqx]+|j\d*)$")
_BUILD_FOLDER = Pattern(
    r"(?:\./)?[._]?(?:build|dist|out|bin|target|site|tmp|wheelhouse)\b|a\.out$|.*\.o$"
)


@lru_cache(_CACHE_SIZE)
def may_reproduce(command: str) -> bool:
    """Return whether this is one call known to build, check or test, perhaps after a `cd`."""
    return list(_effects(command)) == ["check"]


@lru_cache(_CACHE_SIZE)
def may_fix(command: str) -> bool:
    """Return whether every call in the command is a known formatter or generator."""
    return set(_effects(command)) == {"write"}


def _effects(command: str) -> Iterator[Effect | None]:
    """Yield the effect of each call in a command, and None for anything that is not allowed."""
    fits = command.isprintable() and len(command) <= MAX_COMMAND_CHARS
    tokens = tokens_in(command) if fits else []
    folder = ""
    parts = [
        list(words) for is_separator, words in groupby(tokens, "&&".__eq__) if not is_separator
    ]
    # Nothing may stand between the calls but `&&`, and the last of them must do the work.
    if not parts or " && ".join(map(" ".join, parts)) != command or parts[-1][0] == "cd":
        yield None
    for words in parts:
        if words[0] == "cd" and len(words) == 2 and is_literal(words[1]) and words[1][0] != "-":
            folder = posixpath.join(folder, unquoted(words[1]))
        elif _leaves_repository(folder, ""):
            yield None
        else:
            yield effect_of(words, folder)


def effect_of(words: Sequence[str], folder: str = "") -> Effect | None:
    """Return what a call does, or None if it is not known to be harmless."""
    if not all(map(is_literal, words)):
        return None
    readings = list(invocations(words))
    # `yarn prettier --check` is judged as the program, and not as a task of that name.
    programs = [reading for reading in readings if reading.command.does != "task"]
    effects = (_effect_of_invocation(reading, folder) for reading in programs or readings)
    return next(filter(None, effects), None)


def _effect_of_invocation(call: Invocation, folder: str) -> Effect | None:
    command = call.command
    if not all(is_harmless_setting(setting, folder) for setting in call.settings):
        return None
    if command.does == "script":
        return _effect_of_script(call, folder)
    direct, passed = _split_runner_arguments(call)
    if not all(_may_pass_to_task(argument, folder) for argument in passed):
        return None
    if not all(is_harmless_argument(argument, command, folder) for argument in direct):
        return None
    names = [
        name
        for argument in direct
        if is_listed(argument, command.names)
        for name in argument.value.split(",")
    ]
    if command.does in ("task", "tasks"):
        names += [
            argument.value
            for argument in direct
            if not argument.option and not is_variable(argument.value)
        ]
        if not names and command.does == "tasks" and _is_among_operations(direct, folder):
            return None
        return _effect_of_tasks(names or command.default, command)
    if names and _effect_of_tasks(names, command) != "check":
        return None
    return _effect_of_options(direct, command)


def _is_among_operations(arguments: Sequence[Argument], folder: str) -> bool:
    """Return whether the call's folder, or a path in its options, is named for operations.

    A default task has no name, so only those paths say what it may do.
    """
    places = (folder, *(argument.value for argument in arguments if argument.option))
    return any(is_for_operations(place) and not _BUILD_FOLDER.match(place) for place in places)


def _effect_of_options(arguments: Sequence[Argument], command: KnownCommand) -> Effect | None:
    given = [argument for argument in arguments if argument.value != "false"]
    if any(is_listed(argument, command.writes) for argument in given):
        return "write"
    if command.does != "write":
        return "check"
    # Most programs treat what follows `--` as files, and not as options.
    effective = [argument for argument in given if command.forwards or not argument.forwarded]
    only_checks = any(is_listed(argument, command.checks) for argument in effective)
    return "check" if only_checks else "write"


def _effect_of_script(call: Invocation, folder: str) -> Effect | None:
    path = unquoted(call.program)
    folders, _, file = path.rpartition("/")
    if _leaves_repository(folder, path) or is_for_operations(f"{folder} {folders}"):
        return None
    if not all(_may_pass_to_task(argument, folder) for argument in call.arguments):
        return None
    name = file.rpartition(".")[0] or file
    # By the convention of Python's test runners, whatever follows `test_` names what is tested.
    if file.startswith("test_") and file.endswith(".py") and _TEST_FILE.search(folders):
        return None if names_action(name) else "check"
    if name == "run" and folders.endswith(("test", "tests")):
        return "check"
    return effect_of_name(name)


def _effect_of_tasks(names: Sequence[str], command: KnownCommand) -> Effect | None:
    effects = {_effect_of_task(name, command) for name in names if name not in command.beside}
    return effects.pop() if len(effects) == 1 else None


def _effect_of_task(name: str, command: KnownCommand) -> Effect | None:
    if command.projects:
        project, _, name = name.rpartition(":")
        if names_action(project):
            return None
    is_known_task = command.tasks and pattern_of(f"(?:{command.tasks})$").match(name)
    if is_known_task and not names_action(name) and "and" not in words_in(name):
        return "check"
    return effect_of_name(name)


def _split_runner_arguments(call: Invocation) -> tuple[Sequence[Argument], Sequence[Argument]]:
    """Return a task runner's own arguments, and those that it passes to a task's unseen script."""
    command = call.command
    if command.does not in ("task", "tasks"):
        return call.arguments, ()
    for_runner: list[Argument] = []
    for_task: list[Argument] = []
    task_is_named = bool(command.default) and command.does == "task"
    for argument in call.arguments:
        is_known = is_listed(argument, (*command.flags, *command.values))
        if argument.forwarded or (task_is_named and not is_known):
            for_task.append(argument)
        else:
            for_runner.append(argument)
        if command.does == "task" and not argument.option:
            task_is_named = True
    return for_runner, for_task


def is_harmless_argument(argument: Argument, command: KnownCommand, folder: str = "") -> bool:
    """Return whether the command, with this argument, still does only what it is known to do."""
    option, value = argument.option, argument.value
    runs_tasks = command.does in ("task", "tasks")
    if is_listed(argument, command.selects):
        return True
    if is_listed(argument, (*command.writes, *command.checks)):
        return not _leaves_repository(folder, value)
    if _leaves_repository(folder, value) or _is_refused(argument, command):
        return False
    if is_listed(argument, command.parts):
        return not names_live_system(value)
    if is_listed(argument, command.outputs):
        # Many builds empty the folder that they write to.
        return bool(_BUILD_FOLDER.match(value))
    if not option:
        if is_variable(value) and (runs_tasks or not _FILE.match(value)):
            # Only a task runner takes `video=false` for a variable. To other programs, it is the
            # value of an unknown option.
            if not runs_tasks and _SWITCH.match(value) and not names_live_system(value):
                return not argument_names_action(value)
            return _is_harmless_variable(value)
        # A task is judged by its name. Any other bare word may be the value of an unknown option.
        names_test = command.by_name or _FILE.match(value) or _TEST_METHOD.match(value)
        return runs_tasks or bool(names_test) or not argument_names_action(value)
    if runs_tasks and not is_listed(argument, (*command.flags, *command.values, *command.names)):
        return False
    judged_text = option if is_listed(argument, command.names) else f"{option}={value}"
    if not runs_tasks and _FILE.match(value) and "=" not in value:
        judged_text = option
    if is_listed(argument, command.flags) and not value:
        return bool(_OPTION.match(option))
    if names_live_system(f"{option} {value}") and option not in signs("build_kind"):
        return False
    return bool(_OPTION.match(option)) and not argument_names_action(judged_text)


def _is_refused(argument: Argument, command: KnownCommand) -> bool:
    option = argument.option
    if is_listed(argument, command.refuses) or (not option and argument.value in command.refuses):
        return True
    if is_listed(argument, (*command.flags, *command.values, *command.names)):
        return False
    # Programs accept `-ri` for `-r -i`, and `--in-pl` for `--in-place`.
    unwanted = (*command.refuses, *command.writes)
    if option.startswith("--"):
        return any(other.startswith(option) for other in unwanted)
    return any(f"-{letter}" in unwanted for letter in option[1:])


def _may_pass_to_task(argument: Argument, folder: str) -> bool:
    """Return whether an argument may be passed to a task.

    Nothing is known about a task's options, so only known words and the paths of tests may be.
    """
    option, value = argument.option, argument.value
    if _leaves_repository(folder, value):
        return False
    if not option and _TEST_METHOD.match(value):
        return True
    if option[:2] not in ("", "--"):
        return bool(_HARMLESS_LETTERS.match(option)) and not value
    is_test_path = _FILE.match(value.partition("::")[0].replace(" ", "_")) and (
        _TEST_FILE.search(value) or not (names_action(value) or names_live_system(value))
    )
    return is_known_argument(option) and bool(is_test_path or is_known_argument(value))


def is_harmless_setting(setting: Argument, folder: str = "") -> bool:
    if not setting.option and not _is_harmless_variable(setting.value):
        return False
    return not _leaves_repository(folder, setting.value)


def _is_harmless_variable(assignment: str) -> bool:
    """Return whether an assignment is known to be harmless.

    A variable can name a program to run or a database to use, or tell tests to rewrite files.
    """
    if names_action(assignment) or "force" in words_in(assignment.replace("FORCE_COLOR", "")):
        return False
    if names_live_system(assignment) and not assignment.startswith(signs("build_kind")):
        return False
    plain = _PLAIN_ASSIGNMENT.match(assignment)
    if plain and (plain[1] in signs("harmless_variable") or _COMMON_VARIABLE.match(plain[1])):
        return True
    if sign_pattern("harmless_assignment").match(assignment):
        return True
    switch = _SWITCH.match(assignment)
    return bool(switch and is_known_switch(switch[1]))


def _leaves_repository(folder: str, value: str) -> bool:
    """Return whether a value, read from `folder`, names something outside the repository."""
    path = value.partition("::")[0]
    climbs = posixpath.normpath(posixpath.join(folder, path.lstrip("/"))).split("/")[0] == ".."
    return climbs or folder.startswith(("/", "~")) or bool(_OUTSIDE.search(path))
