"""Pass a report's failures through the stages that read a log, to group and describe them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.diagnosis.describe.causes import MAX_GROUPED, GroupedCause
from bot.diagnosis.describe.diagnosis import most_informative_first
from bot.diagnosis.describe.findings import MAX_SCRIPT_CHARS, FindingWriter
from bot.diagnosis.describe.transience.judging import Transience
from bot.diagnosis.junit.results import ReportedCase
from bot.diagnosis.junit.runners import PrintedCase, RunnerStyles
from bot.diagnosis.model import ExcerptLine, Finding
from bot.diagnosis.parse.blocks import Block, Frame, Role
from bot.diagnosis.parse.parsing import StepParser
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.spans import in_log_order
from bot.diagnosis.parse.step import ParsedStep, ParsedStream
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.rank.gathering import gather
from bot.diagnosis.rank.steps import StepFailures
from bot.diagnosis.read.dialects import ACTIONS
from bot.diagnosis.read.lines import Line
from bot.diagnosis.read.retention import LogPiece
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.outcome import FailedLogStep
from bot.diagnosis.steps.step import RUN_PREFIX, Step

MAX_PARSED_LINES = 100_000
MAX_PARSED_CHARS = 8_000_000
SHOWN_LINES = 12
_LINES_BETWEEN_TESTS = 50
"""This gap in the numbering keeps one test's lines from being taken as the context of another's."""
_PLACE_ALONE = Pattern(r"(?:at |# )?((?:[A-Z]:)?[^\s:]+\.[a-z]\w*):(\d{1,9})(?::in .*)?$")


class ReportedCause(NamedTuple):
    grouped: GroupedCause
    cases: list[ReportedCase]
    tests: list[str]
    """The names of `cases`, as their runner prints them. They are not redacted."""
    has_message: bool


class CaseDescriber:
    """Groups failed tests by their cause, and writes a finding for a cause on request."""

    def __init__(
        self,
        failed: Sequence[ReportedCase],
        styles: RunnerStyles,
        script: str | None,
        rules: Rulebook,
        redactor: Redactor,
    ) -> None:
        """`script` is the failed step's. A command that reproduces a test takes its options."""
        self._rules, self._step = rules, _step_running(script)
        self._parser = StepParser(rules.catalogue, late_line=0)
        self._case_of: dict[Candidate, ReportedCase] = {}
        self._next_line = 1
        self.unread = len(failed)
        """How many tests were left unread because of a limit."""
        for case, printed in _within_limits(failed, styles):
            self.unread -= 1
            if candidate := self._candidate(case, printed):
                self._case_of[candidate] = case
        gathered = GatheredStep(self._step, [], [*self._case_of], [], set(), [], 0, set(), 0)
        source = FailedLogStep(self._step)
        transience = Transience(StepFailures(source, gathered, [], [], []), rules)
        self._writer = FindingWriter(gathered, source, (), rules, redactor, transience)

    def causes(self) -> list[ReportedCause]:
        """Return the causes in the order of a log's: errors first, and then assertions."""
        with_message = [member for member in self._case_of if _has_message(member)]
        name_only = [member for member in self._case_of if not _has_message(member)]
        group = self._writer.grouper.group
        return [
            ReportedCause(
                cause,
                [self._case_of[member] for member in cause.members],
                [member.block.test or "" for member in cause.members],
                _has_message(cause.members[0]),
            )
            for cause in (*most_informative_first(group(with_message)), *group(name_only))
        ]

    def finding(self, cause: ReportedCause) -> Finding:
        """Return the cause's finding, which refers to no line and no step of the log."""
        finding = self._writer.write(cause.grouped, "high", fatal=True)
        return replace(
            finding,
            origin="junit",
            log_line=None,
            step=None,
            step_line=None,
            excerpt=tuple(ExcerptLine(None, row.text) for row in finding.excerpt),
        )

    def redacted_name(self, test: str) -> str:
        return self._writer.redacted_name(test)

    def _candidate(self, case: ReportedCase, printed: PrintedCase) -> Candidate | None:
        """Return the test's failure, or None if the repository ignores its message."""
        test = printed.clean_name
        lines = self._numbered([*(printed.banner or [""]), *printed.body, printed.ending])
        banner = [line for line in lines[: len(printed.banner)] if line.text] or lines[:1]
        body = [line for line in lines[len(printed.banner) : -1] if line.text]
        blocks = self._parser.blocks(lines)
        block = _best_block(blocks, body) or _plain_block(lines, body or banner[-1:], blocks)
        # The banner was written only for the parser. The excerpt has the test's name in its place.
        title = banner[-1]
        for line in (*banner, lines[-1]):
            line.text = ""
        title.text = test
        shown = block.shown or lines[block.span.start : block.span.stop]
        own_rule_line = next(filter(self._rules.project_rule_for, body), None)
        if own_rule_line and not self._rules.project_rule_for(block.headline):
            block = block._replace(headline=own_rule_line, message=None, choices=())
        block = block._replace(
            role=Role.FAILURE,
            span=range(len(lines)),
            shown=in_log_order([title, block.headline], [line for line in shown if line.text]),
            kind="timeout" if block.kind == "timeout" else "test",
            tool=printed.tool,
            test=test,
            frames=[*block.frames, *_frame_of(case)],
            reproduce=block.reproduce if printed.tool not in (None, "junit") else (),
        )
        parsed = ParsedStep(self._step, body, [ParsedStream(lines, [block], [])], set(), 0)
        candidates = gather(parsed, self._rules).candidates
        return next((candidate for candidate in candidates if candidate.block.test), None)

    def _numbered(self, texts: Iterable[str]) -> list[Line]:
        lines = [
            Line(number, text.strip(), len(text) - len(text.lstrip()))
            for number, text in enumerate(texts, self._next_line)
        ]
        self._next_line += len(lines) + _LINES_BETWEEN_TESTS
        return lines


