"""The go command's messages of several lines about modules."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, block_end, reads
from bot.diagnosis.formats.spans import text_at

_LINKS = (" imports", " requires", " tested by")


@reads(r"^(?:go: |package )?[\w.@/+-]+ (?:imports|requires|tested by)$")
def import_chain(lines: Lines, at: int) -> Iterator[Block]:
    """The way from the main module to the one at fault, which comes last."""
    if not lines[at].text.startswith(("go: ", "package ")):
        return
    last = block_end(lines, at + 1, lambda line: not line.text.endswith(_LINKS), 40)
    if ": " in text_at(lines, last):
        yield Block(Role.FAILURE, lines[last], range(at, last + 1), kind="dependency", tool="go")


@reads(r"verifying \S+: checksum mismatch$")
def checksum_mismatch(lines: Lines, at: int) -> Iterator[Block]:
    sums = block_end(lines, at + 1, lambda line: " h1:" not in line.text, 3)
    advice = block_end(lines, sums, lambda line: "go help module-auth" in line.text, 12)
    end = advice + 1 if "module-auth" in text_at(lines, advice) else sums
    yield Block(Role.FAILURE, lines[at], range(at, end), lines[at:sums], "dependency", "go")


FORMATS = (import_chain, checksum_mismatch)
