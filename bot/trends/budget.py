"""Staying within the rate limit, and giving up on a GitHub that does not answer."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.github import AtTheReserve, RateLimited, Repository
from bot.github.quota import RESERVE
from bot.report.text import counted

T = TypeVar("T")

LONGEST_WAIT = 90
"""Seconds. GitHub's limit on bursts lifts in about a minute, and is sat out."""
MOST_WAITS = 3
MOST_FAILURES = 10
"""In a row."""

AT_THE_RESERVE = f"whyred stops when {RESERVE} of the token's calls of the hour are left"
NO_ANSWER = "GitHub failed or refused to answer"


class Stopped(Exception):
    """No more calls are to be made. `Budget.stopped` says why."""


class Budget:
    def __init__(self, github: Repository) -> None:
        self._github = github
        self._failures = 0
        self.stopped = ""
        """A clause."""

    def check(self) -> None:
        left = self._github.calls_left
        if not self.stopped and left is not None and left <= RESERVE:
            self.stopped = AT_THE_RESERVE
        if self.stopped:
            raise Stopped

    async def spend(self, call: Callable[[], Awaitable[T]]) -> T:
        waits = 0
        while True:
            self.check()
            try:
                return await call()
            except RateLimited as limit:
                waits += 1
                if limit.seconds > LONGEST_WAIT or waits > MOST_WAITS:
                    self.limited(limit)
                else:
                    await asyncio.sleep(limit.seconds)

    def limited(self, limit: RateLimited) -> None:
        if self.stopped:
            return
        if isinstance(limit, AtTheReserve):
            self.stopped = AT_THE_RESERVE
            return
        wait = counted(math.ceil(limit.seconds / 60), "minute")
        self.stopped = f"GitHub's rate limit was reached, and lifts in {wait}"

    def note(self, *, failed: bool) -> None:
        self._failures = self._failures + 1 if failed else 0
        if self._failures >= MOST_FAILURES and not self.stopped:
            self.stopped = f"GitHub failed or refused {MOST_FAILURES} times in a row"
