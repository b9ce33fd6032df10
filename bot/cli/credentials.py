"""What the commands that read GitHub with a user's token share, such as their error messages."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from bot.github import BadCredentials, Forbidden, GitHubError, NotFound, RateLimited
from bot.report.text import counted

SET_A_TOKEN = "Set GITHUB_TOKEN, as with GITHUB_TOKEN=$(gh auth token)"
TOKEN_NEEDS_ACCESS = (
    "GITHUB_TOKEN must be able to read this repository's Actions, contents and pull requests"
)


def github_error_message(error: GitHubError, *, has_token: bool) -> str:
    if isinstance(error, RateLimited):
        wait = f"GitHub's rate limit lifts in {counted(math.ceil(error.seconds / 60), 'minute')}"
        return wait if has_token else f"{wait}, and is higher with a token. {SET_A_TOKEN}"
    if isinstance(error, BadCredentials) and has_token:
        return "GitHub does not accept GITHUB_TOKEN: it has expired, or is for another site"
    if isinstance(error, NotFound):
        return f"not found, or private. {TOKEN_NEEDS_ACCESS if has_token else SET_A_TOKEN}"
    if isinstance(error, Forbidden | BadCredentials):
        return f"GitHub refused: {error.reason}. {TOKEN_NEEDS_ACCESS if has_token else SET_A_TOKEN}"
    return str(error)


@contextmanager
def without_server_logs() -> Iterator[None]:
    """Discard the analysis's log lines, which are meant for the server's operator.

    By default, structlog would print them on standard output.
    """
    previous_factory = structlog.get_config()["logger_factory"]
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    try:
        yield
    finally:
        structlog.configure(logger_factory=previous_factory)
