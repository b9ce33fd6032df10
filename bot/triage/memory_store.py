"""A `Store` that lasts as long as the process. The protocol says what each method does."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.triage.flakes import JobResult, job_results_of
from bot.triage.records import (
    PULL_TARGET,
    Admission,
    JobRecord,
    Link,
    PullRecord,
    RetryRecord,
    RunRecord,
)
from bot.triage.store import ReportsAffected


class MemoryStore:
    """A store that begins empty, so it limits no commands and takes any report to be outdated."""

    def __init__(self) -> None:
        self.runs: dict[tuple[int, int], RunRecord] = {}
        """The attempts, by run id and attempt number."""
        self.pulls: dict[int, PullRecord] = {}
        self.retry_records: dict[int, RetryRecord] = {}
        self._links: dict[tuple[int, int], Link] = {}

    async def save_run(self, run: RunRecord) -> None:
        stored = self.runs.get((run.id, run.attempt))
        if stored is None:
            self._put(run)
        elif run.outcome == "pending":
            if stored.outcome == "pending":
                self._put(run.with_jobs(job for job in stored.jobs if job.read_at))
        elif stored.outcome != "forgotten":
            self._put(run)

    async def save_job(self, run: RunRecord, job: JobRecord) -> None:
        stored = self.runs.get((run.id, run.attempt), run)
        if stored.outcome in ("pending", "failed", job.outcome):
            self._put(stored.with_jobs([job]))

    async def save_links(self, links: Sequence[Link]) -> None:
        for link in links:
            first_seen = self._links.get((link.run_id, link.pull), link)
            self._links[link.run_id, link.pull] = replace(first_seen, base_ref=link.base_ref)

    async def job(self, run: RunRecord, job_id: int) -> JobRecord | None:
        jobs = self.runs.get((run.id, run.attempt), run).jobs
        return next((job for job in jobs if job.id == job_id), None)

    async def attempts(self, run_id: int) -> list[RunRecord]:
        return [run for run in self._all() if run.id == run_id]

    async def runs_at(self, sha: str) -> list[RunRecord]:
        return [
            run
            for run in self._all()
            if run.sha == sha or any(link.head_sha == sha for link in run.links)
        ]

    async def branch_history(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        trusted = (
            run for run in self._newest_first(workflow_id) if run.trusted and run.branch == branch
        )
        return [run for run in trusted if run.outcome not in ("silent", "pending")][:limit]

    async def failures_against(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        failed = (run for run in self._newest_first(workflow_id) if run.failed_jobs)
        return [run for run in failed if branch in {link.base_ref for link in run.links}][:limit]

    async def job_results(self, fingerprints: Collection[str], since: float) -> list[JobResult]:
        wanted = frozenset(fingerprints)
        recent = (run for run in self.runs.values() if run.started_at >= since)
        return [
            result._replace(fingerprints=result.fingerprints & wanted)
            for result in job_results_of(recent)
            if result.passed or result.fingerprints & wanted
        ]

    async def reports_affected_by(self, run: RunRecord) -> ReportsAffected:
        return ReportsAffected(comment=True, check_run=True)

    async def retries(self, run_ids: Collection[int]) -> dict[int, RetryRecord]:
        return {
            run_id: self.retry_records[run_id] for run_id in self.retry_records.keys() & run_ids
        }

    async def retries_since(self, since: float) -> list[RetryRecord]:
        recent = (retry for retry in self.retry_records.values() if retry.at >= since)
        return [retry for retry in recent if retry.may_have_started]

    async def save_retry(self, retry: RetryRecord, *, replacing: RetryRecord | None) -> bool:
        if self.retry_records.get(retry.run_id, replacing) != replacing:
            return False
        self.retry_records[retry.run_id] = retry
        return True

    async def pull(self, number: int) -> PullRecord:
        return self.pulls.get(number, PullRecord())

    async def save_comment(
        self,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        stored = await self.pull(number)
        self.pulls[number] = replace(stored, commented=True, red_sha=red_sha, told=frozenset(told))

    async def reset_reported(self, number: int) -> None:
        self.pulls[number] = replace(await self.pull(number), told=frozenset())

    async def set_muted(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """Mute or unmute. Comment ids are ignored, so call this in the order of the comments."""
        stored = await self.pull(number)
        if writer or not stored.chosen_by_writer:
            self.pulls[number] = replace(stored, muted=muted, chosen_by_writer=writer)

    async def admit_command(self, number: int, comment_id: int, *, costly: bool) -> Admission:
        return Admission()

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        linked = [run for run in self._all() if number in {link.pull for link in run.links}]
        for run in (*linked, *live):
            if run.outcome != "passed":
                self.mark_forgotten(run)
        return sorted({run.sha for run in (*linked, *live) if run.event != PULL_TARGET})

    def mark_forgotten(self, run: RunRecord) -> None:
        self._put(replace(run, outcome="forgotten", jobs=(), diagnosis=None))

    async def allow_again(self, run_ids: Collection[int]) -> None:
        for run in self._all():
            if run.id in run_ids and run.outcome == "forgotten":
                del self.runs[run.id, run.attempt]

    def _put(self, run: RunRecord) -> None:
        self.runs[run.id, run.attempt] = run

    def _all(self) -> list[RunRecord]:
        """Return every attempt with its links, sorted by run id and attempt number."""
        links = [link for _, link in sorted(self._links.items())]
        return [
            replace(run, links=tuple(link for link in links if link.run_id == run.id))
            for _, run in sorted(self.runs.items())
        ]

    def _newest_first(self, workflow_id: int) -> list[RunRecord]:
        runs = (run for run in self._all() if run.workflow_id == workflow_id)
        return sorted(runs, key=lambda run: run.order, reverse=True)
