"""Gather a step's blocks, known messages and alarming lines as candidates."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.parse.rulebook import Rulebook, block_of
from bot.diagnosis.parse.shapes.headings import read_heading
from bot.diagnosis.parse.shapes.totals import ReportedCount, counts_in
from bot.diagnosis.parse.step import LATE_LINES, ParsedStep, start_of_last
from bot.diagnosis.parse.words import ALARMING, MILDLY_ALARMING, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import RULE_CONTEXT, Candidate, GatheredStep
from bot.diagnosis.rank.children import joined_with_children, quoted_output, with_child_error
from bot.diagnosis.rank.choice import with_best_line
from bot.diagnosis.rank.repeats import without_repeats
from bot.diagnosis.read.lines import Lines

LAST_LINES = 25
"""This many lines at a step's end are candidates even if they do not sound alarming."""
MAX_QUOTED_OUTPUTS = 50
"""The quoted output of a child process is parsed for at most this many reports."""
_TRACED_PRINTS = (" echo ", " printf ")
_NEW_ATTEMPT = Pattern(
    r"(?i)^(?:attempt|try) #?\d+(?:(?: of |/)\d+)? failed|^retrying\b|\" failed\. retrying, \d"
    r"|^(?:re-?running|retry) (?:attempt|failed|\d)"
)


class _StepTail(NamedTuple):
    """The line numbers at which a step's last `LAST_LINES` and last `LATE_LINES` lines begin."""

    last: int
    late: int


def gather(parsed: ParsedStep, rules: Rulebook) -> GatheredStep:
    tail = _StepTail(
        start_of_last(LAST_LINES, parsed.lines), start_of_last(LATE_LINES, parsed.lines)
    )
    candidates: list[Candidate] = []
    counts: list[ReportedCount] = []
    for stream in parsed.streams:
        in_stream = list(_candidates_in(stream.lines, stream.blocks, tail, rules))
        # A test's report may quote the totals of a run that the test itself started.
        in_test_reports = {
            number
            for candidate in in_stream
            if candidate.block.test and candidate.block.role is Role.FAILURE
            for number in _line_numbers(candidate)
        }
        counts += counts_in(line for line in stream.totals if line.number not in in_test_reports)
        candidates += (
            candidate for candidate in in_stream if not rules.ignores(candidate.block.headline)
        )
    # Boilerplate around a failure is no sign that the step went on working.
    report_line_numbers = {
        number
        for candidate in candidates
        if candidate.parsed or candidate.is_wrapper or candidate.block.role is Role.NOISE
        for number in _line_numbers(candidate)
    }
    candidates = [candidate for candidate in candidates if candidate.block.role is not Role.NOISE]
    candidates = _with_quoted_errors(candidates, rules)
    distinct, flaky = without_repeats(sorted(candidates, key=lambda candidate: candidate.number))
    return GatheredStep(
        parsed.step,
        parsed.lines,
        joined_with_children(distinct),
        flaky,
        report_line_numbers,
        sorted(counts, key=lambda count: count.log_line),
        _last_attempt(parsed.lines),
        parsed.failed_parsers,
        parsed.unread_lines,
    )


def _last_attempt(lines: Lines) -> int:
    likely = (line for line in lines if "ttempt" in line.text or "etry" in line.text)
    return max((line.number for line in likely if _NEW_ATTEMPT.search(line.text)), default=0)


def _with_quoted_errors(candidates: list[Candidate], rules: Rulebook) -> list[Candidate]:
    """Give each report that quotes a child's output the error found by parsing that output."""
    quoting = ((parent, output) for parent in candidates if (output := quoted_output(parent)))
    replacements = {}
    for parent, output in islice(quoting, MAX_QUOTED_OUTPUTS):
        blocks = StepParser(rules.catalogue, late_line=0).blocks(output)
        children = _candidates_in(output, blocks, _StepTail(0, 0), rules)
        kept = [child for child in children if not rules.ignores(child.block.headline)]
        replacements[parent] = with_child_error(parent, kept)
    return [replacements.get(candidate, candidate) for candidate in candidates]


