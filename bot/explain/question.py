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

MAX_CAUSES = 3
"""How many causes of one report the model is asked about."""

# For example: 12| KeyError: 'region'
_NUMBERED_LINE = Pattern(r"(?m)^(\d+)\| ?(.*)$")


@dataclass(frozen=True)
class Question:
    text: str
    """The redacted report. Nothing else about the failure leaves the machine."""
    finding: Finding
    job: FailedJob | None = None
    redact: tuple[str, ...] = ()
    commit: str = ""

    @cached_property
    def lines(self) -> Mapping[int, str]:
        """The log's lines that the text quotes, by number."""
        return {int(match[1]): match[2] for match in _NUMBERED_LINE.finditer(self.text)}

    @property
    def is_unclear(self) -> bool:
        return is_unclear(self.finding)

    def key(self, *scope: object) -> str:
        """Return the cache key, which is the same for one cause in any run.

        An unclear cause has no telling fingerprint, so its lines are part of the key.
        """
        lines = self.lines.values() if self.is_unclear else ()
        parts = (*scope, self.finding.fingerprint, *map(stable_text, lines))
        return sha256(ascii(parts).encode()).hexdigest()[:32]


def questions_about(commit: CommitState) -> list[Question]:
    """Return the questions about a commit, or none while its redact patterns cannot be read."""
    commit = replace(publishable(commit)[0], earlier=None, muted=False)
    questions = []
    for cause in _causes_to_ask_about(group_causes(commit.runs)):
        occurrence = cause.first
        if occurrence.job and occurrence.job.diagnosis and occurrence.finding:
            job = replace(
                occurrence.job,
                diagnosis=_without_other_causes(occurrence.job.diagnosis, occurrence.finding),
            )
            report = build_report(replace(commit, runs=(replace(occurrence.run, jobs=(job,)),)))
            text = render_agent(report)
            questions.append(
                Question(text, occurrence.finding, occurrence.job, commit.redact, commit.sha)
            )
    return [question for question in questions if question.lines]


def questions_about_log(
    source: str, diagnosis: Diagnosis, redact: tuple[str, ...] = ()
) -> list[Question]:
    run = RunState(workflow="", status="failed", jobs=(FailedJob(name="", diagnosis=diagnosis),))
    questions = []
    for cause in _causes_to_ask_about(group_causes([run])):
        report = build_log_report(source, _without_other_causes(diagnosis, cause.findings[0]))
        questions.append(Question(render_agent(report), cause.findings[0], redact=redact))
    return [question for question in questions if question.lines]


def with_explanations(
    commit: CommitState, answers: Iterable[tuple[Question, Explanation]]
) -> CommitState:
    """Attach the explanations to their jobs.

    Jobs are matched by identity, so `commit` must be the object that the questions were made from.
    """
    explanations_by_job: dict[int, dict[str, Explanation]] = {}
    for question, explanation in answers:
        by_fingerprint = explanations_by_job.setdefault(id(question.job), {})
        by_fingerprint[question.finding.fingerprint] = explanation
    if not explanations_by_job:
        return commit

    def explained(run: RunState) -> RunState:
        jobs = (replace(job, explanations=explanations_by_job.get(id(job), {})) for job in run.jobs)
        return replace(run, jobs=tuple(jobs))

    return replace(commit, runs=tuple(map(explained, commit.runs)))


def _causes_to_ask_about(causes: Iterable[CommitCause]) -> list[CommitCause]:
    """Return up to `MAX_CAUSES` causes, with the unclear ones first."""
    unclear, clear = [], []
    for cause in causes:
        # A job's further assertions are shown as rows of a table, with no room for an explanation.
        if not cause.first.finding or (cause.is_assertion and cause.first.rank):
            continue
        if cause.is_clear:
            clear.append(cause)
        else:
            unclear.append(cause)
    return [*unclear, *clear][:MAX_CAUSES]


def _without_other_causes(diagnosis: Diagnosis, finding: Finding) -> Diagnosis:
    """Put the finding first, and drop the job's other causes. Rival candidates for it stay."""
    causes = {cause.fingerprint for cause in causes_of(diagnosis)}
    same, rivals = [], []
    for candidate in diagnosis.findings:
        if candidate.fingerprint == finding.fingerprint:
            same.append(candidate)
        elif candidate.fingerprint not in causes:
            rivals.append(candidate)
    return replace(diagnosis, findings=(*same, *rivals))
