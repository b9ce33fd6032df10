"""Render all the findings of one job in Markdown, for `whyred diagnose` and `/whyred job`."""

from bot.report.markdown import entry as entries
from bot.report.markdown.escape import MARKDOWN, folded
from bot.report.markdown.fit import DetailLimits, ScreenLimits, fit_comment
from bot.report.markdown.sections import sections_markdown
from bot.report.text import counted, cut_start, dotted, paragraphs
from bot.report.view import Report, ReportEntry

_STAGES = (
    DetailLimits(max_detailed=50, max_titles=50, max_rows=50, max_names=5, max_patch_length=30_000),
    DetailLimits(
        max_detailed=20,
        max_titles=50,
        max_rows=50,
        max_excerpt_lines=10,
        width=160,
        max_patch_length=5_000,
    ),
    DetailLimits(
        max_detailed=5, max_titles=10, max_rows=10, max_excerpt_lines=5, width=120, max_names=1
    ),
)


def render_markdown(report: Report) -> str:
    """Render a log's report. It fits a comment, and is as safe to post as the App's own."""
    name = MARKDOWN.code(cut_start(report.subject.text, entries.PATH_WIDTH))
    heading = f"### {name}: {report.heading}"
    return fit_comment(
        lambda detail, screen: paragraphs(heading, findings_markdown(report, detail, screen)),
        _STAGES,
    )


def findings_markdown(report: Report, detail: DetailLimits, screen: ScreenLimits | None) -> str:
    blocks = list(sections_markdown(report, detail, screen))
    is_open = screen is None or (screen.roomy and not report.sections)
    for job in report.jobs:
        for title, asides in job.asides:
            items = [_list_item(aside) for aside in asides[: detail.max_titles]]
            if rest := len(asides) - len(items):
                items.append(f"- {counted(rest, 'finding')} not shown")
            body = "\n".join(items)
            blocks.append(paragraphs(f"**{title}**", body) if is_open else folded(title, body))
        blocks.append(entries.names(job.flaky, detail.max_names))
    notes = MARKDOWN.text(" ".join(report.notes))
    is_open = screen is None or screen.shows_extras
    return paragraphs(*blocks, notes if is_open or not notes else folded("Notes", notes))


def _list_item(aside: ReportEntry) -> str:
    return "- " + dotted(entries.one_line(aside, MARKDOWN), entries.log_link(aside))
