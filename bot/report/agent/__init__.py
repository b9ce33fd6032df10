"""Render a report for a coding agent, as plain text with enough to fix the failure without the log.

Untrusted text only ever appears to the right of a bar, and has no line break, so nothing in a log
can pass for a line that whyred wrote.
"""

from bot.report.agent.budget import MAX_CHARACTERS, fit_items
from bot.report.agent.contents import AgentContents
from bot.report.view import Report

__all__ = ["MAX_CHARACTERS", "render_agent"]


def render_agent(report: Report) -> str:
    """Render the report within MAX_CHARACTERS.

    Tests are listed by their full ids, which can be run. If that would leave some of them out, they
    are grouped by file instead.
    """
    unlisted_failures = report.failure_count - sum(1 for _ in report.entries())
    text, left_out = fit_items(AgentContents(report, by_file=False).items(), unlisted_failures)
    if left_out["test"]:
        text, _ = fit_items(AgentContents(report, by_file=True).items(), unlisted_failures)
    return text
