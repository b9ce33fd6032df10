"""Render the review that holds the suggested changes, and its comments."""

from bot.diagnosis.patterns import Pattern
from bot.report.markdown.escape import MARKDOWN, verbatim
from bot.report.view import Suggestion

REVIEW_BODY = "These changes are from the patches for the failed checks."

_MARKER = Pattern(r"^<!-- whyred:suggestion ([0-9a-f]+) -->")


def render_suggestion(suggestion: Suggestion) -> str:
    if suggestion.tool is None:
        reason = "whyred made this change, and its report says why."
    else:
        tool = MARKDOWN.code(suggestion.tool) if suggestion.tool else "A failed check"
        reason = f"{tool} asks for this change."
    block = verbatim(suggestion.new, "suggestion")
    return f"<!-- whyred:suggestion {suggestion.key} -->\n{reason}\n\n{block}"


def key_in(body: str) -> str | None:
    """Return the key of the suggestion in a review comment, if it has one."""
    match = _MARKER.match(body)
    return match[1] if match else None
