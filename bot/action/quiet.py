"""Most runs that end change no report. Telling that takes a few calls, and no log.

A workflow file may leave workflows out, and GitHub drops events that wait too long. So a run that
passed has to look for the failures of others.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from bot.action.outcome import Outcome, Verdict
from bot.action.saved import Saved, SavedPull, saved_in, without_saved
from bot.action.thread import Thread
from bot.action.writers import is_ours, named_checks, own_check, shows_the_app
from bot.config import Config
from bot.github import CheckRun, Forbidden, Repository, WorkflowRun
from bot.github.session import PAGE_SIZE
from bot.report.text import paragraphs
from bot.triage.analyse.plan import plan_for
from bot.triage.context import Context
from bot.triage.fetch.config import config_blobs
from bot.triage.fetch.listing import with_older_runs
from bot.triage.publish.handover import is_whyreds
from bot.triage.recording import FAILED, is_finished, may_have_failed

_UP_TO_DATE = "The report is up to date."
_NO_FAILURE = "No failure to report."


async def others_on(github: Repository, sha: str, own_workflow: str) -> list[WorkflowRun]:
    """The runs on a commit, without whyred's own."""
    runs = await with_older_runs(github, sha, await github.runs_at(sha, limit=PAGE_SIZE))
    return [run for run in runs if own_workflow not in (run.path, run.name)]


async def runs_beside(
    github: Repository, run: WorkflowRun, sha: str, own_workflow: str
) -> list[WorkflowRun]:
    """The event's run, and the others on its commit. A late event gives way to a later attempt."""
    others = await others_on(github, sha, own_workflow)
    later = (each for each in others if each.id == run.id and each.attempt > run.attempt)
    return [next(later, run), *(each for each in others if each.id != run.id)]


