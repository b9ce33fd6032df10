"""The kinds of work, and their stored form, which every later release must be able to read.

They hold ids and parsed commands, never a payload or log text. A new field needs a default.
"""

from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from bot.work.queue import Task

COME_BACK_SECONDS = (2, 20, 300)
"""What GitHub cannot give yet is asked for again after these. The rest is reported meanwhile."""


class Target(BaseModel):
    """A repository, and the installation through which it is reached."""

    model_config = ConfigDict(frozen=True)

    installation: int
    id: int
    name: str


class Work(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    kind: ClassVar[str]


class RepositoryWork(Work):
    @property
    def heavy(self) -> bool:
        return False

    @property
    def subject(self) -> str:
        """What it writes to. Work on one subject is done one piece at a time."""
        raise NotImplementedError

    def task(self, target: Target, *, delay: float = 0) -> Task:
        return Task(
            kind=self.kind,
            args={"repository_id": target.id, **self.model_dump(exclude_defaults=True)},
            key=f"{target.id}/{self.subject}",
            heavy=self.heavy,
            delay=delay,
            installation=target.installation,
            repository=target.name,
            run=self.run if isinstance(self, Analyse) else None,
        )


class PatientWork(RepositoryWork):
    tries: int = 0
    """How often this has come back for something that GitHub could not give yet."""

    def once_more(self) -> Self:
        return self.model_copy(update={"tries": self.tries + 1})

    def later(self, target: Target, times: int = len(COME_BACK_SECONDS)) -> list[Task]:
        """Itself after a while, unless it has come back that many times."""
        if self.tries >= times:
            return []
        return [self.once_more().task(target, delay=COME_BACK_SECONDS[self.tries])]


class PullWork(RepositoryWork):
    pull: int

    @property
    def subject(self) -> str:
        return f"pull/{self.pull}"


class CommitWork(RepositoryWork):
    sha: str

    @property
    def subject(self) -> str:
        return f"commit/{self.sha}"


class Analyse(PatientWork):
    """Store what is to be known of a finished attempt."""

    kind = "analyse"

    run: int
    attempt: int
    passed: bool = False
    """So the webhook said. There is then no log to scan, and no need to queue behind scans."""
    again: bool = False
    """Download the logs even if they have been read before."""
    pull: int | None = None
    """A pull request that the run is known to belong to."""

    @property
    def heavy(self) -> bool:
        return not self.passed

    @property
    def subject(self) -> str:
        return f"run/{self.run}"

    def once_more(self) -> Self:
        return super().once_more().model_copy(update={"again": False})


class PublishComment(PullWork, PatientWork):
    kind = "comment"


class PublishCheck(CommitWork, PatientWork):
    kind = "check"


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


class InstallationWork(Work):
    def task(self, installation: int) -> Task:
        args = self.model_dump(exclude_defaults=True)
        key = f"installation/{installation}"
        return Task(kind=self.kind, args=args, key=key, installation=installation)


class Remove(InstallationWork):
    """Delete the data of some of an installation's repositories, or of all."""

    kind = "remove"

    repositories: list[int] | None = None
