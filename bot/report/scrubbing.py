"""Redact whatever is about to be published again, with the repository's current patterns."""

from collections.abc import Iterable, Sequence

from bot.diagnosis.redaction import Redactor
from bot.report.text import cut, printable

NAME_WIDTH = 100
NOTE_WIDTH = 500
MAX_NOTES = 5


class Scrubber:
    """Makes text printable and then redacts it. Cutting and escaping must come afterwards.

    In any other order, dropping a zero-width character could put a secret together again, or
    cutting could leave half of one that no pattern knows.
    """

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._redactor = Redactor(patterns)
        self._cache: dict[str, str] = {"": ""}

    def line(self, text: str) -> str:
        if text not in self._cache:
            self._cache[text] = self._redactor.redact(printable(text))
        return self._cache[text]

    def lines(self, texts: Sequence[str]) -> list[str]:
        """Scrub the lines together as one text, because a private key spans several lines."""
        return self._redactor.redact("\n".join(map(printable, texts))).split("\n") if texts else []

    def name(self, text: str) -> str:
        """Scrub a name and cut it to length. The result is never empty."""
        return cut(self.line(text).strip(), NAME_WIDTH) or "(unnamed)"

    def sentences(self, notes: Iterable[str]) -> list[str]:
        """Scrub the first few distinct notes, and cut each to length."""
        distinct = list(dict.fromkeys(notes))[:MAX_NOTES]
        return [cut(self.line(note), NOTE_WIDTH) for note in distinct]

    def leaves_alone(self, text: str) -> bool:
        return self.line(text) == text
