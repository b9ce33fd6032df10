"""Tracebacks outside any test report, and the dumps of `faulthandler`."""

from collections.abc import Iterator

from bot.diagnosis.parse.blocks import Block, Frame, Role, block_end, find_back, reads
from bot.diagnosis.parse.spans import is_callers
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.tools.python.exceptions import Raised, exception_block, most_informative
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
def traceback(lines: Lines, at: int) -> Iterator[Block]:
    read = read_traceback(lines, at)
    chain = read.complete
    if not chain:
        yield from _cut_short(lines, at, read.end, read.chain[-1])
        return
    said = chain[-1].message[0].line.number
    if at and lines[at - 1].text.startswith("Stack (most recent call last)"):
        # A logger printed the stack, and no exception ends it.
        yield Block(
            Role.NOISE, lines[at], range(at - 1, lines.index(chain[-1].message[0].line, at))
        )
        return
    if any(_WARNING.match(x.text) for x in lines[at : read.end] if 0 <= said - x.number <= 1):
        # The stack was only printed, and a warning happened to follow it.
        yield Block(Role.NOISE, lines[at], range(at, read.end))
        return
    start = at
    if not is_header(lines[at].text):
        cut = find_back(lines, at, lambda line: _CUT_FRAME.search(line.text), 3)
        start = at if cut is None or lines[cut].text.startswith("File") else cut
    above = lines[start:at]
    role = _role(chain)
    if role is Role.ERROR and _ended_main(chain, lines[read.end : read.end + _CLOSING_LINES]):
        role = Role.FAILURE
    if at and lines[at - 1].text.startswith(_IGNORED):
        start, role = at - 1, Role.WARNING
    yield exception_block(chain, role, range(start, read.end), above)


def _role(chain: list[Raised]) -> Role:
    chosen = most_informative(chain)
    if chosen.only_reports and not (len(chain) == 1 and _goes_on_to_reason(chosen)):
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


def _goes_on_to_reason(raised: Raised) -> bool:
    rest = [said.text for said in raised.message[1:]]
    announced = len(rest) == 1 and raised.detail.endswith(":")
    return announced or any(text.startswith(REASON_LABELS) for text in rest)


def _ended_main(chain: list[Raised], below: Lines) -> bool:
    """A framework that runs `main` leaves out its own frames, may add a remark, and exits."""
    from_main = any(frame.function == "main" for frame in chain[-1].frames[:1])
    interrupted = chain[-1].name == "KeyboardInterrupt"
    exits = any(line.marked and is_callers(line.text) for line in below)
    return from_main and exits and not interrupted


def _cut_short(lines: Lines, at: int, end: int, raised: Raised) -> Iterator[Block]:
    """Frames with no exception: a stack that was only printed, or a log that was cut."""
    if not raised.frames:
        headers = block_end(lines, at + 1, lambda line: not is_header(line.text))
        yield Block(Role.NOISE, lines[at], range(at, max(headers, end)))
        return
    # Starlark imitates the frames, with a column, and has messages of its own.
    if ", column " in raised.frames[0].lines[0].text:
        return
    role = Role.ERROR if is_header(lines[at].text) else Role.NOISE
    frames = raised.frames[::-1]
    headline = frames[0].lines[0]
    yield Block(role, headline, range(at, end), kind="exception", tool="python", frames=frames)


@reads(r"Fatal Python error: |Windows fatal exception: |^Timeout \(\d+:\d\d:\d\d[.\d]*\)!$")
def faulthandler(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, _ends_dump)
    threads: list[list[Frame]] = []
    current = -1  # The main thread is printed last.
    for line in lines[at + 1 : end]:
        if line.text.startswith(_THREAD):
            current = len(threads) if line.text.startswith("Current") else current
            threads.append([])
        elif threads and (found := FRAME.match(line.text)):
            path = found[1]
            threads[-1].append(Frame(path, int(found[2]), found[3], [line], path.startswith("<")))
    frames = threads[current] if threads else []
    text = lines[at].text
    timed_out = text.startswith("Timeout")
    running = _RUNNING_TEST.match(text)
    # Windows reports exceptions that the process goes on to handle, and a time-out may only warn.
    survivable = timed_out or "exception: code 0x" in text
    yield Block(
        Role.ERROR if survivable else Role.FAILURE,
        lines[at],
        range(at, end),
        [lines[at], *(frame.lines[0] for frame in frames)],
        kind="timeout" if timed_out else "exception",
        tool="python",
        test=running[1] if running else None,
        frames=frames,
        message=text[max(text.find("Fatal Python"), text.find("Windows fatal"), 0) :],
    )


def _ends_dump(line: Line) -> bool:
    known = ('File "', *_THREAD, *_DUMP_NOTES, *_NATIVE_STACK)
    return bool(line.text) and not line.text.startswith(known)
