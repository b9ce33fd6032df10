"""GitHub as a person sees it: with a plain token, or with none."""

from bot.github.addresses import PUBLIC_API
from bot.github.app_models import Registration
from bot.github.caches import Caches
from bot.github.connection import Connection
from bot.github.credentials import FixedToken
from bot.github.quota import Quota
from bot.github.recent import RecentAnswers
from bot.github.repository import Repository
from bot.github.session import Request, Session
from bot.github.tuning import Observer, Patience, WritePace


class Client:
    """An async context manager. The token goes to `api_url`'s origin and nowhere else."""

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
        """The token's last `reserve` calls are never spent.

        With `asks_once`, an answer is reused until a write outdates it or `refresh` is called.
        """
        connection = Connection(api_url, patience or Patience(), observer)
        quota, recent = Quota(WritePace, reserve=reserve), RecentAnswers() if asks_once else None
        self._session = Session(connection, FixedToken(token), quota, recent=recent)
        self._caches = Caches()

    async def __aenter__(self) -> "Client":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.connection.aclose()

    def repository(self, full_name: str) -> Repository:
        return Repository(self._session, self._caches, full_name)

    async def finish_registration(self, code: str) -> Registration:
        """Exchange the code that ends the manifest flow. It works once, within an hour."""
        request = Request("POST", "/app-manifests/{code}/conversions", {"code": code}, once=True)
        return await self._session.one(Registration, request)
