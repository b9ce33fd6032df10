"""Rust's test harness, doctests and nextest."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.pointers import read_pointed
from bot.diagnosis.parse.spans import command_ending_in, in_log_order, non_blank_lines, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.cargo.panics import as_test, read_panic

_RESULT = Pattern(r"test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (\w+)")
_DOCTEST = Pattern(r"(.+\.(?:rs|md)) - .*\(line (\d{1,9})\)")
_NO_PANIC = Pattern(r"note: test did not panic as expected(?: at (.+):(\d{1,9}):\d+)?")
_STATUS = Pattern(
    r"(?:TRY \d+ )?([A-Z][A-Z+-]+)(?: \d+/\d+)? +\[[ \d.>]*s?\] +(?:\([ \d/─]+\) +)?\S+ +(\S+)"
)
_SOURCE = Pattern(r"Source: (.+?):(\d{1,9})")
_NEXTEST_ENDS = ("Summary [", "Cancelling due to", "Canceling due to", "────────────")


def _find_cause(lines: Lines, start: int, end: int) -> Block | None:
    """Return why a test failed, from its captured output. Its own thread's panic comes last."""
    relayed_panic = None
    for index in range(end - 1, start - 1, -1):
        text = lines[index].text
        if no_panic := _NO_PANIC.match(text):
            frames = [Frame(no_panic[1], int(no_panic[2]))] if no_panic[1] else []
            return Block(Role.FAILURE, lines[index], range(0), [lines[index]], frames=frames)
        if "panicked at " in text and (panic := read_panic(lines, index)):
            # A failed join or a poisoned lock only passes on the panic of another thread.
            if not any(word in panic.headline.text for word in ("JoinError", "Any {", "Poison")):
                return panic
            relayed_panic = relayed_panic or panic
        elif text.startswith("Error: ") and not relayed_panic:
            last = block_end(
                lines,
                index,
                lambda line: line.text.startswith(("Stack back", "stack b")),
                end - index,
            )
            return Block(
                Role.FAILURE, lines[index], range(0), non_blank_lines(lines, index, last)[:8]
            )
    errors = (index for index in range(start, end) if lines[index].text.startswith("error"))
    diagnostics = (read_pointed(lines, index + 1) for index in errors)
    return relayed_panic or next(filter(None, diagnostics), None)


def _snapshot_lines(output: Lines) -> list[Line]:
    """Return the location and diff that insta prints before it panics in its own code."""
    sources = [line for line in output if line.text.startswith("Source: ")]
    changed = [line for line in output if "│-" in line.text or "│+" in line.text]
    return [sources[0], *changed[:10]] if sources and changed else []


def _failed_test_block(lines: Lines, span: range, test: str) -> Block:
    banner = lines[span.start]
    cause = _find_cause(lines, span.start + 1, span.stop)
    if cause is None:
        shown = non_blank_lines(lines, span.start, span.stop)
        return as_test(Block(Role.SUMMARY, banner, span, in_log_order([banner], shown[-6:])), test)
    frames = list(cause.frames)
    # A doctest's panic counts lines from the start of the example, so the name's line is used.
    if (doctest := _DOCTEST.match(test)) and cause.tool == "rust":
        frames = [Frame(doctest[1], int(doctest[2]))]
    snapshot = _snapshot_lines(lines[span.start : span.stop])
    if snapshot and (source := _SOURCE.match(snapshot[0].text)):
        frames.append(Frame(source[1], int(source[2])))
    shown = in_log_order([banner], snapshot, cause.shown)
    return as_test(cause._replace(role=Role.FAILURE, span=span, shown=shown, frames=frames), test)


def _ends_capture(line: Line) -> bool:
    text = line.text
    return text in ("failures:", "successes:") or (text[:5] == "---- " and text[-5:] == " ----")


@reads(r"^---- .+ stdout ----$")
def captured_output(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, _ends_capture)
    block = _failed_test_block(lines, range(index, end), lines[index].text[5:-12])
    if block.role is Role.FAILURE:
        yield block


@reads(r"^test .+ \.\.\. (?:FAILED|ok|ignored)")
def result(lines: Lines, index: int) -> Iterator[Block]:
    if match := _RESULT.match(lines[index].text):
        block = Block(Role.NOISE, lines[index], range(index, index + 1))
        failed = match[2] == "FAILED"
        yield as_test(block._replace(role=Role.SUMMARY), match[1]) if failed else block


@reads(r"^failures:$")
def failure_list(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, lambda line: not line.text or line.text.endswith(":"), 500)
    listed = text_at(lines, end + 1).startswith("test result: ")
    yield Block(Role.NOISE, lines[index], range(index, end if listed else index + 1))


def _ends_status(line: Line) -> bool:
    return line.text.startswith(_NEXTEST_ENDS) or (
        "] " in line.text and bool(_STATUS.match(line.text))
    )


@reads(
    r"^(?:TRY \d+ )?(?:FAIL|PASS|FLAKY|TIMEOUT|TMT|ABORT|SIG[A-Z]+|LEAK-FAIL)[ \d/]* \[ *[\d.]+s\] "
)
def nextest(lines: Lines, index: int) -> Iterator[Block]:
    line = lines[index]
    if not (match := _STATUS.match(line.text)):
        return
    status, test = match.groups()
    if status in ("PASS", "FLAKY"):
        role = Role.NOISE if line.text.startswith("PASS") else Role.FLAKY
        yield Block(role, line, range(index, index + 1), kind="test", tool="nextest", test=test)
        return
    titles = (text_at(lines, index + 1) or text_at(lines, index + 2)).lower()
    has_output = "stdout" in titles or "stderr" in titles or "output" in titles
    end = block_end(lines, index + 1, _ends_status) if has_output else index + 1
    yield _failed_test_block(lines, range(index, end), test)._replace(
        kind="timeout" if status in ("TIMEOUT", "TMT") else "test",
        tool="nextest",
        reproduce=command_ending_in("cargo", "nextest", "run", then=test),
    )
