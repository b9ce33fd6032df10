"""The work on one log: each step is read and ranked once, when it is first asked for."""

from functools import cached_property
from typing import NamedTuple

from bot.diagnosis.catalogue import Catalogue, catalogue
from bot.diagnosis.explain.findings import Findings
from bot.diagnosis.explain.fingerprint import shape_of
from bot.diagnosis.model import Verdict
from bot.diagnosis.rank.candidates import Candidate, Reading
from bot.diagnosis.rank.gathering import read_step
from bot.diagnosis.rank.landmarks import Landmarks, reports_success
from bot.diagnosis.rank.ranking import rank
from bot.diagnosis.read.prefixes import unwrap
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import Masks, Redactor
from bot.diagnosis.shapes.blocks import Role
from bot.diagnosis.steps.job import Job
from bot.diagnosis.steps.outcome import FailedStep, Outcome, outcome_of
from bot.diagnosis.steps.overlap import untangled
from bot.diagnosis.steps.step import steps_of
from bot.diagnosis.tools.rulebook import Rulebook

EXTRA_LINES = 20_000
"""Read of the steps that did not fail the job, the latest first."""
LAST_OUTPUT = 12
"""A log that does not say how it ended has failed if it stops this soon after a failure."""


class Ranked(NamedTuple):
    reading: Reading
    marks: Landmarks
    candidates: list[Candidate]
    findings: Findings

    @property
    def reports_failure(self) -> bool:
        return any(one.parsed and one.block.role is Role.FAILURE for one in self.candidates[:1])


class Inquiry:
    def __init__(
        self,
        log: Log,
        job: Job | None = None,
        baseline: Log | None = None,
        tools: Catalogue | None = None,
    ) -> None:
        self.steps = untangled(steps_of(log, job), job)
        self.outcome: Outcome = outcome_of(self.steps, job)
        self._rules = Rulebook(log.project, tools or catalogue(), log.budget)
        self.masks = Masks()
        self._redactor = Redactor(
            log.project.redact, log.budget, declared=log.declared, masks=self.masks
        )
        self.budget = log.budget
        self._baseline = _shapes(baseline, self.outcome) if baseline else frozenset()
        self.read: dict[int, Ranked] = {}

    def ranked(self, blamed: FailedStep) -> Ranked:
        key = blamed.step.first_line
        if key not in self.read:
            reading = read_step(blamed.step, self._rules)
            marks = Landmarks(reading)
            self.read[key] = Ranked(
                reading,
                marks,
                rank(reading, marks, self._rules, self._baseline),
                Findings(reading, blamed, self.steps, self._rules, self._redactor),
            )
        return self.read[key]

    @cached_property
    def blamed(self) -> list[FailedStep]:
        """Of two steps that either may have been fatal, the one with a tool's report of failure."""
        first, *rest = self.outcome.blamed
        if not (step := self.outcome.rival):
            return self.outcome.blamed
        rivals = (first, first._replace(step=step, first_line=step.first_line))
        return [max(rivals, key=lambda one: self.ranked(one).reports_failure), *rest]

    def verdict(self) -> Verdict:
        """For a job whose conclusion is not known."""
        outcome = self.outcome
        if outcome.verdict == "failed" or outcome.certain:
            return outcome.verdict
        step = outcome.blamed[0].step
        part = self.ranked(outcome.blamed[0])
        if not part.candidates:
            return outcome.verdict
        best = part.candidates[0]
        if any(reports_success(one.text) for one in part.reading.lines if one.number > best.number):
            return outcome.verdict
        if outcome.verdict == "passed":
            # An action can exit with a failure and print no `##[error]`; a script cannot.
            is_action = step.header and not step.runs_script and step.name != step.command
            tests_failed = part.reports_failure and best.block.test
            return "failed" if is_action and tests_failed else "passed"
        last = {line.number for line in part.reading.lines[-LAST_OUTPUT:]}
        alarming = best.alarms and (best.understood or "error label" in best.wording)
        ends_badly = best.number in last or not last.isdisjoint(part.reading.explained)
        final = part.reading.candidates[-1]
        gave_up = final.wraps and final.understood and final.number == part.reading.lines[-1].number
        return "failed" if (alarming and ends_badly) or gave_up else "unknown"


def _shapes(baseline: Log, outcome: Outcome) -> frozenset[str]:
    """The lines of a passing run: those of the step that failed here, or else of its last steps."""
    steps = [step for step in steps_of(baseline) if not step.post]
    names = {one.step.name for one in outcome.blamed}
    chosen = [step for step in steps if step.name in names] or steps
    shapes: set[str] = set()
    for step in reversed(chosen):
        if len(shapes) < EXTRA_LINES:
            shapes.update(shape_of(line.text) for lines in unwrap(step.output) for line in lines)
    return frozenset(shapes)
