"""Calls about pull requests, their comments and their reviews."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress

from bot.github.calls.base import RepositoryCallsBase
from bot.github.errors import NotFound
from bot.github.models import Comment, DatedPull, FileChange, LineComment, Pull, Reaction


class PullCalls(RepositoryCallsBase):
    async def pull(self, number: int) -> Pull:
        return await self._session.fetch(Pull, self._get("/pulls/{number}", number=number))

    async def pulls_from(self, owner: str, branch: str, *, closed: bool = False) -> list[Pull]:
        """Return the open pull requests from a branch, which may be in a fork.

        With `closed`, closed pull requests are included too.
        """
        query = {"state": "all" if closed else "open", "head": f"{owner}:{branch}"}
        pulls = await self._session.fetch_list(Pull, self._get("/pulls", query))
        return [pull for pull in pulls if (closed or pull.is_open) and pull.head_ref == branch]

    async def open_pulls(self, *, limit: int = 300) -> list[Pull]:
        """Return the open pull requests, the most recently updated first."""
        query = {"state": "open", "sort": "updated", "direction": "desc"}
        return await self._session.fetch_list(Pull, self._get("/pulls", query), limit=limit)

    def all_pulls(self) -> AsyncGenerator[DatedPull, None]:
        """Yield open and closed pull requests, the most recently updated first.

        Pages are fetched as they are needed.
        """
        query = {"state": "all", "sort": "updated", "direction": "desc"}
        return self._session.iterate(DatedPull, self._get("/pulls", query))

    async def comments(self, number: int) -> list[Comment]:
        """Return the comments of a pull request, oldest first."""
        request = self._get("/issues/{number}/comments", number=number)
        return await self._session.fetch_list(Comment, request)

    async def comment(self, comment_id: int) -> Comment:
        request = self._get("/issues/comments/{id}", id=comment_id)
        return await self._session.fetch(Comment, request)

    async def create_comment(self, number: int, body: str) -> Comment:
        """Post a comment.

        The request is sent only once. After Unavailable, look for the comment in `comments` before
        trying again.
        """
        route = "/issues/{number}/comments"
        request = self._write("POST", route, {"body": body}, once=True, number=number)
        return await self._session.fetch(Comment, request)

    async def update_comment(self, comment_id: int, body: str) -> Comment:
        """Replace the text of a comment. Raises NotFound if the comment has been deleted."""
        request = self._write("PATCH", "/issues/comments/{id}", {"body": body}, id=comment_id)
        return await self._session.fetch(Comment, request)

    async def delete_comment(self, comment_id: int) -> None:
        """Delete a comment. It is not an error if the comment is already gone."""
        request = self._write("DELETE", "/issues/comments/{id}", None, id=comment_id)
        with suppress(NotFound):
            await self._session.send(request)

    async def react(self, comment_id: int, reaction: Reaction) -> None:
        """Add a reaction to a comment.

        This may raise Forbidden: GitHub's documents disagree on whether it needs `issues: write`.
        """
        route = "/issues/comments/{id}/reactions"
        await self._session.send(self._write("POST", route, {"content": reaction}, id=comment_id))

    async def pull_files(self, number: int) -> list[FileChange]:
        """Return the files that the pull request changes at its current head, 3,000 at most."""
        request = self._get("/pulls/{number}/files", number=number)
        return await self._session.fetch_list(FileChange, request)

    async def reviews(self, number: int) -> list[Comment]:
        request = self._get("/pulls/{number}/reviews", number=number)
        return await self._session.fetch_list(Comment, request)

    async def create_review(
        self, number: int, sha: str, body: str, comments: Sequence[LineComment]
    ) -> None:
        """Post a review with comments on lines. The request is sent only once.

        Raises Rejected, and posts nothing, if the lines of any comment are not in the diff.
        """
        review = {
            "commit_id": sha,
            "body": body,
            "event": "COMMENT",
            "comments": [_line_comment_body(comment) for comment in comments],
        }
        route = "/pulls/{number}/reviews"
        await self._session.send(self._write("POST", route, review, once=True, number=number))

    async def update_review(self, number: int, review_id: int, body: str) -> None:
        route = "/pulls/{number}/reviews/{id}"
        request = self._write("PUT", route, {"body": body}, number=number, id=review_id)
        await self._session.send(request)

    async def review_comments(self, number: int) -> list[Comment]:
        request = self._get("/pulls/{number}/comments", number=number)
        return await self._session.fetch_list(Comment, request)

    async def delete_review_comment(self, comment_id: int) -> None:
        """Delete a comment on a line. It is not an error if the comment is already gone."""
        request = self._write("DELETE", "/pulls/comments/{id}", None, id=comment_id)
        with suppress(NotFound):
            await self._session.send(request)


def _line_comment_body(comment: LineComment) -> dict[str, object]:
    body = {"path": comment.path, "body": comment.body, "line": comment.line, "side": "RIGHT"}
    if comment.start_line < comment.line:
        body |= {"start_line": comment.start_line, "start_side": "RIGHT"}
    return body
