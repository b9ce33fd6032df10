"""Remove secrets that GitHub did not mask."""

from collections.abc import Iterable, Iterator, Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction.assignments import assigned_secrets
from bot.diagnosis.redaction.private_keys import private_keys
from bot.diagnosis.redaction.shapes import shaped_secrets
from bot.diagnosis.redaction.values import Span

MASK = "***"
_MAX_PASSES = 4
_MAX_MATCHES_IN_LINE = 100
"""One RE2 search is linear, but a repository's pattern can make each read the whole line."""


class Redactor:
    """Replaces the built-in kinds of secret, and whatever a repository's own patterns match."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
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
        lowered = text.lower()
        yield from shaped_secrets(text, lowered)
        yield from assigned_secrets(text, lowered)
        yield from private_keys(text)
        for pattern in self._patterns:
            yield from _matches_by_line(pattern, text)


def _matches_by_line(pattern: Pattern, text: str) -> Iterator[Span]:
    offset = 0
    for whole_line in text.split("\n"):
        line = whole_line.removesuffix("\r")
        matches = (found for found in pattern.finditer(line) if found[0].strip("*"))
        for count, found in enumerate(matches, 1):
            if count == _MAX_MATCHES_IN_LINE:
                yield offset + found.start(), offset + len(line)
                break
            yield offset + found.start(), offset + found.end()
        offset += len(whole_line) + 1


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
