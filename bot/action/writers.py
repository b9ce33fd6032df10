"""Telling the Action's own comments and check runs from those of whyred's App."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import CheckRun, Comment, Forbidden, Rejected, Repository, Unavailable
from bot.triage.identity import ACTIONS_LOGIN, CHECK_NAME
from bot.triage.publish.handover import is_action_check, is_whyred_check
from bot.triage.publish.own_comments import is_marked


class WorkflowWriter:
    """The account `github-actions[bot]`, under which the Action and every other workflow write.

    A stranger can make another workflow quote our marker. Such a comment is overwritten like one
    of ours, but nothing that it says is trusted.
    """

    app_id = None
    is_workflow = True

    async def wrote(self, comment: Comment) -> bool:
        return comment.author == ACTIONS_LOGIN

    def made(self, check: CheckRun) -> bool:
        return is_action_check(check)


def is_own_comment(comment: Comment) -> bool:
    return comment.author == ACTIONS_LOGIN and is_marked(comment.body)


async def checks_with_our_name(github: Repository, sha: str) -> list[CheckRun]:
    """Return the commit's check runs with our name, newest first, or none if GitHub refuses."""
    with suppress(Forbidden, Rejected, Unavailable):
        return await github.check_runs(sha, name=CHECK_NAME)
    return []


async def own_check(github: Repository, sha: str) -> CheckRun | None:
    return next(filter(is_action_check, await checks_with_our_name(github, sha)), None)


def is_app_present(checks: Sequence[CheckRun], comments: Sequence[Comment]) -> bool:
    """Tell whether whyred's App has written one of these check runs or comments."""
    if any(is_whyred_check(check) and not is_action_check(check) for check in checks):
        return True
    # Only an installed App has a login that ends in `[bot]`. Other bots may quote our marker, so
    # the name has to match too.
    logins = (comment.author or "" for comment in comments if is_marked(comment.body))
    return any(login.endswith("[bot]") and CHECK_NAME in login.lower() for login in logins)
