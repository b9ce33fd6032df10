"""Posting suggested changes as one review, and never the same suggestion twice.

A review's comments can be deleted, but the review cannot, so its body lists their keys.
"""

import asyncio

from bot.diagnosis import Diff
from bot.github import Comment, Forbidden, LineComment, NotFound, Rejected
from bot.report.compose.suggestions import build_suggestions
from bot.report.markdown.suggestions import REVIEW_BODY, key_in, render_suggestion
from bot.report.state import CommitState
from bot.triage.context import Context


async def post_suggestions(context: Context, pull: int, commit: CommitState, diff: Diff) -> None:
    """Post a review with the suggested changes that no earlier review has made."""
    suggestions = await asyncio.to_thread(build_suggestions, commit, diff)
    if not suggestions:
        return
    try:
        reviews = await _own_reviews(context, pull)
        posted_keys = {key for review in reviews for key in _suggestion_keys_in(review)}
        comments = [
            LineComment(
                path=suggestion.path,
                start_line=suggestion.start_line,
                line=suggestion.line,
                body=render_suggestion(suggestion),
            )
            for suggestion in suggestions
            if suggestion.key not in posted_keys
        ]
        if comments:
            markers = (comment.body.partition("\n")[0] for comment in comments)
            body = "\n".join((*markers, REVIEW_BODY))
            await context.github.create_review(pull, commit.sha, body, comments)
            await _remove_repeats(context, pull)
    except (Forbidden, NotFound, Rejected) as error:
        context.listener.went_without("the review", error)


async def withdraw_suggestions(context: Context, pull: int) -> None:
    """Delete the writer's suggested changes, since they quote the log."""
    for comment in await context.github.review_comments(pull):
        if _suggestion_keys_in(comment) and await context.writer.wrote(comment):
            await context.github.delete_review_comment(comment.id)


async def _remove_repeats(context: Context, pull: int) -> None:
    """Delete repeated suggestions from all but the oldest review that has them.

    Another writer may have suggested the same at the same moment.
    """
    github = context.github
    earlier_keys: set[str] = set()
    for review in await _own_reviews(context, pull):
        keys = _suggestion_keys_in(review)
        repeats = keys & earlier_keys
        if repeats and REVIEW_BODY in review.body:
            for comment in await github.review_comments(pull):
                if comment.review_id == review.id and _suggestion_keys_in(comment) & repeats:
                    await github.delete_review_comment(comment.id)
            if keys == repeats:
                await github.update_review(pull, review.id, review.body.replace(REVIEW_BODY, ""))
        earlier_keys |= keys


async def _own_reviews(context: Context, pull: int) -> list[Comment]:
    """Return the writer's reviews that have suggestions, oldest first."""
    marked = [
        review for review in await context.github.reviews(pull) if _suggestion_keys_in(review)
    ]
    ours = [review for review in marked if await context.writer.wrote(review)]
    return sorted(ours, key=lambda review: review.id)


def _suggestion_keys_in(comment: Comment) -> set[str]:
    """Return the keys on any line of a body, since a person may have typed a note above them."""
    return set(filter(None, map(key_in, comment.body.splitlines())))
