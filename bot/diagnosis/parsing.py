"""Offer a step's lines to the formats, and collect the blocks that they read."""

from collections.abc import Sequence
from functools import cache

from bot.diagnosis.blocks import Block, Lines, Role, block_end
from bot.diagnosis.formats import catalogue, format_at
from bot.diagnosis.patterns import PatternSet

MAX_WARNINGS = 1_000
MAX_ATTEMPTS = 6_000
"""Parsers are called so often in one step. After that only the step's late lines are read."""


@cache
def triggers() -> PatternSet:
    return PatternSet([trigger for trigger, _, _ in catalogue()])


class Parser:
    """Reads the streams of one step."""

    def __init__(self, late_line: int) -> None:
        self._late_line = late_line
        self._attempts = self._warnings = 0
        self.faults: set[str] = set()
        self.unread = 0

    def blocks(self, stream: Lines) -> list[Block]:
        blocks: list[Block] = []
        at = 0
        while at < len(stream):
            new = self._flood(stream, at) or self.parse(stream, at)
            if new:
                first = stream[max(min(block.span.start for block in new), 0)].number
                while blocks and blocks[-1].headline.number >= first:
                    blocks.pop()
                blocks += new
                self._warnings += new[0].role is Role.WARNING
                at = max(at, *(block.span.stop - 1 for block in new))
            at += 1
        return blocks

    def parse(self, stream: Lines, at: int) -> Sequence[Block]:
        text = stream[at].text
        for index in triggers().matching(text) if text else ():
            parse = format_at(index).parse
            self._attempts += 1
            try:
                if blocks := [block for block in parse(stream, at) if block.headline.text]:
                    return blocks
            except Exception:
                # One parser's bug must not cost the diagnosis. It is reported in the notes.
                self.faults.add(f"{parse.__module__.rpartition('.')[2]}.{parse.__name__}")
        return ()

    def _flood(self, stream: Lines, at: int) -> Sequence[Block]:
        """Noise in place of lines that there is no time to read."""
        line, late = stream[at], self._late_line
        if line.number >= late:
            return ()
        if self._attempts >= MAX_ATTEMPTS:
            end = block_end(stream, at, lambda one: one.number >= late, len(stream))
            self.unread += end - at
            return [Block(Role.NOISE, line, range(at, end))]
        if self._warnings >= MAX_WARNINGS and (line.level == "warning" or ": warning" in line.text):
            return [Block(Role.NOISE, line, range(at, at + 1))]
        return ()
