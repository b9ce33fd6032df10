"""Coverage gates. Their verdict is the failure, though every test above it passed."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import diagnostic, past
from bot.diagnosis.patterns import Pattern

_GATES = {
    "coverage.py": r"(?:\w+:? )?(?:Required test coverage of \S+ not reached|Coverage failure: )",
    "jest": r"Jest: .*coverage threshold for ",
    "istanbul": r"ERROR: (?:Coverage for \w+ \(|Uncovered count for )",
    "simplecov": r"(?:\w+ c|C)overage (?:by file )?(?:\(\S+\) is below|has dropped by)",
    "jacoco": r"(?:> |\[ant:jacocoReport\] )?Rule violated for \w+ ",
    "excoveralls": r"FAILED: Expected minimum coverage of ",
    "coverlet": r"\S.*error : The (?:total|minimum|average) \w+ coverage is below",
    "tarpaulin": r"(?:Error: .?)?Coverage is below the failure threshold",
    "pest": r"FAIL +Code coverage below expected",
}
_FIGURES = Pattern(r"$|Coverage: |Threshold: ")


@reads(r"^Coverage test failed, threshold not met")
def mix_cover(lines: Lines, at: int) -> Iterator[Block]:
    end = past(lines, at + 1, _FIGURES, 4)
    yield Block(Role.FAILURE, lines[at], range(at, end), kind="policy", tool="mix")


FORMATS = (
    mix_cover,
    *(diagnostic(f"^{gate}", "", tool, "policy") for tool, gate in _GATES.items()),
)
