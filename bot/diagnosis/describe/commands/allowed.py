"""Which commands may be offered: `reproduce` only builds, checks or tests, `fix` only rewrites.

A command is judged by its text alone, so one that was stored can be judged again.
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
    acts,
    argument_acts,
    effect_of_name,
    is_distant,
    is_for_operations,
    is_known_argument,
    is_known_switch,
    words_in,
)
from bot.diagnosis.parse.catalogue import Effect, KnownCommand
from bot.diagnosis.patterns import Pattern, pattern_of
from bot.diagnosis.signs import sign_pattern, signs
from bot.diagnosis.steps.shell import is_literal, tokens_in, unquoted

MAX_COMMAND_CHARS = 500
_REMEMBERED = 4096
_OPTION = Pattern(r"[-+]*\w[\w.:/-]*$")
_OUTSIDE = Pattern(r"(?:^|[=,])(?:/[^/]|/$|~|[A-Za-z]:[/\\])|://|^@[^/]*$")
"""A path from the root or the home folder, an address, or a file with more arguments."""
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


@lru_cache(_REMEMBERED)
def may_reproduce(command: str) -> bool:
    """Whether this is one call that is known to build, check or test, perhaps after a `cd`."""
    return list(_effects(command)) == ["check"]


@lru_cache(_REMEMBERED)
def may_fix(command: str) -> bool:
    """Whether each of its calls is a known formatter or generator."""
    return set(_effects(command)) == {"write"}


def _effects(command: str) -> Iterator[Effect | None]:
    fits = command.isprintable() and len(command) <= MAX_COMMAND_CHARS
    tokens = tokens_in(command) if fits else []
    folder = ""
    parts = [list(words) for joins, words in groupby(tokens, "&&".__eq__) if not joins]
    # Nothing may stand between the calls but `&&`, and the last of them must do the work.
    if not parts or " && ".join(map(" ".join, parts)) != command or parts[-1][0] == "cd":
        yield None
    for words in parts:
        if words[0] == "cd" and len(words) == 2 and is_literal(words[1]) and words[1][0] != "-":
            folder = posixpath.join(folder, unquoted(words[1]))
        else:
            yield None if _leaves(folder, "") else effect_of(words, folder)


def effect_of(words: Sequence[str], folder: str = "") -> Effect | None:
    """What a call does, or None if that is not known to be harmless."""
    if not all(map(is_literal, words)):
        return None
    readings = list(invocations(words))
    # `yarn prettier --check` is judged as the program, and not as a task of that name.
    programs = [found for found in readings if found.command.does != "task"]
    return next(filter(None, (_effect(found, folder) for found in programs or readings)), None)


def _effect(call: Invocation, folder: str) -> Effect | None:
    command = call.command
    if not all(is_harmless_setting(setting, folder) for setting in call.settings):
        return None
    if command.does == "script":
        return _effect_of_script(call, folder)
    own, passed = _split_passed(call)
    if not all(_may_pass(argument, folder) for argument in passed):
        return None
    if not all(is_harmless(argument, command, folder) for argument in own):
        return None
    names = [name for x in own if is_listed(x, command.names) for name in x.value.split(",")]
    if command.does in ("task", "tasks"):
        names += [x.value for x in own if not x.option and not is_variable(x.value)]
        if not names and command.does == "tasks" and _is_among_operations(own, folder):
            return None
        return _effect_of_tasks(names or command.default, command)
    if names and _effect_of_tasks(names, command) != "check":
        return None
    return _effect_of_options(own, command)


def _is_among_operations(arguments: Sequence[Argument], folder: str) -> bool:
    """A default task has no name, so only its folder and its file say what it may do."""
    places = (folder, *(argument.value for argument in arguments if argument.option))
    return any(is_for_operations(place) and not _BUILD_FOLDER.match(place) for place in places)


def _effect_of_options(arguments: Sequence[Argument], command: KnownCommand) -> Effect | None:
    given = [argument for argument in arguments if argument.value != "false"]
    if any(is_listed(argument, command.writes) for argument in given):
        return "write"
    # Most programs take what follows `--` for files.
    heard = [argument for argument in given if command.forwards or not argument.forwarded]
    if command.does == "write" and not any(is_listed(x, command.checks) for x in heard):
        return "write"
    return "check"


def _effect_of_script(call: Invocation, folder: str) -> Effect | None:
    path = unquoted(call.program)
    folders, _, file = path.rpartition("/")
    if _leaves(folder, path) or is_for_operations(f"{folder} {folders}"):
        return None
    if not all(_may_pass(argument, folder) for argument in call.arguments):
        return None
    name = file.rpartition(".")[0] or file
    # The convention of Python's test runners: all that follows `test_` is what is tested.
    if file.startswith("test_") and file.endswith(".py") and _TEST_FILE.search(folders):
        return None if acts(name) else "check"
    return (
        "check" if name == "run" and folders.endswith(("test", "tests")) else effect_of_name(name)
    )


def _effect_of_tasks(names: Sequence[str], command: KnownCommand) -> Effect | None:
    effects = {_effect_of_task(name, command) for name in names if name not in command.beside}
    return effects.pop() if len(effects) == 1 else None


def _effect_of_task(name: str, command: KnownCommand) -> Effect | None:
    if command.projects:
        project, _, name = name.rpartition(":")
        if acts(project):
            return None
    is_own = command.tasks and pattern_of(f"(?:{command.tasks})$").match(name)
    if is_own and not acts(name) and "and" not in words_in(name):
        return "check"
    return effect_of_name(name)


def _split_passed(call: Invocation) -> tuple[Sequence[Argument], Sequence[Argument]]:
    """A task runner's own arguments, and those that it passes to a task that cannot be seen."""
    command = call.command
    if command.does not in ("task", "tasks"):
        return call.arguments, ()
    own, passed = list[Argument](), list[Argument]()
    named = bool(command.default) and command.does == "task"
    for argument in call.arguments:
        known = is_listed(argument, (*command.flags, *command.values))
        (passed if argument.forwarded or (named and not known) else own).append(argument)
        named = named or (command.does == "task" and not argument.option)
    return own, passed


