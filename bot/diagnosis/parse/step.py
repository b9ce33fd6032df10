"""A step's output, cut into blocks."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block
from bot.diagnosis.parse.catalogue import Catalogue
from bot.diagnosis.parse.parsing import Parsing
from bot.diagnosis.parse.streams import streams_of
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.steps.step import Step

LATE_LINES = 200
"""So many lines at a step's end are read however many errors came before."""


class ParsedStream(NamedTuple):
    """The output of one process, package or container."""

    lines: Lines
    blocks: list[Block]
    totals: list[Line]
    """The lines that may be a tool's totals."""


class ParsedStep(NamedTuple):
    step: Step
    lines: list[Line]
    """Those that are not blank, in the log's order."""
    streams: list[ParsedStream]
    faults: set[str]
    """The parsers that raised."""
    unread: int
    """How many lines of a flood of errors were passed over."""


def parse_step(step: Step, catalogue: Catalogue) -> ParsedStep:
    streams = streams_of(step)
    lines = [line for stream in streams for line in stream if line.text]
    lines.sort(key=lambda line: line.number)
    parsing = Parsing(catalogue, start_of_last(LATE_LINES, lines))
    parsed = []
    for stream in streams:
        parsed.append(ParsedStream(stream, parsing.blocks(stream), [*parsing.totals]))
        parsing.totals.clear()
    return ParsedStep(step, lines, parsed, parsing.faults, parsing.unread)


def start_of_last(count: int, lines: Lines) -> int:
    """The number of the line with which the last so many begin."""
    return lines[-count:][0].number if lines else 0
