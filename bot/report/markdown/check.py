"""Render the check run, which has the full report with every cause open and every job linked."""

from typing import NamedTuple

from bot.report import wording
from bot.report.annotations import MAX_TITLE_BYTES
from bot.report.markdown.escape import MARKDOWN, fenced, folded
from bot.report.markdown.fit import SMALLEST, DetailLimits, fit, fits_check
from bot.report.markdown.sections import sections_markdown
from bot.report.text import cut_bytes, dotted, paragraphs, shortened
from bot.report.view import Report

TITLE_WIDTH = 120

_FOR_AGENTS = "For a coding agent: this report as plain text, to copy"
_STAGES = (
    DetailLimits(
        max_detailed=50,
        max_titles=250,
        max_rows=300,
        max_names=20,
        max_job_links=256,
        max_patch_length=30_000,
    ),
    DetailLimits(
        max_detailed=50,
        max_titles=250,
        max_rows=200,
        max_excerpt_lines=15,
        width=200,
        max_names=10,
        max_job_links=20,
        max_patch_length=10_000,
    ),
    DetailLimits(
        max_detailed=25,
        max_titles=150,
        max_rows=100,
        max_excerpt_lines=10,
        width=160,
        max_names=5,
        max_job_links=5,
        max_patch_length=5_000,
    ),
    DetailLimits(
        max_detailed=10,
        max_titles=100,
        max_rows=50,
        max_excerpt_lines=10,
        width=160,
        max_patch_length=3_000,
    ),
    DetailLimits(
        max_detailed=10, max_titles=50, max_rows=25, max_excerpt_lines=8, width=160, max_names=2
    ),
    DetailLimits(
        max_detailed=3, max_titles=10, max_rows=10, max_excerpt_lines=5, width=120, max_names=1
    ),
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
        *map(MARKDOWN.phrase, report.status_tags),
        *map(MARKDOWN.text, report.counts),
    )
    agent_fold = folded(_FOR_AGENTS, fenced([for_agents])) if for_agents else ""

    def text(detail: DetailLimits) -> str:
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
    if report.failure_count > 1 or lead.title_override or not message:
        return report.heading
    return cut_bytes(shortened(message, TITLE_WIDTH), MAX_TITLE_BYTES)


def _caveats(report: Report) -> list[str]:
    problem = MARKDOWN.hint(report.config_problem)
    label = wording.config_error_label(f"`{wording.CONFIG_FILE}`")
    return [
        f"**{label}, so the defaults apply:** {problem}" if problem else "",
        MARKDOWN.text(report.withheld),
        " ".join(map(MARKDOWN.phrase, report.retries)),
        MARKDOWN.text(" ".join(report.notes)),
    ]
