"""Read the folder that `--checkout` names. Its files are untrusted, and may be symbolic links."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from bot.diagnosis.repository.snapshot import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES
from bot.diagnosis.repository.tree import Tree

MAX_LISTED_FILES = 100_000
"""GitHub's API lists no more files of a tree than this."""

_NOT_SOURCE = (".git", "node_modules", ".venv", "__pycache__")


class Checkout:
    def __init__(self, path: str) -> None:
        """List the files in the folder at `path`. Raises OSError or ValueError."""
        self._folder = Path(path).resolve(strict=True)
        if not self._folder.is_dir():
            raise ValueError("not a folder")
        paths = self._tracked_paths() or list(islice(self._walk_paths(), MAX_LISTED_FILES + 1))
        self.tree = Tree(paths, complete=len(paths) <= MAX_LISTED_FILES)

    def read_file(self, path: str) -> bytes | None:
        """Return a file's content, or None if it is unreadable, too large or outside the folder.

        A symbolic link or a submodule is listed in the tree, but it has no content either.
        """
        try:
            if (self._folder / path).is_symlink():
                return None
            file = (self._folder / path).resolve(strict=True)
            fits = file.is_relative_to(self._folder) and file.stat().st_size <= MAX_SOURCE_BYTES
            return file.read_bytes() if fits and file.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def read_all_files(self) -> dict[str, bytes] | None:
        """Return the content of every file by its path, or None if there is too much to search."""
        contents, size = {}, 0
        for path in self.tree.paths:
            if (content := self.read_file(path)) is not None:
                contents[path] = content
                size += len(content)
                if size > MAX_SEARCHED_BYTES:
                    return None
        return contents

    def _tracked_paths(self) -> list[str]:
        """Return the files that git tracks, or nothing if the folder is not a readable clone.

        Untracked files are left out because CI did not have them.
        """
        if (self._folder / ".git").exists():
            # git would otherwise run a program that the clone's own configuration names.
            argv = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z"]
            with suppress(OSError, subprocess.SubprocessError):
                result = subprocess.run(argv, cwd=self._folder, capture_output=True, check=True)
                return result.stdout.decode(errors="replace").split("\0")[:-1]
        return []

    def _walk_paths(self) -> Iterator[str]:
        """Yield the paths of the folder's files, links and submodules, as git would list them."""
        has_submodules = (self._folder / ".gitmodules").exists()
        for parent, folders, names in os.walk(self._folder):
            # git keeps no empty folders, so an empty one is a submodule that was not fetched.
            is_submodule = ".git" in names or (has_submodules and not folders and not names)
            folders[:] = [folder for folder in folders if folder not in _NOT_SOURCE]
            relative_parent = Path(parent).relative_to(self._folder).as_posix()
            if is_submodule and relative_parent != ".":
                folders.clear()
                yield relative_parent.encode(errors="replace").decode()
                continue
            links = [folder for folder in folders if Path(parent, folder).is_symlink()]
            for name in (*names, *links):
                path = name if relative_parent == "." else f"{relative_parent}/{name}"
                yield path.encode(errors="replace").decode()
