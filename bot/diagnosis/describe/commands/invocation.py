"""A call read by the tools' folders: its launchers, its program, its options and its operands."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.parse.catalogue import KnownCommand, catalogue
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_patterns
from bot.diagnosis.steps.shell import unquoted

MAX_LAUNCHERS = 4
SCRIPT = KnownCommand("", (), "script")
"""Stands for a file of the repository that is run."""
_VARIABLE = Pattern(r"[A-Za-z_]\w*=")
_PROGRAM = Pattern(
    r"(?:\./)?(?:(?:\.?v?env/|vendor/)?bin/|node_modules/\.bin/|node_modules/[\w-]+/bin/)?"
    r"([\w.+-]+)(?:@[\d.^~]+|@latest)?$"
)
_SCRIPT_FILE = Pattern(r"\.(?:(?:ba)?sh|py|[cm]?[jt]s|rb|pl|php|jl)$")


class Argument(NamedTuple):
    """An operand, or an option with its value."""

    words: tuple[str, ...]
    """As written."""
    option: str = ""
    value: str = ""
    """Without quotes. An operand has only this."""
    forwarded: bool = False
    """It stands after `--`."""


class Invocation(NamedTuple):
    command: KnownCommand
    launcher: tuple[str, ...]
    """All that stands before the program, as written."""
    program: str
    """As written."""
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
        own = [x for x in self.arguments if not x.forwarded and x not in toolchain]
        forwarded = words_of([argument for argument in self.arguments if argument.forwarded])
        start = (*self.launcher, self.program, *words_of(toolchain), *self.subcommand)
        return (*start, *words_of(own), *(("--", *forwarded) if forwarded else ()))


def words_of(arguments: Sequence[Argument]) -> tuple[str, ...]:
    return tuple(word for argument in arguments for word in argument.words)


def program_name(word: str) -> str:
    """Without a version or an environment's folder. In any other folder it is another program."""
    path = unquoted(word)
    found = _PROGRAM.match(path.removesuffix(".js") if "node_modules/" in path else path)
    name: str = found[1] if found else ""
    if name[-1:].isdigit():
        for pattern in sign_patterns("versioned_program"):
            if versioned := pattern.match(name):
                return versioned.groupdict().get("name") or name
    return name


def is_variable(text: str) -> bool:
    return "=" in text and bool(_VARIABLE.match(text))


def is_listed(argument: Argument, options: Sequence[str]) -> bool:
    """An entry is an option, or an option with `=` and its value. In it, `*` is any text."""
    forms = (argument.option, f"{argument.option}={argument.value}")
    return bool(argument.option) and any(
        _fits(forms["=" in entry], entry) if "*" in entry else entry in forms for entry in options
    )


def _fits(text: str, entry: str) -> bool:
    """Much quicker than `fnmatch`, for the two forms in use: `-q*` and `-P=*release*`."""
    start, _, middle = entry.removesuffix("*").partition("*")
    return text.startswith(start) and middle in text.lower()


def invocations(words: Sequence[str]) -> Iterator[Invocation]:
    """Each way to read the call. `yarn jest` may run a program, or a task of that name."""
    return _readings(tuple(words), 0, (), ())


def _readings(
    words: tuple[str, ...],
    at: int,
    settings: tuple[Argument, ...],
    launchers: tuple[KnownCommand, ...],
) -> Iterator[Invocation]:
    while at < len(words) and is_variable(words[at]):
        settings += (Argument(words[at : at + 1], value=unquoted(words[at])),)
        at += 1
    if at == len(words) or len(launchers) > MAX_LAUNCHERS:
        return
    known = catalogue().commands.get(program_name(words[at]), ())
    for subcommand, command in known:
        if not (found := _past_subcommand(words, at + 1, subcommand, command)):
            continue
        early, end = found
        if command.does != "launch":
            arguments = (*early, *_arguments(words[end:], command))
            yield Invocation(command, words[:at], words[at], subcommand, arguments, settings)
            continue
        options, end = _known_options(words, end, command)
        end += words[end : end + 1] == ("--",)
        yield from _readings(words, end, (*settings, *early, *options), (*launchers, command))
    if not known and _is_script(unquoted(words[at]), launchers):
        arguments = tuple(_arguments(words[at + 1 :], SCRIPT))
        yield Invocation(SCRIPT, words[:at], words[at], (), arguments, settings)


def _is_script(path: str, launchers: Sequence[KnownCommand]) -> bool:
    if not launchers:
        return "/" in path
    return not launchers[-1].fetches and (path.startswith("./") or bool(_SCRIPT_FILE.search(path)))


def _past_subcommand(
    words: tuple[str, ...], at: int, subcommand: Sequence[str], command: KnownCommand
) -> tuple[list[Argument], int] | None:
    """The options before the subcommand's last word, and the position after it."""
    early: list[Argument] = []
    for wanted in subcommand:
        if words[at : at + 1] != (wanted,):
            options, at = _known_options(words, at, command, until=wanted)
            early += options
        if words[at : at + 1] != (wanted,):
            return None
        at += 1
    return early, at


def _known_options(
    words: tuple[str, ...], at: int, command: KnownCommand, until: str = ""
) -> tuple[list[Argument], int]:
    """Stops at an unknown option, because the word after it may be its value."""
    options = []
    while at < len(words) and words[at] != until:
        argument = _argument(words, at, command)
        if not is_listed(argument, (*command.flags, *command.values)):
            break
        options.append(argument)
        at += len(argument.words)
    return options, at


def _arguments(words: tuple[str, ...], command: KnownCommand) -> Iterator[Argument]:
    at, forwarded = 0, False
    while at < len(words):
        if words[at] == "--" and not forwarded:
            at, forwarded = at + 1, True
            continue
        argument = _argument(words, at, command)
        yield argument._replace(forwarded=forwarded)
        at += len(argument.words)


def _argument(words: tuple[str, ...], at: int, command: KnownCommand) -> Argument:
    text, alone = unquoted(words[at]), words[at : at + 1]
    valued = (*command.values, *command.selects, *command.names, *command.outputs)
    if text in valued and at + 1 < len(words) and not words[at + 1].startswith("--"):
        return Argument(words[at : at + 2], text, unquoted(words[at + 1]))
    if not text.startswith(("-", "+")) and not is_listed(Argument(alone, text), command.flags):
        return Argument(alone, value=text)
    option, _, value = text.partition("=")
    if option not in (*valued, *command.flags, *command.refuses) and text[:2] in valued:
        return Argument(alone, text[:2], text[2:])
    return Argument(alone, option, value)
