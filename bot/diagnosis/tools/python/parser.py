"""Tracebacks outside any test report, and the dumps of `faulthandler`."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import is_caller_output
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import RaisedException, exception_block, most_informative
from bot.diagnosis.tools.python.stack import FRAME, REASON_LABELS, is_header, read_traceback

_CUT_FRAME = Pattern(r'", line \d+, in \S')
_WARNING = Pattern(r"\S+:\d+: \w*Warning: ")
_IGNORED = ("Exception ignored ", "Error in atexit.", "--- Logging error ---")
_ENTRY_POINTS = ("<module>", "_run_module_as_main", "")
_CLOSING_LINES = 4
_THREAD = ("Thread 0x", "Current thread 0x", "Stack (most recent call first)")
_DUMP_NOTES = ("Extension modules:", "Garbage-collecting", "<no Python frame>", "Python runtime")
_NATIVE_STACK = ("Current thread's C stack", "Binary file ", "<truncated", "...")
_RUNNING_TEST = Pattern(r"^(\S+\.py::[^\s\[]+(?:\[.*\])?) ")


@reads(r'Traceback \(most recent call last\):?$|^File "[^"]+", line \d+(?:, in ?\S*)?$')
def traceback(lines: Lines, index: int) -> Iterator[Block]:
    parsed = read_traceback(lines, index)
    chain = parsed.complete
    if not chain:
        yield from _read_incomplete(lines, index, parsed.end, parsed.chain[-1])
        return
    message_line = chain[-1].message[0].line
    if index and lines[index - 1].text.startswith("Stack (most recent call last)"):
        # A logger printed the stack, and no exception ends it.
        yield Block(Role.NOISE, lines[index], range(index - 1, lines.index(message_line, index)))
        return
    if any(
        _WARNING.match(line.text)
        for line in lines[index : parsed.end]
        if 0 <= message_line.number - line.number <= 1
    ):
        # The stack was only printed, and a warning happened to follow it.
        yield Block(Role.NOISE, lines[index], range(index, parsed.end))
        return
    start = index
    if not is_header(lines[index].text):
        cut = find_back(lines, index, lambda line: _CUT_FRAME.search(line.text), 3)
        if cut is not None and not lines[cut].text.startswith("File"):
            start = cut
    above = lines[start:index]
    role = _role_of(chain)
    if role is Role.ERROR and _ended_main(chain, lines[parsed.end : parsed.end + _CLOSING_LINES]):
        role = Role.FAILURE
    if index and lines[index - 1].text.startswith(_IGNORED):
        start, role = index - 1, Role.WARNING
    yield exception_block(chain, role, range(start, parsed.end), above)


def _role_of(chain: list[RaisedException]) -> Role:
    chosen = most_informative(chain)
    if chosen.is_wrapper and not (len(chain) == 1 and _continues_with_reason(chosen)):
        return Role.WRAPPER
    if chosen.name == "KeyboardInterrupt":
        return Role.ERROR
    # A handler's traceback begins at the handler; only an uncaught one begins at the program's top.
    outermost = chain[-1].frames[:1]
    uncaught = any(
        frame.function in _ENTRY_POINTS
        or (frame.function is None and chosen.name.endswith("Error"))
        for frame in outermost
    )
    return Role.FAILURE if uncaught else Role.ERROR


def _continues_with_reason(raised: RaisedException) -> bool:
    rest = [part.text for part in raised.message[1:]]
    announced = len(rest) == 1 and raised.detail.endswith(":")
    return announced or any(text.startswith(REASON_LABELS) for text in rest)


def _ended_main(chain: list[RaisedException], below: Lines) -> bool:
    """Whether the exception escaped from `main` and ended the program.

    A framework that runs `main` leaves out its own frames, may add a remark, and exits.
    """
    from_main = any(frame.function == "main" for frame in chain[-1].frames[:1])
    interrupted = chain[-1].name == "KeyboardInterrupt"
    exits = any(line.marked and is_caller_output(line.text) for line in below)
    return from_main and exits and not interrupted


def _read_incomplete(
    lines: Lines, index: int, end: int, raised: RaisedException
) -> Iterator[Block]:
    """Read frames with no exception: a stack that was only printed, or a truncated log."""
    if not raised.frames:
        headers = block_end(lines, index + 1, lambda line: not is_header(line.text))
        yield Block(Role.NOISE, lines[index], range(index, max(headers, end)))
        return
    # Starlark imitates the frames, with a column, and has messages of its own.
    if ", column " in raised.frames[0].lines[0].text:
        return
    role = Role.ERROR if is_header(lines[index].text) else Role.NOISE
    frames = raised.frames[::-1]
    headline = frames[0].lines[0]
    yield Block(role, headline, range(index, end), kind="exception", tool="python", frames=frames)


@reads(r"Fatal Python error: |Windows fatal exception: |^Timeout \(\d+:\d\d:\d\d[.\d]*\)!$")
def faulthandler(lines: Lines, index: int) -> Iterator[Block]:
    end = block_end(lines, index + 1, _ends_dump)
    threads: list[list[Frame]] = []
    current = -1  # The main thread is printed last.
    for line in lines[index + 1 : end]:
        if line.text.startswith(_THREAD):
            if line.text.startswith("Current"):
                current = len(threads)
            threads.append([])
        elif threads and (match := FRAME.match(line.text)):
            path = match[1]
            threads[-1].append(Frame(path, int(match[2]), match[3], [line], path.startswith("<")))
    frames = threads[current] if threads else []
    text = lines[index].text
    timed_out = text.startswith("Timeout")
    running = _RUNNING_TEST.match(text)
    # Windows reports exceptions that the process goes on to handle, and a time-out may only warn.
    survivable = timed_out or "exception: code 0x" in text
    yield Block(
        Role.ERROR if survivable else Role.FAILURE,
        lines[index],
        range(index, end),
        [lines[index], *(frame.lines[0] for frame in frames)],
        kind="timeout" if timed_out else "exception",
        tool="python",
        test=running[1] if running else None,
        frames=frames,
        message=text[max(text.find("Fatal Python"), text.find("Windows fatal"), 0) :],
    )


def _ends_dump(line: Line) -> bool:
    known = ('File "', *_THREAD, *_DUMP_NOTES, *_NATIVE_STACK)
    return bool(line.text) and not line.text.startswith(known)
