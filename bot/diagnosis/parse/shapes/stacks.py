"""A stack of calls, with the message above it, or below it where the deepest call comes last."""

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
_CAUSED = Pattern(r"(?:Caused by|\[cause\]): |---> ")
_CHAINED = ("The above exception was the direct", "During handling of the above")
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


def _walk(lines: Lines, at: int) -> tuple[list[Frame], int]:
    """The frames from `at` on, and the position after them. Source may stand between two."""
    frames: list[Frame] = []
    end = at
    while end - at < MAX_BLOCK_LINES and end < len(lines) and is_frame(lines[end]):
        start, end = end, end + 1
        while end - start < 8 and end < len(lines) and _is_source(lines, end, start):
            end += 1
        if frame := frame_in(lines[start]):
            frames.append(frame._replace(lines=lines[start:end]))
    return frames, end


def _is_source(lines: Lines, at: int, frame: int) -> bool:
    line, following = lines[at], lines[min(at + 1, len(lines) - 1)]
    if not line.text or is_frame(line) or _CAUSED.match(line.text):
        return False
    alone = at == frame + 1 and is_frame(following) and not _THROWN.search(line.text)
    pointed = is_caret(line.text) or is_caret(following.text)
    return alone or pointed or line.indent > lines[frame].indent


def _opening(lines: Lines, at: int) -> int | None:
    """Where the message above a stack begins: at an exception's name, or else just above."""

    def skipped(line: Line) -> bool:
        return not line.text or bool(_TITLE.match(line.text)) or is_quoted(line.text)

    last = find_back(lines, at, lambda line: not skipped(line), _MESSAGE_WITHIN)
    if last is None:
        return None
    for above in range(last, max(last - _MESSAGE_WITHIN, -1), -1):
        text = lines[above].text
        if is_frame(lines[above]) or not (text or text_at(lines, above - 1)):
            break
        outer = text.startswith("---> ") or is_caret(text_at(lines, above + 1))
        if (
            is_prose(lines[above])
            and not outer
            and (_THROWN.search(text) or _UNCAUGHT.search(text))
        ):
            return above
    near = (n for n in range(last, max(last - 3, -1), -1) if is_prose(lines[n]))
    near = (n for n in near if "advice" not in wording_of(lines[n].text))
    loud = (n for n in near if not ALARMING.isdisjoint(wording_of(lines[n].text)))
    # A message that names its own place, or stands right above a title, need not sound alarming.
    introduces = place_in(lines[last].text) or (last == at - 2 and lines[at - 1].text)
    return next(loud, last if introduces and is_prose(lines[last]) else None)


def _deepest_first(lines: Lines, at: int) -> Block | None:
    frames, end = _walk(lines, at)
    if frames and ": in " in lines[at].text and _THROWN_BELOW.match(text_at(lines, end)):
        return _thrown(Role.ERROR, lines[end], range(at, end + 1), frames[::-1])
    if (start := _opening(lines, at)) is None:
        return Block(Role.NOISE, lines[at], range(at, end)) if end > at + 1 else None
    headline = lines[start]
    if "In file included from " in headline.text:
        return None
    choices = lines_to_quote(lines[start:at]) if headline.text.endswith(":") else []
    headline = next((x for x in lines[start:at][::-1] if _CAUSED.match(x.text)), headline)
    while end - at < MAX_BLOCK_LINES and (cause := _cause_at(lines, end)) is not None:
        deeper, after = _walk(lines, cause + 1)
        headline, frames, end = lines[cause], [*deeper, *frames], after
    # A runtime that is about to die quotes the line that threw, under its place.
    caret = find_back(lines, start, lambda line: line.text, 3)
    dies = caret is not None and is_caret(lines[caret].text)
    if dies and caret is not None:
        quoted = find_back(lines, caret, lambda line: not is_quoted(line.text), 12) or 0
        start = quoted - 1 if place_in(text_at(lines, quoted - 1)) else min(quoted + 1, caret)
    role = Role.FAILURE if dies or _UNCAUGHT.search(lines[start].text) else Role.ERROR
    role = Role.WARNING if role is Role.ERROR and _WARNED.search(headline.text) else role
    block = _thrown(role, headline, range(start, end), frames)
    return offering(block, choices) if headline.text.endswith(":") else block


def _cause_at(lines: Lines, end: int) -> int | None:
    """Where the exception is that caused the one whose stack has just ended."""
    at = skip_blank(lines, end, 1)
    if _CAUSED.match(text := text_at(lines, at)):
        return at
    if text == "Caused by:" and text_at(lines, at + 1):
        return at + 1
    return end if "': " in text_at(lines, end) and text_at(lines, end + 1)[:5] == "from " else None


def _thrown(role: Role, headline: Line, span: range, frames: list[Frame]) -> Block:
    placed = place_in(headline.text)
    raised = _RAISED_AT.match(placed.trail) if placed and " " not in placed.lead.rstrip() else None
    frames = (
        [placed.frame, *frames] if placed and (raised or not placed.trail or not frames) else frames
    )
    return Block(
        role, headline, span, (), "exception", None, None, frames, raised[1] if raised else None
    )


def _deepest_last(lines: Lines, title: int, depth: int = 0) -> Block | None:
    """Of a chain, the exception that was raised from, and else the one that nothing handled."""
    frames, end = _walk(lines, title + 1)
    if frames and lines[title].text.startswith("Stack ("):  # A logger's, with no exception.
        return Block(Role.NOISE, lines[title], range(title, end))
    if not frames or not text_at(lines, end):
        return None
    role = Role.FAILURE if frames[0].function == "module" else Role.ERROR
    block = _thrown(role, lines[end], range(title, end + 1), frames[::-1])
    link = block_end(lines, end + 1, lambda line: line.text.strip('"'), 4)
    following = skip_blank(lines, link + 1, 2)
    chained = text_at(lines, link).startswith(_CHAINED) and depth < _MAX_CHAIN
    if not chained or not (outer := _deepest_last(lines, following, depth + 1)):
        return block
    chosen = block if lines[link].text.startswith(_CHAINED[0]) else outer
    return chosen._replace(span=range(title, outer.span.stop))


@reads(rf"{NAMES_A_PLACE}|^at \S+ ?\(|^\d+: +0x|{_DEEPEST_LAST}")
def stack(lines: Lines, at: int) -> Iterator[Block]:
    if _DEEPEST_LAST in lines[at].text:
        block = _deepest_last(lines, at)
    elif "panicked at " in lines[at].text and lines[at].text[-1] == ":" and text_at(lines, at + 1):
        end = block_end(lines, at + 2, lambda line: not is_value(line.text), 4)
        places = [placed.frame] if (placed := place_in(lines[at].text)) else []
        block = _thrown(Role.FAILURE, lines[at + 1], range(at, end), places)
    else:
        unplaced = find_back(lines, at, lambda line: not is_frame(line), 30)
        first = at if unplaced is None else unplaced + 1
        block = _deepest_first(lines, first) if is_frame(lines[at]) else None
    if block:
        yield block
