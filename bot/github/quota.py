"""Tracking the rate limits of one installation or token, and pacing its writes.

githubkit's throttler only limits concurrent requests. It does not pace writes, or hold back other
calls while a rate limit lasts.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bot.github.errors import RateLimited, ReserveReached
from bot.github.tuning import WritePace

RESERVE = 200
"""The number of calls that the Action and trends leave for other users of the same token."""

_FIRST_DEFAULT_WAIT = 60.0
_MAX_WAIT = 3600.0
_WAIT_FOR_HELD_SLOTS = 2.0
_MAX_REORDERED_RESPONSES = 10


class Quota:
    def __init__(
        self,
        pace: Callable[[], WritePace],
        clock: Callable[[], float] = time.monotonic,
        *,
        reserve: int = 0,
    ) -> None:
        """The last `reserve` calls of the rate limit are left for others who share the token."""
        self.reserve = reserve
        self._calls_in_flight = 0
        self._pace = pace
        self._clock = clock
        self._blocked_until = -math.inf
        self._default_wait = _FIRST_DEFAULT_WAIT
        self._write_times: deque[float] = deque()
        self._slot_holders: set[int] = set()
        self.calls_left: int | None = None
        """The calls left as of the last response, or None if the server has reported no limit."""

    def raise_if_limited(self) -> None:
        """Raise RateLimited while a limit lasts, because ignoring a limit can get an App banned."""
        if (seconds := self._blocked_until - self._clock()) > 0:
            raise RateLimited(f"rate limited for another {math.ceil(seconds)} s", seconds)

    @contextmanager
    def track_call(self) -> Iterator[None]:
        """Count a call while it is in flight. Raises ReserveReached if it would use the reserve."""
        if self._has_reached_reserve():
            message = f"the token's last {self.reserve} calls are left for other workflows"
            raise ReserveReached(message, _MAX_WAIT)
        self._calls_in_flight += 1
        try:
            yield
        finally:
            self._calls_in_flight -= 1

    def update_calls_left(self, reported: int) -> None:
        """Record the number of calls left that a response reported.

        Responses can arrive out of order, so a slightly higher number is ignored as an older one.
        """
        known = self.calls_left
        if known is not None and known < reported <= known + _MAX_REORDERED_RESPONSES:
            return
        self.calls_left = reported

    def block(self, seconds: float | None) -> float:
        """Record a rate limit, and return the seconds for which calls are blocked.

        If GitHub named no time, the wait is a minute, and doubles whenever the limit returns soon.
        """
        now = self._clock()
        if seconds is None:
            if self._blocked_until > now:
                # This call was already in flight when the limit began, so the wait does not grow.
                return self._blocked_until - now
            if now - self._blocked_until > self._default_wait:
                self._default_wait = _FIRST_DEFAULT_WAIT
            seconds = self._default_wait
            self._default_wait = min(2 * seconds, _MAX_WAIT)
        self._blocked_until = max(self._blocked_until, now + min(seconds, _MAX_WAIT))
        return self._blocked_until - now

    @contextmanager
    def hold_write_slot(self, holder: int) -> Iterator[None]:
        """Keep a write slot free until the holder's first write.

        Raises RateLimited during a rate limit, or if the wait for a slot would be too long.
        """
        self.raise_if_limited()
        self._acceptable_wait_for_slot()
        if self._wait_for_slot(held_slots=len(self._slot_holders)) > self._pace().longest_wait:
            # The wait is short, because the other holders may turn out to have nothing to write.
            raise RateLimited("writes are paced: the free turns are held", _WAIT_FOR_HELD_SLOTS)
        self._slot_holders.add(holder)
        try:
            yield
        finally:
            self._slot_holders.discard(holder)

    def book_write_slot(self, holder: int = 0) -> float:
        """Book the next write slot and return the seconds until it, or raise RateLimited."""
        wait = self._acceptable_wait_for_slot()
        self._slot_holders.discard(holder)
        self._write_times.append(self._clock() + wait)
        return wait

    def _has_reached_reserve(self) -> bool:
        if not self.reserve or self.calls_left is None:
            return False
        return self.calls_left - self._calls_in_flight <= self.reserve

    def _acceptable_wait_for_slot(self) -> float:
        """Return the seconds until the next write slot. Raises RateLimited if that is too long."""
        if (wait := self._wait_for_slot(held_slots=0)) > self._pace().longest_wait:
            raise RateLimited(f"writes are paced: the next turn is in {math.ceil(wait)} s", wait)
        return wait

    def _wait_for_slot(self, held_slots: int) -> float:
        """Return the seconds until a write fits into the limits per minute and per hour."""
        now, pace = self._clock(), self._pace()
        while self._write_times and self._write_times[0] <= now - 3600:
            self._write_times.popleft()
        slot_time = now
        for limit, window in ((pace.per_minute, 60), (pace.per_hour, 3600)):
            allowed = limit - held_slots
            if len(self._write_times) >= allowed:
                window_start = self._write_times[-allowed] if allowed > 0 else now
                slot_time = max(slot_time, window_start + window)
        return slot_time - now
