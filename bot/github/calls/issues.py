"""Calls about issues.

Writing needs `issues: write`, and raises Gone in a repository that has issues switched off.
"""

from typing import Literal

from bot.github.calls.base import RepositoryCallsBase
from bot.github.models import Issue


class IssueCalls(RepositoryCallsBase):
    async def issues_by(
        self, login: str, state: Literal["open", "closed"], limit: int
    ) -> list[Issue]:
        """Return the `limit` most recently updated issues that `login` opened, oldest first.

        GitHub lists pull requests among the issues. They count towards `limit`, but are left out.
        """
        request = self._get("/issues", {"creator": login, "state": state, "sort": "updated"})
        issues = await self._session.fetch_list(Issue, request, limit=limit)
        by_number = {
            issue.number: issue
            for issue in issues
            if issue.author == login and issue.state == state and issue.pull_request is None
        }
        return sorted(by_number.values(), key=lambda issue: issue.number)

    async def create_issue(self, title: str, body: str) -> Issue:
        """Open an issue.

        The request is sent only once. After Unavailable, look for the issue in `issues_by` before
        trying again.
        """
        request = self._write("POST", "/issues", {"title": title, "body": body}, once=True)
        return await self._session.fetch(Issue, request)

    async def update_issue(self, number: int, **fields: str) -> None:
        """Set any of the issue's fields `body`, `state` and `state_reason`."""
        await self._session.send(self._write("PATCH", "/issues/{number}", fields, number=number))
