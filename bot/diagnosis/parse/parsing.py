"""Cut a step's lines into blocks: by the tools' folders first, and by shapes in what they leave."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.catalogue import SHAPES, Catalogue, Format
from bot.diagnosis.parse.formats import applies, labelled, read_format
from bot.diagnosis.parse.shapes.advisories import with_verdict
from bot.diagnosis.parse.shapes.odd_paths import blocks_as_printed, with_plain_paths
from bot.diagnosis.parse.shapes.possible_rows import possible_rows
from bot.diagnosis.parse.shapes.sections import is_result, sections
from bot.diagnosis.read.lines import Line, Lines

MAX_WARNINGS = 1_000
MAX_ATTEMPTS = 6_000
"""So many lines are offered for reading in one step. After that only its late lines are."""
REMEMBERED_LINES = 2_000
"""A third of a long step's lines repeat earlier ones."""


class Parsing:
    """Reads the streams of one step."""

    def __init__(self, catalogue: Catalogue, late_line: int) -> None:
        self._catalogue = catalogue
        self._hits = lru_cache(REMEMBERED_LINES)(catalogue.hits)
        self._late_line = late_line
        self._attempts = self._warnings = 0
        self.faults: set[str] = set()
        self.unread = 0
        self.totals: list[Line] = []
        """The lines that may be a tool's totals."""

    def blocks(self, stream: Lines) -> list[Block]:
        plain = with_plain_paths(stream, self._readers_of)
        blocks = self._blocks(plain)
        return blocks if plain is stream else blocks_as_printed(blocks, plain, stream)

    def _readers_of(self, text: str) -> set[object]:
        hits = self._hits(text)
        return {*hits.parsers, *(format_.pattern for format_ in (*hits.formats, *hits.labels))}

    def _blocks(self, stream: Lines) -> list[Block]:
        blocks: list[Block] = []
        shaped: list[int] = []
        banners: list[int] = []
        labels: list[tuple[int, Format]] = []
        free = 0
        for at, line in enumerate(stream):
            if at >= free and (flood := self._flood(stream, at)):
                free = _add(blocks, [flood], stream)
            if not line.text or (
                at < free and blocks[-1].role is Role.NOISE and not blocks[-1].folder
            ):
                continue
            hits = self._hits(line.text)
            self.totals += [line] * hits.totals
            if at < free:
                continue
            self._attempts += hits.shaped or bool(hits.parsers or hits.formats)
            self._warnings += hits.shaped and "warning" in line.text
            if new := self.parse(stream, at, hits.parsers, hits.formats):
                free = _add(blocks, new, stream)
                continue
            shaped += [at] * hits.shaped
            banners += [at] * hits.banner
            labels += [(at, format_) for format_ in hits.labels]
        blocks = _merged(blocks, self._shapes(stream, blocks, shaped))
        # A banner may look like a message, or stand above a stack.
        starts = [block.span.start for block in blocks]
        banners = [at for at in banners if _is_open(blocks, starts, stream, at)]
        tests = ((at, one) for at, one in labels if one.kind == "test")
        known = {at for at, one in tests if applies(one, stream, range(at, at + 1))}
        read = partial(sections, stream, banners, blocks, known)
        blocks = _merged(blocks, self._guarded("sections", read))
        blocks = with_verdict(_with_labels(blocks, labels, stream), stream)
        return _merged(blocks, self._guarded("lists", partial(_lists, stream, blocks)))

    def parse(
        self, stream: Lines, at: int, parsers: Sequence[int], formats: Sequence[Format]
    ) -> Sequence[Block]:
        """The best of the readings that the tools' folders give at a line."""
        readings = []
        for index in parsers:
            folder, _, name, _ = self._catalogue.parsers[index]
            read = partial(self._catalogue.parser(index).parse, stream, at)
            readings.append(
                [x._replace(folder=folder) for x in self._guarded(f"{folder}.{name}", read)]
            )
        readings += ([block] for one in formats if (block := read_format(one, stream, at)))
        return max(filter(None, readings), key=_worth, default=())

    def _shapes(self, stream: Lines, known: list[Block], positions: list[int]) -> Iterator[Block]:
        """A shape sees only the lines between two blocks, so it swallows neither."""
        edges = [0, *(edge for x in known for edge in (x.span.start, x.span.stop)), len(stream)]
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            inside = positions[bisect_left(positions, start) : bisect_left(positions, stop)]
            for at in inside:
                if at < start:
                    continue
                # The window is bounded, so that a gap with many blocks is not copied for each.
                first = max(start, at - 100)
                window = stream[first : min(stop, at + 2_100)]
                reads = (partial(shape.parse, window, at - first) for shape in SHAPES)
                readings = [self._guarded("shapes", read) for read in reads]
                for block in max(filter(None, readings), key=_worth, default=()):
                    span = range(block.span.start + first, block.span.stop + first)
                    start = max(start, span.stop)
                    yield block._replace(span=span)

    def _guarded(self, name: str, read: Callable[[], Iterable[Block]]) -> list[Block]:
        try:
            return [block for block in read() if block.headline.text]
        except Exception:
            # One parser's bug must not cost the diagnosis. It is reported in the notes.
            self.faults.add(name)
            return []

    def _flood(self, stream: Lines, at: int) -> Block | None:
        """Noise in place of lines that there is no time to read."""
        line, late = stream[at], self._late_line
        if line.number >= late:
            return None
        if self._attempts >= MAX_ATTEMPTS:
            end = block_end(stream, at, lambda one: one.number >= late, len(stream))
            self.unread += end - at
            return Block(Role.NOISE, line, range(at, end))
        if self._warnings >= MAX_WARNINGS and (line.level == "warning" or ": warning" in line.text):
            return Block(Role.NOISE, line, range(at, at + 1))
        return None


