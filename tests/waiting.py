"""Waiting for a condition, with a deadline that a loaded machine can meet."""

import asyncio
import inspect
import time


async def eventually(condition, seconds=90):
    """Return the first true value of `condition()`, which may be async."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        await asyncio.sleep(0.03)
