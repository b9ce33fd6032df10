"""The client for one repository. Its API calls are defined in `calls/`."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager

from bot.github.addresses import web_url
from bot.github.caches import Caches
from bot.github.calls.actions import ActionCalls
from bot.github.calls.check_runs import CheckCalls
from bot.github.calls.contents import ContentCalls
from bot.github.calls.issues import IssueCalls
from bot.github.calls.metadata import MetadataCalls
from bot.github.calls.pulls import PullCalls
from bot.github.session import ApiSession


class Repository(ActionCalls, CheckCalls, ContentCalls, IssueCalls, MetadataCalls, PullCalls):
    """All calls to one repository. `App.repository` and `TokenClient.repository` create one.

    Creating one makes no API call. A server ignores a filter that it does not know, so the calls
    also filter the listings that they receive.
    """

    def __init__(
        self,
        session: ApiSession,
        caches: Caches,
        full_name: str,
        repository_id: int | None = None,
        fetch_permissions: Callable[[], Awaitable[Mapping[str, str]]] | None = None,
    ) -> None:
        self.full_name = full_name
        self.key = (repository_id, full_name)
        self._session = session
        self._caches = caches
        self._fetch_permissions = fetch_permissions

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def html_url(self) -> str:
        return f"{web_url(str(self._session.connection.base_url))}/{self.full_name}"

    @property
    def calls_left(self) -> int | None:
        """The calls left in the rate limit as of the last response, or None without a limit."""
        return self._session.quota.calls_left

    def hold_write_slot(self) -> AbstractContextManager[None]:
        """Hold a slot in the write limit, for work that reads before it writes.

        Entering the context raises RateLimited, without any API call, if no slot is free.
        """
        return self._session.quota.hold_write_slot(id(self._session))

    def release_reserve(self) -> None:
        """Allow a client that keeps a reserve of calls to spend that reserve."""
        self._session.quota.reserve = 0

    def clear_response_cache(self) -> None:
        """Forget the cached responses, if the client caches any, so that reads ask GitHub again."""
        if self._session.response_cache:
            self._session.response_cache.clear()

    async def granted_permissions(self) -> Mapping[str, str]:
        """Return the installation's current permissions, such as `{"actions": "read"}`.

        The result is empty for a `TokenClient`, which has no installation.
        """
        return await self._fetch_permissions() if self._fetch_permissions else {}
