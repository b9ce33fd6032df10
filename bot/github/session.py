"""Sending requests with one set of credentials: rate limits, redirects, retries and pages."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import httpx
import tenacity

from bot.github import responses
from bot.github.connection import Connection, NeverSent
from bot.github.credentials import Credentials
from bot.github.errors import (
    BadCredentials,
    GitHubError,
    NotFound,
    RateLimited,
    Rejected,
    TooSlow,
    Unavailable,
)
from bot.github.quota import Quota
from bot.github.response_cache import ResponseCache
from bot.github.responses import Model
from bot.github.tuning import ApiCall

T = TypeVar("T")

PAGE_SIZE = 100
_MAX_REDIRECTS = 3
_MAX_ATTEMPTS_WHEN_MISSING = 3


class _StaleToken(Unavailable):
    """GitHub refused the token and did nothing. The next attempt will use a new token."""


@dataclass(frozen=True, slots=True)
class ApiRequest:
    """A request to the API, described by a route template such as `/app/installations/{id}`.

    githubkit builds URLs only in its generated `rest` methods, which need its generated models.
    Those are slow to load, and are not installed for the Action or the demo.
    """

    method: str
    route: str
    path_values: Mapping[str, object] = field(default_factory=dict)
    """The values for the route's placeholders. Only `{path}` may contain slashes."""
    query: Mapping[str, str | int | None] = field(default_factory=dict)
    body: object = field(default=None, repr=False)
    once: bool = False
    """Do not resend after a 5xx or a lost response, for example because it could apply twice."""

    @property
    def label(self) -> str:
        return f"{self.method} {self.route}"

    def url(self, base_url: httpx.URL) -> httpx.URL:
        quoted = {
            name: quote(str(value), safe="/" if name == "path" else "", errors="replace")
            for name, value in self.path_values.items()
        }
        path = self.route.format_map(quoted).lstrip("/")
        # Quoting does not escape dots, so a segment such as `..` would lead to another route.
        if {"", ".", ".."} & set(path.split("/")):
            raise NotFound(f"{self.label}: nothing on GitHub has such a name")
        query = {name: value for name, value in self.query.items() if value is not None}
        try:
            query_string = f"?{urlencode(query)}" if query else ""
            return httpx.URL(f"{base_url}{path}{query_string}")
        except (httpx.InvalidURL, UnicodeError):
            raise NotFound(f"{self.label}: nothing on GitHub has such a name") from None


