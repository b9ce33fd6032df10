"""GitHub as the App sees it: its own settings, its webhook deliveries and its installations."""

from collections import Counter
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime
from functools import partial

from cachetools import LRUCache, TTLCache
from pydantic import Field

from bot.github import answers
from bot.github.addresses import PUBLIC_API
from bot.github.app_models import AppInfo, Delivery, HookConfig, Installation
from bot.github.caches import Caches
from bot.github.connection import Connection, NeverSent, Transport
from bot.github.credentials import AppToken, Grant, InstallationToken
from bot.github.errors import NotFound, Rejected, Unavailable, Uninstalled
from bot.github.models import ApiModel, RepositoryInfo
from bot.github.quota import Quota
from bot.github.repository import Repository
from bot.github.session import Request, Session
from bot.github.tuning import Observer, Patience, WritePace

_REMEMBERED = 10_000
MOST_DELIVERIES = 20_000
"""How far back through the list of deliveries one search goes: 200 calls."""


class App:
    """An async context manager, for one event loop. Entering it costs no call.

    Raises BadCredentials if the key cannot be read.
    """

    def __init__(
        self,
        app_id: int,
        private_key: str,
        api_url: str = PUBLIC_API,
        *,
        pace: WritePace | None = None,
        patience: Patience | None = None,
        observer: Observer | None = None,
        transport: Transport | None = None,
    ) -> None:
        self.id = app_id
        self.api_url = api_url
        credentials = AppToken(app_id, private_key)
        self._connection = Connection(api_url, patience or Patience(), observer, transport)
        self._session = Session(self._connection, credentials, Quota(WritePace))
        self._whole_pace = self._pace = pace or WritePace()
        self._quotas: LRUCache[int, Quota] = LRUCache(_REMEMBERED)
        self._tokens: LRUCache[tuple[int, int], InstallationToken] = LRUCache(_REMEMBERED)
        self._caches = Caches()
        self._info: TTLCache[int, AppInfo] = TTLCache(1, ttl=600)

    async def __aenter__(self) -> "App":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._connection.aclose()

    def repository(self, installation_id: int, repository_id: int, full_name: str) -> Repository:
        """Its token is good for this repository alone, even if another takes over the name."""
        key = (installation_id, repository_id)
        if key not in self._tokens:
            self._tokens[key] = InstallationToken(partial(self._mint, *key))
        token = self._tokens[key]
        session = Session(self._connection, token, self._quota(installation_id), installation_id)
        granted = partial(self._granted, installation_id, token)
        return Repository(session, self._caches, full_name, repository_id, granted)

    def forget(self, installation_id: int) -> None:
        """Drop an installation's tokens, as when its permissions have changed."""
        for key in [key for key in self._tokens if key[0] == installation_id]:
            self._tokens.pop(key).grant = None

    def share_pace(self, replicas: int) -> None:
        """Keep to this process's share of the write limits, with so many replicas alive."""
        whole, replicas = self._whole_pace, max(replicas, 1)
        self._pace = replace(
            whole,
            per_minute=max(whole.per_minute // replicas, 1),
            per_hour=max(whole.per_hour // replicas, 1),
        )

    async def info(self) -> AppInfo:
        """Slug, permissions and events. Cached for ten minutes: renaming changes the slug."""
        if (info := self._info.get(self.id)) is None:
            info = self._info[self.id] = await self._session.one(AppInfo, Request("GET", "/app"))
        return info

    async def login(self) -> str:
        """The author of the App's comments: `slug[bot]`."""
        return (await self.info()).login

    async def installations(self, *, limit: int | None = None) -> list[Installation]:
        request = Request("GET", "/app/installations")
        return await self._session.many(Installation, request, limit=limit)

    async def repositories(self, installation_id: int) -> list[RepositoryInfo]:
        """Those that an installation covers now."""
        token = InstallationToken(partial(self._mint, installation_id, None))
        session = Session(self._connection, token, self._quota(installation_id), installation_id)
        request = Request("GET", "/installation/repositories")
        return await session.many(RepositoryInfo, request, "repositories")

    async def hook_config(self) -> HookConfig:
        """NotFound if the App has no webhook."""
        return await self._session.one(HookConfig, Request("GET", "/app/hook/config"))

    async def recent_deliveries(self, *, limit: int = 20) -> list[Delivery]:
        """Newest first."""
        request = Request("GET", "/app/hook/deliveries")
        return await self._session.many(Delivery, request, limit=limit)

    async def failed_deliveries(self, since: datetime) -> list[Delivery]:
        """The last try of each event that failed since then and never arrived, oldest first.

        `since` must have a time zone. With no failures this is one call.
        """
        failed = [each for each in await self._deliveries(since, "failure") if not each.succeeded]
        if not failed:
            return []
        later = await self._deliveries(failed[-1].delivered_at, "success")
        arrived = {each.guid for each in later if each.succeeded}
        failures = Counter(each.guid for each in failed)
        last_tries = {each.guid: each for each in reversed(failed) if each.guid not in arrived}
        return [each.model_copy(update={"failures": failures[g]}) for g, each in last_tries.items()]

    async def redeliver(self, delivery_id: int) -> None:
        """By `Delivery.id`. The event comes again under its old `guid`."""
        route = "/app/hook/deliveries/{id}/attempts"
        await self._session.send(Request("POST", route, {"id": delivery_id}))

    async def _deliveries(self, since: datetime, status: str) -> list[Delivery]:
        """Older Enterprise Servers ignore `status`, so the caller filters too."""
        found: list[Delivery] = []
        request = Request("GET", "/app/hook/deliveries", query={"status": status})
        async with aclosing(self._session.each(Delivery, request)) as deliveries:
            async for delivery in deliveries:
                if delivery.delivered_at < since or len(found) == MOST_DELIVERIES:
                    break
                found.append(delivery)
        return found

    def _quota(self, installation_id: int) -> Quota:
        if installation_id not in self._quotas:
            self._quotas[installation_id] = Quota(lambda: self._pace)
        return self._quotas[installation_id]

    async def _mint(self, installation_id: int, repository_id: int | None) -> Grant:
        route = "/app/installations/{id}/access_tokens"
        body = {"repository_ids": [repository_id]} if repository_id else {}
        request = Request("POST", route, {"id": installation_id}, body=body)
        # The call that wants this token does the retrying, and a limit stops only its installation.
        session = replace(self._session, quota=self._quota(installation_id))
        try:
            answer = await session.send_once(request)
        except (NotFound, Rejected) as error:
            if error.status not in (404, 422):
                raise
            message = f"installation {installation_id} does not cover repository {repository_id}"
            raise Uninstalled(message, error.status, error.reason) from None
        except Unavailable as error:
            raise NeverSent(str(error), error.status, error.reason) from None
        minted = answers.parsed(_Minted, answers.decoded(answer, request.label), request.label)
        lifetime = minted.expires_at.timestamp() - answers.server_time(answer)
        return Grant(minted.token, lifetime, minted.permissions)

    async def _granted(self, installation_id: int, token: InstallationToken) -> Mapping[str, str]:
        request = Request("GET", "/app/installations/{id}", {"id": installation_id})
        try:
            permissions = (await self._session.one(Installation, request)).permissions
        except NotFound:
            # Being uninstalled deletes data, so that is left for a refused token to say.
            return (await token.renewed()).permissions
        # A token keeps the permissions that it was minted with.
        if token.grant and token.grant.permissions != permissions:
            token.grant = None
        return permissions


class _Minted(ApiModel):
    token: str
    expires_at: datetime
    permissions: dict[str, str] = Field(default_factory=dict)
