"""What the model is asked about: one cause in one job, so that a line's number is unambiguous."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from bot.diagnosis import Diagnosis, Finding
from bot.diagnosis.describe.fingerprint import stable_text
from bot.diagnosis.patterns import Pattern
from bot.report.agent import render_agent
from bot.report.compose.commit import build_report
from bot.report.compose.log import build_log_report
from bot.report.grouping import CommitCause, causes_of, group_causes, is_unclear
from bot.report.state import CommitState, Explanation, FailedJob, RunState
from bot.report.withholding import publishable

MOST_CAUSES = 3
"""Of one report."""

_NUMBERED = Pattern(r"(?m)^(\d+)\| ?(.*)$")


@dataclass(frozen=True)
class Question:
    text: str
    """All that leaves the machine. It is redacted."""
    finding: Finding
    job: FailedJob | None = None
    redact: tuple[str, ...] = ()
    commit: str = ""

    @cached_property
    def lines(self) -> Mapping[int, str]:
        """The log's lines that the text quotes, by number."""
        return {int(found[1]): found[2] for found in _NUMBERED.finditer(self.text)}

    @property
    def is_unclear(self) -> bool:
        return is_unclear(self.finding)

    def key(self, *scope: object) -> str:
        """The same for one cause in any run. An unclear one is known only by its lines."""
        lines = self.lines.values() if self.is_unclear else ()
        parts = (*scope, self.finding.fingerprint, *map(stable_text, lines))
        return sha256(ascii(parts).encode()).hexdigest()[:32]


def questions_about(head: CommitState) -> list[Question]:
    """None while the repository's redact patterns cannot be read."""
    head = replace(publishable(head)[0], earlier=None, muted=False)
    questions = []
    for cause in _chosen(group_causes(head.runs)):
        seen = cause.first
        if seen.job and seen.job.diagnosis and seen.finding:
            job = replace(seen.job, diagnosis=_narrowed(seen.job.diagnosis, seen.finding))
            report = build_report(replace(head, runs=(replace(seen.run, jobs=(job,)),)))
            text = render_agent(report)
            questions.append(Question(text, seen.finding, seen.job, head.redact, head.sha))
    return [question for question in questions if question.lines]


def questions_about_log(
    source: str, diagnosis: Diagnosis, redact: tuple[str, ...] = ()
) -> list[Question]:
    run = RunState(workflow="", status="failed", jobs=(FailedJob(name="", diagnosis=diagnosis),))
    questions = []
    for cause in _chosen(group_causes([run])):
        report = build_log_report(source, _narrowed(diagnosis, cause.findings[0]))
        questions.append(Question(render_agent(report), cause.findings[0], redact=redact))
    return [question for question in questions if question.lines]


def with_explanations(
    head: CommitState, answers: Iterable[tuple[Question, Explanation]]
) -> CommitState:
    """`head` is the one that the questions were made from."""
    said: dict[int, dict[str, Explanation]] = {}
    for question, explanation in answers:
        said.setdefault(id(question.job), {})[question.finding.fingerprint] = explanation

    def explained(run: RunState) -> RunState:
        jobs = (replace(job, explanations=said.get(id(job), {})) for job in run.jobs)
        return replace(run, jobs=tuple(jobs))

    return replace(head, runs=tuple(map(explained, head.runs))) if said else head


def _chosen(causes: Iterable[CommitCause]) -> list[CommitCause]:
    """The unclear first. A job's further assertions are rows of a table, with no room for more."""
    found = (c for c in causes if c.first.finding and not (c.is_assertion and c.first.rank))
    return sorted(found, key=lambda cause: cause.is_clear)[:MOST_CAUSES]


def _narrowed(diagnosis: Diagnosis, finding: Finding) -> Diagnosis:
    """Without the job's other causes. The finding's rivals stay."""
    others = {each.fingerprint for each in causes_of(diagnosis)} - {finding.fingerprint}
    kept = (each for each in diagnosis.findings if each.fingerprint not in others)
    first = sorted(kept, key=lambda each: each.fingerprint != finding.fingerprint)
    return replace(diagnosis, findings=tuple(first))
