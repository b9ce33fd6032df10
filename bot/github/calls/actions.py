"""Runs, jobs and logs."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat
from typing import TypeVar

from bot.github.calls.base import Calls
from bot.github.downloads import Download, download
from bot.github.errors import NotFound, Unavailable
from bot.github.models import (
    ApiModel,
    WorkflowJob,
    WorkflowRun,
)
from bot.github.session import PAGE_SIZE

T = TypeVar("T")

MOST_RUNS = 1_000
"""A filtered listing of runs ends here."""
SMALL_PAGE_OF_JOBS = 30
"""For a large run, a page of 100 can answer 502 every time (MeltanoLabs/tap-github#461)."""


class ActionCalls(Calls):
    async def run(self, run_id: int, attempt: int | None = None) -> WorkflowRun:
        """That attempt, or the latest."""
        route = "/actions/runs/{run_id}"
        if attempt:
            with suppress(NotFound):
                request = self._get(route + "/attempts/{attempt}", run_id=run_id, attempt=attempt)
                return await self._session.one(WorkflowRun, request)
        latest = await self._session.one(WorkflowRun, self._get(route, run_id=run_id))
        if attempt and attempt != latest.attempt:
            raise NotFound(f"run {run_id} has no attempt {attempt}", 404)
        return latest

    async def runs_at(
        self,
        head_sha: str,
        *,
        event: str | None = None,
        status: str | None = None,
        limit: int | None = None,
    ) -> list[WorkflowRun]:
        """The latest attempt of every run on a commit, finished or not, newest first."""
        query = {"head_sha": head_sha, "event": event, "status": status}
        request = self._get("/actions/runs", query)
        found = await self._session.many(
            WorkflowRun, request, "workflow_runs", limit=limit or MOST_RUNS
        )
        return _newest_first(run for run in found if run.head_sha == head_sha)

    async def branch_runs(self, branch: str, limit: int = PAGE_SIZE) -> list[WorkflowRun]:
        """Of every workflow, newest first. `branch` matches forks' branches too."""
        request = self._get("/actions/runs", {"branch": branch})
        found = await self._session.many(WorkflowRun, request, "workflow_runs", limit=limit)
        return _newest_first(run for run in found if run.head_branch == branch)

    async def queue_runs(self) -> list[WorkflowRun]:
        """The latest hundred in the merge queue."""
        request = self._get("/actions/runs", {"event": "merge_group"})
        return await self._session.many(WorkflowRun, request, "workflow_runs", limit=PAGE_SIZE)

    async def workflow_runs(
        self,
        workflow_id: int,
        *,
        branch: str | None = None,
        event: str | None = None,
        status: str | None = None,
        head_sha: str | None = None,
        limit: int = 20,
    ) -> list[WorkflowRun]:
        """Newest first. `status` may be a conclusion. `branch` matches forks' branches too."""
        filters = {"branch": branch, "event": event, "status": status, "head_sha": head_sha}
        query = {**filters, "per_page": min(limit, PAGE_SIZE)}
        request = self._get("/actions/workflows/{id}/runs", query, id=workflow_id)
        return _newest_first(
            await self._session.many(WorkflowRun, request, "workflow_runs", limit=limit)
        )

    async def jobs(
        self, run_id: int, attempt: int, *, limit: int | None = None
    ) -> list[WorkflowJob]:
        """The attempt's jobs, with those that a partial re-run carried over."""
        route = "/actions/runs/{run_id}/attempts/{attempt}/jobs"
        request = self._get(route, run_id=run_id, attempt=attempt)
        sizes = chain([PAGE_SIZE], repeat(SMALL_PAGE_OF_JOBS))

        async def listing() -> list[WorkflowJob]:
            paged = replace(request, query={"per_page": next(sizes)}, once=True)
            return await self._session.many(WorkflowJob, paged, "jobs", limit=limit)

        jobs: list[WorkflowJob] = await self._session.retrying(Unavailable)(listing)
        return jobs

    async def job(self, job_id: int) -> WorkflowJob:
        return await self._session.one(WorkflowJob, self._get("/actions/jobs/{id}", id=job_id))

    async def job_log(
        self, job_id: int, read: Callable[[Download], Awaitable[T]], *, retry_missing: bool = False
    ) -> T:
        """What `read` makes of the log. If the download is cut, it is called anew.

        Raises NotFound or Gone when there is no log; `retry_missing` asks a few times first, for
        a job that has only just ended.
        """
        request = self._get("/actions/jobs/{id}/logs", id=job_id)
        return await download(
            self._session, request, read, label="downloading the log", retry_missing=retry_missing
        )

    async def workflow_name(self, workflow_id: int) -> str:
        request = self._get("/actions/workflows/{id}", id=workflow_id)
        return (await self._session.one(_Workflow, request)).name

    async def rerun_failed_jobs(self, run_id: int) -> None:
        """Sent once. Forbidden without `actions: write`, or if the run is going or too old."""
        route = "/actions/runs/{run_id}/rerun-failed-jobs"
        await self._session.send(self._write("POST", route, {}, once=True, run_id=run_id))


def _newest_first(runs: Iterable[WorkflowRun]) -> list[WorkflowRun]:
    """A filtered listing can be out of order (dawidd6/action-download-artifact#147)."""
    return sorted(runs, key=lambda r: (r.created_at.timestamp() if r.created_at else 0, r.id))[::-1]


class _Workflow(ApiModel):
    name: str
