"""Merge a runner's failed test or check with the error that its child process printed."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.words import COMPLAINTS, VAGUE, is_message_like
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.choice import best_line
from bot.diagnosis.rank.consequences import (
    NEAR,
    is_specific,
    is_symptom,
    with_test_and_location_of,
)
from bot.diagnosis.read.lines import Line

_CHECKS_EXIT_CODE = Pattern(r"\breturncode\b|\bexit_?code\b")
_OUTPUT_HEADING = Pattern(
    r"(?i)^-+ (?:captured )?std(?:err|out)|\bstd(?:err|out)\]?(?::(?: [|>]-?)?)?$"
    r"|\b(?:output|lines)(?: \w+){0,4}:$"
)
_GUTTER = Pattern(r"[>│|#](?: +|$)")
_OUTPUT_WITHIN = 12
_NEIGHBOURS = 10
_COMMENT_LINES = 60


def quoted_output(parent: Candidate) -> list[Line]:
    """Return the child process output that the parent's report quotes, without its gutter."""
    block = parent.block
    if len(block.span) < 3 or parent.is_warning:
        return []
    is_vague = not VAGUE.isdisjoint(parent.wording)
    if block.test and not is_vague:
        # Any test may print errors. They are the cause only if the test checks a child's exit code.
        texts = (line.text for line in parent.lines[:20] if "code" in line.text)
        if not any(map(_CHECKS_EXIT_CODE.search, texts)):
            return []
    lines = parent.stream[block.span.start : block.span.stop]
    heading = next((i for i, line in enumerate(lines) if _announces_output(line.text)), None)
    if heading is not None:
        headline_is_from_output = block.folder and block.headline.number > lines[heading].number
        if headline_is_from_output and not is_vague and not block.choices:
            return []
        return list(map(_without_gutter, lines[heading + 1 :]))
    if not (block.test and is_vague):
        return []
    # Runners that print TAP show a child's output as comments above its result.
    above = parent.stream[max(block.span.start - _COMMENT_LINES, 0) : block.span.start]
    comments = takewhile(lambda line: line.text.startswith("#"), reversed(above))
    return list(map(_without_gutter, comments))[::-1]


def _announces_output(text: str) -> bool:
    return (text.endswith(":") or "std" in text) and bool(_OUTPUT_HEADING.search(text))


def _without_gutter(line: Line) -> Line:
    gutter = _GUTTER.match(line.text)
    if not gutter:
        return line
    return replace(line, text=line.text[gutter.end() :], indent=line.indent + gutter.end())


def with_child_error(parent: Candidate, output: Sequence[Candidate]) -> Candidate:
    """Return the parent's failure, headed by the line of its child's output that says why."""
    errors = [candidate for candidate in output if _is_clear_error(candidate)]
    failures = [error for error in errors if error.block.role is Role.FAILURE]
    errors = [error for error in errors if not is_symptom(error)] or errors
    choices = failures[:1] or [error for error in errors if error.is_recognised] or errors
    if not choices and (
        VAGUE.intersection(parent.wording) or parent.block.role is not Role.FAILURE
    ):
        choices = [last for last in output[-1:] if is_message_like(last.block.headline.text)]
    if not choices:
        return parent
    by_line = {candidate.block.headline: candidate for candidate in choices}
    child = by_line[best_line(list(by_line))]
    return with_test_and_location_of(child, parent, is_quoted=True)


def _is_clear_error(candidate: Candidate) -> bool:
    if not is_specific(candidate):
        return False
    return (
        candidate.is_recognised
        or len(candidate.block.span) > 1
        or not COMPLAINTS.isdisjoint(candidate.wording)
    )


def joined_with_children(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Merge each failed test or check that gives no reason with the nearest error beside it."""
    # A parent maps to the merged candidate, and its child to None, which drops the child.
    replacements: dict[Candidate, Candidate | None] = {}
    for index, parent in enumerate(candidates):
        if not _names_failure_without_reason(parent):
            continue
        neighbours = candidates[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS]
        children = [
            neighbour
            for neighbour in neighbours
            if neighbour not in replacements and _is_output_of(neighbour, parent)
        ]
        if children:
            nearest = min(children, key=lambda child: abs(child.number - parent.number))
            replacements[parent] = with_test_and_location_of(nearest, parent)
            replacements[nearest] = None
    replaced = (replacements.get(candidate, candidate) for candidate in candidates)
    return sorted(filter(None, replaced), key=lambda candidate: candidate.number)


def _names_failure_without_reason(parent: Candidate) -> bool:
    block = parent.block
    if block.role is Role.SUMMARY:
        return not block.folder or (block.kind == "lint" and not block.frames)
    is_vague = not VAGUE.isdisjoint(parent.wording)
    return bool(block.test) and block.role is Role.FAILURE and is_vague and not parent.merged_from


def _is_output_of(child: Candidate, parent: Candidate) -> bool:
    block, distance = child.block, child.number - parent.number
    if child is parent or block.test or not is_specific(child):
        return False
    if parent.block.kind == "lint":
        # A runner of checks names the one that failed, and prints its output below.
        return (
            0 < distance <= _OUTPUT_WITHIN
            and child.stream is parent.stream
            and not child.in_failure_report
        )
    if distance == 1 and block.folder and block.role is Role.ERROR:
        return True
    is_crash = child.parsed and block.kind == "exception"
    is_uncaught = block.role is Role.FAILURE or parent.block.role is Role.FAILURE
    return is_crash and is_uncaught and abs(distance) <= NEAR
