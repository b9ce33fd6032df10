"""Tracebacks as Rich draws them (Typer and many CLIs) and as IPython does (notebooks)."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import ExceptionLine, RaisedException, exception_block

_RICH_FRAME = Pattern(r"^[│|] (\S+):(\d{1,9}) in (\S+)")
_IPYTHON_FRAME = Pattern(r"^(?:File (\S+):(\d{1,9})(?:, in ([\w.<>]+))?|Cell In ?\[\d+\], line \d)")
_HEADER = "Traceback (most recent call last)"


@reads(r"^[╭┌+][─-]+ Traceback \(most recent call last\) ")
def rich_traceback(lines: Lines, index: int) -> Iterator[Block]:
    box_end = block_end(lines, index + 1, lambda line: not line.text.startswith(("│", "|")))
    message = box_end + 1
    if not text_at(lines, message) or not lines[box_end].text.startswith(("╰", "└", "+")):
        return
    frames: list[Frame] = []
    for line in lines[index + 1 : box_end]:
        if match := _RICH_FRAME.match(line.text):
            frames.append(Frame(match[1], int(match[2]), match[3], [line]))
        elif frames and line.text[2:3] in ("❱", ">"):
            frames[-1] = frames[-1]._replace(lines=[*frames[-1].lines[:1], line])
    yield _traceback_block(lines[message], frames, range(index, message + 1), Role.ERROR)


@reads(r"^\w+ +Traceback \(most recent call last\)$")
def ipython_traceback(lines: Lines, index: int) -> Iterator[Block]:
    name = lines[index].text.partition(" ")[0]

    def ends(line: Line) -> bool:
        return line.text.partition(":")[0] == name or line.text.endswith(_HEADER)

    message = block_end(lines, index + 1, ends)
    if text_at(lines, message).partition(":")[0] != name:
        return
    frames: list[Frame] = []
    for line in lines[skip_blank(lines, index + 1) : message]:
        if match := _IPYTHON_FRAME.match(line.text):
            place = Frame(match[1], int(match[2]), match[3]) if match[1] else Frame("<cell>")
            frames.append(place._replace(lines=[line], library=not match[1]))
        elif frames and line.text.startswith("-") and "-> " in line.text[:8]:
            frames[-1] = frames[-1]._replace(lines=[*frames[-1].lines[:1], line])
    yield _traceback_block(lines[message], frames, range(index, message + 1), Role.FAILURE)


def _traceback_block(message: Line, frames: list[Frame], span: range, role: Role) -> Block:
    return exception_block(
        [RaisedException([ExceptionLine(message, message.text)], frames)], role, span
    )
