"""Annotations on the repository's files, as GitHub takes them."""

from typing import Literal, NamedTuple

from bot.report.text import cut, cut_bytes, paragraphs, shortened
from bot.report.view import Report

MAX_TITLE_BYTES = 255
_TEXT_WIDTH = 1_000


class PlannedAnnotation(NamedTuple):
    """Its title and message are plain text to GitHub."""

    path: str
    line: int
    title: str
    message: str
    level: Literal["failure", "notice"] = "failure"


def annotations_for(report: Report) -> tuple[PlannedAnnotation, ...]:
    notes = (
        PlannedAnnotation(
            mark.path,
            mark.line,
            cut_bytes(mark.title, MAX_TITLE_BYTES),
            paragraphs(shortened(mark.message, _TEXT_WIDTH), cut(mark.advice, _TEXT_WIDTH))
            or mark.title,
            "failure" if mark.failed else "notice",
        )
        for mark in report.marks
    )
    return tuple(sorted(notes, key=lambda note: (note.path, note.line, note.message)))
