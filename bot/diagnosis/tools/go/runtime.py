"""What Go's runtime prints: panics, fatal errors, time-outs and data races, with goroutines."""

from collections.abc import Iterator

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import MAX_BLOCK_LINES, Block, Frame, Role, block_end, reads
from bot.diagnosis.parse.spans import in_log_order, non_blank_lines, skip_blank, text_at
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Lines
from bot.diagnosis.tools.go.messages import reproduce_command

_PLACE = Pattern(r"(\S.*\.(?:go|s)):(\d{1,9})(?: \+0x[0-9a-f]+.*)?$")
_HEADER = Pattern(r"goroutine \d+ .*\]:$|runtime stack:$")
_TEST = Pattern(r"\.((?:Test|Fuzz|Example)\w*)(?:\.func[\d.]+)?$")
_RECOVERED = Pattern(r" \[recovered(?:, repanicked)?\]$")
_TOOLCHAIN = Pattern(
    r"/pkg/mod/|/vendor/|^/usr/(?:local|lib)/go[^/]*/|(?i:hostedtoolcache)/(?:windows/)?go/"
    r"|\.gimme/versions/|/libexec/src/|/src/(?:runtime|testing|reflect)/|_testmain\.go$|^GOROOT/"
)
_MAX_USER_FRAMES = 3


def _read_frames(lines: Lines, index: int) -> tuple[list[Frame], int]:
    """Return the frames, each a call above its location, and the index after them."""
    frames = []
    stop = min(len(lines) - 1, index + MAX_BLOCK_LINES)
    while index < stop and (place := _PLACE.match(lines[index + 1].text)):
        call = lines[index].text
        function = call.rpartition("(")[0] if call.endswith(")") else call
        library = bool(_TOOLCHAIN.search(place[1])) or call.startswith(("runtime.", "testing."))
        frames.append(Frame(place[1], int(place[2]), function, lines[index : index + 2], library))
        index += 2
    return frames, index


def _user_frames(frames: list[Frame]) -> list[Frame]:
    return [frame for frame in frames if not frame.library][:_MAX_USER_FRAMES]


def _test_in(frames: list[Frame]) -> str | None:
    matches = (
        _TEST.search(frame.function or "") for frame in frames if frame.path.endswith("_test.go")
    )
    return next((match[1] for match in matches if match), None)


@reads(r"^(?:panic|fatal error): |^SIG[A-Z]+: [a-z]")
def crash(lines: Lines, index: int) -> Iterator[Block]:
    line = lines[index]
    timed_out = line.text.startswith("panic: test timed out")
    first = block_end(
        lines,
        index + 1,
        lambda later: later.text.endswith(("]:", "stack:")),
        80 if timed_out else 24,
    )
    if not _HEADER.match(text_at(lines, first)):
        return
    stacks, end = [], first
    while end - index < MAX_BLOCK_LINES and _HEADER.match(
        text_at(lines, skip_blank(lines, end, 1))
    ):
        frames, end = _read_frames(lines, skip_blank(lines, end, 1) + 1)
        stacks.append(frames)
    # The first goroutine is the one that crashed, except that a time-out is raised by an alarm.
    test_stacks = [stack for stack in stacks if _test_in(stack)] if timed_out else []
    stack = next(filter(_user_frames, (*test_stacks, *stacks)), stacks[0])
    if timed_out or _user_frames(stacks[0]):
        frames = _user_frames(stack)
    else:
        frames = stacks[0][:_MAX_USER_FRAMES] or _user_frames(stack)

    banner = [lines[index - 1]] if text_at(lines, index - 1).startswith("--- FAIL: ") else []
    test = banner[0].text[10:].partition(" ")[0] if banner else _test_in(stack)
    details = [
        detail
        for detail in non_blank_lines(lines, index + 1, first)
        if not detail.text.startswith(("panic: ", "[signal"))
    ]
    kind: Kind
    if "out of memory" in line.text:
        kind = "resource"
    elif timed_out:
        kind = "timeout"
    elif test:
        kind = "test"
    else:
        kind = "exception"
    yield Block(
        Role.FAILURE,
        line,
        range(index, end),
        in_log_order(banner, [line], details[:6], *(frame.lines for frame in frames)),
        kind,
        "go",
        test,
        frames,
        _RECOVERED.sub("", line.text),
        reproduce=reproduce_command(test) if test else (),
    )


@reads(r"^WARNING: DATA RACE$")
def data_race(lines: Lines, index: int) -> Iterator[Block]:
    """Read a data race: the stacks of the two accesses, then those that began their goroutines."""
    shown, frames, all_frames = [lines[index]], [], []
    end = index + 1
    while end - index < MAX_BLOCK_LINES:
        title = skip_blank(lines, end, 1)
        stack, after = _read_frames(lines, title + 1)
        if not stack or not lines[title].text.endswith(":"):
            break
        end = after
        all_frames += stack
        if not lines[title].text.startswith("Goroutine "):
            top = (_user_frames(stack) or stack)[0]
            frames.append(top)
            shown += [lines[title], *top.lines]
    test = _test_in(all_frames)
    rerun = ("go", "test", "-race", *reproduce_command(test)[2:]) if test else ()
    yield Block(
        Role.FAILURE,
        lines[index],
        range(index, end),
        shown,
        "test",
        "go",
        test,
        frames,
        reproduce=rerun,
    )
