"""Playwright Test's list of failures, and the summary that says which of them passed on retry."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored
from bot.diagnosis.parse.spans import command_ending_in, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.thrown import failed_test_block, is_step_end, report_entries

_TEST = r"(?:\[([^\]]+)\] › )?(\S+):(\d{1,9}):\d+ › "
_TITLE = Pattern(rf"^\d+\) {_TEST}")
_LISTED = Pattern(rf"^{_TEST}")
_COUNT = Pattern(r"^\d+ (failed|flaky|interrupted|skipped|did not run|passed)(?: \(.*\))?$")


def _is_title(line: Line) -> bool:
    return " › " in line.text and bool(_TITLE.match(line.text))


def _ends_report(line: Line) -> bool:
    return (line.text[:1].isdigit() and bool(_COUNT.match(line.text))) or is_step_end(line)


@reads(r"^\d+\) (?:\[.*\] › )?\S+:\d+:\d+ › ")
def playwright_failures(lines: Lines, index: int) -> Iterator[Block]:
    entries = list(report_entries(lines, index, _is_title, _ends_report))
    if not entries:
        return
    summary_start = entries[-1][1]
    end = block_end(
        lines, summary_start, lambda line: not (_COUNT.match(line.text) or _LISTED.match(line.text))
    )
    flaky = _flaky_titles(lines[summary_start:end])
    for start, stop in entries:
        match = _TITLE.match(lines[start].text)
        title = lines[start].text.partition(") ")[2].rstrip("─= ")
        # The title goes on to name the step that failed, which the summary leaves out.
        steps = title.split(" › ")[:30]
        names = (" › ".join(steps[:count]) for count in range(len(steps), 0, -1))
        flaky_title = next((name for name in names if name in flaky), None)
        # An annotation repeats the title above each retry.
        first = block_end(lines, start + 1, lambda line: line.text, stop - start - 1)
        if text_at(lines, first).startswith("Retry #"):
            heading = range(start, first + 1)
        else:
            heading = range(start, start + 1)
        attempt_end = block_end(lines, heading.stop, _ends_attempt, stop - heading.stop)
        role = Role.FLAKY if flaky_title else Role.FAILURE
        block = failed_test_block(lines, heading, attempt_end, "playwright", None, role)
        # A test that ran out of time has its browser closed, which fails the call in progress.
        if (
            first < stop
            and lines[first].text.startswith("Test timeout of ")
            and _says_browser_closed(block)
        ):
            block = block._replace(headline=lines[first], message=None)
        if match:
            yield block._replace(
                span=range(start, stop if end > summary_start else block.span.stop),
                test=flaky_title or title,
                frames=[*block.frames, Frame(match[2], int(match[3]))],
                reproduce=command_ending_in(
                    "npx", "playwright", "test", then=f"{_escaped_path(match[2])}:{match[3]}"
                ),
            )
    if end > summary_start:
        yield Block(Role.NOISE, lines[summary_start], range(summary_start, end), tool="playwright")


def _says_browser_closed(block: Block) -> bool:
    return block.headline.text.endswith(("has been closed", "Test ended."))


def _ends_attempt(line: Line) -> bool:
    return line.text.startswith(("Retry #", "attachment #", "Error Context:"))


def _flaky_titles(summary: Lines) -> set[str]:
    names = set()
    group = ""
    for line in summary:
        if count := _COUNT.match(line.text):
            group = count[1]
        elif group == "flaky":
            names.add(line.text.rstrip("─= "))
    return names


@reads(r"^[✘x] +\d+ (?:\[.*\] › )?\S+:\d+:\d+ › ")
def playwright_attempt(lines: Lines, index: int) -> Iterator[Block]:
    """Read one failed attempt as a warning, since a later attempt may still pass."""
    yield Block(Role.WARNING, lines[index], range(index, index + 1), kind="test", tool="playwright")


def _escaped_path(path: str) -> str:
    """Escape a path, because Playwright treats it as a regular expression."""
    return "".join(
        f"\\{char}" if char in "[]()+$" else char for char in with_odd_paths_restored(path)
    )
