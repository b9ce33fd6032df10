"""The server sends httpx's requests through aiohttp, which takes less CPU time than httpcore.

Redirects, decompression and credentials stay with httpx and `bot.github`.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from urllib.request import getproxies

import aiohttp
import httpx
from yarl import URL

from bot.github.connection import IDLE_SECONDS, MAX_CONNECTIONS

_PIECE = 1 << 16
_LONGEST_HEADER = 1 << 16
"""The signed address of a log comes in a header, and can be long."""


def direct_transport(tls: ssl.SSLContext, timeout: float) -> httpx.AsyncBaseTransport | None:
    """Return None if the environment names a proxy, since httpx knows the rules for those."""
    proxies = getproxies()
    is_proxied = proxies.keys() & {"http", "https", "all"} and proxies.get("no") != "*"
    return None if is_proxied else _Transport(tls, timeout)


class _Transport(httpx.AsyncBaseTransport):
    def __init__(self, tls: ssl.SSLContext, timeout: float) -> None:
        self._timeout = timeout
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=tls, limit=MAX_CONNECTIONS, keepalive_timeout=IDLE_SECONDS
            ),
            timeout=aiohttp.ClientTimeout(connect=timeout, sock_read=timeout),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            middlewares=[_without_retry],
            max_field_size=_LONGEST_HEADER,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        with _as_httpx_errors():
            # aiohttp limits connecting and reading, but not the writing between them.
            async with asyncio.timeout(3 * self._timeout):
                answer = await self._session.request(
                    request.method,
                    URL(str(request.url), encoded=True),
                    headers=request.headers.multi_items(),
                    data=await request.aread() or None,
                    allow_redirects=False,
                )
        return httpx.Response(
            answer.status, headers=answer.raw_headers, stream=_ResponseBody(answer)
        )

    async def aclose(self) -> None:
        await self._session.close()


class _ResponseBody(httpx.AsyncByteStream):
    def __init__(self, answer: aiohttp.ClientResponse) -> None:
        self._answer = answer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with _as_httpx_errors():
            async for piece in self._answer.content.iter_chunked(_PIECE):
                yield piece

    async def aclose(self) -> None:
        self._answer.release()


async def _without_retry(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Hide a dropped connection from aiohttp, which would send a GET again by itself."""
    with _as_httpx_errors():
        return await send(request)


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    """Translate aiohttp's errors. After the first two nothing was sent, so a retry is safe."""
    try:
        yield
    except aiohttp.ConnectionTimeoutError as error:
        raise httpx.ConnectTimeout(str(error)) from None
    except aiohttp.ClientConnectorError as error:
        raise httpx.ConnectError(str(error)) from None
    except TimeoutError as error:
        raise httpx.ReadTimeout(str(error)) from None
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
        raise httpx.ReadError(str(error)) from None
