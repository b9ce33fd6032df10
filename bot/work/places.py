"""From places as logs give them to lines of the commit that people are looking at."""

import asyncio
from dataclasses import replace

from bot.diagnosis import Location
from bot.github import Comparison, Forbidden, Gone, NotFound, Rejected, Repository, Unavailable
from bot.report.causes import names_at, places_in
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

    async def placed(
        self, github: Repository, head: Head, *, merged: tuple[Run, ...] = (), base_sha: str = ""
    ) -> Head:
        """The head with its `places`. The `merged` runs tested its merge into `base_sha`.

        In an outage it has those that could be worked out, and is `partial`.
        """
        wanted = places_in(head)
        found: dict[Location, Location] = {}
        if not wanted:
            return head
        try:
            key = (github.full_name, head.sha)
            tree = await self._trees.get(key, lambda: _tree(github, head.sha))
            found = await asyncio.to_thread(_in_tree, tree, wanted, head)
            unmerged = tuple(run for run in head.runs if not any(run is each for each in merged))
            exact = set(places_in(replace(head, runs=unmerged)) if base_sha else found)
            for at, place in found.items():
                if place.line and at not in exact:
                    theirs = await self._patch(github, head.sha, base_sha, place.path)
                    own = theirs and await self._patch(github, base_sha, head.sha, place.path)
                    found[at] = replace(place, line=line_in_head(theirs, place.line, own))
        except Unavailable:
            return replace(head, places=found, partial=True)
        return replace(head, places=found)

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


def _in_tree(tree: Tree, wanted: list[Location], head: Head) -> dict[Location, Location]:
    names = names_at(head)
    paths = {at: tree.resolve(at.path) for at in wanted}
    return {
        at: Location(path, at.line)
        for at, path in paths.items()
        if path and not tree.may_be_a_subprojects(path, names.get(at, ""))
    }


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
