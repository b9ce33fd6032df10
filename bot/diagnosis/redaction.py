"""Remove secrets that GitHub did not mask."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern

MASK = "***"
_GITHUB_TOKEN = Pattern(r"\b(?:gh[pousr]_|github_pat_)[\w.-]{20,}")


class Redactor:
    """Replaces the built-in kinds of secret, and whatever a repository's own patterns match."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [_GITHUB_TOKEN, *map(Pattern, patterns)]

    def redact(self, text: str) -> str:
        """Redact any text. The number of lines stays the same."""
        for pattern in self._patterns:
            text = pattern.sub(MASK, text)
        return text
