"""Make findings out of ranked candidates. All text that leaves the package is redacted here."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import attrgetter

from bot.diagnosis.describe.causes import CauseGrouper, GroupedCause, is_assertion
from bot.diagnosis.describe.context import (
    earlier_full_error,
    related_lines,
    server_error_above,
    with_coverage_table,
)
from bot.diagnosis.describe.dependencies import DependencyBuilds
from bot.diagnosis.describe.excerpt import LOOK_BACK, ExcerptBuilder
from bot.diagnosis.describe.fingerprint import fingerprint, stable_text
from bot.diagnosis.describe.folders import WorkingFolders
from bot.diagnosis.describe.message import MessageParts, message_parts_of
from bot.diagnosis.describe.noise import without_noise
from bot.diagnosis.describe.paths import Workspace, is_absolute, libraries_in
from bot.diagnosis.describe.places import frames_in_prose
from bot.diagnosis.describe.remedy import RemedyFinder
from bot.diagnosis.describe.reports import Quote, without_escapes, without_gutter, without_padding
from bot.diagnosis.describe.shortening import shortened
from bot.diagnosis.describe.transience.judging import Transience
from bot.diagnosis.model import (
    Confidence,
    ExcerptLine,
    Finding,
    Kind,
    Location,
    StackFrame,
    StepEnd,
)
from bot.diagnosis.parse.blocks import Frame, Role
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.shapes.unfinished import running_test
from bot.diagnosis.parse.words import repeat_key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.project import links_in
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import Redactor, without_numbers
from bot.diagnosis.steps.outcome import FailedLogStep
from bot.diagnosis.steps.step import Step

MAX_HEADLINE_CHARS = 300
MAX_MESSAGE_CHARS = 600
MAX_NAME_CHARS = 300
MAX_SCRIPT_CHARS = 2_000
MAX_LISTED = 50
"""A finding lists at most this many of the tests and places that share its cause."""
MAX_FRAMES = 12
MAX_SUSPECTS = 40
MAX_FAILED_TESTS = 300
TAIL_LINES = 60
LINES_AROUND = (25, 8, 8)
"""How many lines are kept on each side of a step's first, second and third finding."""
STEP_END_LINES = 14
UNSURE_LINES = 11
"""A low-confidence finding shows this many of its own lines.

Together with the step's last lines, that leaves room in the excerpt for its rivals.
"""
CHECKOUT_WITHIN = 8
SEARCHED_STEPS = 6
"""This many steps around the failed one are searched for the complete form of a partial path."""

_FAILURE_ROLES = (Role.FAILURE, Role.SUMMARY)
_KINDS_THAT_QUOTE_CODE = ("test", "compile", "lint")
_EXIT_CODE = Pattern(r"(?:completed|failed|exited) with (?:exit )?(?:code )?(-?\d{1,10})\b")


