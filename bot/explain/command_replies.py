"""The answers to `/whyred explain`. Each is the whole body of the one reply comment."""

from collections.abc import Sequence

from bot.explain.explainer import Answer
from bot.report.markdown.escape import MARKDOWN, fenced
from bot.report.markdown.replies import reply
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import dotted, paragraphs, shortened

WIDTH = 200


NO_MODEL = reply(
    "No model is configured: whoever runs whyred has not set `EXPLAIN_URL` and `EXPLAIN_MODEL`."
)
NO_CONSENT = reply(
    "This repository has not allowed its logs to go to a model. `explain: command` in "
    "`.github/whyred.yml` on the default branch allows it."
)
BROKEN_CONFIG = reply("Nothing goes to a model while `.github/whyred.yml` has an error.")
NO_LINES = reply("whyred holds no log lines of these failures, so a model has nothing to read.")


def answers_reply(answers: Sequence[Answer], commit: CommitState) -> str:
    if not answers:
        return NO_LINES
    models = [answer.explanation.model for answer in answers if answer.explanation]
    if not models:
        return reply(MARKDOWN.text(" ".join(dict.fromkeys(answer.problem for answer in answers))))
    scrub = Scrubber(commit.redact)
    model = MARKDOWN.code(scrub.name(models[0]))
    short_sha = MARKDOWN.code(scrub.name(commit.sha[:7]))
    return reply(
        f"**A model's reading of {short_sha}, which may be wrong** ({model})",
        *(_render_answer(answer, scrub) for answer in answers),
        "<sub>whyred checked the quoted lines against the log, and not the advice.</sub>",
    )


def _render_answer(answer: Answer, scrub: Scrubber) -> str:
    question, explanation = answer.question, answer.explanation
    job_link = message = ""
    if job := question.job:
        job_link = MARKDOWN.link(MARKDOWN.text(scrub.name(job.name)), job.url)
    if not question.is_unclear and question.finding.message:
        message = MARKDOWN.code(shortened(scrub.line(question.finding.message), WIDTH))
    title = dotted(job_link, message)
    if explanation is None:
        return paragraphs(title, MARKDOWN.text(answer.problem))
    cited_lines = fenced(
        f"{line.log_line}| {shortened(scrub.line(line.text), WIDTH)}" for line in explanation.cited
    )
    advice = f"> **Cause:** {MARKDOWN.text(explanation.cause)}"
    if explanation.fix:
        advice += f"\n>\n> **Fix:** {MARKDOWN.text(explanation.fix)}"
    return paragraphs(title, cited_lines, advice)
