"""The failed jobs, each with its pull request and with the pass that followed it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from bot.diagnosis import Finding
from bot.github import WorkflowRun
from bot.report.matrix import without_matrix_values
from bot.trends.attempts import RunWithAttempts, end_time
from bot.trends.findings import distinct_causes
from bot.trends.model import PullHit
from bot.triage.flakes import find_flakes, job_results_of
from bot.triage.records import JobRecord


@dataclass(frozen=True, slots=True, kw_only=True)
class JobFailure:
    run: WorkflowRun
    job: JobRecord
    ended_at: datetime
    causes: tuple[Finding, ...]
    pull: PullHit | None
    passed_url: str
    """The URL of the job of the same name that later passed on the same code, or empty."""

    @property
    def job_label(self) -> str:
        """The job's name as `workflow / job`, without its matrix values."""
        job_name = without_matrix_values(self.job.name) if self.job.name else ""
        return " / ".join(filter(None, (self.run.name, job_name)))

    @property
    def minutes(self) -> float:
        return self.job.runner_seconds / 60


def failures_in(
    runs: Sequence[RunWithAttempts], pull_of: Callable[[WorkflowRun], PullHit | None]
) -> list[JobFailure]:
    """Return the failed jobs of these runs, oldest first."""
    attempts = (attempt for entry in runs for attempt in entry.attempts.values())
    flakes = find_flakes(job_results_of(attempts))
    passed_urls = {flake.failed.url: flake.passed.url for flake in flakes}
    failures = (
        JobFailure(
            run=entry.run,
            job=job,
            ended_at=end_time(attempt, job),
            causes=distinct_causes(job.diagnosis),
            pull=pull_of(entry.run),
            passed_url=passed_urls.get(job.url, ""),
        )
        for entry in runs
        for attempt, job in entry.failed_jobs
    )
    return sorted(failures, key=lambda failure: (failure.ended_at, failure.job.id))
