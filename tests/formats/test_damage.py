"""A log can begin or end anywhere, lose a line, or repeat one without end. Every format meets that."""

from collections.abc import Sequence
from pathlib import Path

import pytest

from bot.diagnosis.blocks import Line
from bot.diagnosis.formats import catalogue, format_at
from bot.diagnosis.parsing import Parser, triggers
from bot.diagnosis.unwrap import unwrap

REACH = 12


class CountedLines(Sequence):
    """Lines that count how many of them are read."""

    def __init__(self, lines):
        self.lines, self.reads = lines, 0

    def __len__(self):
        return len(self.lines)

    def __getitem__(self, at):
        found = self.lines[at]
        self.reads += len(found) if isinstance(at, slice) else 1
        return found


@pytest.fixture(scope="module")
def triggered():
    """One example of each kind of line that triggers a format, in each tool's fixtures."""
    found = {}
    for log in sorted((Path(__file__).parent / "fixtures").glob("*/*.log")):
        text = log.read_text(encoding="utf-8", errors="replace")
        for lines in unwrap(list(enumerate(text.split("\n"), 1))):
            for at, line in enumerate(lines):
                if line.text and (hits := triggers().matching(line.text)):
                    found[log.parent.name, *hits, line.text[:8]] = (lines, at, hits)
    assert len(found) > 300
    return list(found.values())


def assert_sound(lines, at, hits):
    for block in (block for hit in hits for block in format_at(hit).parse(lines, at)):
        assert 0 <= block.span.start < block.span.stop <= len(lines), lines[at]
        assert block.headline.number in {line.number for line in lines if line.text}, lines[at]
        assert (block.message or "") in block.headline.text, lines[at]


def test_every_python_and_javascript_format_has_a_fixture(triggered):
    wanted = {
        at
        for at, entry in enumerate(catalogue())
        if ".python." in entry[1] or ".javascript." in entry[1]
    }
    assert wanted - {hit for _, _, hits in triggered for hit in hits} == set()


def test_a_log_cut_anywhere_gives_blocks_within_it(triggered):
    for whole, at, hits in triggered:
        for start in {0, *(max(at - above, 0) for above in (0, 1, 2, 8))}:
            for stop in {*range(at + 1, min(at + REACH, len(whole))), len(whole)}:
                assert_sound(whole[start:stop], at - start, hits)


def test_a_line_lost_or_blanked_near_the_trigger_gives_blocks_within_the_log(triggered):
    for whole, at, hits in triggered:
        for lost in {*range(max(at - 3, 0), min(at + 6, len(whole)))} - {at}:
            for instead in ([], [Line(whole[lost].number, "")]):
                lines = [*whole[:lost], *instead, *whole[lost + 1 :]]
                assert_sound(lines, lines.index(whole[at]), hits)


@pytest.mark.parametrize("period", [1, 2])
def test_lines_repeated_without_end_are_read_a_bounded_number_of_times(triggered, period):
    slow = {}
    for whole, at, _ in triggered:
        repeated = whole[at : at + period] * (240 // period)
        lines = CountedLines(
            [Line(n, one.text, one.indent, one.level) for n, one in enumerate(repeated)]
        )
        parser = Parser(0)
        parser.blocks(lines)
        assert not parser.faults, whole[at]
        if lines.reads >= 150 * len(lines):
            slow[whole[at].text] = lines.reads // len(lines)
    assert slow == {}
