"""A report in the format that was asked for. Only that renderer is imported."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.report.view import Report


def rendered(report: "Report", name: str, *, colour: bool) -> str:
    if name == "agent":
        from bot.agent import render_agent

        return render_agent(report)
    if name == "markdown":
        from bot.report.markdown.comment import render_comment
        from bot.report.markdown.single import render_markdown

        return render_markdown(report) if report.verdict else render_comment(report)
    from bot.report.terminal import render_text

    return render_text(report, colour=colour)
