"""Everything in a step that could be its cause: formats' blocks, known messages, alarming lines."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from bot.diagnosis.blocks import Block, Line, Lines, Role
from bot.diagnosis.formats import FORMATS
from bot.diagnosis.patterns import PatternSet
from bot.diagnosis.rulebook import Rulebook, block_of
from bot.diagnosis.rules import KnownMessage
from bot.diagnosis.steps import Step
from bot.diagnosis.unwrap import unwrap
from bot.diagnosis.words import ALARMING, wording_of

LAST_LINES = 25
"""So many lines at a step's end are candidates however calm they sound."""
RULE_CONTEXT = 12


class Candidate:
    """A block that a format read (`parsed`), or one line, which a `rule` may know."""

    def __init__(
        self, block: Block, stream: Lines, rule: KnownMessage | None, *, parsed: bool
    ) -> None:
        self.block, self.stream, self.rule, self.parsed = block, stream, rule, parsed
        self.number = block.headline.number
        self.understood = parsed or rule is not None
        self.wording = wording_of(block.headline.text)
        self.warns = block.role is Role.WARNING or "warning word" in self.wording
        if self.understood:
            self.wraps = Role.WRAPPER in (block.role, rule and rule.role)
            self.alarms = block.role is not Role.WARNING
        else:
            self.wraps = "exit status" in self.wording
            self.alarms = block.headline.level == "error" or not ALARMING.isdisjoint(self.wording)
        self.evidence: dict[str, float] = {}
        self.score = 0.0

    @property
    def lines(self) -> Lines:
        return self.block.shown or self.stream[self.block.span.start : self.block.span.stop]


class Reading(NamedTuple):
    """A step, read."""

    step: Step
    lines: list[Line]
    """Those that are not blank, in the log's order."""
    candidates: list[Candidate]
    """In the log's order."""
    flaky: list[Candidate]
    """Failed attempts at tests that then passed."""
    explained: set[int]
    """The numbers of the lines that belong to some report of a failure."""
    faults: set[str]
    """The parsers that raised."""


@cache
def _triggers() -> PatternSet:
    return PatternSet([one.trigger for one in FORMATS])


def read_step(step: Step, rules: Rulebook) -> Reading:
    streams = unwrap(step.output)
    lines = sorted((one for lines in streams for one in lines if one.text), key=_number)
    near_end = lines[-LAST_LINES:][0].number if lines else 0
    found: list[Candidate] = []
    explained: set[int] = set()
    faults: set[str] = set()
    for stream in streams:
        claimed = bytearray(len(stream))
        for block in _blocks(stream, faults):
            span = stream[block.span.start : block.span.stop]
            claimed[block.span.start : block.span.stop] = b"\1" * len(span)
            rule = rules.rule_for(block.headline)
            if block.role is not Role.NOISE or rules.is_own(rule):
                found.append(Candidate(block, stream, rule, parsed=True))
                explained.update(map(_number, span))
        found += _single_lines(stream, claimed, near_end, rules)
    found = [one for one in found if not rules.ignores(one.block.headline)]
    found.sort(key=lambda one: one.number)
    explained.update(one.number for one in found if one.wraps)
    return Reading(step, lines, *_without_retried(found), explained, faults)


def _number(line: Line) -> int:
    return line.number


def _blocks(stream: Lines, faults: set[str]) -> list[Block]:
    blocks: list[Block] = []
    at = 0
    while at < len(stream):
        new = _parse(stream, at, faults) if stream[at].text else ()
        if new:
            first = stream[max(min(block.span.start for block in new), 0)].number
            while blocks and blocks[-1].headline.number >= first:
                blocks.pop()
            blocks += new
        at = max([at + 1, *(block.span.stop for block in new)])
    return blocks


def _parse(stream: Lines, at: int, faults: set[str]) -> Sequence[Block]:
    for index in _triggers().matching(stream[at].text):
        parse = FORMATS[index].parse
        try:
            if blocks := list(parse(stream, at)):
                return blocks
        except Exception:
            # One parser's bug must not cost the diagnosis. It is reported in the notes.
            faults.add(f"{parse.__module__.rpartition('.')[2]}.{parse.__name__}")
    return ()


def _single_lines(
    stream: Lines, claimed: bytearray, near_end: int, rules: Rulebook
) -> Iterator[Candidate]:
    for at, line in enumerate(stream):
        if not line.text:
            continue
        if claimed[at]:
            rule = rules.own_rule_for(line)
        else:
            rule = rules.rule_for(line, stream[max(at - RULE_CONTEXT, 0) : at + RULE_CONTEXT])
        if rule and rule.role is not Role.NOISE:
            yield Candidate(block_of(rule, line, at), stream, rule, parsed=False)
        elif not rule and not claimed[at] and _stands_out(stream, at, near_end):
            yield Candidate(Block(Role.ERROR, line, range(at, at + 1)), stream, None, parsed=False)


def _stands_out(stream: Lines, at: int, near_end: int) -> bool:
    line = stream[at]
    if line.number >= near_end or line.level in ("error", "warning"):
        return any(map(str.isalpha, line.text))
    return not ALARMING.isdisjoint(wording_of(line.text))


def _without_retried(found: list[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """Split off the tests whose last word is FLAKY, and the summaries of failures read in full."""
    last_word = {
        one.block.test: one.block.role
        for one in found
        if one.block.test and one.block.role in (Role.FLAKY, Role.FAILURE, Role.SUMMARY)
    }
    detailed = {one.block.test for one in found if one.block.role is Role.FAILURE} - {None}
    flaky = [one for one in found if last_word.get(one.block.test or "") is Role.FLAKY]
    standing = [
        one
        for one in found
        if one.block.role is not Role.FLAKY
        and last_word.get(one.block.test or "") is not Role.FLAKY
        and not (one.block.role is Role.SUMMARY and one.block.test in detailed)
    ]
    return standing, flaky
