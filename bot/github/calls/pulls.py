"""Pull requests, with their comments and reviews."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github.calls.base import Calls
from bot.github.errors import NotFound
from bot.github.models import (
    Comment,
    FileChange,
    LineComment,
    Pull,
    Reaction,
)


class PullCalls(Calls):
    async def pull(self, number: int) -> Pull:
        return await self._session.one(Pull, self._get("/pulls/{number}", number=number))

    async def pulls_from(self, owner: str, branch: str, *, closed: bool = False) -> list[Pull]:
        """The open pull requests from a branch, which may be a fork's. `closed` adds the others."""
        query = {"state": "all" if closed else "open", "head": f"{owner}:{branch}"}
        found = await self._session.many(Pull, self._get("/pulls", query))
        return [pull for pull in found if (closed or pull.is_open) and pull.head_ref == branch]

    async def open_pulls(self, *, limit: int = 300) -> list[Pull]:
        """The most recently updated first."""
        query = {"state": "open", "sort": "updated", "direction": "desc"}
        return await self._session.many(Pull, self._get("/pulls", query), limit=limit)

    async def comments(self, number: int) -> list[Comment]:
        """Oldest first."""
        request = self._get("/issues/{number}/comments", number=number)
        return await self._session.many(Comment, request)

    async def comment(self, comment_id: int) -> Comment:
        return await self._session.one(Comment, self._get("/issues/comments/{id}", id=comment_id))

    async def create_comment(self, number: int, body: str) -> Comment:
        """Sent once: after Unavailable, look for it in `comments` before trying again."""
        route = "/issues/{number}/comments"
        request = self._write("POST", route, {"body": body}, once=True, number=number)
        return await self._session.one(Comment, request)

    async def update_comment(self, comment_id: int, body: str) -> Comment:
        """NotFound if it has been deleted."""
        request = self._write("PATCH", "/issues/comments/{id}", {"body": body}, id=comment_id)
        return await self._session.one(Comment, request)

    async def delete_comment(self, comment_id: int) -> None:
        """One that is gone already is no error."""
        request = self._write("DELETE", "/issues/comments/{id}", None, id=comment_id)
        with suppress(NotFound):
            await self._session.send(request)

    async def react(self, comment_id: int, reaction: Reaction) -> None:
        """May be Forbidden: GitHub's pages disagree on whether it takes `issues: write`."""
        route = "/issues/comments/{id}/reactions"
        await self._session.send(self._write("POST", route, {"content": reaction}, id=comment_id))

    async def pull_files(self, number: int) -> list[FileChange]:
        """Of its present head, and 3,000 at most."""
        request = self._get("/pulls/{number}/files", number=number)
        return await self._session.many(FileChange, request)

    async def reviews(self, number: int) -> list[Comment]:
        request = self._get("/pulls/{number}/reviews", number=number)
        return await self._session.many(Comment, request)

    async def create_review(
        self, number: int, sha: str, body: str, comments: Sequence[LineComment]
    ) -> None:
        """Sent once. Rejected, as a whole, if a comment's lines are not in the diff."""
        listed = [
            {"path": each.path, "body": each.body, "line": each.line, "side": "RIGHT"}
            | (
                {"start_line": each.start_line, "start_side": "RIGHT"}
                if each.start_line < each.line
                else {}
            )
            for each in comments
        ]
        review = {"commit_id": sha, "body": body, "event": "COMMENT", "comments": listed}
        route = "/pulls/{number}/reviews"
        await self._session.send(self._write("POST", route, review, once=True, number=number))

    async def update_review(self, number: int, review_id: int, body: str) -> None:
        route = "/pulls/{number}/reviews/{id}"
        await self._session.send(
            self._write("PUT", route, {"body": body}, number=number, id=review_id)
        )

    async def review_comments(self, number: int) -> list[Comment]:
        request = self._get("/pulls/{number}/comments", number=number)
        return await self._session.many(Comment, request)

    async def delete_review_comment(self, comment_id: int) -> None:
        with suppress(NotFound):
            await self._session.send(
                self._write("DELETE", "/pulls/comments/{id}", None, id=comment_id)
            )
