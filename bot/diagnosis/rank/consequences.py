"""Lines that only say that something else failed, and the errors from which they may follow."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter

from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.parse.words import FAULTS, is_message_like
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.signs import sign_pattern

CLOSE, NEAR, FAR = 15, 40, 600
"""Distances in lines. `FAR` is for a pointer such as "see above", and for a tool's own report."""
MAX_CONSEQUENCES = 50
_SHOWN_CAUSE_LINES = 12
_HARNESS_WORDS = Pattern(
    r"(?i)tests?\b|build|command|step|job|task|check|suite|script|\d/\d|Exception$"
)
"""An exception which says that one of these things failed comes from a harness, and is no cause."""


def is_consequence(candidate: Candidate) -> bool:
    """Whether the candidate says that something else failed, without saying why."""
    block, wording = candidate.block, candidate.wording
    if candidate.rule and candidate.rule.hint:
        return False
    if "points back" in wording or "blames a child" in wording or "strict" in wording:
        return True
    only_counts = "count" in wording and not candidate.is_recognised
    is_tool_error = block.folder and not (
        block.kind == "exception" and _HARNESS_WORDS.search(block.headline.text)
    )
    return (only_counts or "only failed" in wording) and not (block.test or is_tool_error)


def is_symptom(candidate: Candidate) -> bool:
    """Whether the candidate is an error that typically results from an earlier one."""
    return candidate.is_alarming and bool(
        sign_pattern("symptom").search(candidate.block.headline.text)
    )


def is_specific(candidate: Candidate) -> bool:
    """Whether the candidate is an error in itself: no wrapper, warning, advice or consequence."""
    is_vague = candidate.is_wrapper or candidate.is_warning or "advice" in candidate.wording
    return candidate.is_alarming and not is_vague and not is_consequence(candidate)


def causes_by_consequence(candidates: Sequence[Candidate]) -> dict[Candidate, list[Candidate]]:
    """Map each consequence or symptom to the nearby lines that may give its cause, if any do."""
    consequences = [
        candidate
        for candidate in candidates
        if not candidate.block.test and (is_consequence(candidate) or is_symptom(candidate))
    ]
    if not consequences:
        return {}
    errors = [
        candidate
        for candidate in candidates
        if is_specific(candidate) and _states_a_fault(candidate) and not is_symptom(candidate)
    ]
    warnings = [
        candidate
        for candidate in candidates
        if candidate.parsed and candidate.is_warning and candidate.block.frames
    ]
    causes_of = {}
    for consequence in consequences[-MAX_CONSEQUENCES:]:
        if warnings and "strict" in consequence.wording:
            causes = warnings[:1]
        else:
            causes = (
                _prefer_tool_reports(_errors_near(consequence, errors))
                or _fatal_lint_warning(consequence, warnings)
                or _sentence_above(consequence, candidates)
            )
        if causes:
            causes_of[consequence] = causes
    return causes_of


def _states_a_fault(candidate: Candidate) -> bool:
    """Whether there is more sign of a fault than the word "error", which harmless lines use too."""
    is_marked = candidate.is_recognised or candidate.block.headline.level == "error"
    return is_marked or len(candidate.block.span) > 1 or not FAULTS.isdisjoint(candidate.wording)


def _is_explicit_error(candidate: Candidate) -> bool:
    return (
        candidate.parsed or "exception" in candidate.wording or "error label" in candidate.wording
    )


def _errors_near(consequence: Candidate, errors: Sequence[Candidate]) -> list[Candidate]:
    """Return the errors near `consequence` that may have caused it.

    Most stand before it, but a wrapper may complain first and print its child's output afterwards.
    """
    start, end = consequence.stream[consequence.block.span.start].number, consequence.number
    if is_symptom(consequence):
        earlier = list(_between(errors, start - CLOSE, end))
        if earlier or consequence.in_failure_report:
            return earlier
        # A script that gives up waiting for a server often prints the server's log next.
        return [error for error in _between(errors, end, end + NEAR) if _is_explicit_error(error)]
    if "points back" in consequence.wording:
        return [*_between(errors, start - FAR, end)]
    within = _between(errors, start - FAR, end + NEAR)
    # A line that only sounds like an error must be close to count as the cause of a tool's report.
    reach = CLOSE if consequence.is_recognised and not consequence.is_wrapper else NEAR
    return [
        error
        for error in within
        if error.in_failure_report
        or error.number >= start - (NEAR if error.is_recognised else reach)
    ]


