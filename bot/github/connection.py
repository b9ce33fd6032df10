"""The pooled connections to the API and to the storage hosts, without retries or credentials."""

import json
import logging
import os
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx
from githubkit import GitHubCore
from githubkit.exception import RequestError, RequestFailed

from bot.github.addresses import api_version
from bot.github.errors import Unavailable
from bot.github.tuning import Observer, Patience

USER_AGENT = "whyred"
MAX_CONNECTIONS = 100
IDLE_SECONDS = 30
_POOL_LIMITS = httpx.Limits(
    max_connections=MAX_CONNECTIONS, max_keepalive_connections=20, keepalive_expiry=IDLE_SECONDS
)
_ERRORS_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)

Transport = Callable[[ssl.SSLContext, float], httpx.AsyncBaseTransport | None]
"""Creates a transport from a TLS context and a timeout, or returns None to use httpx's own."""


class NeverSent(Unavailable):
    """The request was never sent, so even a write is safe to repeat."""


class _PooledGitHub(GitHubCore[Any]):
    """A githubkit client that sends every request through one HTTP client.

    githubkit keeps its HTTP client in a context variable, which the queue's tasks do not inherit.
    It would then open a connection, and load the CA bundle, for every call. It also has no
    settings for the pool's limits or for refusing cookies.
    """

    http_client: httpx.AsyncClient

    @asynccontextmanager
    async def get_async_client(self) -> AsyncIterator[httpx.AsyncClient]:
        yield self.http_client

    def _check_rate_limit(self, response: object) -> None:
        """Leave rate limits to `responses`: githubkit's check fails on a date in Retry-After."""


class _NoCookies(httpx.Cookies):
    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class _CookielessClient(httpx.AsyncClient):
    """A client that stores no cookie, so that none passes from one installation to another."""

    cookies = _NoCookies()  # type: ignore[override]  # In httpx it is a property.


class Connection:
    def __init__(
        self,
        api_url: str,
        patience: Patience,
        observer: Observer | None,
        transport: Transport | None = None,
    ) -> None:
        # These libraries log URLs and headers, and the signed URL of a job's log is a credential.
        for name in ("httpx", "httpcore"):
            logging.getLogger(name).setLevel(logging.WARNING)
        self.patience = patience
        self.observer = observer
        self.base_url = httpx.URL(api_url.rstrip("/") + "/")
        """The API's URL with a trailing slash, which githubkit does not add after a bare host."""
        tls = tls_context()

        def new_client(headers: dict[str, str], *, follow_redirects: bool) -> httpx.AsyncClient:
            return _CookielessClient(
                headers={"User-Agent": USER_AGENT, **headers},
                timeout=patience.timeout,
                limits=_POOL_LIMITS,
                verify=tls,
                transport=transport(tls, patience.timeout) if transport else None,
                follow_redirects=follow_redirects,
            )

        self._github = _PooledGitHub(base_url=self.base_url, auto_retry=False, http_cache=False)
        api_headers = {
            "Accept": self._github.config.accept,
            "X-GitHub-Api-Version": api_version(api_url),
        }
        self._github.http_client = new_client(api_headers, follow_redirects=False)
        self.storage = new_client({}, follow_redirects=True)

    async def aclose(self) -> None:
        await self._github.http_client.aclose()
        await self.storage.aclose()

    def is_api_origin(self, url: httpx.URL) -> bool:
        """Return whether the URL has the API's origin, the only one that may get credentials."""
        base = self.base_url
        return (url.scheme, url.host, url.port) == (base.scheme, base.host, base.port)

    async def send(
        self, method: str, url: httpx.URL, token: str | None, body: object, label: str
    ) -> httpx.Response:
        """Return the response, whatever its status. Raises Unavailable when none comes."""
        # githubkit binds a token to an HTTP client, but all installations share this client.
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        content = None
        if body is not None:
            headers["Content-Type"] = "application/json"
            # Log text can contain half a surrogate pair, on which githubkit's `json=` would fail.
            content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        try:
            response = await self._github.arequest(method, url, headers=headers, content=content)
        except RequestFailed as failure:
            return failure.response.raw_response
        except RequestError as error:
            raise network_error(label, error.exc) from None
        return response.raw_response


def tls_context() -> ssl.SSLContext:
    """Return a TLS context that trusts the public authorities and any that the environment names.

    httpx would trust a private authority instead of the public ones, which log storage needs.
    """
    context = httpx.create_ssl_context(trust_env=False)
    file = os.environ.get("SSL_CERT_FILE") or None
    folder = os.environ.get("SSL_CERT_DIR") or None
    if file or folder:
        context.load_verify_locations(file, folder)
    return context


def network_error(label: str, cause: Exception) -> Unavailable:
    """Return the error for a request that got no response.

    The message names only the type of the cause, whose text can quote a URL or a header.
    """
    error_type = NeverSent if isinstance(cause, _ERRORS_BEFORE_SENDING) else Unavailable
    if "CERTIFICATE_VERIFY_FAILED" in str(cause):
        reason = "the TLS certificate is not trusted"
    else:
        reason = type(cause).__name__
    return error_type(f"{label}: no answer ({reason})")
