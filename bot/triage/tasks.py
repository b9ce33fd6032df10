"""The kinds of task. Events make them, `perform` does them, and the App's queue stores them.

A task holds ids and parsed commands, never a payload or log text. Every later release must be able
to read a stored one, so a new field needs a default, and any other change needs a migration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field


@dataclass(frozen=True, slots=True, kw_only=True)
class Origin:
    """The webhook delivery that led to a task. It is empty outside the App."""

    installation: int = 0
    repository_id: int = 0
    repository: str = ""
    """`owner/name`."""
    run: int | None = None
    delivery: str | None = None
    received_at: float | None = None
    """When the delivery arrived, in seconds since the epoch."""


class Task(BaseModel):
    """A task may be done more than once, so it must be safe to repeat."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    kind: ClassVar[str]
    """The name under which it is stored, logged and counted."""
    reads_logs: ClassVar[bool] = False
    """Such tasks are slow, so the App gives them workers of their own."""
    writes: ClassVar[bool] = True
    """It writes to its subject on GitHub, so no other task may do so at the same time."""
    publishes: ClassVar[bool] = False
    """It writes only the present state, so doing it again mends what another writer spoiled."""

    tries: int = 0
    """How often it has asked again for something that GitHub could not give yet."""

    # The remaining fields tell a queue how to run the task. They are not its arguments.
    origin: Origin = Field(default=Origin(), exclude=True)
    failures: int = Field(default=0, exclude=True)
    """How many attempts have ended in an error."""
    delay: float = Field(default=0, exclude=True)
    """Seconds until it is due."""
    batched: bool = Field(default=False, exclude=True)
    """Equal tasks are likely to follow, so a queue may wait some seconds and do only one."""
    deduplicated: bool = Field(default=False, exclude=True)
    """Many may ask for it at once, so a queue may drop it if it has just taken an equal task."""
    skips_queue: bool = Field(default=False, exclude=True)
    """The worker that made this task tries it at once, and queues it only if that fails."""

    @property
    def subject(self) -> str:
        """What the task is about, such as `pull/12`."""
        raise NotImplementedError

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def again_after(self, delays: Sequence[float]) -> list["Task"]:
        """Return this task with the next of the delays, or nothing if they are used up."""
        if self.tries >= len(delays):
            return []
        return [self.but(tries=self.tries + 1, delay=delays[self.tries])]


class AttemptTask(Task):
    """Analyse one attempt of a workflow run."""

    reads_logs = True
    writes = False

    run: int
    attempt: int

    @property
    def subject(self) -> str:
        return f"run/{self.run}"


class PullTask(Task):
    pull: int

    @property
    def subject(self) -> str:
        return f"pull/{self.pull}"


class CommitTask(Task):
    sha: str

    @property
    def subject(self) -> str:
        return f"commit/{self.sha}"


class AnalyseRun(AttemptTask):
    """A run has ended: read those of its failed jobs that have not been read."""

    kind = "analyse"

    workflow: str = ""
    """The workflow's name, where the event showed that the run goes by another."""


class RecordPass(AnalyseRun):
    """A run has passed or was skipped. It has no log to read, so it waits behind none."""

    kind = "record-pass"
    reads_logs = False


class AnalyseJob(AttemptTask):
    """A job has failed while its run goes on: read the jobs that have failed so far."""

    kind = "analyse-job"

    job: int


class AnalyseMissedRun(AttemptTask):
    """A report lacks a failed run, for example because its event was lost."""

    kind = "analyse-missed"

    pull: int | None = None
    """The pull request through which the run was found."""


class AnalyseAgain(AttemptTask):
    """A person has asked for the logs to be read again."""

    kind = "analyse-again"

    asked_at: float
    """A log that was read after this time is not read once more."""
    pull: int | None = None
    """The pull request on which they asked."""


class RetryRun(Task):
    """A report has found only transient causes in a run that has ended: run it again."""

    kind = "retry"

    run: int
    attempt: int

    @property
    def subject(self) -> str:
        """A repository's retries take turns, so that two cannot both be the last within a limit."""
        return "retries"


class PublishComment(PullTask):
    kind = "comment"
    publishes = True


class PublishCheck(CommitTask):
    kind = "check"
    publishes = True


class CompleteSuite(CommitTask):
    """GitHub has queued a check suite for the App, and only a new check run completes it."""

    kind = "suite"

    automatic: bool = False
    """GitHub did so for a push, and will for every push until it is told not to."""


class Recheck(CommitTask):
    """Somebody pressed the check run's button, or had GitHub run the check again."""

    kind = "recheck"
    writes = False

    login: str


class RunCommand(PullTask):
    """Carry out a slash command."""

    kind = "command"

    comment: int
    login: str
    by_author: bool
    given_at: float
    name: str
    text: str = ""
    unknown: bool = False


class SpreadForget(PullTask):
    """Find the other pull requests that may show the findings that this one has forgotten."""

    kind = "spread-forget"

    commits: tuple[str, ...]


class Forget(PullTask):
    """A writer said `forget` on another pull request that has this one's commit."""

    kind = "forget"


class BlankChecks(CommitTask):
    """Take forgotten findings out of a commit's check runs."""

    kind = "blank"
