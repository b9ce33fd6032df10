"""Starting the stand-in on loopback, and talking to it from a test or the demo."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Self, TypeVar

from aiohttp import web

from bot.demo.github import api, storage
from bot.demo.github.events import EventFactory
from bot.demo.github.webhooks import FakeEvent
from bot.demo.github.world import World

T = TypeVar("T")
LOOPBACK = "127.0.0.1"


class StandIn(World):
    """The running stand-in, as an async context manager. `World` describes its options."""

    async def __aenter__(self) -> Self:
        self._stack = AsyncExitStack()
        self.url = await self._listen(api.application(self))
        self.storage_url = await self._listen(storage.application(self))
        self.html_url = self.html_url or self.url
        self._stack.push_async_callback(self.webhooks.aclose)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def events(self) -> EventFactory:
        return EventFactory(self)

    @property
    def webhook_url(self) -> str | None:
        return self.app.webhook_url

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self.app.webhook_url = url

    def environment(self) -> dict[str, str]:
        """Return the environment variables that make `whyred serve` act as this stand-in's App."""
        return {
            "APP_ID": str(self.app.id),
            "PRIVATE_KEY": self.app.private_key,
            "WEBHOOK_SECRET": self.app.webhook_secret,
            "GITHUB_API_URL": self.api_url,
        }

    async def deliver(self, event: FakeEvent, *, url: str | None = None) -> int:
        """Sign and send an event, by default to `webhook_url`. Return the status, or 0 if none."""
        return await self.webhooks.send(event, url or self.webhook_url, self.app.webhook_secret)

    async def until(self, condition: Callable[[], T | None], *, seconds: float = 60) -> T:
        """Wait until the condition returns a true value, and return that value."""
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            if time.monotonic() > deadline:
                last = [f"{call.method} {call.path} {call.status}" for call in self.requests[-10:]]
                raise TimeoutError(f"not so after {seconds:g} s; the last calls were {last}")
            await asyncio.sleep(0.01)
        return result

    async def _listen(self, app: web.Application) -> str:
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, LOOPBACK, 0, backlog=1024).start()
        return f"http://{LOOPBACK}:{runner.addresses[0][1]}"
