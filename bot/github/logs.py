"""Downloading a job's log from the storage host that the API redirects to."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

from bot.github.connection import no_answer
from bot.github.errors import Gone, NotFound, Rejected, Unavailable
from bot.github.session import Request, Session

CHUNK_SIZE = 1 << 20
_LABEL = "downloading the log"


class LogStream:
    """A log in chunks of up to a megabyte. It can be iterated once."""

    def __init__(self, answer: httpx.Response) -> None:
        self._answer = answer
        self._chunks = answer.aiter_bytes()
        length = answer.headers.get("content-length", "")
        known = length.isdecimal() and "content-encoding" not in answer.headers
        self.size = int(length) if known else None
        """In bytes, if storage told it beforehand."""

    def __aiter__(self) -> "LogStream":
        return self

    async def __anext__(self) -> bytes:
        pieces, size = [], 0
        try:
            while size < CHUNK_SIZE and (piece := await anext(self._chunks, None)) is not None:
                pieces.append(piece)
                size += len(piece)
        except httpx.HTTPError as error:
            raise no_answer(_LABEL, error) from None
        if not size:
            raise StopAsyncIteration
        return b"".join(pieces)


@asynccontextmanager
async def open_log(
    session: Session, request: Request, *, retry_missing: bool
) -> AsyncIterator[LogStream]:
    errors = (Unavailable, NotFound) if retry_missing else (Unavailable,)
    answer: httpx.Response = await session.retrying(*errors)(_begin, session, request)
    try:
        yield LogStream(answer)
    finally:
        await answer.aclose()


async def _begin(session: Session, request: Request) -> httpx.Response:
    """Each try asks for a new link, because one lasts a minute."""
    redirect = await session.send_once(request)
    if not redirect.has_redirect_location:
        return redirect
    connection = session.connection
    try:
        link = redirect.url.join(redirect.headers["location"])
        if link.scheme not in ("https", connection.base.scheme):
            raise Rejected(f"{_LABEL}: the link is not HTTPS")
        # The link is its own credential. This client has no other, and storage refuses any.
        download = connection.storage.build_request("GET", link)
        answer = await connection.storage.send(download, stream=True)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise no_answer(_LABEL, error) from None
    if answer.is_success:
        return answer
    await answer.aclose()
    kind = {404: NotFound, 410: Gone}.get(answer.status_code, Unavailable)
    raise kind(f"{_LABEL}: storage answered {answer.status_code}", answer.status_code)
