"""Where a repository has both the App and the Action, the App's comment is the one that stays."""

from collections.abc import Sequence

from bot.github import Annotation, CheckRun, Comment
from bot.triage.context import Context
from bot.triage.identity import ACTIONS_LOGIN, ACTIONS_SLUG, CHECK_NAME

DIGEST_PREFIX = "annotations:"
"""Opens the `external_id` of whyred's check runs."""


def is_whyreds(check: CheckRun) -> bool:
    """A job is a check run too, and may have the same name."""
    return check.name == CHECK_NAME and check.external_id.startswith(DIGEST_PREFIX)


def is_the_actions(check: CheckRun) -> bool:
    return check.app_slug == ACTIONS_SLUG and is_whyreds(check)


async def take_over(context: Context, sha: str, others: Sequence[Comment]) -> None:
    """Delete the Action's among `others`, the reports that are not the writer's own.

    Any workflow may have quoted the marker, so the Action's check run has to be there too.
    """
    theirs = [comment for comment in others if comment.author == ACTIONS_LOGIN]
    if theirs and any(map(is_the_actions, await context.github.check_runs(sha, name=CHECK_NAME))):
        for comment in theirs:
            await context.github.delete_comment(comment.id)


async def without_those_shown(
    context: Context, wanted: list[Annotation], checks: Sequence[CheckRun]
) -> list[Annotation]:
    """Neither can change the other's check run, so each leaves out the lines that the other marks.

    `checks` are the commit's, newest first.
    """
    is_action = context.writer.is_workflow
    theirs = next((c for c in checks if is_whyreds(c) and is_the_actions(c) != is_action), None)
    if not (wanted and theirs and theirs.annotations_count):
        return wanted
    shown = await context.github.check_annotations(theirs.id)
    marked = {(each.path, each.start_line) for each in shown}
    return [each for each in wanted if (each.path, each.start_line) not in marked]
