"""Recognise the line with which a tool ends a successful run."""

from bot.diagnosis.signs import find_sign


def reports_success(text: str) -> bool:
    """Whether this is a tool's closing line after a run in which nothing failed."""
    return find_sign("success", text) is not None
