"""A log can begin or end anywhere, so the Python and JavaScript parsers meet every cut."""

from pathlib import Path

import pytest

from bot.diagnosis.formats import javascript, python
from bot.diagnosis.patterns import PatternSet
from bot.diagnosis.unwrap import unwrap

FORMATS = (*python.FORMATS, *javascript.FORMATS)
TRIGGERS = PatternSet([one.trigger for one in FORMATS])
REACH = 8


@pytest.fixture(scope="module")
def triggered():
    """For each format, the places in the fixtures where it finds something."""
    places = {one: [] for one in FORMATS}
    for log in sorted((Path(__file__).parent / "fixtures").glob("*/*.log")):
        rows = log.read_text(encoding="utf-8", errors="replace").split("\n")
        for lines in unwrap(list(enumerate(rows, 1))):
            for at, line in enumerate(lines):
                for one in (FORMATS[index] for index in TRIGGERS.matching(line.text)):
                    if len(places[one]) < 20 and any(one.parse(lines, at)):
                        places[one].append((lines, at))
    return places


@pytest.mark.parametrize("one", FORMATS, ids=lambda one: one.parse.__name__)
def test_a_cut_report_gives_blocks_within_what_is_left(one, triggered):
    assert triggered[one], "no fixture shows this format"
    for lines, at in triggered[one]:
        for start in {max(at - above, 0) for above in (0, 1, 2, REACH)}:
            for stop in range(at + 1, at + 1 + REACH):
                part = lines[start:stop]
                for block in one.parse(part, at - start):
                    assert 0 <= block.span.start < block.span.stop <= len(part)
                    assert block.headline.number in {line.number for line in part if line.text}
                    assert (block.message or "") in block.headline.text
