"""A report for a coding agent: plain text that holds what is needed to mend without the log.

A stranger's text only ever stands to the right of a bar, and has no line break, so nothing in a
log can pass for a line of ours.
"""

from bot.report.agent.budget import MAX_CHARACTERS, spend
from bot.report.agent.contents import Contents
from bot.report.view import Report

__all__ = ["MAX_CHARACTERS", "render_agent"]


def render_agent(report: Report) -> str:
    """Tests have their whole ids, which can be run, unless that would leave some of them out."""
    unseen = report.failures - sum(1 for _ in report.entries())
    text, left = spend(Contents(report, by_file=False).items(), unseen)
    return spend(Contents(report, by_file=True).items(), unseen)[0] if left["test"] else text
