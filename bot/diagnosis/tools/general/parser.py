"""The help text that most programs print when they are called wrongly."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, block_end, reads
from bot.diagnosis.parse.spans import noise_block
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.read.lines import Line, Lines

_MAX_LINES = 300
_HEADING_WORDS = 4


@reads(r"^(?:ERROR: )?(?:[Uu]sage|USAGE)(?: of \S+)?:(?: |$)", calm=True)
def usage(lines: Lines, index: int) -> Iterator[Block]:
    """Mark help text as noise. Its headings and indented lines may mention errors but are none."""

    def ends(line: Line) -> bool:
        if "error label" in wording_of(line.text) and not line.text.startswith(("-", "<")):
            return True
        is_heading = line.text.endswith(":") and line.text.count(" ") < _HEADING_WORDS
        return bool(line.text) and not is_heading and line.indent <= lines[index].indent

    end = block_end(lines, index + 1, ends, _MAX_LINES)
    # A usage line with nothing below it may be all that the program says.
    if sum(bool(line.text) for line in lines[index:end]) > 2:
        yield noise_block(lines, index + 1, end)
