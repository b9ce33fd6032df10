"""Findings and pull requests for the life of one process. `kept` says what each method does."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bot.triage.records import (
    PULL_TARGET,
    Admission,
    Flake,
    JobRecord,
    Link,
    PullRecord,
    RunRecord,
)


class InMemory:
    """It has no past: it knows of no flakiness, limits no commands, and any report may be stale."""

    def __init__(self) -> None:
        self.runs: dict[tuple[int, int], RunRecord] = {}
        """By run and attempt."""
        self.pulls: dict[int, PullRecord] = {}
        self._links: dict[tuple[int, int], Link] = {}

    async def save(self, run: RunRecord) -> None:
        known = self.runs.get((run.id, run.attempt))
        if known and run.outcome == "pending":
            if known.outcome == "pending":
                self._put(run.with_jobs(job for job in known.jobs if job.read_at))
        elif not known or known.outcome != "forgotten":
            self._put(run)

    async def save_job(self, run: RunRecord, job: JobRecord) -> None:
        known = self.runs.get((run.id, run.attempt), run)
        if known.outcome in ("pending", "failed", job.outcome):
            self._put(known.with_jobs([job]))

    async def link(self, links: Sequence[Link]) -> None:
        for link in links:
            self._links.setdefault((link.run_id, link.pull), link)

    async def job(self, run: RunRecord, job_id: int) -> JobRecord | None:
        jobs = self.runs.get((run.id, run.attempt), run).jobs
        return next((job for job in jobs if job.id == job_id), None)

    async def attempts(self, run_id: int) -> list[RunRecord]:
        return [run for run in self._all() if run.id == run_id]

    async def at(self, sha: str) -> list[RunRecord]:
        return [run for run in self._all() if sha in (run.sha, *(k.head_sha for k in run.links))]

    async def history(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        own = (run for run in self._newest(workflow_id) if run.trusted and run.branch == branch)
        return [run for run in own if run.outcome not in ("silent", "pending")][:limit]

    async def failures_against(self, branch: str, workflow_id: int, limit: int) -> list[RunRecord]:
        failed = (run for run in self._newest(workflow_id) if run.failed_jobs)
        return [run for run in failed if branch in {link.base_ref for link in run.links}][:limit]

    async def flakes(self, among: Collection[str], since: float) -> list[Flake]:
        return []

    async def reports_near(self, run: RunRecord) -> tuple[bool, bool]:
        return True, True

    async def get(self, number: int) -> PullRecord:
        return self.pulls.get(number, PullRecord())

    async def commented(
        self,
        number: int,
        *,
        head_repository_id: int | None,
        branch: str,
        red_sha: str | None,
        told: Collection[str],
    ) -> None:
        known = await self.get(number)
        self.pulls[number] = replace(known, commented=True, red_sha=red_sha, told=frozenset(told))

    async def tell_again(self, number: int) -> None:
        self.pulls[number] = replace(await self.get(number), told=frozenset())

    async def choose(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """Call it in the comments' order."""
        known = await self.get(number)
        if writer or not known.chosen_by_writer:
            self.pulls[number] = replace(known, muted=muted, chosen_by_writer=writer)

    async def admit(self, number: int, comment_id: int, *, costly: bool) -> Admission:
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
        links = [link for _, link in sorted(self._links.items())]
        return [
            replace(run, links=tuple(link for link in links if link.run_id == run.id))
            for _, run in sorted(self.runs.items())
        ]

    def _newest(self, workflow_id: int) -> list[RunRecord]:
        runs = (run for run in self._all() if run.workflow_id == workflow_id)
        return sorted(runs, key=lambda run: run.order, reverse=True)
