"""`whyred diagnose --explain`. The flag is the consent, and the model's faults are only notes."""

import asyncio
import os
import sys

from platformdirs import user_cache_path

from bot.cli.stderr import say
from bot.diagnosis import Diagnosis
from bot.explain.calls import CallsInFolder
from bot.explain.explainer import Explainer
from bot.explain.question import Question, questions_about, questions_about_log, with_explanations
from bot.explain.settings import ModelSettings, SettingsError
from bot.report.grouping import is_red
from bot.report.state import CommitState, Explanation

_NO_LINES = "There are no lines of a failure for the model to read."


class Model:
    def __init__(self) -> None:
        """Raises SettingsError. As with the token, .env is not read."""
        settings = ModelSettings.from_environment(os.environ)
        if not settings.explain_url:
            raise SettingsError("set EXPLAIN_URL (such as https://HOST/v1) and EXPLAIN_MODEL")
        calls = CallsInFolder(user_cache_path("whyred") / "explain")
        self._explainer = Explainer(settings, calls, by_person=True)

    async def on_log(
        self, source: str, diagnosis: Diagnosis, redact: tuple[str, ...]
    ) -> dict[str, Explanation]:
        """By the finding's fingerprint."""
        if diagnosis.verdict == "passed":
            return {}
        answers = await self._ask(questions_about_log(source, diagnosis, redact))
        return {question.finding.fingerprint: said for question, said in answers}

    def on_saved_log(
        self, source: str, diagnosis: Diagnosis, redact: tuple[str, ...]
    ) -> dict[str, Explanation]:
        return asyncio.run(self.on_log(source, diagnosis, redact))

    async def on_head(self, head: CommitState) -> CommitState:
        if not is_red(head):
            return head
        return with_explanations(head, await self._ask(questions_about(head)))

    async def _ask(self, questions: list[Question]) -> list[tuple[Question, Explanation]]:
        if questions and sys.stderr.isatty():
            say(f"Asking {self._explainer.settings.explain_model}")
        answers = await self._explainer.answer(questions)
        for problem in dict.fromkeys(each.problem for each in answers) or [_NO_LINES]:
            if problem:
                say(f"whyred: --explain: {problem}")
        return [(each.question, each.explanation) for each in answers if each.explanation]
