"""POST /webhook: verify, store, and only then answer 202. GitHub is never called from here."""

import asyncio
import hashlib
import hmac
import json
import re
import time
from contextlib import AsyncExitStack
from typing import Any

import structlog
from aiohttp import web

from bot.server.metrics import Metrics
from bot.server.queue.durable import DurableQueue
from bot.server.store.database import DatabaseUnavailable
from bot.server.web.events import tasks_for_delivery
from bot.triage.events import MalformedEvent

MAX_BODY_BYTES = 25 * 1024 * 1024
"""GitHub sends nothing larger."""
LARGE_BODY_BYTES = 512 * 1024
LARGE_BODIES_AT_ONCE = 2
READ_SECONDS = 30

_SIGNATURE = re.compile(r"sha256=[0-9a-f]{64}")
_NAME = re.compile(r"[\w.:-]{1,100}", re.ASCII)
_OUTCOMES = {
    400: "malformed",
    401: "unsigned",
    408: "incomplete",
    413: "too_large",
    503: "unavailable",
}

log = structlog.get_logger()


class _DeliveryRefused(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status = status
        self.reason = reason


class Webhook:
    def __init__(
        self, secret: str, queue: DurableQueue, metrics: Metrics, store_seconds: float
    ) -> None:
        self._secret = secret.encode(errors="surrogateescape")
        self._store_seconds = store_seconds
        self._queue = queue
        self._metrics = metrics
        self._large_bodies = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)

    async def receive(self, request: web.Request) -> web.Response:
        # aiohttp gives each request a task, and so a context, of its own.
        structlog.contextvars.bind_contextvars(delivery=_plain_header(request, "X-GitHub-Delivery"))
        try:
            status, outcome = await self._accept(request)
        except _DeliveryRefused as refusal:
            self._metrics.deliveries.labels(_OUTCOMES[refusal.status]).inc()
            log.warning("delivery refused", status=refusal.status, reason=refusal.reason)
            return web.Response(status=refusal.status, text=f"{refusal.reason}\n")
        self._metrics.deliveries.labels(outcome).inc()
        write = log.debug if outcome == "ignored" else log.info
        write(f"delivery {outcome}", github_event=_plain_header(request, "X-GitHub-Event"))
        return web.Response(status=status, text=f"{outcome}\n")

    async def _accept(self, request: web.Request) -> tuple[int, str]:
        received_at = time.time()
        payload = await self._verified_payload(request)
        event, delivery = (
            _plain_header(request, "X-GitHub-Event"),
            _plain_header(request, "X-GitHub-Delivery"),
        )
        if event is None or delivery is None:
            raise _DeliveryRefused(
                400, "X-GitHub-Event or X-GitHub-Delivery is missing or malformed"
            )
        try:
            tasks = tasks_for_delivery(event, payload, delivery, received_at)
        except MalformedEvent as error:
            raise _DeliveryRefused(400, str(error)) from None
        if not tasks:
            return 200, "ignored"
        origin = tasks[0].origin
        structlog.contextvars.bind_contextvars(repository=origin.repository or None, run=origin.run)
        try:
            async with asyncio.timeout(self._store_seconds):
                is_new = await self._queue.enqueue(*tasks, id=f"delivery/{delivery}")
        except (DatabaseUnavailable, TimeoutError) as error:
            self._metrics.record_error(error)
            raise _DeliveryRefused(503, "the database is unavailable; deliver this again") from None
        return 202, "accepted" if is_new else "duplicate"

    async def _verified_payload(self, request: web.Request) -> dict[str, Any]:
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise _too_large()
        signature = request.headers.get("X-Hub-Signature-256", "")
        if not _SIGNATURE.fullmatch(signature):
            raise _DeliveryRefused(401, "X-Hub-Signature-256 is missing or malformed")
        body = await self._read(request)
        expected = hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        if not hmac.compare_digest(signature, f"sha256={expected}"):
            raise _DeliveryRefused(401, "the signature does not match WEBHOOK_SECRET")
        try:
            payload = json.loads(body)
        except (ValueError, RecursionError):
            raise _DeliveryRefused(400, "the body is not JSON") from None
        if not isinstance(payload, dict):
            raise _DeliveryRefused(400, "the body is not a JSON object")
        return payload

    async def _read(self, request: web.Request) -> bytearray:
        """Read the body. Anyone can send one, so only a few large ones are in memory at a time."""
        body = bytearray()
        try:
            async with asyncio.timeout(READ_SECONDS), AsyncExitStack() as held:
                async for chunk in request.content.iter_any():
                    if len(body) <= LARGE_BODY_BYTES < len(body) + len(chunk):
                        await held.enter_async_context(self._large_bodies)
                    body += chunk
                    if len(body) > MAX_BODY_BYTES:
                        raise _too_large()
        except (TimeoutError, ConnectionError, web.RequestPayloadError):
            raise _DeliveryRefused(408, "the body did not arrive whole") from None
        return body


def _too_large() -> _DeliveryRefused:
    return _DeliveryRefused(413, f"the body is larger than {MAX_BODY_BYTES >> 20} MB")


def _plain_header(request: web.Request, header: str) -> str | None:
    """Return a header if it is a plain name. Headers are not signed, and these get logged."""
    value = request.headers.get(header, "")
    return value if _NAME.fullmatch(value) else None
