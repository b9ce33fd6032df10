"""Read the rows of a security scanner's report, and decide whether the report failed the step."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.closing import closing_after
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_ADVISORY_ID = (
    r"\b(?:(?:CVE|PYSEC|RUSTSEC|GO|OSV|MAL)-\d{4}-\d+|GHSA(?:-\w{4}){3}|SNYK-[A-Z]+-[\w-]+)"
)
_ROW = Pattern(
    rf"(?:[│|]|  )\s*\S*{_ADVISORY_ID}\S*(?:\s*[│|]\s*[^│|\s]| +\S|$)|^\S+ \d\S* +{_ADVISORY_ID}"
    rf"|(?i:\b(?:low|medium|moderate|high|critical) severity).*{_ADVISORY_ID}"
)
_COLUMN_TITLES = Pattern(
    r"(?i)\b(?:package|library|name|module|dependency)\b.*\b(?:version|severity)"
)
_SUPPRESSED = Pattern(r"(?i)\b(?:ignored|suppressed|allowed|not[ _]affected|false.positive)\b")
_BORDERS = "│| >"
_TITLES_WITHIN = 4
_CLOSES_WITHIN = 12


@reads(_ADVISORY_ID)
def advisory_rows(lines: Lines, index: int) -> Iterator[Block]:
    """Yield a block for each advisory. Its role is only ERROR, as a scan may merely inform."""
    start = find_back(lines, index, lambda line: _COLUMN_TITLES.search(line.text), _TITLES_WITHIN)
    titles = [] if start is None else [lines[start]]
    if start and "vulnerabilit" in lines[start - 1].text:  # This line counts the advisories.
        start -= 1
        titles.insert(0, lines[start])
    if start is None:
        start = index
    # Release notes name advisories too, but in no table and with no severity.
    while index < len(lines) and _is_row(lines[index], in_table=bool(titles)):
        line, end = lines[index], block_end(lines, index + 1, _ends_row)
        role = Role.NOISE if _SUPPRESSED.search(line.text) else Role.ERROR
        message = line.text.strip(_BORDERS).lstrip("✗✖× ")
        yield Block(role, line, range(start, end), [*titles, line], "dependency", message=message)
        start = index = end


def _is_row(line: Line, *, in_table: bool) -> bool:
    text = line.text.lower()
    # A build may warn of advisories in passing.
    is_rated = " severity" in text and "warn" not in text and line.level != "warning"
    return (in_table or is_rated) and bool(_ROW.search(line.text))


def _ends_row(line: Line) -> bool:
    """Return whether a line is past the row, which includes its wrapped cells and bottom border."""
    return not line.text.startswith(("│", "├", "└", "|", "+-")) or bool(_ROW.search(line.text))


def with_fatal_advisories(blocks: list[Block], lines: Lines) -> list[Block]:
    """Give the last report's advisories the role FAILURE if the step ends on that report."""
    serious = [block for block in blocks if block.role in (Role.ERROR, Role.FAILURE)]
    report = _last_report(serious)
    if len(report) < 2:
        return blocks
    tool_advisories = (
        block for block in blocks if block.tool == report[0].tool and _is_advisory(block)
    )
    end = max(block.span.stop for block in tool_advisories)
    if not closing_after(lines, end, _CLOSES_WITHIN).ends_step:
        return blocks
    fatal_ids = set(map(id, report))
    return [
        block._replace(role=Role.FAILURE) if id(block) in fatal_ids else block for block in blocks
    ]


def _last_report(blocks: Sequence[Block]) -> list[Block]:
    """Return the run of one tool's advisories with which `blocks` end, last first."""
    report: list[Block] = []
    for block in reversed(blocks):
        if not _is_advisory(block) or block.tool != blocks[-1].tool:
            break
        report.append(block)
    return report


def _is_advisory(block: Block) -> bool:
    return block.kind == "dependency" and block.role is not Role.FAILURE
