"""Vitest's default reporter."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import command_ending_in
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import SOURCE_FILE
from bot.diagnosis.tools.node.thrown import (
    failed_test_block,
    is_step_end,
    name_pattern,
    read_thrown,
)

_TITLE = Pattern(rf"^FAIL +(?:.*? )??(\S+{SOURCE_FILE})(?::\d+)*(?: > (.+)| \[ .* \])$")
_RETRIED = Pattern(r"^✓ (?:\|[^|]+\| )?(.+?)(?: \d+ms)? \(retry x\d+\)")
_RULER = "⎯⎯"
_SUMMARY = ("Test Files ", "Tests ")


def _ends_entry(line: Line) -> bool:
    return line.text.startswith((_RULER, "FAIL ", *_SUMMARY)) or is_step_end(line)


@reads(r"^FAIL .*(?: > | \[ .* \]$)")
def vitest_failure(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failure. Tests that fail with the same error are listed together above it."""
    titles_end = block_end(lines, index, lambda line: not _TITLE.match(line.text))
    if titles_end == index:
        return
    stop = block_end(lines, titles_end, _ends_entry)
    shared = failed_test_block(lines, range(titles_end - 1, titles_end), stop, "vitest", None)
    ends_at_ruler = stop < len(lines) and lines[stop].text.startswith(_RULER)
    span = range(index, stop if ends_at_ruler else shared.span.stop)
    for line in lines[index:titles_end]:
        if match := _TITLE.match(line.text):
            path, name = match[1], match[2]
            reproduce = command_ending_in("npx", "vitest", "run", then=path)
            if reproduce and name:
                reproduce += ("-t", name_pattern(name.rpartition(" > ")[2]))
            yield shared._replace(
                span=span,
                shown=[line, *shared.shown[1:]],
                test=f"{path} > {name}" if name else path,
                frames=[*shared.frames, Frame(path)],
                reproduce=reproduce,
            )


@reads(r"^⎯+ .* ⎯+$")
def vitest_section(lines: Lines, index: int) -> Iterator[Block]:
    title = lines[index].text.strip("⎯ ")
    stop = block_end(lines, index + 1, _ends_entry)
    is_heading = title.startswith(("Failed ", "Unhandled Errors"))
    thrown = None if is_heading else read_thrown(lines, index + 1, stop)
    if thrown is None:
        end = min(stop, index + 5) if title == "Unhandled Errors" else index + 1
        yield Block(Role.NOISE, lines[index], range(index, end), tool="vitest")
        return
    ends_at_ruler = stop < len(lines) and lines[stop].text.startswith(_RULER)
    block = thrown._replace(end=stop if ends_at_ruler else thrown.end).to_block(
        Role.FAILURE, index, "vitest"
    )
    yield block._replace(shown=[lines[index], *block.shown])


@reads(r"^std(?:out|err) \| \S")
def vitest_console(lines: Lines, index: int) -> Iterator[Block]:
    """Mark a test's console output as noise, up to the next blank line."""
    end = block_end(lines, index + 1, lambda line: not line.text or _ends_entry(line), 200)
    yield Block(Role.NOISE, lines[index], range(index, end), tool="vitest")


@reads(r"^→ ")
def vitest_progress(lines: Lines, index: int) -> Iterator[Block]:
    """Read a failure in the progress output. The final report says more, if the run reaches it."""
    if index and lines[index - 1].text.startswith(("× ", "❯ ")):
        end = block_end(lines, index, lambda line: not line.text.startswith("→ "))
        message = lines[index].text[2:]
        yield Block(
            Role.WARNING, lines[index], range(index - 1, end), (), "test", "vitest", message=message
        )


@reads(r"^✓ .*\(retry x\d+\)")
def vitest_retried(lines: Lines, index: int) -> Iterator[Block]:
    if match := _RETRIED.match(lines[index].text):
        yield Block(
            Role.FLAKY, lines[index], range(index, index + 1), (), "test", "vitest", match[1]
        )
