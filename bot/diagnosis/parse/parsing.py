"""Cut a step's lines into blocks: by the tools' folders first, and by shapes in what they leave."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial

from bot.diagnosis.parse.blocks import Block, Role, block_end
from bot.diagnosis.parse.catalogue import SHAPES, Catalogue, Format
from bot.diagnosis.parse.formats import applies, labelled, read_format
from bot.diagnosis.parse.shapes.advisories import with_fatal_advisories
from bot.diagnosis.parse.shapes.banners import is_failed_test_result
from bot.diagnosis.parse.shapes.odd_paths import blocks_as_printed, with_plain_paths
from bot.diagnosis.parse.shapes.possible_rows import possible_rows
from bot.diagnosis.parse.shapes.sections import sections
from bot.diagnosis.read.lines import Line, Lines

MAX_WARNINGS = 1_000
MAX_ATTEMPTS = 6_000
"""The most lines that are offered to parsers in one step. After that, only its last lines are."""
CACHED_LINES = 2_000
"""The size of the cache of trigger hits. A third of a long step's lines repeat earlier ones."""


class StepParser:
    """Cuts the streams of one step into blocks, within limits that apply to the whole step."""

    def __init__(self, catalogue: Catalogue, late_line: int) -> None:
        """The lines from the number `late_line` on are parsed even after a limit is reached."""
        self._catalogue = catalogue
        self._hits = lru_cache(CACHED_LINES)(catalogue.hits)
        self._late_line = late_line
        self._attempts = self._warnings = 0
        self.failed_parsers: set[str] = set()
        """The names of the parsers that raised an exception."""
        self.unread_lines = 0
        """How many lines were skipped after `MAX_ATTEMPTS` was reached."""
        self.totals: list[Line] = []
        """The lines that may be a tool's totals."""

    def blocks(self, stream: Lines) -> list[Block]:
        """Return the blocks of one stream, in order."""
        plain = with_plain_paths(stream, self._readers_of)
        blocks = self._read_blocks(plain)
        return blocks if plain is stream else blocks_as_printed(blocks, plain, stream)

    def _readers_of(self, text: str) -> set[object]:
        """Return a key for each parser and format whose trigger occurs in the text."""
        hits = self._hits(text)
        return {*hits.parsers, *(format_.pattern for format_ in (*hits.formats, *hits.labels))}

    def _read_blocks(self, stream: Lines) -> list[Block]:
        blocks: list[Block] = []
        shape_indexes: list[int] = []
        banner_indexes: list[int] = []
        labels: list[tuple[int, Format]] = []
        first_unclaimed = 0
        for index, line in enumerate(stream):
            if index >= first_unclaimed and (skipped := self._skip_if_over_limit(stream, index)):
                first_unclaimed = _add_reading(blocks, [skipped], stream)
            if not line.text:
                continue
            is_claimed = index < first_unclaimed
            if is_claimed and blocks[-1].role is Role.NOISE and not blocks[-1].folder:
                continue  # The line is skipped because of a limit.
            hits = self._hits(line.text)
            if hits.may_be_totals:
                self.totals.append(line)
            if is_claimed:
                continue
            if hits.may_be_shape or hits.parsers or hits.formats:
                self._attempts += 1
            if hits.may_be_shape and "warning" in line.text:
                self._warnings += 1
            if reading := self.parse(stream, index, hits.parsers, hits.formats):
                first_unclaimed = _add_reading(blocks, reading, stream)
                continue
            if hits.may_be_shape:
                shape_indexes.append(index)
            if hits.may_be_banner:
                banner_indexes.append(index)
            labels += [(index, format_) for format_ in hits.labels]
        blocks = _merged(blocks, self._read_shapes(stream, blocks, shape_indexes))
        blocks = _merged(blocks, self._read_sections(stream, blocks, banner_indexes, labels))
        blocks = with_fatal_advisories(_with_labels(blocks, labels, stream), stream)
        return _merged(blocks, self._run_safely("lists", partial(_read_lists, stream, blocks)))

    def parse(
        self, stream: Lines, index: int, parsers: Sequence[int], formats: Sequence[Format]
    ) -> Sequence[Block]:
        """Run the given parsers and formats at a line, and return the best reading's blocks."""
        readings = []
        for parser_index in parsers:
            folder, _, name, _ = self._catalogue.parsers[parser_index]
            read = partial(self._catalogue.parser(parser_index).parse, stream, index)
            blocks = self._run_safely(f"{folder}.{name}", read)
            readings.append([block._replace(folder=folder) for block in blocks])
        for format_ in formats:
            if block := read_format(format_, stream, index):
                readings.append([block])
        return max(filter(None, readings), key=_reading_quality, default=())

    def _read_shapes(
        self, stream: Lines, blocks: list[Block], indexes: list[int]
    ) -> Iterator[Block]:
        """Yield the blocks that the shapes read at `indexes`, in the gaps between `blocks`.

        A shape sees only the lines between two blocks, so it swallows neither.
        """
        block_edges = (edge for block in blocks for edge in (block.span.start, block.span.stop))
        edges = [0, *block_edges, len(stream)]
        for start, stop in zip(edges[::2], edges[1::2], strict=True):
            for index in indexes[bisect_left(indexes, start) : bisect_left(indexes, stop)]:
                if index < start:
                    continue
                # The window is bounded, so that a gap with many blocks is not copied for each.
                offset = max(start, index - 100)
                window = stream[offset : min(stop, index + 2_100)]
                reads = (partial(shape.parse, window, index - offset) for shape in SHAPES)
                readings = [self._run_safely("shapes", read) for read in reads]
                for block in max(filter(None, readings), key=_reading_quality, default=()):
                    span = range(block.span.start + offset, block.span.stop + offset)
                    start = max(start, span.stop)
                    yield block._replace(span=span)

    def _read_sections(
        self,
        stream: Lines,
        blocks: list[Block],
        banner_indexes: list[int],
        labels: list[tuple[int, Format]],
    ) -> list[Block]:
        """Return the blocks of the tests whose banners are at `banner_indexes`."""
        starts = [block.span.start for block in blocks]
        banners = [i for i in banner_indexes if _may_begin_section(blocks, starts, stream, i)]
        known_banners = {
            index
            for index, format_ in labels
            if format_.kind == "test" and applies(format_, stream, range(index, index + 1))
        }
        read = partial(sections, stream, banners, blocks, known_banners)
        return self._run_safely("sections", read)

    def _run_safely(self, name: str, read: Callable[[], Iterable[Block]]) -> list[Block]:
        """Return the blocks from `read` that have a headline, or none if it raises."""
        try:
            return [block for block in read() if block.headline.text]
        except Exception:
            # A bug in one parser must not stop the diagnosis. It is reported in the notes.
            self.failed_parsers.add(name)
            return []

    def _skip_if_over_limit(self, stream: Lines, index: int) -> Block | None:
        """Return a noise block over the lines from `index` that there is no time to parse."""
        line, late_line = stream[index], self._late_line
        if line.number >= late_line:
            return None
        if self._attempts >= MAX_ATTEMPTS:
            end = block_end(stream, index, lambda later: later.number >= late_line, len(stream))
            self.unread_lines += end - index
            return Block(Role.NOISE, line, range(index, end))
        if self._warnings >= MAX_WARNINGS and (line.level == "warning" or ": warning" in line.text):
            return Block(Role.NOISE, line, range(index, index + 1))
        return None


