"""Look at a commit for many jobs at once, and fetch together what all of them ask for."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from bot.diagnosis.repository.snapshot import NotLoaded, Snapshot
from bot.triage.concurrency import map_concurrently
from bot.triage.context import Context
from bot.triage.fetch.code import run_sized

K = TypeVar("K")
T = TypeVar("T")

MAX_SINGLE_FILES = 4
"""Where more are wanted at once, the one call for the whole repository is tried first."""
_CHARACTERS_PER_LOOK = 2_000
"""A look takes about as long as going through this much text."""


class Source:
    """Fills a snapshot from GitHub. An outage raises, unless it only prevents the search."""

    def __init__(
        self, context: Context, sha: str, snapshot: Snapshot, *, only_listed: bool = False
    ) -> None:
        """With `only_listed`, no file is read that the snapshot's tree does not name."""
        self.snapshot = snapshot
        self.is_partial = False
        self._context, self._sha, self._only_listed = context, sha, only_listed
        hunks = (hunk for file in snapshot.diff.files for hunk in file.hunks())
        self.characters = 10 * len(snapshot.tree.paths) + 40 * sum(map(len, hunks))
        """Roughly how much text a look may go through."""

    async def answers(self, looks: Mapping[K, Callable[[], T]]) -> dict[K, T]:
        done: dict[K, T] = {}
        while waiting := {key: look for key, look in looks.items() if key not in done}:
            characters = self.characters + _CHARACTERS_PER_LOOK * len(waiting)
            answers, wanted = await run_sized(partial(_attempt, waiting), characters)
            done |= answers
            if len(done) < len(looks):
                await self._fetch(wanted)
        return done

    async def _fetch(self, wanted: NotLoaded) -> None:
        unread = self.snapshot.unread_within_limit(wanted.paths)
        if self.snapshot.awaits_everything and (
            wanted.everything or len(unread) > MAX_SINGLE_FILES
        ):
            await self._fetch_everything()
        elif not unread:
            raise RuntimeError("a look asks for what it has been given")
        paths = self.snapshot.unread_within_limit(wanted.paths)
        contents = await map_concurrently(paths, self._file)
        self.snapshot.add(dict(zip(paths, contents, strict=True)))
        self.characters += sum(len(content) for content in contents if content)

    async def _file(self, path: str) -> bytes | None:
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


def _attempt(looks: Mapping[K, Callable[[], T]]) -> tuple[dict[K, T], NotLoaded]:
    """The answers that the snapshot allows, and what the other looks want."""
    answers, wants = {}, []
    for key, look in looks.items():
        try:
            answers[key] = look()
        except NotLoaded as want:
            wants.append(want)
    return answers, NotLoaded.of_all(wants)
