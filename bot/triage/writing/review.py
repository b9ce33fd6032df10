"""Suggested changes, as one review. None is made twice.

A review's comments can be deleted, but the review cannot, so its body names them all.
"""

import asyncio

from bot.diagnosis import Diff
from bot.github import Forbidden, LineComment, NotFound, Rejected
from bot.report.build.suggestions import build_suggestions
from bot.report.markdown.suggestions import REVIEW_BODY, key_in, render_suggestion
from bot.report.state import Head
from bot.triage.context import Context


async def suggest(context: Context, pull: int, head: Head, diff: Diff) -> None:
    if not (wanted := await asyncio.to_thread(build_suggestions, head, diff)):
        return
    try:
        made = await _made(context, pull)
        comments = [
            LineComment(
                path=each.path,
                start_line=each.start_line,
                line=each.line,
                body=render_suggestion(each),
            )
            for each in wanted
            if each.key not in made
        ]
        if comments:
            markers = (each.body.partition("\n")[0] for each in comments)
            body = "\n".join((*markers, REVIEW_BODY))
            await context.github.create_review(pull, head.sha, body, comments)
    except (Forbidden, NotFound, Rejected) as error:
        context.listener.went_without("the review", error)


async def withdraw_suggestions(context: Context, pull: int) -> None:
    """They quote the log."""
    for comment in await context.github.review_comments(pull):
        if key_in(comment.body) and await context.writer.wrote(comment):
            await context.github.delete_review_comment(comment.id)


async def _made(context: Context, pull: int) -> set[str | None]:
    marked = [each for each in await context.github.reviews(pull) if key_in(each.body)]
    own = [each for each in marked if await context.writer.wrote(each)]
    return {key_in(line) for review in own for line in review.body.splitlines()}
