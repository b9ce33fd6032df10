"""What Go's runtime prints: panics, fatal errors, time-outs and data races, with goroutines."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import filled, in_order, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.tools.go.messages import reproduce

_PLACE = Pattern(r"(\S.*\.(?:go|s)):(\d{1,9})(?: \+0x[0-9a-f]+.*)?$")
_HEADER = Pattern(r"goroutine \d+ .*\]:$|runtime stack:$")
_TEST = Pattern(r"\.((?:Test|Fuzz|Example)\w*)(?:\.func[\d.]+)?$")
_RECOVERED = Pattern(r" \[recovered(?:, repanicked)?\]$")
_TOOLCHAIN = Pattern(
    r"/pkg/mod/|/vendor/|^/usr/(?:local|lib)/go[^/]*/|(?i:hostedtoolcache)/(?:windows/)?go/"
    r"|\.gimme/versions/|/libexec/src/|/src/(?:runtime|testing|reflect)/|_testmain\.go$|^GOROOT/"
)
_OWN_FRAMES = 3


def _frames(lines: Lines, at: int) -> tuple[list[Frame], int]:
    """Pairs of lines, a call and its place, and the position after them."""
    frames = []
    stop = min(len(lines) - 1, at + MAX_BLOCK_LINES)
    while at < stop and (place := _PLACE.match(lines[at + 1].text)):
        call = lines[at].text
        function = call.rpartition("(")[0] if call.endswith(")") else call
        library = bool(_TOOLCHAIN.search(place[1])) or call.startswith(("runtime.", "testing."))
        frames.append(Frame(place[1], int(place[2]), function, lines[at : at + 2], library))
        at += 2
    return frames, at


def _own(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if not frame.library][:_OWN_FRAMES]


def _test_in(frames: list[Frame]) -> str | None:
    named = (_TEST.search(f.function or "") for f in frames if f.path.endswith("_test.go"))
    return next((found[1] for found in named if found), None)


@reads(r"^(?:panic|fatal error): |^SIG[A-Z]+: [a-z]")
def crash(lines: Lines, at: int) -> Iterator[Block]:
    line = lines[at]
    timed_out = line.text.startswith("panic: test timed out")
    first = block_end(
        lines, at + 1, lambda x: x.text.endswith(("]:", "stack:")), 80 if timed_out else 24
    )
    if not _HEADER.match(text_at(lines, first)):
        return
    stacks, end = [], first
    while end - at < MAX_BLOCK_LINES and _HEADER.match(text_at(lines, skip_blank(lines, end, 1))):
        frames, end = _frames(lines, skip_blank(lines, end, 1) + 1)
        stacks.append(frames)
    # The first goroutine is the one that crashed, except that a time-out is raised by an alarm.
    suspects = [stack for stack in stacks if _test_in(stack)] if timed_out else []
    stack = next((each for each in (*suspects, *stacks) if _own(each)), stacks[0])
    frames = _own(stack) if timed_out or _own(stacks[0]) else stacks[0][:_OWN_FRAMES]
    frames = frames or _own(stack)

    banner = [lines[at - 1]] if text_at(lines, at - 1).startswith("--- FAIL: ") else []
    test = banner[0].text[10:].partition(" ")[0] if banner else _test_in(stack)
    said = [
        x for x in filled(lines, at + 1, first) if not x.text.startswith(("panic: ", "[signal"))
    ]
    kind: Kind = "timeout" if timed_out else "test" if test else "exception"
    yield Block(
        Role.FAILURE,
        line,
        range(at, end),
        in_order(banner, [line], said[:6], *(frame.lines for frame in frames)),
        "resource" if "out of memory" in line.text else kind,
        "go",
        test,
        frames,
        _RECOVERED.sub("", line.text),
        reproduce=reproduce(test) if test else (),
    )


@reads(r"^WARNING: DATA RACE$")
def data_race(lines: Lines, at: int) -> Iterator[Block]:
    """The two accesses, and then where their goroutines began."""
    shown, frames, everything = [lines[at]], [], []
    end = at + 1
    while end - at < MAX_BLOCK_LINES:
        title = skip_blank(lines, end, 1)
        stack, after = _frames(lines, title + 1)
        if not stack or not lines[title].text.endswith(":"):
            break
        end = after
        everything += stack
        if not lines[title].text.startswith("Goroutine "):
            top = (_own(stack) or stack)[0]
            frames.append(top)
            shown += [lines[title], *top.lines]
    test = _test_in(everything)
    run = ("go", "test", "-race", *reproduce(test)[2:]) if test else ()
    yield Block(
        Role.FAILURE, lines[at], range(at, end), shown, "test", "go", test, frames, reproduce=run
    )
