"""Annotations on the repository's files: one for each failure, however many jobs had it."""

from dataclasses import dataclass
from typing import Literal

from bot.diagnosis.model import Finding, Location
from bot.report.causes import Cause, ranked_places
from bot.report.check import MAX_TITLE_BYTES, cut_bytes
from bot.report.report import Report
from bot.report.state import Head
from bot.report.text import cut, paragraphs

MAX_ANNOTATIONS = 100
_TEXT_WIDTH = 1_000

_TITLES = {
    "test": "Failed test",
    "exception": "Exception",
    "compile": "Compile error",
    "lint": "Lint error",
    "dependency": "Dependency error",
    "config": "Configuration error",
    "timeout": "Timed out",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Annotation:
    """Its title and message are plain text to GitHub."""

    path: str
    line: int
    level: Literal["failure"] = "failure"
    title: str
    message: str


def annotations_for(head: Head) -> tuple[Annotation, ...]:
    """They hold no job names, counts or evidence: GitHub cannot edit one once it is sent."""
    if head.withhold_log_text:
        return ()
    report = Report(head)
    found: dict[tuple[Location, str], Annotation] = {}
    for cause, logged in ranked_places(report.causes):
        place = report.in_tree(logged)
        if place is None or place.line is None or place.line < 1:
            continue
        finding = _finding_at(cause, logged)
        headline = cut(report.scrub.line(finding.headline).strip(), _TEXT_WIDTH)
        hint = cut(report.scrub.line(finding.hint or ""), _TEXT_WIDTH)
        test = finding.test if finding.location == logged else None
        title = report.scrub.line(test or "").strip() or _TITLES.get(finding.kind, "Failure")
        found.setdefault(
            (place, headline),
            Annotation(
                path=place.path,
                line=place.line,
                title=cut_bytes(title, MAX_TITLE_BYTES),
                message=paragraphs(headline, hint) or title,
            ),
        )
        if len(found) == MAX_ANNOTATIONS:
            break
    return tuple(sorted(found.values(), key=lambda note: (note.path, note.line, note.message)))


def _finding_at(cause: Cause, place: Location) -> Finding:
    return next(found for found in cause.findings if place in (found.location, *found.places))
