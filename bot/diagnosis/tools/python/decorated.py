"""Tracebacks as Rich draws them (Typer and many CLIs) and as IPython does (notebooks)."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import Raised, Said, exception_block

_RICH_FRAME = Pattern(r"^[│|] (\S+):(\d{1,9}) in (\S+)")
_IPYTHON_FRAME = Pattern(r"^(?:File (\S+):(\d{1,9})(?:, in ([\w.<>]+))?|Cell In ?\[\d+\], line \d)")
_HEADER = "Traceback (most recent call last)"


@reads(r"^[╭┌+][─-]+ Traceback \(most recent call last\) ")
def rich_traceback(lines: Lines, at: int) -> Iterator[Block]:
    box = block_end(lines, at + 1, lambda line: not line.text.startswith(("│", "|")))
    message = box + 1
    if not text_at(lines, message) or not lines[box].text.startswith(("╰", "└", "+")):
        return
    frames: list[Frame] = []
    for line in lines[at + 1 : box]:
        if found := _RICH_FRAME.match(line.text):
            frames.append(Frame(found[1], int(found[2]), found[3], [line]))
        elif frames and line.text[2:3] in ("❱", ">"):
            frames[-1] = frames[-1]._replace(lines=[*frames[-1].lines[:1], line])
    yield _block(lines[message], frames, range(at, message + 1), Role.ERROR)


@reads(r"^\w+ +Traceback \(most recent call last\)$")
def ipython_traceback(lines: Lines, at: int) -> Iterator[Block]:
    name = lines[at].text.partition(" ")[0]

    def ends(line: Line) -> bool:
        return line.text.partition(":")[0] == name or line.text.endswith(_HEADER)

    message = block_end(lines, at + 1, ends)
    if text_at(lines, message).partition(":")[0] != name:
        return
    frames: list[Frame] = []
    for line in lines[skip_blank(lines, at + 1) : message]:
        if found := _IPYTHON_FRAME.match(line.text):
            place = Frame(found[1], int(found[2]), found[3]) if found[1] else Frame("<cell>")
            frames.append(place._replace(lines=[line], library=not found[1]))
        elif frames and line.text.startswith("-") and "-> " in line.text[:8]:
            frames[-1] = frames[-1]._replace(lines=[*frames[-1].lines[:1], line])
    yield _block(lines[message], frames, range(at, message + 1), Role.FAILURE)


def _block(message: Line, frames: list[Frame], span: range, role: Role) -> Block:
    return exception_block([Raised([Said(message, message.text)], frames)], role, span)
