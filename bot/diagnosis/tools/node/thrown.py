"""A thrown error as test runners report it: message, comparison, source, frames and causes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end
from bot.diagnosis.parse.spans import in_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import (
    SOURCE_FILE,
    frame_in,
    is_caret_row,
    is_source_row,
)

NAMES_ERROR = Pattern(r"^(?:Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::|$)")
_BARE = Pattern(r"^(?:Uncaught )?[\w.$]*(?:Error|Exception|Failed)(?: \[\w+\])?:?$|^Message:$")
_CAUSE = Pattern(r"^(?:\[cause\]|Caused by|[Cc]ause): (.*[^{\[])$")
_SPECIFIC = Pattern(r"['\"`/\d]|expect|[Aa]ssert")
_TIMED_OUT = Pattern(
    r"(?i)exceeded timeout of|timeout of \d+ ?ms exceeded|(?:test|hook) timed out"
    r"|was not invoked within|did not complete within"
)
_PLACE_IN_MESSAGE = Pattern(
    rf"^(?:\w*Error: )?((?:[A-Za-z]:)?[^\s:]+(?:{SOURCE_FILE}|\.(?:s?css|less|mdx?)))"
    r"(?::(\d{1,9}):\d+|\((\d{1,9}),\d+\)|: .*\((\d{1,9}):\d+\))"
)
_TIMED_OUT_IN = Pattern(r"ensure it resolves\. \((.+)\)$")
"""Mocha names the test's file, and its stack holds only timers."""
_COMPARED = (
    "Expected",
    "Received",
    "expected",
    "received",
    "actual",
    "Actual",
    "Locator",
    "+",
    "-",
)
_MESSAGE_LINES = 12
_UNBOUNDED_MESSAGE_LINES = 60


class Thrown(NamedTuple):
    headline: Line
    message: str
    shown: list[Line]
    frames: list[Frame]
    identity: list[str]
    end: int
    """After its last frame or quoted source; without either, after its message."""

    def block(self, role: Role, start: int, tool: str, kind: Kind = "exception") -> Block:
        return Block(
            role,
            self.headline,
            range(start, self.end),
            self.shown,
            "timeout" if _TIMED_OUT.search(self.message) else kind,
            tool,
            frames=self.frames,
            message=self.message,
            identity=self.identity,
        )


def read_thrown(lines: Lines, start: int, stop: int) -> Thrown | None:
    """The error that is reported first between two positions."""
    message: list[Line] = []
    source: list[Line] = []
    frames: list[Frame] = []
    causes: list[tuple[Line, str, int]] = []
    end = None
    for at in range(start, stop):
        line = lines[at]
        if not line.text:
            continue
        if frame := frame_in(line):
            frames.append(frame)
            end = at + 1
        elif is_source_row(line.text):
            if is_caret_row(line.text) and not source and at > start:
                source = [lines[at - 1], line]
            end = at + 1
        elif end is None:
            message.append(line)
        elif cause := _cause(lines, at):
            causes.append((line, cause, len(frames)))
            end = at + 1
        elif _is_property(lines, at, end):
            end = at + 1
        elif at - end > 3:
            break  # What follows the stack at a distance is something else's.
    if not message:
        return None
    if end is None:
        end = _message_end(lines, start, stop)
        message = [line for line in message if line.number <= lines[end - 1].number]
    return _with_cause(_described(message, source, frames, end), causes)


def _cause(lines: Lines, at: int) -> str | None:
    text = lines[at].text
    if lines[at - 1].text in ("[errors]: [", "Cause:"):
        return text
    return found[1] if "ause" in text and (found := _CAUSE.match(text)) else None


def _is_property(lines: Lines, at: int, end: int) -> bool:
    """Node prints an error's own properties in braces after its last frame."""
    line, above = lines[at], lines[at - 1]
    if at != end:
        return False
    closes = line.text.rstrip(",") in ("}", "]")
    return above.text.endswith(("{", ",", "[")) or closes or line.text.startswith("... ")


