"""From places as logs give them to lines of the commit that people are looking at."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from bot.diagnosis import Location
from bot.github import Comparison, Forbidden, Gone, NotFound, Rejected, Repository
from bot.report.causes import places_in
from bot.report.drift import line_in_head
from bot.report.paths import Tree
from bot.report.state import Head, Run
from bot.work.cache import Cache

_SECONDS = 600
_REFUSED = (NotFound, Gone, Forbidden, Rejected)


class PlaceFinder:
    """The comment and the check run ask the same things at the same moment, so it caches."""

    def __init__(self) -> None:
        self._trees: Cache[Tree] = Cache(4, _SECONDS)
        self._changes: Cache[Comparison | None] = Cache(5_000_000, _SECONDS, _patch_size)

    async def find(
        self, github: Repository, head: Head, *, merged: tuple[Run, ...] = (), base_sha: str = ""
    ) -> Mapping[Location, Location]:
        """For `Head.places`. The `merged` runs tested the head's merge into `base_sha`."""
        wanted = places_in(head)
        if not wanted:
            return {}
        key = (github.full_name, head.sha)
        tree = await self._trees.get(key, lambda: _tree(github, head.sha))
        paths = await asyncio.to_thread(lambda: {at: tree.resolve(at.path) for at in wanted})
        found = {at: Location(path, at.line) for at, path in paths.items() if path}
        if base_sha:
            unmerged = tuple(run for run in head.runs if not any(run is each for each in merged))
            exact = set(places_in(replace(head, runs=unmerged)))
            for at, place in found.items():
                if place.line and at not in exact:
                    base_patch = await self._patch(github, head.sha, base_sha, place.path)
                    own_patch = base_patch and await self._patch(
                        github, base_sha, head.sha, place.path
                    )
                    found[at] = replace(place, line=line_in_head(base_patch, place.line, own_patch))
        return found

    async def _patch(self, github: Repository, side: str, other: str, path: str) -> str | None:
        """What `other` did to a file since the two parted. Empty if nothing, None if unknown."""
        key = (github.full_name, side, other)
        changes = await self._changes.get(key, lambda: _compare(github, side, other))
        if changes is None:
            # Drift is rare, so being unable to ask is no reason to annotate nothing.
            return ""
        for file in changes.files:
            if path in (file.path, file.previous_path):
                return file.patch
        return None if changes.truncated else ""


async def _tree(github: Repository, sha: str) -> Tree:
    try:
        listing = await github.tree(sha)
    except _REFUSED:
        return Tree(())
    return await asyncio.to_thread(_ExactTree if listing.truncated else Tree, listing.paths)


class _ExactTree(Tree):
    """Part of a tree, in which a path that merely ends alike may have an unlisted twin."""

    def resolve(self, log_path: str) -> str | None:
        return log_path if super().resolve(log_path) == log_path else None


async def _compare(github: Repository, base: str, head: str) -> Comparison | None:
    try:
        return await github.compare(base, head)
    except _REFUSED:
        return None


def _patch_size(changes: Comparison | None) -> int:
    return 1000 + sum(200 + len(file.patch or "") for file in (changes.files if changes else ()))
