"""Whose comments and check runs are whose: the Action's own, or those of whyred's App."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import CheckRun, Comment, Forbidden, Rejected, Repository, Unavailable
from bot.triage.identity import ACTIONS_LOGIN, CHECK_NAME
from bot.triage.publish.handover import is_the_actions, is_whyreds
from bot.triage.publish.own_comments import is_marked


class WorkflowWriter:
    """Every workflow writes under this name, and a stranger can make one of them quote a marker.

    Such a comment is written over like our own. Nothing that it says is believed.
    """

    app_id = None
    is_workflow = True

    async def wrote(self, comment: Comment) -> bool:
        return comment.author == ACTIONS_LOGIN

    def made(self, check: CheckRun) -> bool:
        return is_the_actions(check)


def is_ours(comment: Comment) -> bool:
    return comment.author == ACTIONS_LOGIN and is_marked(comment.body)


async def named_checks(github: Repository, sha: str) -> list[CheckRun]:
    """The commit's check runs of our name, newest first, if GitHub gives them."""
    with suppress(Forbidden, Rejected, Unavailable):
        return await github.check_runs(sha, name=CHECK_NAME)
    return []


async def own_check(github: Repository, sha: str) -> CheckRun | None:
    return next(filter(is_the_actions, await named_checks(github, sha)), None)


def shows_the_app(checks: Sequence[CheckRun], comments: Sequence[Comment]) -> bool:
    """Only an installed App can write either. Other bots may quote, so the name has to fit too."""
    bots = (each.author or "" for each in comments if is_marked(each.body))
    return any(is_whyreds(check) and not is_the_actions(check) for check in checks) or any(
        login.endswith("[bot]") and CHECK_NAME in login.lower() for login in bots
    )