class Quiet:
    """Each public method gives the outcome if no report has to be written, and otherwise None."""

    def __init__(self, context: Context, runs: Sequence[WorkflowRun], sha: str) -> None:
        """The first of `runs` is the event's."""
        self._context = context
        self._github = context.github
        self._runs = runs
        self._sha = sha

    async def reported_already(self) -> Outcome | None:
        """The commit is red, and the outcome is as it was saved."""
        runs, sha = self._runs, self._sha
        check = await own_check(self._github, sha) if self._has_had_trouble() else None
        saved = saved_in(check.summary or "") if check else None
        if not (check and saved and saved.stamp and saved.stamp.is_red):
            return None
        if self._may_have_a_new_pull(saved) or not saved.stamp.is_up_to_date(sha, runs):
            return None
        with suppress(Forbidden):
            if await config_blobs(self._github) != saved.config:
                return None
        for number, before in saved.pulls.items():
            if not await self._is_as_it_was(number, before):
                return None
        if await self._hides_a_failure({(run.id, run.attempt) for run in saved.runs}):
            return None
        pull, summary = min(saved.pulls, default=None), _text_of(check)
        return Outcome("failed", _UP_TO_DATE, summary, sha, pull, saved.jobs, saved.jobs_left_out)

    async def nothing_new(self, pulls: Collection[int]) -> Outcome | None:
        """Nothing is red, or it is told in a report of which the Action has saved nothing."""
        runs, sha = self._runs, self._sha
        if runs[0].conclusion in FAILED:
            return None
        threads = {number: Thread(await self._github.comments(number)) for number in pulls}
        # Without a comment, only the check run shows a failure that ran on the base's commit.
        has_no_report = any(not thread.reports for thread in threads.values())
        checks = []
        if has_no_report or self._has_had_trouble():
            checks = list(filter(is_whyreds, await named_checks(self._github, sha)))
        own = next(filter(self._context.writer.made, checks), None)
        if own and not self._says_nothing_failed(own):
            return None
        if failed := self._failures():
            if not own and (outcome := await self._told_elsewhere(failed, checks, threads)):
                return outcome
            config = (await self._context.settings()).config
            if not all(config.skips_workflow(run.name, run.path) for run in failed):
                return None
        for number, thread in threads.items():
            is_right = self._is_up_to_date(thread) and not thread.shows_red
            if thread.reports and not (is_right or await self._has_moved_on(number)):
                return None
        if await self._hides_a_failure():
            return None
        return Outcome(self._verdict(), _NO_FAILURE, _NO_FAILURE, sha, min(pulls, default=None))

    async def _told_elsewhere(
        self, failed: Sequence[WorkflowRun], apps: Sequence[CheckRun], threads: dict[int, Thread]
    ) -> Outcome | None:
        """By the App, or by a comment alone. The `report` output is not worth the logs again."""
        comments = [comment for thread in threads.values() for comment in thread.comments]
        if shows_the_app(apps, comments) and not any(map(is_ours, comments)):
            is_told = any(run.conclusion in FAILED for run in failed)
            is_told &= not apps or bool(apps[0].text)
        else:
            shown = [self._is_up_to_date(each) and each.shows_red for each in threads.values()]
            is_told = bool(shown) and all(shown) and not await self._hides_a_failure()
        if not is_told:
            return None
        summary, pull = _text_of(apps[0]) if apps else _UP_TO_DATE, min(threads, default=None)
        return Outcome("failed", _UP_TO_DATE, summary, self._sha, pull, jobs_left_out=len(failed))

    def _has_had_trouble(self) -> bool:
        return any(run.attempt > 1 or may_have_failed(run) for run in self._runs)

    def _failures(self) -> list[WorkflowRun]:
        """A re-run that has no result leaves the failure before it standing."""
        red = (run for run in self._runs if run.conclusion in FAILED or _is_undecided_rerun(run))
        return [run for run in red if not _has_passed_since(run, self._runs)]

    def _verdict(self) -> Verdict:
        if not all(map(is_finished, self._runs)):
            return "pending"
        return "passed" if any(run.conclusion == "success" for run in self._runs) else "skipped"

    def _says_nothing_failed(self, check: CheckRun) -> bool:
        saved = saved_in(check.summary or "")
        stamp = saved.stamp if saved else None
        return stamp is not None and not stamp.is_red and stamp.is_up_to_date(self._sha, self._runs)

    def _may_have_a_new_pull(self, saved: Saved) -> bool:
        """A fork's run names none. A new one starts runs of its own."""
        run = self._runs[0]
        if run.head_repository_id != run.repository_id:
            return run.id > saved.newest_run
        at_this_commit = {pull.number for pull in run.pulls if pull.head_sha == self._sha}
        return not at_this_commit <= saved.pulls.keys()

    async def _hides_a_failure(self, known: Collection[tuple[int, int]] = ()) -> bool:
        """Whether a cancelled run timed out, or had a job fail first. Each costs two calls.

        A push cancels many at once, and so the event of one looks at that one alone.
        """
        runs = self._runs
        for run in runs[:1] if runs[0].conclusion == "cancelled" else runs:
            is_open = (run.id, run.attempt) not in known and not _has_passed_since(run, runs)
            if run.conclusion == "cancelled" and is_open:
                limit = self._context.process.scanner.limits.jobs_per_run
                record = (await plan_for(self._github, run, Config(), limit)).record
                if record.outcome != "silent" or record.jobs:
                    return True
        return False

    async def _is_as_it_was(self, number: int, before: SavedPull) -> bool:
        thread = Thread(await self._github.comments(number))
        if thread.last_command != before.last_command:
            return False
        if not before.is_owed_a_report or self._is_up_to_date(thread):
            return True
        if before.only_when_ready and not thread.reports:
            return (await self._github.pull(number)).draft
        return await self._has_moved_on(number)

    def _is_up_to_date(self, thread: Thread) -> bool:
        is_alone = len(thread.reports) == 1 and not shows_the_app((), thread.comments)
        stamp = thread.stamp
        return is_alone and stamp is not None and stamp.is_up_to_date(self._sha, self._runs)

    async def _has_moved_on(self, number: int) -> bool:
        """The report is of another commit now, whose own runs keep it up to date."""
        named = (pull.head_sha for pull in self._runs[0].pulls if pull.number == number)
        head = next(named, None) or (await self._github.pull(number)).head_sha
        return self._runs[0].event in ("pull_request", "push") and head != self._sha


def _text_of(check: CheckRun) -> str:
    return paragraphs(without_saved(check.summary or ""), check.text or "")


def _is_undecided_rerun(run: WorkflowRun) -> bool:
    return run.attempt > 1 and run.conclusion != "success"


def _has_passed_since(red: WorkflowRun, runs: Sequence[WorkflowRun]) -> bool:
    alike = (run for run in runs if _kind(run) == _kind(red) and len(run.pulls) < 2)
    return any(run.conclusion == "success" and _start(run) > _start(red) for run in alike)


def _kind(run: WorkflowRun) -> tuple[int, str, str | None]:
    return run.workflow_id, run.event, run.head_branch


def _start(run: WorkflowRun) -> tuple[float, int]:
    return run.started_at.timestamp() if run.started_at else 0, run.id
