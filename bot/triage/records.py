"""What is remembered about runs and pull requests. Plain values: no database is imported here."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from bot.diagnosis import FINGERPRINT_VERSION, Diagnosis, Finding
from bot.report.state import UnreadReason, can_have_evidence

RunOutcome = Literal["pending", "passed", "failed", "silent", "forgotten"]
"""`silent`: skipped, superseded or cancelled by a person. `pending`: running, or being read."""
JobOutcome = Literal["passed", "failed", "cancelled", "unanalysed", "ignored", "pending"]
"""Jobs that failed but were not read are `unanalysed` past the limit, and `ignored` by config.

A job is `pending` when GitHub listed it without a result.
"""
PULL_TARGET = "pull_request_target"
"""A run for this event may carry the base's commit in place of its pull request's."""
MERGE_QUEUE = "merge_group"


@dataclass(frozen=True, slots=True, kw_only=True)
class JobRecord:
    id: int
    name: str
    outcome: JobOutcome
    conclusion: str = ""
    url: str = ""
    started_at: float = 0
    ended_at: float = 0
    runner_seconds: float = 0
    """How long it ran. It is 0 for a job that never got a runner, and only waited."""
    diagnosis: Diagnosis | None = None
    unread: UnreadReason | None = None
    """Why the log gave no diagnosis. With `download`, GitHub may yet have more to say."""
    read_at: float = 0

    @property
    def is_gate(self) -> bool:
        """It failed only because other jobs did."""
        return self.diagnosis is not None and self.diagnosis.gate

    @property
    def comparable(self) -> list[Finding]:
        """Its findings that are specific enough to be looked for elsewhere."""
        if self.diagnosis is None or self.diagnosis.gate:
            return []
        return [finding for finding in self.diagnosis.findings if can_have_evidence(finding)]


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRecord:
    """One attempt of a workflow run. Times are seconds since the epoch."""

    id: int
    attempt: int = 1
    workflow_id: int
    workflow: str
    path: str = ""
    event: str
    sha: str
    branch: str = ""
    head_repository_id: int | None = None
    trusted: bool = False
    """This repository's own push or schedule, so it speaks for `branch`. A fork's does not."""
    url: str = ""
    created_at: float = 0
    started_at: float = 0
    ended_at: float = 0
    outcome: RunOutcome
    jobs: tuple[JobRecord, ...] = ()
    diagnosis: Diagnosis | None = None
    """For a run that failed with no job to blame."""
    fingerprint_version: int = FINGERPRINT_VERSION
    """With an earlier one, its logs are read again when its findings are to be compared."""
    withheld: bool = False
    """The repository's redact patterns could not be read, so the findings hold no log text."""
    shared: bool = False
    """Its branch was open against several bases, each of which gets runs of its own."""
    links: tuple["Link", ...] = field(default=(), compare=False)

    @property
    def order(self) -> tuple[float, int, int]:
        return self.created_at, self.id, self.attempt

    @property
    def is_red(self) -> bool:
        """It failed, or it has not ended and a job of its is known to have."""
        read = (job for job in self.failed_jobs if job.unread != "waiting" and not job.is_gate)
        return self.outcome == "failed" or (self.outcome == "pending" and any(read))

    def with_jobs(self, jobs: Iterable[JobRecord]) -> "RunRecord":
        """These take the place of those with their ids."""
        merged = {job.id: job for job in (*self.jobs, *jobs)}
        return replace(self, jobs=tuple(job for _, job in sorted(merged.items())))

    @property
    def failed_jobs(self) -> tuple[JobRecord, ...]:
        return tuple(job for job in self.jobs if job.outcome == "failed")

    @property
    def jobless_key(self) -> int:
        """Stands for a job's id where the run failed with no job. No job has it."""
        return -self.id

    @property
    def diagnoses(self) -> dict[int, Diagnosis]:
        """By failed job, or under `jobless_key`."""
        found = {job.id: job.diagnosis for job in self.failed_jobs if job.diagnosis}
        return found | ({self.jobless_key: self.diagnosis} if self.diagnosis else {})


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """A run belongs to a pull request."""

    run_id: int
    pull: int
    head_sha: str
    """The pull request's commit that it tested. In the merge queue, not the run's own commit."""
    base_ref: str = ""
    base_sha: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PullRecord:
    commented: bool = False
    """It has been given a comment, which may have been deleted since."""
    muted: bool = False
    chosen_by_writer: bool = False
    """Whether it was a writer who last muted or unmuted."""
    red_sha: str | None = None
    """The commit whose failures the comment last showed, until a later one has passed."""
    told: frozenset[str] = frozenset()
    """The failures that the comment has shown: `run.attempt/cause`, or `run.attempt` for all."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission:
    """The rate limit's answer to a command."""

    wait: int = 0
    """Seconds until such a command would be accepted; 0 when this one is."""
    first_refusal: bool = False
    repeated: bool = False
    """This very command was accepted before, and may have been carried out in part."""
