"""Remove secrets that GitHub did not mask."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from bot.diagnosis.patterns import Budget, Pattern
from bot.diagnosis.redaction.private_keys import private_keys
from bot.diagnosis.redaction.shapes import random_strings, shaped_secrets
from bot.diagnosis.redaction.values import Span, is_unusual
from bot.diagnosis.redaction.views import views_of

MASK = "***"
_MAX_PASSES = 4
_MAX_REPEATED = 50
_MAX_MATCHES_IN_LINE = 100
"""One RE2 search is linear, but a repository's pattern can make each read the whole line."""


class Redactor:
    """Replaces the built-in kinds of secret, and whatever a repository's own patterns match.

    A line that those have no time left for is replaced whole.
    """

    def __init__(self, patterns: Sequence[str] = (), budget: Budget | None = None) -> None:
        self._budget = budget or Budget()
        self._patterns = [Pattern(source) for source in patterns]

    def redact(self, text: str) -> str:
        """Redact any text. The number of lines stays the same, and a second call changes nothing.

        A lone surrogate, which neither RE2 nor a database accepts, becomes a question mark.
        """
        if not text.isascii():
            text = text.encode(errors="replace").decode()
        # A mask changes what stands next to what, and so can complete another match.
        for _ in range(_MAX_PASSES):
            masked = _mask(text, self._secrets(text))
            if masked == text:
                return text
            text = masked
        return _mask(text, [(0, len(text))])

    def _secrets(self, text: str) -> Iterator[Span]:
        for view, places in views_of(text):
            named = sorted(shaped_secrets(view))
            for start, end in (*named, *_repeats(view, named), *random_strings(view)):
                yield places[start], places[end]
        yield from private_keys(text)
        offset = 0
        for whole_line in text.split("\n") if self._patterns else ():
            line = whole_line.removesuffix("\r")
            for pattern in self._patterns:
                spans = self._budget.run(partial(_matches, pattern, line), len(line), redacts=True)
                for start, end in [(0, len(line))] if spans is None else spans:
                    yield offset + start, offset + end
            offset += len(whole_line) + 1


def _repeats(text: str, spans: list[Span]) -> Iterator[Span]:
    """A secret that has its name beside it once may stand alone nearby, as in a test's diff."""
    for secret in filter(is_unusual, {text[start:end] for start, end in spans[:_MAX_REPEATED]}):
        at = 0
        while (at := text.find(secret, at) + len(secret)) >= len(secret):
            yield at - len(secret), at


def _matches(pattern: Pattern, line: str) -> list[Span]:
    found = list(islice(pattern.finditer(line), _MAX_MATCHES_IN_LINE))
    spans = [(one.start(), one.end()) for one in found if one[0].strip("*")]
    return [*spans, (found[-1].end(), len(line))] if len(found) == _MAX_MATCHES_IN_LINE else spans


def _mask(text: str, spans: Iterable[Span]) -> str:
    """Put one mask on each line of each run of spans that touch."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if runs and start <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(end, runs[-1][1])
        else:
            runs.append((start, end))
    pieces: list[str] = []
    done = 0
    for start, end in runs:
        lines = text[start:end].split("\n")
        pieces += text[done:start], "\n".join(MASK if line.strip() else line for line in lines)
        done = end
    return "".join(pieces) + text[done:]
