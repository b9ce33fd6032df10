"""Downloading a log, an artifact or an archive from the storage host that the API redirects to.

The download uses a separate HTTP client and not githubkit, which would send the token to an
absolute URL, and which can stream only inside its own `async with` block.
"""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

import httpx

from bot.github.connection import network_error
from bot.github.errors import Gone, NotFound, Rejected, TooSlow, Unavailable
from bot.github.session import ApiRequest, ApiSession
from bot.github.tuning import Patience

T = TypeVar("T")

CHUNK_SIZE = 1 << 20


class Download:
    """A file that arrives in chunks of about a megabyte. It can be iterated once."""

    def __init__(self, response: httpx.Response, patience: Patience, label: str) -> None:
        self._label = label
        self._clock = patience.clock
        self._chunk_timeout = patience.chunk_timeout
        self._seconds_left = patience.download_timeout
        self._pieces = response.aiter_bytes()
        length = response.headers.get("content-length", "")
        is_size_known = length.isdecimal() and "content-encoding" not in response.headers
        self.size = int(length) if is_size_known else None
        """The file's size in bytes, if the storage host announced it."""

    def __aiter__(self) -> "Download":
        return self

    async def __anext__(self) -> bytes:
        pieces = []
        size = 0
        started = self._clock()
        try:
            while size < CHUNK_SIZE and (piece := await anext(self._pieces, None)) is not None:
                pieces.append(piece)
                size += len(piece)
                if self._clock() - started > min(self._chunk_timeout, self._seconds_left):
                    raise TooSlow(f"{self._label}: it arrives too slowly")
        except httpx.HTTPError as error:
            raise network_error(self._label, error) from None
        self._seconds_left -= self._clock() - started
        if not size:
            raise StopAsyncIteration
        return b"".join(pieces)


async def download(
    session: ApiSession,
    request: ApiRequest,
    read: Callable[[Download], Awaitable[T]],
    *,
    label: str,
    retry_missing: bool = False,
) -> T:
    """Stream a file to `read`, and return its result. A retry calls `read` again from the start."""

    async def attempt() -> T:
        async with aclosing(await _open_stream(session, request, label)) as response:
            return await read(Download(response, session.connection.patience, label))

    retryable = (Unavailable, NotFound) if retry_missing else (Unavailable,)
    return await session.with_retries(retryable, attempt)


async def _open_stream(session: ApiSession, request: ApiRequest, label: str) -> httpx.Response:
    """Ask the API for a link to the file, and start downloading it.

    Every attempt needs a new link, because a link lasts only a minute or a few.
    """
    redirect = await session.send_once(request)
    if not redirect.has_redirect_location:
        return redirect
    connection = session.connection
    try:
        link = redirect.url.join(redirect.headers["location"])
        if link.scheme not in ("https", connection.base_url.scheme):
            raise Rejected(f"{label}: the link is not HTTPS")
        # The signed link is the only credential. Storage rejects a request that also has a token.
        storage_request = connection.storage.build_request("GET", link)
        response = await connection.storage.send(storage_request, stream=True)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise network_error(label, error) from None
    if response.is_success:
        return response
    await response.aclose()
    error_type = {404: NotFound, 410: Gone}.get(response.status_code, Unavailable)
    raise error_type(f"{label}: storage answered {response.status_code}", response.status_code)
