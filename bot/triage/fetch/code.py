"""A repository's code at a commit. The comment and the check run ask the same things at the same
moment, so every answer is cached, here and nowhere else."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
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
from bot.triage.cache import Cache
from bot.triage.fetch.archive import Archive, download_archive

T = TypeVar("T")

_SECONDS = 600
_LITTLE = 20_000
_ARCHIVES_AT_ONCE = 2
_REFUSALS = (NotFound, Gone, Forbidden, Rejected, TooLarge)


class Refusal(NamedTuple):
    cause: str


class _FileListing(NamedTuple):
    tree: Tree
    sizes: Mapping[str, int]
    """Of the regular files."""

    def rules_out(self, path: str) -> bool:
        """Whether the file is absent, a link, a submodule or too large, and so not worth a call."""
        if not self.tree.has(path):
            return self.tree.complete
        return path not in self.sizes or self.sizes[path] > MAX_SOURCE_BYTES


class CodeCache:
    """What GitHub refuses is absent. An outage raises Unavailable."""

    def __init__(self) -> None:
        # Weighed in paths, about 50 MB when full; the others in characters.
        self._trees: Cache[_FileListing] = Cache(
            250_000, _SECONDS, lambda listing: len(listing.tree.paths) + 50
        )
        self._comparisons: Cache[Comparison | Refusal] = Cache(
            5_000_000, _SECONDS, lambda both: _size(() if isinstance(both, Refusal) else both.files)
        )
        self._diffs: Cache[tuple[Diff | Refusal, int]] = Cache(
            5_000_000, _SECONDS, lambda diff: diff[1]
        )
        self._files: Cache[bytes | None] = Cache(
            10_000_000, _SECONDS, lambda content: len(content or b"") + 200
        )
        self._archives: Cache[Archive | None] = Cache(
            45_000_000, _SECONDS, lambda archive: 1000 + (archive.weight if archive else 0)
        )
        self._downloads = asyncio.Semaphore(_ARCHIVES_AT_ONCE)

    async def tree(self, github: Repository, sha: str) -> Tree:
        return (await self._listing(github, sha)).tree

    async def comparison(self, github: Repository, side: str, other: str) -> Comparison | None:
        """What `other` did since the two parted."""
        answer = await self._compared(github, side, other)
        return None if isinstance(answer, Refusal) else answer

    async def diff(self, github: Repository, pull: int, base: str, sha: str) -> Diff | Refusal:
        """What the pull request changed, as of this commit."""

        async def read() -> tuple[Diff | Refusal, int]:
            if isinstance(changes := await self._compared(github, base, sha), Refusal):
                return changes, _size(())
            files: Sequence[FileChange] = changes.files
            partial = changes.truncated
            # The pull request's own list is ten times as long, but only tells of its present head.
            listed = await _unless_refused(github.pull_files(pull)) if partial else None
            if listed and (await github.pull(pull)).head_sha == sha:
                files, partial = listed, False
            entries = [
                {"filename": each.path, "previous_filename": each.previous_path} | dict(each)
                for each in files
            ]
            return await run_sized(
                lambda: diff_of_files(entries, partial=partial), _size(files)
            ), _size(files)

        return (await self._diffs.get((github.key, base, sha), read))[0]

    async def file(self, github: Repository, sha: str, path: str) -> bytes | None:
        """None if there is no such file, or it is too large."""
        if (await self._listing(github, sha)).rules_out(path):
            return None
        return await self._files.get(
            (github.key, sha, path),
            lambda: _unless_refused(github.file(path, ref=sha, max_bytes=MAX_SOURCE_BYTES)),
        )

    async def archive(self, github: Repository, sha: str) -> Archive | None:
        """None if the commit cannot be searched as a whole."""

        async def read() -> Archive | None:
            if not (listing := await self._listing(github, sha)).tree.complete:
                return None
            async with self._downloads:
                return await _unless_refused(download_archive(github, sha, listing.sizes))

        return await self._archives.get((github.key, sha), read)

    async def _listing(self, github: Repository, sha: str) -> _FileListing:
        return await self._trees.get((github.key, sha), lambda: _listed(github, sha))

    async def _compared(self, github: Repository, side: str, other: str) -> Comparison | Refusal:
        async def read() -> Comparison | Refusal:
            try:
                return await github.compare(side, other)
            except _REFUSALS as error:
                return Refusal(f"GitHub refused it with status {error.status}")

        return await self._comparisons.get((github.key, side, other), read)


class _ExactTree(Tree):
    """Part of a tree, in which a path that merely ends alike may have an unlisted twin."""

    def resolve(self, log_path: str, folder: str = "") -> str | None:
        return next(filter(self.has, (folder + log_path, log_path)), None)


async def run_sized(work: Callable[[], T], characters: int) -> T:
    """For little text, handing the work to a thread costs more than doing it."""
    return work() if characters < _LITTLE else await asyncio.to_thread(work)


async def _listed(github: Repository, sha: str) -> _FileListing:
    if (listing := await _unless_refused(github.tree(sha))) is None:
        return _FileListing(Tree((), complete=False), {})
    kind = _ExactTree if listing.truncated else Tree
    tree = await run_sized(
        lambda: kind(listing.paths, complete=not listing.truncated), 40 * len(listing.paths)
    )
    return _FileListing(tree, listing.sizes)


async def _unless_refused(asking: Awaitable[T]) -> T | None:
    try:
        return await asking
    except _REFUSALS:
        return None


def _size(files: Sequence[FileChange]) -> int:
    return 1000 + sum(200 + len(file.patch or "") for file in files)
