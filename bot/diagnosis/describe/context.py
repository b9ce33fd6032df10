"""Lines outside a failure's block that its excerpt needs: a table, or an earlier telling."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from bot.diagnosis.describe.sightings import sightings
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.spans import in_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Line, Lines

_TABLE_WITHIN = 2_000
_ROWS_SHOWN = 8
_TOLD_WITHIN = 60
_FEWEST_SHARED = 4
_WORD = Pattern(r"[A-Za-z]{3,}")


def with_coverage_table(failure: Candidate) -> Lines:
    """For a verdict on coverage: it, and the least covered files under their table's heading."""
    block = failure.block
    if block.kind != "policy" or "cover" not in block.headline.text.lower():
        return ()
    near = failure.stream[
        max(block.span.start - _TABLE_WITHIN, 0) : block.span.stop + _TABLE_WITHIN
    ]
    rows = [
        (float(groups.get("percent", 0)), line) for line, groups in sightings("coverage_row", near)
    ]
    lacking = sorted((row for row in rows if row[0] < 100), key=lambda row: row[0])
    least = in_order([line for _, line in lacking[:_ROWS_SHOWN]])
    if not least:
        return ()
    headings = [line for line, _ in sightings("coverage_heading", near)]
    heading = [line for line in headings if line.number < least[0].number][-1:]
    return in_order(failure.lines, heading, least)


def earlier_telling(failure: Candidate, candidates: Sequence[Candidate]) -> Lines:
    """A tool's last words may only sum up an error that it gave in full a little above."""
    block = failure.block
    if block.test or block.kind in ("compile", "lint"):
        return ()
    number = attrgetter("number")
    start = bisect_left(candidates, failure.number - _TOLD_WITHIN, key=number)
    shown = failure.context[0].number if failure.context else failure.number
    above = candidates[start : bisect_left(candidates, shown, key=number)]
    words = _words(block.headline) if above else set()
    for other in above:
        if not other.alarms or other.block.test or other.block.role is Role.WARNING:
            continue
        # A heading tells it, and the block's headline may be only a detail of that.
        told = in_order(other.lines[:1], [other.block.headline])
        for line in told:
            if _is_retold(_words(line), words):
                return told if line.text.endswith(":") else [line]
    return ()


def _is_retold(earlier: set[str], later: set[str]) -> bool:
    """In other words. The same words again would add nothing."""
    shared = len(earlier & later)
    most = 3 * shared >= 2 * min(len(earlier), len(later))
    return shared >= _FEWEST_SHARED and most and earlier != later


def _words(line: Line) -> set[str]:
    return {word[0].lower() for word in _WORD.finditer(line.text[:400])}
