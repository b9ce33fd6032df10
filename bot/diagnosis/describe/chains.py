"""Find the outer exception of a chain, if it says what the quoted root cause was about."""

from bot.diagnosis.describe.reports import Quote, without_gutter
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_MIN_WORDS = 4
_CAUSE = r"(?:\[cause\]:|[Cc]aused by:|[Cc]ause:|--->|[├╰]─[▶>])"
_IS_CAUSE = Pattern(_CAUSE)
_EXCEPTION = Pattern(
    rf"""(?:{_CAUSE} |Exception in thread ".*?" |Unhandled exception\. |Next )?"""
    r"(?P<said>(?:[\w.$\\]*(?:Error|Exception)|error|(?:\w+\.)+[A-Z]\w+)"
    r"(?: \[\w+\])? ?: (?P<why>.+))"
)
"""Matches an exception such as `KeyError: 'id'`. `said` is all of it, and `why` is its message."""
_ONLY_RELAYS = Pattern(
    r"(?i)non-zero exit|exit (?:code|status)|\babove\b|\bbelow\b|execution failed"
    r"|failed to (?:execute|run)"
    r"|failure occurred|error occurred|see (?:the )?(?:log|output)|max retries|traceback"
)
"""Matches a message that only passes on a failure, or that points elsewhere for its reason."""


def outer_exception(headline: Line, lines: Lines, span: Lines) -> list[Quote]:
    """Return the exception that was raised from the headline's, as a list of at most one quote.

    A root cause such as `401` or `Expecting value` may be all that a library knew.
    """
    # This cheap check rules out most blocks before any pattern is used.
    others = (line.text for line in lines if line is not headline and ": " in line.text)
    if not any(
        "rror" in text or "Exception" in text or "." in text.partition(": ")[0] for text in others
    ):
        return []
    above = [line for line in lines if line.number < headline.number and line.text]
    below = [line for line in lines if line.number > headline.number]
    # A chain that labels its causes begins with the outermost exception. Other chains end with it.
    is_in_cause_list = any(
        line.text == "Caused by:" and line.number < headline.number for line in span
    )
    labelled = is_in_cause_list or _IS_CAUSE.match(headline.text)
    inner = without_gutter(headline.text)
    if not labelled and not _EXCEPTION.match(inner):
        return []
    for line in reversed(above if labelled else below):
        if ": " not in line.text or not (outer := _EXCEPTION.match(without_gutter(line.text))):
            continue
        if (labelled or _follows_a_stack(line, below)) and _adds_information(outer["why"], inner):
            return [(line, outer["said"])]
    return []


def _follows_a_stack(line: Line, below: Lines) -> bool:
    """Return whether a stack stands between the headline and `line`.

    If none does, `line` is only a later line of the same message.
    """
    return any("place" in wording_of(other.text) for other in below[: below.index(line)])


def _adds_information(outer: str, inner: str) -> bool:
    root = inner.rpartition(": ")[2].rstrip(".")
    repeats = (len(root) > 10 and root in outer) or outer.rstrip(".") in inner
    vague = outer.count(" ") < _MIN_WORDS - 1 or "only failed" in wording_of(outer)
    return not (repeats or vague or _ONLY_RELAYS.search(outer))
