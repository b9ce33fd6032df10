"""What the App, the Action and the command line each do in their own way during a task."""

from collections.abc import Sequence
from typing import Protocol

from bot.github import CheckRun, Comment, GitHubError
from bot.triage.records import JobRecord, RunRecord
from bot.triage.state.report import LoadedReport
from bot.triage.tasks import Task


class Writer(Protocol):
    """The account that writes the comments and check runs."""

    @property
    def app_id(self) -> int | None:
        """The owner of its check runs. With None, they are known by their name alone."""

    @property
    def is_workflow(self) -> bool:
        """Whether it is the Action, which hears of no button, and not of every run that ends."""

    async def wrote(self, comment: Comment) -> bool:
        """Tell whether a comment is its own. Anyone can paste our marker into a comment."""

    def made(self, check: CheckRun) -> bool:
        """Tell whether a check run is its own. A job can have the same name as ours."""


class NoWriter:
    """The writer of a caller that only reads."""

    app_id = None
    is_workflow = False

    async def wrote(self, comment: Comment) -> bool:
        return False

    def made(self, check: CheckRun) -> bool:
        return True


class Listener:
    """Receives the progress of tasks. Override what is of interest."""

    def reading(self, run: RunRecord) -> None:
        """Logs of this run are about to be downloaded."""

    def diagnosed(self, job: JobRecord) -> None: ...

    def went_without(self, what: str, error: GitHubError) -> None:
        """GitHub did not give something that only adds to the report."""

    def commented(self) -> None: ...

    async def publish_early(self, tasks: Sequence[Task]) -> None:
        """A slow analysis has results that can be published. It returns these tasks at its end."""


class Postscripts:
    """Hidden text at the end of a report, which a writer with no database reads on its next run.

    The App needs none. `posted` is the text that is about to be replaced, or empty. A method
    returns None if the posted report knows more than the new one, and must be left alone.
    """

    async def for_comment(self, posted: str, report: LoadedReport) -> str | None:
        return ""

    async def for_check(self, posted: str, report: LoadedReport, room: int) -> str | None:
        """Return at most `room` bytes for the end of the check run's summary."""
        return ""

    async def for_blank_check(self, sha: str) -> str:
        return ""
