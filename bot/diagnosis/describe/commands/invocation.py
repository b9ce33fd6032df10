"""Parse a call into launchers, program, options and operands, using the tools' folders."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.parse.catalogue import KnownCommand, catalogue
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_patterns
from bot.diagnosis.steps.shell import unquoted

MAX_LAUNCHERS = 4
SCRIPT = KnownCommand("", (), "script")
"""This stands for any script of the repository that is run as a program."""
_VARIABLE = Pattern(r"[A-Za-z_]\w*=")
_PROGRAM = Pattern(
    r"(?:\./)?(?:(?:\.?v?env/|vendor/)?bin/|node_modules/\.bin/|node_modules/[\w-]+/bin/)?"
    r"([\w.+-]+)(?:@[\d.^~]+|@latest)?$"
)
_SCRIPT_FILE = Pattern(r"\.(?:(?:ba)?sh|py|[cm]?[jt]s|rb|pl|php|jl)$")


class Argument(NamedTuple):
    """An operand, or an option with its value."""

    words: tuple[str, ...]
    """The words as they are written, with their quotes."""
    option: str = ""
    value: str = ""
    """The value without quotes. An operand has a value and no option."""
    forwarded: bool = False
    """Whether the argument stands after `--`."""


class Invocation(NamedTuple):
    """One way to read a call as a known command."""

    command: KnownCommand
    launcher: tuple[str, ...]
    """All the words before the program, as they are written."""
    program: str
    """The program as it is written, with any folder or version."""
    subcommand: tuple[str, ...]
    arguments: tuple[Argument, ...]
    settings: tuple[Argument, ...]
    """The variables and options in `launcher`."""

    @property
    def name(self) -> str:
        return program_name(self.program)

    @property
    def operands(self) -> list[str]:
        return [argument.value for argument in self.arguments if not argument.option]

    @property
    def words(self) -> tuple[str, ...]:
        # Cargo takes its toolchain only before the subcommand.
        toolchain = [argument for argument in self.arguments if argument.option.startswith("+")]
        direct = [
            argument
            for argument in self.arguments
            if not argument.forwarded and argument not in toolchain
        ]
        forwarded = words_of([argument for argument in self.arguments if argument.forwarded])
        start = (*self.launcher, self.program, *words_of(toolchain), *self.subcommand)
        if forwarded:
            return (*start, *words_of(direct), "--", *forwarded)
        return (*start, *words_of(direct))


def words_of(arguments: Sequence[Argument]) -> tuple[str, ...]:
    return tuple(word for argument in arguments for word in argument.words)


def program_name(word: str) -> str:
    """Return a program's name without its version or its environment's folder.

    A program in any other folder is not the known one, so its name is empty.
    """
    path = unquoted(word)
    match = _PROGRAM.match(path.removesuffix(".js") if "node_modules/" in path else path)
    name: str = match[1] if match else ""
    if name[-1:].isdigit():
        for pattern in sign_patterns("versioned_program"):
            if versioned := pattern.match(name):
                return versioned.groupdict().get("name") or name
    return name


def is_variable(text: str) -> bool:
    return "=" in text and bool(_VARIABLE.match(text))


def is_listed(argument: Argument, options: Sequence[str]) -> bool:
    """Return whether an argument matches an entry of `options`.

    An entry is an option, or an option with `=` and a value. A `*` in it matches any text.
    """
    if not argument.option:
        return False
    option, with_value = argument.option, f"{argument.option}={argument.value}"
    for entry in options:
        if "*" in entry:
            if _matches_wildcard(with_value if "=" in entry else option, entry):
                return True
        elif entry in (option, with_value):
            return True
    return False


def _matches_wildcard(text: str, entry: str) -> bool:
    """Match the two forms in use, `-q*` and `-P=*release*`. This is much faster than `fnmatch`."""
    start, _, middle = entry.removesuffix("*").partition("*")
    return text.startswith(start) and middle in text.lower()


def invocations(words: Sequence[str]) -> Iterator[Invocation]:
    """Yield each way to read the call. `yarn jest` may run a program, or a task of that name."""
    return _read_invocations(tuple(words), 0, (), ())


def _read_invocations(
    words: tuple[str, ...],
    index: int,
    settings: tuple[Argument, ...],
    launchers: tuple[KnownCommand, ...],
) -> Iterator[Invocation]:
    while index < len(words) and is_variable(words[index]):
        settings += (Argument(words[index : index + 1], value=unquoted(words[index])),)
        index += 1
    if index == len(words) or len(launchers) > MAX_LAUNCHERS:
        return
    known = catalogue().commands.get(program_name(words[index]), ())
    for subcommand, command in known:
        if not (parsed := _read_subcommand(words, index + 1, subcommand, command)):
            continue
        early_options, end = parsed
        if command.does != "launch":
            arguments = (*early_options, *_read_arguments(words[end:], command))
            yield Invocation(command, words[:index], words[index], subcommand, arguments, settings)
            continue
        options, end = _read_known_options(words, end, command)
        if words[end : end + 1] == ("--",):
            end += 1
        yield from _read_invocations(
            words, end, (*settings, *early_options, *options), (*launchers, command)
        )
    if not known and _is_script(unquoted(words[index]), launchers):
        arguments = tuple(_read_arguments(words[index + 1 :], SCRIPT))
        yield Invocation(SCRIPT, words[:index], words[index], (), arguments, settings)


def _is_script(path: str, launchers: Sequence[KnownCommand]) -> bool:
    if not launchers:
        return "/" in path
    return not launchers[-1].fetches and (path.startswith("./") or bool(_SCRIPT_FILE.search(path)))


def _read_subcommand(
    words: tuple[str, ...], index: int, subcommand: Sequence[str], command: KnownCommand
) -> tuple[list[Argument], int] | None:
    """Return the options before the subcommand's last word, and the index after that word.

    Return None if the words at `index` are not this subcommand.
    """
    early_options: list[Argument] = []
    for wanted in subcommand:
        if words[index : index + 1] != (wanted,):
            options, index = _read_known_options(words, index, command, until=wanted)
            early_options += options
        if words[index : index + 1] != (wanted,):
            return None
        index += 1
    return early_options, index


def _read_known_options(
    words: tuple[str, ...], index: int, command: KnownCommand, until: str = ""
) -> tuple[list[Argument], int]:
    """Return the known options from `index` on, and the index after them.

    Reading stops at an unknown option, because the word after it may be its value.
    """
    options = []
    while index < len(words) and words[index] != until:
        argument = _read_argument(words, index, command)
        if not is_listed(argument, (*command.flags, *command.values)):
            break
        options.append(argument)
        index += len(argument.words)
    return options, index


def _read_arguments(words: tuple[str, ...], command: KnownCommand) -> Iterator[Argument]:
    index, forwarded = 0, False
    while index < len(words):
        if words[index] == "--" and not forwarded:
            index, forwarded = index + 1, True
            continue
        argument = _read_argument(words, index, command)
        yield argument._replace(forwarded=forwarded)
        index += len(argument.words)


def _read_argument(words: tuple[str, ...], index: int, command: KnownCommand) -> Argument:
    text, single_word = unquoted(words[index]), words[index : index + 1]
    value_options = (*command.values, *command.selects, *command.names, *command.outputs)
    if text in value_options and index + 1 < len(words) and not words[index + 1].startswith("--"):
        return Argument(words[index : index + 2], text, unquoted(words[index + 1]))
    is_option = text.startswith(("-", "+")) or is_listed(Argument(single_word, text), command.flags)
    if not is_option:
        return Argument(single_word, value=text)
    option, _, value = text.partition("=")
    is_known = option in (*value_options, *command.flags, *command.refuses)
    if not is_known and text[:2] in value_options:
        # This is a short option with its value attached, as in `-j4`.
        return Argument(single_word, text[:2], text[2:])
    return Argument(single_word, option, value)
