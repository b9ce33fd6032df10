"""Plain objects: the App, installations, commits, pull requests and what is posted."""

import hashlib
import itertools
import secrets
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.github.manifest import load_manifest

if TYPE_CHECKING:
    from bot.demo.github.repository import FakeRepository
    from bot.demo.github.runs import FakeAttempt

Json = dict[str, Any]
Changes = Mapping[str, str | bytes | None]
"""New contents by path; None deletes the file."""

# GitHub's ids have outgrown 32 bits.
_IDS = itertools.count(5_000_000_001)


def new_id() -> int:
    return next(_IDS)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def user_id(login: str) -> int:
    return int.from_bytes(hashlib.sha256(login.lower().encode()).digest()[:4], "big")


@cache
def _key() -> rsa.RSAPrivateKey:
    """One for the process, because making a key is slow."""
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
    key: rsa.RSAPrivateKey = field(default_factory=_key)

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
    """Calls left until `quota_resets`."""
    quota_resets: int = field(default_factory=lambda: int(time.time()) + 3600)
    blocked_until: float = 0.0
    """The end of a secondary limit."""
    writes: deque[float] = field(default_factory=deque)
    hourly_quota: int = 5000
    app: FakeApp | None = None
    """Where it is not whyred's."""


@dataclass(eq=False)
class Token:
    """With no installation it is a person's, which reads every repository and writes to none."""

    installation: FakeInstallation | None = None
    permissions: dict[str, str] = field(default_factory=dict)
    repository_ids: list[int] | None = None
    expires: float = float("inf")


@dataclass(eq=False)
class Commit:
    files: dict[str, bytes]
    parent: "Commit | None" = None
    sha: str = field(default_factory=lambda: hashlib.sha1(b"%d" % new_id()).hexdigest())

    def changed(self, changes: Changes | None) -> "Commit":
        files = {**self.files, **(changes or {})}
        kept = ((path, text) for path, text in files.items() if text is not None)
        return Commit({p: t.encode() if isinstance(t, str) else t for p, t in kept}, self)

    def history(self) -> Iterator["Commit"]:
        commit: Commit | None = self
        while commit:
            yield commit
            commit = commit.parent


@dataclass(eq=False)
class FakeComment:
    pull: "FakePull" = field(repr=False)
    author: str
    body: str
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    reactions: list[str] = field(default_factory=list)
    edits: int = 0

    def delete(self) -> None:
        self.pull.comments.remove(self)


@dataclass(eq=False)
class FakePull:
    repo: "FakeRepository" = field(repr=False)
    number: int
    author: str
    head_repo: "FakeRepository" = field(repr=False)
    branch: str
    head: Commit = field(repr=False)
    base: str
    base_sha: str
    draft: bool = False
    locked: bool = False
    state: str = "open"
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    closed_at: datetime | None = None
    comments: list[FakeComment] = field(default_factory=list)
    reviews: list["Review"] = field(default_factory=list)
    title: str = ""

    def __post_init__(self) -> None:
        self.title = self.title or f"Change {self.number}"

    @property
    def head_sha(self) -> str:
        return self.head.sha

    @property
    def app_comments(self) -> list[FakeComment]:
        return [each for each in self.comments if each.author == self.repo.world.app.login]

    def push(self, files: Changes | None = None) -> str:
        """Add a commit to the branch, and return its SHA."""
        self.base_sha = self.repo.branches[self.base].sha
        return self.head_repo.commit(files, branch=self.branch)

    def comment(self, author: str, body: str) -> FakeComment:
        """An author whose name ends in `[bot]` is a bot."""
        self.comments.append(FakeComment(self, author, body))
        return self.comments[-1]

    def close(self) -> None:
        self.state, self.closed_at = "closed", now()


@dataclass(eq=False)
class FakeIssue:
    repo: "FakeRepository" = field(repr=False)
    number: int
    author: str
    title: str
    body: str
    state: str = "open"
    state_reason: str | None = None
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    closed_at: datetime | None = None
    edits: int = 0

    def close(self) -> None:
        self.state, self.closed_at = "closed", now()


@dataclass(eq=False)
class Review:
    """Its comments are as the request gave them."""

    author: str
    body: str
    commit_id: str
    comments: list[Json]
    id: int = field(default_factory=new_id)


@dataclass(eq=False)
class FakeCheckRun:
    """One made through the API. Annotations and actions are as the requests gave them."""

    repo: "FakeRepository" = field(repr=False)
    name: str
    head_sha: str
    id: int = field(default_factory=new_id)
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    started_at: datetime = field(default_factory=now)
    edits: int = 0
    app: FakeApp | None = None
    """Where it is not whyred's App."""
    filed_under: "FakeAttempt | None" = field(default=None, repr=False)
    """One that a workflow's token made joins the suite of the commit's first run."""

    @property
    def is_hidden(self) -> bool:
        """A new attempt has replaced its suite. The API still lists it."""
        return self.filed_under is not None and self.filed_under is not self.filed_under.run.latest


@dataclass(eq=False)
class Recorded:
    """A request to the API, or to storage."""

    method: str
    path: str
    """Without Enterprise Server's prefix."""
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)
    body: Any = field(default=None, repr=False)
    route: str = ""
    repository: str | None = None
    installation_id: int | None = None
    status: int | None = None
    """None until it is answered, or if it never was."""
    answer: bytes | None = field(default=None, repr=False)
    """Kept only with `StandIn(keep_answers=True)`."""
    at: float = field(default_factory=time.monotonic)

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and self.repository is not None
