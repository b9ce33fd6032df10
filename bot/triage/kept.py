"""Where one repository's findings, and what its pull requests were told, are kept.

`bot.server.store` keeps them in the database, and `memory.InMemory` for the life of a process.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from bot.triage.records import Admission, Flake, JobRecord, Link, PullRecord, RunRecord


class Findings(Protocol):
    """Runs come with their jobs and links, oldest first unless it says otherwise."""

    async def save(self, run: RunRecord) -> None:
        """Keep an attempt in place of what was known of it, unless it has been forgotten.

        A `pending` one replaces neither a finished attempt nor a job that has been read.
        """

    async def save_job(self, run: RunRecord, job: JobRecord) -> None:
        """Keep a job that has just been read. If its attempt is unknown, it is kept as `run`.

        An attempt that has ended otherwise meanwhile takes no failed job.
        """

    async def link(self, links: Sequence[Link], /) -> None:
        """A link keeps the commits that it was first seen with: they are closest to the run."""

    async def job(self, run: RunRecord, job_id: int) -> JobRecord | None: ...

    async def attempts(self, run_id: int) -> list[RunRecord]: ...

    async def at(self, sha: str) -> list[RunRecord]:
        """The attempts on a commit, and those on others that a link ties to it."""

    async def history(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        """The workflow's attempts that speak for a branch and have a result, newest first."""

    async def failures_against(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        """The workflow's failed attempts for pull requests into a branch, newest first."""

    async def flakes(self, among: Collection[str], since: float) -> list[Flake]:
        """The times that one of these causes failed a job which then passed, oldest first."""

    async def reports_near(self, run: RunRecord) -> tuple[bool, bool]:
        """Whether a run that did not fail may outdate a comment, and its commit's check run."""


class PullMemory(Protocol):
    async def get(self, number: int) -> PullRecord: ...

    async def commented(
        self,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        """Note what the pull request's comment now says."""

    async def tell_again(self, number: int) -> None:
        """Count every failure as news, so that a deleted comment is made anew."""

    async def choose(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """Mute or unmute. The later comment wins, and a writer's outranks the author's."""

    async def admit(self, number: int, comment_id: int, *, costly: bool) -> Admission:
        """Count a command against the pull request's rate limit. It counts once, however often."""

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        """Delete the findings of the pull request's runs, and return the commits that show them.

        Each attempt stays behind, marked, so that no late event has it analysed again. `live`
        names attempts that may not be kept yet.
        """

    async def allow_again(self, run_ids: Collection[int]) -> None:
        """Let forgotten runs be analysed anew."""
