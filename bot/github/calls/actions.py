"""Calls about workflows, runs, jobs, logs and artifacts."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain, repeat
from typing import TypeVar

from bot.github.calls.base import RepositoryCallsBase
from bot.github.downloads import Download, download
from bot.github.errors import NotFound, Unavailable
from bot.github.models import ApiModel, RunArtifact, Workflow, WorkflowJob, WorkflowRun
from bot.github.session import PAGE_SIZE

T = TypeVar("T")

MAX_FILTERED_RUNS = 1_000
"""GitHub ends a filtered listing of runs after this many."""
MAX_ARTIFACTS = 1_000
FALLBACK_JOBS_PAGE_SIZE = 30
"""For a large run, a page of 100 jobs can fail with 502 every time (MeltanoLabs/tap-github#461)."""


class ActionCalls(RepositoryCallsBase):
    async def workflows(self) -> list[Workflow]:
        request = self._get("/actions/workflows")
        return await self._session.fetch_list(Workflow, request, "workflows")

    async def workflow_name(self, workflow_id: int) -> str:
        request = self._get("/actions/workflows/{id}", id=workflow_id)
        return (await self._session.fetch(_NamedWorkflow, request)).name

    async def run(self, run_id: int, attempt: int | None = None) -> WorkflowRun:
        """Return the given attempt of a run, or its latest attempt if none is given."""
        route = "/actions/runs/{run_id}"
        if attempt:
            with suppress(NotFound):
                request = self._get(route + "/attempts/{attempt}", run_id=run_id, attempt=attempt)
                return await self._session.fetch(WorkflowRun, request)
        latest = await self._session.fetch(WorkflowRun, self._get(route, run_id=run_id))
        if attempt and attempt != latest.attempt:
            raise NotFound(f"run {run_id} has no attempt {attempt}", 404)
        return latest

    def all_runs(self) -> AsyncGenerator[WorkflowRun, None]:
        """Yield the latest attempt of every run, newest first, fetching pages as they are needed.

        There is no filter, because a filtered listing ends after 1,000 runs and can be stale.
        """
        return self._session.iterate(WorkflowRun, self._get("/actions/runs"), "workflow_runs")

    async def runs_at(
        self,
        head_sha: str,
        *,
        event: str | None = None,
        status: str | None = None,
        limit: int | None = None,
    ) -> list[WorkflowRun]:
        """Return the latest attempt of every run on a commit, finished or not, newest first."""
        query = {"head_sha": head_sha, "event": event, "status": status}
        request = self._get("/actions/runs", query)
        runs = await self._session.fetch_list(
            WorkflowRun, request, "workflow_runs", limit=limit or MAX_FILTERED_RUNS
        )
        return _newest_first(run for run in runs if run.head_sha == head_sha)

    async def branch_runs(self, branch: str, limit: int = PAGE_SIZE) -> list[WorkflowRun]:
        """Return the runs of all workflows on a branch, newest first.

        `branch` also matches a fork's branch of the same name.
        """
        request = self._get("/actions/runs", {"branch": branch})
        runs = await self._session.fetch_list(WorkflowRun, request, "workflow_runs", limit=limit)
        return _newest_first(run for run in runs if run.head_branch == branch)

    async def merge_queue_runs(self) -> list[WorkflowRun]:
        """Return the latest hundred runs of the merge queue."""
        request = self._get("/actions/runs", {"event": "merge_group"})
        return await self._session.fetch_list(
            WorkflowRun, request, "workflow_runs", limit=PAGE_SIZE
        )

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
        """Return the runs of one workflow, newest first.

        `status` may also be a conclusion. `branch` also matches a fork's branch of the same name.
        """
        filters = {"branch": branch, "event": event, "status": status, "head_sha": head_sha}
        query = {**filters, "per_page": min(limit, PAGE_SIZE)}
        request = self._get("/actions/workflows/{id}/runs", query, id=workflow_id)
        runs = await self._session.fetch_list(WorkflowRun, request, "workflow_runs", limit=limit)
        return _newest_first(runs)

    async def runs_before(
        self, time: datetime, workflow_id: int, branch: str, event: str | None = None
    ) -> list[WorkflowRun]:
        """Return one page of the workflow's runs that were created before `time`.

        `branch` also matches a fork's branch of the same name.
        """
        query = {"branch": branch, "event": event, "created": f"<{time:%Y-%m-%dT%H:%M:%SZ}"}
        request = self._get("/actions/workflows/{id}/runs", query, id=workflow_id)
        return await self._session.fetch_list(
            WorkflowRun, request, "workflow_runs", limit=PAGE_SIZE
        )

    async def jobs(
        self, run_id: int, attempt: int, *, limit: int | None = None
    ) -> list[WorkflowJob]:
        """Return the attempt's jobs, including those that a partial re-run carried over."""
        route = "/actions/runs/{run_id}/attempts/{attempt}/jobs"
        request = self._get(route, run_id=run_id, attempt=attempt)
        page_sizes = chain([PAGE_SIZE], repeat(FALLBACK_JOBS_PAGE_SIZE))

        # The whole listing is retried instead of one page, so that a retry can use smaller pages.
        async def list_jobs() -> list[WorkflowJob]:
            sized_request = replace(request, query={"per_page": next(page_sizes)}, once=True)
            return await self._session.fetch_list(WorkflowJob, sized_request, "jobs", limit=limit)

        return await self._session.with_retries((Unavailable,), list_jobs)

    async def job(self, job_id: int) -> WorkflowJob:
        return await self._session.fetch(WorkflowJob, self._get("/actions/jobs/{id}", id=job_id))

    async def job_log(
        self, job_id: int, read: Callable[[Download], Awaitable[T]], *, retry_missing: bool = False
    ) -> T:
        """Stream the job's log to `read`, and return the result of `read`.

        If the download is interrupted, `read` is called again with a new download. Raises NotFound
        or Gone when there is no log. With `retry_missing`, a missing log is first requested a few
        more times, which helps when the job has only just ended.
        """
        request = self._get("/actions/jobs/{id}/logs", id=job_id)
        return await download(
            self._session, request, read, label="downloading the log", retry_missing=retry_missing
        )

    async def artifacts(self, run_id: int) -> list[RunArtifact]:
        """Return what the jobs of all the run's attempts have uploaded, up to MAX_ARTIFACTS."""
        request = self._get("/actions/runs/{run_id}/artifacts", run_id=run_id)
        return await self._session.fetch_list(
            RunArtifact, request, "artifacts", limit=MAX_ARTIFACTS
        )

    async def artifact(self, artifact_id: int, read: Callable[[Download], Awaitable[T]]) -> T:
        """Stream an artifact to `read`, as `job_log` does. Raises Gone if it has expired.

        It is a zip, unless a single file was uploaded as it is.
        """
        request = self._get("/actions/artifacts/{id}/{format}", id=artifact_id, format="zip")
        return await download(self._session, request, read, label="downloading the artifact")

    async def rerun_failed_jobs(self, run_id: int) -> None:
        """Start the run's failed jobs, and those that need them. The request is sent only once.

        Raises Forbidden without `actions: write`, or if the run is in progress or too old.
        """
        route = "/actions/runs/{run_id}/rerun-failed-jobs"
        await self._session.send(self._write("POST", route, {}, once=True, run_id=run_id))


def _newest_first(runs: Iterable[WorkflowRun]) -> list[WorkflowRun]:
    """Sort runs, as a filtered listing can be unordered (dawidd6/action-download-artifact#147)."""
    return sorted(runs, key=_creation_order)[::-1]


def _creation_order(run: WorkflowRun) -> tuple[float, int]:
    return run.created_at.timestamp() if run.created_at else 0, run.id


class _NamedWorkflow(ApiModel):
    name: str
