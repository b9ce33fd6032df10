"""A runner's failed test or check, and what the child process that it ran printed, are one."""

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

_CHECKS_A_CHILD = Pattern(r"\breturncode\b|\bexit_?code\b")
_OUTPUT_HEADING = Pattern(
    r"(?i)^-+ (?:captured )?std(?:err|out)|\bstd(?:err|out)\]?(?::(?: [|>]-?)?)?$"
    r"|\b(?:output|lines)(?: \w+){0,4}:$"
)
_GUTTER = Pattern(r"[>│|#](?: +|$)")
_OUTPUT_WITHIN = 12
_NEIGHBOURS = 10
_COMMENT_LINES = 60


def quoted_output(parent: Candidate) -> list[Line]:
    """The output of a child process that a parent's report quotes, without its gutter."""
    block = parent.block
    if len(block.span) < 3 or parent.warns:
        return []
    is_vague = not VAGUE.isdisjoint(parent.wording)
    if block.test and not is_vague:
        # Any test may print errors. They are the reason only if it checks how a child ended.
        texts = (line.text for line in parent.lines[:20] if "code" in line.text)
        if not any(map(_CHECKS_A_CHILD.search, texts)):
            return []
    lines = parent.stream[block.span.start : block.span.stop]
    heading = next((at for at, line in enumerate(lines) if _announces_output(line.text)), None)
    if heading is not None:
        is_quoted_already = block.folder and block.headline.number > lines[heading].number
        is_read = is_quoted_already and not is_vague and not block.choices
        return [] if is_read else list(map(_without_gutter, lines[heading + 1 :]))
    # Runners that speak TAP print a child's output as comments above its result.
    above = parent.stream[max(block.span.start - _COMMENT_LINES, 0) : block.span.start]
    comments = takewhile(lambda line: line.text.startswith("#"), reversed(above))
    return list(map(_without_gutter, comments))[::-1] if block.test and is_vague else []


def _announces_output(text: str) -> bool:
    return (text.endswith(":") or "std" in text) and bool(_OUTPUT_HEADING.search(text))


def _without_gutter(line: Line) -> Line:
    gutter = _GUTTER.match(line.text)
    if not gutter:
        return line
    return replace(line, text=line.text[gutter.end() :], indent=line.indent + gutter.end())


def with_childs_error(parent: Candidate, output: Sequence[Candidate]) -> Candidate:
    """The parent's failure, told by the line of its child's output that says why."""
    clear = [
        x
        for x in output
        if is_specific(x)
        and (x.understood or len(x.block.span) > 1 or COMPLAINTS.intersection(x.wording))
    ]
    verdicts = [candidate for candidate in clear if candidate.block.role is Role.FAILURE]
    last_words = [x for x in output[-1:] if is_message_like(x.block.headline.text)]
    clear = [candidate for candidate in clear if not is_symptom(candidate)] or clear
    known = verdicts[:1] or [candidate for candidate in clear if candidate.understood] or clear
    if not known and (VAGUE.intersection(parent.wording) or parent.block.role is not Role.FAILURE):
        known = last_words
    if not known:
        return parent
    by_line = {candidate.block.headline: candidate for candidate in known}
    child = by_line[best_line(list(by_line))]
    return with_test_and_location_of(child, parent, is_quoted=True)


def joined_with_children(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Each test or check that is only named takes in the error that stands beside it."""
    joined: dict[Candidate, Candidate | None] = {}
    for at, parent in enumerate(candidates):
        if not _is_only_named(parent):
            continue
        near = candidates[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        children = [x for x in near if x not in joined and _is_output_of(x, parent)]
        if child := min(children, key=lambda x: abs(x.number - parent.number), default=None):
            joined[parent], joined[child] = with_test_and_location_of(child, parent), None
    standing = (joined.get(candidate, candidate) for candidate in candidates)
    return sorted(filter(None, standing), key=lambda candidate: candidate.number)


def _is_only_named(parent: Candidate) -> bool:
    block = parent.block
    if block.role is Role.SUMMARY:
        return not block.folder or (block.kind == "lint" and not block.frames)
    says_nothing = not VAGUE.isdisjoint(parent.wording)
    return (
        bool(block.test) and block.role is Role.FAILURE and says_nothing and not parent.stands_for
    )


def _is_output_of(child: Candidate, parent: Candidate) -> bool:
    block, distance = child.block, child.number - parent.number
    if child is parent or block.test or not is_specific(child):
        return False
    if parent.block.kind == "lint":
        # A runner of checks names the one that failed, and prints its output below.
        return (
            0 < distance <= _OUTPUT_WITHIN and child.stream is parent.stream and not child.reported
        )
    if distance == 1 and block.folder and block.role is Role.ERROR:
        return True
    is_crash = child.parsed and block.kind == "exception"
    is_uncaught = block.role is Role.FAILURE or parent.block.role is Role.FAILURE
    return is_crash and is_uncaught and abs(distance) <= NEAR
