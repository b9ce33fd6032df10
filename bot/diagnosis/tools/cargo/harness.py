"""Rust's test harness, doctests and nextest."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.shapes.pointers import read_pointed
from bot.diagnosis.parse.spans import command, filled, in_order, text_at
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


def _cause(lines: Lines, start: int, end: int) -> Block | None:
    """Why a test failed, from its captured output. A panic of its own thread comes last."""
    found = None
    for at in range(end - 1, start - 1, -1):
        text = lines[at].text
        if unmet := _NO_PANIC.match(text):
            frames = [Frame(unmet[1], int(unmet[2]))] if unmet[1] else []
            return Block(Role.FAILURE, lines[at], range(0), [lines[at]], frames=frames)
        if "panicked at " in text and (panic := read_panic(lines, at)):
            # A failed join or a poisoned lock only passes on the panic of another thread.
            if not any(word in panic.headline.text for word in ("JoinError", "Any {", "Poison")):
                return panic
            found = found or panic
        elif text.startswith("Error: ") and not found:
            last = block_end(
                lines, at, lambda x: x.text.startswith(("Stack back", "stack b")), end - at
            )
            return Block(Role.FAILURE, lines[at], range(0), filled(lines, at, last)[:8])
    errors = (at for at in range(start, end) if lines[at].text.startswith("error"))
    return found or next(filter(None, (read_pointed(lines, at + 1) for at in errors)), None)


def _snapshot(output: Lines) -> list[Line]:
    """insta panics in its own code, after it has printed the assertion's place and a diff."""
    sources = [line for line in output if line.text.startswith("Source: ")]
    changed = [line for line in output if "│-" in line.text or "│+" in line.text]
    return [sources[0], *changed[:10]] if sources and changed else []


def _failed(lines: Lines, span: range, test: str) -> Block:
    banner = lines[span.start]
    cause = _cause(lines, span.start + 1, span.stop)
    if cause is None:
        shown = filled(lines, span.start, span.stop)
        return as_test(Block(Role.SUMMARY, banner, span, in_order([banner], shown[-6:])), test)
    frames = list(cause.frames)
    if doctest := _DOCTEST.match(test):  # Its panics count lines from the example's own start.
        frames = [Frame(doctest[1], int(doctest[2]))] if cause.tool == "rust" else frames
    snapshot = _snapshot(lines[span.start : span.stop])
    frames += [Frame(x[1], int(x[2])) for line in snapshot[:1] if (x := _SOURCE.match(line.text))]
    shown = in_order([banner], snapshot, cause.shown)
    return as_test(cause._replace(role=Role.FAILURE, span=span, shown=shown, frames=frames), test)


def _ends_capture(line: Line) -> bool:
    text = line.text
    return text in ("failures:", "successes:") or (text[:5] == "---- " and text[-5:] == " ----")


@reads(r"^---- .+ stdout ----$")
def captured_output(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, _ends_capture)
    block = _failed(lines, range(at, end), lines[at].text[5:-12])
    if block.role is Role.FAILURE:
        yield block


@reads(r"^test .+ \.\.\. (?:FAILED|ok|ignored)")
def result(lines: Lines, at: int) -> Iterator[Block]:
    if found := _RESULT.match(lines[at].text):
        block = Block(Role.NOISE, lines[at], range(at, at + 1))
        failed = found[2] == "FAILED"
        yield as_test(block._replace(role=Role.SUMMARY), found[1]) if failed else block


@reads(r"^failures:$")
def failure_list(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not line.text or line.text.endswith(":"), 500)
    listed = text_at(lines, end + 1).startswith("test result: ")
    yield Block(Role.NOISE, lines[at], range(at, end if listed else at + 1))


def _ends_status(line: Line) -> bool:
    return line.text.startswith(_NEXTEST_ENDS) or (
        "] " in line.text and bool(_STATUS.match(line.text))
    )


@reads(
    r"^(?:TRY \d+ )?(?:FAIL|PASS|FLAKY|TIMEOUT|TMT|ABORT|SIG[A-Z]+|LEAK-FAIL)[ \d/]* \[ *[\d.]+s\] "
)
def nextest(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    if not (found := _STATUS.match(line.text)):
        return
    status, test = found.groups()
    if status in ("PASS", "FLAKY"):
        role = Role.NOISE if line.text.startswith("PASS") else Role.FLAKY
        yield Block(role, line, range(at, at + 1), kind="test", tool="nextest", test=test)
        return
    titles = (text_at(lines, at + 1) or text_at(lines, at + 2)).lower()
    has_output = "stdout" in titles or "stderr" in titles or "output" in titles
    end = block_end(lines, at + 1, _ends_status) if has_output else at + 1
    yield _failed(lines, range(at, end), test)._replace(
        kind="timeout" if status in ("TIMEOUT", "TMT") else "test",
        tool="nextest",
        reproduce=command("cargo", "nextest", "run", then=test),
    )
