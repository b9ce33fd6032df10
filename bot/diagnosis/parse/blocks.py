"""The interface between the engine and the parsers, which take lines and return blocks."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.read.lines import Line, Lines

MAX_BLOCK_LINES = 2_000
"""No parser looks further than this from its trigger, ahead or back, so parsing stays linear."""


class Role(Enum):
    """What a block means for the job. The ranking weighs this; parsers do not rank."""

    FAILURE = "failure"
    """A tool's own verdict: a failed test, a compile error, a violation, an uncaught exception."""
    ERROR = "error"
    """A stack trace or error that anything may have printed, and the job may have survived."""
    SUMMARY = "summary"
    """Names a failure without its detail. It yields to a FAILURE of the same `test`."""
    WRAPPER = "wrapper"
    """Says only that something inside failed: `make: ***`, `BUILD FAILED`, a count."""
    WARNING = "warning"
    """Printed as a warning. It is the cause only when nothing better is there."""
    FLAKY = "flaky"
    """A failed attempt at `test`, which was then run again. A FAILURE of that test overrules it."""
    NOISE = "noise"
    """Looks like an error and is none: a passing test's name, captured output, boilerplate."""


class Frame(NamedTuple):
    """A place that a block names. The engine makes the path relative and knows libraries' paths."""

    path: str
    """The path as printed. For a JVM frame, it is built from the package: `com/acme/Cart.java`."""
    line: int | None = None
    function: str | None = None
    lines: Lines = ()
    """The lines that show this frame. Library frames and repeats are folded in the excerpt."""
    library: bool = False
    """Whether the parser knows this to be library code though the path may not show it, as for
    `java.base/…` or `org.junit…`."""


class Block(NamedTuple):
    """One thing that a tool reported."""

    role: Role
    headline: Line
    """The line that a maintainer most wants: the message, not the banner above it."""
    span: range
    """The indexes of the lines that the block covers, within the lines given to the parser.

    These lines are offered to no other parser, and do not become candidates themselves. The span
    may begin before the trigger; the block then replaces the blocks whose headlines it covers.
    """
    shown: Lines = ()
    """The lines for the excerpt, in the log's order, frames' lines included. Default: the span.

    The engine drops blank lines, folds frames, and cuts it to size around the headline.
    """
    kind: Kind = "other"
    tool: str | None = None
    test: str | None = None
    frames: Sequence[Frame] = ()
    """The stack, deepest frame first. The first frame in the user's code becomes the location."""
    message: str | None = None
    """The part of the headline's text to quote, where the rest is a gutter (`E   `) or a place."""
    identity: Sequence[str] = ()
    """What else tells this cause from another with the same message: expected and actual values,
    or the statement that raised. The engine adds the deepest frame's file and function."""
    reproduce: Sequence[str] = ()
    """The words of a command that reproduces the failure. The engine quotes them, but the parser
    must ensure that no word from the log can be mistaken for an option."""
    folder: str = ""
    """The tool's folder that read or named the block. Empty where a shape alone read it."""
    choices: Lines = ()
    """The lines that may be the message, `headline` first, if the layout does not tell which one
    is. The ranking chooses among them."""


Parse = Callable[[Lines, int], Iterable[Block]]


class Parser(NamedTuple):
    """How to read a shape, or a tool's output where no shape will do.

    `parse(lines, index)` is called when the RE2 pattern `trigger` is found in `lines[index].text`.
    It yields the blocks there, or nothing to decline. `lines` is one stream of one step; it may
    begin or end in the middle of a block.
    """

    trigger: str
    parse: Parse
    calm: bool = False
    """Whether passing jobs print the trigger too. It is then no reason to keep that part of a long
    step."""


def reads(trigger: str, *, calm: bool = False) -> Callable[[Parse], Parser]:
    """Make a function in a tool's folder into a Parser."""
    return lambda parse: Parser(trigger, parse, calm)


def block_end(
    lines: Lines, start: int, ends: Callable[[Line], object], limit: int = MAX_BLOCK_LINES
) -> int:
    """Return the index of the first line from `start` on for which `ends` is true.

    At most `limit` lines are tested. If none is the end, return the index after them.
    """
    stop = min(len(lines), start + limit)
    return next((index for index in range(start, stop) if ends(lines[index])), stop)


def find_back(
    lines: Lines, before: int, wanted: Callable[[Line], object], limit: int
) -> int | None:
    """Return the index of the nearest `wanted` line among the `limit` lines above `before`."""
    above = range(before - 1, max(before - limit, 0) - 1, -1)
    return next((index for index in above if wanted(lines[index])), None)
