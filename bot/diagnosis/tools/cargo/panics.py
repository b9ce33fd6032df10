"""A Rust panic and its backtrace. Since 1.73 the message follows the place, on its own lines."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import (
    command,
    filled,
    in_order,
    skip_blank,
    text_at,
    texts,
)
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

PANIC = Pattern(r"(?:test \S+ \.\.\. )?thread '(.*?)'(?: \(\d+\))? panicked at (.*)")
_NEW_PLACE = Pattern(r"(.+):(\d{1,9}):\d+:$")
_OLD_PLACE = Pattern(r"(?:'?(.*))?', (\S+?):(\d{1,9})(?::\d+)?$")
_SYMBOL = Pattern(r"\d+: +(?:0x[0-9a-f]+ - )?(\S.*)")
_SOURCE = Pattern(r"at (.+?):(\d{1,9})(?::\d+)?$")
_AFTER = ("note: ", "stack backtrace:", "thread '", "---- ", "test ", "failures:", "error: ")
_SHOWN = 10


def _ends_message(line: Line) -> bool:
    return line.text.startswith(_AFTER)


def is_library(path: str) -> bool:
    path = path.replace("\\", "/")
    return path.startswith(("/rustc/", "library/")) or "/.cargo/" in path or "/.rustup/" in path


def _backtrace(lines: Lines, at: int) -> tuple[list[Frame], int]:
    if text_at(lines, at) != "stack backtrace:":
        return [], at
    end = block_end(lines, at + 1, lambda x: not (_SYMBOL.match(x.text) or _SOURCE.match(x.text)))
    frames = []
    for position in range(at + 2, end):
        source, symbol = (
            _SOURCE.match(lines[position].text),
            _SYMBOL.match(lines[position - 1].text),
        )
        if source and symbol and not is_library(source[1]) and "{{closure}}" not in symbol[1]:
            shown = lines[position - 1 : position + 1]
            frames.append(Frame(source[1], int(source[2]), symbol[1], shown))
    return frames[:3], end


def read_panic(lines: Lines, at: int) -> Block | None:
    """The panic at `at`, with its thread's name as the test."""
    if not (found := PANIC.match(lines[at].text)):
        return None
    limit = block_end(lines, at + 1, _ends_message, 200)
    if place := _NEW_PLACE.match(found[2]):
        path, line = place[1], int(place[2])
        if not _ends_message(lines[min(limit, len(lines) - 1)]):
            start = skip_blank(lines, at + 1, 1)
            limit = block_end(lines, start, lambda line: not line.text, min(limit - start, _SHOWN))
        said = filled(lines, at + 1, limit)[:_SHOWN]
        relays = said and "exited with status code" in said[0].text
        telling = [line for line in said if relays and "not found" in line.text]
        headline, message = (telling or said or [lines[at]])[0], None
    else:
        last = block_end(lines, at, lambda line: _OLD_PLACE.search(line.text), limit - at)
        place = _OLD_PLACE.search(text_at(lines, last))
        path, line = (place[2], int(place[3])) if place else ("", 0)
        limit = last + 1 if place else at + 1
        said = filled(lines, at + 1, limit)[:_SHOWN]
        whole = _OLD_PLACE.match(found[2])
        headline, message = lines[at], (whole[1] if whole else found[2].removeprefix("'")) or None
    callers, end = _backtrace(lines, max(limit, at + 1))
    end += text_at(lines, end).startswith(("note: run with", "note: Some details"))
    frames = [Frame(path, line, library=is_library(path))] if path else []
    return Block(
        Role.ERROR,
        headline,
        range(at, end),
        in_order([lines[at]], said, *(frame.lines for frame in callers)),
        "exception",
        "rust",
        found[1],
        [*frames, *callers],
        message,
        texts([line for line in said if line is not headline][:3]),
    )


def as_test(block: Block, test: str) -> Block:
    run = command("cargo", "test", "--", "--exact", then=test)
    if " - " in test:  # A doctest: `src/lib.rs - total (line 3)`.
        run = command(
            "cargo", "test", "--doc", then=test.partition(" - ")[2].partition("(")[0].strip()
        )
    return block._replace(kind="test", tool="cargo", test=test, reproduce=run)


@reads(r"thread '.*' (?:\(\d+\) )?panicked at ")
def panic(lines: Lines, at: int) -> Iterator[Block]:
    """With `--nocapture`, tests that are meant to panic print the same as those that fail."""
    if not (block := read_panic(lines, at)):
        return
    thread = block.test or ""
    verdicts = texts(lines[block.span.stop : block.span.stop + 12])
    if f"test {thread} ... FAILED" in verdicts or "FAILED" in verdicts[:2]:
        yield as_test(block._replace(role=Role.FAILURE), thread)
    elif f"test {thread} - should panic ... ok" in verdicts:
        yield block._replace(role=Role.NOISE, test=None)
    else:
        yield block._replace(role=Role.FAILURE if thread == "main" else Role.ERROR, test=None)
