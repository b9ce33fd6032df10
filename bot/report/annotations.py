"""Annotations on the repository's files, as GitHub takes them."""

from operator import attrgetter
from typing import Literal, NamedTuple

from bot.report.text import cut, cut_bytes, paragraphs, shortened
from bot.report.view import LineMark, Report

MAX_TITLE_BYTES = 255
_TEXT_WIDTH = 1_000


class PlannedAnnotation(NamedTuple):
    """An annotation to send. GitHub shows its title and message as plain text."""

    path: str
    line: int
    title: str
    message: str
    level: Literal["failure", "notice"] = "failure"


def annotations_for(report: Report) -> tuple[PlannedAnnotation, ...]:
    annotations = map(_annotation_for, report.marks)
    return tuple(sorted(annotations, key=attrgetter("path", "line", "message")))


def _annotation_for(mark: LineMark) -> PlannedAnnotation:
    message = paragraphs(shortened(mark.message, _TEXT_WIDTH), cut(mark.advice, _TEXT_WIDTH))
    return PlannedAnnotation(
        path=mark.path,
        line=mark.line,
        title=cut_bytes(mark.title, MAX_TITLE_BYTES),
        message=message or mark.title,
        level="failure" if mark.failed else "notice",
    )
