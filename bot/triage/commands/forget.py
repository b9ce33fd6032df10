"""Taking a leaked secret back from every pull request that may show it."""

from bot.github import Pull
from bot.report.markdown.replies import forgotten_reply
from bot.triage.context import Context
from bot.triage.load.survey import load_survey
from bot.triage.publish.own_comments import is_marked, own_comments, post_reply
from bot.triage.publish.review import withdraw_suggestions
from bot.triage.tasks import BlankChecks, Forget, SpreadForget, Task


async def spread_forget(task: SpreadForget, context: Context) -> list[Task]:
    """Forget on the open pull requests at these commits too, and on closed ones of this branch."""
    github = context.github
    pull, candidates = await github.pull(task.pull), await github.open_pulls()
    if pull.head_owner:
        candidates += await github.pulls_from(pull.head_owner, pull.head_ref, closed=True)
    numbers = {other.number for other in candidates if other.head_sha in task.commits}
    return [Forget(pull=number) for number in sorted(numbers - {pull.number})]


async def forget(task: Forget, context: Context) -> list[Task]:
    """Delete the findings of a pull request that shares a commit with the one that asked.

    Nobody asked on this pull request, so it gets a reply only to say why a comment is gone.
    """
    had_comments = bool(await own_comments(context, task.pull, is_marked))
    commits = await delete_findings(context, await context.github.pull(task.pull))
    if had_comments:
        await post_reply(context, task.pull, forgotten_reply())
    return [BlankChecks(sha=sha) for sha in commits]


async def delete_findings(context: Context, pull: Pull) -> list[str]:
    """Delete what is stored and posted. Return the commits whose check runs may still show it."""
    survey = await load_survey(context, pull)
    commits = await context.store.forget(pull.number, survey.possibly_failed_runs())
    for extension in context.extensions:
        await extension.forget(pull.number, context)
    # A comment's history keeps what was edited away, and an earlier reply may quote findings.
    for comment in await own_comments(context, pull.number, is_marked):
        await context.github.delete_comment(comment.id)
    await withdraw_suggestions(context, pull.number)
    return sorted({*commits, pull.head_sha})
