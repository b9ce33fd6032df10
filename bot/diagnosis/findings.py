"""Make findings out of ranked candidates. Whatever leaves the package is redacted here."""

import shlex
from collections.abc import Sequence

from bot.diagnosis.blocks import Line, Lines
from bot.diagnosis.candidates import Candidate, Reading
from bot.diagnosis.causes import Cause, Causes
from bot.diagnosis.excerpt import Excerpts, shortened
from bot.diagnosis.fingerprint import fingerprint, stable
from bot.diagnosis.model import Confidence, Finding, Kind, Location
from bot.diagnosis.outcome import Blamed
from bot.diagnosis.paths import Workspace
from bot.diagnosis.redaction import MASK, Redactor
from bot.diagnosis.rulebook import Rulebook
from bot.diagnosis.steps import Step

MAX_HEADLINE_CHARS = 300
MAX_NAME_CHARS = 300
MAX_COMMAND_CHARS = 500
MAX_LISTED = 50
"""Of the tests and places that share a cause."""
CONTEXT_BEFORE, CONTEXT_AFTER = 4, 8
STEP_END_LINES = 14
CHECKOUT_WITHIN = 8
SEARCHED_STEPS = 6
"""The steps nearest to the failed one are searched for the whole of a partial path."""


class Findings:
    """Writes the findings of one step."""

    def __init__(
        self,
        reading: Reading,
        blamed: Blamed,
        steps: Sequence[Step],
        rules: Rulebook,
        redactor: Redactor,
    ) -> None:
        self._reading, self._blamed, self._rules, self._redactor = reading, blamed, rules, redactor
        sample = (*reading.candidates[:200], *reading.flaky[:20])
        frames = (frame for one in sample for frame in one.block.frames[:100])
        top = b"".join(piece.data for step in steps[:CHECKOUT_WITHIN] for piece in step.pieces[:1])
        nearest = sorted(steps, key=lambda step: abs(step.first_line - reading.step.first_line))
        pieces = [piece for step in nearest[:SEARCHED_STEPS] for piece in step.pieces]
        self._workspace = Workspace(top, pieces, frames)
        self._excerpts = Excerpts(self._workspace, redactor)
        self.causes = Causes(self._workspace, redactor)

    def of(self, cause: Cause, confidence: Confidence, *, fatal: bool) -> Finding:
        one, blamed = cause.members[0], self._blamed
        block, line = one.block, one.block.headline
        lines = one.lines if one.parsed else _context(one)
        hinted = self._rules.rule_with_hint(line, lines, block.frames) if one.parsed else None
        rule = hinted or one.rule
        if confidence == "low" and fatal:
            lines = [*lines[:STEP_END_LINES], *self._reading.lines[-STEP_END_LINES:]]
        tests = list(dict.fromkeys(one.block.test for one in cause.members if one.block.test))
        places = list(dict.fromkeys(filter(None, map(self._place, cause.members[:MAX_LISTED]))))
        name = blamed.api.name if blamed.api else blamed.step.name
        exit_code_only = one.wraps and not one.parsed
        # With no message to tell causes apart, only the same command counts as the same.
        recipe = (*cause.recipe, stable(name or "")) if confidence == "low" else cause.recipe
        return Finding(
            headline=self._headline(line, block.message, lines),
            log_line=line.number,
            kind=_kind(one, rule.kind if rule else None),
            tool=block.tool or (rule.tool if rule else None),
            confidence=confidence,
            fatal=fatal,
            step=self.name(name) if name else None,
            test=self.name(block.test) if block.test else None,
            location=self._place(one),
            hint=rule.hint if rule else None,
            fingerprint=fingerprint(*recipe),
            excerpt=self._excerpts.of(line, lines, block.frames),
            count=len(tests) or self._distinct_places(cause.members),
            tests=tuple(map(self.name, tests[:MAX_LISTED])),
            places=tuple(places),
            reproduce=self._command(block.reproduce),
            rule=rule.id if rule else None,
            step_number=blamed.api.number if blamed.api else None,
            step_line=line.number - blamed.first_line + 1,
            exit_code_only=exit_code_only,
        )

    def name(self, text: str) -> str:
        return shortened(self._redactor.redact(text), MAX_NAME_CHARS)

    def _headline(self, line: Line, message: str | None, lines: Lines) -> str:
        before = [other.text for other in lines if other.number == line.number - 1]
        whole = self._redactor.redact("\n".join([*before, line.text])).rpartition("\n")[2]
        # A part of the line is quoted only if it holds nothing that the whole line had to hide.
        part = self._redactor.redact(message or "")
        text = part if part and part in whole else whole
        return shortened(text.strip(), MAX_HEADLINE_CHARS)

    def _place(self, one: Candidate) -> Location | None:
        frame = self.causes.place_of(one)
        if not frame or not self._workspace.is_users(frame):
            return None
        place = self._workspace.location(frame)
        return place if self._redactor.redact(place.path) == place.path else None

    def _distinct_places(self, members: Sequence[Candidate]) -> int:
        frames = map(self.causes.users_frame, members)
        return len({frame and (frame.path, frame.line) for frame in frames})

    def _command(self, words: Sequence[str]) -> str | None:
        command = shlex.join(words)
        fit = command.isprintable() and len(command) <= MAX_COMMAND_CHARS and MASK not in command
        secret = any(self._redactor.redact(text) != text for text in (command, " ".join(words)))
        return command if words and fit and not secret else None


def _context(one: Candidate) -> list[Line]:
    at = one.block.span.start
    before = [line for line in one.stream[max(at - 2 * CONTEXT_BEFORE, 0) : at] if line.text]
    after = [line for line in one.stream[at : at + 2 * CONTEXT_AFTER] if line.text]
    return [*before[-CONTEXT_BEFORE:], *after[: CONTEXT_AFTER + 1]]


def _kind(one: Candidate, known: Kind | None) -> Kind:
    """A rule knows what a bare exception is about. A failed test stays a failed test."""
    return known if known and one.block.kind in ("other", "exception") else one.block.kind
