"""Letting the Action end early, with no log downloaded, when a completed run changes no report.

The workflow that runs whyred may not be triggered by every other workflow, and GitHub drops events
that wait too long. So even the event of a run that passed has to look for the failures of other
runs.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress

from bot.action.result import StepResult, Verdict
from bot.action.saved import SavedCommit, SavedPull, saved_in, without_saved
from bot.action.thread import CommentThread
from bot.action.writers import checks_with_our_name, is_app_present, is_own_comment, own_check
from bot.config import Config
from bot.github import CheckRun, Forbidden, Repository, WorkflowRun
from bot.github.session import PAGE_SIZE
from bot.report.text import paragraphs
from bot.triage.analyse.plan import plan_for
from bot.triage.context import Context
from bot.triage.fetch.config import config_blobs
from bot.triage.fetch.listing import with_older_runs
from bot.triage.publish.handover import is_whyred_check
from bot.triage.recording import FAILED, is_finished, may_have_failed

_UP_TO_DATE = "The report is up to date."
_NO_FAILURE = "No failure to report."


async def runs_on_commit(github: Repository, sha: str, own_workflow: str) -> list[WorkflowRun]:
    """List the runs on a commit, without whyred's own."""
    runs = await with_older_runs(github, sha, await github.runs_at(sha, limit=PAGE_SIZE))
    return [run for run in runs if own_workflow not in (run.path, run.name)]


async def event_run_and_siblings(
    github: Repository, event_run: WorkflowRun, sha: str, own_workflow: str
) -> list[WorkflowRun]:
    """Return the event's run, followed by the other runs on its commit.

    If the event is late and the run has a later attempt, that attempt takes its place.
    """
    runs = await runs_on_commit(github, sha, own_workflow)
    later_attempts = (
        run for run in runs if run.id == event_run.id and run.attempt > event_run.attempt
    )
    return [next(later_attempts, event_run), *(run for run in runs if run.id != event_run.id)]