def _line_numbers(candidate: Candidate) -> Iterator[int]:
    span = candidate.block.span
    return (line.number for line in candidate.stream[span.start : span.stop])


def _candidates_in(
    stream: Lines, blocks: Iterable[Block], tail: _StepTail, rules: Rulebook
) -> Iterator[Candidate]:
    claimed = bytearray(len(stream))
    for block in blocks:
        if block.role is Role.WARNING:
            block = _without_later_error(block, stream)
        claimed[block.span.start : block.span.stop] = b"\1" * len(block.span)
        if block.role is not Role.NOISE:
            yield _block_candidate(with_best_line(block, stream), stream, rules)
    for index, line in enumerate(stream):
        if not line.text:
            continue
        if repository_rule := rules.project_rule_for(line):
            yield Candidate(
                block_of(repository_rule, line, index), stream, repository_rule, parsed=False
            )
        # The shell's trace of `echo "error: …"` is not the error.
        elif not claimed[index] and not line.text.lstrip("+").startswith(_TRACED_PRINTS):
            yield from _line_candidates(stream, index, claimed, tail, rules)


def _without_later_error(warning: Block, stream: Lines) -> Block:
    """Cut a warning's block short before the first later line that is logged as an error."""
    if warning.headline.level == "error":
        return warning
    for index in warning.span:
        line = stream[index]
        if line.level == "error" and line.number > warning.headline.number:
            return warning._replace(span=range(warning.span.start, index))
    return warning


def _block_candidate(block: Block, stream: Lines, rules: Rulebook) -> Candidate:
    """Make a candidate of a block. A matching rule knows more than a shape, and overrides it."""
    around = stream[max(block.span.start - RULE_CONTEXT, 0) : block.span.stop + RULE_CONTEXT]
    rule = rules.rule_for(block.headline, () if block.folder else around)
    if rule and not (block.folder or block.test or rules.is_project_rule(rule)):
        rule_block = block_of(rule, block.headline, 0)
        keeps_role = rule.role is Role.ERROR and block.role is not Role.WARNING
        block = block._replace(
            role=block.role if keeps_role else rule.role,
            kind=rule.kind if rule.kind and block.kind != "compile" else block.kind,
            tool=rule.tool,
            test=rule_block.test,
            frames=[*rule_block.frames, *block.frames],
        )
    return Candidate(block, stream, rule, parsed=True)


def _line_candidates(
    stream: Lines, index: int, claimed: bytearray, tail: _StepTail, rules: Rulebook
) -> Iterator[Candidate]:
    line = stream[index]
    wording = wording_of(line.text)
    is_alarming = line.level in ("error", "warning") or not ALARMING.isdisjoint(wording)
    stands_out = (is_alarming or line.number >= tail.last) and any(map(str.isalpha, line.text))
    rule = None
    if (
        is_alarming
        or line.number >= tail.late
        or not MILDLY_ALARMING.isdisjoint(wording)
        or rules.may_have_rule_for(line)
    ):
        rule = rules.rule_for(line, stream[max(index - RULE_CONTEXT, 0) : index + RULE_CONTEXT])
    if rule and (stands_out or rule.role is not Role.NOISE):
        yield Candidate(block_of(rule, line, index), stream, rule, parsed=False)
    if rule or not stands_out:
        return
    next_claimed = claimed.find(1, index, index + 2 * RULE_CONTEXT + 10)
    stop = len(stream) if next_claimed < 0 else next_claimed
    block = read_heading(stream, index, stop) if is_alarming else None
    if block and not any(rules.rule_for(stream[i]) for i in block.span):
        claimed[index : block.span.stop] = b"\1" * len(block.span)
    else:
        block = Block(Role.ERROR, line, range(index, index + 1))
    yield Candidate(with_best_line(block, stream), stream, None, parsed=False)
