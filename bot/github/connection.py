"""The pooled connections to the API and to the storage hosts. No retries and no credentials."""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from githubkit import GitHubCore
from githubkit.exception import RequestError, RequestFailed

from bot.github.addresses import api_version
from bot.github.errors import Unavailable
from bot.github.tuning import Observer, Patience

USER_AGENT = "whyred"
_POOL = httpx.Limits(max_connections=100, max_keepalive_connections=20, keepalive_expiry=30)
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


class NeverSent(Unavailable):
    """The request never left, so even a write is safe to repeat."""


class _PooledGitHub(GitHubCore[Any]):
    """githubkit keeps its client in a context variable, which the queue's tasks do not inherit.

    It would then open a connection, and load the CA bundle, for every call.
    """

    pool: httpx.AsyncClient

    @asynccontextmanager
    async def get_async_client(self) -> AsyncIterator[httpx.AsyncClient]:
        yield self.pool


class Connection:
    def __init__(self, api_url: str, patience: Patience, observer: Observer | None) -> None:
        # These log addresses and headers, and a log's signed address is a credential.
        for name in ("httpx", "httpcore"):
            logging.getLogger(name).setLevel(logging.WARNING)
        self.patience = patience
        self.observer = observer
        self.base = httpx.URL(api_url.rstrip("/") + "/")
        tls = httpx.create_ssl_context()
        self._github = _PooledGitHub(base_url=self.base, auto_retry=False, http_cache=False)
        self._github.pool = httpx.AsyncClient(
            headers={
                "User-Agent": USER_AGENT,
                "Accept": self._github.config.accept,
                "X-GitHub-Api-Version": api_version(api_url),
            },
            timeout=patience.timeout,
            limits=_POOL,
            verify=tls,
        )
        self.storage = httpx.AsyncClient(
            headers={"User-Agent": USER_AGENT},
            timeout=patience.timeout,
            limits=_POOL,
            verify=tls,
            follow_redirects=True,
        )

    async def aclose(self) -> None:
        await self._github.pool.aclose()
        await self.storage.aclose()

    def is_api(self, url: httpx.URL) -> bool:
        """Whether credentials may be sent there."""
        base = self.base
        return (url.scheme, url.host, url.port) == (base.scheme, base.host, base.port)

    async def send(
        self, method: str, url: httpx.URL, token: str | None, body: object, label: str
    ) -> httpx.Response:
        """The answer, whatever its status. Raises Unavailable when there is none."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        content = None
        if body is not None:
            headers["Content-Type"] = "application/json"
            # A log can hold half a surrogate pair, which UTF-8 cannot.
            content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            answer = await self._github.arequest(method, url, headers=headers, content=content)
        except RequestFailed as failure:
            return failure.response.raw_response
        except RequestError as error:
            raise no_answer(label, error.exc) from None
        return answer.raw_response


def no_answer(label: str, cause: Exception) -> Unavailable:
    """Only the cause's type is told: its text can quote an address or a header."""
    kind = NeverSent if isinstance(cause, _BEFORE_SENDING) else Unavailable
    untrusted = "CERTIFICATE_VERIFY_FAILED" in str(cause)
    why = "the TLS certificate is not trusted" if untrusted else type(cause).__name__
    return kind(f"{label}: no answer ({why})")
