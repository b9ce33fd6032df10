"""A scanner's advisories: the rows of its table, and whether its report is what failed the step."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.parse.blocks import Block, Role, block_end, find_back, reads
from bot.diagnosis.parse.shapes.closing import closing_after
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_ID = r"\b(?:(?:CVE|PYSEC|RUSTSEC|GO|OSV|MAL)-\d{4}-\d+|GHSA(?:-\w{4}){3}|SNYK-[A-Z]+-[\w-]+)"
_ROW = Pattern(
    rf"(?:[│|]|  )\s*\S*{_ID}\S*(?:\s*[│|]\s*[^│|\s]| +\S|$)|^\S+ \d\S* +{_ID}"
    rf"|(?i:\b(?:low|medium|moderate|high|critical) severity).*{_ID}"
)
_TITLES = Pattern(r"(?i)\b(?:package|library|name|module|dependency)\b.*\b(?:version|severity)")
_SET_ASIDE = Pattern(r"(?i)\b(?:ignored|suppressed|allowed|not[ _]affected|false.positive)\b")
_BORDERS = "│| >"
_TITLES_WITHIN = 4
_CLOSES_WITHIN = 12


@reads(_ID)
def advisory_rows(lines: Lines, at: int) -> Iterator[Block]:
    """A scan may be run only to inform, so an advisory is an error and not a verdict."""
    start = find_back(lines, at, lambda line: _TITLES.search(line.text), _TITLES_WITHIN)
    titles = [] if start is None else [lines[start]]
    if start and "vulnerabilit" in lines[start - 1].text:  # Their count.
        start -= 1
        titles.insert(0, lines[start])
    start = at if start is None else start
    # Release notes name advisories too, but in no table and with no severity.
    while at < len(lines) and _is_row(lines[at], in_table=bool(titles)):
        line, end = lines[at], block_end(lines, at + 1, _ends_row)
        role = Role.NOISE if _SET_ASIDE.search(line.text) else Role.ERROR
        message = line.text.strip(_BORDERS).lstrip("✗✖× ")
        yield Block(role, line, range(start, end), [*titles, line], "dependency", message=message)
        start = at = end


def _is_row(line: Line, *, in_table: bool) -> bool:
    text = line.text.lower()
    # A build may warn of advisories in passing.
    is_rated = " severity" in text and "warn" not in text and line.level != "warning"
    return (in_table or is_rated) and bool(_ROW.search(line.text))


def _ends_row(line: Line) -> bool:
    """A row goes on over the rest of its cells, and the rule below them."""
    return not line.text.startswith(("│", "├", "└", "|", "+-")) or bool(_ROW.search(line.text))


def with_verdict(blocks: list[Block], lines: Lines) -> list[Block]:
    """Advisories on which the step ends are its tool's verdict, and so each of them is a cause."""
    serious = [block for block in blocks if block.role in (Role.ERROR, Role.FAILURE)]
    report = _last_report(serious)
    if len(report) < 2:
        return blocks
    ours = (block for block in blocks if block.tool == report[0].tool and _is_advisory(block))
    end = max(block.span.stop for block in ours)
    if not closing_after(lines, end, _CLOSES_WITHIN).ends_step:
        return blocks
    chosen = set(map(id, report))
    return [x._replace(role=Role.FAILURE) if id(x) in chosen else x for x in blocks]


def _last_report(blocks: Sequence[Block]) -> list[Block]:
    report: list[Block] = []
    for block in reversed(blocks):
        if not _is_advisory(block) or block.tool != blocks[-1].tool:
            break
        report.append(block)
    return report


def _is_advisory(block: Block) -> bool:
    return block.kind == "dependency" and block.role is not Role.FAILURE
