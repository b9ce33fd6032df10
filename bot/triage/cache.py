"""Short-lived caches and locks by key, so that GitHub is not asked the same thing twice."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from cachetools import TTLCache

T = TypeVar("T")


class Locks:
    """A lock for each key, for as long as anybody holds or awaits it."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    def __getitem__(self, key: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(key, asyncio.Lock())


class AsyncCache(Generic[T]):
    """A cache whose values expire. Callers that want one key at the same moment share one load."""

    def __init__(self, size: int, seconds: float, weigh: Callable[[T], int] | None = None) -> None:
        self._values: TTLCache[Hashable, T] = TTLCache(size, seconds, getsizeof=weigh)
        self._locks = Locks()

    async def get(self, key: Hashable, load: Callable[[], Awaitable[T]]) -> T:
        async with self._locks[key]:
            with suppress(KeyError):
                return self._values[key]
            value = await load()
            with suppress(ValueError):  # The value alone is larger than the cache.
                self._values[key] = value
            return value

    def drop(self, key: Hashable) -> None:
        self._values.pop(key, None)


class SharedReads:
    """The last answer for each key, which a task may reuse if it was asked for recently enough."""

    def __init__(self) -> None:
        self._answers: TTLCache[Hashable, tuple[float, Any]] = TTLCache(maxsize=100, ttl=10)
        self._locks = Locks()

    async def get(self, key: Hashable, load: Callable[[], Awaitable[T]], since: float) -> T:
        """Return an answer that was asked for after `since`, a time from `time.monotonic`."""
        async with self._locks[key]:
            entry = self._answers.get(key)
            if entry is None or entry[0] <= since:
                asked_at = time.monotonic()
                entry = self._answers[key] = asked_at, await load()
            answer: T = entry[1]
            return answer


class RecentKeys:
    """A set that forgets each key after an hour, and the oldest keys when it is full."""

    def __init__(self) -> None:
        self._keys: TTLCache[Hashable, None] = TTLCache(maxsize=20_000, ttl=3600)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._keys

    def add(self, key: Hashable) -> None:
        self._keys[key] = None

    def discard(self, key: Hashable) -> None:
        self._keys.pop(key, None)
