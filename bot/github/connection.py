"""The pooled connections to the API and to the storage hosts. No retries and no credentials."""

import json
import logging
import os
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from http.cookiejar import CookieJar
from typing import Any

import httpx
from githubkit import GitHubCore
from githubkit.exception import RequestError, RequestFailed

from bot.github.addresses import api_version
from bot.github.errors import Unavailable
from bot.github.tuning import Observer, Patience

USER_AGENT = "whyred"
MOST_CONNECTIONS = 100
IDLE_SECONDS = 30
_POOL = httpx.Limits(
    max_connections=MOST_CONNECTIONS, max_keepalive_connections=20, keepalive_expiry=IDLE_SECONDS
)
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)

Transport = Callable[[ssl.SSLContext, float], httpx.AsyncBaseTransport | None]
"""Given whom to trust and the seconds of silence to bear. None leaves it to httpx."""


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

    def _check_rate_limit(self, response: object) -> None:
        """`answers` tells rate limits. githubkit's check fails on a date in Retry-After."""


class _NoCookies(CookieJar):
    """One client serves every installation, so no answer may add to another's request."""

    def extract_cookies(self, *_: Any, **__: Any) -> None:
        pass


class Connection:
    def __init__(
        self,
        api_url: str,
        patience: Patience,
        observer: Observer | None,
        transport: Transport | None = None,
    ) -> None:
        # These log addresses and headers, and a log's signed address is a credential.
        for name in ("httpx", "httpcore"):
            logging.getLogger(name).setLevel(logging.WARNING)
        self.patience = patience
        self.observer = observer
        self.base = httpx.URL(api_url.rstrip("/") + "/")
        tls = trusted()

        def client(headers: dict[str, str], *, follow_redirects: bool) -> httpx.AsyncClient:
            return httpx.AsyncClient(
                headers={"User-Agent": USER_AGENT, **headers},
                cookies=_NoCookies(),
                timeout=patience.timeout,
                limits=_POOL,
                verify=tls,
                transport=transport(tls, patience.timeout) if transport else None,
                follow_redirects=follow_redirects,
            )

        self._github = _PooledGitHub(base_url=self.base, auto_retry=False, http_cache=False)
        api = {"Accept": self._github.config.accept, "X-GitHub-Api-Version": api_version(api_url)}
        self._github.pool = client(api, follow_redirects=False)
        self.storage = client({}, follow_redirects=True)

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


def trusted() -> ssl.SSLContext:
    """httpx trusts a private authority in place of the public ones, which log storage needs."""
    context = httpx.create_ssl_context(trust_env=False)
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if file or folder:
        context.load_verify_locations(file, folder)
    return context


def no_answer(label: str, cause: Exception) -> Unavailable:
    """Only the cause's type is told: its text can quote an address or a header."""
    kind = NeverSent if isinstance(cause, _BEFORE_SENDING) else Unavailable
    untrusted = "CERTIFICATE_VERIFY_FAILED" in str(cause)
    why = "the TLS certificate is not trusted" if untrusted else type(cause).__name__
    return kind(f"{label}: no answer ({why})")
