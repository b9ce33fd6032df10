"""Sparing GitHub the same question twice: a short-lived cache, and locks by key."""

import asyncio
import math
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


class Cache(Generic[T]):
    """Those who want one value at the same moment share one call for it."""

    def __init__(self, size: int, seconds: float, weigh: Callable[[T], int] | None = None) -> None:
        self._values: TTLCache[Hashable, T] = TTLCache(size, seconds, getsizeof=weigh)
        self._locks = Locks()

    async def get(self, key: Hashable, make: Callable[[], Awaitable[T]]) -> T:
        async with self._locks[key]:
            with suppress(KeyError):
                return self._values[key]
            value = await make()
            with suppress(ValueError):  # It alone outweighs the cache.
                self._values[key] = value
            return value

    def drop(self, key: Hashable) -> None:
        self._values.pop(key, None)


class Reads(Cache[Any]):
    """What pieces of work that are done side by side have loaded. It ends with them."""

    def __init__(self) -> None:
        super().__init__(size=1000, seconds=math.inf)
