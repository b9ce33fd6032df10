"""A thrown error as test runners report it: message, comparison, source, frames and causes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.node.frames import (
    SOURCE_FILE,
    frame_in,
    is_caret_row,
    is_source_row,
)

NAMES_ERROR = Pattern(r"^(?:Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::|$)")
_NAME_WITHOUT_MESSAGE = Pattern(
    r"^(?:Uncaught )?[\w.$]*(?:Error|Exception|Failed)(?: \[\w+\])?:?$|^Message:$"
)
_CAUSE = Pattern(r"^(?:\[cause\]|Caused by|[Cc]ause): (.*[^{\[])$")
_SPECIFIC_MESSAGE = Pattern(r"['\"`/\d]|expect|[Aa]ssert")
_TIMED_OUT = Pattern(
    r"(?i)exceeded timeout of|timeout of \d+ ?ms exceeded|(?:test|hook) timed out"
    r"|was not invoked within|did not complete within"
)
_PLACE_IN_MESSAGE = Pattern(
    rf"^(?:\w*Error: )?((?:[A-Za-z]:)?[^\s:]+(?:{SOURCE_FILE}|\.(?:s?css|less|mdx?)))"
    r"(?::(\d{1,9}):\d+|\((\d{1,9}),\d+\)|: .*\((\d{1,9}):\d+\))"
)
_TIMED_OUT_IN = Pattern(r"ensure it resolves\. \((.+)\)$")
"""Mocha names the test's file in a timeout message, because the stack holds only timers."""
_COMPARISON_PREFIXES = (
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


class ThrownError(NamedTuple):
    headline: Line
    message: str
    shown: list[Line]
    frames: list[Frame]
    identity: list[str]
    end: int
    """The index after its last frame or quoted source, or after its message if it has neither."""

    def to_block(self, role: Role, start: int, tool: str, kind: Kind = "exception") -> Block:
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


def read_thrown(lines: Lines, start: int, stop: int) -> ThrownError | None:
    """Read the first error that is reported between two indexes."""
    message: list[Line] = []
    source: list[Line] = []
    frames: list[Frame] = []
    # Each cause is its line, its message, and the index of its first frame.
    causes: list[tuple[Line, str, int]] = []
    end = None
    for index in range(start, stop):
        line = lines[index]
        if not line.text:
            continue
        if frame := frame_in(line):
            frames.append(frame)
            end = index + 1
        elif is_source_row(line.text):
            if is_caret_row(line.text) and not source and index > start:
                source = [lines[index - 1], line]
            end = index + 1
        elif end is None:
            message.append(line)
        elif cause := _cause_message(lines, index):
            causes.append((line, cause, len(frames)))
            end = index + 1
        elif _is_property(lines, index, end):
            end = index + 1
        elif index - end > 3:
            break  # Lines this far below the stack belong to something else.
    if not message:
        return None
    if end is None:
        end = _message_end(lines, start, stop)
        message = [line for line in message if line.number <= lines[end - 1].number]
    return _with_cause(_build_error(message, source, frames, end), causes)


def _cause_message(lines: Lines, index: int) -> str | None:
    text = lines[index].text
    if lines[index - 1].text in ("[errors]: [", "Cause:"):
        return text
    return match[1] if "ause" in text and (match := _CAUSE.match(text)) else None


def _is_property(lines: Lines, index: int, end: int) -> bool:
    """Whether a line is one of the error's properties, which Node prints after its last frame."""
    line, above = lines[index], lines[index - 1]
    if index != end:
        return False
    closes = line.text.rstrip(",") in ("}", "]")
    return above.text.endswith(("{", ",", "[")) or closes or line.text.startswith("... ")


def _message_end(lines: Lines, start: int, stop: int) -> int:
    first = block_end(lines, start, lambda line: line.text, stop - start)
    end = first + 1
    for index in range(first + 1, min(stop, first + _UNBOUNDED_MESSAGE_LINES)):
        line = lines[index]
        if line.text and (line.indent < lines[first].indent or (index > end and not line.indent)):
            break
        if line.text:
            end = index + 1
    return end


def _build_error(
    message: list[Line], source: list[Line], frames: list[Frame], end: int
) -> ThrownError:
    index = _headline_position(message)
    headline = message[index]
    detail = _detail_lines(message[index + 1 :])
    if place := _PLACE_IN_MESSAGE.match(headline.text):
        frames = [Frame(place[1], int(place[2] or place[3] or place[4])), *frames]
    elif test_file := _TIMED_OUT_IN.search(headline.text):
        frames = [*frames, Frame(test_file[1])]
    compared = [line.text for line in detail if line.text.startswith(_COMPARISON_PREFIXES)][:6]
    statement = [line.text.partition("|")[2].strip() for line in source[:1]]
    is_assertion = "expect" in headline.text or "ssert" in message[0].text
    stack = [line for frame in frames if not frame.library for line in frame.lines]
    shown = in_log_order(message[:1], [headline], detail, source, stack)
    identity = [*compared, *statement] if is_assertion else []
    return ThrownError(headline, headline.text, shown, frames, identity, end)


def _headline_position(message: list[Line]) -> int:
    first = message[0].text
    if first.startswith("Jest encountered an unexpected token"):
        return next((i for i, line in enumerate(message) if NAMES_ERROR.match(line.text)), 0)
    if len(message) > 1 and _NAME_WITHOUT_MESSAGE.match(first) and len(message[1].text) > 2:
        return 1
    return 0


def _detail_lines(below: list[Line]) -> list[Line]:
    """Return the lines to show under the headline. Of a long comparison, keep those that differ."""
    if len(below) <= _MESSAGE_LINES:
        return below
    differing = [line for line in below[2:] if line.text.startswith(_COMPARISON_PREFIXES)]
    return [*below[:2], *(differing or below[2:])][:_MESSAGE_LINES]


def _with_cause(thrown: ThrownError, causes: list[tuple[Line, str, int]]) -> ThrownError:
    """Replace a vague message, such as `fetch failed`, with the message of the error's cause."""
    shown = in_log_order(thrown.shown, [line for line, _, _ in causes[:3]])
    for line, text, first_frame in causes[:5]:
        if _SPECIFIC_MESSAGE.search(thrown.message) or _NAME_WITHOUT_MESSAGE.match(text):
            continue
        frames = [*thrown.frames[first_frame:], *thrown.frames[:first_frame]]
        thrown = thrown._replace(headline=line, message=text, frames=frames)
    return thrown._replace(shown=shown)


def failed_test_block(
    lines: Lines, title: range, stop: int, tool: str, test: str | None, role: Role = Role.FAILURE
) -> Block:
    """Return the block for a failed test whose name is on the lines of `title`."""
    heading = [line for line in lines[title.start : title.stop] if line.text]
    thrown = read_thrown(lines, title.stop, stop)
    if thrown is None:
        return Block(role, heading[0], title, heading, "test", tool, test)
    block = thrown.to_block(role, title.start, tool, "test")
    return block._replace(test=test, shown=[*heading, *thrown.shown])


def report_entries(
    lines: Lines, index: int, is_title: Callable[[Line], object], is_end: Callable[[Line], object]
) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each entry of a report, beginning with the title at `index`."""
    while index < len(lines) and is_title(lines[index]):
        stop = block_end(lines, index + 1, lambda line: is_title(line) or is_end(line))
        yield index, stop
        index = stop


def is_step_end(line: Line) -> bool:
    return line.marked and line.text.startswith("Process completed")


def name_pattern(name: str) -> str:
    """Return a test's name as a regular expression that cannot be mistaken for an option."""
    escaped = "".join(f"\\{char}" if char in r"\^$.|?*+()[]{}" else char for char in name)
    return f"\\{escaped}" if escaped.startswith("-") else escaped
