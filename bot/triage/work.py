"""The kinds of work. The App's queue stores them, so every later release must be able to read them.

They hold ids and parsed commands, never a payload or log text. A new field needs a default.
"""

from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, Field

COME_BACK_SECONDS = (2, 20, 300)
"""What GitHub cannot give yet is asked for again after these. The rest is reported meanwhile."""

W = TypeVar("W", bound="Work")


class Work(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    kind: ClassVar[str]

    delay: float = Field(default=0, exclude=True)
    """Seconds until it is due."""
    gathered: bool = Field(default=False, exclude=True)
    """More of the same is likely, so a queue may wait some seconds and do it once for all."""
    once: bool = Field(default=False, exclude=True)
    """Many may ask for this at once, so a queue may drop it if it has just taken the same."""
    tries: int = 0
    """How often it has come back for something that GitHub could not give yet."""

    @property
    def subject(self) -> str:
        """What it writes to. Writing to one subject is done one piece at a time."""
        raise NotImplementedError

    def but(self: W, **changes: object) -> W:
        return self.model_copy(update=changes)

    def later(self, times: int = len(COME_BACK_SECONDS)) -> list["Work"]:
        """Itself after a while, unless it has come back that many times."""
        if self.tries >= times:
            return []
        return [self.but(tries=self.tries + 1, delay=COME_BACK_SECONDS[self.tries])]


class PullWork(Work):
    pull: int

    @property
    def subject(self) -> str:
        return f"pull/{self.pull}"


class CommitWork(Work):
    sha: str

    @property
    def subject(self) -> str:
        return f"commit/{self.sha}"


class Analyse(Work):
    """Read the failed jobs of an attempt that have not been read, and keep each as it ends."""

    kind = "analyse"

    run: int
    attempt: int
    passed: bool = False
    """So the event said. There is then no log to scan, and no need to queue behind scans."""
    early: bool = False
    """The attempt is taken to be running, and the jobs that have failed so far are wanted."""
    job: int | None = None
    """The job whose failure was announced."""
    again: bool = False
    """Download the logs even if they have been read before."""
    asked_at: float = 0
    """With `again`: a log that was read after this time is not read once more."""
    pull: int | None = None
    """A pull request that the run is known to belong to."""
    workflow: str = ""
    """The workflow's name, where the event showed that the run goes by another."""

    @property
    def subject(self) -> str:
        return f"run/{self.run}"


class PublishComment(PullWork):
    kind = "comment"


class SpreadForget(PullWork):
    """Find the other pull requests that may show what this one has forgotten."""

    kind = "spread-forget"

    commits: tuple[str, ...]


class Forget(PullWork):
    """A writer said `forget` on another pull request that has this one's commit."""

    kind = "forget"


class PublishCheck(CommitWork):
    kind = "check"


class CompleteSuite(CommitWork):
    """GitHub has queued a check suite for the App, and only a new check run completes it."""

    kind = "suite"

    automatic: bool = False
    """It did so for a push, and will for every push until it is told not to."""


class BlankChecks(CommitWork):
    """Take forgotten findings out of a commit's check runs."""

    kind = "blank"


class Recheck(CommitWork):
    """Somebody pressed the check run's button, or had GitHub run the check again."""

    kind = "recheck"

    login: str


class Obey(PullWork):
    """Carry out a slash command."""

    kind = "command"

    comment: int
    login: str
    by_author: bool
    given_at: float
    name: str
    text: str = ""
    unknown: bool = False
