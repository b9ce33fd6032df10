"""Calls under one set of credentials: limits, redirects, retries and pages."""

import asyncio
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

import httpx
import tenacity

from bot.github import answers
from bot.github.answers import M
from bot.github.connection import Connection, NeverSent
from bot.github.credentials import Credentials
from bot.github.errors import BadCredentials, NotFound, RateLimited, Rejected, TooSlow, Unavailable
from bot.github.quota import Quota
from bot.github.recent import RecentAnswers
from bot.github.tuning import Call

PAGE_SIZE = 100
_MOST_REDIRECTS = 3
_TRIES_FOR_THE_MISSING = 3


class _StaleToken(Unavailable):
    """GitHub refused a token that has since been evicted, and did nothing."""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    route: str
    names: Mapping[str, object] = field(default_factory=dict)
    """Values for the route's braces. Only `{path}` may hold slashes."""
    query: Mapping[str, str | int | None] = field(default_factory=dict)
    body: object = field(default=None, repr=False)
    once: bool = False
    """It is not sent again after a 5xx or a lost answer, as when that may double its effect."""

    @property
    def label(self) -> str:
        return f"{self.method} {self.route}"

    def url(self, base: httpx.URL) -> httpx.URL:
        quoted = {
            name: quote(str(value), safe="/" if name == "path" else "", errors="replace")
            for name, value in self.names.items()
        }
        path = self.route.format_map(quoted).lstrip("/")
        # Quoting leaves dots alone, and they would climb to another route.
        if {"", ".", ".."} & set(path.split("/")):
            raise NotFound(f"{self.label}: nothing on GitHub has such a name")
        query = {name: value for name, value in self.query.items() if value is not None}
        try:
            return httpx.URL(f"{base}{path}?{urlencode(query)}" if query else f"{base}{path}")
        except (httpx.InvalidURL, UnicodeError):
            raise NotFound(f"{self.label}: nothing on GitHub has such a name") from None


