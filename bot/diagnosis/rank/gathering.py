"""Gather a step's blocks, known messages and alarming lines as candidates."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.parse.parsing import Parsing
from bot.diagnosis.parse.rulebook import Rulebook, block_of
from bot.diagnosis.parse.shapes.headings import read_heading
from bot.diagnosis.parse.shapes.totals import Count, counts_in
from bot.diagnosis.parse.step import LATE_LINES, ParsedStep, start_of_last
from bot.diagnosis.parse.words import ALARMING, UNEASY, wording_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import RULE_CONTEXT, Candidate, GatheredStep
from bot.diagnosis.rank.children import joined_with_children, quoted_output, with_childs_error
from bot.diagnosis.rank.choice import with_best_line
from bot.diagnosis.rank.repeats import without_repeats
from bot.diagnosis.read.lines import Lines

LAST_LINES = 25
"""So many lines at a step's end are candidates however calm they sound."""
MAX_OPENED = 50
"""Of the reports that quote a child's output."""
_TRACED_PRINTS = (" echo ", " printf ")
_NEW_ATTEMPT = Pattern(
    r"(?i)^(?:attempt|try) #?\d+(?:(?: of |/)\d+)? failed|^retrying\b|\" failed\. retrying, \d"
    r"|^(?:re-?running|retry) (?:attempt|failed|\d)"
)


class _End(NamedTuple):
    """The numbers of the lines where a step's last lines, and its late ones, begin."""

    last: int
    late: int


def gather(parsed: ParsedStep, rules: Rulebook) -> GatheredStep:
    end = _End(start_of_last(LAST_LINES, parsed.lines), start_of_last(LATE_LINES, parsed.lines))
    found: list[Candidate] = []
    counts: list[Count] = []
    for stream in parsed.streams:
        candidates = list(_candidates(stream.lines, stream.blocks, end, rules))
        # A test's report may quote the totals of a run that the test itself started.
        tests = (x for x in candidates if x.block.test and x.block.role is Role.FAILURE)
        quoted = {number for test in tests for number in _numbers(test)}
        counts += counts_in(line for line in stream.totals if line.number not in quoted)
        found += (x for x in candidates if not rules.ignores(x.block.headline))
    # Boilerplate around a failure is no sign that the step went on working.
    told = (x for x in found if x.parsed or x.wraps or x.block.role is Role.NOISE)
    explained = {number for candidate in told for number in _numbers(candidate)}
    found = [candidate for candidate in found if candidate.block.role is not Role.NOISE]
    found = _with_quoted_errors(found, rules)
    standing, flaky = without_repeats(sorted(found, key=lambda candidate: candidate.number))
    return GatheredStep(
        parsed.step,
        parsed.lines,
        joined_with_children(standing),
        flaky,
        explained,
        sorted(counts, key=lambda count: count.number),
        _last_attempt(parsed.lines),
        parsed.faults,
        parsed.unread,
    )


def _last_attempt(lines: Lines) -> int:
    hinted = (line for line in lines if "ttempt" in line.text or "etry" in line.text)
    return max((line.number for line in hinted if _NEW_ATTEMPT.search(line.text)), default=0)


def _with_quoted_errors(candidates: list[Candidate], rules: Rulebook) -> list[Candidate]:
    """A child's output inside its parent's report is read as a small log of its own."""
    quoting = ((parent, output) for parent in candidates if (output := quoted_output(parent)))
    opened = {}
    for parent, output in islice(quoting, MAX_OPENED):
        blocks = Parsing(rules.catalogue, late_line=0).blocks(output)
        inner = _candidates(output, blocks, _End(0, 0), rules)
        kept = [child for child in inner if not rules.ignores(child.block.headline)]
        opened[parent] = with_childs_error(parent, kept)
    return [opened.get(candidate, candidate) for candidate in candidates]


def _numbers(candidate: Candidate) -> Iterator[int]:
    span = candidate.block.span
    return (line.number for line in candidate.stream[span.start : span.stop])


def _candidates(
    stream: Lines, blocks: Iterable[Block], end: _End, rules: Rulebook
) -> Iterator[Candidate]:
    claimed = bytearray(len(stream))
    for block in blocks:
        block = _without_later_error(block, stream) if block.role is Role.WARNING else block
        claimed[block.span.start : block.span.stop] = b"\1" * len(block.span)
        if block.role is not Role.NOISE:
            yield _of_block(with_best_line(block, stream), stream, rules)
    for at, line in enumerate(stream):
        if line.text and (own := rules.own_rule_for(line)):
            yield Candidate(block_of(own, line, at), stream, own, parsed=False)
        # The shell's trace of `echo "error: …"` is not the error.
        elif line.text and not claimed[at] and not line.text.lstrip("+").startswith(_TRACED_PRINTS):
            yield from _of_line(stream, at, claimed, end, rules)


def _without_later_error(warning: Block, stream: Lines) -> Block:
    """A warning's report ends before a line that a logger calls an error."""
    span = warning.span
    errors = (at for at in span if stream[at].level == "error" != warning.headline.level)
    end = next((at for at in errors if stream[at].number > warning.headline.number), span.stop)
    return warning if end == span.stop else warning._replace(span=range(span.start, end))


def _of_block(block: Block, stream: Lines, rules: Rulebook) -> Candidate:
    """A rule knows more about a message than a shape does."""
    around = stream[max(block.span.start - RULE_CONTEXT, 0) : block.span.stop + RULE_CONTEXT]
    rule = rules.rule_for(block.headline, () if block.folder else around)
    if rule and not (block.folder or block.test or rules.is_own(rule)):
        known = block_of(rule, block.headline, 0)
        mild = rule.role is Role.ERROR and block.role is not Role.WARNING
        block = block._replace(
            role=block.role if mild else rule.role,
            kind=rule.kind if rule.kind and block.kind != "compile" else block.kind,
            tool=rule.tool,
            test=known.test,
            frames=[*known.frames, *block.frames],
        )
    return Candidate(block, stream, rule, parsed=True)


def _of_line(
    stream: Lines, at: int, claimed: bytearray, end: _End, rules: Rulebook
) -> Iterator[Candidate]:
    line = stream[at]
    wording = wording_of(line.text)
    loud = line.level in ("error", "warning") or not ALARMING.isdisjoint(wording)
    stands_out = (loud or line.number >= end.last) and any(map(str.isalpha, line.text))
    rule = None
    if loud or line.number >= end.late or not UNEASY.isdisjoint(wording) or rules.may_know(line):
        rule = rules.rule_for(line, stream[max(at - RULE_CONTEXT, 0) : at + RULE_CONTEXT])
    if rule and (stands_out or rule.role is not Role.NOISE):
        yield Candidate(block_of(rule, line, at), stream, rule, parsed=False)
    if rule or not stands_out:
        return
    taken = claimed.find(1, at, at + 2 * RULE_CONTEXT + 10)
    block = read_heading(stream, at, len(stream) if taken < 0 else taken) if loud else None
    if block and not any(rules.rule_for(stream[n]) for n in block.span):
        claimed[at : block.span.stop] = b"\1" * len(block.span)
    else:
        block = Block(Role.ERROR, line, range(at, at + 1))
    yield Candidate(with_best_line(block, stream), stream, None, parsed=False)
