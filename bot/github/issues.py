"""A repository's issues. Writing takes `issues: write`; where they are switched off it is Gone."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from bot.github.models import ApiModel, at
from bot.github.session import Request, Session


class Issue(ApiModel):
    number: int
    state: str = "open"
    body: str = Field("", repr=False)
    author: str | None = at("user", "login")
    closed_at: datetime | None = None
    pull_request: dict[str, Any] | None = None


class IssueTracker:
    """From `Repository.issues`."""

    def __init__(
        self, session: Session, get: Callable[..., Request], write: Callable[..., Request]
    ) -> None:
        self._session = session
        self._get = get
        self._write = write

    async def by(self, login: str, state: Literal["open", "closed"], limit: int) -> list[Issue]:
        """Of the most recently updated, oldest first. GitHub lists pull requests among them."""
        request = self._get("/issues", {"creator": login, "state": state, "sort": "updated"})
        found = await self._session.many(Issue, request, limit=limit)
        own = (e for e in found if (e.author, e.state, e.pull_request) == (login, state, None))
        return sorted({issue.number: issue for issue in own}.values(), key=lambda e: e.number)

    async def create(self, title: str, body: str) -> Issue:
        """Sent once: after Unavailable, look for it before trying again."""
        request = self._write("POST", "/issues", {"title": title, "body": body}, once=True)
        return await self._session.one(Issue, request)

    async def update(self, number: int, **fields: str) -> None:
        """Any of `body`, `state` and `state_reason`."""
        await self._session.send(self._write("PATCH", "/issues/{number}", fields, number=number))
