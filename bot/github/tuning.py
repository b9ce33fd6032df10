"""What a caller may adjust about the client, and what it may observe."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Patience:
    """How long one call is waited for, and how often it is tried."""

    timeout: float = 15.0
    """Seconds of silence. GitHub itself ends a request after 10."""
    attempts: int = 3
    backoff: float = 0.25
    """Seconds before the second attempt; doubled for each further one."""
    longest_wait: float = 0
    """A wait that GitHub asks for is sat out if it is no longer. Otherwise the call fails."""

    @property
    def for_a_megabyte(self) -> float:
        """Seconds after which a download that trickles is given up."""
        return 2 * self.timeout

    @property
    def for_a_download(self) -> float:
        """Seconds that one log may keep us waiting in all. Our own work is not counted."""
        return 40 * self.timeout


@dataclass(frozen=True, slots=True, kw_only=True)
class WritePace:
    """Writes allowed to each installation. The defaults are GitHub's content limits."""

    per_minute: int = 80
    per_hour: int = 500
    longest_wait: float = 2.0
    """A write that would have to wait longer than this raises RateLimited instead."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """One request that was sent to the API. Downloads from storage are not calls."""

    method: str
    route: str
    """The path's template, such as `/repos/{owner}/{repo}/pulls/{number}`: fit for a label."""
    status: int | None
    """None when no answer came."""
    seconds: float
    installation_id: int | None
    quota_left: int | None
    denied: bool = False
    """It was refused because the token lacks a permission."""


Observer = Callable[[Call], None]
