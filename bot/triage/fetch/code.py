"""Fetching a repository's code at a commit.

The comment and the check run ask for the same things at the same moment, so every answer is cached,
here and nowhere else.
"""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from bot.diagnosis import Diff, diff_of_files
from bot.diagnosis.repository.snapshot import MAX_SOURCE_BYTES
from bot.diagnosis.repository.tree import Tree
from bot.github import (
    Comparison,
    FileChange,
    Forbidden,
    Gone,
    NotFound,
    Rejected,
    Repository,
    TooLarge,
)
from bot.triage.cache import AsyncCache
from bot.triage.concurrency import in_thread_if_large
from bot.triage.fetch.archive import Archive, download_archive

T = TypeVar("T")

_CACHE_SECONDS = 600
_ARCHIVES_AT_ONCE = 2
_REFUSALS = (NotFound, Gone, Forbidden, Rejected, TooLarge)


class Refusal(NamedTuple):
    """The reason why a comparison or a diff could not be had."""

    cause: str


class _FileListing(NamedTuple):
    tree: Tree
    sizes: Mapping[str, int]
    """The size of each regular file, by path."""

    def rules_out(self, path: str) -> bool:
        """Whether the file is absent, a link, a submodule or too large, and so not worth a call."""
        if not self.tree.has(path):
            return self.tree.complete
        return path not in self.sizes or self.sizes[path] > MAX_SOURCE_BYTES


class CodeCache:
    """Trees, diffs and files. What GitHub refuses counts as absent, but an outage raises."""

    def __init__(self) -> None:
        # The trees are weighed in paths, and take about 50 MB when their cache is full. The other
        # caches are weighed in characters.
        self._trees: AsyncCache[_FileListing] = AsyncCache(
            250_000, _CACHE_SECONDS, lambda listing: len(listing.tree.paths) + 50
        )
        self._comparisons: AsyncCache[Comparison | Refusal] = AsyncCache(
            5_000_000, _CACHE_SECONDS, _comparison_weight
        )
        # Each diff is cached together with its weight.
        self._diffs: AsyncCache[tuple[Diff | Refusal, int]] = AsyncCache(
            5_000_000, _CACHE_SECONDS, lambda diff_and_weight: diff_and_weight[1]
        )
        self._files: AsyncCache[bytes | None] = AsyncCache(
            10_000_000, _CACHE_SECONDS, lambda content: len(content or b"") + 200
        )
        self._archives: AsyncCache[Archive | None] = AsyncCache(
            45_000_000, _CACHE_SECONDS, lambda archive: 1000 + (archive.weight if archive else 0)
        )
        self._downloads = asyncio.Semaphore(_ARCHIVES_AT_ONCE)

    async def tree(self, github: Repository, sha: str) -> Tree:
        return (await self._listing(github, sha)).tree

    async def comparison(self, github: Repository, base: str, head: str) -> Comparison | None:
        """Return what `head` changed since it diverged from `base`, or None if GitHub refuses."""
        answer = await self._compare(github, base, head)
        return None if isinstance(answer, Refusal) else answer

    async def diff(self, github: Repository, pull: int, base: str, sha: str) -> Diff | Refusal:
        """Return what the pull request changed, as of this commit."""

        async def read() -> tuple[Diff | Refusal, int]:
            changes = await self._compare(github, base, sha)
            if isinstance(changes, Refusal):
                return changes, _weight_of(())
            files: Sequence[FileChange] = changes.files
            partial = changes.truncated
            if partial:
                # The pull request's own list holds ten times as many files, but it describes only
                # the present head.
                listed = await _unless_refused(github.pull_files(pull))
                if listed and (await github.pull(pull)).head_sha == sha:
                    files, partial = listed, False
            entries = [
                {"filename": file.path, "previous_filename": file.previous_path} | dict(file)
                for file in files
            ]
            weight = _weight_of(files)
            diff = await in_thread_if_large(lambda: diff_of_files(entries, partial=partial), weight)
            return diff, weight

        diff, _ = await self._diffs.get((github.key, base, sha), read)
        return diff

    async def file(self, github: Repository, sha: str, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file or it is too large."""
        if (await self._listing(github, sha)).rules_out(path):
            return None
        return await self._files.get(
            (github.key, sha, path),
            lambda: _unless_refused(github.file(path, ref=sha, max_bytes=MAX_SOURCE_BYTES)),
        )

    async def archive(self, github: Repository, sha: str) -> Archive | None:
        """Return all the commit's files, or None if it cannot be searched as a whole."""

        async def read() -> Archive | None:
            listing = await self._listing(github, sha)
            if not listing.tree.complete:
                return None
            async with self._downloads:
                return await _unless_refused(download_archive(github, sha, listing.sizes))

        return await self._archives.get((github.key, sha), read)

    async def _listing(self, github: Repository, sha: str) -> _FileListing:
        return await self._trees.get((github.key, sha), lambda: _fetch_listing(github, sha))

    async def _compare(self, github: Repository, base: str, head: str) -> Comparison | Refusal:
        async def read() -> Comparison | Refusal:
            try:
                return await github.compare(base, head)
            except _REFUSALS as error:
                return Refusal(f"GitHub refused it with status {error.status}")

        return await self._comparisons.get((github.key, base, head), read)


class _ExactTree(Tree):
    """A truncated tree, which resolves only exact paths.

    A path that merely ends like a listed one may mean a file that is not listed.
    """

    def resolve(self, log_path: str, folder: str = "") -> str | None:
        return next(filter(self.has, (folder + log_path, log_path)), None)


async def _fetch_listing(github: Repository, sha: str) -> _FileListing:
    if (listing := await _unless_refused(github.tree(sha))) is None:
        return _FileListing(Tree((), complete=False), {})
    tree_type = _ExactTree if listing.truncated else Tree
    tree = await in_thread_if_large(
        lambda: tree_type(listing.paths, complete=not listing.truncated), 40 * len(listing.paths)
    )
    return _FileListing(tree, listing.sizes)


async def _unless_refused(request: Awaitable[T]) -> T | None:
    try:
        return await request
    except _REFUSALS:
        return None


def _comparison_weight(comparison: Comparison | Refusal) -> int:
    return _weight_of(() if isinstance(comparison, Refusal) else comparison.files)


def _weight_of(files: Sequence[FileChange]) -> int:
    """Estimate how many characters a list of changed files takes."""
    return 1000 + sum(200 + len(file.patch or "") for file in files)
