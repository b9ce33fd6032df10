"""Suggested changes, as one review. None is made twice.

A review's comments can be deleted, but the review cannot, so its body names them all.
"""

import asyncio

from bot.diagnosis import Diff
from bot.github import Comment, Forbidden, LineComment, NotFound, Rejected
from bot.report.compose.suggestions import build_suggestions
from bot.report.markdown.suggestions import REVIEW_BODY, key_in, render_suggestion
from bot.report.state import CommitState
from bot.triage.context import Context


async def suggest(context: Context, pull: int, head: CommitState, diff: Diff) -> None:
    if not (wanted := await asyncio.to_thread(build_suggestions, head, diff)):
        return
    try:
        made = {key for review in await _own_reviews(context, pull) for key in _keys_in(review)}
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
            await _remove_repeats(context, pull)
    except (Forbidden, NotFound, Rejected) as error:
        context.listener.went_without("the review", error)


async def withdraw_suggestions(context: Context, pull: int) -> None:
    """They quote the log."""
    for comment in await context.github.review_comments(pull):
        if _keys_in(comment) and await context.writer.wrote(comment):
            await context.github.delete_review_comment(comment.id)


async def _remove_repeats(context: Context, pull: int) -> None:
    """Another writer may have suggested the same at the same moment. The oldest review keeps it."""
    github, made = context.github, set[str]()
    for review in await _own_reviews(context, pull):
        keys = _keys_in(review)
        if (repeats := keys & made) and REVIEW_BODY in review.body:
            for comment in await github.review_comments(pull):
                if comment.review_id == review.id and _keys_in(comment) & repeats:
                    await github.delete_review_comment(comment.id)
            if keys == repeats:
                await github.update_review(pull, review.id, review.body.replace(REVIEW_BODY, ""))
        made |= keys


async def _own_reviews(context: Context, pull: int) -> list[Comment]:
    """Oldest first."""
    marked = [each for each in await context.github.reviews(pull) if _keys_in(each)]
    own = [each for each in marked if await context.writer.wrote(each)]
    return sorted(own, key=lambda review: review.id)


def _keys_in(comment: Comment) -> set[str]:
    """On any line, since a person may have typed a note above them."""
    return set(filter(None, map(key_in, comment.body.splitlines())))
