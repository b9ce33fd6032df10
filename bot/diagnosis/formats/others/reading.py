"""Ways of walking through a tool's report that many formats share."""

from collections.abc import Iterator

from bot.diagnosis.blocks import Block, Format, Frame, Line, Lines, Role, block_end
from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Match, Pattern

# Whatever ran the tool is speaking again, so the tool's report is over, even if it was cut short.
_CALLER = (
    "Process completed with exit code",
    'The command "',
    "make: ***",
    "make[",
    "npm ERR! ",
    "npm error ",
)
BLANK = Pattern(r"^$")


def below(lines: Lines, at: int, end: int) -> Line:
    """The first line with text between a heading and `end`, or else the heading."""
    return next((lines[n] for n in range(at + 1, end) if lines[n].text), lines[at])


def until(lines: Lines, start: int, ends: Pattern, limit: int = 200) -> int:
    """The position of the first line that `ends` matches, or that is no longer the tool's.

    To stay linear, either claim all of that, or let `ends` match the format's own trigger.
    """
    return block_end(
        lines, start, lambda line: line.text.startswith(_CALLER) or ends.match(line.text), limit
    )


def past(lines: Lines, start: int, belongs: Pattern, limit: int = 500) -> int:
    """The position after the run of lines that `belongs` matches."""
    return block_end(lines, start, lambda line: not belongs.match(line.text), limit)


def past_last(lines: Lines, start: int, stop: int, closes: Pattern) -> int | None:
    """The position after the last line before `stop` that `closes` matches."""
    backwards = range(stop - 1, start - 1, -1)
    return next((at + 1 for at in backwards if closes.match(lines[at].text)), None)


def first(lines: Lines, wanted: Pattern) -> Line | None:
    return next((line for line in lines if wanted.match(line.text)), None)


def capture(lines: Lines, wanted: Pattern) -> str | None:
    """The first group of the first line that matches."""
    return next((found[1] for line in lines if (found := wanted.match(line.text))), None)


def without(lines: Lines, unwanted: Pattern) -> list[Line]:
    """The lines that have text and do not match."""
    return [line for line in lines if line.text and not unwanted.match(line.text)]


def texts(lines: Lines, limit: int = 6) -> list[str]:
    """The first texts, to tell one cause from another."""
    return [line.text for line in lines if line.text][:limit]


def frame_of(found: Match, *shown_by: Line) -> Frame:
    """The frame in a match's groups `path`, and `line` and `function` where it has them."""
    groups = found.groupdict()
    number = groups.get("line")
    return Frame(groups["path"], int(number) if number else None, groups.get("function"), shown_by)


def frames_in(lines: Lines, frame: Pattern) -> list[Frame]:
    """A stack, whose lines may be folded."""
    return [frame_of(found, line) for line in lines if (found := frame.match(line.text))]


def places_in(lines: Lines, place: Pattern) -> list[Frame]:
    """Places that are named in passing, on lines that must not be folded."""
    return [frame_of(found) for line in lines if (found := place.search(line.text))]


def argument(word: str) -> str:
    """A path from the log, made so that no program takes it for an option."""
    return f"./{word}" if word.startswith(("-", "+", "@")) else word


def noise(lines: Lines, start: int, end: int) -> Block:
    return Block(Role.NOISE, lines[start], range(start, max(end, start + 1)))


def diagnostic(
    trigger: str,
    shape: str,
    tool: str,
    kind: Kind = "lint",
    role: Role = Role.FAILURE,
    detail: str | None = None,
) -> Format:
    """A format whose reports are one line of `shape`, and any lines of `detail` below it.

    The shape's groups `path`, `line`, `message` and `test` are used; a group `warning` that takes
    part in the match makes the report a warning.
    """
    pattern, more = Pattern(shape), Pattern(detail) if detail else None

    def parse(lines: Lines, at: int) -> Iterator[Block]:
        if found := pattern.match(lines[at].text):
            groups = found.groupdict()
            yield Block(
                Role.WARNING if groups.get("warning") else role,
                lines[at],
                range(at, past(lines, at + 1, more, 30) if more else at + 1),
                kind=kind,
                tool=tool,
                test=groups.get("test"),
                frames=[frame_of(found)] if groups.get("path") else (),
                message=groups.get("message"),
            )

    return Format(trigger, parse)
