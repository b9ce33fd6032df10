"""Remove secrets that GitHub did not mask."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from bot.diagnosis.patterns import Pattern, PatternBudget
from bot.diagnosis.redaction.block_scalars import block_scalars
from bot.diagnosis.redaction.declared import DeclaredSecrets
from bot.diagnosis.redaction.masks import (
    MASK,
    Masks,
    Secret,
    as_stars,
    without_numbers,
    without_stray_tags,
)
from bot.diagnosis.redaction.private_keys import private_keys
from bot.diagnosis.redaction.secret_patterns import pattern_secrets, random_strings
from bot.diagnosis.redaction.values import Span, is_unusual
from bot.diagnosis.redaction.views import views_of

__all__ = ["MASK", "DeclaredSecrets", "Masks", "Redactor", "without_numbers"]

_MAX_PASSES = 4
_MAX_REPEATED = 50
_MAX_MATCHES_IN_LINE = 100
"""One RE2 search is linear, but a repository's pattern can make each read the whole line."""


class Redactor:
    """Replaces the built-in kinds of secret, the `declared` ones, and what `patterns` match.

    When a repository's patterns have used up their time, each remaining line is masked whole. The
    masks of each text are numbered separately, unless `masks` is given: then its owner numbers
    them all at the end.
    """

    def __init__(
        self,
        patterns: Sequence[str] = (),
        budget: PatternBudget | None = None,
        *,
        declared: DeclaredSecrets | None = None,
        masks: Masks | None = None,
    ) -> None:
        self._budget = budget or PatternBudget()
        self._patterns = [Pattern(source) for source in patterns]
        self._declared = declared or DeclaredSecrets()
        self._masks = masks

    def redact(self, text: str) -> str:
        """Redact any text. The number of lines stays the same, and a second call changes nothing.

        A lone surrogate, which neither RE2 nor a database accepts, becomes a question mark.
        """
        if self._masks is not None:
            return self._tagged(text, self._masks)
        text = self._tagged(text, masks := Masks())
        return masks.numbering(text)(text) if masks else text

    def _tagged(self, text: str, masks: Masks) -> str:
        if not text.isascii():
            text = without_stray_tags(text.encode(errors="replace").decode())
        # A mask changes what is next to what, and so can complete another match.
        for _ in range(_MAX_PASSES):
            starred = as_stars(text)
            unmasked = (
                secret
                for secret in self._secrets(starred)
                if starred[secret.start : secret.end].strip("* \t\r\n")
            )
            masked = masks.put(text, unmasked)
            if masked == text:
                return text
            text = masked
        return masks.put(text, [Secret(0, len(text), "")])

    def _secrets(self, text: str) -> Iterator[Secret]:
        yield from self._declared.secrets_in(text)
        for view, offsets in views_of(text):
            named = sorted(pattern_secrets(view))
            for start, end in (*named, *_repeated_secrets(view, named), *random_strings(view)):
                yield Secret(offsets[start], offsets[end], view[start:end])
        for start, end in (*private_keys(text), *block_scalars(text)):
            yield Secret(start, end, text[start:end])
        if not self._patterns:
            return
        offset = 0
        for whole_line in text.split("\n"):
            line = whole_line.removesuffix("\r")
            for pattern in self._patterns:
                spans = self._budget.run(
                    partial(_match_spans, pattern, line), len(line), redacts=True
                )
                if spans is None:
                    yield Secret(offset, offset + len(line), "")
                for start, end in spans or ():
                    yield Secret(offset + start, offset + end, line[start:end])
            offset += len(whole_line) + 1


def _repeated_secrets(text: str, spans: list[Span]) -> Iterator[Span]:
    """Yield every occurrence of the unusual secrets at `spans`.

    A secret that appears once with its name may also appear without it, as in a test's diff.
    """
    for secret in filter(is_unusual, {text[start:end] for start, end in spans[:_MAX_REPEATED]}):
        end = 0
        while (start := text.find(secret, end)) >= 0:
            end = start + len(secret)
            yield start, end


def _match_spans(pattern: Pattern, line: str) -> list[Span]:
    """Return the spans that `pattern` matches. Past the limit, the rest of the line counts too."""
    matches = list(islice(pattern.finditer(line), _MAX_MATCHES_IN_LINE))
    spans = [(match.start(), match.end()) for match in matches]
    if len(matches) == _MAX_MATCHES_IN_LINE:
        spans.append((matches[-1].end(), len(line)))
    return spans
