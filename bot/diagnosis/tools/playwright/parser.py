"""Playwright Test's list of failures, and the summary that says which of them passed on retry."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.odd_paths import as_printed
from bot.diagnosis.parse.spans import command, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.thrown import entries, failed_test, step_ended

_TEST = r"(?:\[([^\]]+)\] › )?(\S+):(\d{1,9}):\d+ › "
_TITLE = Pattern(rf"^\d+\) {_TEST}")
_LISTED = Pattern(rf"^{_TEST}")
_COUNT = Pattern(r"^\d+ (failed|flaky|interrupted|skipped|did not run|passed)(?: \(.*\))?$")


def _is_title(line: Line) -> bool:
    return " › " in line.text and bool(_TITLE.match(line.text))


def _ends_report(line: Line) -> bool:
    return (line.text[:1].isdigit() and bool(_COUNT.match(line.text))) or step_ended(line)


@reads(r"^\d+\) (?:\[.*\] › )?\S+:\d+:\d+ › ")
def playwright_failures(lines: Lines, at: int) -> Iterator[Block]:
    reported = list(entries(lines, at, _is_title, _ends_report))
    if not reported:
        return
    summary = reported[-1][1]
    end = block_end(lines, summary, lambda n: not (_COUNT.match(n.text) or _LISTED.match(n.text)))
    flaky = _flaky(lines[summary:end])
    for start, stop in reported:
        found = _TITLE.match(lines[start].text)
        title = lines[start].text.partition(") ")[2].rstrip("─= ")
        # The title goes on to name the step that failed, which the summary leaves out.
        steps = title.split(" › ")[:30]
        names = (" › ".join(steps[:count]) for count in range(len(steps), 0, -1))
        retried = next((name for name in names if name in flaky), None)
        # An annotation repeats the title above each retry.
        first = block_end(lines, start + 1, lambda line: line.text, stop - start - 1)
        heading = range(
            start, first + 1 if text_at(lines, first).startswith("Retry #") else start + 1
        )
        attempt = block_end(lines, heading.stop, _ends_attempt, stop - heading.stop)
        role = Role.FLAKY if retried else Role.FAILURE
        block = failed_test(lines, heading, attempt, "playwright", None, role)
        # A test that ran out of time has its browser closed, which fails the call in progress.
        if first < stop and lines[first].text.startswith("Test timeout of ") and _is_closed(block):
            block = block._replace(headline=lines[first], message=None)
        if found:
            yield block._replace(
                span=range(start, stop if end > summary else block.span.stop),
                test=retried or title,
                frames=[*block.frames, Frame(found[2], int(found[3]))],
                reproduce=command(
                    "npx", "playwright", "test", then=f"{_literal(found[2])}:{found[3]}"
                ),
            )
    if end > summary:
        yield Block(Role.NOISE, lines[summary], range(summary, end), tool="playwright")


def _is_closed(block: Block) -> bool:
    return block.headline.text.endswith(("has been closed", "Test ended."))


def _ends_attempt(line: Line) -> bool:
    return line.text.startswith(("Retry #", "attachment #", "Error Context:"))


def _flaky(summary: Lines) -> set[str]:
    names = set()
    group = ""
    for line in summary:
        if count := _COUNT.match(line.text):
            group = count[1]
        elif group == "flaky":
            names.add(line.text.rstrip("─= "))
    return names


@reads(r"^[✘x] +\d+ (?:\[.*\] › )?\S+:\d+:\d+ › ")
def playwright_attempt(lines: Lines, at: int) -> Iterator[Block]:
    """One failed attempt, which a later one may yet make good."""
    yield Block(Role.WARNING, lines[at], range(at, at + 1), kind="test", tool="playwright")


def _literal(path: str) -> str:
    """Playwright takes a path for a regular expression."""
    return "".join(f"\\{char}" if char in "[]()+$" else char for char in as_printed(path))
