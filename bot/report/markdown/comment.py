"""Render the pull request's one comment, in each of its states."""

from collections.abc import Sequence
from functools import partial

from bot.report import wording
from bot.report.markdown.escape import MARKDOWN, folded
from bot.report.markdown.fit import CLOSED, DetailLimits, ScreenLimits, fit_comment, fits_comment
from bot.report.markdown.marker import position_of
from bot.report.markdown.sections import sections_markdown
from bot.report.text import dotted, paragraphs
from bot.report.view import Report

MARKER = "<!-- whyred -->"

_STAGES = (
    DetailLimits(max_detailed=6, max_titles=44, max_rows=50, max_patch_length=30_000),
    DetailLimits(
        max_detailed=6,
        max_titles=24,
        max_rows=30,
        max_excerpt_lines=15,
        width=200,
        max_patch_length=10_000,
    ),
    DetailLimits(
        max_detailed=5,
        max_titles=10,
        max_rows=15,
        max_excerpt_lines=8,
        width=160,
        max_names=2,
        max_patch_length=3_000,
    ),
    DetailLimits(
        max_detailed=2, max_titles=5, max_rows=5, max_excerpt_lines=5, width=120, max_names=1
    ),
)
_MUTED = f"whyred is muted on this pull request. {wording.HOW_TO_UNMUTE}"
_WHERE_TO_FIND_MORE = "`/whyred job TEXT` lists a job's findings."
SWITCHED_OFF = (
    f"{MARKER}\n`.github/whyred.yml` has switched this comment off. "
    "Failures are reported in the `whyred` check run."
)


def is_report(body: str) -> bool:
    return position_of(MARKER, body) is not None


def render_comment(report: Report, *, above: str = "", below: str = "") -> str:
    """Render the comment between `above` and `below`, and shorten it to make room for them.

    If even the shortest report does not fit between them, they are left out.
    """
    for first in range(len(_STAGES) + 1):
        if fits_comment(body := above + _rendered(report, _STAGES[first:]) + below):
            return body
    return _rendered(report, _STAGES)


def _rendered(report: Report, stages: Sequence[DetailLimits]) -> str:
    if report.muted:
        return f"{MARKER}\n{_MUTED}"
    if report.sections:
        return fit_comment(partial(_failing_comment, report), stages)
    if report.earlier:
        return fit_comment(partial(_superseded_comment, report, report.earlier), stages)
    tick = "✅ " if report.settled else ""
    return f"{MARKER}\n{tick}{_progress(report)}"


def _progress(report: Report) -> str:
    return " ".join(map(MARKDOWN.phrase, (report.progress, *report.retries)))


def _failing_comment(report: Report, detail: DetailLimits, screen: ScreenLimits) -> str:
    tags = map(MARKDOWN.phrase, report.status_tags)
    notes = MARKDOWN.text(" ".join(report.notes))
    footer = dotted(
        *map(MARKDOWN.text, report.counts),
        wording.config_error_label(f"`{wording.CONFIG_FILE}`") if report.config_problem else "",
        MARKDOWN.link("full report", report.check_url) if report.check_url else "",
        "`/whyred` analyses again",
        "`/whyred help`",
    )
    return paragraphs(
        f"{MARKER}\n### {dotted(report.heading, MARKDOWN.piece(report.subject), *tags)}",
        MARKDOWN.text(report.withheld),
        *sections_markdown(report, detail, screen, rest=_WHERE_TO_FIND_MORE),
        " ".join(map(MARKDOWN.phrase, report.retries)),
        notes if screen.shows_extras or not notes else folded("Notes", notes),
        f"<sub>{footer}</sub>",
    )


def _superseded_comment(
    report: Report, earlier: Report, detail: DetailLimits, screen: ScreenLimits
) -> str:
    """Render the new commit's progress, with the earlier commit's failures folded below it."""
    heading = earlier.heading[:1].lower() + earlier.heading[1:]
    tags = map(MARKDOWN.phrase, earlier.status_tags)
    return paragraphs(
        f"{MARKER}\n{_progress(report)}",
        dotted(f"**On the earlier commit {MARKDOWN.piece(earlier.subject)}:** {heading}", *tags),
        *sections_markdown(earlier, detail, CLOSED._replace(entries=screen.entries)),
    )