def _lists(stream: Lines, known: Sequence[Block]) -> Iterable[Block]:
    """The lists of problems in the lines that nothing else has read."""
    taken = {at for block in known for at in block.span}
    if not (positions := possible_rows(stream, taken)):
        return ()
    from bot.diagnosis.parse.shapes.lists import lists_of_problems

    alone = not any(block.role is Role.FAILURE for block in known)
    return lists_of_problems(stream, positions, taken, alone=alone)


def _worth(reading: Sequence[Block]) -> tuple[bool, bool, bool, bool, int]:
    """Of rival readings, the one that finds more: a test, a tool, anything, a place, more lines."""
    return (
        any(block.test for block in reading),
        any(block.tool for block in reading),
        any(block.role is not Role.NOISE for block in reading),
        any(block.frames for block in reading),
        sum(len(block.span) for block in reading),
    )


def _add(blocks: list[Block], new: Sequence[Block], stream: Lines) -> int:
    """A reading replaces the blocks whose headlines it covers. Gives the position after it."""
    start = max(min(block.span.start for block in new), 0)
    first = stream[start].number
    # The lines of one event share a number, so a block that has ended above is not covered.
    while blocks and blocks[-1].headline.number >= first + (blocks[-1].span.stop <= start):
        blocks.pop()
    blocks += new
    return max(block.span.stop for block in new)


def _merged(blocks: Iterable[Block], outer: Iterable[Block]) -> list[Block]:
    """In order, without those of `blocks` that begin within one of `outer`."""
    added = list(outer)
    covered = {at for block in added for at in block.span}
    kept = (block for block in blocks if block.span.start not in covered)
    return sorted([*kept, *added], key=lambda block: block.span.start)


def _is_open(blocks: Sequence[Block], starts: Sequence[int], stream: Lines, at: int) -> bool:
    """Whether a section may begin at a position."""
    index = bisect_right(starts, at) - 1
    if index < 0 or at not in blocks[index].span:
        return True
    block = blocks[index]
    guessed = not block.folder and block.kind in ("exception", "other")
    return guessed and (block.span.start == at or is_result(stream[at]))


def _with_labels(
    blocks: list[Block], labels: list[tuple[int, Format]], lines: Lines
) -> list[Block]:
    """The first format that fits names a shape's block. Where no shape read its line, it does."""
    starts = [block.span.start for block in blocks]
    alone: dict[int, Block] = {}
    for at, format_ in sorted(labels, key=lambda label: label[1].yields):
        index = bisect_right(starts, at) - 1
        if index >= 0 and at in blocks[index].span:
            block = blocks[index]
            if not block.folder and (block.kind == "test") <= (format_.kind == "test"):
                blocks[index] = labelled(block, format_, lines, at) or block
        elif format_.role and at not in alone and (line := read_format(format_, lines, at)):
            alone[at] = line
    return _merged(blocks, alone.values())