def is_harmless(argument: Argument, command: KnownCommand, folder: str = "") -> bool:
    """Whether an argument leaves the command what its tool's folder says that it is."""
    option, value = argument.option, argument.value
    runs_tasks = command.does in ("task", "tasks")
    if is_listed(argument, command.selects):
        return True
    if is_listed(argument, (*command.writes, *command.checks)):
        return not _leaves(folder, value)
    if _leaves(folder, value) or _is_refused(argument, command):
        return False
    if is_listed(argument, command.parts):
        return not is_distant(value)
    if is_listed(argument, command.outputs):
        # Many builds empty the folder that they write to.
        return bool(_BUILD_FOLDER.match(value))
    if not option:
        if is_variable(value) and (runs_tasks or not _FILE.match(value)):
            # To any but a task runner, `video=false` is the value of an unknown option.
            is_value = not runs_tasks and _SWITCH.match(value) and not is_distant(value)
            return not argument_acts(value) if is_value else _is_harmless_variable(value)
        # A task is judged by its name. Any other bare word may be the value of an unknown option.
        names_test = command.by_name or _FILE.match(value) or _TEST_METHOD.match(value)
        return runs_tasks or bool(names_test) or not argument_acts(value)
    if runs_tasks and not is_listed(argument, (*command.flags, *command.values, *command.names)):
        return False
    said = option if is_listed(argument, command.names) else f"{option}={value}"
    if not runs_tasks and _FILE.match(value) and "=" not in value:
        said = option
    if is_listed(argument, command.flags) and not value:
        return bool(_OPTION.match(option))
    reaches_out = is_distant(f"{option} {value}") and option not in signs("build_kind")
    return bool(_OPTION.match(option)) and not (argument_acts(said) or reaches_out)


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


def _may_pass(argument: Argument, folder: str) -> bool:
    """Nothing is known of a task's options, so only known words and tests' paths may be passed."""
    option, value = argument.option, argument.value
    if _leaves(folder, value):
        return False
    if not option and _TEST_METHOD.match(value):
        return True
    if option[:2] not in ("", "--"):
        return bool(_HARMLESS_LETTERS.match(option)) and not value
    is_tests_path = _FILE.match(value.partition("::")[0].replace(" ", "_")) and (
        _TEST_FILE.search(value) or not (acts(value) or is_distant(value))
    )
    return is_known_argument(option) and bool(is_tests_path or is_known_argument(value))


def is_harmless_setting(setting: Argument, folder: str = "") -> bool:
    if not setting.option:
        return _is_harmless_variable(setting.value) and not _leaves(folder, setting.value)
    return not _leaves(folder, setting.value)


def _is_harmless_variable(assignment: str) -> bool:
    """A variable can name a program to run or a database to use, or tell tests to rewrite files."""
    is_risky = acts(assignment) or "force" in words_in(assignment.replace("FORCE_COLOR", ""))
    if is_risky or (is_distant(assignment) and not assignment.startswith(signs("build_kind"))):
        return False
    plain = _PLAIN_ASSIGNMENT.match(assignment)
    if plain and (plain[1] in signs("harmless_variable") or _COMMON_VARIABLE.match(plain[1])):
        return True
    if sign_pattern("harmless_assignment").match(assignment):
        return True
    switch = _SWITCH.match(assignment)
    return bool(switch and is_known_switch(switch[1]))


def _leaves(folder: str, value: str) -> bool:
    """Whether a value names something outside the repository."""
    path = value.partition("::")[0]
    climbs = posixpath.normpath(posixpath.join(folder, path.lstrip("/"))).split("/")[0] == ".."
    return climbs or folder.startswith(("/", "~")) or bool(_OUTSIDE.search(path))
