"""The three kinds of bearer token: a user's, the App's own, and an installation's."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from bot.github.errors import BadCredentials

_RENEW_EARLY = 120.0


class Credentials(Protocol):
    async def token(self) -> str | None: ...

    def evict(self, token: str | None) -> bool:
        """Drop a token that GitHub refused. True if a fresh one might do better."""


@dataclass(frozen=True, slots=True)
class FixedToken:
    value: str | None = field(repr=False)

    async def token(self) -> str | None:
        return self.value

    def evict(self, token: str | None) -> bool:
        return False


class AppToken:
    """The JSON Web Token by which the App speaks for itself."""

    def __init__(self, app_id: int, private_key: str) -> None:
        # Imported late: the Action has a plain token, and installs neither library.
        from cryptography.exceptions import UnsupportedAlgorithm
        from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
        from cryptography.hazmat.primitives.serialization import load_pem_private_key

        try:
            key = load_pem_private_key(private_key.encode(), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, RSAPrivateKey):
            raise BadCredentials("the private key is not an unencrypted RSA key in PEM form")
        self._app_id = app_id
        self._key = key

    async def token(self) -> str:
        import jwt

        # GitHub refuses a token from its future, or one that lasts over ten minutes. The
        # margins allow for our clock being a minute ahead or several behind.
        now = int(time.time())
        claims = {"iss": str(self._app_id), "iat": now - 60, "exp": now + 480}
        return jwt.encode(claims, self._key, algorithm="RS256")

    def evict(self, token: str | None) -> bool:
        return False


@dataclass(frozen=True, slots=True)
class Grant:
    token: str = field(repr=False)
    lifetime: float
    permissions: Mapping[str, str]


class InstallationToken:
    """Minted on first use and before it expires, once however many callers wait for it."""

    def __init__(self, mint: Callable[[], Awaitable[Grant]]) -> None:
        self._mint = mint
        self._minting: asyncio.Future[Grant] | None = None
        self._good_until = 0.0
        self.grant: Grant | None = None

    async def token(self) -> str:
        if self.grant and time.time() < self._good_until:
            return self.grant.token
        return (await self.renewed()).token

    async def renewed(self) -> Grant:
        if self._minting is None:
            self._minting = asyncio.ensure_future(self._mint())
            self._minting.add_done_callback(self._keep)
        # One caller's cancellation must not fail the others.
        return await asyncio.shield(self._minting)

    def evict(self, token: str | None) -> bool:
        if self.grant and self.grant.token == token:
            self.grant = None
        return True

    def _keep(self, minted: asyncio.Future[Grant]) -> None:
        self._minting = None
        if not minted.cancelled() and minted.exception() is None:
            self.grant = minted.result()
            self._good_until = time.time() + self.grant.lifetime - _RENEW_EARLY
