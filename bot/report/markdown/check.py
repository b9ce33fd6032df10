"""Render the check run, which has the full report with every cause open and every job linked."""

from typing import NamedTuple

from bot.report import wording
from bot.report.annotations import MAX_TITLE_BYTES
from bot.report.markdown.escape import MARKDOWN, fenced, folded
from bot.report.markdown.fit import SMALLEST, Detail, fit, fits_check
from bot.report.markdown.sections import sections_markdown
from bot.report.text import cut_bytes, dotted, paragraphs, shortened
from bot.report.view import Report

TITLE_WIDTH = 120

_FOR_AGENTS = "For a coding agent: this report as plain text, to copy"
_STAGES = (
    Detail(causes=50, titles=250, rows=300, names=20, links=256, patch=30_000),
    Detail(causes=50, titles=250, rows=200, lines=15, width=200, names=10, links=20, patch=10_000),
    Detail(causes=25, titles=150, rows=100, lines=10, width=160, names=5, links=5, patch=5_000),
    Detail(causes=10, titles=100, rows=50, lines=10, width=160, patch=3_000),
    Detail(causes=10, titles=50, rows=25, lines=8, width=160, names=2),
    Detail(causes=3, titles=10, rows=10, lines=5, width=120, names=1),
)


class CheckRunText(NamedTuple):
    title: str
    """GitHub shows the title as plain text, and the other two fields as Markdown."""
    summary: str
    text: str


def render_check(report: Report, for_agents: str = "") -> CheckRunText:
    """Render the check run. `for_agents` is the same report as plain text, to offer in a fold."""
    if not report.sections:
        title = "No failure to report"
        if report.config_problem:
            title = f"Error in {wording.CONFIG_FILE}"
        return CheckRunText(
            title, paragraphs(MARKDOWN.phrase(report.progress), *_caveats(report)), ""
        )
    heading = dotted(
        f"**{report.heading}**",
        MARKDOWN.piece(report.subject),
        *map(MARKDOWN.phrase, report.standing),
        *map(MARKDOWN.text, report.counts),
    )
    agent_fold = folded(_FOR_AGENTS, fenced([for_agents])) if for_agents else ""

    def text(detail: Detail) -> str:
        sections = "\n\n---\n\n".join(sections_markdown(report, detail, None))
        return paragraphs(sections, "" if detail is SMALLEST else agent_fold)

    summary = paragraphs(heading, *_caveats(report))
    return CheckRunText(_title(report), summary, fit(text, _STAGES, fits_check))


def forgotten_check() -> CheckRunText:
    # An empty text would read as "leave it as it is" to a client that drops empty fields.
    return CheckRunText(
        "Report removed", "This report was removed by `/whyred forget`.", "Removed."
    )


def _title(report: Report) -> str:
    """Return the title that the merge box shows: the only failure's message, or the heading."""
    lead = report.sections[0].entries[0]
    message = " ".join(lead.message.split())
    if report.failures > 1 or lead.instead or not message:
        return report.heading
    return cut_bytes(shortened(message, TITLE_WIDTH), MAX_TITLE_BYTES)


def _caveats(report: Report) -> list[str]:
    problem = MARKDOWN.hint(report.config_problem)
    label = wording.config_error_label(f"`{wording.CONFIG_FILE}`")
    return [
        f"**{label}, so the defaults apply:** {problem}" if problem else "",
        MARKDOWN.text(report.withheld),
        MARKDOWN.text(" ".join(report.notes)),
    ]
