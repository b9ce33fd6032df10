"""The client for a plain token, such as a user's or a workflow's, or for no token at all."""

from bot.github.addresses import PUBLIC_API
from bot.github.app_models import Registration
from bot.github.caches import Caches
from bot.github.connection import Connection
from bot.github.credentials import FixedToken
from bot.github.quota import Quota
from bot.github.repository import Repository
from bot.github.response_cache import ResponseCache
from bot.github.session import ApiRequest, ApiSession
from bot.github.tuning import Observer, Patience, WritePace


class TokenClient:
    """A client with a fixed token, which is sent only to the origin of `api_url`.

    Use it as an async context manager.
    """

    def __init__(
        self,
        token: str | None = None,
        api_url: str = PUBLIC_API,
        *,
        patience: Patience | None = None,
        observer: Observer | None = None,
        reserve: int = 0,
        asks_once: bool = False,
    ) -> None:
        """The last `reserve` calls of the token's rate limit are never spent.

        With `asks_once`, a response is reused until a write makes it stale or
        `Repository.clear_response_cache` is called.
        """
        patience = patience or Patience()
        self._session = ApiSession(
            Connection(api_url, patience, observer),
            FixedToken(token),
            Quota(WritePace, patience.clock, reserve=reserve),
            response_cache=ResponseCache() if asks_once else None,
        )
        self._caches = Caches()

    async def __aenter__(self) -> "TokenClient":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.connection.aclose()

    def repository(self, full_name: str) -> Repository:
        return Repository(self._session, self._caches, full_name)

    async def finish_registration(self, code: str) -> Registration:
        """Exchange the code from the manifest flow for the new App's credentials.

        A code works once, within an hour.
        """
        request = ApiRequest("POST", "/app-manifests/{code}/conversions", {"code": code}, once=True)
        return await self._session.fetch(Registration, request)
