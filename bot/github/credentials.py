"""The three kinds of bearer token: a user's, the App's own, and an installation's."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, cast

from githubkit import GitHubCore
from githubkit.auth.app import AppAuth
from githubkit.cache import MemCacheStrategy

from bot.github.errors import BadCredentials

_RENEWAL_MARGIN_SECONDS = 120.0


class Credentials(Protocol):
    async def token(self) -> str | None: ...

    def evict(self, token: str | None) -> bool:
        """Drop a token that GitHub refused. Return whether a new token might be accepted."""


@dataclass(frozen=True, slots=True)
class FixedToken:
    value: str | None = field(repr=False)

    async def token(self) -> str | None:
        return self.value

    def evict(self, token: str | None) -> bool:
        return False


class AppToken:
    """The JSON Web Token with which the App authenticates as itself. githubkit signs it."""

    def __init__(self, app_id: int, private_key: str) -> None:
        # These imports are local because the Action, which has a plain token, lacks cryptography.
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            key = load_pem_private_key(private_key.encode(), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, RSAPrivateKey):
            raise BadCredentials("the private key is not an unencrypted RSA key in PEM form")
        # githubkit's default cache is shared by the whole process and keyed by the App's id alone.
        self._cache = MemCacheStrategy()
        # githubkit passes the key on to PyJWT. A loaded key saves parsing the PEM text for every
        # token, which takes far longer than signing.
        self._auth = AppAuth(GitHubCore(cache_strategy=self._cache), app_id, cast(str, key))

    async def token(self) -> str:
        # githubkit would reuse a token until a minute before it expires, even after a 401. A new
        # token is accepted even when our clock is several minutes behind GitHub's.
        self._cache.cleanup()
        return self._auth.get_jwt()

    def evict(self, token: str | None) -> bool:
        return False


@dataclass(frozen=True, slots=True)
class TokenGrant:
    """An installation token, with its lifetime in seconds and the permissions that it carries."""

    token: str = field(repr=False)
    lifetime: float
    permissions: Mapping[str, str]


class InstallationToken:
    """An installation's token, which is minted on first use and again shortly before it expires.

    Concurrent callers share one request for it. githubkit's installation auth mints a token for
    each concurrent caller, keeps a token after a 401, and imports the generated models.
    """

    def __init__(self, mint: Callable[[], Awaitable[TokenGrant]]) -> None:
        self._mint = mint
        self._pending_grant: asyncio.Future[TokenGrant] | None = None
        self._renew_at = 0.0
        self.grant: TokenGrant | None = None

    async def token(self) -> str:
        if self.grant and time.time() < self._renew_at:
            return self.grant.token
        return (await self.renew()).token

    async def renew(self) -> TokenGrant:
        if self._pending_grant is None:
            self._pending_grant = asyncio.ensure_future(self._mint())
            self._pending_grant.add_done_callback(self._store_grant)
        # One caller's cancellation must not fail the other callers.
        return await asyncio.shield(self._pending_grant)

    def evict(self, token: str | None) -> bool:
        if self.grant and self.grant.token == token:
            self.grant = None
        return True

    def _store_grant(self, future: asyncio.Future[TokenGrant]) -> None:
        self._pending_grant = None
        if not future.cancelled() and future.exception() is None:
            self.grant = future.result()
            self._renew_at = time.time() + self.grant.lifetime - _RENEWAL_MARGIN_SECONDS
