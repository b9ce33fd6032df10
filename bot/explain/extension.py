"""`/whyred explain` and `explain:` in the config, for the App and the Action.

Publishing only shows what is in the cache. The model is asked by work of its own, which then has
the comment published again, so no report ever waits for a model.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence

import structlog

from bot.explain import replies
from bot.explain.calls import Calls
from bot.explain.explainer import Answer, Explainer
from bot.explain.question import Question, questions_about, with_explanations
from bot.explain.settings import ModelSettings
from bot.report.markdown.replies import not_analysed_reply, nothing_failed_reply
from bot.report.state import CommitState
from bot.triage.context import Context, Extension, UseCase
from bot.triage.load.report import load_report
from bot.triage.load.survey import load_survey
from bot.triage.publish.own_comments import post_reply
from bot.triage.tasks import PublishComment, PullTask, RunCommand, Task

log = structlog.get_logger(__name__)

AT_ONCE = 2
"""In one process. More would let a slow model take the workers that publish."""
BUSY_SECONDS = 5


class Explain(PullTask):
    kind = "explain"

    asked: bool = False
    """A person did, and is owed an answer."""

    @property
    def subject(self) -> str:
        return f"explain/{self.pull}"


class Explaining(Extension):
    def __init__(self, settings: ModelSettings, calls: Callable[[Context], Calls]) -> None:
        self._settings = settings
        self._calls = calls
        self._turns = asyncio.Semaphore(AT_ONCE)

    def use_cases(self) -> Mapping[type[Task], UseCase]:
        return {Explain: self._explain}

    def tasks_for_command(self, order: RunCommand) -> list[Task]:
        return [Explain(pull=order.pull, asked=True)] if order.name == "explain" else []

    async def add_to(
        self, head: CommitState, pull: int, context: Context
    ) -> tuple[CommitState, list[Task]]:
        mode = (await context.settings()).config.explain
        if mode == "off" or not self._settings.explain_url or head.muted:
            return head, []
        questions = await asyncio.to_thread(questions_about, head)
        answers = await Explainer(self._settings, self._calls(context), pull).known(questions)
        is_due = any(each.is_open and _goes_unasked(each.question, mode) for each in answers)
        said = ((each.question, each.explanation) for each in answers if each.explanation)
        return with_explanations(head, said), [Explain(pull=pull)] if is_due else []

    async def forget(self, pull: int, context: Context) -> None:
        await self._calls(context).forget(pull)

    async def _explain(self, work: Explain, context: Context) -> list[Task]:
        if self._turns.locked():
            return [work.but(delay=BUSY_SECONDS)]
        async with self._turns:
            body, follow_ups = await self._answer(work, context)
        if work.asked and body:
            await post_reply(context, work.pull, body)
        return follow_ups

    async def _answer(self, work: Explain, context: Context) -> tuple[str, list[Task]]:
        if not self._settings.explain_url:
            return replies.NO_MODEL, []
        # Consent may just have been given or withdrawn, or a redact pattern added.
        settings = await context.settings(fresh=True)
        if (mode := settings.config.explain) == "off":
            return replies.BROKEN_CONFIG if settings.problem else replies.NO_CONSENT, []
        if not (pull := await context.github.pull(work.pull)).is_open:
            return "", []
        state = await load_survey(context, pull)
        if not state.failures:
            if analyses := state.missing_analyses():
                return not_analysed_reply(), analyses
            return replies.NO_LINES if state.forgotten else nothing_failed_reply(state.sha), []
        head = (await load_report(context, state)).commit
        questions = await asyncio.to_thread(questions_about, head)
        wanted = [each for each in questions if work.asked or _goes_unasked(each, mode)]
        explainer = Explainer(self._settings, self._calls(context), work.pull, work.asked)
        answers = await explainer.answer(wanted)
        _log(answers)
        # Without news there is no publishing, or each would ask for the other without end.
        is_news = any(each.explanation and (work.asked or each.is_new) for each in answers)
        publish: list[Task] = [PublishComment(pull=work.pull)] * is_news
        return replies.answers_reply(answers, head), publish


def _goes_unasked(question: Question, mode: str) -> bool:
    return mode == "always" or (mode == "unclear" and question.is_unclear)


def _log(answers: Sequence[Answer]) -> None:
    for problem in dict.fromkeys(each.problem for each in answers if each.problem):
        log.warning("a cause has no explanation", reason=problem)