def _message_end(lines: Lines, start: int, stop: int) -> int:
    first = block_end(lines, start, lambda line: line.text, stop - start)
    end = first + 1
    for at in range(first + 1, min(stop, first + _UNBOUNDED_MESSAGE_LINES)):
        line = lines[at]
        if line.text and (line.indent < lines[first].indent or (at > end and not line.indent)):
            break
        end = at + 1 if line.text else end
    return end


def _described(message: list[Line], source: list[Line], frames: list[Frame], end: int) -> Thrown:
    at = _headline_position(message)
    headline = message[at]
    detail = _detail(message[at + 1 :])
    if place := _PLACE_IN_MESSAGE.match(headline.text):
        frames = [Frame(place[1], int(place[2] or place[3] or place[4])), *frames]
    elif spec := _TIMED_OUT_IN.search(headline.text):
        frames = [*frames, Frame(spec[1])]
    compared = [line.text for line in detail if line.text.startswith(_COMPARED)][:6]
    statement = [line.text.partition("|")[2].strip() for line in source[:1]]
    is_assertion = "expect" in headline.text or "ssert" in message[0].text
    stack = [line for frame in frames if not frame.library for line in frame.lines]
    shown = in_order(message[:1], [headline], detail, source, stack)
    identity = [*compared, *statement] if is_assertion else []
    return Thrown(headline, headline.text, shown, frames, identity, end)


def _headline_position(message: list[Line]) -> int:
    first = message[0].text
    if first.startswith("Jest encountered an unexpected token"):
        return next((at for at, n in enumerate(message) if NAMES_ERROR.match(n.text)), 0)
    return 1 if len(message) > 1 and _BARE.match(first) and len(message[1].text) > 2 else 0


def _detail(below: list[Line]) -> list[Line]:
    """The lines under the headline. Of a long comparison, those that differ."""
    if len(below) <= _MESSAGE_LINES:
        return below
    differing = [line for line in below[2:] if line.text.startswith(_COMPARED)]
    return [*below[:2], *(differing or below[2:])][:_MESSAGE_LINES]


def _with_cause(thrown: Thrown, causes: list[tuple[Line, str, int]]) -> Thrown:
    """A vague error, such as `fetch failed`, gives way to its cause."""
    shown = in_order(thrown.shown, [line for line, _, _ in causes[:3]])
    for line, text, first in causes[:5]:
        if _SPECIFIC.search(thrown.message) or _BARE.match(text):
            continue
        frames = [*thrown.frames[first:], *thrown.frames[:first]]
        thrown = thrown._replace(headline=line, message=text, frames=frames)
    return thrown._replace(shown=shown)


def failed_test(
    lines: Lines, title: range, stop: int, tool: str, test: str | None, role: Role = Role.FAILURE
) -> Block:
    """The report of a test whose name is on the lines of `title`."""
    heading = [line for line in lines[title.start : title.stop] if line.text]
    thrown = read_thrown(lines, title.stop, stop)
    if thrown is None:
        return Block(role, heading[0], title, heading, "test", tool, test)
    block = thrown.block(role, title.start, tool, "test")
    return block._replace(test=test, shown=[*heading, *thrown.shown])


def entries(
    lines: Lines, at: int, is_title: Callable[[Line], object], is_end: Callable[[Line], object]
) -> Iterator[tuple[int, int]]:
    """Where each entry of a report begins and ends, from the title at `at` to the report's end."""
    while at < len(lines) and is_title(lines[at]):
        stop = block_end(lines, at + 1, lambda line: is_title(line) or is_end(line))
        yield at, stop
        at = stop


def step_ended(line: Line) -> bool:
    return line.marked and line.text.startswith("Process completed")


def name_pattern(name: str) -> str:
    """A test's name as a regular expression that cannot pass for an option."""
    escaped = "".join(f"\\{char}" if char in r"\^$.|?*+()[]{}" else char for char in name)
    return f"\\{escaped}" if escaped.startswith("-") else escaped
