"""Workflow runs, their attempts and their jobs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from bot.demo.github.objects import Json, new_id, now

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository

Log = bytes | str | Path | Callable[[], Iterable[bytes]]
"""A file is streamed. So is a function's result, and it is called anew for each download."""


@dataclass
class FakeStep:
    name: str
    conclusion: str | None = "success"
    _: KW_ONLY
    number: int | None = None
    """By default, its position."""
    started_at: str | None = None
    completed_at: str | None = None


@dataclass(eq=False)
class FakeJob:
    """A run takes a copy, with an id and times: find that with `run.job(name)`."""

    name: str
    conclusion: str | None = "failure"
    """None while it runs."""
    _: KW_ONLY
    log: Log | None = field(default=None, repr=False)
    """None answers 404, as after a lost runner."""
    log_expired: bool = False
    """Answers 410."""
    steps: Sequence[FakeStep] = ()
    annotations: Sequence[str | Json] = ()
    """A failure's message, or any fields of an annotation."""
    labels: Sequence[str] = ("ubuntu-latest",)
    """With none, and no steps, it is a test reporter's check run that is listed among the jobs."""
    id: int = 0
    check_run_id: int = 0
    started_at: datetime | None = None
    completed_at: datetime | None = None


@dataclass(eq=False)
class FakeAttempt:
    run: "FakeRun" = field(repr=False)
    number: int
    started_at: datetime
    jobs: list[FakeJob] = field(default_factory=list)
    conclusion: str | None = None
    """None while it runs."""

    @property
    def status(self) -> str:
        return "completed" if self.conclusion else "in_progress"

    @property
    def updated_at(self) -> datetime:
        return max([self.started_at, *(job.completed_at for job in self.jobs if job.completed_at)])

    def record(self, jobs: Iterable[FakeJob], conclusion: str | None) -> None:
        """Put these jobs in the place of their namesakes, and conclude as they imply."""
        places = {job.name: place for place, job in enumerate(self.jobs)}
        for job in jobs:
            ended = max(now(), self.started_at) if job.conclusion else None
            ran = replace(
                job,
                started_at=job.started_at or self.started_at,
                completed_at=job.completed_at or ended,
            )
            if (place := places.get(job.name)) is None:
                self.jobs.append(self.adopt(ran))
            else:
                self.jobs[place] = self.adopt(ran, self.jobs[place].id)
        self.conclusion = conclusion or _implied({job.conclusion for job in self.jobs})

    def adopt(self, job: FakeJob, job_id: int | None = None) -> FakeJob:
        repo = self.run.repo
        job.id = job_id or new_id()
        job.check_run_id = new_id() if repo.world.enterprise else job.id
        repo.jobs[job.id] = repo.jobs_by_check[job.check_run_id] = (self, job)
        return job


@dataclass(eq=False)
class FakeRun:
    repo: "FakeRepository" = field(repr=False)
    head_repo: "FakeRepository" = field(repr=False)
    workflow: str
    workflow_id: int
    event: str
    head_sha: str
    head_branch: str
    number: int
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    attempts: list[FakeAttempt] = field(default_factory=list)
    title: str = ""
    """Its pull request's title, or its commit's subject."""
    run_name: str | None = None
    """A workflow's `run-name` takes the place of both the title and the run's name."""
    path: str | None = None
    """Its workflow's, where that does not follow from the name."""
    rerun_requests: int = 0
    """How often the API has re-run its failed jobs. Each leaves an attempt for `finish`."""

    @property
    def latest(self) -> FakeAttempt:
        return self.attempts[-1]

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/actions/runs/{self.id}"

    def job(self, name: str) -> FakeJob:
        """Of the latest attempt."""
        return next(job for job in self.latest.jobs if job.name == name)

    def finish(self, jobs: Iterable[FakeJob] = (), *, conclusion: str | None = None) -> None:
        """Give the results of the jobs that were still running."""
        self.latest.record(jobs, conclusion)

    def rerun(
        self, jobs: Iterable[FakeJob], *, conclusion: str | None = None, at: datetime | None = None
    ) -> FakeAttempt:
        """Run these jobs again. As on GitHub, the rest get new ids and keep their old times."""
        earlier = self.latest
        started = max(at or now(), earlier.updated_at + timedelta(seconds=1))
        attempt = FakeAttempt(self, earlier.number + 1, started)
        attempt.jobs = [attempt.adopt(replace(job)) for job in earlier.jobs]
        attempt.record(jobs, conclusion)
        self.attempts.append(attempt)
        return attempt


def _implied(conclusions: set[str | None]) -> str | None:
    if None in conclusions:
        return None
    return next((c for c in ("failure", "timed_out", "cancelled") if c in conclusions), "success")
