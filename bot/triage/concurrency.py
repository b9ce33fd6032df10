"""Doing several things at once, without holding up the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MAX_CONCURRENT_CALLS = 4
_MIN_CHARACTERS_FOR_THREAD = 20_000


async def map_concurrently(items: Sequence[T], function: Callable[[T], Awaitable[R]]) -> list[R]:
    """Apply an async function to a few items at a time, and return the results in their order.

    After an error no new call is begun. The calls under way end before the first error is raised,
    so that no download is wasted.
    """
    results: dict[int, R] = {}
    errors: list[Exception] = []
    remaining = enumerate(items)

    async def worker() -> None:
        try:
            for position, item in remaining:
                if not errors:
                    results[position] = await function(item)
        except Exception as error:
            errors.append(error)

    await asyncio.gather(*(worker() for _ in items[:MAX_CONCURRENT_CALLS]))
    if errors:
        raise errors[0]
    return [result for _, result in sorted(results.items())]


async def in_thread_if_large(function: Callable[[], T], characters: float) -> T:
    """Call a function in a thread, unless it has so little text that the thread would cost more."""
    if characters < _MIN_CHARACTERS_FOR_THREAD:
        return function()
    return await asyncio.to_thread(function)
