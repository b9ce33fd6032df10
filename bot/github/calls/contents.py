"""Calls about the repository's files, trees, archives and diffs."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import Base64Bytes

from bot.github.calls.base import RepositoryCallsBase
from bot.github.downloads import Download, download
from bot.github.errors import NotFound, TooLarge
from bot.github.models import ApiModel, Comparison, GitTree, aliased
from bot.github.responses import parse_model

T = TypeVar("T")

MAX_FILE_BYTES = 1_000_000
"""The contents API leaves out the content of a larger file."""
_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


class ContentCalls(RepositoryCallsBase):
    async def file(
        self, path: str, *, ref: str | None = None, max_bytes: int = MAX_FILE_BYTES
    ) -> bytes | None:
        """Return a file's content at `ref` or on the default branch, or None if it is not there.

        The result is not cached.
        """
        request = self._get("/contents/{path}", {"ref": ref}, path=path)
        try:
            data = await self._session.fetch_json(request)
        except NotFound:
            return None
        # For a folder, GitHub returns a list.
        if not isinstance(data, dict) or data.get("type") != "file":
            return None
        file = parse_model(_ContentsFile, data, request.label)
        if file.size > (allowed := min(max_bytes, MAX_FILE_BYTES)):
            raise TooLarge(f"the file has {file.size:,} bytes, and the limit is {allowed:,}")
        return file.content

    async def blobs_in(self, folder: str) -> dict[str, str]:
        """Return the Git object id of each entry in a folder of the default branch, by path."""
        with suppress(NotFound):
            listing = await self._session.fetch_json(self._get("/contents/{path}", path=folder))
            if isinstance(listing, list):
                entries = (
                    parse_model(_ContentsEntry, entry, "a folder's listing") for entry in listing
                )
                return {entry.path: entry.sha for entry in entries}
        return {}

    async def reference(self, name: str) -> str | None:
        """Return what a name such as `heads/main` or `tags/v1` points to, if it exists."""
        with suppress(NotFound):
            request = self._get("/git/ref/{path}", path=name)
            return (await self._session.fetch(_Reference, request)).sha
        return None

    async def tree(self, sha: str) -> GitTree:
        request = self._get("/git/trees/{sha}", {"recursive": 1}, sha=sha)
        listing = await self._session.fetch(_TreeResponse, request)
        entries = [entry for entry in listing.tree if entry.get("type") in ("blob", "commit")]
        sizes = {
            entry["path"]: entry.get("size", 0)
            for entry in entries
            if entry.get("mode") not in (_SYMLINK_MODE, _SUBMODULE_MODE)
        }
        return GitTree(frozenset(entry["path"] for entry in entries), sizes, listing.truncated)

    async def archive(self, sha: str, read: Callable[[Download], Awaitable[T]]) -> T:
        """Stream the commit's `.tar.gz` to `read`, and return the result of `read`.

        If the download is interrupted, `read` is called again with a new download.
        """
        request = self._get("/tarball/{ref}", ref=sha)
        return await download(self._session, request, read, label="downloading the repository")

    async def compare(self, base: str, head: str) -> Comparison:
        """Return what `head` changed since its merge base with `base`: `git diff base...head`."""
        # Only the commits are paged. All the files come with the first page.
        request = self._get("/compare/{base}...{head}", {"per_page": 1}, base=base, head=head)
        return await self._session.fetch(Comparison, request)


class _ContentsFile(ApiModel):
    size: int
    content: Base64Bytes


class _ContentsEntry(ApiModel):
    path: str
    sha: str


class _Reference(ApiModel):
    sha: str = aliased("object", "sha", default="")


class _TreeResponse(ApiModel):
    tree: list[dict[str, Any]]
    truncated: bool = False
