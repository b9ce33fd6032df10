"""The stand-in's basic objects: ids, the App, installations, tokens and recorded requests."""

import hashlib
import itertools
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.github.manifest import load_manifest

Json = dict[str, Any]

# Like GitHub's ids, these do not fit in 32 bits.
_IDS = itertools.count(5_000_000_001)


def new_id() -> int:
    return next(_IDS)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def user_id(login: str) -> int:
    return int.from_bytes(hashlib.sha256(login.lower().encode()).digest()[:4], "big")


@cache
def _shared_key() -> rsa.RSAPrivateKey:
    """Return one key for the whole process, because generating a key is slow."""
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass(eq=False)
class FakeApp:
    id: int = 4242
    name: str = "whyred"
    slug: str = "whyred"
    owner: str = "octo"
    owner_type: str = "Organization"
    permissions: dict[str, str] = field(
        default_factory=lambda: load_manifest()["default_permissions"]
    )
    events: list[str] = field(default_factory=lambda: load_manifest()["default_events"])
    webhook_url: str | None = None
    webhook_secret: str = field(default_factory=lambda: secrets.token_hex(20))
    webhook_content_type: str = "json"
    key: rsa.RSAPrivateKey = field(default_factory=_shared_key)

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"

    @property
    def private_key(self) -> str:
        return self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()


@dataclass(eq=False)
class FakeInstallation:
    account: str
    permissions: dict[str, str]
    id: int = field(default_factory=new_id)
    suspended: bool = False
    deleted: bool = False
    quota: int = 5000
    """The number of calls left until `quota_resets`."""
    quota_resets: int = field(default_factory=lambda: int(time.time()) + 3600)
    blocked_until: float = 0.0
    """The time at which a secondary rate limit ends."""
    writes: deque[float] = field(default_factory=deque)
    hourly_quota: int = 5000
    app: FakeApp | None = None
    """The installed App, or None for whyred's."""


@dataclass(eq=False)
class FakeToken:
    """An access token. One without an installation is a user's: it can read all, but not write."""

    installation: FakeInstallation | None = None
    permissions: dict[str, str] = field(default_factory=dict)
    repository_ids: list[int] | None = None
    expires: float = float("inf")

    def includes(self, repository_id: int) -> bool:
        """Return False if the token was narrowed to other repositories, and otherwise True."""
        return not self.repository_ids or repository_id in self.repository_ids


@dataclass(eq=False)
class RecordedRequest:
    """A request to the API, or to storage."""

    method: str
    path: str
    """The path, without Enterprise Server's prefix."""
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)
    body: Any = field(default=None, repr=False)
    route: str = ""
    repository: str | None = None
    installation_id: int | None = None
    status: int | None = None
    """The response's status, or None as long as no response has been sent."""
    answer: bytes | None = field(default=None, repr=False)
    """The response's body, which is kept only with `StandIn(keep_answers=True)`."""
    at: float = field(default_factory=time.monotonic)

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and self.repository is not None
