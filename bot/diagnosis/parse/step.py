"""Cut a step's output into blocks."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block
from bot.diagnosis.parse.catalogue import Catalogue
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.parse.streams import streams_of
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.steps.step import Step

LATE_LINES = 200
"""This many lines at the end of a step are always parsed, however many errors came before."""


class ParsedStream(NamedTuple):
    """The output of one process, package or container."""

    lines: Lines
    blocks: list[Block]
    totals: list[Line]
    """The lines that may be a tool's totals."""


class ParsedStep(NamedTuple):
    step: Step
    lines: list[Line]
    """The lines that are not blank, in the log's order."""
    streams: list[ParsedStream]
    failed_parsers: set[str]
    """The names of the parsers that raised an exception."""
    unread_lines: int
    """How many lines were skipped because the step had too many errors."""


def parse_step(step: Step, catalogue: Catalogue) -> ParsedStep:
    streams = streams_of(step)
    lines = [line for stream in streams for line in stream if line.text]
    lines.sort(key=lambda line: line.number)
    parser = StepParser(catalogue, start_of_last(LATE_LINES, lines))
    parsed = []
    for stream in streams:
        parsed.append(ParsedStream(stream, parser.blocks(stream), [*parser.totals]))
        parser.totals.clear()
    return ParsedStep(step, lines, parsed, parser.failed_parsers, parser.unread_lines)


def start_of_last(count: int, lines: Lines) -> int:
    """Return the line number of the first of the last `count` lines, or 0 if there are none."""
    return lines[-count:][0].number if lines else 0
