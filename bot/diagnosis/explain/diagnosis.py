"""Put together a log's diagnosis: what failed the job, what it survived, and the totals."""

from collections.abc import Iterator, Sequence
from itertools import islice

from bot.diagnosis.inquiry import EXTRA_LINES, Inquiry, Ranked
from bot.diagnosis.locate.merge import merge_tested
from bot.diagnosis.model import Confidence, Diagnosis, Finding, Totals, Verdict
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.rank.failures import Failure, failures_of
from bot.diagnosis.rank.ranking import confidence_of
from bot.diagnosis.shapes.blocks import Role
from bot.diagnosis.shapes.totals import without_repeats
from bot.diagnosis.steps.outcome import FailedStep, Outcome
from bot.diagnosis.steps.step import Step

MAX_FINDINGS = 25
MAX_SURVIVED = 5
MAX_FLAKY_TESTS = 1_000


def diagnosis_of(inquiry: Inquiry, verdict: Verdict) -> Diagnosis:
    failed = [inquiry.ranked(one) for one in inquiry.blamed] if verdict == "failed" else []
    failures = [
        pair for at, part in enumerate(failed) for pair in _failures(part, at, inquiry.outcome)
    ]
    fatal, omitted = _fatal(failures)
    start = inquiry.blamed[0].step.first_line
    before = [step for step in inquiry.outcome.failed if step.first_line < start]
    findings = {one.fingerprint: one for one in fatal}
    for one in (*_survived(inquiry, before if failed else inquiry.steps), *_flaky(inquiry)):
        findings.setdefault(one.fingerprint, one)
    flaky = {x.block.test or "": part for part in inquiry.read.values() for x in part.reading.flaky}
    merge = merge_tested(inquiry.steps)
    return Diagnosis(
        verdict=verdict,
        findings=tuple(findings.values())[: len(fatal) + 2 * MAX_SURVIVED],
        flaky_tests=tuple(
            flaky[test].findings.name(test) for test in islice(flaky, MAX_FLAKY_TESTS)
        ),
        omitted=omitted,
        gate=verdict == "failed" and inquiry.outcome.gate,
        notes=(*_miscounts(failures), *_limits(inquiry), *inquiry.budget.notes()),
        tests=_totals(failed),
        steps=tuple(part.findings.step_end(part.candidates, fatal) for part in failed if fatal),
        merged_head=merge.head if merge else None,
        merged_into=merge.base if merge else None,
    )


def _failures(part: Ranked, position: int, outcome: Outcome) -> list[tuple[Ranked, Failure]]:
    """Doubt about the step lowers the confidence, unless a tool reports a failure there."""
    most: Confidence = "low" if outcome.went_on else "medium" if outcome.rival else "high"
    order = ("low", "medium", "high")
    failures = [
        one._replace(confidence=min(one.confidence, most, key=order.index))
        if not part.reports_failure
        else one
        for one in failures_of(part.reading, part.candidates, part.marks)
    ]
    unclear = position and failures and failures[0].confidence == "low"
    return [] if unclear else [(part, one) for one in failures]


def _fatal(failures: Sequence[tuple[Ranked, Failure]]) -> tuple[list[Finding], int]:
    """Each tool is sure of a share of the room, so that one's flood hides no other."""
    grouped = [part.findings.causes.group(failure.members) for part, failure in failures]
    turns = sorted((turn, at) for at, causes in enumerate(grouped) for turn in range(len(causes)))
    findings: dict[str, Finding] = {}
    for turn, at in sorted(turns[:MAX_FINDINGS], key=lambda pair: pair[::-1]):
        part, failure = failures[at]
        rivals = () if turn else failure.rivals
        finding = part.findings.of(grouped[at][turn], failure.confidence, rivals, fatal=True)
        findings.setdefault(finding.fingerprint, finding)
    ordered = list(findings.values())
    if any(not one.exit_code_only and one.confidence != "low" for one in ordered):
        ordered.sort(key=lambda one: one.confidence == "low")
    omitted = sum(at == 0 or failures[at][1].confidence != "low" for _, at in turns[MAX_FINDINGS:])
    return ordered, omitted


def _totals(failed: Sequence[Ranked]) -> Totals | None:
    counts = []
    for part in failed:
        runs = without_repeats([count for count in part.reading.counts if count.problems is None])
        retry = part.marks.attempts[-1] if part.marks.attempts else 0
        counts += [count for count in runs if count.number > retry] or runs
    if not any(count.failed or count.passed for count in counts):
        return None
    return Totals(sum(count.failed for count in counts), sum(count.passed for count in counts))


def _miscounts(failures: Sequence[tuple[Ranked, Failure]]) -> Iterator[str]:
    """Where a tool counted more than was found, a failure is hidden, and the reader must know."""
    for _, (members, _, count, _) in failures:
        tests = {one.block.test for one in members if one.block.test}
        # A subtest's failure is counted for its parent too.
        tests |= {test.rpartition("/")[0] for test in tests if "." not in test} - {""}
        whole = (one.block.role is Role.FAILURE or not one.block.test for one in members)
        found = max(len(tests), sum(whole))
        own = tests or members[0].block.frames
        if count and own and found < (counted := count.problems or count.failed):
            what = "failed tests" if count.problems is None else "problems"
            yield (
                f"{members[0].block.tool or 'The tool'} counted {counted:,} {what}, and"
                f" {found:,} could be read from the log."
            )


def _survived(inquiry: Inquiry, steps: Sequence[Step]) -> Iterator[Finding]:
    """What failed a step that the job went on from, and exceptions that nobody minded."""
    room = EXTRA_LINES
    chosen: list[Step] = []
    for step in sorted(steps, key=lambda one: (not one.failed, -one.first_line)):
        size = sum(piece.lines for piece in step.pieces)
        wanted = not step.post and (not step.failed or len(chosen) < MAX_SURVIVED)
        if wanted and (size <= room or step.first_line in inquiry.read):
            chosen.append(step)
            room -= size
    for step in sorted(chosen, key=lambda one: one.first_line):
        part = inquiry.ranked(FailedStep(step, None, step.first_line))
        errors = [one for one in part.candidates if _is_exception(one)]
        if step.failed:
            errors = [one for one in part.candidates[:1] if one.parsed or not one.wraps]
        for cause in part.findings.causes.group(errors)[:MAX_SURVIVED]:
            confidence = confidence_of(cause.members[0], part.candidates, cause.members)
            yield part.findings.of(cause, confidence, fatal=False)


def _flaky(inquiry: Inquiry) -> Iterator[Finding]:
    for part in inquiry.read.values():
        detailed = [one for one in part.reading.flaky if len(one.lines) > 1]
        for cause in part.findings.causes.group(detailed)[:MAX_SURVIVED]:
            yield part.findings.of(cause, "high", fatal=False)


def _limits(inquiry: Inquiry) -> Iterator[str]:
    for part in inquiry.read.values():
        step = part.reading.step
        unread = step.skipped_lines + part.reading.unread
        if unread > 0 and any(step is one.step for one in inquiry.blamed):
            yield (
                f"The step is very long: {unread:,} lines in its middle were only"
                " skimmed, so counts may be too low."
            )
        for fault in sorted(part.reading.faults):
            yield f"The parser {fault} failed on this log. Please report that."


def _is_exception(one: Candidate) -> bool:
    return one.parsed and one.block.role in (Role.FAILURE, Role.ERROR) and bool(one.block.frames)
