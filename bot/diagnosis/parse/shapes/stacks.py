"""Read a stack trace and its message, which is above it, or below if the deepest call is last."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import (
    MAX_BLOCK_LINES,
    Block,
    Frame,
    Role,
    block_end,
    find_back,
    reads,
)
from bot.diagnosis.parse.shapes.choice import is_prose, is_value, lines_to_quote, offering
from bot.diagnosis.parse.shapes.frames import NAMES_A_PLACE, frame_in, is_frame, place_in
from bot.diagnosis.parse.shapes.snippets import is_caret, is_quoted
from bot.diagnosis.parse.spans import skip_blank, text_at
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_TITLE = Pattern(
    r"(?i)(?:php )?(?:(?:stack|back) ?trace(?:back)?|(?:call )?stack(?: \(.*\))?):?$"
    r"|goroutine \d+ \[|(?:current )?thread 0x"
)
_DEEPEST_LAST = "most recent call last"
_CAUSED_BY = Pattern(r"(?:Caused by|\[cause\]): |---> ")
_RAISED_FROM = "The above exception was the direct"
_CHAIN_LINKS = (_RAISED_FROM, "During handling of the above")
_UNCAUGHT = Pattern(r"(?i)uncaught|unhandled|fatal error|^panic|exception in thread|=\w+: \w+San")
_THROWN = Pattern(
    r" \([A-Z][\w:]*\)$|^\*\* \(|^panic|^error: |(?:Error|Exception)(?:$|[:(])"
    r"|^[A-Z]\w*(?:::[A-Z]\w*)+: |^(?:Assertion failed|Condition not satisfied):$"
)
_THROWN_BELOW = Pattern(r"E  |[\w.]+(?:Error|Exception)\b")
_WARNED = Pattern(r"^(?:\S+:\d+: |\(node:\d+\) )\w*Warning: ")
_RAISED_AT = Pattern(r">?(?::in [`'][^']*')?: (.+)")
_MESSAGE_WITHIN = 25
_MAX_CHAIN = 20


def _read_frames(lines: Lines, index: int) -> tuple[list[Frame], int]:
    """Return the frames from `index` on, and the index after them. Source may follow a frame."""
    frames: list[Frame] = []
    end = index
    while end - index < MAX_BLOCK_LINES and end < len(lines) and is_frame(lines[end]):
        start, end = end, end + 1
        while end - start < 8 and end < len(lines) and _is_source(lines, end, start):
            end += 1
        if frame := frame_in(lines[start]):
            frames.append(frame._replace(lines=lines[start:end]))
    return frames, end


def _is_source(lines: Lines, index: int, frame_index: int) -> bool:
    """Return whether a line is source that is quoted below the frame at `frame_index`."""
    line, following = lines[index], lines[min(index + 1, len(lines) - 1)]
    if not line.text or is_frame(line) or _CAUSED_BY.match(line.text):
        return False
    is_between_frames = index == frame_index + 1 and is_frame(following)
    if is_between_frames and not _THROWN.search(line.text):
        return True
    has_caret = is_caret(line.text) or is_caret(following.text)
    return has_caret or line.indent > lines[frame_index].indent


def _message_start(lines: Lines, index: int) -> int | None:
    """Return where the message above a stack begins: at an exception's name, or else just above."""

    def is_skipped(line: Line) -> bool:
        return not line.text or bool(_TITLE.match(line.text)) or is_quoted(line.text)

    last = find_back(lines, index, lambda line: not is_skipped(line), _MESSAGE_WITHIN)
    if last is None:
        return None
    for above in range(last, max(last - _MESSAGE_WITHIN, -1), -1):
        text = lines[above].text
        if is_frame(lines[above]) or not (text or text_at(lines, above - 1)):
            break
        # An inner exception, or a line of source, may name an exception too.
        if text.startswith("---> ") or is_caret(text_at(lines, above + 1)):
            continue
        if is_prose(lines[above]) and (_THROWN.search(text) or _UNCAUGHT.search(text)):
            return above
    for above in range(last, max(last - 3, -1), -1):
        if is_prose(lines[above]):
            wording = wording_of(lines[above].text)
            if "advice" not in wording and not ALARMING.isdisjoint(wording):
                return above
    # A message that names its own place, or stands right above a title, need not sound alarming.
    introduces_stack = place_in(lines[last].text) or (last == index - 2 and lines[index - 1].text)
    return last if introduces_stack and is_prose(lines[last]) else None


