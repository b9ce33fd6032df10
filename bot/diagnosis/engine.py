"""From a log to its diagnosis: choose the step, read it, rank what it holds, write the findings."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from bot.diagnosis.blocks import Role
from bot.diagnosis.candidates import Candidate, Reading, read_step
from bot.diagnosis.findings import Findings
from bot.diagnosis.fingerprint import shape_of
from bot.diagnosis.job import Job
from bot.diagnosis.landmarks import reports_success
from bot.diagnosis.model import Conclusion, Confidence, Diagnosis, Finding, Verdict
from bot.diagnosis.outcome import Blamed, Outcome, outcome_of
from bot.diagnosis.ranking import are_siblings, confidence_of, rank
from bot.diagnosis.reader import Log, read_log
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.rulebook import Rulebook
from bot.diagnosis.steps import Step, steps_of
from bot.diagnosis.unwrap import unwrap

MAX_FINDINGS = 25
MAX_SURVIVED = 5
MAX_FLAKY_TESTS = 1_000
EXTRA_LINES = 20_000
"""Read of the steps that did not fail the job, the latest first."""
RUNNER_UP_MARGIN = 2.5
MAX_RUNNERS_UP = 3
LAST_OUTPUT = 12
"""A log that does not say how it ended has failed if it stops this soon after a failure."""

_VERDICTS: dict[str | None, Verdict] = {
    "failure": "failed",
    "timed_out": "failed",
    "cancelled": "failed",
    "success": "passed",
}


def diagnose(
    log: Log | bytes | Iterable[bytes],
    *,
    conclusion: Conclusion | None = None,
    job: Job | None = None,
    baseline: Log | None = None,
) -> Diagnosis:
    """Find why a job failed.

    `conclusion`, or else the job's, says how the job is known to have ended. Lines that `baseline`,
    a passing log, prints too lose rank. A Log may be diagnosed more than once.
    Raises DiagnosisError if `log` is bytes that cannot be read.
    """
    return Inquiry(log if isinstance(log, Log) else read_log(log), job, baseline).diagnosis(
        _VERDICTS.get(conclusion or (job.conclusion if job else None))
    )


class Ranked(NamedTuple):
    reading: Reading
    candidates: list[Candidate]
    findings: Findings


class Inquiry:
    """The work on one log."""

    def __init__(self, log: Log, job: Job | None = None, baseline: Log | None = None) -> None:
        self._steps = steps_of(log)
        self.outcome: Outcome = outcome_of(self._steps, job)
        self._rules = Rulebook(log.project)
        self._redactor = Redactor(log.project.redact)
        self._baseline = _shapes(baseline, self.outcome) if baseline else frozenset()
        self._read: dict[int, Ranked] = {}

    def ranked(self, blamed: Blamed) -> Ranked:
        key = blamed.step.first_line
        if key not in self._read:
            reading = read_step(blamed.step, self._rules)
            self._read[key] = Ranked(
                reading,
                rank(reading, self._rules, self._baseline),
                Findings(reading, blamed, self._steps, self._rules, self._redactor),
            )
        return self._read[key]

    @cached_property
    def blamed(self) -> list[Blamed]:
        """Of two steps that either may have been fatal, the one with a tool's report of failure."""
        first, *rest = self.outcome.blamed
        if not (step := self.outcome.rival):
            return self.outcome.blamed
        rivals = (first, first._replace(step=step, first_line=step.first_line))
        return [max(rivals, key=lambda one: _reports_failure(self.ranked(one))), *rest]

    def diagnosis(self, known: Verdict | None) -> Diagnosis:
        verdict = known or self._verdict()
        fatal, omitted = self._fatal() if verdict == "failed" else ([], 0)
        start = self.blamed[0].step.first_line
        before = [step for step in self.outcome.failed if step.first_line < start]
        others = before if verdict == "failed" else self._steps
        findings = {one.fingerprint: one for one in fatal}
        for one in (*self._survived(others), *self._flaky()):
            findings.setdefault(one.fingerprint, one)
        return Diagnosis(
            verdict=verdict,
            findings=tuple(findings.values())[: len(fatal) + 2 * MAX_SURVIVED],
            flaky_tests=tuple(islice(self._flaky_tests(), MAX_FLAKY_TESTS)),
            omitted=omitted,
            gate=verdict == "failed" and self.outcome.gate,
            notes=tuple(self._notes()),
        )

    def _verdict(self) -> Verdict:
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
            tests_failed = _reports_failure(part) and best.block.test
            return "failed" if is_action and tests_failed else "passed"
        last = {line.number for line in part.reading.lines[-LAST_OUTPUT:]}
        alarming = best.alarms and (best.understood or "error label" in best.wording)
        ends_badly = best.number in last or not last.isdisjoint(part.reading.explained)
        final = part.reading.candidates[-1]
        gave_up = final.wraps and final.understood and final.number == part.reading.lines[-1].number
        return "failed" if (alarming and ends_badly) or gave_up else "unknown"

    def _fatal(self) -> tuple[list[Finding], int]:
        findings: dict[str, Finding] = {}
        omitted = 0
        for blamed in self.blamed:
            part = self.ranked(blamed)
            if not part.candidates:
                continue
            best = part.candidates[0]
            confidence = self._confidence(part)
            if findings and confidence == "low":
                continue
            siblings = [one for one in part.reading.candidates if are_siblings(best, one)]
            siblings.sort(key=lambda one: one is not best)
            causes = [(cause, confidence) for cause in part.findings.causes.group(siblings)]
            doubt: Confidence = "low"
            causes += [(cause, doubt) for cause in part.findings.causes.group(_runners_up(part))]
            room = MAX_FINDINGS - len(findings)
            omitted += sum(sure == confidence for _, sure in causes[room:])
            for cause, sure in causes[:room]:
                finding = part.findings.of(cause, sure, fatal=True)
                findings.setdefault(finding.fingerprint, finding)
        ordered = list(findings.values())
        if any(not one.exit_code_only and one.confidence != "low" for one in ordered):
            ordered.sort(key=lambda one: one.confidence == "low")
        return ordered, omitted

    def _confidence(self, part: Ranked) -> Confidence:
        """Doubt about the step lowers it, unless a tool reports a failure there."""
        confidence = confidence_of(part.candidates[0], part.candidates)
        if _reports_failure(part):
            return confidence
        if self.outcome.went_on:
            return "low"
        return "medium" if confidence == "high" and self.outcome.rival else confidence

    def _survived(self, steps: Sequence[Step]) -> Iterator[Finding]:
        """What failed a step that the job went on from, and exceptions that nobody minded."""
        room = EXTRA_LINES
        chosen: list[Step] = []
        for step in sorted(steps, key=lambda one: (not one.failed, -one.first_line)):
            size = sum(piece.lines for piece in step.pieces)
            wanted = not step.post and (not step.failed or len(chosen) < MAX_SURVIVED)
            if wanted and (size <= room or step.first_line in self._read):
                chosen.append(step)
                room -= size
        for step in sorted(chosen, key=lambda one: one.first_line):
            part = self.ranked(Blamed(step, None, step.first_line))
            errors = [one for one in part.candidates if _is_exception(one)]
            if step.failed:
                errors = [one for one in part.candidates[:1] if one.parsed or not one.wraps]
            for cause in part.findings.causes.group(errors)[:MAX_SURVIVED]:
                confidence = confidence_of(cause.members[0], part.candidates)
                yield part.findings.of(cause, confidence, fatal=False)

    def _flaky(self) -> Iterator[Finding]:
        for part in self._read.values():
            detailed = [one for one in part.reading.flaky if len(one.lines) > 1]
            for cause in part.findings.causes.group(detailed)[:MAX_SURVIVED]:
                yield part.findings.of(cause, "high", fatal=False)

    def _flaky_tests(self) -> Iterator[str]:
        read = self._read.values()
        tests = {one.block.test or "": part for part in read for one in part.reading.flaky}
        return (part.findings.name(test) for test, part in tests.items())

    def _notes(self) -> Iterator[str]:
        for part in self._read.values():
            step = part.reading.step
            unread = step.skipped_lines + part.reading.unread
            if unread > 0 and any(step is one.step for one in self.blamed):
                yield (
                    f"The step is very long: {unread:,} lines in its middle were only"
                    " skimmed, so counts may be too low."
                )
            for fault in sorted(part.reading.faults):
                yield f"The parser {fault} failed on this log. Please report that."


def _reports_failure(part: Ranked) -> bool:
    return any(one.parsed and one.block.role is Role.FAILURE for one in part.candidates[:1])


def _runners_up(part: Ranked) -> list[Candidate]:
    """Other tools' failures that came close. They may be causes too, or the cause."""
    best = part.candidates[0]
    roles = (Role.FAILURE,) if best.block.role is Role.FAILURE else (Role.FAILURE, Role.ERROR)
    return [
        one
        for one in part.candidates[1:]
        if one.parsed
        and one.block.role in roles
        and not one.wraps
        and not are_siblings(best, one)
        and one.score > best.score - RUNNER_UP_MARGIN
    ][:MAX_RUNNERS_UP]


def _is_exception(one: Candidate) -> bool:
    return one.parsed and one.block.role in (Role.FAILURE, Role.ERROR) and bool(one.block.frames)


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
