"""How the trends count a run and its attempts, once they are read. Nothing here does I/O."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bot.diagnosis import Diagnosis
from bot.github import WorkflowRun
from bot.triage.recording import FAILED
from bot.triage.records import JobRecord, RunOutcome, RunRecord

RESULTS = ("passed", "failed")
"""The outcomes that count as a result."""


@dataclass(slots=True)
class RunWithAttempts:
    """A run from GitHub's listing, with those of its attempts that have been read."""

    run: WorkflowRun
    """The run's latest attempt, under its workflow's name."""
    attempts: dict[int, RunRecord] = field(default_factory=dict)
    """The attempts by number, with reduced diagnoses."""
    is_incomplete: bool = False
    """Whether an attempt that was needed could not be read, or only in part."""

    @property
    def failed_jobs(self) -> Iterator[tuple[RunRecord, JobRecord]]:
        """Yield each failed job once, with the attempt in which it ran."""
        for _, attempt in sorted(self.attempts.items()):
            for job in failed_jobs_of(attempt):
                yield attempt, job

    @property
    def latest_outcome(self) -> RunOutcome:
        if latest := self.attempts.get(self.run.attempt):
            return outcome_of(latest)
        return listed_outcome(self.run)

    @property
    def has_result(self) -> bool:
        """Whether any attempt is known to have passed or failed."""
        return any(outcome in RESULTS for outcome in self._outcomes())

    @property
    def has_failed(self) -> bool:
        """Whether any attempt is known to have failed."""
        return "failed" in self._outcomes()

    @property
    def retries(self) -> list[RunRecord]:
        """The attempts that passed or failed after the first that did, whoever started them."""
        in_order = (attempt for _, attempt in sorted(self.attempts.items()))
        return [attempt for attempt in in_order if outcome_of(attempt) in RESULTS][1:]

    @property
    def jobs_past_limit(self) -> int:
        """The number of failed jobs that were not read because their attempt had too many."""
        jobs = (job for attempt in self.attempts.values() for job in attempt.jobs)
        return sum(job.outcome == "unanalysed" for job in jobs)

    def _outcomes(self) -> list[RunOutcome]:
        return [self.latest_outcome, *map(outcome_of, self.attempts.values())]


def listed_outcome(run: WorkflowRun) -> RunOutcome:
    """Return the outcome that a run's conclusion alone shows. `silent` stands for no result."""
    if run.conclusion in FAILED:
        return "failed"
    return "passed" if run.conclusion == "success" else "silent"


def outcome_of(attempt: RunRecord) -> RunOutcome:
    """Return the outcome with which an attempt is counted."""
    if attempt.outcome == "pending" and attempt.failed_jobs:
        # Only attempts that have ended are read, so it is the reading that is unfinished.
        return "failed"
    if not attempt.failed_jobs and any(job.outcome == "ignored" for job in attempt.jobs):
        # The config skips every job that failed.
        return "silent"
    return attempt.outcome


def failed_jobs_of(attempt: RunRecord) -> list[JobRecord]:
    """Return the jobs that failed in this attempt, without those carried over from an earlier one.

    An attempt that failed with no job to blame gets a job with no name, which stands for it.
    """
    if attempt.failed_jobs:
        return [job for job in attempt.failed_jobs if not is_carried_over(job, attempt)]
    if outcome_of(attempt) != "failed":
        return []
    diagnosis = attempt.diagnosis or Diagnosis(verdict="failed")
    url = attempt_url(attempt)
    return [
        JobRecord(id=attempt.jobless_key, name="", outcome="failed", url=url, diagnosis=diagnosis)
    ]


def is_carried_over(job: JobRecord, attempt: RunRecord) -> bool:
    """Tell whether a partial re-run only lists the job, which then keeps its old start time."""
    return attempt.attempt > 1 and 0 < job.started_at < attempt.started_at


def minutes_of(attempt: RunRecord) -> float:
    """Return the runner minutes of the jobs that ran in this attempt."""
    return sum(job.runner_seconds for job in attempt.jobs if not is_carried_over(job, attempt)) / 60


def attempt_url(attempt: RunRecord) -> str:
    return f"{attempt.url}/attempts/{attempt.attempt}"


def end_time(attempt: RunRecord, job: JobRecord | None = None) -> datetime:
    """Return when the job ended, or else the attempt. GitHub can leave out either time."""
    if job and job.ended_at:
        return datetime.fromtimestamp(job.ended_at, UTC)
    return datetime.fromtimestamp(attempt.ended_at or attempt.started_at, UTC)