class ReportShortcuts:
    """Each public method returns the step's result if no report has to be written, or else None."""

    def __init__(self, context: Context, runs: Sequence[WorkflowRun], sha: str) -> None:
        """`runs` are those on the commit, with the event's run first."""
        self._context = context
        self._github = context.github
        self._runs = runs
        self._event_run = runs[0]
        self._sha = sha

    async def result_if_already_reported(self) -> StepResult | None:
        """Return the saved result, if the commit is red and nothing has changed since."""
        runs, sha = self._runs, self._sha
        if not self._any_run_may_have_failed():
            return None
        check = await own_check(self._github, sha)
        if check is None:
            return None
        saved = saved_in(check.summary or "")
        if not (saved and saved.stamp and saved.stamp.is_red):
            return None
        if self._may_have_a_new_pull(saved) or not saved.stamp.is_up_to_date(sha, runs):
            return None
        with suppress(Forbidden):
            if await config_blobs(self._github) != saved.config:
                return None
        for number, saved_pull in saved.pulls.items():
            if not await self._is_pull_unchanged(number, saved_pull):
                return None
        if await self._cancellation_hides_failure({(run.id, run.attempt) for run in saved.runs}):
            return None
        pull, summary = min(saved.pulls, default=None), _visible_text(check)
        return StepResult(
            "failed", _UP_TO_DATE, summary, sha, pull, saved.jobs, saved.jobs_left_out
        )

    async def result_if_nothing_new(self, pulls: Collection[int]) -> StepResult | None:
        """Return a result if nothing has failed, or if the failures are already reported, by the
        App or by a comment that has no check run.
        """
        if self._event_run.conclusion in FAILED:
            return None
        threads = {number: CommentThread(await self._github.comments(number)) for number in pulls}
        # Without a comment, only the check run shows a failure that ran on the base's commit.
        lacks_a_comment = any(not thread.reports for thread in threads.values())
        checks = []
        if lacks_a_comment or self._any_run_may_have_failed():
            checks = list(
                filter(is_whyred_check, await checks_with_our_name(self._github, self._sha))
            )
        actions_check = next(filter(self._context.writer.made, checks), None)
        if actions_check and not self._says_nothing_failed(actions_check):
            return None
        if failures := self._standing_failures():
            if not actions_check and (
                result := await self._result_if_reported_elsewhere(failures, checks, threads)
            ):
                return result
            config = (await self._context.load_config()).config
            if not all(config.skips_workflow(run.name, run.path) for run in failures):
                return None
        for number, thread in threads.items():
            is_correct = self._is_comment_up_to_date(thread) and not thread.shows_red
            if thread.reports and not (is_correct or await self._has_another_head(number)):
                return None
        if await self._cancellation_hides_failure():
            return None
        return StepResult(
            self._verdict(), _NO_FAILURE, _NO_FAILURE, self._sha, min(pulls, default=None)
        )

    async def _result_if_reported_elsewhere(
        self,
        failures: Sequence[WorkflowRun],
        app_checks: Sequence[CheckRun],
        threads: dict[int, CommentThread],
    ) -> StepResult | None:
        """Return a result if the App, or a comment with no check run, reports the failures.

        The result lists no jobs, because the `report` output is not worth reading the logs again.
        """
        comments = [comment for thread in threads.values() for comment in thread.comments]
        if is_app_present(app_checks, comments) and not any(map(is_own_comment, comments)):
            if not any(run.conclusion in FAILED for run in failures):
                return None
            if app_checks and not app_checks[0].text:
                return None
        else:
            all_show_failures = all(
                self._is_comment_up_to_date(thread) and thread.shows_red
                for thread in threads.values()
            )
            if not threads or not all_show_failures or await self._cancellation_hides_failure():
                return None
        summary = _visible_text(app_checks[0]) if app_checks else _UP_TO_DATE
        pull = min(threads, default=None)
        return StepResult(
            "failed", _UP_TO_DATE, summary, self._sha, pull, jobs_left_out=len(failures)
        )

    def _any_run_may_have_failed(self) -> bool:
        """Tell whether any run may have failed, in its latest attempt or in an earlier one."""
        return any(run.attempt > 1 or may_have_failed(run) for run in self._runs)

    def _standing_failures(self) -> list[WorkflowRun]:
        """Return the failed runs that have not passed since.

        A re-run that has not passed counts as failed.
        """
        red = (run for run in self._runs if run.conclusion in FAILED or _is_rerun_without_pass(run))
        return [run for run in red if not _has_passed_since(run, self._runs)]

    def _verdict(self) -> Verdict:
        if not all(map(is_finished, self._runs)):
            return "pending"
        return "passed" if any(run.conclusion == "success" for run in self._runs) else "skipped"

    def _says_nothing_failed(self, check: CheckRun) -> bool:
        """Tell whether the check run is up to date and shows no failure."""
        saved = saved_in(check.summary or "")
        stamp = saved.stamp if saved else None
        return stamp is not None and not stamp.is_red and stamp.is_up_to_date(self._sha, self._runs)

    def _may_have_a_new_pull(self, saved: SavedCommit) -> bool:
        run = self._event_run
        if run.head_repository_id != run.repository_id:
            # A fork's run names no pull request, but a new pull request starts new runs.
            return run.id > saved.newest_run
        pulls_at_this_commit = {pull.number for pull in run.pulls if pull.head_sha == self._sha}
        return not pulls_at_this_commit <= saved.pulls.keys()

    async def _cancellation_hides_failure(
        self, known_attempts: Collection[tuple[int, int]] = ()
    ) -> bool:
        """Tell whether a cancelled run timed out, had a job fail first, or still lists unfinished
        jobs.

        A superseded run costs two calls, and any other up to one more for each further cancelled
        job.

        A push cancels many runs at once, so the event of a cancelled run examines only that run.
        """
        runs = self._runs
        candidates = [self._event_run] if self._event_run.conclusion == "cancelled" else runs
        for run in candidates:
            if run.conclusion != "cancelled":
                continue
            if (run.id, run.attempt) in known_attempts or _has_passed_since(run, runs):
                continue
            limit = self._context.process.scanner.limits.jobs_per_run
            record = (await plan_for(self._github, run, Config(), limit)).record
            if record.outcome != "silent" or record.jobs:
                return True
        return False

    async def _is_pull_unchanged(self, number: int, saved_pull: SavedPull) -> bool:
        """Tell whether the pull request has no new command, and needs no new comment."""
        thread = CommentThread(await self._github.comments(number))
        if thread.last_command != saved_pull.last_command:
            return False
        if not saved_pull.is_owed_a_report or self._is_comment_up_to_date(thread):
            return True
        if saved_pull.only_when_ready and not thread.reports:
            return (await self._github.pull(number)).draft
        return await self._has_another_head(number)

    def _is_comment_up_to_date(self, thread: CommentThread) -> bool:
        if len(thread.reports) != 1 or is_app_present((), thread.comments):
            return False
        stamp = thread.stamp
        return stamp is not None and stamp.is_up_to_date(self._sha, self._runs)

    async def _has_another_head(self, number: int) -> bool:
        """Tell whether the pull request is at another commit, whose own runs update its comment.

        Only a `pull_request` or `push` run can show that.
        """
        named_heads = (pull.head_sha for pull in self._event_run.pulls if pull.number == number)
        head_sha = next(named_heads, None) or (await self._github.pull(number)).head_sha
        return self._event_run.event in ("pull_request", "push") and head_sha != self._sha


def _visible_text(check: CheckRun) -> str:
    return paragraphs(without_saved(check.summary or ""), check.text or "")


def _is_rerun_without_pass(run: WorkflowRun) -> bool:
    """Tell whether it is a re-run that has not passed, which leaves the failure before standing."""
    return run.attempt > 1 and run.conclusion != "success"


def _has_passed_since(failure: WorkflowRun, runs: Sequence[WorkflowRun]) -> bool:
    """Tell whether a later run of the same workflow, event and branch has passed.

    A run that names several pull requests does not count, because it may have tested another base.
    """
    alike = (run for run in runs if _series_of(run) == _series_of(failure) and len(run.pulls) < 2)
    return any(
        run.conclusion == "success" and _start_order(run) > _start_order(failure) for run in alike
    )


def _series_of(run: WorkflowRun) -> tuple[int, str, str | None]:
    return run.workflow_id, run.event, run.head_branch


def _start_order(run: WorkflowRun) -> tuple[float, int]:
    started_at = run.started_at.timestamp() if run.started_at else 0
    return started_at, run.id
