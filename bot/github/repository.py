"""Everything that whyred asks of one repository."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeVar, get_args

from pydantic import Base64Bytes

from bot.github.addresses import web_url
from bot.github.answers import parsed
from bot.github.caches import Caches
from bot.github.calls.actions import ActionCalls
from bot.github.calls.check_runs import CheckCalls
from bot.github.calls.pulls import PullCalls
from bot.github.downloads import Download, download
from bot.github.errors import NotFound, TooLarge
from bot.github.history import History
from bot.github.issues import IssueTracker
from bot.github.models import (
    ApiModel,
    Comparison,
    GitTree,
    Permission,
    RepositoryInfo,
)
from bot.github.session import Session

T = TypeVar("T")

LARGEST_FILE = 1_000_000
"""Past this the contents API leaves the content out."""
_LINK, _SUBMODULE = "120000", "160000"
"""Their modes in a tree."""


class Repository(ActionCalls, PullCalls, CheckCalls):
    """From `App.repository` or `Client.repository`. Making one costs no call.

    A server ignores a filter that it does not know, so listings are filtered here as well.
    """

    def __init__(
        self,
        session: Session,
        caches: Caches,
        full_name: str,
        repository_id: int | None = None,
        granted: Callable[[], Awaitable[Mapping[str, str]]] | None = None,
    ) -> None:
        self.full_name = full_name
        self._session = session
        self._caches = caches
        self.key = (repository_id, full_name)
        self._granted = granted

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def html_url(self) -> str:
        return f"{web_url(str(self._session.connection.base))}/{self.full_name}"

    @property
    def history(self) -> History:
        return History(self._session, self._get)

    @property
    def issues(self) -> IssueTracker:
        return IssueTracker(self._session, self._get, self._write)

    def room_to_write(self) -> AbstractContextManager[None]:
        """Keep room in the write limit for work that reads first. Without: RateLimited, no call."""
        return self._session.quota.holding(id(self._session))

    def release_reserve(self) -> None:
        """Let a client that keeps a reserve of calls spend it."""
        self._session.quota.reserve = 0

    def refresh(self) -> None:
        """Have a client that reuses its answers ask again."""
        if self._session.recent:
            self._session.recent.clear()

    async def info(self) -> RepositoryInfo:
        """Cached for five minutes."""
        if (info := self._caches.infos.get(self.key)) is None:
            info = await self._session.one(RepositoryInfo, self._get(""))
            self._caches.infos[self.key] = info
        return info

    async def permission(self, login: str) -> Permission:
        """Cached for a minute. Anyone has `read` on a public repository. A 404 gives `unknown`."""
        key = (self.key, login.lower())
        if (permission := self._caches.permissions.get(key)) is None:
            permission = "unknown"
            request = self._get("/collaborators/{login}/permission", login=login)
            with suppress(NotFound):
                told = (await self._session.one(_Collaborator, request)).permission
                permission = next((p for p in get_args(Permission) if p == told), "none")
            self._caches.permissions[key] = permission
        return permission

    async def granted_permissions(self) -> Mapping[str, str]:
        """What the installation may do now, such as `{"actions": "read"}`. Empty for a Client."""
        return await self._granted() if self._granted else {}

    async def file(
        self, path: str, *, ref: str | None = None, max_bytes: int = LARGEST_FILE
    ) -> bytes | None:
        """A file at `ref` or on the default branch; None if it is not there. Not cached."""
        request = self._get("/contents/{path}", {"ref": ref}, path=path)
        try:
            data = await self._session.json(request)
        except NotFound:
            return None
        # A folder is a list.
        if not isinstance(data, dict) or data.get("type") != "file":
            return None
        file = parsed(_File, data, request.label)
        if file.size > (allowed := min(max_bytes, LARGEST_FILE)):
            raise TooLarge(f"the file has {file.size:,} bytes, and the limit is {allowed:,}")
        return file.content

    async def blobs_in(self, folder: str) -> dict[str, str]:
        """Git's ids of what a folder of the default branch holds, by path."""
        with suppress(NotFound):
            listing = await self._session.json(self._get("/contents/{path}", path=folder))
            if isinstance(listing, list):
                entries = (parsed(_Entry, entry, "a folder's listing") for entry in listing)
                return {entry.path: entry.sha for entry in entries}
        return {}

    async def tree(self, sha: str) -> GitTree:
        request = self._get("/git/trees/{sha}", {"recursive": 1}, sha=sha)
        listing = await self._session.one(_Listing, request)
        entries = [entry for entry in listing.tree if entry.get("type") in ("blob", "commit")]
        files = (entry for entry in entries if entry.get("mode") not in (_LINK, _SUBMODULE))
        sizes = {file["path"]: file.get("size", 0) for file in files}
        return GitTree(frozenset(entry["path"] for entry in entries), sizes, listing.truncated)

    async def archive(self, sha: str, read: Callable[[Download], Awaitable[T]]) -> T:
        """What `read` makes of the commit's `.tar.gz`. After a cut it is called anew."""
        request = self._get("/tarball/{ref}", ref=sha)
        return await download(self._session, request, read, label="downloading the repository")

    async def compare(self, base: str, head: str) -> Comparison:
        """What `head` has changed since its merge base with `base`, as `git diff base...head`."""
        # Only commits are paged; every file comes with the first page.
        request = self._get("/compare/{base}...{head}", {"per_page": 1}, base=base, head=head)
        return await self._session.one(Comparison, request)


class _Collaborator(ApiModel):
    permission: str


class _File(ApiModel):
    size: int
    content: Base64Bytes


class _Entry(ApiModel):
    path: str
    sha: str


class _Listing(ApiModel):
    tree: list[dict[str, Any]]
    truncated: bool = False
