"""What one installation may still ask of GitHub: its rate limits, and the pace of its writes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.github.errors import AtTheReserve, RateLimited
from bot.github.tuning import WritePace

RESERVE = 200
"""Calls that the Action and trends leave to whatever else uses their token."""

_FIRST_BLIND_WAIT = 60.0
_LONGEST_WAIT = 3600.0
_WAIT_FOR_HOLDERS = 2.0
_MOST_OVERTAKEN = 10


class Quota:
    def __init__(
        self,
        pace: Callable[[], WritePace],
        clock: Callable[[], float] = time.monotonic,
        *,
        reserve: int = 0,
    ) -> None:
        """`reserve` calls are left for others who share the token."""
        self.reserve = reserve
        self._under_way = 0
        self._pace = pace
        self._clock = clock
        self._closed_until = -math.inf
        self._blind_wait = _FIRST_BLIND_WAIT
        self._writes: deque[float] = deque()
        self._holders: set[int] = set()
        self.left: int | None = None
        """Calls, as the last answer said. A server with no limit says nothing."""

    def check(self) -> None:
        """Raise RateLimited while a limit holds: calling on regardless can get an App banned."""
        if (seconds := self._closed_until - self._clock()) > 0:
            raise RateLimited(f"rate limited for another {math.ceil(seconds)} s", seconds)

    @contextmanager
    def spending(self) -> Iterator[None]:
        """Count a call that is under way. Raises AtTheReserve."""
        if self.reserve and self.left is not None and self.left - self._under_way <= self.reserve:
            message = f"the token's last {self.reserve} calls are left for other workflows"
            raise AtTheReserve(message, _LONGEST_WAIT)
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    def note_left(self, left: int) -> None:
        """Answers overtake each other, so a slightly higher count is an older one."""
        is_older = self.left is not None and self.left < left <= self.left + _MOST_OVERTAKEN
        if not is_older:
            self.left = left

    def close(self, seconds: float | None) -> float:
        """Note a limit, and return how long it holds. With no time given: a minute, growing."""
        now = self._clock()
        if seconds is None:
            if self._closed_until > now:
                # One more of the calls that were under way when the limit began.
                return self._closed_until - now
            if now - self._closed_until > self._blind_wait:
                self._blind_wait = _FIRST_BLIND_WAIT
            seconds = self._blind_wait
            self._blind_wait = min(2 * seconds, _LONGEST_WAIT)
        self._closed_until = max(self._closed_until, now + min(seconds, _LONGEST_WAIT))
        return self._closed_until - now

    @contextmanager
    def holding(self, holder: int) -> Iterator[None]:
        """Keep a turn free until the holder's first write. Raises RateLimited if there is none."""
        self.check()
        self._next_turn()
        if self._wait(len(self._holders)) > self._pace().longest_wait:
            # The holders may turn out to have nothing to write.
            raise RateLimited("writes are paced: the free turns are held", _WAIT_FOR_HOLDERS)
        self._holders.add(holder)
        try:
            yield
        finally:
            self._holders.discard(holder)

    def reserve_write(self, holder: int = 0) -> float:
        """Book the next turn to write and return the seconds until it, or raise RateLimited."""
        wait = self._next_turn()
        self._holders.discard(holder)
        self._writes.append(self._clock() + wait)
        return wait

    def _next_turn(self) -> float:
        if (wait := self._wait(0)) > self._pace().longest_wait:
            raise RateLimited(f"writes are paced: the next turn is in {math.ceil(wait)} s", wait)
        return wait

    def _wait(self, held: int) -> float:
        now, pace = self._clock(), self._pace()
        while self._writes and self._writes[0] <= now - 3600:
            self._writes.popleft()
        turn = now
        for allowed, window in ((pace.per_minute - held, 60), (pace.per_hour - held, 3600)):
            if len(self._writes) >= allowed:
                turn = max(turn, (self._writes[-allowed] if allowed > 0 else now) + window)
        return turn - now
