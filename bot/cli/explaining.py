"""`whyred diagnose --explain`: ask the optional language model about the failures.

The flag is the user's consent to send the report. If the model fails, only a note is printed.
"""

import asyncio
import os
import sys

from platformdirs import user_cache_path

from bot.cli.stderr import say
from bot.diagnosis import Diagnosis
from bot.explain.calls import CallsInFolder
from bot.explain.explainer import Explainer
from bot.explain.question import Question, questions_about, questions_about_log, with_explanations
from bot.explain.settings import ModelSettings, ModelSettingsError
from bot.report.grouping import is_red
from bot.report.state import CommitState, Explanation

_NO_LINES = "There are no lines of a failure for the model to read."


class ExplanationModel:
    def __init__(self) -> None:
        """Read the settings from the environment, or raise ModelSettingsError.

        As with the GitHub token, `.env` is not read.
        """
        settings = ModelSettings.from_environment(os.environ)
        if not settings.explain_url:
            raise ModelSettingsError("set EXPLAIN_URL (such as https://HOST/v1) and EXPLAIN_MODEL")
        calls = CallsInFolder(user_cache_path("whyred") / "explain")
        self._explainer = Explainer(settings, calls, by_person=True)

    async def explain_log(
        self, source: str, diagnosis: Diagnosis, redact: tuple[str, ...]
    ) -> dict[str, Explanation]:
        """Return the explanations of a log's findings, keyed by fingerprint."""
        if diagnosis.verdict == "passed":
            return {}
        answers = await self._ask(questions_about_log(source, diagnosis, redact))
        return {question.finding.fingerprint: explanation for question, explanation in answers}

    def explain_log_blocking(
        self, source: str, diagnosis: Diagnosis, redact: tuple[str, ...]
    ) -> dict[str, Explanation]:
        return asyncio.run(self.explain_log(source, diagnosis, redact))

    async def explain_commit(self, commit: CommitState) -> CommitState:
        """Return the commit's state with the explanations added to its failed jobs."""
        if not is_red(commit):
            return commit
        return with_explanations(commit, await self._ask(questions_about(commit)))

    async def _ask(self, questions: list[Question]) -> list[tuple[Question, Explanation]]:
        """Return the questions that were answered, and print each distinct problem once."""
        if questions and sys.stderr.isatty():
            say(f"Asking {self._explainer.settings.explain_model}")
        answers = await self._explainer.answer(questions)
        problems = [answer.problem for answer in answers] or [_NO_LINES]
        for problem in dict.fromkeys(problems):
            if problem:
                say(f"whyred: --explain: {problem}")
        return [(answer.question, answer.explanation) for answer in answers if answer.explanation]
