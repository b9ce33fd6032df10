"""Narrow a tool's command to one test or file, keeping the options that the step gave the tool."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.describe.commands.allowed import is_harmless_argument, is_harmless_setting
from bot.diagnosis.describe.commands.invocation import (
    Argument,
    Invocation,
    invocations,
    is_listed,
    words_of,
)
from bot.diagnosis.patterns import pattern_of
from bot.diagnosis.signs import any_pattern, signs
from bot.diagnosis.steps.shell import ShellCall, is_literal

MAX_LAUNCHER_WORDS = 20


def is_same_tool(given: Invocation, wanted: Invocation) -> bool:
    return given.command is wanted.command and (
        given.subcommand[:1] == wanted.subcommand[:1] or not given.subcommand
    )


def covers(operand: str, wanted: Invocation) -> bool:
    """Return whether an operand is the wanted file, or a folder or a pattern that includes it."""
    folder = operand.partition("*")[0].removesuffix("...").removeprefix("./").rstrip("/")
    paths = (path.removeprefix("./").partition("::")[0] for path in wanted.operands)
    return folder in ("", ".") or any(f"{path}/".startswith(f"{folder}/") for path in paths)


def behind_unread_launcher(tool: Invocation, calls: Sequence[ShellCall]) -> list[ShellCall]:
    """Return the tool's part of a step's only call, if its launcher cannot be offered.

    For `sudo pytest -x`, that is `pytest -x`.
    """
    words = calls[0].words if len(calls) == 1 else ()
    launcher = pattern_of(f"{any_pattern(signs('launcher'))}$")
    if words.count(tool.name) != 1 or not launcher.match(words[0]):
        return []
    index = words.index(tool.name)
    if index > MAX_LAUNCHER_WORDS:
        return []
    # In `sudo make mypy -k`, the name is that of a task, and the options are not the tool's.
    if any(any(invocations(words[start:])) for start in range(index)):
        return []
    return [calls[0]._replace(words=words[index:])]


def without_folder(call: Invocation, folder: str) -> Invocation:
    """Return the call without the argument that names `folder`, in which it is going to run."""
    others = (
        argument
        for argument in call.arguments
        if not folder or argument.value.removeprefix("./") != folder
    )
    return call._replace(arguments=tuple(others))


def narrowed(wanted: Invocation, calls: Sequence[Invocation], *, guarded: bool) -> Invocation:
    """Return `wanted` with the options that all of `calls` share.

    The tool's guard option, which keeps it from writing files, is added if `guarded` is set or if
    the calls leave doubt.
    """
    command = wanted.command
    per_call = [list(_kept_arguments(call, wanted)) for call in calls] or [[]]
    kept = [argument for argument in per_call[0] if all(argument in other for other in per_call)]
    arguments = [argument for call in calls for argument in call.arguments]
    in_doubt = len(calls) != 1 or any(
        is_listed(argument, command.writes) or not all(map(is_literal, argument.words))
        for argument in arguments
    )
    needs_guard = command.guard and (guarded or in_doubt)
    if needs_guard and all(argument.option != command.guard for argument in kept):
        kept.insert(0, Argument((command.guard,), command.guard))
    known = (*command.flags, *command.values)
    last = [
        argument for argument in kept if command.unknown_last and not is_listed(argument, known)
    ]
    first = [argument for argument in kept if argument not in last]
    return wanted._replace(arguments=(*first, *wanted.arguments, *last))


def with_variables(command: Invocation, given: Invocation) -> Invocation:
    """Return the command with those variables of `given` that are known to be harmless."""
    variables = (
        setting for setting in given.settings if not setting.option and is_literal(setting.words[0])
    )
    kept = [variable for variable in variables if is_harmless_setting(variable)]
    return command._replace(launcher=(*words_of(kept), *command.launcher))


def _kept_arguments(call: Invocation, wanted: Invocation) -> Iterator[Argument]:
    """Yield the arguments, except those that select tests or files, write, or format the report."""
    command = wanted.command
    unwanted = (*command.selects, *command.drops, *command.writes)
    # A property such as `-Dtest=…` replaces only the property of its own name.
    replaced = {_option_key(argument) for argument in wanted.arguments if argument.option}
    for group in _with_likely_values(call, wanted):
        first = group[0]
        if not first.option and (first.forwarded or not command.by_name):
            continue
        if is_listed(first, unwanted) or _option_key(first) in replaced:
            continue
        if all(
            is_harmless_argument(argument, command) and all(map(is_literal, argument.words))
            for argument in group
        ):
            yield first._replace(words=words_of(group))


def _option_key(argument: Argument) -> tuple[str, str]:
    name, is_property, _ = argument.value.partition("=")
    return argument.option, name if is_property else ""


def _with_likely_values(call: Invocation, wanted: Invocation) -> Iterator[list[Argument]]:
    """Yield the call's arguments in groups, with each unknown option and its likely value together.

    The word after an unknown option is taken for its value, unless it resembles the wanted file.
    """
    command = call.command
    flags = (*command.flags, *command.checks, *command.writes, "--no-*")
    group: list[Argument] = []
    takes_value = False
    for argument in call.arguments:
        if takes_value and not argument.option and not _is_like_file(argument.value, wanted):
            group.append(argument)
        else:
            if group:
                yield group
            group = [argument]
        takes_value = bool(argument.option) and not (argument.value or is_listed(argument, flags))
    if group:
        yield group


def _is_like_file(word: str, wanted: Invocation) -> bool:
    top, suffix = word.removeprefix("./").partition("/")[0], word.rpartition(".")[2]
    paths = [path.partition("::")[0] for path in wanted.operands]
    related = any(path.startswith(f"{top}/") or path.endswith(f".{suffix}") for path in paths)
    return related or covers(word, wanted) or word in ("<", ">", "&>")
