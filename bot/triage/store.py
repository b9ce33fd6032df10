"""What is stored about one repository: its runs and retries, and its pull requests' comments.

`bot.server.store` stores that in the database, and `MemoryStore` for the life of a process.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from bot.triage.flakes import JobResult
from bot.triage.records import Admission, JobRecord, Link, PullRecord, RetryRecord, RunRecord


class ReportsAffected(NamedTuple):
    """Which reports a run that did not fail may have made out of date."""

    comment: bool
    check_run: bool


class Store(Protocol):
    """Attempts come with their jobs and links, oldest first unless a method says otherwise."""

    async def save_run(self, run: RunRecord) -> None:
        """Replace what is stored of an attempt, unless it has been forgotten.

        A `pending` attempt replaces neither a finished one nor a job that has been read.
        """

    async def save_job(self, run: RunRecord, job: JobRecord) -> None:
        """Store a job that has just been read. If its attempt is unknown, store `run` too.

        A failed job is dropped if its attempt has meanwhile ended without failing.
        """

    async def save_links(self, links: Sequence[Link], /) -> None:
        """Store links. A known link keeps its commits, since those were seen closest to the run."""

    async def job(self, run: RunRecord, job_id: int) -> JobRecord | None: ...

    async def attempts(self, run_id: int) -> list[RunRecord]: ...

    async def runs_at(self, sha: str) -> list[RunRecord]:
        """Return the attempts on a commit, and those on other commits that a link ties to it."""

    async def branch_history(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        """Return a workflow's trusted attempts on a branch that have a result, newest first."""

    async def failures_against(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        """Return a workflow's failed attempts for pull requests into a branch, newest first."""

    async def job_results(self, fingerprints: Collection[str], since: float) -> list[JobResult]:
        """Return the input of `find_flakes` for these causes, in attempts begun since then.

        A store may leave out failures and passes that share no commit and job name.
        """

    async def reports_affected_by(self, run: RunRecord) -> ReportsAffected: ...

    async def retries(self, run_ids: Collection[int]) -> dict[int, RetryRecord]:
        """Return the records that these runs have, by run id."""

    async def retries_since(self, since: float) -> list[RetryRecord]:
        """Return the retries that count against the limits: those that may have started."""

    async def save_retry(self, retry: RetryRecord, *, replacing: RetryRecord | None) -> bool:
        """Store a record and return True, unless the run has another one than `replacing`."""

    async def pull(self, number: int) -> PullRecord: ...

    async def save_comment(
        self,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        """Note what the pull request's comment now says."""

    async def reset_reported(self, number: int) -> None:
        """Count every failure as new, so that a deleted comment is posted again."""

    async def set_muted(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """Mute or unmute. The later comment wins, and a writer's outranks the author's."""

    async def admit_command(self, number: int, comment_id: int, *, costly: bool) -> Admission:
        """Count a command against the pull request's rate limit. A comment counts only once."""

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        """Delete the findings of the pull request's runs, and return the commits that show them.

        Each attempt stays behind, marked, so that no late event has it analysed again. `live`
        names attempts that may not be stored yet.
        """

    async def allow_again(self, run_ids: Collection[int]) -> None:
        """Let forgotten runs be analysed again."""
