"""A repository's past: every run and pull request, newest first, as far as the caller reads."""

from collections.abc import AsyncGenerator, Callable
from datetime import datetime

from bot.github.models import Pull, Run
from bot.github.session import Request, Session


class DatedPull(Pull):
    updated_at: datetime | None = None
    closed_at: datetime | None = None


class History:
    """From `Repository.history`."""

    def __init__(self, session: Session, get: Callable[..., Request]) -> None:
        self._session = session
        self._get = get

    @property
    def calls_left(self) -> int | None:
        """Of the rate limit, as the last answer said. None where there is no limit."""
        return self._session.quota.left

    def runs(self) -> AsyncGenerator[Run, None]:
        """The latest attempt of each. A filtered listing would end at 1,000, and can be stale."""
        return self._session.each(Run, self._get("/actions/runs"), "workflow_runs")

    def pulls(self) -> AsyncGenerator[DatedPull, None]:
        """Open and closed, the most recently updated first."""
        query = {"state": "all", "sort": "updated", "direction": "desc"}
        return self._session.each(DatedPull, self._get("/pulls", query))

    async def runs_before(self, time: datetime, like: Run) -> list[Run]:
        """The last few earlier runs of that one's workflow, branch and event, in any order."""
        query = {"branch": like.head_branch, "event": like.event, "per_page": 10}
        query["created"] = f"<{time:%Y-%m-%dT%H:%M:%SZ}"
        request = self._get("/actions/workflows/{id}/runs", query, id=like.workflow_id)
        found = await self._session.many(Run, request, "workflow_runs", limit=10)
        alike = (r for r in found if (r.head_branch, r.event) == (like.head_branch, like.event))
        return [run for run in alike if run.created_at and run.created_at < time]