def _within_limits(
    failed: Sequence[ReportedCase], styles: RunnerStyles
) -> Iterator[tuple[ReportedCase, PrintedCase]]:
    lines = chars = 0
    for case in failed[:MAX_GROUPED]:
        printed = styles.printed(case)
        yield case, printed
        lines += len(printed.body)
        chars += sum(map(len, printed.body))
        if lines > MAX_PARSED_LINES or chars > MAX_PARSED_CHARS:
            return


def _step_running(script: str | None) -> Step:
    """Return a step that has the script, if that is whole, and no output."""
    header = "\n"
    if script and len(script) < MAX_SCRIPT_CHARS:
        header = f"{RUN_PREFIX}tests\n{script}\nshell: bash\n##[endgroup]\n"
    piece = LogPiece(1, header.encode(errors="replace"), header.count("\n"))
    return Step([piece], ACTIONS, range(1, piece.next_line), suspect=False)


def _best_block(blocks: Sequence[Block], body: Sequence[Line]) -> Block | None:
    """Return the block that a runner's parser read, or else the first that has a place."""
    errors = [
        block
        for block in blocks
        if block.role in (Role.FAILURE, Role.ERROR) and block.headline in body
    ]
    from_runner = (block for block in errors if block.test and block.folder)
    return next(from_runner, None) or next((block for block in errors if block.frames), None)


def _plain_block(lines: Sequence[Line], body: Sequence[Line], blocks: Sequence[Block]) -> Block:
    """Return a block whose headline is the first line that is more than a label."""
    headline = next((line for line in body[:3] if " " in line.text), body[0])
    command = next((block.reproduce for block in blocks if block.reproduce), ())
    places = ((line, _PLACE_ALONE.match(line.text)) for line in body)
    frames = [Frame(place[1], int(place[2]), None, [line]) for line, place in places if place]
    span, shown = range(len(lines)), body[:SHOWN_LINES]
    return Block(Role.FAILURE, headline, span, shown, frames=frames, reproduce=command)


def _frame_of(case: ReportedCase) -> list[Frame]:
    """Return where the test is written, if the report says."""
    has_line = case.line.isascii() and case.line.isdigit() and len(case.line) < 10
    return [Frame(case.file, int(case.line) if has_line else None)] if case.file else []


def _has_message(candidate: Candidate) -> bool:
    return candidate.block.headline.text != candidate.block.test
