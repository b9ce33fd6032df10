"""Exceptions, made fit to store and to log.

A stray exception's message can quote anything that was in hand: a log line, a payload, a signed
URL. So only the families that promise a clean message keep theirs; the rest are told by type and
place.
"""

import traceback
from pathlib import Path

from bot.diagnosis.errors import DiagnosisError
from bot.github.errors import GitHubError
from bot.server.store.database import DatabaseError

_CLEAN = (GitHubError, DatabaseError, DiagnosisError)
_MOST_FRAMES = 20
_MOST_CAUSES = 5


def describe(error: BaseException) -> str:
    """One line."""
    if isinstance(error, _CLEAN):
        return f"{type(error).__name__}: {error}"
    frames = _frames(error)
    return f"{type(error).__name__} at {frames[-1]}" if frames else type(error).__name__


def trace(error: BaseException) -> list[str]:
    """The error and its causes, each followed by its frames."""
    lines: list[str] = []
    link: BaseException | None = error
    for _ in range(_MOST_CAUSES):
        if link is None:
            break
        lines += [describe(link), *(f"  {frame}" for frame in _frames(link))]
        if isinstance(link, BaseExceptionGroup):
            link = link.exceptions[0]
        else:
            link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return lines


def _frames(error: BaseException) -> list[str]:
    return [
        f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line} in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ][-_MOST_FRAMES:]
