"""What is stored about runs and pull requests, as plain values that need no database."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from bot.diagnosis import FINGERPRINT_VERSION, Diagnosis, Finding
from bot.report.state import RetryObstacle, UnreadReason, can_have_evidence

RunOutcome = Literal["pending", "passed", "failed", "silent", "forgotten"]
"""A run is `pending` while it runs or is being read.

It is `silent` if it was skipped, superseded or cancelled by a person.
"""
JobOutcome = Literal["passed", "failed", "cancelled", "unanalysed", "ignored", "pending"]
"""Jobs that failed but were not read are `unanalysed` past the limit, and `ignored` by config.

A job is `pending` when GitHub listed it without a result.
"""
RetryState = Literal["asked", "started"] | RetryObstacle
"""A retry is `asked` from before a request is sent until its result is known."""
PULL_TARGET = "pull_request_target"
"""A run for this event may carry the base's commit in place of its pull request's."""
MERGE_QUEUE = "merge_group"


@dataclass(frozen=True, slots=True, kw_only=True)
class JobRecord:
    """One job of an attempt. Times are seconds since the epoch."""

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
    """Why the log gave no diagnosis. After `download`, it is worth asking GitHub again."""
    read_at: float = 0

    @property
    def is_gate(self) -> bool:
        """Whether the job failed only because other jobs did."""
        return self.diagnosis is not None and self.diagnosis.gate

    @property
    def comparable_findings(self) -> list[Finding]:
        """The findings that are specific enough to be looked for in other runs."""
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
    """It is this repository's own push or schedule, not a fork's, so it speaks for `branch`."""
    url: str = ""
    created_at: float = 0
    started_at: float = 0
    ended_at: float = 0
    outcome: RunOutcome
    jobs: tuple[JobRecord, ...] = ()
    diagnosis: Diagnosis | None = None
    """The diagnosis of a run that failed with no job to blame."""
    fingerprint_version: int = FINGERPRINT_VERSION
    """If this is an earlier version, the logs are read again before their findings are compared."""
    withheld: bool = False
    """The repository's redact patterns could not be read, so the findings hold no log text."""
    shared: bool = False
    """Its branch was open against several bases, each of which gets runs of its own."""
    links: tuple["Link", ...] = field(default=(), compare=False)

    @property
    def order(self) -> tuple[float, int, int]:
        """A key that sorts attempts by when their runs were created, oldest first."""
        return self.created_at, self.id, self.attempt

    @property
    def is_red(self) -> bool:
        """Whether the attempt failed, or is pending and has a failed job that has been read."""
        if self.outcome == "pending":
            return any(job.unread != "waiting" and not job.is_gate for job in self.failed_jobs)
        return self.outcome == "failed"

    def with_jobs(self, jobs: Iterable[JobRecord]) -> "RunRecord":
        """Return a copy with these jobs added. Each replaces any job that has its id."""
        merged = {job.id: job for job in (*self.jobs, *jobs)}
        return replace(self, jobs=tuple(job for _, job in sorted(merged.items())))

    @property
    def failed_jobs(self) -> tuple[JobRecord, ...]:
        return tuple(job for job in self.jobs if job.outcome == "failed")

    @property
    def jobless_key(self) -> int:
        """The key that stands for a job's id where the run failed with no job. No job has it."""
        return -self.id

    @property
    def diagnoses(self) -> dict[int, Diagnosis]:
        """The diagnoses by the failed job's id, and the run's own under `jobless_key`."""
        diagnoses = {job.id: job.diagnosis for job in self.failed_jobs if job.diagnosis}
        if self.diagnosis:
            diagnoses[self.jobless_key] = self.diagnosis
        return diagnoses


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """The tie between a run and a pull request that it belongs to."""

    run_id: int
    pull: int
    head_sha: str
    """The pull request's commit that was tested. In the merge queue, the run's own is another."""
    base_ref: str = ""
    base_sha: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PullRecord:
    """What is stored about a pull request's comment."""

    commented: bool = False
    """The pull request has been given a comment, which may have been deleted since."""
    muted: bool = False
    chosen_by_writer: bool = False
    """Whether it was a writer who last muted or unmuted."""
    red_sha: str | None = None
    """The commit whose failures the comment last showed, until a later one has passed."""
    told: frozenset[str] = frozenset()
    """The failures that have been reported: `run.attempt/cause`, or `run.attempt` for all."""


@dataclass(frozen=True, slots=True, kw_only=True)
class RetryRecord:
    """What whyred has done about a run whose causes are all transient."""

    run_id: int
    attempt: int
    """The attempt that failed."""
    head_repository_id: int | None
    branch: str
    state: RetryState
    at: float
    requests: int = 0
    """While it is `asked`, how often GitHub has been asked."""
    job: str = ""
    """For `deploys`, the job that may do so."""

    @classmethod
    def of(cls, run: RunRecord, state: RetryState, at: float) -> Self:
        return cls(
            run_id=run.id,
            attempt=run.attempt,
            head_repository_id=run.head_repository_id,
            branch=run.branch,
            state=state,
            at=at,
        )

    @property
    def may_have_started(self) -> bool:
        return self.state in ("asked", "started")


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission:
    """The rate limit's answer to a command."""

    wait: int = 0
    """Seconds until such a command would be accepted; 0 when this one is."""
    first_refusal: bool = False
    """The command before this one was accepted, so this refusal gets a reply."""
    repeated: bool = False
    """This very command was accepted before, and may have been carried out in part."""
