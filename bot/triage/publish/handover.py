"""Where a repository has both the App and the Action, the App's comment is the one that stays."""

from collections.abc import Sequence

from bot.github import Annotation, CheckRun, Comment
from bot.triage.context import Context
from bot.triage.identity import ACTIONS_LOGIN, ACTIONS_SLUG, CHECK_NAME

DIGEST_PREFIX = "annotations:"
"""The `external_id` of each of whyred's check runs starts with this."""


def is_whyred_check(check: CheckRun) -> bool:
    """Tell whether whyred made a check run. A job is a check run too, and may have its name."""
    return check.name == CHECK_NAME and check.external_id.startswith(DIGEST_PREFIX)


def is_action_check(check: CheckRun) -> bool:
    """Tell whether whyred made a check run as the Action, and not as the App."""
    return check.app_slug == ACTIONS_SLUG and is_whyred_check(check)


async def delete_action_comments(
    context: Context, sha: str, other_reports: Sequence[Comment]
) -> None:
    """Delete the Action's comments among the reports that are not the writer's own.

    Any workflow may have quoted the marker, so the commit must have the Action's check run too.
    """
    by_workflows = [comment for comment in other_reports if comment.author == ACTIONS_LOGIN]
    if not by_workflows:
        return
    checks = await context.github.check_runs(sha, name=CHECK_NAME)
    if any(map(is_action_check, checks)):
        for comment in by_workflows:
            await context.github.delete_comment(comment.id)


async def without_duplicate_annotations(
    context: Context, wanted: list[Annotation], checks: Sequence[CheckRun]
) -> list[Annotation]:
    """Drop the annotations on lines that the other writer, App or Action, has already annotated.

    Neither can change the other's check run. `checks` are the commit's, newest first.
    """

    def is_other_writers(check: CheckRun) -> bool:
        return is_whyred_check(check) and is_action_check(check) != context.writer.is_workflow

    other_check = next(filter(is_other_writers, checks), None)
    if not wanted or other_check is None or not other_check.annotations_count:
        return wanted
    shown = await context.github.check_annotations(other_check.id)
    annotated_lines = {(annotation.path, annotation.start_line) for annotation in shown}
    return [
        annotation
        for annotation in wanted
        if (annotation.path, annotation.start_line) not in annotated_lines
    ]
