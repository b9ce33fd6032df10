"""Most runs that end change no report. Telling that takes four calls, and no log.

A workflow file may leave workflows out, and GitHub drops events that wait too long. So a run that
passed has to look for the failures of others.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from bot.action.outcome import Outcome, Verdict
from bot.action.saved import SavedPull, saved_in, without_saved
from bot.action.thread import Thread
from bot.action.writers import own_check, shows_the_app
from bot.github import Forbidden, Repository, Run
from bot.report.text import paragraphs
from bot.triage.recording import is_finished, may_have_failed
from bot.triage.settings import config_blobs
from bot.triage.state.listing import PAGE, with_older_runs


async def others_on(github: Repository, sha: str, own_workflow: str) -> list[Run]:
    """The runs on a commit, without whyred's own."""
    runs = await with_older_runs(github, sha, await github.runs_at(sha, limit=PAGE))
    return [run for run in runs if own_workflow not in (run.path, run.name)]


async def runs_beside(github: Repository, run: Run, sha: str, own_workflow: str) -> list[Run]:
    """The event's run, and the others on its commit."""
    others = await others_on(github, sha, own_workflow)
    return [run, *(each for each in others if each.id != run.id)]


async def reported_already(github: Repository, runs: Sequence[Run], sha: str) -> Outcome | None:
    """The outcome as it was saved, if the commit is red and its reports are up to date."""
    if not _may_have_a_check(runs):
        return None
    check = await own_check(github, sha)
    saved = saved_in(check.summary or "") if check else None
    if not (check and saved and saved.stamp and saved.stamp.is_red):
        return None
    # A fork's run names no pull request, and can only be of those that its commit had before.
    has_new_pull = any(pull.number not in saved.pulls for pull in runs[0].pulls)
    if has_new_pull or not saved.stamp.is_up_to_date(sha, runs):
        return None
    with suppress(Forbidden):
        if await config_blobs(github) != saved.config:
            return None
    for number, before in saved.pulls.items():
        if not _is_as_it_was(Thread(await github.comments(number)), before, runs, sha):
            return None
    summary = paragraphs(without_saved(check.summary or ""), check.text or "")
    pull = min(saved.pulls, default=None)
    remark = "The report is up to date."
    return Outcome("failed", remark, summary, sha, pull, saved.jobs, saved.jobs_left_out)


async def nothing_to_tell(
    github: Repository, runs: Sequence[Run], sha: str, pulls: Collection[int]
) -> Outcome | None:
    """The outcome if nothing is red, and no report has to be brought up to date."""
    if any(may_have_failed(each) and not _has_passed_since(each, runs) for each in runs):
        return None
    for pull in pulls:
        thread = Thread(await github.comments(pull))
        if thread.reports and not (_is_up_to_date(thread, runs, sha) and not thread.shows_red):
            return None
    if _may_have_a_check(runs) and (check := await own_check(github, sha)):
        saved = saved_in(check.summary or "")
        if not (saved and saved.stamp and saved.stamp.is_up_to_date(sha, runs)):
            return None
    words = "No failure to report."
    verdict: Verdict = "passed" if all(map(is_finished, runs)) else "pending"
    return Outcome(verdict, words, words, sha, min(pulls, default=None))


def _may_have_a_check(runs: Sequence[Run]) -> bool:
    return any(run.attempt > 1 or may_have_failed(run) for run in runs)


def _is_as_it_was(thread: Thread, before: SavedPull, runs: Sequence[Run], sha: str) -> bool:
    has_its_report = not before.is_owed_a_report or _is_up_to_date(thread, runs, sha)
    return thread.last_command == before.last_command and has_its_report


def _is_up_to_date(thread: Thread, runs: Sequence[Run], sha: str) -> bool:
    is_alone = len(thread.reports) == 1 and not shows_the_app((), thread.comments)
    return is_alone and thread.stamp is not None and thread.stamp.is_up_to_date(sha, runs)


def _has_passed_since(red: Run, runs: Sequence[Run]) -> bool:
    alike = (run for run in runs if _kind(run) == _kind(red) and len(run.pulls) < 2)
    return any(run.conclusion == "success" and _start(run) > _start(red) for run in alike)


def _kind(run: Run) -> tuple[int, str, str | None]:
    return run.workflow_id, run.event, run.head_branch


def _start(run: Run) -> tuple[float, int]:
    return run.started_at.timestamp() if run.started_at else 0, run.id