def _read_lists(stream: Lines, blocks: Sequence[Block]) -> Iterable[Block]:
    """Return the blocks for the lists of problems in the lines that `blocks` do not cover."""
    taken = {index for block in blocks for index in block.span}
    if not (row_indexes := possible_rows(stream, taken)):
        return ()
    from bot.diagnosis.parse.shapes.lists import lists_of_problems

    no_other_failure = not any(block.role is Role.FAILURE for block in blocks)
    return lists_of_problems(stream, row_indexes, taken, no_other_failure=no_other_failure)


def _reading_quality(reading: Sequence[Block]) -> tuple[bool, bool, bool, bool, int]:
    """Return a sort key for rival readings of the same line.

    The better one finds, in this order: a test, a tool, anything but noise, a place, more lines.
    """
    return (
        any(block.test for block in reading),
        any(block.tool for block in reading),
        any(block.role is not Role.NOISE for block in reading),
        any(block.frames for block in reading),
        sum(len(block.span) for block in reading),
    )


def _add_reading(blocks: list[Block], reading: Sequence[Block], stream: Lines) -> int:
    """Append a reading to `blocks`, and return the index after its last line.

    The reading replaces the blocks whose headlines it covers.
    """
    start = max(min(block.span.start for block in reading), 0)
    first_number = stream[start].number
    while blocks and blocks[-1].headline.number >= first_number:
        last = blocks[-1]
        # The lines of one JSON event share a number, so a block that ended above is not covered.
        if last.headline.number == first_number and last.span.stop <= start:
            break
        blocks.pop()
    blocks += reading
    return max(block.span.stop for block in reading)


def _merged(blocks: Iterable[Block], outer: Iterable[Block]) -> list[Block]:
    """Return both sets of blocks in order, without any of `blocks` that begins inside `outer`."""
    added = list(outer)
    covered = {index for block in added for index in block.span}
    kept = (block for block in blocks if block.span.start not in covered)
    return sorted([*kept, *added], key=lambda block: block.span.start)


def _may_begin_section(
    blocks: Sequence[Block], starts: Sequence[int], stream: Lines, index: int
) -> bool:
    """Return whether a test's section may begin at a line. `starts` are those of the blocks."""
    block_index = bisect_right(starts, index) - 1
    if block_index < 0 or index not in blocks[block_index].span:
        return True
    # A shape may have claimed the banner, since it can look like a message or stand above a stack.
    block = blocks[block_index]
    is_guess = not block.folder and block.kind in ("exception", "other")
    return is_guess and (block.span.start == index or is_failed_test_result(stream[index]))


def _with_labels(
    blocks: list[Block], labels: list[tuple[int, Format]], lines: Lines
) -> list[Block]:
    """Label each block that a shape read with the first format that fits it.

    Where no shape read a format's line, a format that has a role makes a block of that line.
    """
    starts = [block.span.start for block in blocks]
    new_blocks: dict[int, Block] = {}
    for index, format_ in sorted(labels, key=lambda label: label[1].yields):
        block_index = bisect_right(starts, index) - 1
        if block_index >= 0 and index in blocks[block_index].span:
            block = blocks[block_index]
            # Only a format for tests may label a test's block.
            if not block.folder and (block.kind != "test" or format_.kind == "test"):
                blocks[block_index] = labelled(block, format_, lines, index) or block
        elif format_.role and index not in new_blocks:
            new_block = read_format(format_, lines, index)
            if new_block:
                new_blocks[index] = new_block
    return _merged(blocks, new_blocks.values())
