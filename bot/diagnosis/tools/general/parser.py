"""The help text that most programs print when they are called wrongly."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, block_end, reads
from bot.diagnosis.parse.spans import noise
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 300
_HEADING_WORDS = 4


@reads(r"^(?:ERROR: )?(?:[Uu]sage|USAGE)(?: of \S+)?:(?: |$)", calm=True)
def usage(lines: Lines, at: int) -> Iterator[Block]:
    """Its headings and what is indented under them describe errors, and report none."""

    def ends(line: Line) -> bool:
        if "error label" in wording_of(line.text) and not line.text.startswith(("-", "<")):
            return True
        is_heading = line.text.endswith(":") and line.text.count(" ") < _HEADING_WORDS
        return bool(line.text) and not is_heading and line.indent <= lines[at].indent

    end = block_end(lines, at + 1, ends, _MAX_LINES)
    # A usage line with nothing below it may be all that the program says.
    if sum(bool(line.text) for line in lines[at:end]) > 2:
        yield noise(lines, at + 1, end)
