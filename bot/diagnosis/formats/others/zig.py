"""Zig: panics and failed tests, with their traces. Its compiler prints as C compilers do."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Lines, Role, reads
from bot.diagnosis.formats.others.reading import frame_of
from bot.diagnosis.formats.spans import text_at
from bot.diagnosis.patterns import Pattern

_FRAME = Pattern(r"(?P<path>\S+\.zig):(?P<line>\d{1,9}):\d+: 0x[\da-f]+ in (?P<function>.*) \(")
_TEST = Pattern(r"error: '(.*)' failed|\d+/\d+ (.*?)\.\.\.")


@reads(r"^\S+\.zig:\d+:\d+: 0x")
def trace(lines: Lines, at: int) -> Iterator[Block]:
    """Each frame is a place, its source line and a caret. The message is above the first."""
    end, frames = at, []
    while end - at < 600 and (found := _FRAME.match(text_at(lines, end))):
        size = 3 if text_at(lines, end + 2) == "^" else 1
        frame = frame_of(found, *lines[end : end + size])
        frames.append(frame._replace(library="/std/" in frame.path or "/compiler/" in frame.path))
        end += size
    start = at - 1 - text_at(lines, at - 1).startswith("FAIL (")
    if frames and text_at(lines, start):
        test = _TEST.match(lines[start].text)
        yield Block(
            Role.FAILURE,
            lines[start],
            range(start, end),
            kind="test" if test else "exception",
            tool="zig",
            test=(test[1] or test[2]) if test else None,
            frames=frames,
        )


FORMATS = (trace,)
