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


def answers_reply(answers: Sequence[Answer], head: CommitState) -> str:
    if not answers:
        return NO_LINES
    models = [each.explanation.model for each in answers if each.explanation]
    if not models:
        return reply(MARKDOWN.text(" ".join(dict.fromkeys(each.problem for each in answers))))
    scrub = Scrubber(head.redact)
    model, commit = (MARKDOWN.code(scrub.name(text)) for text in (models[0], head.sha[:7]))
    return reply(
        f"**A model's reading of {commit}, which may be wrong** ({model})",
        *(_answer(each, scrub) for each in answers),
        "<sub>whyred checked the quoted lines against the log, and not the advice.</sub>",
    )


def _answer(answer: Answer, scrub: Scrubber) -> str:
    question, said = answer.question, answer.explanation
    job, message = question.job, "" if question.is_unclear else question.finding.message
    title = dotted(
        MARKDOWN.link(MARKDOWN.text(scrub.name(job.name)), job.url) if job else "",
        message and MARKDOWN.code(shortened(scrub.line(message), WIDTH)),
    )
    if said is None:
        return paragraphs(title, MARKDOWN.text(answer.problem))
    return paragraphs(
        title,
        fenced(
            f"{line.log_line}| {shortened(scrub.line(line.text), WIDTH)}" for line in said.cited
        ),
        f"> **Cause:** {MARKDOWN.text(said.cause)}"
        + f"\n>\n> **Fix:** {MARKDOWN.text(said.fix)}" * bool(said.fix),
    )
