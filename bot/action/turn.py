"""One event's work: recall the past, let `bot.triage` write, and say how the commit stands."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from bot.action.memory import ActionMemory
from bot.action.outcome import Outcome, outcome_of
from bot.action.recall import Recall
from bot.action.thread import Thread, read_thread
from bot.action.writers import is_ours, shows_the_app
from bot.github import Comment, Forbidden, GitHubError, Pull, RateLimited, Unavailable
from bot.triage.context import Context, Listener
from bot.triage.events import CHECK_NAME
from bot.triage.perform import finish, perform
from bot.triage.records import Admission
from bot.triage.state.facts import load_facts
from bot.triage.state.head import head_of
from bot.triage.work import Analyse, Obey, PublishCheck, PublishComment, Work

PATIENCE_SECONDS = 20
"""The longest that a runner is kept waiting, at a time, for what GitHub cannot give yet."""
LOOKS_AFTER_WRITING = 2

_LEFT_TO_THE_APP = "whyred's App is installed here, so the report and the commands are left to it."


class Turn(Listener):
    def __init__(self, context: Context, memory: ActionMemory, troubles: list[GitHubError]) -> None:
        """What keeps something from being written is added to `troubles`."""
        self._troubles = troubles
        self._context = replace(context, listener=self)
        self._memory = memory
        self._recall = Recall(self._context, memory)
        self._has_commented = False

    def commented(self) -> None:
        self._has_commented = True

    async def after_run(
        self, work: Analyse, sha: str, numbers: Sequence[int], more: Sequence[Work]
    ) -> Outcome:
        follow_ups = await perform(work, self._context)
        await self._recall.commit(sha)
        pulls = [await self._context.github.pull(number) for number in numbers]
        threads = [await self._recall.pull(pull) for pull in pulls]
        subject = next((pull for pull in pulls if pull.head_sha == sha), sha)
        if await self._gives_way(sha, threads):
            return await self._outcome(subject, _LEFT_TO_THE_APP)
        comments = [PublishComment(pull=number) for number in numbers]
        # The check run first: by it the App, hearing of the comment, knows whose that is.
        await self._write([PublishCheck(sha=sha), *comments, *follow_ups, *more], pulls)
        return await self._outcome(subject)

    async def after_command(self, order: Obey) -> Outcome:
        context = self._context
        pull = await context.github.pull(order.pull)
        thread = await read_thread(context, pull)
        # The Action's own check runs may hold a secret, whoever reports now.
        if order.name != "forget" and await self._gives_way(pull.head_sha, [thread]):
            return Outcome("skipped", _LEFT_TO_THE_APP)
        self._memory.learn(pull, thread)
        is_admitted = pull.is_open and not thread.admissions.get(order.comment, Admission()).wait
        if reads_logs := is_admitted and order.name not in ("help", "forget"):
            await self._recall.pull(pull)
        try:
            follow_ups = await perform(order, context)
        except Unavailable:
            follow_ups = await perform(order, context)
        # The logs were read a moment ago, so reading them again would only cost calls.
        fresh = [
            e.but(again=False, asked_at=0) if isinstance(e, Analyse) else e for e in follow_ups
        ]
        await self._write(fresh, [pull] * reads_logs)
        return await self._outcome(pull) if reads_logs else Outcome("skipped", "Command handled.")

    async def _write(self, work: Sequence[Work], pulls: Sequence[Pull]) -> None:
        try:
            await finish(self._context, *work, patience=PATIENCE_SECONDS)
        except RateLimited as error:
            self._troubles.append(error)
        except GitHubError:
            # One refusal must not stop the rest, and a write that got no answer has another try.
            for each in dict.fromkeys(work):
                await self._try(each)
        # Another run may have written at the same moment: a second comment, or an older state.
        # So may the App.
        for _ in range(LOOKS_AFTER_WRITING):
            is_needed, self._has_commented = self._has_commented, False
            for pull in pulls if is_needed else ():
                await self._try(PublishComment(pull=pull.number), after=pull)

    async def _try(self, work: Work, *, after: Pull | None = None) -> None:
        try:
            if after:
                thread = await self._recall.pull(after)
                if shows_the_app((), thread.comments):
                    return await self._withdraw(thread.comments)
            await finish(self._context, work)
        except GitHubError as error:
            self._troubles.append(error)

    async def _gives_way(self, sha: str, threads: Sequence[Thread]) -> bool:
        """Where the App is at work too, the Action takes its own comments back."""
        github, checks = self._context.github, []
        with suppress(Forbidden, Unavailable):
            checks = await github.check_runs(sha, name=CHECK_NAME)
        comments = [comment for thread in threads for comment in thread.comments]
        if not shows_the_app(checks, comments):
            return False
        await self._withdraw(comments)
        return True

    async def _withdraw(self, comments: Sequence[Comment]) -> None:
        with suppress(Forbidden):
            for comment in filter(is_ours, comments):
                await self._context.github.delete_comment(comment.id)

    async def _outcome(self, subject: Pull | str, remark: str = "") -> Outcome:
        state = await self._recall.state(subject)
        # The summary needs no call, so it is written even when the token has none left.
        facts = await load_facts(replace(self._context, bearable=GitHubError), state)
        return outcome_of(head_of(facts), state.pull.number if state.pull else None, remark)
