"""Python exceptions, and the choice of the one in a chain that says most about the failure."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.diagnosis.model import Kind
from bot.diagnosis.parse.blocks import Block, Frame, Role
from bot.diagnosis.parse.reasons import reason_score
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

CAUSE = "The above exception was the direct cause"
CONTEXT = "During handling of the above exception"
SHOWN_MESSAGE_LINES = 12
SHOWN_REASONS = 4

# Programs catch these as a matter of course, so what they raise in their place says more.
_CONTROL_FLOW = frozenset(
    {"KeyError", "IndexError", "StopIteration", "StopAsyncIteration", "CancelledError", "Empty"}
)
# Up to Python 3.7, a statement of several lines is shown by its last, which is the message.
_RAISES = ("raise ", "'", '"', "f'", 'f"')
_ASSERTIONS = frozenset({"AssertionError", "Failed"})
_KINDS: dict[str, Kind] = {
    "SyntaxError": "compile",
    "IndentationError": "compile",
    "TabError": "compile",
    "ModuleNotFoundError": "dependency",
    "PermissionError": "permission",
    "MemoryError": "resource",
}
_WRAPPER_MESSAGE = Pattern(
    r"returned non-zero exit status|^SystemExit(?:: -?\d+)?$|ChildFailedError|RemoteTraceback"
    r"|RayTaskError|ProcessRaisedException|thrown from the Python worker|Trials did not complete"
    r"|^[\w.]+: (?:[Cc]ommand .* (?:failed with exit|exited with)|Error compiling objects"
    r"|An error occurred while executing the following cell"
    r"|Failed to import test module|Caught \w+ in )|[Ss]ee (?:the )?(?:\w+ )?above|look up to see"
    r"|^[\w.]+: \S+ failed!?$"
)
_PICKLING_FAILED = Pattern(r"(?:cannot|can't) pickle '?traceback|MaybeEncodingError: ")
"""Errors which say that a worker could not send its exception to its parent."""
_HAS_WORDS = Pattern(r"[\pL\d]")


class ExceptionLine(NamedTuple):
    """A line of an exception's message, and its text without any gutter."""

    line: Line
    text: str


class RaisedException(NamedTuple):
    """One exception of a chain."""

    message: Sequence[ExceptionLine]
    """The lines from the one that names the exception on. Empty if the log ends before it."""
    frames: Sequence[Frame]
    """The frames, outermost first, as Python prints them."""
    statement: str = ""
    """The line of source that raised the exception."""
    explicit: bool = False
    """Whether it was raised `from` the exception before it."""
    continuation: Lines = ()
    """Further lines that may continue the message. Python does not mark where a message ends."""

    @property
    def name(self) -> str:
        return self.message[0].text.partition(":")[0].rpartition(".")[2] if self.message else ""

    @property
    def headline(self) -> ExceptionLine:
        """The message's first line or, if that only names the class, the next line with words."""
        first = self.message[0]
        name, _, rest = first.text.partition(":")
        if " " in name or _HAS_WORDS.search(rest):
            return first
        with_words = (part for part in self.message[1:6] if _HAS_WORDS.search(part.text))
        return next((part for part in with_words if not part.text.startswith("assert ")), first)

    @property
    def detail(self) -> str:
        headline = self.headline
        if headline is self.message[0]:
            return headline.text.partition(":")[2].strip()
        return headline.text

    @property
    def is_wrapper(self) -> bool:
        """Whether the exception says that something else failed, without saying why."""
        return bool(self.message and _WRAPPER_MESSAGE.search(self.message[0].text))


def most_informative(chain: Sequence[RaisedException]) -> RaisedException:
    """Walk from the last exception towards the root cause, for as long as that tells more."""
    chain = _without_pickling_errors(chain)
    chosen = outer = chain[-1]
    for inner in reversed(chain[:-1]):
        if chosen.is_wrapper or not (chosen.detail or chosen.statement.startswith("assert")):
            if inner.detail or chosen.is_wrapper:
                chosen = inner
        elif outer.explicit and inner.message[0].text == chosen.message[0].text:
            chosen = inner  # It was raised again, as a pool does with its worker's exception.
        elif not (outer.explicit or outer.statement.startswith(_RAISES)):
            break  # The handler itself broke, or its fallback did.
        elif _adds_information(inner, chosen):
            chosen = inner
        outer = inner
    return chosen


def _without_pickling_errors(chain: Sequence[RaisedException]) -> Sequence[RaisedException]:
    """Cut the chain before the first exception that came from reporting an earlier one."""
    pickling_errors = (
        index
        for index in range(1, len(chain))
        if _PICKLING_FAILED.search(chain[index].message[0].text)
    )
    return chain[: next(pickling_errors, len(chain))]


def _adds_information(inner: RaisedException, outer: RaisedException) -> bool:
    return (
        bool(inner.detail)
        and inner.name not in _CONTROL_FLOW
        and not inner.is_wrapper
        and inner.detail not in outer.detail
    )


def _is_quoted_by(inner: RaisedException, outer: RaisedException) -> bool:
    return len(inner.detail) > 10 and inner.detail in outer.detail


def _lines_to_show(message: Lines) -> list[Line]:
    """Return the opening of a long message, and the later lines that give a reason."""
    reasons = [line for line in message[SHOWN_MESSAGE_LINES:80] if reason_score(line.text)]
    return [*message[:SHOWN_MESSAGE_LINES], *reasons[:SHOWN_REASONS]]


def exception_block(
    chain: Sequence[RaisedException],
    role: Role,
    span: range,
    above: Lines = (),
    tool: str = "python",
) -> Block:
    """Return the block for a chain in which every exception has a message, showing `above` too."""
    chain = _without_pickling_errors(chain)
    chosen = most_informative(chain)
    others = [raised for raised in reversed(chain) if raised is not chosen]
    # An exception that quotes its cause is the better message, but the cause has the better place.
    quoted = [raised for raised in others[:3] if _is_quoted_by(raised, chosen)]
    unquoted = [raised for raised in others[:3] if raised not in quoted]
    by_depth = [*reversed(quoted), chosen, *unquoted]
    if not any(raised.explicit or raised.is_wrapper for raised in chain):
        # All but the last exception were handled, so the last one's frames come first.
        by_depth = [chain[-1], *(raised for raised in by_depth if raised is not chain[-1])]
    frames = [frame for raised in by_depth for frame in reversed(raised.frames)]
    message = [part.line for part in chosen.message if part.text]
    message = _lines_to_show([*message, *chosen.continuation])
    shown = [*above, *(line for frame in chosen.frames for line in frame.lines), *message]
    for raised in (*quoted, chain[-1]):
        shown += [line for frame in raised.frames for line in frame.lines]
    shown += [raised.headline.line for raised in (*others[:2], *others[-1:])]
    headline = chosen.headline
    is_assertion = chosen.name in _ASSERTIONS or headline.text.startswith("assert ")
    return Block(
        role,
        headline.line,
        span,
        in_log_order(shown),
        kind=_KINDS.get(chosen.name, "exception"),
        tool=tool,
        frames=frames,
        message=headline.text,
        identity=(chosen.statement,) if is_assertion or not chosen.detail else (),
    )
