"""From questions to answers: the cache, the daily limits, the call and the check."""

import asyncio
import importlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bot.explain.calls import Call, Calls
from bot.explain.errors import Dropped, Unanswered
from bot.explain.question import Question
from bot.explain.reply import carried_over, checked
from bot.explain.settings import ModelSettings
from bot.report.state import Explanation

REST_SECONDS = 600
"""After a call that had no answer, only a person has it made again this soon."""
NOT_INSTALLED = "The model needs the package openai: install whyred[explain]."


@dataclass(frozen=True, slots=True)
class Answer:
    question: Question
    key: str
    explanation: Explanation | None = None
    problem: str = ""
    """Why there is no explanation. With neither, the model is yet to be asked."""
    is_new: bool = False
    """It is not from the cache."""

    @property
    def is_open(self) -> bool:
        return not (self.explanation or self.problem)


@dataclass(frozen=True, slots=True)
class Explainer:
    settings: ModelSettings
    calls: Calls
    pull: int = 0
    """Replies are not shared: one pull request's log must not speak in another's report."""
    by_person: bool = False

    async def known(self, questions: Sequence[Question]) -> list[Answer]:
        """As far as earlier calls answer them."""
        scope = (self.settings.explain_url, self.settings.explain_model, self.pull)
        keys = [question.key(*scope) for question in questions]
        calls = await self.calls.latest(keys) if keys else {}
        return [self._from(calls.get(k), q, k) for q, k in zip(questions, keys, strict=True)]

    async def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """It raises nothing for a model's fault. After one that had no answer, none is asked."""
        answers, outage = [], ""
        for known in await self.known(questions):
            try:
                answers.append(await self._ask(known, outage) if known.is_open else known)
            except Unanswered as error:
                outage = str(error)
                answers.append(Answer(known.question, known.key, problem=outage))
        return answers

    def _from(self, call: Call | None, question: Question, key: str) -> Answer:
        """Only a person has the model asked twice about one cause on one commit."""
        if call is None:
            return Answer(question, key)
        if call.dropped:
            return Answer(question, key, problem=str(Dropped(call.dropped)))
        is_settled = bool(call.commit) and call.commit == question.commit
        if call.explanation:
            if said := carried_over(call.explanation, question, self.settings.explain_model):
                return Answer(question, key, said)
            problem = "The model's reply does not fit this job's log."
        else:
            problem = "The model has not answered."
            is_settled = is_settled or time.time() < call.at + REST_SECONDS
        return Answer(question, key, problem=problem if is_settled and not self.by_person else "")

    async def _ask(self, wanted: Answer, outage: str) -> Answer:
        settings, question = self.settings, wanted.question
        if outage:
            raise Unanswered(outage)
        try:
            # It takes a second to load, and is an extra.
            await asyncio.to_thread(importlib.import_module, "bot.explain.client")
        except ImportError:
            raise Unanswered(NOT_INSTALLED) from None
        from bot.explain.client import ask

        call = Call(key=wanted.key, pull=self.pull, commit=question.commit)
        in_all, here = settings.explain_calls_per_day, settings.explain_calls_per_repository
        if not await self.calls.begin(call, in_all=in_all, here=here):
            raise Unanswered("The limit on calls to the model in 24 hours is reached.")
        try:
            content = await ask(settings, question)
            call.explanation = checked(content, question, settings.explain_model)
        except Dropped as error:
            call.dropped = error.reason
        if not await self.calls.end(call):
            raise Unanswered("The findings were deleted while the model read them.")
        problem = str(Dropped(call.dropped)) if call.dropped else ""
        return Answer(question, wanted.key, call.explanation, problem, is_new=True)
