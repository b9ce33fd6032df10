"""The exception that was raised from the quoted one, where it says what the failure was about."""

from bot.diagnosis.describe.reports import Quote, without_gutter
from bot.diagnosis.parse.words import wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

_FEWEST_WORDS = 4
_CAUSE = r"(?:\[cause\]:|[Cc]aused by:|[Cc]ause:|--->|[├╰]─[▶>])"
_IS_CAUSE = Pattern(_CAUSE)
_RAISED = Pattern(
    rf"""(?:{_CAUSE} |Exception in thread ".*?" |Unhandled exception\. |Next )?"""
    r"(?P<said>(?:[\w.$\\]*(?:Error|Exception)|error|(?:\w+\.)+[A-Z]\w+)"
    r"(?: \[\w+\])? ?: (?P<why>.+))"
)
_RELAYS = Pattern(
    r"(?i)non-zero exit|exit (?:code|status)|\babove\b|\bbelow\b|execution failed"
    r"|failed to (?:execute|run)"
    r"|failure occurred|error occurred|see (?:the )?(?:log|output)|max retries|traceback"
)


def raised_from(headline: Line, lines: Lines, span: Lines) -> list[Quote]:
    """At most one. A root such as `401` or `Expecting value` may be all that a library knew."""
    others = (line.text for line in lines if line is not headline and ": " in line.text)
    if not any(
        "rror" in text or "Exception" in text or "." in text.partition(": ")[0] for text in others
    ):
        return []
    above = [line for line in lines if line.number < headline.number and line.text]
    below = [line for line in lines if line.number > headline.number]
    # A chain that labels its causes begins with the outermost. Any other ends with it.
    listed = any(line.text == "Caused by:" and line.number < headline.number for line in span)
    labelled = listed or _IS_CAUSE.match(headline.text)
    inner = without_gutter(headline.text)
    if not labelled and not _RAISED.match(inner):
        return []
    for line in reversed(above if labelled else below):
        if ": " not in line.text or not (outer := _RAISED.match(without_gutter(line.text))):
            continue
        if (labelled or _follows_a_stack(line, below)) and _says_more(outer["why"], inner):
            return [(line, outer["said"])]
    return []


def _follows_a_stack(line: Line, below: Lines) -> bool:
    """Otherwise it is a later line of the same message."""
    return any("place" in wording_of(other.text) for other in below[: below.index(line)])


def _says_more(outer: str, inner: str) -> bool:
    root = inner.rpartition(": ")[2].rstrip(".")
    repeats = (len(root) > 10 and root in outer) or outer.rstrip(".") in inner
    vague = outer.count(" ") < _FEWEST_WORDS - 1 or "only failed" in wording_of(outer)
    return not (repeats or vague or _RELAYS.search(outer))
