"""Staying within the rate limit, and giving up on a GitHub that does not answer."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.github import RateLimited, Repository, ReserveReached
from bot.github.quota import RESERVE
from bot.report.text import counted

T = TypeVar("T")

MAX_WAIT_SECONDS = 90
"""GitHub's limit on bursts lifts in about a minute, which is worth waiting for."""
MAX_WAITS = 3
MAX_FAILURES_IN_A_ROW = 10

AT_THE_RESERVE = f"whyred stops when {RESERVE} of the token's calls of the hour are left"
NO_ANSWER = "GitHub failed or refused to answer"


class ReadingStopped(Exception):
    """No more calls are to be made. `CallBudget.stop_reason` says why."""


class CallBudget:
    """Decides whether another call may be made. Once it has stopped, it stays stopped."""

    def __init__(self, github: Repository) -> None:
        self._github = github
        self._failures = 0
        self.stop_reason = ""
        """A clause that can follow "because", or empty while calls are allowed."""

    def check(self, calls_under_way: int = 0) -> None:
        """Raise ReadingStopped if no more calls may be made."""
        left = self._github.calls_left
        if not self.stop_reason and left is not None and left - calls_under_way <= RESERVE:
            self.stop_reason = AT_THE_RESERVE
        if self.stop_reason:
            raise ReadingStopped

    async def spend(self, call: Callable[[], Awaitable[T]]) -> T:
        """Make a call if the budget allows it, and repeat it after a short rate limit."""
        waits = 0
        while True:
            self.check()
            try:
                return await call()
            except RateLimited as limit:
                waits += 1
                if limit.seconds > MAX_WAIT_SECONDS or waits > MAX_WAITS:
                    self.stop_for_rate_limit(limit)
                else:
                    await asyncio.sleep(limit.seconds)

    def stop_for_rate_limit(self, limit: RateLimited) -> None:
        if self.stop_reason:
            return
        if isinstance(limit, ReserveReached):
            self.stop_reason = AT_THE_RESERVE
            return
        wait = counted(math.ceil(limit.seconds / 60), "minute")
        self.stop_reason = f"GitHub's rate limit was reached, and lifts in {wait}"

    def record_result(self, *, failed: bool) -> None:
        """Count the failures in a row, and stop when there are too many."""
        self._failures = self._failures + 1 if failed else 0
        if self._failures >= MAX_FAILURES_IN_A_ROW and not self.stop_reason:
            self.stop_reason = f"GitHub failed or refused {MAX_FAILURES_IN_A_ROW} times in a row"
