"""The lines to annotate: one for each failure, however many jobs had it, and each changed line."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.diagnosis.model import Location
from bot.report.compose.changes import Sentences
from bot.report.compose.entries import NO_CLEAR_CAUSE
from bot.report.compose.names import Namer
from bot.report.grouping import Cause, ranked_places
from bot.report.scrubbing import Scrubber
from bot.report.view import Mark, joined

MAX_MARKS = 100
MAX_CHANGES = 10

_TITLES = {
    "test": "Failed test",
    "exception": "Exception",
    "compile": "Compile error",
    "lint": "Lint error",
    "dependency": "Dependency error",
    "config": "Configuration error",
    "timeout": "Timed out",
}


def marks_of(causes: Sequence[Cause], names: Namer, scrub: Scrubber) -> tuple[Mark, ...]:
    """They hold no job names, counts or base evidence: GitHub cannot edit one once it is sent."""
    failures = list(
        islice(chain(_failures(causes, names, scrub), _steps(causes, names, scrub)), MAX_MARKS)
    )
    taken = {(mark.path, mark.line) for mark in failures}
    changes: list[Mark] = []
    for cause in causes:
        change = cause.change
        if not change or cause.is_new_test:
            continue
        if (change.path, change.line) in taken or len(changes) == MAX_CHANGES:
            continue
        taken.add((change.path, change.line))
        if change.line > 0 and scrub.leaves_alone(change.path):
            message = scrub.line(cause.findings[0].message).strip()
            here = names.in_head(Location(change.path, change.line))
            why = joined(Sentences(scrub, names).of_change(change, beside=here)) + "."
            title = "Changed in this pull request"
            changes.append(Mark(change.path, change.line, title, message, why, failed=False))
    return (*failures[: MAX_MARKS - len(changes)], *changes)


def _failures(causes: Sequence[Cause], names: Namer, scrub: Scrubber) -> Iterator[Mark]:
    seen = set()
    for cause, logged in ranked_places(causes):
        place = names.in_tree(logged)
        if place is None or place.line is None or place.line < 1:
            continue
        finding = next(one for one in cause.findings if logged in (one.location, *one.places))
        message = scrub.line(finding.message).strip()
        test = finding.test if finding.location == logged else None
        title = scrub.line(test or "").strip() or _TITLES.get(finding.kind, "Failure")
        if (place, message) not in seen:
            seen.add((place, message))
            yield Mark(place.path, place.line, title, message, scrub.line(finding.hint or ""))


def _steps(causes: Sequence[Cause], names: Namer, scrub: Scrubber) -> Iterator[Mark]:
    """A failure with no line in the code is annotated where its step is written."""
    seen = set()
    for cause in causes:
        places = map(names.in_tree, cause.places if cause.clear else ())
        if any(place and place.line for place in places):
            continue
        for finding in cause.findings:
            step = finding.workflow
            if not step or not step.line or not scrub.leaves_alone(step.path):
                continue
            message = scrub.line(finding.message).strip() if cause.clear else f"{NO_CLEAR_CAUSE}."
            hint = scrub.line(finding.hint or "") if cause.clear else ""
            if (step, id(cause) if cause.clear else None) not in seen:
                seen.add((step, id(cause) if cause.clear else None))
                yield Mark(step.path, step.line, "Failed step", message, hint)
