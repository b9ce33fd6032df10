"""Redact again, with today's patterns, whatever is about to be published."""

from collections.abc import Sequence
from dataclasses import replace

from bot.diagnosis.model import ExcerptLine, Finding, Location
from bot.diagnosis.redaction import Redactor
from bot.report.text import printable


class Scrubber:
    """Makes text printable and then redacts it. Cutting and escaping must come afterwards.

    In any other order, dropping a zero-width character could put a secret together again, or
    cutting could leave half of one that no pattern knows.
    """

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._redactor = Redactor(patterns)
        self._seen: dict[str, str] = {}

    def line(self, text: str) -> str:
        if text not in self._seen:
            self._seen[text] = self._redactor.redact(printable(text))
        return self._seen[text]

    def leaves_alone(self, text: str) -> bool:
        return self.line(text) == text

    def place(self, place: Location) -> Location:
        return Location(self.line(place.path), place.line)

    def finding(self, finding: Finding) -> Finding:
        command = finding.reproduce
        return replace(
            finding,
            headline=self.line(finding.headline),
            step=finding.step and self.line(finding.step),
            test=finding.test and self.line(finding.test),
            hint=finding.hint and self.line(finding.hint),
            location=finding.location and self.place(finding.location),
            excerpt=self._excerpt(finding.excerpt),
            tests=tuple(map(self.line, finding.tests)),
            places=tuple(map(self.place, finding.places)),
            # A command that was altered no longer reproduces anything, and may be badly quoted.
            reproduce=command if command and self.leaves_alone(command) else None,
        )

    def _excerpt(self, rows: Sequence[ExcerptLine]) -> tuple[ExcerptLine, ...]:
        # As one text, because a private key spans lines.
        texts = self._redactor.redact("\n".join(printable(row.text) for row in rows)).split("\n")
        return tuple(
            ExcerptLine(row.log_line, text) for row, text in zip(rows, texts, strict=False)
        )
