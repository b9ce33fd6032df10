"""The possible causes of a step's failure: parsed blocks, known messages and alarming lines."""

from typing import NamedTuple

from bot.diagnosis.parse.blocks import Block, Role
from bot.diagnosis.parse.catalogue import KnownMessage
from bot.diagnosis.parse.shapes.totals import ReportedCount
from bot.diagnosis.parse.words import ALARMING, wording_of
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.steps.step import Step

CONTEXT_BEFORE, CONTEXT_AFTER = 4, 8
RULE_CONTEXT = 12


class Candidate:
    """A possible cause of a step's failure.

    It is either a block that a shape or a tool's parser read (`parsed`), or an unparsed line,
    which a `rule` may have matched.
    """

    def __init__(
        self, block: Block, stream: Lines, rule: KnownMessage | None, *, parsed: bool
    ) -> None:
        self.block, self.stream, self.rule, self.parsed = block, stream, rule, parsed
        self.number = block.headline.number
        self.is_recognised = parsed or rule is not None
        self.wording = wording_of(block.headline.text)
        self.is_warning = block.role is Role.WARNING or (
            "warning word" in self.wording
            and not (block.role is Role.ERROR and block.folder and block.message)
        )
        if self.is_recognised:
            # A test that its runner reports has failed, even if its message matches a wrapper rule.
            is_runner_test = block.test and block.folder
            matches_wrapper_rule = bool(rule and rule.role is Role.WRAPPER and not is_runner_test)
            self.is_wrapper = block.role is Role.WRAPPER or matches_wrapper_rule
            self.is_alarming = block.role is not Role.WARNING
        else:
            self.is_wrapper = "exit status" in self.wording
            self.is_alarming = (
                block.headline.level == "error"
                or len(block.span) > 1
                or not ALARMING.isdisjoint(self.wording)
            )
        is_located_lint = (
            parsed and block.role is Role.ERROR and block.kind == "lint" and bool(block.frames)
        )
        states_failure = block.role in (Role.FAILURE, Role.SUMMARY) and (
            parsed or not self.is_wrapper
        )
        self.in_failure_report = states_failure or (is_located_lint and block.tool != "diff")
        """Whether the candidate is part of a tool's own report of failure."""
        self.is_verdict = (
            self.in_failure_report and block.role is not Role.SUMMARY and not self.is_wrapper
        )
        """Whether the candidate is part of a tool's report and also says what went wrong."""
        self.report_key = (block.tool, parsed, bool(block.test) and not block.tool)
        """A key that is equal for all failures in one tool's report."""
        self.merged_from: tuple[Candidate, ...] = ()
        """The cause and its consequence, if this candidate was made by merging the two."""

    @property
    def lines(self) -> Lines:
        return self.block.shown or self.stream[self.block.span.start : self.block.span.stop]

    @property
    def is_standalone_line(self) -> bool:
        """Whether no parser has delimited its report, so that nearby lines may be unrelated."""
        block = self.block
        is_report = self.parsed and (len(block.span) > 1 or block.frames or block.test)
        return not (self.merged_from or is_report)

    @property
    def context(self) -> Lines:
        """The candidate's lines, with their neighbours if a lone line says little by itself."""
        if not self.is_standalone_line:
            return self.lines
        span = self.block.span
        above = self.stream[max(span.start - 2 * CONTEXT_BEFORE, 0) : span.start]
        below = self.stream[span.start : span.stop + 2 * CONTEXT_AFTER]
        before = [line for line in above if line.text]
        after = [line for line in below if line.text]
        return [*before[-CONTEXT_BEFORE:], *after[: CONTEXT_AFTER + len(span)]]


class GatheredStep(NamedTuple):
    """The candidates of one step, with what else the ranking needs to know about the step."""

    step: Step
    lines: list[Line]
    """The lines that are not blank, in log order."""
    candidates: list[Candidate]
    """The candidates, in log order."""
    flaky: list[Candidate]
    """Failed attempts at tests that then passed."""
    report_line_numbers: set[int]
    """The numbers of the lines that belong to some report of a failure."""
    counts: list[ReportedCount]
    """The tools' own totals, in log order."""
    last_attempt: int
    """The number of the line that announces the step's last retry, or 0 if there is none."""
    crashed_parsers: set[str]
    """The names of the parsers that raised an exception."""
    unread_line_count: int
    """How many lines were skipped because the step printed too many errors to parse."""
