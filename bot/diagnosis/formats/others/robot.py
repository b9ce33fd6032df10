"""Robot Framework's table of results."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import below, until
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_RULE = Pattern(r"-{20}|={20}|.* \| (?:PASS|FAIL|SKIP) \|$")


@reads(r" \| (?:PASS|FAIL|SKIP) \|$")
def result(lines: Lines, at: int) -> Iterator[Block]:
    """A test's message ends at a thin rule, and a suite's count at a thick one."""
    text, end = lines[at].text, until(lines, at + 1, _RULE, 50)
    if text.startswith("|") or not text_at(lines, end).startswith(("-" * 20, "=" * 20)):
        return
    span = range(at, end)
    if not text.endswith("FAIL |"):
        yield Block(Role.NOISE, lines[at], span)
    elif lines[end].text.startswith("="):
        yield Block(Role.WRAPPER, lines[at], span, kind="test", tool="robot")
    else:
        test = text.rpartition(" | ")[0].partition(" :: ")[0].strip()
        yield Block(Role.FAILURE, below(lines, at, end), span, (), "test", "robot", test)


FORMATS = (result,)