@dataclass(frozen=True, slots=True)
class ApiSession:
    """Sends requests over a shared connection, with one token and within one quota."""

    connection: Connection
    credentials: Credentials
    quota: Quota
    installation_id: int | None = None
    response_cache: ResponseCache | None = None

    async def send(self, request: ApiRequest, url: httpx.URL | None = None) -> httpx.Response:
        """Send a request and return its successful response, retrying where that is safe."""
        url = url or request.url(self.connection.base_url)
        cache = self.response_cache
        is_read = request.method == "GET"
        if cache and is_read and (cached := cache.get(url)):
            return cached
        retryable = (NeverSent, _StaleToken) if request.once else (Unavailable,)
        try:
            response = await self.with_retries(retryable, partial(self.send_once, request, url))
        finally:
            if cache and not is_read:
                cache.invalidate(request.route)
        if cache and is_read:
            cache.put(url, request.route, response)
        return response

    async def fetch(self, model: type[Model], request: ApiRequest) -> Model:
        """Send a request and parse its response as `model`."""
        return responses.parse_model(model, await self.fetch_json(request), request.label)

    async def fetch_json(self, request: ApiRequest) -> Any:
        return responses.decode_json(await self.send(request), request.label)

    async def iterate(
        self, model: type[Model], request: ApiRequest, key: str = ""
    ) -> AsyncGenerator[Model, None]:
        """Yield the items of every page. If a page is an object, `key` names the list in it.

        githubkit's paginator needs the generated `rest` methods, and sends the token to whatever
        host a `Link` header names.
        """
        request = replace(request, query={"per_page": PAGE_SIZE, **request.query})
        url = request.url(self.connection.base_url)
        visited = set()
        while url not in visited:
            visited.add(url)
            response = await self.send(request, url)
            page = responses.decode_json(response, request.label)
            items = page.get(key) if isinstance(page, dict) else page
            if not isinstance(items, list):
                raise Unavailable(f"{request.label}: the answer is not a list")
            for item in items:
                yield responses.parse_model(model, item, request.label)
            if "next" not in response.links:
                return
            url = self._resolve_link(response, response.links["next"]["url"], request)

    async def fetch_list(
        self, model: type[Model], request: ApiRequest, key: str = "", *, limit: int | None = None
    ) -> list[Model]:
        """Return the items that `iterate` yields, stopping after `limit` of them."""
        collected = []
        async with aclosing(self.iterate(model, request, key)) as items:
            async for item in items:
                collected.append(item)
                if len(collected) == limit:
                    break
        return collected

    async def with_retries(
        self, errors: tuple[type[Exception], ...], call: Callable[[], Awaitable[T]]
    ) -> T:
        """Make a call, and repeat it as `_retrying` allows.

        Nearly every call succeeds at once, and setting up tenacity adds a tenth to its CPU time.
        So that is done only after an error, which tenacity then counts as its first attempt.
        """
        try:
            return await call()
        except GitHubError as error:
            first_errors = [error]

        async def attempt() -> T:
            if first_errors:
                raise first_errors.pop()
            return await call()

        result: T = await self._retrying(*errors)(attempt)
        return result

    def _retrying(self, *errors: type[Exception]) -> tenacity.AsyncRetrying:
        """Return a retrier for these errors, and for rate limits that are short enough to wait for.

        githubkit's default retries are switched off. They repeat a POST after a 5xx, sleep through
        a rate limit however long it is, and never retry after a network error.
        """
        patience = self.connection.patience
        backoff = tenacity.wait_exponential(patience.backoff)
        jitter = tenacity.wait_random(0, patience.backoff / 2)

        def should_retry(error: BaseException) -> bool:
            if isinstance(error, TooSlow) or not isinstance(error, (*errors, RateLimited)):
                return False
            return _requested_wait(error) <= patience.longest_wait

        def should_stop(state: tenacity.RetryCallState) -> bool:
            max_attempts = patience.attempts
            if isinstance(_last_error(state), NotFound):
                max_attempts = min(max_attempts, _MAX_ATTEMPTS_WHEN_MISSING)
            return state.attempt_number >= max_attempts

        def seconds_to_wait(state: tenacity.RetryCallState) -> float:
            return backoff(state) + jitter(state) + _requested_wait(_last_error(state))

        return tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception(should_retry),
            stop=should_stop,
            wait=seconds_to_wait,
            sleep=patience.sleep,
            reraise=True,
        )

    async def send_once(self, request: ApiRequest, url: httpx.URL | None = None) -> httpx.Response:
        """Send a request without retries. Return a 2xx, or the 302 that leads to a download.

        Redirects are followed here and not by githubkit, so that each hop counts against the quota
        and a download's 302 reaches the caller.
        """
        url = url or request.url(self.connection.base_url)
        self.quota.raise_if_limited()
        token = await self.credentials.token()
        if request.method != "GET" and self.installation_id is not None:
            await self.connection.patience.sleep(self.quota.book_write_slot(id(self)))
        for _ in range(_MAX_REDIRECTS):
            self.quota.raise_if_limited()
            with self.quota.track_call():
                response = await self._send_and_observe(request, url, token)
            # A renamed or transferred repository answers 301 to reads and 307 to writes.
            if response.status_code not in (301, 307, 308):
                self._update_quota(response, request)
                self._raise_for_status(response, request, token)
                return response
            url = self._resolve_link(response, response.headers.get("location", ""), request)
        raise Rejected(f"{request.label}: too many redirects")

    async def _send_and_observe(
        self, request: ApiRequest, url: httpx.URL, token: str | None
    ) -> httpx.Response:
        """Send one HTTP request, and report it to the observer even if no response comes."""
        connection = self.connection
        started = time.monotonic()
        response = None
        try:
            response = await connection.send(
                request.method, url, token, request.body, request.label
            )
            return response
        finally:
            if connection.observer:
                call = ApiCall(
                    method=request.method,
                    route=request.route,
                    status=response.status_code if response else None,
                    seconds=time.monotonic() - started,
                    installation_id=self.installation_id,
                    quota_left=responses.quota_left(response) if response else None,
                    denied=response is not None and responses.lacks_permission(response),
                )
                connection.observer(call)

    def _update_quota(self, response: httpx.Response, request: ApiRequest) -> None:
        """Record what the response says about the rate limit. Raises RateLimited if it was hit."""
        if responses.is_rate_limit(response):
            seconds = self.quota.block(responses.requested_wait(response))
            message = f"{request.label}: rate limited for {seconds:.0f} s"
            raise RateLimited(message, seconds, response.status_code)
        if (calls_left := responses.quota_left(response)) is not None:
            self.quota.update_calls_left(calls_left)
        if calls_left == 0:
            self.quota.block(responses.requested_wait(response))

    def _raise_for_status(
        self, response: httpx.Response, request: ApiRequest, token: str | None
    ) -> None:
        if not response.is_error:
            return
        error = responses.error_for(response, request.label)
        if isinstance(error, BadCredentials) and self.credentials.evict(token):
            raise _StaleToken(str(error), error.status, error.reason)
        raise error

    def _resolve_link(self, response: httpx.Response, link: str, request: ApiRequest) -> httpx.URL:
        """Return the absolute URL of a link. Raises Rejected unless it is on the API's origin."""
        try:
            url = response.url.join(link)
        except httpx.InvalidURL:
            url = None
        if url is None or not self.connection.is_api_origin(url):
            raise Rejected(f"{request.label}: the answer leads away from the API's address")
        return url


def _last_error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _requested_wait(error: BaseException | None) -> float:
    return error.seconds if isinstance(error, RateLimited | Unavailable) else 0
