"""Elixir: ExUnit, exceptions, the compiler, Mix, Credo and Dialyxir."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import (
    argument,
    below,
    first,
    frame_of,
    past,
    places_in,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_FRAME = Pattern(
    r"(?:\((?P<app>\w+)[^)]*\) )?(?P<path>\S+\.(?:exs?|erl|h?eex)):(?P<line>\d{1,9}): "
    r"(?P<function>.+)"
)
_STACK = Pattern(
    r"(?:\(\w+[^)]*\) )?(?:\S+\.(?:exs?|erl|h?eex):\d+: |:\w+\.\S+\(|[\w.:]+/\d+$|expanding macro)"
)
_STANDARD = frozenset(
    ["elixir", "stdlib", "kernel", "erts", "mix", "ex_unit", "logger", "eex", "iex", "compiler"]
)


def _stack(lines: Lines) -> list[Frame]:
    return [
        frame_of(found, line)._replace(
            library=found["app"] in _STANDARD or found["path"].startswith("deps/")
        )
        for line in lines
        if (found := _FRAME.match(line.text))
    ]


_TEST = Pattern(
    r"\d+\) ((?:test|doctest|property|feature) .*\([\w.]+\)|[\w.]+: failure on setup_all)"
)
_TEST_PLACE = Pattern(r"(?P<path>\S+\.exs?):(?P<line>\d{1,9})$")
_TEST_STOP = Pattern(r"\d+\) |Finished in |stacktrace:$|\.+$")
_BARE = (
    "Assertion with ",
    "match (=) failed",
    "Doctest failed",
    "Expected truthy",
    "Expected false",
)
_CODE = Pattern(r"code: ")


@reads(r"^\d+\) (?:test |doctest |property |feature |\S+: failure on setup_all)")
def exunit(lines: Lines, at: int) -> Iterator[Block]:
    if not (test := _TEST.match(lines[at].text)):
        return
    place = _TEST_PLACE.match(text_at(lines, at + 1))
    stop = end = until(lines, at + 1, _TEST_STOP)
    if text_at(lines, stop) == "stacktrace:":
        end = past(lines, stop + 1, _STACK)
    said = without(lines[at + 1 : stop], _TEST_PLACE) or [lines[at]]
    raised = said[0].text.startswith("** (")
    code = first(said, _CODE) if said[0].text.startswith(_BARE) else None
    yield Block(
        Role.FAILURE,
        code or said[0],
        range(at, end),
        kind="test",
        tool="exunit",
        test=test[1],
        frames=[*_stack(lines[stop:end]), *([frame_of(place)] if place else [])],
        message=code.text.removeprefix("code:").strip() if code else None,
        identity=() if raised else texts(said),
        reproduce=("mix", "test", argument(place[0])) if place else (),
    )


_RAISED = Pattern(r"\*\* \((?P<name>[^)]+)\) (?:(?P<path>\S+\.\w+):(?P<line>\d{1,9}):)?")
_RAISED_STOP = Pattern(r"\*\* \(|(?:\(\w+[^)]*\) )?\S+\.(?:exs?|erl):\d+: ")
_COMPILER = ("CompileError", "SyntaxError", "TokenMissingError", "MismatchedDelimiterError")
_UNFORMATTED = Pattern(r"$|The following files|\* \S+$")
_LISTED_FILE = Pattern(r"^(?:\* )?(?P<path>\S+\.(?:exs?|heex))$")


@reads(r"^\*\* \([\w.]+(?: from [^)]*)?\) ")
def exception(lines: Lines, at: int) -> Iterator[Block]:
    if not (raised := _RAISED.match(lines[at].text)):
        return
    if "--check-formatted" in lines[at].text:
        end = past(lines, at + 1, _UNFORMATTED)
        files = places_in(lines[at : end + 1], _LISTED_FILE)
        yield Block(Role.FAILURE, lines[at], range(at, end), (), "lint", "mix", frames=files)
        return
    stack = until(lines, at + 1, _RAISED_STOP, 25)
    end = past(lines, stack, _STACK) if _FRAME.match(text_at(lines, stack)) else at + 1
    compiling = text_at(lines, at - 1).startswith("== Compilation error")
    # The logger prints a crashed process in the same form, below a line about that process.
    logged = any(
        word in text_at(lines, at - 1) for word in (" terminating", "an exception", "** (")
    )
    role = Role.ERROR if logged or raised["name"] == "Mix" else Role.FAILURE
    yield Block(
        Role.WRAPPER if "errors have been logged" in lines[at].text else role,
        lines[at],
        range(at - compiling, end),
        kind="compile" if compiling or raised["name"] in _COMPILER else "exception",
        tool="mix" if raised["name"] == "Mix" else "elixir",
        frames=[*([frame_of(raised)] if raised["path"] else []), *_stack(lines[at + 1 : end])],
    )


_SNIPPET_PLACE = Pattern(r"(?:└─ (?:\(.*\) )?)?(?P<path>\S+\.(?:exs?|heex)):(?P<line>\d{1,9})")


@reads(r"^(?:└─ (?:\(.*\) )?)?\S+\.(?:exs?|heex):\d+(?::\d+)?(?:: \S+(?: \(module\))?)?$")
def compiler(lines: Lines, at: int) -> Iterator[Block]:
    """A diagnostic names its place last, below the message and any snippet."""
    place = _SNIPPET_PLACE.match(lines[at].text)
    for start in range(at - 1, max(at - 12, -1), -1):
        text = lines[start].text
        if place and text.startswith(("error: ", "warning: ")):
            role = Role.FAILURE if text[0] == "e" else Role.WARNING
            span = range(start, at + 1)
            yield Block(role, lines[start], span, (), "compile", "elixir", frames=[frame_of(place)])
        if text.startswith(("error: ", "warning: ", "└─")) or ".ex" in text:
            return


@reads(r"^Compilation failed due to warnings while")
def warnings_as_errors(lines: Lines, at: int) -> Iterator[Block]:
    said = find_back(lines, at, lambda line: line.text.startswith(("warning: ", "Compil")), 30)
    if said is not None and lines[said].text.startswith("warning: "):
        frames = places_in(lines[said:at], _SNIPPET_PLACE)
        span = range(said, at + 1)
        yield Block(Role.FAILURE, lines[said], span, (), "compile", "elixir", frames=frames)


_CREDO = Pattern(r"┃ \[[A-Z]\] \S (.+)")
_CREDO_PLACE = Pattern(r"^┃ +(?P<path>\S+\.exs?):(?P<line>\d{1,9})")
_CREDO_MORE = Pattern(r"┃ +[^\[ ]")


@reads(r"^┃ \[[A-Z]\] ")
def credo(lines: Lines, at: int) -> Iterator[Block]:
    if found := _CREDO.match(lines[at].text):
        end = past(lines, at + 1, _CREDO_MORE, 5)
        frames = places_in(lines[at:end], _CREDO_PLACE)
        span = range(at, end)
        yield Block(Role.FAILURE, lines[at], span, (), "lint", "credo", None, frames, found[1])


_DIALYXIR = Pattern(r"(?P<path>\S+?):(?P<line>\d{1,9}):")
_DIALYXIR_STOP = Pattern(r"_{20}|\S+\.ex:\d+:|done \(")


@reads(r"^\S+\.ex:\d+:(?:\d+:)?[a-z_]+$")
def dialyxir(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _DIALYXIR_STOP, 60)
    if (place := _DIALYXIR.match(lines[at].text)) and end > at + 1:
        frames = [frame_of(place)]
        yield Block(
            Role.FAILURE,
            below(lines, at, end),
            range(at, end),
            (),
            "lint",
            "dialyzer",
            None,
            frames,
        )


FORMATS = (exunit, exception, compiler, warnings_as_errors, credo, dialyxir)
