"""Lines that only say that something else failed, and the errors from which they may follow."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.spans import in_order
from bot.diagnosis.parse.words import FAULTS, is_message_like
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.signs import sign_pattern

CLOSE, NEAR, FAR = 15, 40, 600
"""In lines. A pointer to what is above, or a tool's own report, reaches far."""
MAX_CONSEQUENCES = 50
_SHOWN = 12
_ABOUT_A_RUN = Pattern(
    r"(?i)tests?\b|build|command|step|job|task|check|suite|script|\d/\d|Exception$"
)
"""An exception that says that one of these failed is a harness's."""


def is_consequence(candidate: Candidate) -> bool:
    """Whether it says that something else failed, and not why."""
    block, wording = candidate.block, candidate.wording
    if candidate.rule and candidate.rule.hint:
        return False
    if "points back" in wording or "blames a child" in wording or "strict" in wording:
        return True
    only_counts = "count" in wording and not candidate.understood
    is_tools_own = block.folder and not (
        block.kind == "exception" and _ABOUT_A_RUN.search(block.headline.text)
    )
    return (only_counts or "only failed" in wording) and not (block.test or is_tools_own)


def is_symptom(candidate: Candidate) -> bool:
    return candidate.alarms and bool(sign_pattern("symptom").search(candidate.block.headline.text))


def is_specific(candidate: Candidate) -> bool:
    is_vague = candidate.wraps or candidate.warns or "advice" in candidate.wording
    return candidate.alarms and not is_vague and not is_consequence(candidate)


def causes_by_consequence(candidates: Sequence[Candidate]) -> dict[Candidate, list[Candidate]]:
    """For each consequence that has any, the errors near it from which it may follow."""
    consequences = [x for x in candidates if not x.block.test]
    consequences = [x for x in consequences if is_consequence(x) or is_symptom(x)]
    if not consequences:
        return {}
    errors = [x for x in candidates if is_specific(x) and _states_a_fault(x)]
    errors = [error for error in errors if not is_symptom(error)]
    warnings = [x for x in candidates if x.parsed and x.warns and x.block.frames]
    found = {
        consequence: (warnings[:1] if "strict" in consequence.wording else [])
        or _reports_first(_errors_near(consequence, errors))
        or _warnings_that_count(consequence, warnings)
        or _sentence_above(consequence, candidates)
        for consequence in consequences[-MAX_CONSEQUENCES:]
    }
    return {consequence: causes for consequence, causes in found.items() if causes}


def _states_a_fault(candidate: Candidate) -> bool:
    """The word "error" alone occurs in much that is none."""
    is_marked = candidate.understood or candidate.block.headline.level == "error"
    return is_marked or len(candidate.block.span) > 1 or not FAULTS.isdisjoint(candidate.wording)


def _is_plain_error(candidate: Candidate) -> bool:
    return (
        candidate.parsed or "exception" in candidate.wording or "error label" in candidate.wording
    )


def _errors_near(consequence: Candidate, errors: Sequence[Candidate]) -> list[Candidate]:
    """Those before it. A wrapper may also complain first, and let its child speak after it."""
    start, end = consequence.stream[consequence.block.span.start].number, consequence.number
    if is_symptom(consequence):
        # A script that gives up waiting for a server often prints the server's log next.
        logged = (x for x in _between(errors, end, end + NEAR) if _is_plain_error(x))
        return [*_between(errors, start - CLOSE, end)] or (
            [] if consequence.reported else [*logged]
        )
    if "points back" in consequence.wording:
        return [*_between(errors, start - FAR, end)]
    within = _between(errors, start - FAR, end + NEAR)
    # A line that only sounds bad must stand close to take a tool's own report for its consequence.
    reach = CLOSE if consequence.understood and not consequence.wraps else NEAR
    return [
        error
        for error in within
        if error.reported or error.number >= start - (NEAR if error.understood else reach)
    ]


def _reports_first(errors: list[Candidate]) -> list[Candidate]:
    """Where a tool has reported a failure, no line that only sounds bad explains the rest."""
    return [error for error in errors if error.reported] or errors


def _warnings_that_count(consequence: Candidate, warnings: Sequence[Candidate]) -> list[Candidate]:
    """A linter that counts its remarks, and fails, was told to fail on warnings."""
    if "count" not in consequence.wording:
        return []
    near = _between(warnings, consequence.number - NEAR, consequence.number)
    return [warning for warning in near if warning.block.kind == "lint"][:1]


def _sentence_above(consequence: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
    """A script that says "upload failed" has often just let its command say why, in calm words."""
    if consequence.understood or "only failed" not in consequence.wording:
        return []
    above = _between(candidates, consequence.number - 1, consequence.number - 1)
    sentences = (x for x in above if x.block.headline.text.endswith(".") and not x.understood)
    return [sentence for sentence in sentences if is_message_like(sentence.block.headline.text)]


def _between(candidates: Sequence[Candidate], first: int, last: int) -> Sequence[Candidate]:
    number = attrgetter("number")
    start = bisect_left(candidates, first, key=number)
    return candidates[start : bisect_right(candidates, last, key=number)]


def with_test_and_location_of(
    cause: Candidate, consequence: Candidate, *, is_quoted: bool = False
) -> Candidate:
    """The cause, with the test and the place in the user's code that its consequence has.

    A test stays its runner's failure. So does any report in which the cause `is_quoted`, unless
    that is another tool's verdict.
    """
    inner, outer = cause.block, consequence.block
    is_inner_verdict = inner.role is Role.FAILURE and inner.folder and inner.kind != "exception"
    home = consequence if outer.test or (is_quoted and not is_inner_verdict) else cause
    # Quoted lines have lost their gutter, so they are no longer the report's own.
    own = in_order(cause.context[:_SHOWN], [inner.headline])
    numbers = {line.number for line in own}
    block = home.block._replace(
        headline=inner.headline,
        message=inner.message,
        identity=inner.identity,
        frames=[*inner.frames, *outer.frames],
        shown=in_order(own, [line for line in consequence.lines if line.number not in numbers]),
        choices=(),
    )
    if outer.role is Role.SUMMARY or (is_quoted and inner.role is Role.FAILURE):
        block = block._replace(role=inner.role)
    if outer.role is Role.SUMMARY and not inner.tool:
        block = block._replace(tool=outer.tool, kind=outer.kind, reproduce=outer.reproduce)
    if is_quoted:
        block = block._replace(span=outer.span)
    stream = consequence.stream if is_quoted else home.stream
    joined = Candidate(block, stream, cause.rule, parsed=home.parsed)
    joined.stands_for = (cause, consequence)
    return joined
