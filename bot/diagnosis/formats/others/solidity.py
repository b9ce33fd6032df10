"""Solidity: solc's diagnostics as Foundry relays them, and `forge test`."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of, past
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"--> (?P<path>\S+\.sol):(?P<line>\d{1,9})")
_SOURCE = Pattern(r"\d* ?\|")


@reads(r"^(?:Error|Warning) \(\d+\): ")
def solc(lines: Lines, at: int) -> Iterator[Block]:
    """Foundry puts solc's code for the error first, and may then repeat solc's own line."""
    for below in (at + 1, at + 2):
        if place := _PLACE.match(text_at(lines, below)):
            role = Role.FAILURE if lines[at].text.startswith("Error") else Role.WARNING
            span = range(at, past(lines, below + 1, _SOURCE, 20))
            yield Block(role, lines[at], span, (), "compile", "solc", frames=[frame_of(place)])
            return


_FAILED = Pattern(r"(?P<reason>\[FAIL.*\]) (?P<test>\w+)\(")


@reads(r"^\[FAIL[.:\]].* \((?:gas|runs): ")
def forge_test(lines: Lines, at: int) -> Iterator[Block]:
    if failed := _FAILED.match(lines[at].text):
        yield Block(
            Role.FAILURE,
            lines[at],
            range(at, at + 1),
            kind="test",
            tool="forge",
            test=failed["test"],
            message=lines[at].text.rpartition(" (")[0],
            reproduce=("forge", "test", "--match-test", failed["test"]),
        )


FORMATS = (solc, forge_test)
