"""Asking GitHub about several things at once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 4


async def map_concurrently(items: Sequence[T], work: Callable[[T], Awaitable[R]]) -> list[R]:
    """After an error none is begun. Those under way end first, so that no download is wasted."""
    results: dict[int, R] = {}
    errors: list[Exception] = []
    left = enumerate(items)

    async def worker() -> None:
        try:
            for position, item in left:
                if not errors:
                    results[position] = await work(item)
        except Exception as error:
            errors.append(error)

    await asyncio.gather(*(worker() for _ in items[:AT_ONCE]))
    if errors:
        raise errors[0]
    return [result for _, result in sorted(results.items())]
