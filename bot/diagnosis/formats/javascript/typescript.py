"""Type checkers: tsc and the tools that relay it, Deno, Flow and svelte-check."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.javascript.frames import SOURCE_FILE, frame_in, is_source_row
from bot.diagnosis.formats.spans import filled, number, skip_blank, text_at
from bot.diagnosis.patterns import Pattern

_TSC = Pattern(
    r"^(?:(?:Error: |ERROR in |ERROR: )?((?:[A-Za-z]:)?[^\s:][^:]*?)"
    r"(?:\((\d{1,9}),\d+\):|:(\d{1,9}):\d+ -) )?(error (?:TS|NG|ts\()-?\d+\)?: .*)"
)
_TS_NODE = Pattern(r"^(\S+\.tsx?) \((\d{1,9}),\d+\): (.*)")
_ELABORATES = Pattern(
    r"^(?:Types? (?:of |')|Property '|Argument of type |Overload \d+ of |The (?:types?|last|file) "
    r"|'.*' (?:could be|is assignable)|Target |Source |Index signature|Call signature)"
)
_ABOVE_MESSAGE = Pattern(r"^(?:\./)?((?:[A-Za-z]:)?[^\s:]+):(\d{1,9}):\d+$")
_FLOW = Pattern(r"^Error [-┈]+ (\S+):(\d{1,9}):\d+$")
_SHOWN_ELABORATIONS = 5


def _type_error(headline: Line, span: range, shown: Lines, tool: str, *frames: Frame) -> Block:
    return Block(Role.FAILURE, headline, span, shown, "compile", tool, frames=frames)


@reads(r"(?:^|: | - )error (?:TS|NG|ts\()-?\d+\)?: |^\S+\.tsx? \(\d+,\d+\): .*")
def tsc(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    if found := _TSC.match(line.text):
        path, row, message = found[1], found[2] or found[3], found[4]
    elif found := _TS_NODE.match(line.text):
        path, row, message = found.groups()
    else:
        return
    below = block_end(lines, at + 1, lambda later: not _elaborates(later, line), 60)
    end = _source_end(lines, below)
    shown = [*lines[at:below][: 1 + _SHOWN_ELABORATIONS], *filled(lines, below, end)[:2]]
    frames = [Frame(path, number(row))] if path else []
    block = _type_error(line, range(at, end), shown, "tsc", *frames)
    yield block._replace(message=message, kind="compile" if path else "config")


def _elaborates(line: Line, error: Line) -> bool:
    if not line.text or "error TS" in line.text:
        return False
    return line.indent > error.indent or bool(_ELABORATES.match(line.text))


def _source_end(lines: Lines, at: int) -> int:
    """With `--pretty`, numbered rows of source follow, each over a row of tildes."""
    row = skip_blank(lines, at, 2)
    while text_at(lines, row)[:1].isdigit() and _is_underline(text_at(lines, row + 1)):
        row = at = row + 2
    return at


def _is_underline(text: str) -> bool:
    return bool(text) and not text.strip("~")


@reads(r"^(?:error: )?TS\d+ \[ERROR\]: ")
def deno_check(lines: Lines, at: int) -> Iterator[Block]:
    last = block_end(lines, at + 1, lambda line: not line.text or line.text.startswith("at "), 30)
    frame = frame_in(lines[last]) if last < len(lines) else None
    end = last + bool(frame)
    yield _type_error(lines[at], range(at, end), (), "deno", *([frame] if frame else []))


@reads(r"^Error [-┈]+ \S+:\d+:\d+$")
def flow(lines: Lines, at: int) -> Iterator[Block]:
    found = _FLOW.match(lines[at].text)
    message = skip_blank(lines, at + 1)
    if found and message < len(lines):
        last = block_end(lines, message, lambda n: n.text.startswith(("Error -", "Found ")), 60)
        shown = filled(lines, at, last)[:8]
        frame = Frame(found[1], int(found[2]))
        yield _type_error(lines[message], range(at, last), shown, "flow", frame)


@reads(rf"^\S+{SOURCE_FILE}:\d+:\d+$")
def place_above_message(lines: Lines, at: int) -> Iterator[Block]:
    """Next.js and svelte-check give the place a line of its own."""
    found = _ABOVE_MESSAGE.match(lines[at].text)
    message = text_at(lines, at + 1)
    if not found or not message.startswith(("Type error: ", "Error: ", "Warn: ")):
        return
    below = block_end(lines, at + 2, lambda line: not _elaborates(line, lines[at + 1]), 60)
    rows = skip_blank(lines, below, 2)
    last = block_end(lines, rows, lambda line: not is_source_row(line.text), 20)
    pointed = [line for line in lines[rows:last] if line.text[0] in ">|"]
    shown = [*lines[at:below][: 2 + _SHOWN_ELABORATIONS], *pointed]
    tool = "next" if message.startswith("Type") else "svelte-check"
    span = range(at, last if last > rows else below)
    block = _type_error(lines[at + 1], span, shown, tool, Frame(found[1], int(found[2])))
    yield block._replace(role=Role.WARNING) if message.startswith("Warn") else block


FORMATS = (tsc, deno_check, flow, place_above_message)
