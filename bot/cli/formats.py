"""Render a report in the format that was asked for, importing only that format's renderer."""

import os
import sys
from typing import TYPE_CHECKING

from bot.cli.inert import inert_text

if TYPE_CHECKING:
    from bot.report.view import Report, ReportEntry

LEFT_OUT = "is left out: an Actions runner would obey a part of it. --format json has it."


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    forced = os.environ.get("FORCE_COLOR", "") not in ("", "0")
    return forced or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def render_report(report: "Report", output_format: str, *, colour: bool) -> str:
    # The agent's format puts a bar before each line of a patch.
    report = _without_altered_remedies(report, margin="| " if output_format == "agent" else "")
    if output_format == "agent":
        from bot.report.agent import render_agent

        return render_agent(report)
    if output_format == "markdown":
        from bot.report.markdown.comment import render_comment
        from bot.report.markdown.log import render_markdown

        return render_markdown(report) if report.verdict else render_comment(report)
    from bot.report.terminal import render_text

    return render_text(report, colour=colour)


def _without_altered_remedies(report: "Report", margin: str) -> "Report":
    """Return the report without the patches and commands that printing would alter.

    Printing rewrites whatever looks like a command to the Actions runner, and a rewritten patch
    would not apply. `margin` is what the format puts before each line.
    """

    def is_altered(text: str) -> bool:
        printed = margin + text.replace("\n", f"\n{margin}")
        return inert_text(printed) != printed

    def without_altered(entry: "ReportEntry") -> "ReportEntry":
        if is_altered(entry.patch):
            entry = entry._replace(patch="", remarks=(*entry.remarks, f"The patch {LEFT_OUT}"))
        if is_altered(entry.command) or is_altered(entry.fix):
            remarks = (*entry.remarks, f"The command {LEFT_OUT}")
            entry = entry._replace(command="", fix="", remarks=remarks)
        return entry

    sections = (
        section._replace(
            entries=tuple(map(without_altered, section.entries)),
            rows=tuple(map(without_altered, section.rows)),
        )
        for section in report.sections
    )
    return report._replace(sections=tuple(sections))
