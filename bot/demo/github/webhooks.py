"""Sending signed webhooks, and the record of deliveries that GitHub keeps."""

import asyncio
import hmac
import json
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import aiohttp

from bot.demo.github.objects import FakeApp, Json, new_id, now

_TIMEOUT = aiohttp.ClientTimeout(total=10)


@dataclass(eq=False)
class FakeEvent:
    """A webhook event. Its payload may be edited until `body` is first used."""

    name: str
    payload: Json = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))

    @cached_property
    def body(self) -> bytes:
        return json.dumps(self.payload).encode()

    def headers(self, secret: str) -> dict[str, str]:
        def signature(digest: str) -> str:
            return f"{digest}={hmac.new(secret.encode(), self.body, digest).hexdigest()}"

        return {
            "Content-Type": "application/json",
            "User-Agent": "GitHub-Hookshot/stand-in",
            "X-GitHub-Event": self.name,
            "X-GitHub-Delivery": self.guid,
            "X-Hub-Signature": signature("sha1"),
            "X-Hub-Signature-256": signature("sha256"),
        }


@dataclass(eq=False)
class FakeDelivery:
    event: FakeEvent
    status_code: int
    """The server's status, or 0 if it was unreachable or too slow. The API reports 0 as 502."""
    redelivery: bool = False
    id: int = field(default_factory=new_id)
    delivered_at: datetime = field(default_factory=now)

    @property
    def succeeded(self) -> bool:
        """Whether the API's `status` filter counts a success, which includes a redirect."""
        return 200 <= self.status_code < 400


class WebhookSender:
    def __init__(self) -> None:
        self.deliveries: list[FakeDelivery] = []
        """All deliveries, oldest first."""
        self._session: aiohttp.ClientSession | None = None
        self._redelivering: set[asyncio.Task[int]] = set()

    async def send(
        self, event: FakeEvent, url: str | None, secret: str, *, redelivery: bool = False
    ) -> int:
        status = await self._post(event, url, secret) if url else 0
        self.deliveries.append(FakeDelivery(event, status, redelivery=redelivery))
        return status

    def redeliver(self, delivery: FakeDelivery, app: FakeApp) -> None:
        sending = self.send(delivery.event, app.webhook_url, app.webhook_secret, redelivery=True)
        task = asyncio.create_task(sending)
        self._redelivering.add(task)
        task.add_done_callback(self._redelivering.discard)

    async def aclose(self) -> None:
        for task in self._redelivering:
            task.cancel()
        await asyncio.gather(*self._redelivering, return_exceptions=True)
        if self._session:
            await self._session.close()

    async def _post(self, event: FakeEvent, url: str, secret: str) -> int:
        if self._session is None:
            # GitHub opens a connection for each delivery.
            connector = aiohttp.TCPConnector(force_close=True, limit=0)
            self._session = aiohttp.ClientSession(connector=connector, timeout=_TIMEOUT)
        headers = event.headers(secret)
        try:
            async with self._session.post(url, data=event.body, headers=headers) as response:
                return response.status
        except (aiohttp.ClientError, TimeoutError):
            return 0
