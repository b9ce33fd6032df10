"""A Rust panic and its backtrace. Since 1.73 the message follows the place, on its own lines."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import (
    command_ending_in,
    in_log_order,
    line_texts,
    non_blank_lines,
    skip_blank,
    text_at,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

PANIC = Pattern(r"(?:test \S+ \.\.\. )?thread '(.*?)'(?: \(\d+\))? panicked at (.*)")
_NEW_PLACE = Pattern(r"(.+):(\d{1,9}):\d+:$")
_OLD_PLACE = Pattern(r"(?:'?(.*))?', (\S+?):(\d{1,9})(?::\d+)?$")
_SYMBOL = Pattern(r"\d+: +(?:0x[0-9a-f]+ - )?(\S.*)")
_SOURCE = Pattern(r"at (.+?):(\d{1,9})(?::\d+)?$")
_MESSAGE_ENDS = ("note: ", "stack backtrace:", "thread '", "---- ", "test ", "failures:", "error: ")
_SHOWN_LINES = 10


def _ends_message(line: Line) -> bool:
    return line.text.startswith(_MESSAGE_ENDS)


def is_library(path: str) -> bool:
    path = path.replace("\\", "/")
    return path.startswith(("/rustc/", "library/")) or "/.cargo/" in path or "/.rustup/" in path


def _read_backtrace(lines: Lines, index: int) -> tuple[list[Frame], int]:
    if text_at(lines, index) != "stack backtrace:":
        return [], index
    end = block_end(
        lines, index + 1, lambda line: not (_SYMBOL.match(line.text) or _SOURCE.match(line.text))
    )
    frames = []
    for position in range(index + 2, end):
        source = _SOURCE.match(lines[position].text)
        symbol = _SYMBOL.match(lines[position - 1].text)
        if source and symbol and not is_library(source[1]) and "{{closure}}" not in symbol[1]:
            shown = lines[position - 1 : position + 1]
            frames.append(Frame(source[1], int(source[2]), symbol[1], shown))
    return frames[:3], end


def read_panic(lines: Lines, index: int) -> Block | None:
    """Read the panic at `index`, with its thread's name as the test."""
    if not (match := PANIC.match(lines[index].text)):
        return None
    limit = block_end(lines, index + 1, _ends_message, 200)
    if place := _NEW_PLACE.match(match[2]):
        path, line = place[1], int(place[2])
        if not _ends_message(lines[min(limit, len(lines) - 1)]):
            start = skip_blank(lines, index + 1, 1)
            limit = block_end(
                lines, start, lambda line: not line.text, min(limit - start, _SHOWN_LINES)
            )
        details = non_blank_lines(lines, index + 1, limit)[:_SHOWN_LINES]
        child_failed = details and "exited with status code" in details[0].text
        not_found = [line for line in details if child_failed and "not found" in line.text]
        headline, message = (not_found or details or [lines[index]])[0], None
    else:
        last = block_end(lines, index, lambda line: _OLD_PLACE.search(line.text), limit - index)
        place = _OLD_PLACE.search(text_at(lines, last))
        path, line = (place[2], int(place[3])) if place else ("", 0)
        limit = last + 1 if place else index + 1
        details = non_blank_lines(lines, index + 1, limit)[:_SHOWN_LINES]
        whole = _OLD_PLACE.match(match[2])
        headline = lines[index]
        message = (whole[1] if whole else match[2].removeprefix("'")) or None
    callers, end = _read_backtrace(lines, max(limit, index + 1))
    if text_at(lines, end).startswith(("note: run with", "note: Some details")):
        end += 1
    frames = [Frame(path, line, library=is_library(path))] if path else []
    return Block(
        Role.ERROR,
        headline,
        range(index, end),
        in_log_order([lines[index]], details, *(frame.lines for frame in callers)),
        "exception",
        "rust",
        match[1],
        [*frames, *callers],
        message,
        line_texts([line for line in details if line is not headline][:3]),
    )


def as_test(block: Block, test: str) -> Block:
    rerun = command_ending_in("cargo", "test", "--", "--exact", then=test)
    if " - " in test:  # A doctest: `src/lib.rs - total (line 3)`.
        rerun = command_ending_in(
            "cargo", "test", "--doc", then=test.partition(" - ")[2].partition("(")[0].strip()
        )
    return block._replace(kind="test", tool="cargo", test=test, reproduce=rerun)


@reads(r"thread '.*' (?:\(\d+\) )?panicked at ")
def panic(lines: Lines, index: int) -> Iterator[Block]:
    """Read a panic, and judge it by the test result that follows.

    With `--nocapture`, tests that are meant to panic print the same as those that fail.
    """
    if not (block := read_panic(lines, index)):
        return
    thread = block.test or ""
    following = line_texts(lines[block.span.stop : block.span.stop + 12])
    if f"test {thread} ... FAILED" in following or "FAILED" in following[:2]:
        yield as_test(block._replace(role=Role.FAILURE), thread)
    elif f"test {thread} - should panic ... ok" in following:
        yield block._replace(role=Role.NOISE, test=None)
    else:
        yield block._replace(role=Role.FAILURE if thread == "main" else Role.ERROR, test=None)