def _read_deepest_first(lines: Lines, index: int) -> Block | None:
    """Return the block for the frames from `index` on, with their message and their causes."""
    frames, end = _read_frames(lines, index)
    # Frames such as `cart.py:3: in total` have the deepest call last, and the message below.
    if frames and ": in " in lines[index].text and _THROWN_BELOW.match(text_at(lines, end)):
        return _exception_block(Role.ERROR, lines[end], range(index, end + 1), frames[::-1])
    if (start := _message_start(lines, index)) is None:
        return Block(Role.NOISE, lines[index], range(index, end)) if end > index + 1 else None
    headline = lines[start]
    if "In file included from " in headline.text:
        return None
    message_lines = lines[start:index]
    choices = lines_to_quote(message_lines) if headline.text.endswith(":") else []
    headline = next((line for line in message_lines[::-1] if _CAUSED_BY.match(line.text)), headline)
    while end - index < MAX_BLOCK_LINES and (cause := _find_cause(lines, end)) is not None:
        cause_frames, end = _read_frames(lines, cause + 1)
        headline, frames = lines[cause], [*cause_frames, *frames]
    crash_start = _crash_preamble_start(lines, start)
    if crash_start is not None:
        role, start = Role.FAILURE, crash_start
    elif _UNCAUGHT.search(lines[start].text):
        role = Role.FAILURE
    elif _WARNED.search(headline.text):
        role = Role.WARNING
    else:
        role = Role.ERROR
    block = _exception_block(role, headline, range(start, end), frames)
    return offering(block, choices) if headline.text.endswith(":") else block


def _crash_preamble_start(lines: Lines, message_start: int) -> int | None:
    """Return the index at which quoted source above an exception's message begins, if there is any.

    A runtime that is about to exit prints the place, the line that threw and a caret.
    """
    caret = find_back(lines, message_start, lambda line: line.text, 3)
    if caret is None or not is_caret(lines[caret].text):
        return None
    source = find_back(lines, caret, lambda line: not is_quoted(line.text), 12) or 0
    return source - 1 if place_in(text_at(lines, source - 1)) else min(source + 1, caret)


def _find_cause(lines: Lines, end: int) -> int | None:
    """Return the index of the exception that caused the one whose stack stops at `end`."""
    index = skip_blank(lines, end, 1)
    if _CAUSED_BY.match(text := text_at(lines, index)):
        return index
    if text == "Caused by:" and text_at(lines, index + 1):
        return index + 1
    # A cause may have no label: `cart.rb:3:in 'total': …`, with `from …` frames below.
    if "': " in text_at(lines, end) and text_at(lines, end + 1).startswith("from "):
        return end
    return None


def _exception_block(role: Role, headline: Line, span: range, frames: list[Frame]) -> Block:
    """Return an exception's block. A place in the headline may become the deepest frame."""
    message = None
    if place := place_in(headline.text):
        raised_here = (
            _RAISED_AT.match(place.text_after) if " " not in place.text_before.rstrip() else None
        )
        if raised_here:
            message = raised_here[1]
        if raised_here or not place.text_after or not frames:
            frames = [place.frame, *frames]
    return Block(role, headline, span, kind="exception", frames=frames, message=message)


def _read_deepest_last(lines: Lines, title_index: int, depth: int = 0) -> Block | None:
    """Return the block for a traceback whose deepest call comes last, with any chained to it.

    In a chain, the block describes the exception that another was raised from, or else the one
    that nothing handled.
    """
    frames, end = _read_frames(lines, title_index + 1)
    if frames and lines[title_index].text.startswith("Stack ("):
        # A logger printed this stack, and there is no exception.
        return Block(Role.NOISE, lines[title_index], range(title_index, end))
    if not frames or not text_at(lines, end):
        return None
    role = Role.FAILURE if frames[0].function == "module" else Role.ERROR
    block = _exception_block(role, lines[end], range(title_index, end + 1), frames[::-1])
    link = block_end(lines, end + 1, lambda line: line.text.strip('"'), 4)
    next_title = skip_blank(lines, link + 1, 2)
    is_chained = text_at(lines, link).startswith(_CHAIN_LINKS) and depth < _MAX_CHAIN
    if not is_chained or not (outer := _read_deepest_last(lines, next_title, depth + 1)):
        return block
    chosen = block if lines[link].text.startswith(_RAISED_FROM) else outer
    return chosen._replace(span=range(title_index, outer.span.stop))


@reads(rf"{NAMES_A_PLACE}|^at \S+ ?\(|^\d+: +0x|{_DEEPEST_LAST}")
def stack(lines: Lines, index: int) -> Iterator[Block]:
    text = lines[index].text
    if _DEEPEST_LAST in text:
        block = _read_deepest_last(lines, index)
    elif "panicked at " in text and text.endswith(":") and text_at(lines, index + 1):
        end = block_end(lines, index + 2, lambda line: not is_value(line.text), 4)
        frames = [place.frame] if (place := place_in(text)) else []
        block = _exception_block(Role.FAILURE, lines[index + 1], range(index, end), frames)
    elif is_frame(lines[index]):
        # The frames above may have no place, and so did not trigger this shape.
        above_stack = find_back(lines, index, lambda line: not is_frame(line), 30)
        block = _read_deepest_first(lines, index if above_stack is None else above_stack + 1)
    else:
        block = None
    if block:
        yield block
