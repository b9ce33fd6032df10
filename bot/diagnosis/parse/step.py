"""Read a step: gather its blocks, known messages and alarming lines as candidates."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.parse.candidates import RULE_CONTEXT, Candidate
from bot.diagnosis.parse.parsing import Parsing
from bot.diagnosis.parse.repeats import without_repeats
from bot.diagnosis.parse.rulebook import Rulebook, block_of
from bot.diagnosis.parse.shapes.headings import read_heading
from bot.diagnosis.parse.shapes.totals import Count, counts_in
from bot.diagnosis.parse.streams import streams_of
from bot.diagnosis.parse.words import ALARMING, UNEASY, wording_of
from bot.diagnosis.rank.consequences import captured, lent, most_specific
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.steps.step import Step

LAST_LINES = 25
"""So many lines at a step's end are candidates however calm they sound."""
LATE_LINES = 200
"""So many are read however many errors came before."""

MAX_OPENED = 50
"""Of the reports that quote a child's output."""
_TRACED_PRINTS = (" echo ", " printf ")


class ParsedStep(NamedTuple):
    """All that the parsers found in one step."""

    step: Step
    lines: list[Line]
    """Those that are not blank, in the log's order."""
    candidates: list[Candidate]
    """In the log's order."""
    flaky: list[Candidate]
    """Failed attempts at tests that then passed."""
    explained: set[int]
    """The numbers of the lines that belong to some report of a failure."""
    counts: list[Count]
    """The tools' own totals, in the log's order."""
    faults: set[str]
    """The parsers that raised."""
    unread: int
    """How many lines of a flood of errors were passed over."""


class _End(NamedTuple):
    """The numbers of the lines where a step's last lines, and its late ones, begin."""

    last: int
    late: int


def parse_step(step: Step, rules: Rulebook) -> ParsedStep:
    streams = streams_of(step)
    lines = sorted((one for lines in streams for one in lines if one.text), key=_number)
    end = _End(*(lines[-count:][0].number if lines else 0 for count in (LAST_LINES, LATE_LINES)))
    parser = Parsing(rules.catalogue, end.late)
    found: list[Candidate] = []
    counts: list[Count] = []
    for stream in streams:
        candidates = list(_candidates(stream, parser, end, rules))
        # A test's report may quote the totals of a run that the test itself started.
        tests = (one for one in candidates if one.block.test and one.block.role is Role.FAILURE)
        quoted = {number for one in tests for number in _numbers(one)}
        counts += counts_in(line for line in parser.totals if line.number not in quoted)
        parser.totals.clear()
        found += candidates
    found = [one for one in found if not rules.ignores(one.block.headline)]
    # Boilerplate around a failure is no sign that the step went on working.
    told = (one for one in found if one.parsed or one.wraps or one.block.role is Role.NOISE)
    explained = {number for one in told for number in _numbers(one)}
    found = [one for one in found if one.block.role is not Role.NOISE]
    for at, span in [(at, span) for at, one in enumerate(found) if (span := captured(one))][
        :MAX_OPENED
    ]:
        output = found[at].stream[span.start : span.stop]
        if cause := most_specific(_candidates(output, parser, _End(0, 0), rules)):
            found[at] = lent(cause, found[at])
    found.sort(key=lambda one: one.number)
    standing, flaky = without_repeats(found)
    return ParsedStep(
        step,
        lines,
        standing,
        flaky,
        explained,
        sorted(counts, key=lambda count: count.number),
        parser.faults,
        parser.unread,
    )


def _number(line: Line) -> int:
    return line.number


def _numbers(one: Candidate) -> Iterator[int]:
    return map(_number, one.stream[one.block.span.start : one.block.span.stop])


def _candidates(stream: Lines, parser: Parsing, end: _End, rules: Rulebook) -> Iterator[Candidate]:
    claimed = bytearray(len(stream))
    for block in parser.blocks(stream):
        claimed[block.span.start : block.span.stop] = b"\1" * len(block.span)
        if block.role is not Role.NOISE:
            yield _of_block(block, stream, rules)
    for at, line in enumerate(stream):
        if line.text and (own := rules.own_rule_for(line)):
            yield Candidate(block_of(own, line, at), stream, own, parsed=False)
        # The shell's trace of `echo "error: …"` is not the error.
        elif line.text and not claimed[at] and not line.text.lstrip("+").startswith(_TRACED_PRINTS):
            yield from _of_line(stream, at, claimed, end, rules)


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
    yield Candidate(block, stream, None, parsed=False)
