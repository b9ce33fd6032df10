"""`/whyred explain` and `explain:` in the config, for the App and the Action.

Publishing only shows what is in the cache. A separate task asks the model, and then has the
comment published again, so no report ever waits for a model.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence

import structlog

from bot.explain import command_replies
from bot.explain.calls import ModelCallStore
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

MAX_CONCURRENT_TASKS = 2
"""The limit for one process. With more, a slow model could occupy the workers that publish."""
BUSY_SECONDS = 5
"""How long a task is put off when that limit is reached."""


class Explain(PullTask):
    """Ask the model about a pull request's failures."""

    kind = "explain"

    asked: bool = False
    """A person gave the command, and is owed a reply."""

    @property
    def subject(self) -> str:
        return f"explain/{self.pull}"


class ExplainExtension(Extension):
    def __init__(self, settings: ModelSettings, calls: Callable[[Context], ModelCallStore]) -> None:
        self._settings = settings
        self._calls = calls
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_TASKS)

    def use_cases(self) -> Mapping[type[Task], UseCase]:
        return {Explain: self._explain}

    def tasks_for_command(self, command: RunCommand) -> list[Task]:
        return [Explain(pull=command.pull, asked=True)] if command.name == "explain" else []

    async def add_to(
        self, commit: CommitState, pull: int, context: Context
    ) -> tuple[CommitState, list[Task]]:
        mode = (await context.load_config()).config.explain
        if mode == "off" or not self._settings.explain_url or commit.muted:
            return commit, []
        questions = await asyncio.to_thread(questions_about, commit)
        explainer = Explainer(self._settings, self._calls(context), pull)
        answers = await explainer.cached_answers(questions)
        tasks: list[Task] = []
        if any(
            answer.needs_call and _is_explained_automatically(answer.question, mode)
            for answer in answers
        ):
            tasks.append(Explain(pull=pull))
        explained = (
            (answer.question, answer.explanation) for answer in answers if answer.explanation
        )
        return with_explanations(commit, explained), tasks

    async def forget(self, pull: int, context: Context) -> None:
        await self._calls(context).forget(pull)

    async def _explain(self, task: Explain, context: Context) -> list[Task]:
        if self._slots.locked():
            return [task.but(delay=BUSY_SECONDS)]
        async with self._slots:
            body, follow_ups = await self._answer(task, context)
        if task.asked and body:
            await post_reply(context, task.pull, body)
        return follow_ups

    async def _answer(self, task: Explain, context: Context) -> tuple[str, list[Task]]:
        """Ask the model if that is allowed. Return the reply comment's body and the next tasks."""
        if not self._settings.explain_url:
            return command_replies.NO_MODEL, []
        # Consent may just have been given or withdrawn, or a redact pattern added.
        settings = await context.load_config(fresh=True)
        mode = settings.config.explain
        if mode == "off":
            if settings.problem:
                return command_replies.BROKEN_CONFIG, []
            return command_replies.NO_CONSENT, []
        pull = await context.github.pull(task.pull)
        if not pull.is_open:
            return "", []
        survey = await load_survey(context, pull)
        if not survey.failures:
            if analyses := survey.missing_analyses():
                return not_analysed_reply(), analyses
            if survey.forgotten:
                return command_replies.NO_LINES, []
            return nothing_failed_reply(survey.sha), []

        commit = (await load_report(context, survey)).commit
        questions = await asyncio.to_thread(questions_about, commit)
        if not task.asked:
            questions = [
                question for question in questions if _is_explained_automatically(question, mode)
            ]
        explainer = Explainer(self._settings, self._calls(context), task.pull, by_person=task.asked)
        answers = await explainer.answer(questions)
        _log_problems(answers)
        # Publishing can ask for this task, so publishing with nothing new to show would loop.
        follow_ups: list[Task] = []
        if any(answer.explanation and (task.asked or answer.is_new) for answer in answers):
            follow_ups.append(PublishComment(pull=task.pull))
        return command_replies.answers_reply(answers, commit), follow_ups


def _is_explained_automatically(question: Question, mode: str) -> bool:
    return mode == "always" or (mode == "unclear" and question.is_unclear)


def _log_problems(answers: Sequence[Answer]) -> None:
    for problem in dict.fromkeys(answer.problem for answer in answers if answer.problem):
        log.warning("a cause has no explanation", reason=problem)
