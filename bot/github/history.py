"""A repository's past: every run and pull request, newest first, as far as the caller reads."""

from collections.abc import AsyncGenerator, Callable
from datetime import datetime

from bot.github.models import ApiModel, Pull, WorkflowRun
from bot.github.session import PAGE_SIZE, Request, Session


class DatedPull(Pull):
    updated_at: datetime | None = None
    closed_at: datetime | None = None


class Workflow(ApiModel):
    id: int
    name: str = ""
    path: str = ""
    state: str = "active"
    """Or `deleted`, or one of several that begin with `disabled`."""


class History:
    """From `Repository.history`."""

    def __init__(self, session: Session, get: Callable[..., Request]) -> None:
        self._session = session
        self._get = get

    @property
    def calls_left(self) -> int | None:
        """Of the rate limit, as the last answer said. None where there is no limit."""
        return self._session.quota.left

    def runs(self) -> AsyncGenerator[WorkflowRun, None]:
        """The latest attempt of each. A filtered listing would end at 1,000, and can be stale."""
        return self._session.each(WorkflowRun, self._get("/actions/runs"), "workflow_runs")

    def pulls(self) -> AsyncGenerator[DatedPull, None]:
        """Open and closed, the most recently updated first."""
        query = {"state": "all", "sort": "updated", "direction": "desc"}
        return self._session.each(DatedPull, self._get("/pulls", query))

    async def workflows(self) -> list[Workflow]:
        return await self._session.many(Workflow, self._get("/actions/workflows"), "workflows")

    async def runs_before(
        self, time: datetime, workflow_id: int, branch: str, event: str | None = None
    ) -> list[WorkflowRun]:
        """One page of the workflow's earlier runs. `branch` matches forks' branches too."""
        query = {"branch": branch, "event": event, "created": f"<{time:%Y-%m-%dT%H:%M:%SZ}"}
        request = self._get("/actions/workflows/{id}/runs", query, id=workflow_id)
        return await self._session.many(WorkflowRun, request, "workflow_runs", limit=PAGE_SIZE)
