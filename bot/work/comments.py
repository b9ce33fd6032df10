"""Keeping exactly one comment of a kind on a pull request."""

from collections.abc import Callable
from contextlib import suppress

from bot.github import Comment, NotFound
from bot.work.context import Context


async def own_comments(
    context: Context, pull: int, is_of_kind: Callable[[str], bool]
) -> list[Comment]:
    """Oldest first. Anyone can paste a marker, so the author has to be the App too."""
    app = context.services.app
    login = await app.login()

    def is_own(comment: Comment) -> bool:
        # The login changes when the App is renamed.
        return comment.author == login or (comment.author_type, comment.app_id) == ("Bot", app.id)

    comments = await context.github.comments(pull)
    return [each for each in comments if is_own(each) and is_of_kind(each.body)]


async def keep_one(context: Context, comments: list[Comment]) -> Comment | None:
    """Delete all but the oldest, on which any two replicas agree."""
    for duplicate in comments[1:]:
        await context.github.delete_comment(duplicate.id)
    return comments[0] if comments else None


def says(comment: Comment, body: str) -> bool:
    """GitHub trims a body."""
    return comment.body.strip() == body.strip()


async def edit(context: Context, comment: Comment, body: str) -> bool:
    """Says whether the comment was still there."""
    with suppress(NotFound):
        await context.github.update_comment(comment.id, body)
        return True
    return False