@dataclass(frozen=True, slots=True)
class Session:
    connection: Connection
    credentials: Credentials
    quota: Quota
    installation_id: int | None = None
    recent: RecentAnswers | None = None

    async def send(self, request: Request, url: httpx.URL | None = None) -> httpx.Response:
        """A successful answer, tried again as far as that is safe."""
        url = url or request.url(self.connection.base)
        is_read = request.method == "GET"
        if self.recent and is_read and (known := self.recent.get(url)):
            return known
        harmless = (NeverSent, _StaleToken) if request.once else (Unavailable,)
        try:
            answer: httpx.Response = await self.retrying(*harmless)(self.send_once, request, url)
        finally:
            if self.recent and not is_read:
                self.recent.outdate(request.route)
        if self.recent and is_read:
            self.recent.keep(url, request.route, answer)
        return answer

    async def one(self, model: type[M], request: Request) -> M:
        return answers.parsed(model, await self.json(request), request.label)

    async def json(self, request: Request) -> Any:
        return answers.decoded(await self.send(request), request.label)

    async def each(
        self, model: type[M], request: Request, key: str = ""
    ) -> AsyncGenerator[M, None]:
        """The items of every page; `key` names the list where a page is an object."""
        request = replace(request, query={"per_page": PAGE_SIZE, **request.query})
        url, visited = request.url(self.connection.base), set()
        while url not in visited:
            visited.add(url)
            answer = await self.send(request, url)
            page = answers.decoded(answer, request.label)
            items = page.get(key) if isinstance(page, dict) else page
            if not isinstance(items, list):
                raise Unavailable(f"{request.label}: the answer is not a list")
            for item in items:
                yield answers.parsed(model, item, request.label)
            if "next" not in answer.links:
                return
            url = self._on_api(answer, answer.links["next"]["url"], request)

    async def many(
        self, model: type[M], request: Request, key: str = "", *, limit: int | None = None
    ) -> list[M]:
        found = []
        async with aclosing(self.each(model, request, key)) as items:
            async for item in items:
                found.append(item)
                if len(found) == limit:
                    break
        return found

    def retrying(self, *errors: type[Exception]) -> tenacity.AsyncRetrying:
        """After these errors, and after a rate limit that is short enough to wait for."""
        patience = self.connection.patience
        backoff = tenacity.wait_exponential(patience.backoff) + tenacity.wait_random(
            0, patience.backoff / 2
        )

        def is_worth_another_try(error: BaseException) -> bool:
            is_passing = isinstance(error, (*errors, RateLimited)) and not isinstance(
                error, TooSlow
            )
            return is_passing and _asked_to_wait(error) <= patience.longest_wait

        def has_had_its_tries(state: tenacity.RetryCallState) -> bool:
            is_missing = isinstance(_error_of(state), NotFound)
            most = (
                min(patience.attempts, _TRIES_FOR_THE_MISSING) if is_missing else patience.attempts
            )
            return state.attempt_number >= most

        return tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(is_worth_another_try),
            stop=has_had_its_tries,
            wait=lambda state: backoff(state) + _asked_to_wait(_error_of(state)),
            reraise=True,
        )

    async def send_once(self, request: Request, url: httpx.URL | None = None) -> httpx.Response:
        """A 2xx, or the 302 that leads to a download."""
        url = url or request.url(self.connection.base)
        self.quota.check()
        token = await self.credentials.token()
        if request.method != "GET" and self.installation_id is not None:
            await asyncio.sleep(self.quota.reserve_write(id(self)))
        for _ in range(_MOST_REDIRECTS):
            self.quota.check()
            with self.quota.spending():
                answer = await self._observed(request, url, token)
            # A renamed or transferred repository answers 301 to reads and 307 to writes.
            if answer.status_code not in (301, 307, 308):
                return self._checked(answer, request, token)
            url = self._on_api(answer, answer.headers.get("location", ""), request)
        raise Rejected(f"{request.label}: too many redirects")

    async def _observed(
        self, request: Request, url: httpx.URL, token: str | None
    ) -> httpx.Response:
        connection, started, answer = self.connection, time.monotonic(), None
        try:
            answer = await connection.send(request.method, url, token, request.body, request.label)
            return answer
        finally:
            if connection.observer:
                call = Call(
                    method=request.method,
                    route=request.route,
                    status=answer.status_code if answer else None,
                    seconds=time.monotonic() - started,
                    installation_id=self.installation_id,
                    quota_left=answers.quota_left(answer) if answer else None,
                    denied=answer is not None and answers.is_denied(answer),
                )
                connection.observer(call)

    def _checked(
        self, answer: httpx.Response, request: Request, token: str | None
    ) -> httpx.Response:
        if answers.is_rate_limit(answer):
            seconds = self.quota.close(answers.told_to_wait(answer))
            message = f"{request.label}: rate limited for {seconds:.0f} s"
            raise RateLimited(message, seconds, answer.status_code)
        if (left := answers.quota_left(answer)) is not None:
            self.quota.note_left(left)
        if left == 0:
            self.quota.close(answers.told_to_wait(answer))
        if not answer.is_error:
            return answer
        error = answers.refusal(answer, request.label)
        if isinstance(error, BadCredentials) and self.credentials.evict(token):
            raise _StaleToken(str(error), error.status, error.reason)
        raise error

    def _on_api(self, answer: httpx.Response, link: str, request: Request) -> httpx.URL:
        try:
            url = answer.url.join(link)
        except httpx.InvalidURL:
            url = None
        if url is None or not self.connection.is_api(url):
            raise Rejected(f"{request.label}: the answer leads away from the API's address")
        return url


def _error_of(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _asked_to_wait(error: BaseException | None) -> float:
    return error.seconds if isinstance(error, RateLimited | Unavailable) else 0
