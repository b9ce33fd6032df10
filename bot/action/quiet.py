"""Most runs pass where nothing has failed. Telling that takes four calls at most."""

from collections.abc import Collection, Sequence

from bot.action.outcome import Outcome, Verdict
from bot.action.thread import Thread
from bot.github import Repository, Run
from bot.triage.events import CHECK_NAME
from bot.triage.recording import is_finished, may_have_failed
from bot.triage.writing.handover import is_the_actions


async def runs_beside(github: Repository, run: Run, sha: str, own_workflow: str) -> list[Run]:
    """The event's run, and the others on its commit."""
    listed = (each for each in await github.runs_at(sha, limit=100) if each.id != run.id)
    return [run, *(each for each in listed if own_workflow not in (each.path, each.name))]


async def nothing_to_tell(
    github: Repository, runs: Sequence[Run], sha: str, pulls: Collection[int]
) -> Outcome | None:
    """None if a report has to be written, or brought up to date.

    Of the events that wait their turn, GitHub drops all but the last. So a run that passed has to
    look for the failures of others.
    """
    if any(may_have_failed(each) and not _has_passed_since(each, runs) for each in runs):
        return None
    for pull in pulls:
        if Thread(await github.comments(pull)).reports:
            return None
    if any(each.attempt > 1 or may_have_failed(each) for each in runs):
        checks = await github.check_runs(sha, name=CHECK_NAME)
        if any(map(is_the_actions, checks)):
            return None
    words = "No failure to report."
    verdict: Verdict = "passed" if all(map(is_finished, runs)) else "pending"
    return Outcome(verdict, words, words, sha, min(pulls, default=None))


def _has_passed_since(red: Run, runs: Sequence[Run]) -> bool:
    alike = (run for run in runs if _kind(run) == _kind(red) and len(run.pulls) < 2)
    return any(run.conclusion == "success" and _start(run) > _start(red) for run in alike)


def _kind(run: Run) -> tuple[int, str, str | None]:
    return run.workflow_id, run.event, run.head_branch


def _start(run: Run) -> tuple[float, int]:
    return run.started_at.timestamp() if run.started_at else 0, run.id
