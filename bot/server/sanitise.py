"""Describe exceptions in a way that is safe to store and to log.

An unexpected exception's message can quote any data, such as a log line, a payload or a signed URL.
So only the exception classes that promise a safe message keep it. Any other exception is described
by its type and where it was raised.
"""

import traceback
from pathlib import Path

from bot.diagnosis.errors import DiagnosisError
from bot.github.errors import GitHubError
from bot.server.store.database import DatabaseError

_ERRORS_WITH_SAFE_MESSAGES = (GitHubError, DatabaseError, DiagnosisError)
_MAX_FRAMES = 20
_MAX_CAUSES = 5


def describe_error(error: BaseException) -> str:
    """Return a description of the error in one line."""
    if isinstance(error, _ERRORS_WITH_SAFE_MESSAGES):
        return f"{type(error).__name__}: {error}"
    frames = _frames(error)
    return f"{type(error).__name__} at {frames[-1]}" if frames else type(error).__name__


def traceback_lines(error: BaseException) -> list[str]:
    """Return a line for the error and for each of its causes, each followed by its frames."""
    lines: list[str] = []
    current: BaseException | None = error
    for _ in range(_MAX_CAUSES):
        if current is None:
            break
        lines += [describe_error(current), *(f"  {frame}" for frame in _frames(current))]
        if isinstance(current, BaseExceptionGroup):
            current = current.exceptions[0]
        elif current.__cause__:
            current = current.__cause__
        elif current.__suppress_context__:
            current = None
        else:
            current = current.__context__
    return lines


def _frames(error: BaseException) -> list[str]:
    return [
        f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ][-_MAX_FRAMES:]
