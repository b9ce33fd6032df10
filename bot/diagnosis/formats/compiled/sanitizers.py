"""Reports of the address, leak, thread, memory and undefined-behaviour sanitizers, and Valgrind."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Frame, Line, Lines, Role, block_end, reads
from bot.diagnosis.formats.spans import in_order, text_at
from bot.diagnosis.patterns import Pattern

_REPORT = Pattern(
    r"(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?: on (?:\w+ )?(?:address )?0x.*| \(pid=\d+\))?$"
)
_FRAME = Pattern(r"#\d+ +(?:0x[0-9a-f]+ +)?(?:in )?(.*) (\S+?):(\d{1,9})(?::\d+)?(?: \(.*\))?$")
_RUNTIME = Pattern(r"libsanitizer/|compiler-rt/|sysdeps/|csu/|^/usr/|/include/c\+\+/|^/rustc/")
_UNDEFINED = Pattern(r"(.+?):(\d{1,9}):(?:\d+:)? (runtime error: .*)")
_ACCESS = Pattern(r"(?i)(?:previous )?(?:read|write) of size|(?:in)?direct leak|freed by|Hint: ")
_VALGRIND = Pattern(r"==\d+== +(.*)")
_VALGRIND_FRAME = Pattern(r"==\d+== +(?:at|by) 0x[0-9A-F]+: (.*) \((?:(\S+):(\d{1,9})|in .*)\)")


def _own_frame(line: Line) -> Frame | None:
    found = _FRAME.match(line.text) if line.text.startswith("#") else None
    if not found or _RUNTIME.search(found[2]):
        return None
    return Frame(found[2], int(found[3]), found[1], (line,))


def _is_frame(line: Line) -> bool:
    return line.text.startswith("#")


@reads(r"(?:ERROR|WARNING): \w+Sanitizer: ")
def report(lines: Lines, at: int) -> Iterator[Block]:
    if not (found := _REPORT.search(lines[at].text)):
        return
    last = block_end(lines, at + 1, lambda line: "Sanitizer: " in line.text)
    is_whole = text_at(lines, last).startswith("SUMMARY: ")
    if not is_whole:
        stack = block_end(lines, at + 1, _is_frame, 6)
        last = block_end(lines, stack, lambda line: not _is_frame(line), last - stack) - 1
    frames: list[Frame] = []
    shown, wanted = [lines[at]], 3
    for line in lines[at + 1 : min(last + 1, at + 200)]:
        if len(shown) < 10 and _ACCESS.match(line.text):
            shown.append(line)
            wanted = 1 if frames else 3
        elif wanted and (frame := _own_frame(line)):
            frames.append(frame)
            shown.append(line)
            wanted -= 1
    end = max(last, at) + 1
    if text_at(lines, end).startswith("Shadow bytes"):
        legend = block_end(lines, end, lambda line: line.text.endswith("ABORTING"), 50)
        end = legend + 1 if text_at(lines, legend).endswith("ABORTING") else end
    yield Block(
        Role.FAILURE,
        lines[at],
        range(at, end),
        in_order(shown, [lines[last]] if is_whole else []),
        "exception",
        "sanitizer",
        frames=frames,
        message=found[1],
    )


@reads(r":\d+: runtime error: ")
def undefined_behaviour(lines: Lines, at: int) -> Iterator[Block]:
    """By default the program goes on after it."""
    if found := _UNDEFINED.match(lines[at].text):
        end = block_end(lines, at + 1, lambda line: not _is_frame(line), 200)
        callers = [frame for line in lines[at + 1 : end] if (frame := _own_frame(line))][:3]
        frames = [Frame(found[1], int(found[2]), library=bool(_RUNTIME.search(found[1]))), *callers]
        shown = in_order([lines[at]], *(frame.lines for frame in callers))
        span = range(at, end)
        yield Block(
            Role.ERROR, lines[at], span, shown, "exception", "sanitizer", None, frames, found[3]
        )


@reads(
    r"^==\d+== (?:Invalid (?:read|write|free)|Conditional jump|Use of unin|Mismatched"
    r"|.* definitely lost in)"
)
def valgrind(lines: Lines, at: int) -> Iterator[Block]:
    end = block_end(lines, at + 1, lambda line: not _VALGRIND_FRAME.match(line.text), 60)
    said = _VALGRIND.match(lines[at].text)
    frames = [
        Frame(found[2], int(found[3]), found[1], (line,), found[2].startswith("vg_"))
        for line in lines[at + 1 : end]
        if (found := _VALGRIND_FRAME.match(line.text)) and found[2]
    ]
    if said and end > at + 1:
        span = range(at, end)
        yield Block(
            Role.ERROR,
            lines[at],
            span,
            lines[at:end][:7],
            "exception",
            "valgrind",
            None,
            frames,
            said[1],
        )


FORMATS = (report, undefined_behaviour, valgrind)
