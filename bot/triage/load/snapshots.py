"""Running many queries on a commit's snapshot, and fetching together the files that they lack."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from bot.diagnosis.repository.snapshot import NotLoaded, Snapshot
from bot.triage.concurrency import in_thread_if_large, map_concurrently
from bot.triage.context import Context

K = TypeVar("K")
T = TypeVar("T")

MAX_SINGLE_FILES = 4
"""If more files are wanted at once, one download of the whole repository is tried first."""
_CHARACTERS_PER_QUERY = 2_000
"""A query takes about as long as going through this much text."""


class SnapshotLoader:
    """Fills a snapshot from GitHub.

    An outage raises, unless it only prevents the search of the whole repository. That sets
    `is_partial`.
    """

    def __init__(
        self, context: Context, sha: str, snapshot: Snapshot, *, only_listed: bool = False
    ) -> None:
        """With `only_listed`, no file is read that the snapshot's tree does not name."""
        self.snapshot = snapshot
        self.is_partial = False
        self._context, self._sha, self._only_listed = context, sha, only_listed
        hunks = (hunk for file in snapshot.diff.files for hunk in file.hunks())
        self.characters = 10 * len(snapshot.tree.paths) + 40 * sum(map(len, hunks))
        """Roughly how much text a query may go through."""

    async def run_queries(self, queries: Mapping[K, Callable[[], T]]) -> dict[K, T]:
        """Return each query's result. One that raises NotLoaded is run again with its files."""
        results: dict[K, T] = {}
        while waiting := {key: query for key, query in queries.items() if key not in results}:
            characters = self.characters + _CHARACTERS_PER_QUERY * len(waiting)
            new_results, wanted = await in_thread_if_large(
                partial(_try_queries, waiting), characters
            )
            results |= new_results
            if len(results) < len(queries):
                await self._fetch(wanted)
        return results

    async def _fetch(self, wanted: NotLoaded) -> None:
        unread = self.snapshot.unread_within_limit(wanted.paths)
        prefers_archive = wanted.everything or len(unread) > MAX_SINGLE_FILES
        if self.snapshot.awaits_everything and prefers_archive:
            await self._fetch_everything()
        elif not unread:
            raise RuntimeError("a query asks for files that are already loaded")
        paths = self.snapshot.unread_within_limit(wanted.paths)
        contents = await map_concurrently(paths, self._fetch_file)
        self.snapshot.add(dict(zip(paths, contents, strict=True)))
        self.characters += sum(len(content) for content in contents if content)

    async def _fetch_file(self, path: str) -> bytes | None:
        if self._only_listed and not self.snapshot.tree.has(path):
            return None
        return await self._context.process.code.file(self._context.github, self._sha, path)

    async def _fetch_everything(self) -> None:
        context = self._context
        try:
            archive = await context.process.code.archive(context.github, self._sha)
        except context.tolerated_error as error:
            context.listener.went_without("a search of the repository", error)
            archive, self.is_partial = None, True
        if archive is None:
            self.snapshot.add_everything(None)
        else:
            self.snapshot.add_everything(archive.contents, altered=archive.altered)
            self.characters += archive.weight


def _try_queries(queries: Mapping[K, Callable[[], T]]) -> tuple[dict[K, T], NotLoaded]:
    """Return the results that the snapshot allows, and what the other queries need loaded."""
    results, missing = {}, []
    for key, query in queries.items():
        try:
            results[key] = query()
        except NotLoaded as not_loaded:
            missing.append(not_loaded)
    return results, NotLoaded.of_all(missing)
