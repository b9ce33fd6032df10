"""The pull request's one comment, in each of its states."""

from collections.abc import Sequence
from functools import partial

from bot.report.markdown.escape import MARKDOWN, folded
from bot.report.markdown.fit import CLOSED, Detail, Screen, fit_comment, fits_comment
from bot.report.markdown.marker import position_of
from bot.report.markdown.sections import sections_markdown
from bot.report.text import dotted, paragraphs
from bot.report.view import Report

MARKER = "<!-- whyred -->"

_STAGES = (
    Detail(causes=6, titles=44, rows=50, patch=30_000),
    Detail(causes=6, titles=24, rows=30, lines=15, width=200, patch=10_000),
    Detail(causes=5, titles=10, rows=15, lines=8, width=160, names=2, patch=3_000),
    Detail(causes=2, titles=5, rows=5, lines=5, width=120, names=1),
)
_MUTED = "whyred is muted on this pull request. `/whyred unmute` brings the report back."
_REST = "`/whyred job TEXT` lists a job's findings."
SWITCHED_OFF = (
    f"{MARKER}\n`.github/whyred.yml` has switched this comment off. "
    "Failures are reported in the `whyred` check run."
)


def is_report(body: str) -> bool:
    return position_of(MARKER, body) is not None


def render_comment(report: Report, *, above: str = "", below: str = "") -> str:
    """Between two texts that are not the report's, for which it makes room."""
    for first in range(len(_STAGES) + 1):
        if fits_comment(body := above + _rendered(report, _STAGES[first:]) + below):
            return body
    return _rendered(report, _STAGES)


def _rendered(report: Report, stages: Sequence[Detail]) -> str:
    if report.muted:
        return f"{MARKER}\n{_MUTED}"
    if report.sections:
        return fit_comment(partial(_failing, report), stages)
    if report.earlier:
        return fit_comment(partial(_superseded, report, report.earlier), stages)
    return f"{MARKER}\n{'✅ ' * report.settled}{MARKDOWN.phrase(report.progress)}"


def _failing(report: Report, detail: Detail, screen: Screen) -> str:
    standing = map(MARKDOWN.phrase, report.standing)
    notes = MARKDOWN.text(" ".join(report.notes))
    footer = dotted(
        *map(MARKDOWN.text, report.counts),
        "`.github/whyred.yml` has an error" if report.config_problem else "",
        MARKDOWN.link("full report", report.check_url) if report.check_url else "",
        "`/whyred` analyses again",
        "`/whyred help`",
    )
    return paragraphs(
        f"{MARKER}\n### {dotted(report.heading, MARKDOWN.piece(report.subject), *standing)}",
        MARKDOWN.text(report.withheld),
        *sections_markdown(report, detail, screen, rest=_REST),
        notes if screen.extras or not notes else folded("Notes", notes),
        f"<sub>{footer}</sub>",
    )


def _superseded(report: Report, earlier: Report, detail: Detail, screen: Screen) -> str:
    heading = earlier.heading[:1].lower() + earlier.heading[1:]
    standing = map(MARKDOWN.phrase, earlier.standing)
    return paragraphs(
        f"{MARKER}\n{MARKDOWN.phrase(report.progress)}",
        dotted(
            f"**On the earlier commit {MARKDOWN.piece(earlier.subject)}:** {heading}", *standing
        ),
        *sections_markdown(earlier, detail, CLOSED._replace(entries=screen.entries)),
    )
