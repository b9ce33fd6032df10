"""Answering questions: try the cache, apply the daily limits, call the model, check its reply."""

import asyncio
import importlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

from bot.explain.calls import ModelCall, ModelCallStore
from bot.explain.errors import Dropped, Unanswered
from bot.explain.model_reply import checked_explanation, rechecked_explanation
from bot.explain.question import Question
from bot.explain.settings import ModelSettings
from bot.report.state import Explanation

RETRY_AFTER_SECONDS = 600
"""After a call that got no answer, only a person's request repeats it within this time."""
NOT_INSTALLED = "The model needs the package openai: install whyred[explain]."


@dataclass(frozen=True, slots=True)
class Answer:
    question: Question
    key: str
    explanation: Explanation | None = None
    problem: str = ""
    """Why there is no explanation. If both are empty, the model has yet to be asked."""
    is_new: bool = False
    """It comes from a call that was just made, and not from the cache."""

    @property
    def needs_call(self) -> bool:
        return not (self.explanation or self.problem)


@dataclass(frozen=True, slots=True)
class Explainer:
    settings: ModelSettings
    calls: ModelCallStore
    pull: int = 0
    """Part of the cache key, so that one pull request's log cannot shape another's report."""
    by_person: bool = False
    """A person asked. Only then is the model asked twice about one cause on one commit."""

    async def cached_answers(self, questions: Sequence[Question]) -> list[Answer]:
        """Answer the questions as far as earlier calls allow, without asking the model."""
        scope = (self.settings.explain_url, self.settings.explain_model, self.pull)
        keys = [question.key(*scope) for question in questions]
        calls = await self.calls.latest(keys) if keys else {}
        return [
            self._answer_from_call(calls.get(key), question, key)
            for question, key in zip(questions, keys, strict=True)
        ]

    async def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """Answer the questions, and ask the model about those that the cache does not settle.

        A failure of the model becomes an answer's `problem`, and is not raised. After one call has
        gone unanswered, no more are made.
        """
        answers, outage = [], ""
        for cached in await self.cached_answers(questions):
            if not cached.needs_call:
                answers.append(cached)
                continue
            try:
                answers.append(await self._ask(cached, outage))
            except Unanswered as error:
                outage = str(error)
                answers.append(Answer(cached.question, cached.key, problem=outage))
        return answers

    def _answer_from_call(self, call: ModelCall | None, question: Question, key: str) -> Answer:
        if call is None:
            return Answer(question, key)
        if call.dropped:
            return Answer(question, key, problem=str(Dropped(call.dropped)))
        is_settled = bool(call.commit) and call.commit == question.commit
        if call.explanation:
            model = self.settings.explain_model
            if explanation := rechecked_explanation(call.explanation, question, model):
                return Answer(question, key, explanation)
            problem = "The model's reply does not fit this job's log."
        else:
            problem = "The model has not answered."
            is_settled = is_settled or time.time() < call.at + RETRY_AFTER_SECONDS
        if is_settled and not self.by_person:
            return Answer(question, key, problem=problem)
        return Answer(question, key)

    async def _ask(self, pending: Answer, outage: str) -> Answer:
        settings, question = self.settings, pending.question
        if outage:
            raise Unanswered(outage)
        try:
            # The package openai is optional, and takes a second to import.
            await asyncio.to_thread(importlib.import_module, "bot.explain.client")
        except ImportError:
            raise Unanswered(NOT_INSTALLED) from None
        from bot.explain.client import ask

        call = ModelCall(key=pending.key, pull=self.pull, commit=question.commit)
        may_call = await self.calls.begin(
            call, in_all=settings.explain_calls_per_day, here=settings.explain_calls_per_repository
        )
        if not may_call:
            raise Unanswered("The limit on calls to the model in 24 hours is reached.")
        try:
            content = await ask(settings, question)
            call.explanation = checked_explanation(content, question, settings.explain_model)
        except Dropped as error:
            call.dropped = error.reason
        if not await self.calls.end(call):
            raise Unanswered("The findings were deleted while the model read them.")
        problem = str(Dropped(call.dropped)) if call.dropped else ""
        return Answer(question, pending.key, call.explanation, problem, is_new=True)
