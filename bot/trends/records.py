"""What is kept of a run's attempt: no log and no excerpt, only what the trends need."""

from datetime import datetime, timedelta
from typing import Self

from pydantic import BaseModel

from bot.diagnosis import Diagnosis, Finding
from bot.github import WorkflowJob
from bot.report.grouping import causes_of, is_unclear, log_url_fragment
from bot.report.state import UnreadReason
from bot.triage.records import JobRecord, RunOutcome

_LOG_LAG = timedelta(hours=1)


class Found(BaseModel):
    """A cause. An unclear one has only its step."""

    fingerprint: str = ""
    message: str = ""
    tool: str = ""
    place: str = ""
    step: str = ""
    tests: tuple[str, ...] = ()
    anchor: str = ""
    """Leads to its line on the job's page."""

    @classmethod
    def of(cls, finding: Finding) -> Self:
        anchor = log_url_fragment(finding)
        if is_unclear(finding):
            return cls(step=finding.step or "", anchor=anchor)
        return cls(
            fingerprint=finding.fingerprint,
            message=finding.message,
            tool=finding.tool or "",
            place=str(finding.location or ""),
            step=finding.step or "",
            tests=tuple(dict.fromkeys(filter(None, (finding.test, *finding.tests)))),
            anchor=anchor,
        )


class ReadJob(BaseModel):
    """A failed job. A run that failed with no job to blame has one with no name."""

    id: int = 0
    name: str = ""
    url: str
    started_at: datetime
    ended_at: datetime
    causes: tuple[Found, ...] = ()
    failed_tests: tuple[str, ...] = ()
    retried_tests: tuple[str, ...] = ()
    unread: UnreadReason | None = None
    final: bool = True
    """Asking again would bring nothing more."""

    @classmethod
    def of(cls, job: WorkflowJob, record: JobRecord, now: datetime) -> Self:
        ended = job.completed_at or job.started_at or now
        # A job that never got a runner only waited.
        ran = job.steps or job.conclusion != "cancelled"
        causes = causes_in(record.diagnosis)
        steps = record.diagnosis.steps if record.diagnosis and not record.is_gate else ()
        tests = [name for step in steps for name in step.failed_tests]
        lags = record.unread == "missing" and not record.comparable and now - ended < _LOG_LAG
        return cls(
            id=job.id,
            name=record.name,
            url=record.url,
            started_at=min(job.started_at or ended, ended) if ran else ended,
            ended_at=ended,
            causes=causes,
            failed_tests=tuple(dict.fromkeys(tests or (t for c in causes for t in c.tests))),
            retried_tests=record.diagnosis.flaky_tests if record.diagnosis else (),
            # GitHub's annotations say why a job that lost its runner has no log.
            unread=None if record.unread == "missing" and record.comparable else record.unread,
            final=not lags and record.unread not in ("download", "waiting"),
        )

    @property
    def minutes(self) -> float:
        return (self.ended_at - self.started_at).total_seconds() / 60


class Attempt(BaseModel):
    number: int
    outcome: RunOutcome
    url: str
    ended_at: datetime
    jobs: list[ReadJob] = []
    """Without those that a partial re-run carried over."""
    passed: dict[str, str] = {}
    """The addresses of the jobs that passed, by name."""
    past_limit: int = 0

    @property
    def is_final(self) -> bool:
        return all(job.final for job in self.jobs)


class KeptRun(BaseModel):
    recipe: str
    """Findings that were made by another release, or under another config, are made again."""
    attempts: dict[int, Attempt] = {}


def causes_in(diagnosis: Diagnosis | None) -> tuple[Found, ...]:
    """None for a job that only checks the others."""
    if diagnosis is None or diagnosis.gate:
        return ()
    distinct = {finding.fingerprint: finding for finding in causes_of(diagnosis)}
    return tuple(map(Found.of, distinct.values())) or (Found(),)
