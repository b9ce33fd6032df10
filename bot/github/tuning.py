"""The client's settings for timeouts, retries and pacing, and the record of a call."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Patience:
    """The timeouts and retries of a call, and the clock by which the client waits."""

    timeout: float = 15.0
    """Seconds without data after which a request fails. GitHub itself ends a request after 10."""
    attempts: int = 3
    backoff: float = 0.25
    """Seconds before the second attempt. The delay doubles for each further attempt."""
    longest_wait: float = 0
    """The longest wait that GitHub may ask for, in seconds. A longer one makes the call fail."""
    clock: Callable[[], float] = time.monotonic
    """The clock for rate limits, the pace of writes and the deadlines of downloads."""
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
    """Waits before a retry or a paced write. A replacement must also advance `clock`."""

    @property
    def chunk_timeout(self) -> float:
        """The seconds that one megabyte of a download may take before the download is abandoned."""
        return 2 * self.timeout

    @property
    def download_timeout(self) -> float:
        """The seconds that a whole download may take, not counting our own processing."""
        return 40 * self.timeout


@dataclass(frozen=True, slots=True, kw_only=True)
class WritePace:
    """The writes allowed to each installation. The defaults are GitHub's limits on new content."""

    per_minute: int = 80
    per_hour: int = 500
    longest_wait: float = 2.0
    """A write that would have to wait longer than this raises RateLimited instead."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ApiCall:
    """One request that was sent to the API. Downloads from storage are not calls."""

    method: str
    route: str
    """The path's template, such as `/repos/{owner}/{repo}/pulls/{number}`, for use as a label."""
    status: int | None
    """The response's status, or None if no response came."""
    seconds: float
    installation_id: int | None
    quota_left: int | None
    denied: bool = False
    """Whether the request was refused because the token lacks a permission."""


Observer = Callable[[ApiCall], None]
