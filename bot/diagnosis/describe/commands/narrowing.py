"""A tool's command for one test or file, with the options that the step gave that tool."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.describe.commands.allowed import is_harmless, is_harmless_setting
from bot.diagnosis.describe.commands.invocation import (
    Argument,
    Invocation,
    invocations,
    is_listed,
    words_of,
)
from bot.diagnosis.patterns import pattern_of
from bot.diagnosis.signs import any_pattern, signs
from bot.diagnosis.steps.shell import Call, is_literal

MAX_LAUNCHER_WORDS = 20


def is_same_tool(given: Invocation, wanted: Invocation) -> bool:
    return given.command is wanted.command and (
        given.subcommand[:1] == wanted.subcommand[:1] or not given.subcommand
    )


def covers(operand: str, wanted: Invocation) -> bool:
    """Whether an operand is the wanted command's file, or a folder or a pattern that holds it."""
    folder = operand.partition("*")[0].removesuffix("...").removeprefix("./").rstrip("/")
    paths = (path.removeprefix("./").partition("::")[0] for path in wanted.operands)
    return folder in ("", ".") or any(f"{path}/".startswith(f"{folder}/") for path in paths)


def behind_unread_launcher(tool: Invocation, calls: Sequence[Call]) -> list[Call]:
    """The tool's part of a step's only call, whose launcher cannot be offered: `sudo pytest -x`."""
    words = calls[0].words if len(calls) == 1 else ()
    launcher = pattern_of(f"{any_pattern(signs('launcher'))}$")
    if words.count(tool.name) != 1 or not launcher.match(words[0]):
        return []
    at = words.index(tool.name)
    # In `sudo make mypy -k` the name is a task's, and the options are not the tool's.
    if at > MAX_LAUNCHER_WORDS or any(any(invocations(words[start:])) for start in range(at)):
        return []
    return [calls[0]._replace(words=words[at:])]


def without_folder(call: Invocation, folder: str) -> Invocation:
    """Without the option that leads to the folder which the narrowed command runs in."""
    others = (x for x in call.arguments if not folder or x.value.removeprefix("./") != folder)
    return call._replace(arguments=tuple(others))


def narrowed(wanted: Invocation, calls: Sequence[Invocation], *, guarded: bool) -> Invocation:
    """Of several calls, only the options that all of them have are kept."""
    command = wanted.command
    choices = [list(_kept(call, wanted)) for call in calls] or [[]]
    kept = [argument for argument in choices[0] if all(argument in other for other in choices)]
    arguments = [argument for call in calls for argument in call.arguments]
    in_doubt = len(calls) != 1 or any(
        is_listed(argument, command.writes) or not all(map(is_literal, argument.words))
        for argument in arguments
    )
    if command.guard and (guarded or in_doubt) and all(x.option != command.guard for x in kept):
        kept.insert(0, Argument((command.guard,), command.guard))
    known = (*command.flags, *command.values)
    last = [x for x in kept if command.unknown_last and not is_listed(x, known)]
    first = [argument for argument in kept if argument not in last]
    return wanted._replace(arguments=(*first, *wanted.arguments, *last))


def with_variables(command: Invocation, given: Invocation) -> Invocation:
    """With those of the given call's variables that are known to be harmless."""
    variables = (x for x in given.settings if not x.option and is_literal(x.words[0]))
    kept = [variable for variable in variables if is_harmless_setting(variable)]
    return command._replace(launcher=(*words_of(kept), *command.launcher))


def _kept(call: Invocation, wanted: Invocation) -> Iterator[Argument]:
    """All but what chooses other tests or files, writes, or only shapes the report."""
    command = wanted.command
    unwanted = (*command.selects, *command.drops, *command.writes)
    # A property such as `-Dtest=…` replaces only the property of its own name.
    replaced = {_key(argument) for argument in wanted.arguments if argument.option}
    for group in _with_likely_values(call, wanted):
        first = group[0]
        if not first.option and (first.forwarded or not command.by_name):
            continue
        if is_listed(first, unwanted) or _key(first) in replaced:
            continue
        if all(is_harmless(x, command) and all(map(is_literal, x.words)) for x in group):
            yield first._replace(words=words_of(group))


def _key(argument: Argument) -> tuple[str, str]:
    name, is_property, _ = argument.value.partition("=")
    return argument.option, name if is_property else ""


def _with_likely_values(call: Invocation, wanted: Invocation) -> Iterator[list[Argument]]:
    """The word after an unknown option is its value, unless it is like the wanted file."""
    command, group = call.command, list[Argument]()
    takes_value = False
    for argument in call.arguments:
        if takes_value and not argument.option and not _is_like_file(argument.value, wanted):
            group.append(argument)
        else:
            yield from [group] if group else []
            group = [argument]
        flags = (*command.flags, *command.checks, *command.writes, "--no-*")
        takes_value = bool(argument.option) and not (argument.value or is_listed(argument, flags))
    yield from [group] if group else []


def _is_like_file(word: str, wanted: Invocation) -> bool:
    top, suffix = word.removeprefix("./").partition("/")[0], word.rpartition(".")[2]
    paths = [path.partition("::")[0] for path in wanted.operands]
    related = any(path.startswith(f"{top}/") or path.endswith(f".{suffix}") for path in paths)
    return related or covers(word, wanted) or word in ("<", ">", "&>")
