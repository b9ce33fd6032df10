"""What is known of the commit that was tested: its files' paths, its diff, and the texts read."""

from collections.abc import Container, Iterable, Mapping

from bot.diagnosis.read.text import text_of
from bot.diagnosis.repository.diff import Diff
from bot.diagnosis.repository.tree import Tree

MAX_FILES_READ = 40
MAX_SOURCE_BYTES = 500_000
MAX_SEARCHED_BYTES = 20_000_000
"""A repository with more than this in files of up to MAX_SOURCE_BYTES is not searched."""


class NotLoaded(Exception):
    """The snapshot lacks some files. Its owner loads them, and starts the inspection again.

    This way the inspection does no I/O itself, and no file is read that is not needed.
    """

    def __init__(self, paths: Iterable[str] = (), *, everything: bool = False) -> None:
        self.paths = tuple(dict.fromkeys(paths))
        self.everything = everything
        """The whole repository is needed, for a search."""

    @classmethod
    def of_all(cls, requests: "list[NotLoaded]") -> "NotLoaded":
        paths = (path for request in requests for path in request.paths)
        return cls(paths, everything=any(request.everything for request in requests))


class Snapshot:
    """The files of a commit, as far as they are loaded.

    Without a `tree`, only the files in the diff are known. `room` is how many files may be read.
    """

    def __init__(self, tree: Tree | None, diff: Diff | None, *, room: int = MAX_FILES_READ) -> None:
        self.diff = diff or Diff()
        self.tree = tree or Tree(self.diff.kept_paths(), complete=False)
        self._room = room
        self._contents: dict[str, bytes | None] = {}
        self._texts: dict[str, str | None] = {}
        self._searched: Mapping[str, bytes] = {}
        self._is_searchable: bool | None = None if self.tree.complete else False

    @property
    def awaits_everything(self) -> bool:
        """Whether it is still unknown if the repository can be searched."""
        return self._is_searchable is None

    def add(self, contents: Mapping[str, bytes | None]) -> None:
        """Add files that were read. None stands for one that is absent, too large or refused."""
        self._room -= len(contents.keys() - self._contents.keys())
        self._contents.update(contents)

    def add_everything(
        self, contents: Mapping[str, bytes] | None, *, altered: Container[str] = ()
    ) -> None:
        """Add every file of up to MAX_SOURCE_BYTES. Give None if the repository cannot be searched.

        The `altered` files are good enough for a search, but are read again if their bytes are
        needed.
        """
        self._is_searchable = contents is not None
        self._searched = {
            path: data for path, data in (contents or {}).items() if self.tree.has(path)
        }
        self._contents |= {
            path: data for path, data in self._searched.items() if path not in altered
        }

    def unread_within_limit(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that may exist and are not yet read, as many as the limit allows."""
        unread = (path for path in dict.fromkeys(paths) if path not in self._contents)
        existing = [path for path in unread if not self.tree.lacks(path)]
        return existing[: max(self._room, 0)]

    def need(self, paths: Iterable[str]) -> None:
        """Raise NotLoaded for all the unread paths at once, so that they are read together."""
        if unread := self.unread_within_limit(paths):
            raise NotLoaded(unread)

    def content(self, path: str) -> bytes | None:
        """Return the file's bytes, or None if it is absent or unreadable. The tree tells which."""
        self.need([path])
        return self._contents.get(path)

    def text(self, path: str) -> str | None:
        """Return the text with LF line ends, or None if the file is unreadable, empty or binary."""
        if path not in self._texts:
            text = text_of(content) if (content := self.content(path)) else None
            self._texts[path] = text.replace("\r\n", "\n") if text and "\0" not in text else None
        return self._texts[path]

    def files_with(self, word: str) -> list[str] | None:
        """Return the files that contain this text, or None if the repository cannot be searched.

        It costs a download of the whole repository, so ask only when the answer will be shown.
        """
        if self.awaits_everything:
            raise NotLoaded(everything=True)
        if not self._is_searchable:
            return None
        wanted = word.encode(errors="replace")
        return sorted(path for path, data in self._searched.items() if wanted in data)
