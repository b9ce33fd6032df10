"""Keeping exactly one comment of a kind on a pull request."""

from collections.abc import Callable
from contextlib import suppress

from bot.github import Comment, NotFound
from bot.report.markdown.comment import is_report
from bot.report.markdown.fit import fits_comment
from bot.report.markdown.marker import note_above
from bot.report.markdown.replies import REPLY_MARKER, is_reply
from bot.triage.context import Context


def is_marked(body: str) -> bool:
    return is_report(body) or is_reply(body)


async def own_comments(
    context: Context, pull: int, is_of_kind: Callable[[str], bool]
) -> list[Comment]:
    """Oldest first. Anyone can paste a marker, so the author has to be ours too."""
    marked = [each for each in await context.github.comments(pull) if is_of_kind(each.body)]
    return [each for each in marked if await context.writer.wrote(each)]


async def keep_one(context: Context, comments: list[Comment]) -> Comment | None:
    """Delete all but the oldest, on which any two writers agree."""
    for duplicate in comments[1:]:
        await context.github.delete_comment(duplicate.id)
    return comments[0] if comments else None


def says(comment: Comment, body: str) -> bool:
    """GitHub trims a body, and an edit in the browser saves it with CRLF."""
    return comment.body.replace("\r\n", "\n").strip() == body.replace("\r\n", "\n").strip()


async def edit(context: Context, comment: Comment, body: str) -> bool:
    """Says whether the comment was still there."""
    with suppress(NotFound):
        await context.github.update_comment(comment.id, body)
        return True
    return False


async def post_reply(context: Context, pull: int, body: str) -> None:
    """All answers to commands share one comment."""
    comment = await keep_one(context, await own_comments(context, pull, is_reply))
    noted = note_above(REPLY_MARKER, comment.body if comment else "") + body
    noted = noted if fits_comment(noted) else body
    if comment is None or not (says(comment, noted) or await edit(context, comment, noted)):
        await context.github.create_comment(pull, body)
        await keep_one(context, await own_comments(context, pull, is_reply))
