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
    """Tell whether a comment's body has the marker of a report or of a reply."""
    return is_report(body) or is_reply(body)


async def own_comments(
    context: Context, pull: int, is_of_kind: Callable[[str], bool]
) -> list[Comment]:
    """Return the writer's comments of one kind, oldest first.

    Anyone can paste a marker, so the author is checked too.
    """
    marked = [
        comment for comment in await context.github.comments(pull) if is_of_kind(comment.body)
    ]
    return [comment for comment in marked if await context.writer.wrote(comment)]


async def keep_oldest(context: Context, comments: list[Comment]) -> Comment | None:
    """Delete all comments but the oldest, and return that. Any two writers choose the same one."""
    for duplicate in comments[1:]:
        await context.github.delete_comment(duplicate.id)
    return comments[0] if comments else None


def has_body(comment: Comment, body: str) -> bool:
    """Tell whether a comment already has this body.

    GitHub trims a body, and an edit in the browser saves it with CRLF.
    """
    return comment.body.replace("\r\n", "\n").strip() == body.replace("\r\n", "\n").strip()


async def edit_comment(context: Context, comment: Comment, body: str) -> bool:
    """Replace a comment's body. Return False if the comment has been deleted."""
    with suppress(NotFound):
        await context.github.update_comment(comment.id, body)
        return True
    return False


async def post_reply(context: Context, pull: int, body: str) -> None:
    """Answer a command. All answers share one comment, which keeps a note typed above it."""
    comment = await keep_oldest(context, await own_comments(context, pull, is_reply))
    if comment:
        with_note = note_above(REPLY_MARKER, comment.body) + body
        new_body = with_note if fits_comment(with_note) else body
        if has_body(comment, new_body) or await edit_comment(context, comment, new_body):
            return
    await context.github.create_comment(pull, body)
    # Another writer may have created a reply at the same moment.
    await keep_oldest(context, await own_comments(context, pull, is_reply))
