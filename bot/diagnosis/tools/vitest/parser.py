"""Vitest's default reporter."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import command
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import SOURCE_FILE
from bot.diagnosis.tools.node.thrown import (
    failed_test,
    name_pattern,
    read_thrown,
    step_ended,
)

_TITLE = Pattern(rf"^FAIL +(?:.*? )??(\S+{SOURCE_FILE})(?::\d+)*(?: > (.+)| \[ .* \])$")
_RETRIED = Pattern(r"^✓ (?:\|[^|]+\| )?(.+?)(?: \d+ms)? \(retry x\d+\)")
_RULE = "⎯⎯"
_SUMMARY = ("Test Files ", "Tests ")


def _ends_entry(line: Line) -> bool:
    return line.text.startswith((_RULE, "FAIL ", *_SUMMARY)) or step_ended(line)


@reads(r"^FAIL .*(?: > | \[ .* \]$)")
def vitest_failure(lines: Lines, at: int) -> Iterator[Block]:
    """Tests that fail with the same error are listed together above it."""
    below = block_end(lines, at, lambda line: not _TITLE.match(line.text))
    if below == at:
        return
    stop = block_end(lines, below, _ends_entry)
    shared = failed_test(lines, range(below - 1, below), stop, "vitest", None)
    closed = stop < len(lines) and lines[stop].text.startswith(_RULE)
    span = range(at, stop if closed else shared.span.stop)
    for line in lines[at:below]:
        if found := _TITLE.match(line.text):
            path, name = found[1], found[2]
            reproduce = command("npx", "vitest", "run", then=path)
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
def vitest_section(lines: Lines, at: int) -> Iterator[Block]:
    title = lines[at].text.strip("⎯ ")
    stop = block_end(lines, at + 1, _ends_entry)
    is_heading = title.startswith(("Failed ", "Unhandled Errors"))
    thrown = None if is_heading else read_thrown(lines, at + 1, stop)
    if thrown is None:
        end = min(stop, at + 5) if title == "Unhandled Errors" else at + 1
        yield Block(Role.NOISE, lines[at], range(at, end), tool="vitest")
        return
    closed = stop < len(lines) and lines[stop].text.startswith(_RULE)
    block = thrown._replace(end=stop if closed else thrown.end).block(Role.FAILURE, at, "vitest")
    yield block._replace(shown=[lines[at], *block.shown])


@reads(r"^std(?:out|err) \| \S")
def vitest_console(lines: Lines, at: int) -> Iterator[Block]:
    """What a test printed, up to a blank line."""
    end = block_end(lines, at + 1, lambda line: not line.text or _ends_entry(line), 200)
    yield Block(Role.NOISE, lines[at], range(at, end), tool="vitest")


@reads(r"^→ ")
def vitest_progress(lines: Lines, at: int) -> Iterator[Block]:
    """A failure as it happens. The report at the end says more, if the run gets that far."""
    if at and lines[at - 1].text.startswith(("× ", "❯ ")):
        end = block_end(lines, at, lambda line: not line.text.startswith("→ "))
        message = lines[at].text[2:]
        yield Block(
            Role.WARNING, lines[at], range(at - 1, end), (), "test", "vitest", message=message
        )


@reads(r"^✓ .*\(retry x\d+\)")
def vitest_retried(lines: Lines, at: int) -> Iterator[Block]:
    if found := _RETRIED.match(lines[at].text):
        yield Block(Role.FLAKY, lines[at], range(at, at + 1), (), "test", "vitest", found[1])
