"""A log can begin or end anywhere, lose a line, or repeat one without end. Every format meets that."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from bot.diagnosis.parse.catalogue import SHAPES, catalogue
from bot.diagnosis.parse.formats import read_format
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.parse.shapes.sections import read_section
from bot.diagnosis.read.lines import Line
from bot.diagnosis.read.prefixes import unwrap

REACH = 12


class CountedLines(Sequence):
    """Lines that count how many of them are read."""

    def __init__(self, lines, reads):
        self.lines, self.reads = lines, reads

    def __len__(self):
        return len(self.lines)

    def __getitem__(self, at):
        if isinstance(at, slice):
            return CountedLines(self.lines[at], self.reads)
        next(self.reads)
        return self.lines[at]


def readers_of(text):
    hits = catalogue().hits(text)
    parsers = [*map(catalogue().parser, hits.parsers), *SHAPES * hits.may_be_shape]
    singles = [partial(read_format, one) for one in hits.formats]
    singles += [partial(read_section, blocks=(), floor=0)] * hits.may_be_banner
    return [parser.parse for parser in parsers] + [partial(as_blocks, one) for one in singles]


def as_blocks(read, lines, at):
    return filter(None, [read(lines, at)])


@pytest.fixture(scope="module")
def triggered():
    """One example of each kind of line that some shape, format or parser reads."""
    found = {}
    for log in sorted((Path(__file__).parent / "fixtures").glob("*/*.log")):
        text = log.read_text(encoding="utf-8", errors="replace")
        for lines in unwrap(list(enumerate(text.split("\n"), 1))):
            for at, line in enumerate(lines):
                if line.text and (readers := readers_of(line.text)):
                    found[
                        repr(catalogue().hits(line.text)), line.text[0].isalnum() or line.text[0]
                    ] = (lines, at, readers)
    assert len(found) > 200
    return list(found.values())


def assert_sound(lines, at, readers):
    for block in (block for read in readers for block in read(lines, at)):
        assert 0 <= block.span.start < block.span.stop <= len(lines), lines[at]
        assert block.headline.number in {line.number for line in lines if line.text}, lines[at]
        assert (block.message or "") in block.headline.text, lines[at]


def test_a_log_cut_anywhere_gives_blocks_within_it(triggered):
    for whole, at, readers in triggered:
        for start in {0, *(max(at - above, 0) for above in (0, 1, 2, 8))}:
            for stop in {*range(at + 1, min(at + REACH, len(whole))), len(whole)}:
                assert_sound(whole[start:stop], at - start, readers)


def test_a_line_lost_or_blanked_near_the_trigger_gives_blocks_within_the_log(triggered):
    for whole, at, readers in triggered:
        for lost in {*range(max(at - 3, 0), min(at + 6, len(whole)))} - {at}:
            for instead in ([], [Line(whole[lost].number, "")]):
                lines = [*whole[:lost], *instead, *whole[lost + 1 :]]
                assert_sound(lines, lines.index(whole[at]), readers)


@pytest.mark.parametrize("period", [1, 2])
def test_lines_repeated_without_end_are_read_a_bounded_number_of_times(triggered, period):
    # A format's reach is fixed, so only code can be at fault.
    slow, kinds = {}, {}
    for whole, at, _ in triggered:
        hits = catalogue().hits(whole[at].text)
        if not (hits.formats or hits.labels):
            kinds[repr(hits), whole[at].text[0].isdigit()] = (whole, at)
    for whole, at in kinds.values():
        repeated = whole[at : at + period] * (240 // period)
        reads = count()
        lines = [Line(n, one.text, one.indent, one.level) for n, one in enumerate(repeated)]
        parser = StepParser(catalogue(), 0)
        parser.blocks(CountedLines(lines, reads))
        assert not parser.failed_parsers, whole[at]
        if (each := next(reads) // len(lines)) >= 150:
            slow[whole[at].text] = each
    assert slow == {}
