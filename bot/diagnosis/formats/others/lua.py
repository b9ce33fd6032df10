"""Lua: uncaught errors, busted and luacheck."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, find_back, reads
from bot.diagnosis.formats.others.reading import (
    diagnostic,
    first,
    frame_of,
    frames_in,
    noise,
    past,
    texts,
    until,
    without,
)
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_FRAME = Pattern(r"(?P<path>\S+\.lua):(?P<line>\d{1,9}): in (?P<function>.+)")
_STACK = Pattern(
    r"\S.*: in (?:function|main|upvalue|local|method|field|\?)|\(\.\.\.tail|\[C\]: |\.\.\."
)
_RAISED = Pattern(r"(?P<path>[^\s:]+\.lua):(?P<line>\d{1,9}): (?P<message>.*)")
_SEARCHED = Pattern(r"no (?:file|field) ")


@reads(r"^stack traceback:$")
def traceback(lines: Lines, at: int) -> Iterator[Block]:
    said = find_back(
        lines, at, lambda line: not line.text.startswith(("no file ", "no field ")), 50
    )
    if said is None or not lines[said].text:
        return
    end = past(lines, at + 1, _STACK)
    raised = _RAISED.search(lines[said].text)
    yield Block(
        Role.FAILURE
        if lines[said].text.partition(": ")[0].rpartition("/")[2].startswith("lua")
        else Role.ERROR,
        lines[said],
        range(said, end),
        [lines[said], *lines[at:end]],
        kind="exception",
        tool="lua",
        frames=[*([frame_of(raised)] if raised else []), *frames_in(lines[at:end], _FRAME)],
        message=raised["message"] or None if raised else None,
    )


_SPEC = Pattern(r"(?P<path>\S+\.lua) @ (?P<line>\d{1,9})(?:: (?P<test>.*?)(?: \([\d.]+ ms\))?$)?")
_SPEC_STOP = Pattern(r"$|(?:Failure|Error|Pending) (?:->|→) |\[ +[A-Z]+ +\] |\[[-=]{10}\]")


def _spec(lines: Lines, span: range, body: Lines, test: str | None, banner: str) -> Block:
    said = without(body, _SEARCHED)
    # An error that was caught and raised again is quoted on the line below.
    headline = first(said[1::-1], _RAISED) or said[0]
    raised = _RAISED.match(headline.text)
    spec = _SPEC.search(banner)
    return Block(
        Role.FAILURE,
        headline,
        span,
        without(lines[span.start : span.stop], _SEARCHED),
        kind="test",
        tool="busted",
        test=test,
        frames=[frame_of(found) for found in (raised, spec) if found],
        message=raised["message"] or None if raised else None,
        identity=texts(said[1:]) if "Expected" in said[0].text else (),
    )


def _with_stack(lines: Lines, end: int) -> int:
    if text_at(lines, end + 1) == "stack traceback:":
        return past(lines, end + 2, _STACK)
    return end


@reads(r"^(?:Failure|Error) (?:->|→) \S+\.lua @ \d")
def busted(lines: Lines, at: int) -> Iterator[Block]:
    end = until(lines, at + 1, _SPEC_STOP)
    if without(body := lines[at + 2 : end], _SEARCHED):
        yield _spec(
            lines, range(at, _with_stack(lines, end)), body, lines[at + 1].text, lines[at].text
        )


@reads(r"^\[ +(?:FAILED|ERROR) +\] \S+\.lua @ \d")
def busted_gtest(lines: Lines, at: int) -> Iterator[Block]:
    """The message comes above the line that gives a test's time, and below one in the summary."""
    if not (spec := _SPEC.search(lines[at].text)):
        return
    if lines[at].text.endswith(" ms)"):
        ran = find_back(lines, at, lambda line: line.text.startswith("[ "), 100)
        start = at if ran is None else ran + 1
        span, body = range(start, at + 1), lines[start:at]
    else:
        end = until(lines, at + 1, _SPEC_STOP)
        span, body = range(at, _with_stack(lines, end)), lines[at + 1 : end]
    if without(body, _SEARCHED):
        yield _spec(lines, span, body, spec["test"], lines[at].text)
    else:
        yield Block(Role.SUMMARY, lines[at], span, (), "test", "busted", spec["test"])


@reads(r"^(?:Pending (?:->|→)|\[ +SKIPPED +\]) \S+\.lua @ \d")
def busted_pending(lines: Lines, at: int) -> Iterator[Block]:
    yield noise(lines, at, until(lines, at + 1, _SPEC_STOP, 3))


luacheck = diagnostic(
    r"^\S+\.lua:\d+:\d+: ",
    r"(?P<path>\S+\.lua):(?P<line>\d{1,9}):\d+: (?P<message>.+)",
    "luacheck",
)

FORMATS = (busted, busted_gtest, busted_pending, traceback, luacheck)
