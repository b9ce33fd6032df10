"""Reporting on one event: rebuild the store, have `bot.triage` write, and return the result."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import tenacity

from bot.action.postscripts import ActionPostscripts
from bot.action.rebuild import StoreRebuilder
from bot.action.result import StepResult, result_for
from bot.action.store import ActionStore
from bot.action.thread import CommentThread, read_thread
from bot.action.writers import checks_with_our_name, is_app_present, is_own_comment, own_check
from bot.github import Comment, Forbidden, GitHubError, Patience, Pull, RateLimited, Unavailable
from bot.triage.context import Context
from bot.triage.hooks import Listener
from bot.triage.load.report import load_report
from bot.triage.perform import perform, perform_all
from bot.triage.publish.review import withdraw_suggestions
from bot.triage.recording import FAILED
from bot.triage.records import Admission
from bot.triage.tasks import (
    AnalyseAgain,
    AnalyseRun,
    BlankChecks,
    PublishCheck,
    PublishComment,
    RunCommand,
    Task,
)

T = TypeVar("T")

MAX_WAIT_SECONDS = 20
"""The longest that a runner is kept waiting, at a time, for what GitHub cannot give yet."""
MAX_RECONCILE_ROUNDS = 2
"""How often the comments are read again after writing, to mend what a concurrent writer did."""

_LEFT_TO_THE_APP = "whyred's App is installed here, so the report and the commands are left to it."
_LEFT_ALONE = "Some of what the posted report shows could not be read now, so it stays as it is."


class EventReporter(Listener):
    """Does the tasks of one event. Other runs of the Action, or the App, may write meanwhile."""

    def __init__(
        self,
        context: Context,
        store: ActionStore,
        postscripts: ActionPostscripts,
        errors: list[GitHubError],
        *,
        patience: Patience,
        default_branch: str | None,
        has_model: bool,
    ) -> None:
        """An error that keeps something from being written is appended to `errors`."""
        self._errors = errors
        self._context = replace(context, listener=self, postscripts=postscripts)
        self._store = store
        self._postscripts = postscripts
        self._patience = patience
        self._default_branch = default_branch
        self._rebuilder = StoreRebuilder(self._context, store, has_model=has_model)
        self._has_commented = False

    def commented(self) -> None:
        self._has_commented = True

    def went_without(self, what: str, error: GitHubError) -> None:
        if isinstance(error, Unavailable):
            self._postscripts.lacks_evidence = True

    async def report_run(
        self, task: AnalyseRun, sha: str, pull_numbers: Sequence[int], extra_tasks: Sequence[Task]
    ) -> StepResult:
        """Analyse a completed run, and publish the reports on its commit and pull requests."""
        context = self._context
        await self._store.restore(sha, await context.load_config())
        follow_ups = await perform(task, context)
        self._store.analysed_attempts.add((task.run, task.attempt))
        await self._rebuilder.load_commit(sha)
        pulls = [await context.github.pull(number) for number in pull_numbers]
        threads = [await self._rebuilder.load_pull(pull) for pull in pulls]
        await self._rebuilder.apply_forgets_of_other_pulls(sha, self._default_branch)
        subject = next((pull for pull in pulls if pull.head_sha == sha), sha)
        if await self._give_way_to_app(sha, threads):
            # The App cannot take back the annotations of a check run that the Action has made.
            if await own_check(context.github, sha):
                await self._publish([PublishCheck(sha=sha)], [])
            return await self._result_for(subject, _LEFT_TO_THE_APP)
        comments = [PublishComment(pull=number) for number in pull_numbers]
        # The check run goes first. When the App hears of the comment, the check run tells it that
        # the Action wrote that.
        await self._publish([PublishCheck(sha=sha), *comments, *follow_ups, *extra_tasks], pulls)
        return await self._result_for(subject)

    async def run_command(self, command: RunCommand) -> StepResult:
        context, started_at = self._context, time.time()
        pull = await context.github.pull(command.pull)
        thread = await read_thread(context, pull)
        # A `forget` is never left to the App, since the Action's check runs may hold a secret.
        if command.name != "forget" and await self._give_way_to_app(pull.head_sha, [thread]):
            return StepResult("skipped", _LEFT_TO_THE_APP)
        self._store.save_thread(pull, thread)
        is_admitted = pull.is_open and not thread.admissions.get(command.comment, Admission()).wait
        reads_logs = is_admitted and command.name not in ("help", "forget")
        if reads_logs:
            context.github.clear_response_cache()
            await self._rebuilder.load_pull(pull)
            await self._rebuilder.apply_forgets_of_other_pulls(pull.head_sha, self._default_branch)
        elif command.name == "forget":
            await self._rebuilder.restore_red_commits(pull, thread)

        follow_ups = []
        for task in await self._with_retries(partial(perform, command, context)):
            if isinstance(task, AnalyseAgain):
                # This keeps the logs that were read just above from being read once more.
                task = task.but(asked_at=started_at)
            follow_ups.append(task)

        if not reads_logs:
            await self._publish(follow_ups, [])
            return StepResult("skipped", "Command handled.")
        await self._publish(follow_ups, [pull])
        return await self._result_for(pull)

    async def _publish(self, tasks: Sequence[Task], pulls: Sequence[Pull]) -> None:
        """Do the tasks, and then make sure that the comments on `pulls` are still right."""
        model_calls_before = dict(self._store.model_calls)
        try:
            await perform_all(self._context, *tasks, longest_wait=MAX_WAIT_SECONDS)
        except RateLimited as error:
            self._errors.append(error)
        except GitHubError:
            # One refusal must not stop the rest, and a write that got no answer has more tries.
            for task in dict.fromkeys(tasks):
                await self._try(partial(perform_all, self._context, task))
        if self._store.model_calls != model_calls_before:
            # The check run is where the model's calls are saved.
            for pull in pulls:
                await self._try(
                    partial(perform_all, self._context, PublishCheck(sha=pull.head_sha))
                )
        for _ in range(MAX_RECONCILE_ROUNDS):
            self._has_commented = False
            for pull in pulls:
                await self._try(partial(self._reconcile, pull))
            if not self._has_commented:
                break

    async def _reconcile(self, pull: Pull) -> None:
        """Read the comments again, and respond to what happened while the Action was writing.

        Another run may have posted a second comment or an older state, the App may have reported,
        and a writer may have said `forget`.
        """
        context = self._context
        context.github.clear_response_cache()
        previous_forget = self._store.threads[pull.number].thread.forgotten_at
        thread = await self._rebuilder.load_pull(pull)
        if thread.forgotten_at not in (None, previous_forget):
            # Editing would not do: a comment's history keeps what was edited away.
            await self._delete_own_comments(thread.reports)
            await perform_all(context, BlankChecks(sha=pull.head_sha))
            await withdraw_suggestions(context, pull.number)
        if is_app_present((), thread.comments):
            await self._delete_own_comments(thread.comments)
            await perform_all(context, PublishCheck(sha=pull.head_sha))
        else:
            await perform_all(context, PublishComment(pull=pull.number))

    async def _try(self, operation: Callable[[], Awaitable[None]]) -> None:
        """Run an operation with retries, and record its error instead of raising it."""
        try:
            await self._with_retries(operation)
        except GitHubError as error:
            self._errors.append(error)

    async def _with_retries(self, operation: Callable[[], Awaitable[T]]) -> T:
        """Run an operation, and repeat it while GitHub is unavailable.

        The client sends a write only once. A whole operation reads first, so it is safe to repeat.
        """
        patience = self._patience
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=tenacity.stop_after_attempt(patience.attempts)
            | tenacity.stop_after_delay(MAX_WAIT_SECONDS),
            wait=tenacity.wait_exponential(patience.backoff),
            reraise=True,
        )
        return await retrying(operation)

    async def _give_way_to_app(self, sha: str, threads: Sequence[CommentThread]) -> bool:
        """If the App is here too, leave the comments and the retries to it, and return True."""
        comments = [comment for thread in threads for comment in thread.comments]
        if not is_app_present(await checks_with_our_name(self._context.github, sha), comments):
            return False
        self._postscripts.leaves_comments_to_the_app = True
        self._context = replace(self._context, may_retry=False)
        await self._delete_own_comments(comments)
        return True

    async def _delete_own_comments(self, comments: Sequence[Comment]) -> None:
        with suppress(Forbidden):
            for comment in filter(is_own_comment, comments):
                await self._context.github.delete_comment(comment.id)

    async def _result_for(self, subject: Pull | str, remark: str = "") -> StepResult:
        survey = await self._rebuilder.current_survey(subject)
        # Writing the summary takes no call, so it must succeed even when the token has none left.
        report = await load_report(replace(self._context, tolerated_error=GitHubError), survey)
        if not remark and self._postscripts.left_a_report_alone:
            remark = _LEFT_ALONE
        result = result_for(report.commit, survey.pull.number if survey.pull else None, remark)
        if not survey.forgotten or result.verdict == "failed":
            return result
        # Whether a forgotten run had failed is known only from its conclusion. For a cancelled
        # one, that does not tell.
        has_failed = any(run.conclusion in FAILED for run in survey.live)
        return replace(result, verdict="failed" if has_failed else "skipped")
