"""Find a cause's remedy: a hint, a command that reproduces it, and a patch that fixes it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.diagnosis.describe.advice import ToolAdvice
from bot.diagnosis.describe.command import CommandBuilder
from bot.diagnosis.describe.commands.allowed import may_fix, may_reproduce
from bot.diagnosis.describe.folders import WorkingFolders
from bot.diagnosis.describe.hints import RuleHints, lines_near
from bot.diagnosis.describe.patch import PrintedDiff, diffs_in
from bot.diagnosis.describe.paths import Workspace
from bot.diagnosis.model import Finding
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.parse.catalogue import KnownMessage
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate, GatheredStep
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.redaction import MASK, Redactor
from bot.diagnosis.steps.step import Step

HINT_LINES = 25
MAX_PATCH_CHARS = 60_000
_WANTS_CHANGE = "The step wants the change that it printed."
_ADVISES_COMMAND = Pattern(rf"{_WANTS_CHANGE} Run `([^`]*)`")
_APPLY_DIFF_HINT = (
    "If the printed change is right, apply it and commit it. If it is not, mend what produced it."
)
_EXPECTED_OUTPUT_HINT = (
    "The output differs from a file that records what is expected. Mend the code, and update that"
    " file only if the new output is right."
)
_EXPECTED_OUTPUT = Pattern(
    r"(?i)(?:^|[^a-z])(?:goldens?|expect(?:ed)?|actual|approved|received|baselines?|snap(?:shots?)?"
    r"|testdata|fixtures?|want|got|out(?:put)?s?|std(?:out|err)|results?)(?:[^a-z]|$)"
)
_UNFORMATTED = Pattern(
    r"(?i)reformat|not (?:\w+ )?formatted|incorrectly sorted|\.\.\.Failed$|were modified"
    r"|out of (?:date|sync)|not up.to.date|uncommitted|\bdirty\b|(?:re)?generated? (?:code|files)"
)


class Remedy(NamedTuple):
    rule: KnownMessage | None
    hint: str | None
    reproduce: str | None
    patch: str | None
    fix: str | None
    supporting_lines: Lines
    """The log lines that justify the hint."""


def with_allowed_commands(finding: Finding) -> Finding:
    """Return a stored finding without any command that may not be offered, even in its hint."""
    reproduce, fix, hint = finding.reproduce, finding.fix, finding.hint
    if hint and (advised := _ADVISES_COMMAND.match(hint)) and not may_fix(advised[1]):
        hint = _hint_for_diff(None)
    return replace(
        finding,
        reproduce=reproduce if reproduce and may_reproduce(reproduce) else None,
        fix=fix if fix and may_fix(fix) else None,
        hint=hint,
    )


def _hint_for_diff(fix: str | None) -> str:
    if fix and "`" not in fix:
        return f"{_WANTS_CHANGE} Run `{fix}`, with CI's versions, and commit the result."
    return _APPLY_DIFF_HINT


class RemedyFinder:
    """Finds the remedies for the causes of one step."""

    def __init__(
        self,
        gathered: GatheredStep,
        steps: Sequence[Step],
        workspace: Workspace,
        folders: WorkingFolders,
        rules: Rulebook,
        redactor: Redactor,
    ) -> None:
        self._step = gathered.step
        self._commands = CommandBuilder(gathered, workspace, folders)
        self._diffs = list(diffs_in(self._step, workspace, self._commands.working_folder("")))
        self._reproducible_by_test = {
            candidate.block.test: candidate
            for candidate in gathered.candidates
            if candidate.block.reproduce
        }
        self._rules, self._redactor = rules, redactor
        self._hints = RuleHints(self._step, steps, redactor)
        self._advice = ToolAdvice(gathered, redactor)

    def remedy_for(self, members: Sequence[Candidate]) -> Remedy:
        """Return the remedy for the failures of one cause. The first of them is the one shown."""
        failure = members[0]
        rule = next(self._rules_for(failure), failure.rule)
        hint = self._hint(rule, failure)
        command = self._reproducing_command(rule, failure)
        diffs = self._diffs_of(members) if self._diffs and not failure.block.test else []
        # The mask stands in for an incomplete diff, and keeps the whole patch from being offered.
        patch = "".join(diff.text or MASK for diff in diffs)
        fix = self._unless_secret(self._commands.fix_command(failure)) if diffs else None
        if not fix and any(_EXPECTED_OUTPUT.search(diff.name) for diff in diffs):
            # Applying this diff would make the check pass, whatever the program prints.
            hint, patch = hint or _EXPECTED_OUTPUT_HINT, ""
        elif diffs and not hint:
            hint = _hint_for_diff(fix)
        offers_patch = 0 < len(patch) <= MAX_PATCH_CHARS and self._has_no_secret(patch)
        supporting_lines = self._hints.supporting_lines(rule, failure) if rule else ()
        return Remedy(rule, hint, command, patch if offers_patch else None, fix, supporting_lines)

    def _reproducing_command(self, rule: KnownMessage | None, failure: Candidate) -> str | None:
        """Return the tool's command for this one test or file, or else the step's failed call."""
        report = failure
        if failure.block.test and not failure.block.reproduce:
            # Another report of the same test may have the command.
            report = self._reproducible_by_test.get(failure.block.test, failure)
        words = report.block.reproduce
        if words and self._has_no_secret(" ".join(words)):
            command = self._unless_secret(self._commands.tool_command(words, report))
            if command:
                return command
        if not self._step.failed or (rule and rule.kind in ("cancelled", "network", "permission")):
            return None
        return self._unless_secret(self._commands.step_command(failure))

    def _hint(self, rule: KnownMessage | None, failure: Candidate) -> str | None:
        """Return the rule's hint, which is checked, or else the tool's advice, which is not."""
        hint = self._hints.hint_for(rule, failure) if rule and rule.hint else None
        return hint or self._advice.hint_for(failure)

    def _rules_for(self, failure: Candidate) -> Iterator[KnownMessage]:
        """Yield the rules with a hint that match the headline, then its details or lines above."""
        block = failure.block
        context = [Line(0, self._step.name or ""), *lines_near(failure)]
        in_frames = {line.number for frame in block.frames for line in frame.lines}
        lines = [block.headline]
        if failure.parsed:
            details = [
                line
                for line in failure.lines
                if line.number > failure.number and line.number not in in_frames
            ]
            lines += details[:HINT_LINES]
            if not block.test:
                # The headline may only explain an error that the block's first lines state.
                lines += (line for line in failure.lines[:6] if line.number < failure.number)
        for line in lines:
            if (rule := self._rules.rule_for(line, context)) and rule.hint:
                is_detail = line.number > failure.number and rule.role is not Role.WRAPPER
                if line is block.headline or is_detail or rule.role is Role.FAILURE:
                    yield rule

    def _diffs_of(self, members: Sequence[Candidate]) -> list[PrintedDiff]:
        """Return the diffs that a cause's failures lie in or name.

        A general complaint, such as that files are not formatted, takes all diffs of its step.
        """
        first = members[0]
        is_unformatted = _UNFORMATTED.search(first.block.headline.text)
        diffs: list[PrintedDiff] = []
        for member in members[:200]:
            words = member.block.headline.text.split() if is_unformatted else ()
            related = [
                diff
                for diff in self._diffs
                if member.number in diff.line_numbers or diff.name in words
            ]
            if related:
                diffs.append(
                    min(related, key=lambda diff: abs(diff.line_numbers[0] - member.number))
                )
        if diffs:
            takes_all = not first.parsed or diffs[0].from_git
        else:
            follows_last_diff = (
                first.is_wrapper and 0 < first.number - self._diffs[-1].line_numbers[-1] < 5
            )
            takes_all = bool(is_unformatted) or follows_last_diff
        if takes_all:
            diffs = [] if self._step.skipped_lines else self._diffs
        # Keep only the first diff of each file. Two tools' diffs do not apply one after the other.
        return list({diff.name: diff for diff in reversed(diffs)}.values())[::-1]

    def _has_no_secret(self, text: str) -> bool:
        return MASK not in text and self._redactor.redact(text) == text

    def _unless_secret(self, command: str | None) -> str | None:
        return command if command and self._has_no_secret(command) else None