class FindingWriter:
    """Writes the findings of one step."""

    def __init__(
        self,
        gathered: GatheredStep,
        blamed: FailedLogStep,
        steps: Sequence[Step],
        rules: Rulebook,
        redactor: Redactor,
        transience: Transience,
    ) -> None:
        self._gathered = gathered
        self._blamed = blamed
        self._redactor = redactor
        self._transience = transience
        sample = (*gathered.candidates[:200], *gathered.flaky[:20])
        frames = (frame for candidate in sample for frame in candidate.block.frames[:100])
        log_start = b"".join(
            piece.data for step in steps[:CHECKOUT_WITHIN] for piece in step.pieces[:1]
        )
        nearest = sorted(steps, key=lambda step: abs(step.first_line - gathered.step.first_line))
        pieces = [piece for step in nearest[:SEARCHED_STEPS] for piece in step.pieces]
        self._workspace = Workspace(log_start, pieces, frames)
        self._excerpts = ExcerptBuilder(self._workspace, redactor)
        self._folders = folders = WorkingFolders(self._workspace)
        self._dependencies = DependencyBuilds(gathered.lines)
        self._remedies = RemedyFinder(gathered, steps, self._workspace, folders, rules, redactor)
        self.grouper = CauseGrouper(self._workspace, folders, redactor)

    def write(
        self,
        cause: GroupedCause,
        confidence: Confidence,
        rivals: Sequence[Candidate] = (),
        *,
        fatal: bool,
    ) -> Finding:
        """Return the finding for a cause. The headlines of `rivals` are added to its excerpt."""
        failure, blamed = cause.members[0], self._blamed
        block, line = failure.block, failure.block.headline
        parts = message_parts_of(failure)
        coverage_lines = with_coverage_table(failure)
        lines = coverage_lines or failure.context
        remedy = self._remedies.remedy_for(cause.members)
        rule = remedy.rule
        if confidence == "low" and fatal:
            lines = [*lines[:UNSURE_LINES], *self._gathered.lines[-STEP_END_LINES:]]
        candidates = self._gathered.candidates
        excerpt_lines = lines
        if confidence != "low" and not coverage_lines:
            excerpt_lines = without_noise(failure, lines, parts.required_lines, candidates)
            excerpt_lines = [
                *excerpt_lines,
                *related_lines(failure, candidates),
                *remedy.supporting_lines,
            ]
        tests = list(
            dict.fromkeys(member.block.test for member in cause.members if member.block.test)
        )
        places = list(dict.fromkeys(filter(None, map(self._location, cause.members[:MAX_LISTED]))))
        step_name = blamed.api.name if blamed.api else blamed.step.name
        kind = _kind_of(failure, rule.kind if rule else None)
        stopped = kind in ("timeout", "cancelled")
        exit_code_only = failure.is_wrapper and not failure.parsed
        fingerprint_parts = cause.fingerprint_parts
        # Without a message to tell causes apart, only failures of the same step count as equal.
        if confidence == "low":
            fingerprint_parts += (
                stable_text(without_numbers(self._redactor.redact(step_name or ""))),
            )
        headline = self._redacted_headline(line, block.message, lines)
        test = block.test or None
        if not test and stopped:
            test = running_test(failure.stream, block.span.start)
        rows = self._excerpts.build(
            line, excerpt_lines, block.frames, deciding=parts.required_lines, stream=failure.stream
        )
        others = [
            *earlier_full_error(failure, candidates),
            *server_error_above(failure, candidates),
            *(rival.block.headline for rival in rivals),
        ]
        transient = False
        if fatal and confidence != "low":
            transient = self._transience.is_transient(cause.members, rule, parts.required_lines)
        return Finding(
            headline=shortened(headline, MAX_HEADLINE_CHARS),
            message=self._full_message(headline, parts, failure),
            log_line=line.number,
            kind=kind,
            tool=block.tool or (rule.tool if rule else None),
            confidence=confidence,
            fatal=fatal,
            transient=transient,
            step=self.redacted_name(step_name) if step_name else None,
            test=self.redacted_name(test) if test else None,
            location=self._location(failure),
            hint=remedy.hint,
            hint_links=links_in(rule.hint) if rule and rule.hint else (),
            fingerprint=fingerprint(*fingerprint_parts),
            excerpt=self._excerpts.with_other_lines(rows, others, self._gathered.lines),
            count=len(tests) or self._count_distinct_places(cause.members),
            tests=tuple(map(self.redacted_name, tests[:MAX_LISTED])),
            places=tuple(places),
            reproduce=remedy.reproduce,
            patch=remedy.patch,
            fix=remedy.fix,
            rule=rule.id if rule else None,
            step_number=(blamed.api.number or None) if blamed.api else None,
            step_line=blamed.line_within(line.number),
            exit_code_only=exit_code_only,
            assertion=bool(block.test) and is_assertion(block.message or line.text),
            frames=self._stack_frames(failure),
            libraries=tuple(map(self.redacted_name, libraries_in(block.frames))),
        )

    def step_end(self, ranked: Sequence[Candidate], findings: Sequence[Finding]) -> StepEnd:
        """Return what the step ran and how it ended, with useful lines that `findings` lack."""
        step, tail = self._blamed.step, self._gathered.lines[-TAIL_LINES:]
        name = self._blamed.api.name if self._blamed.api else step.name
        script = self._redactor.redact(step.command) if step.runs_script else ""
        codes = (_EXIT_CODE.search(line.text) for line in reversed(tail))
        shown = {row.log_line for finding in findings for row in finding.excerpt}
        shown.update(line.number for line in tail)
        blocks = (candidate.block for candidate in self._gathered.candidates)
        failures = (block for block in blocks if block.role in _FAILURE_ROLES)
        tests = dict.fromkeys(block.test for block in failures if block.test)
        return StepEnd(
            self.redacted_name(name) if name else None,
            script.strip()[:MAX_SCRIPT_CHARS] or None,
            next((int(code[1]) for code in codes if code), None),
            self._excerpts.build(tail[-1], tail, (), TAIL_LINES) if tail else (),
            self._suspects(candidate for candidate in ranked if candidate.number not in shown),
            tuple(map(self.redacted_name, islice(tests, MAX_FAILED_TESTS))),
            tuple(row for row in self._lines_around(findings) if row.log_line not in shown),
        )

    def _lines_around(self, findings: Sequence[Finding]) -> list[ExcerptLine]:
        """Return the lines near the first findings that are in this step, nearest first."""
        lines, number = self._gathered.lines, attrgetter("number")
        indexes = (bisect_left(lines, finding.log_line or 0, key=number) for finding in findings)
        in_this_step = (
            index
            for index, finding in zip(indexes, findings, strict=True)
            if index < len(lines) and lines[index].number == finding.log_line
        )
        nearest: dict[int, ExcerptLine] = {}
        for index, reach in zip(in_this_step, LINES_AROUND, strict=False):
            window, middle = lines[max(index - reach, 0) : index + reach + 1], lines[index]
            rows = self._excerpts.build(middle, window, (), len(window))
            for row in sorted(rows, key=lambda row: abs((row.log_line or 0) - middle.number)):
                if row.log_line:
                    nearest.setdefault(row.log_line, row)
        return list(nearest.values())

    def _suspects(self, ranked: Iterable[Candidate]) -> tuple[ExcerptLine, ...]:
        """Return the headlines of the best candidates, leaving out those that look alike."""
        distinct: dict[str, Candidate] = {}
        for candidate in ranked:
            if len(distinct) == MAX_SUSPECTS:
                break
            distinct.setdefault(repeat_key_of(candidate.block.headline.text), candidate)
        suspects = []
        for candidate in distinct.values():
            line = candidate.block.headline
            headline = self._redacted_headline(line, None, candidate.context)
            text = self._workspace.shorten(shortened(headline, MAX_HEADLINE_CHARS))
            suspects.append(ExcerptLine(line.number, text))
        return tuple(suspects)

    def redacted_name(self, text: str) -> str:
        return shortened(self._redactor.redact(text), MAX_NAME_CHARS)

    def _redacted_headline(self, line: Line, message: str | None, lines: Lines) -> str:
        """Return the redacted `message` or `line`. The lines above may name a secret in it."""
        before = [other.text for other in lines if 0 < line.number - other.number <= LOOK_BACK]
        whole = self._redactor.redact("\n".join([*before, line.text])).rpartition("\n")[2]
        return self._redacted_part(message or "", whole)

    def _redacted_part(self, text: str, whole: str) -> str:
        """Return `text` redacted, if that is a part of the redacted line `whole`, or else `whole`.

        A part of a line may hold a secret that is only recognised with the rest of the line.
        """
        part = self._redactor.redact(text)
        return (part if part and part in whole else whole).strip()

    def _full_message(self, headline: str, parts: MessageParts, failure: Candidate) -> str:
        """Return the headline joined with the other parts of its message, on one line."""
        lines = parts.required_lines
        redacted = self._excerpts.redacted(lines, failure.context, failure.stream) if lines else {}

        def texts_of(quotes: Iterable[Quote]) -> list[str]:
            return [
                self._redacted_part(text, without_gutter(redacted[line])) for line, text in quotes
            ]

        message = " ".join(
            [*texts_of(parts.heading), without_padding(headline), *texts_of(parts.continuation)]
        )
        if reason := " ".join(texts_of(parts.reason)):
            message = f"{message} … {reason}"
        message = " → ".join([message, *texts_of(parts.outer_exception)])
        if failure.block.kind not in _KINDS_THAT_QUOTE_CODE:
            message = without_escapes(message)
        # Joining lines or removing escapes can put together a secret that no single part showed.
        if lines or "\\" in headline:
            message = self._redactor.redact(message)
        return shortened(self._workspace.shorten(message), MAX_MESSAGE_CHARS)

    def _location(self, failure: Candidate) -> Location | None:
        frame = self.grouper.place_of(failure) or self._frame_named_in_prose(failure)
        if not frame or not self._is_user_frame(frame, failure):
            return None
        place = self._workspace.location(frame)
        return place if self._redactor.redact(place.path) == place.path else None

    def _frame_named_in_prose(self, failure: Candidate) -> Frame | None:
        """Return the user's file that the report names in prose. This is the last resort."""
        named = frames_in_prose(failure.block.headline, failure.stream, failure.block.span)
        return self.grouper.first_user_frame(named, failure)

    def _is_user_frame(self, frame: Frame, failure: Candidate) -> bool:
        """Return whether a frame is in the user's code, and not in a dependency that was built.

        A dependency's build prints paths relative to its own folder, which look like the user's.
        """
        if not self._workspace.is_user_code(frame):
            return False
        if is_absolute(frame.path.replace("\\", "/")):
            return True
        if self._folders.is_in_dependency(frame.path, failure.block.headline, failure.stream):
            return False
        return not self._dependencies.caused(failure)

    def _stack_frames(self, failure: Candidate) -> tuple[StackFrame, ...]:
        frames = islice(self.grouper.user_frames(failure), MAX_FRAMES)
        user_frames = (frame for frame in frames if self._is_user_frame(frame, failure))
        places = ((self._workspace.location(frame), frame.function) for frame in user_frames)
        return tuple(
            StackFrame(place.path, place.line, self.redacted_name(function) if function else None)
            for place, function in places
            if self._redactor.redact(place.path) == place.path
        )

    def _count_distinct_places(self, members: Sequence[Candidate]) -> int:
        frames = map(self.grouper.user_frame, members)
        return len({(frame.path, frame.line) if frame else None for frame in frames})


def _kind_of(failure: Candidate, rule_kind: Kind | None) -> Kind:
    """Return the rule's kind for a plain exception or error. A failed test stays a failed test."""
    if rule_kind and failure.block.kind in ("other", "exception"):
        return rule_kind
    return failure.block.kind
