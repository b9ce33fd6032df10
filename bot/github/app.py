"""The client for a GitHub App: its settings, its webhook deliveries and its installations."""

from collections import Counter
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import replace
from datetime import datetime
from functools import partial

from cachetools import LRUCache, TTLCache
from pydantic import Field

from bot.github import responses
from bot.github.addresses import PUBLIC_API
from bot.github.app_models import AppInfo, Delivery, HookConfig, Installation
from bot.github.caches import Caches
from bot.github.connection import Connection, NeverSent, Transport
from bot.github.credentials import AppToken, InstallationToken, TokenGrant
from bot.github.errors import NotFound, Rejected, Unavailable, Uninstalled
from bot.github.models import ApiModel, RepositoryInfo
from bot.github.quota import Quota
from bot.github.repository import Repository
from bot.github.session import ApiRequest, ApiSession
from bot.github.tuning import Observer, Patience, WritePace

_CACHE_SIZE = 10_000
MAX_DELIVERIES = 20_000
"""One search reads at most this many deliveries, which takes 200 calls."""


class App:
    """A client that authenticates as a GitHub App.

    Use it as an async context manager, in one event loop. Entering it makes no API call. The
    constructor raises BadCredentials if the key cannot be read.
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
        patience = patience or Patience()
        self._clock = patience.clock
        self._connection = Connection(api_url, patience, observer, transport)
        self._session = ApiSession(self._connection, credentials, Quota(WritePace, self._clock))
        self._total_pace = self._pace = pace or WritePace()
        self._quotas: LRUCache[int, Quota] = LRUCache(_CACHE_SIZE)
        self._tokens: LRUCache[tuple[int, int], InstallationToken] = LRUCache(_CACHE_SIZE)
        self._caches = Caches()
        self._info: TTLCache[int, AppInfo] = TTLCache(1, ttl=600)

    async def __aenter__(self) -> "App":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._connection.aclose()

    def repository(self, installation_id: int, repository_id: int, full_name: str) -> Repository:
        """Return the client for one repository.

        Its token is valid only for this repository id, even if another repository takes the name.
        """
        key = (installation_id, repository_id)
        if key not in self._tokens:
            self._tokens[key] = InstallationToken(partial(self._mint_token, *key))
        token = self._tokens[key]
        session = self._installation_session(installation_id, token)
        fetch_permissions = partial(self._fetch_permissions, installation_id, token)
        return Repository(session, self._caches, full_name, repository_id, fetch_permissions)

    def forget_tokens(self, installation_id: int) -> None:
        """Drop an installation's tokens, for example because its permissions have changed."""
        for key in [key for key in self._tokens if key[0] == installation_id]:
            self._tokens.pop(key).grant = None

    def share_pace(self, replicas: int) -> None:
        """Divide the write limits by the number of live replicas, and keep to that share."""
        total, replicas = self._total_pace, max(replicas, 1)
        self._pace = replace(
            total,
            per_minute=max(total.per_minute // replicas, 1),
            per_hour=max(total.per_hour // replicas, 1),
        )

    async def info(self) -> AppInfo:
        """Return the App's slug, permissions and events.

        The result is cached for only ten minutes, because renaming the App changes its slug.
        """
        if (info := self._info.get(self.id)) is None:
            info = await self._session.fetch(AppInfo, ApiRequest("GET", "/app"))
            self._info[self.id] = info
        return info

    async def login(self) -> str:
        """Return the login that authors the App's comments: `slug[bot]`."""
        return (await self.info()).login

    async def installations(self, *, limit: int | None = None) -> list[Installation]:
        request = ApiRequest("GET", "/app/installations")
        return await self._session.fetch_list(Installation, request, limit=limit)

    async def repositories(
        self, installation_id: int, *, limit: int | None = None
    ) -> list[RepositoryInfo]:
        """Return the repositories that an installation currently covers."""
        token = InstallationToken(partial(self._mint_token, installation_id, None))
        session = self._installation_session(installation_id, token)
        request = ApiRequest("GET", "/installation/repositories")
        return await session.fetch_list(RepositoryInfo, request, "repositories", limit=limit)

    async def hook_config(self) -> HookConfig:
        """Return the settings of the App's webhook. Raises NotFound if the App has none."""
        return await self._session.fetch(HookConfig, ApiRequest("GET", "/app/hook/config"))

    async def recent_deliveries(self, *, limit: int = 20) -> list[Delivery]:
        """Return the latest webhook deliveries, newest first."""
        request = ApiRequest("GET", "/app/hook/deliveries")
        return await self._session.fetch_list(Delivery, request, limit=limit)

    async def failed_deliveries(self, since: datetime) -> list[Delivery]:
        """Return the last attempt of each event that failed after `since` and never arrived.

        The oldest comes first. `since` must have a time zone. With no failures this is one call.
        """
        listed = await self._deliveries(since, "failure")
        failed = [delivery for delivery in listed if not delivery.succeeded]
        if not failed:
            return []
        later = await self._deliveries(failed[-1].delivered_at, "success")
        arrived_guids = {delivery.guid for delivery in later if delivery.succeeded}
        failure_counts = Counter(delivery.guid for delivery in failed)
        last_attempts = {
            delivery.guid: delivery
            for delivery in reversed(failed)
            if delivery.guid not in arrived_guids
        }
        return [
            delivery.model_copy(update={"failures": failure_counts[guid]})
            for guid, delivery in last_attempts.items()
        ]

    async def redeliver(self, delivery_id: int) -> None:
        """Ask GitHub to repeat the delivery with this `Delivery.id`. The event keeps its `guid`."""
        route = "/app/hook/deliveries/{id}/attempts"
        await self._session.send(ApiRequest("POST", route, {"id": delivery_id}))

    async def _deliveries(self, since: datetime, status: str) -> list[Delivery]:
        """Return the deliveries after `since`, newest first.

        Older Enterprise Servers ignore `status`, so the caller must filter too.
        """
        recent: list[Delivery] = []
        request = ApiRequest("GET", "/app/hook/deliveries", query={"status": status})
        async with aclosing(self._session.iterate(Delivery, request)) as deliveries:
            async for delivery in deliveries:
                if delivery.delivered_at < since or len(recent) == MAX_DELIVERIES:
                    break
                recent.append(delivery)
        return recent

    def _installation_session(self, installation_id: int, token: InstallationToken) -> ApiSession:
        return ApiSession(self._connection, token, self._quota(installation_id), installation_id)

    def _quota(self, installation_id: int) -> Quota:
        if installation_id not in self._quotas:
            self._quotas[installation_id] = Quota(lambda: self._pace, self._clock)
        return self._quotas[installation_id]

    async def _mint_token(self, installation_id: int, repository_id: int | None) -> TokenGrant:
        """Create an installation token, limited to one repository if an id is given."""
        route = "/app/installations/{id}/access_tokens"
        body = {"repository_ids": [repository_id]} if repository_id else {}
        request = ApiRequest("POST", route, {"id": installation_id}, body=body)
        # With the installation's quota, a rate limit on this request stops no other installation.
        session = replace(self._session, quota=self._quota(installation_id))
        try:
            # The call that needs the token does the retrying.
            response = await session.send_once(request)
        except (NotFound, Rejected) as error:
            if error.status not in (404, 422):
                raise
            message = f"installation {installation_id} does not cover repository {repository_id}"
            raise Uninstalled(message, error.status, error.reason) from None
        except Unavailable as error:
            raise NeverSent(str(error), error.status, error.reason) from None
        data = responses.decode_json(response, request.label)
        minted = responses.parse_model(_MintedToken, data, request.label)
        lifetime = minted.expires_at.timestamp() - responses.server_time(response)
        return TokenGrant(minted.token, lifetime, minted.permissions)

    async def _fetch_permissions(
        self, installation_id: int, token: InstallationToken
    ) -> Mapping[str, str]:
        request = ApiRequest("GET", "/app/installations/{id}", {"id": installation_id})
        try:
            permissions = (await self._session.fetch(Installation, request)).permissions
        except NotFound:
            # Uninstalled leads to deleting data, so only a refused request for a token raises it.
            return (await token.renew()).permissions
        # A token keeps the permissions that it was minted with, so a change needs a new token.
        if token.grant and token.grant.permissions != permissions:
            token.grant = None
        return permissions


class _MintedToken(ApiModel):
    token: str
    expires_at: datetime
    permissions: dict[str, str] = Field(default_factory=dict)
