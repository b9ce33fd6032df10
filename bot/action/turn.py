"""One event's work: recall the past, let `bot.triage` write, and say how the commit stands."""

import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

import tenacity

from bot.action.memory import ActionStore
from bot.action.outcome import Outcome, outcome_of
from bot.action.postscripts import ActionPostscripts
from bot.action.recall import Recall
from bot.action.thread import Thread, read_thread
from bot.action.writers import is_ours, named_checks, own_check, shows_the_app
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

PATIENCE_SECONDS = 20
"""The longest that a runner is kept waiting, at a time, for what GitHub cannot give yet."""
LOOKS_AFTER_WRITING = 2

_LEFT_TO_THE_APP = "whyred's App is installed here, so the report and the commands are left to it."
_LEFT_ALONE = "Some of what the posted report shows could not be read now, so it stays as it is."


class Turn(Listener):
    def __init__(
        self,
        context: Context,
        memory: ActionStore,
        postscripts: ActionPostscripts,
        troubles: list[GitHubError],
        *,
        patience: Patience,
        default_branch: str | None,
        has_model: bool,
    ) -> None:
        """What keeps something from being written is added to `troubles`."""
        self._troubles = troubles
        self._context = replace(context, listener=self, postscripts=postscripts)
        self._memory = memory
        self._postscripts = postscripts
        self._patience = patience
        self._default_branch = default_branch
        self._recall = Recall(self._context, memory, has_model=has_model)
        self._has_commented = False

    def commented(self) -> None:
        self._has_commented = True

    def went_without(self, what: str, error: GitHubError) -> None:
        self._postscripts.lacks_evidence |= isinstance(error, Unavailable)

    async def after_run(
        self, work: AnalyseRun, sha: str, numbers: Sequence[int], more: Sequence[Task]
    ) -> Outcome:
        context = self._context
        await self._memory.restore(sha, await context.settings())
        follow_ups = await perform(work, context)
        self._memory.done.add((work.run, work.attempt))
        await self._recall.commit(sha)
        pulls = [await context.github.pull(number) for number in numbers]
        threads = [await self._recall.pull(pull) for pull in pulls]
        await self._recall.other_pulls(sha, self._default_branch)
        subject = next((pull for pull in pulls if pull.head_sha == sha), sha)
        if await self._gives_way(sha, threads):
            # The App cannot take back the annotations of a check run that the Action has made.
            if await own_check(context.github, sha):
                await self._write([PublishCheck(sha=sha)], [])
            return await self._outcome(subject, _LEFT_TO_THE_APP)
        comments = [PublishComment(pull=number) for number in numbers]
        # The check run first: by it the App, hearing of the comment, knows whose that is.
        await self._write([PublishCheck(sha=sha), *comments, *follow_ups, *more], pulls)
        return await self._outcome(subject)

    async def after_command(self, order: RunCommand) -> Outcome:
        context, began = self._context, time.time()
        pull = await context.github.pull(order.pull)
        thread = await read_thread(context, pull)
        # The Action's own check runs may hold a secret, whoever reports now.
        if order.name != "forget" and await self._gives_way(pull.head_sha, [thread]):
            return Outcome("skipped", _LEFT_TO_THE_APP)
        self._memory.learn(pull, thread)
        is_admitted = pull.is_open and not thread.admissions.get(order.comment, Admission()).wait
        if reads_logs := is_admitted and order.name not in ("help", "forget"):
            context.github.refresh()
            await self._recall.pull(pull)
            await self._recall.other_pulls(pull.head_sha, self._default_branch)
        elif order.name == "forget":
            await self._recall.red_commits(pull, thread)
        follow_ups = await self._persistently(partial(perform, order, context))
        # A log that was read a moment ago is not read once more.
        work = [e.but(asked_at=began) if isinstance(e, AnalyseAgain) else e for e in follow_ups]
        await self._write(work, [pull] * reads_logs)
        return await self._outcome(pull) if reads_logs else Outcome("skipped", "Command handled.")

    async def _write(self, work: Sequence[Task], pulls: Sequence[Pull]) -> None:
        model_calls = dict(self._memory.model_calls)
        try:
            await perform_all(self._context, *work, longest_wait=PATIENCE_SECONDS)
        except RateLimited as error:
            self._troubles.append(error)
        except GitHubError:
            # One refusal must not stop the rest, and a write that got no answer has more tries.
            for each in dict.fromkeys(work):
                await self._try(partial(perform_all, self._context, each))
        for pull in pulls if self._memory.model_calls != model_calls else ():
            await self._try(partial(perform_all, self._context, PublishCheck(sha=pull.head_sha)))
        # Another run may have written at the same moment: a second comment, or an older state.
        # So may the App, and a writer may have said `forget`.
        for _ in range(LOOKS_AFTER_WRITING):
            self._has_commented = False
            for pull in pulls:
                await self._try(partial(self._look_again, pull))
            if not self._has_commented:
                break

    async def _look_again(self, pull: Pull) -> None:
        context = self._context
        context.github.refresh()
        forgotten_at = self._memory.threads[pull.number][1].forgotten_at
        thread = await self._recall.pull(pull)
        if thread.forgotten_at not in (None, forgotten_at):
            # Editing would not do: a comment's history keeps what was edited away.
            await self._withdraw(thread.reports)
            await perform_all(context, BlankChecks(sha=pull.head_sha))
            await withdraw_suggestions(context, pull.number)
        if shows_the_app((), thread.comments):
            await self._withdraw(thread.comments)
            await perform_all(context, PublishCheck(sha=pull.head_sha))
        else:
            await perform_all(context, PublishComment(pull=pull.number))

    async def _try(self, act: Callable[[], Awaitable[None]]) -> None:
        try:
            await self._persistently(act)
        except GitHubError as error:
            self._troubles.append(error)

    async def _persistently(self, act: Callable[[], Awaitable[T]]) -> T:
        """The client sends a write only once. The whole act, which reads first, can be repeated."""
        patience = self._patience
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Unavailable),
            stop=tenacity.stop_after_attempt(patience.attempts)
            | tenacity.stop_after_delay(PATIENCE_SECONDS),
            wait=tenacity.wait_exponential(patience.backoff),
            reraise=True,
        )
        return await retrying(act)

    async def _gives_way(self, sha: str, threads: Sequence[Thread]) -> bool:
        """Where the App is at work too, the Action takes its own comments back."""
        comments = [comment for thread in threads for comment in thread.comments]
        if not shows_the_app(await named_checks(self._context.github, sha), comments):
            return False
        self._postscripts.leaves_comments_to_the_app = True
        await self._withdraw(comments)
        return True

    async def _withdraw(self, comments: Sequence[Comment]) -> None:
        with suppress(Forbidden):
            for comment in filter(is_ours, comments):
                await self._context.github.delete_comment(comment.id)

    async def _outcome(self, subject: Pull | str, remark: str = "") -> Outcome:
        state = await self._recall.state(subject)
        # The summary needs no call, so it is written even when the token has none left.
        report = await load_report(replace(self._context, tolerated_error=GitHubError), state)
        remark = remark or (_LEFT_ALONE if self._postscripts.left_a_report_alone else "")
        outcome = outcome_of(report.commit, state.pull.number if state.pull else None, remark)
        if not state.forgotten or outcome.verdict == "failed":
            return outcome
        # Of a forgotten run that was cancelled it is no longer known whether it had failed.
        has_failed = any(run.conclusion in FAILED for run in state.live)
        return replace(outcome, verdict="failed" if has_failed else "skipped")
