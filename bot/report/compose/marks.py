"""Choose the lines to annotate: each failure once, however many jobs had it, and each change."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from bot.diagnosis.model import Location
from bot.report.compose.changes import ChangeSentences
from bot.report.compose.names import Namer
from bot.report.grouping import CommitCause, ranked_places
from bot.report.scrubbing import Scrubber
from bot.report.view import LineMark, join_phrase
from bot.report.wording import NO_CLEAR_CAUSE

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


def marks_of(causes: Sequence[CommitCause], names: Namer, scrub: Scrubber) -> tuple[LineMark, ...]:
    """Return the marks of the failures, and then those of the changed lines tied to them.

    A mark has no job names, counts or evidence, because a sent annotation cannot be edited.
    """
    failures = list(
        islice(
            chain(_code_marks(causes, names, scrub), _step_marks(causes, names, scrub)), MAX_MARKS
        )
    )
    taken = {(mark.path, mark.line) for mark in failures}
    changes: list[LineMark] = []
    for cause in causes:
        change = cause.change
        if not change or cause.is_new_test:
            continue
        if (change.path, change.line) in taken or len(changes) == MAX_CHANGES:
            continue
        taken.add((change.path, change.line))
        if change.line > 0 and scrub.leaves_alone(change.path):
            message = scrub.line(cause.findings[0].message).strip()
            place = names.in_head(Location(change.path, change.line))
            sentence = (
                join_phrase(ChangeSentences(scrub, names).of_change(change, beside=place)) + "."
            )
            title = "Changed in this pull request"
            changes.append(
                LineMark(change.path, change.line, title, message, sentence, failed=False)
            )
    return (*failures[: MAX_MARKS - len(changes)], *changes)


def _code_marks(causes: Sequence[CommitCause], names: Namer, scrub: Scrubber) -> Iterator[LineMark]:
    seen = set()
    for cause, logged in ranked_places(causes):
        place = names.in_tree(logged)
        if place is None or place.line is None or place.line < 1:
            continue
        finding = next(
            finding for finding in cause.findings if logged in (finding.location, *finding.places)
        )
        message = scrub.line(finding.message).strip()
        test = finding.test if finding.location == logged else None
        title = scrub.line(test or "").strip() or _TITLES.get(finding.kind, "Failure")
        if (place, message) not in seen:
            seen.add((place, message))
            yield LineMark(place.path, place.line, title, message, scrub.line(finding.hint or ""))


def _step_marks(causes: Sequence[CommitCause], names: Namer, scrub: Scrubber) -> Iterator[LineMark]:
    """Mark the step in the workflow file, for each failure that has no line in the code."""
    seen = set()
    for cause in causes:
        places = map(names.in_tree, cause.places if cause.is_clear else ())
        if any(place and place.line for place in places):
            continue
        for finding in cause.findings:
            step = finding.workflow
            if not step or not step.line or not scrub.leaves_alone(step.path):
                continue
            if cause.is_clear:
                message = scrub.line(finding.message).strip()
                hint = scrub.line(finding.hint or "")
            else:
                message, hint = f"{NO_CLEAR_CAUSE}.", ""
            # All the unclear causes of a step share one mark.
            key = (step, id(cause) if cause.is_clear else None)
            if key not in seen:
                seen.add(key)
                yield LineMark(step.path, step.line, "Failed step", message, hint)
