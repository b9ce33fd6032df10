"""The one interface between the engine and the formats: lines go in, blocks come out."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.read.lines import Line, Lines

MAX_BLOCK_LINES = 2_000
"""No parser looks further than this from its trigger, ahead or back, so parsing stays linear."""


class Role(Enum):
    """What a block is evidence of. The ranking weighs this; parsers do not rank."""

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
    """As printed. For a JVM frame, the package's folders and the file: `com/acme/Cart.java`."""
    line: int | None = None
    function: str | None = None
    lines: Lines = ()
    """The lines that show this frame. Library frames and repeats are folded in the excerpt."""
    library: bool = False
    """Set where the parser knows better than the path: `java.base/…`, `org.junit…`."""


class Block(NamedTuple):
    """One thing that a tool reported."""

    role: Role
    headline: Line
    """The line that a maintainer most wants: the message, not the banner above it."""
    span: range
    """The positions, in the lines given to the parser, that are now explained.

    They are offered to no other parser and are no candidates of their own. The span may begin
    before the trigger; it then replaces the blocks whose headlines it covers.
    """
    shown: Lines = ()
    """What a person needs, in the log's order, frames' lines included. Default: the whole span.

    The engine drops blank lines, folds frames, and cuts it to size around the headline.
    """
    kind: Kind = "other"
    tool: str | None = None
    test: str | None = None
    frames: Sequence[Frame] = ()
    """Deepest first. The first that is the user's becomes the location."""
    message: str | None = None
    """The part of the headline's text to quote, where the rest is a gutter (`E   `) or a place."""
    identity: Sequence[str] = ()
    """What else tells this cause from another with the same message: expected and actual values,
    or the statement that raised. The engine adds the deepest frame's file and function."""
    reproduce: Sequence[str] = ()
    """A command's words. The engine quotes them; no word from the log may pass for an option."""
    folder: str = ""
    """The tool's folder that read or named the block. Empty where a shape alone read it."""
    choices: Lines = ()
    """Where the layout does not tell which line is the message: those that may be, `headline`
    first. The ranking chooses among them."""


Parse = Callable[[Lines, int], Iterable[Block]]


class Parser(NamedTuple):
    """How to read a shape, or a tool's output where no shape will do.

    `parse(lines, at)` is called when the RE2 pattern `trigger` is found in `lines[at].text`. It
    yields the blocks there, or nothing to decline. `lines` is one stream of one step; it may begin
    or end in the middle of a block.
    """

    trigger: str
    parse: Parse
    calm: bool = False
    """Jobs that pass print the trigger too, so it is no reason to keep a part of a long step."""


def reads(trigger: str, *, calm: bool = False) -> Callable[[Parse], Parser]:
    """Make a function in a tool's folder into a Parser."""
    return lambda parse: Parser(trigger, parse, calm)


def block_end(
    lines: Lines, start: int, ends: Callable[[Line], object], limit: int = MAX_BLOCK_LINES
) -> int:
    """The position of the first line from `start` on that `ends`, looking at `limit` at most."""
    stop = min(len(lines), start + limit)
    return next((at for at in range(start, stop) if ends(lines[at])), stop)


def find_back(
    lines: Lines, before: int, wanted: Callable[[Line], object], limit: int
) -> int | None:
    """The position of the nearest of the `limit` lines above `before` that is `wanted`."""
    above = range(before - 1, max(before - limit, 0) - 1, -1)
    return next((at for at in above if wanted(lines[at])), None)