def _prefer_tool_reports(errors: list[Candidate]) -> list[Candidate]:
    """Return the errors that a tool reported, or all of them if no tool reported any."""
    return [error for error in errors if error.in_failure_report] or errors


def _fatal_lint_warning(consequence: Candidate, warnings: Sequence[Candidate]) -> list[Candidate]:
    """Return the first lint warning shortly before a consequence that gives a count, if any.

    A linter that counts its warnings and then fails was told to fail on warnings.
    """
    if "count" not in consequence.wording:
        return []
    near = _between(warnings, consequence.number - NEAR, consequence.number)
    return [warning for warning in near if warning.block.kind == "lint"][:1]


def _sentence_above(consequence: Candidate, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the sentence directly above a bare message such as "upload failed", if any.

    The script's command has often just printed the reason, in words that do not sound alarming.
    """
    if consequence.is_recognised or "only failed" not in consequence.wording:
        return []
    above = _between(candidates, consequence.number - 1, consequence.number - 1)
    sentences = (
        candidate
        for candidate in above
        if candidate.block.headline.text.endswith(".") and not candidate.is_recognised
    )
    return [sentence for sentence in sentences if is_message_like(sentence.block.headline.text)]


def _between(candidates: Sequence[Candidate], first: int, last: int) -> Sequence[Candidate]:
    """Return the candidates on the lines from `first` to `last`, both included."""
    number = attrgetter("number")
    start = bisect_left(candidates, first, key=number)
    return candidates[start : bisect_right(candidates, last, key=number)]


def with_test_and_location_of(
    cause: Candidate, consequence: Candidate, *, is_quoted: bool = False
) -> Candidate:
    """Return the cause, with the test and the location in user code that its consequence has.

    The headline and message come from the cause, and normally the tool and kind do too. Those come
    from the consequence if it is a failed test, or if it quotes the cause (`is_quoted`) and the
    cause is not another tool's own failure report.
    """
    cause_block, consequence_block = cause.block, consequence.block
    cause_is_verdict = (
        cause_block.role is Role.FAILURE and cause_block.folder and cause_block.kind != "exception"
    )
    base = consequence if consequence_block.test or (is_quoted and not cause_is_verdict) else cause
    # The cause's lines lack the prefix with which the report quoted them. Where both have a line,
    # the cause's is shown.
    cause_lines = in_log_order(cause.context[:_SHOWN_CAUSE_LINES], [cause_block.headline])
    numbers = {line.number for line in cause_lines}
    block = base.block._replace(
        headline=cause_block.headline,
        message=cause_block.message,
        identity=cause_block.identity,
        frames=[*cause_block.frames, *consequence_block.frames],
        shown=in_log_order(
            cause_lines, [line for line in consequence.lines if line.number not in numbers]
        ),
        choices=(),
    )
    if consequence_block.role is Role.SUMMARY or (is_quoted and cause_block.role is Role.FAILURE):
        block = block._replace(role=cause_block.role)
    if consequence_block.role is Role.SUMMARY and not cause_block.tool:
        block = block._replace(
            tool=consequence_block.tool,
            kind=consequence_block.kind,
            reproduce=consequence_block.reproduce,
        )
    if is_quoted:
        block = block._replace(span=consequence_block.span)
    stream = consequence.stream if is_quoted else base.stream
    joined = Candidate(block, stream, cause.rule, parsed=base.parsed)
    joined.merged_from = (cause, consequence)
    return joined
