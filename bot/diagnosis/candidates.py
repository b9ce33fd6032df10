"""Everything in a step that could be its cause: formats' blocks, known messages, alarming lines."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.blocks import Block, Line, Lines, Role
from bot.diagnosis.parsing import Parser
from bot.diagnosis.rulebook import Rulebook, block_of
from bot.diagnosis.rules import KnownMessage
from bot.diagnosis.steps import Step
from bot.diagnosis.unwrap import unwrap
from bot.diagnosis.words import ALARMING, UNEASY, wording_of

LAST_LINES = 25
"""So many lines at a step's end are candidates however calm they sound."""
LATE_LINES = 200
"""So many are looked up in the rules however calm they sound. The look-up is the slowest part."""
RULE_CONTEXT = 12
_TRACED_PRINTS = (" echo ", " printf ")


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
    unread: int
    """How many lines of a flood of errors were passed over."""


def read_step(step: Step, rules: Rulebook) -> Reading:
    streams = unwrap(step.output)
    lines = sorted((one for lines in streams for one in lines if one.text), key=_number)
    end = _End(*(lines[-count:][0].number if lines else 0 for count in (LAST_LINES, LATE_LINES)))
    parser = Parser(end.late)
    found: list[Candidate] = []
    explained: set[int] = set()
    for stream in streams:
        claimed = bytearray(len(stream))
        for block in parser.blocks(stream):
            span = stream[block.span.start : block.span.stop]
            claimed[block.span.start : block.span.stop] = b"\1" * len(span)
            if block.role is not Role.NOISE:
                found.append(Candidate(block, stream, rules.rule_for(block.headline), parsed=True))
                explained.update(map(_number, span))
        found += _single_lines(stream, claimed, end, rules)
    found = [one for one in found if not rules.ignores(one.block.headline)]
    found.sort(key=lambda one: one.number)
    # Boilerplate around a failure is no sign that the step went on working.
    explained.update(one.number for one in found if one.wraps or one.block.role is Role.NOISE)
    found = [one for one in found if one.block.role is not Role.NOISE]
    return Reading(step, lines, *_without_retried(found), explained, parser.faults, parser.unread)


def _number(line: Line) -> int:
    return line.number


class _End(NamedTuple):
    """The numbers of the lines where a step's last lines, and its late ones, begin."""

    last: int
    late: int


def _single_lines(
    stream: Lines, claimed: bytearray, end: _End, rules: Rulebook
) -> Iterator[Candidate]:
    for at, line in enumerate(stream):
        if not line.text:
            continue
        rule = rules.own_rule_for(line)
        stands_out = False
        # The shell's trace of `echo "error: …"` is not the error.
        if not rule and not claimed[at] and not line.text.lstrip("+").startswith(_TRACED_PRINTS):
            wording = wording_of(line.text)
            loud = line.level in ("error", "warning") or not ALARMING.isdisjoint(wording)
            stands_out = (loud or line.number >= end.last) and any(map(str.isalpha, line.text))
            if loud or line.number >= end.late or not UNEASY.isdisjoint(wording):
                rule = rules.rule_for(line, stream[max(at - RULE_CONTEXT, 0) : at + RULE_CONTEXT])
        if rule and (stands_out or rule.role is not Role.NOISE):
            yield Candidate(block_of(rule, line, at), stream, rule, parsed=False)
        elif not rule and stands_out:
            yield Candidate(Block(Role.ERROR, line, range(at, at + 1)), stream, None, parsed=False)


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
