"""Solidity: solc's diagnostics, as Foundry and Hardhat relay them, and `forge test`."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import frame_of, past, text_at
from bot.diagnosis.patterns import Pattern

_PLACE = Pattern(r"--> (?P<path>\S+\.sol):(?P<line>\d{1,9})")
_SOURCE = Pattern(r"\d* ?\|")
_HEADING = Pattern(r"(?:\w*Error|Warning|Note)(?: \(\d+\))?: ")


@reads(r"^--> \S+\.sol:\d")
def solc(lines: Lines, at: int) -> Iterator[Block]:
    place = _PLACE.match(lines[at].text)
    said = find_back(lines, at, lambda line: _HEADING.match(line.text), 3)
    if place and said is not None:
        said -= text_at(lines, said - 1).startswith("Error (")
        role = Role.WARNING if lines[said].text.startswith(("Warning", "Note")) else Role.FAILURE
        span = range(said, past(lines, at + 1, _SOURCE, 20))
        yield Block(role, lines[said], span, (), "compile", "solc", frames=[frame_of(place)])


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
