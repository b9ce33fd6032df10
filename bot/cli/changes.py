"""The files behind `--diff` and `--checkout`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from bot.cli.sources import STANDARD_INPUT
from bot.cli.stderr import complain
from bot.diagnosis import MAX_SOURCE_BYTES, Diagnosis, Diff, DiffError, ProjectRules, parse_diff
from bot.diagnosis.read.text import text_of
from bot.diagnosis.repository.change import ChangeFinder, fault_in, unread_diff_note, with_note
from bot.diagnosis.repository.patches import files_to_check, with_checked_patches

MAX_DIFF_BYTES = 20 << 20


class LocalChanges:
    """Ties each log's failures to the diff, and checks its patches against the checkout.

    What cannot be read is named, and done without.
    """

    def __init__(
        self, diff: str | None, checkout: str | None, project: ProjectRules | None
    ) -> None:
        self.is_readable = True
        self._finder: ChangeFinder | None = None
        self._note: str | None = None
        self._folder: Path | None = None
        self._asked_for: set[str] = set()
        self._sources: dict[str, str] = {}
        self._patched: dict[str, bytes | None] = {}
        if diff is not None:
            self._open_diff(diff, project)
        if checkout is not None:
            try:
                self._folder = _folder_at(checkout)
            except (OSError, ValueError) as error:
                self._refuse(checkout, _cause_of(error))

    def tied(self, diagnosis: Diagnosis) -> Diagnosis:
        if self._folder:
            paths = files_to_check(diagnosis)
            for path in set(paths) - self._patched.keys():
                self._patched[path] = file_in(self._folder, path)
            diagnosis = with_checked_patches(diagnosis, {p: self._patched[p] for p in paths})
        if self._finder is None:
            return with_note(diagnosis, self._note)
        wanted = self._finder.files_wanted(diagnosis) if self._folder else []
        if self._folder:
            self._sources |= read_checkout(self._folder, set(wanted) - self._asked_for)
            self._asked_for.update(wanted)
        sources = {path: self._sources[path] for path in wanted if path in self._sources}
        return self._finder.with_changes(diagnosis, sources)

    def _open_diff(self, path: str, project: ProjectRules | None) -> None:
        try:
            self._finder = ChangeFinder(read_diff(path), project)
        except Exception as error:
            cause = _cause_of(error) if isinstance(error, OSError | DiffError) else fault_in(error)
            self._note = unread_diff_note(cause)
            self._refuse(path, cause)
        else:
            if note := self._finder.damage_note:
                self._refuse(path, note)

    def _refuse(self, path: str, cause: str) -> None:
        complain(path, cause)
        self.is_readable = False


def read_diff(path: str) -> Diff:
    """Raises OSError or DiffError."""
    with sys.stdin.buffer if path == STANDARD_INPUT else Path(path).open("rb") as file:
        data = file.read(MAX_DIFF_BYTES + 1)
    if len(data) > MAX_DIFF_BYTES:
        raise DiffError(f"larger than the limit of {MAX_DIFF_BYTES >> 20} MiB for a diff")
    return parse_diff(text_of(data))


def read_checkout(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    contents = {path: file_in(folder, path) for path in paths}
    return {path: text_of(data) for path, data in contents.items() if data}


def file_in(folder: Path, path: str) -> bytes | None:
    """Strangers wrote the path, and may have made links: nothing outside the folder is read."""
    try:
        file = (folder / path).resolve(strict=True)
        fits = file.is_relative_to(folder) and file.stat().st_size <= MAX_SOURCE_BYTES
        return file.read_bytes() if fits and file.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def _folder_at(path: str) -> Path:
    if not (folder := Path(path).resolve(strict=True)).is_dir():
        raise ValueError("not a folder")
    return folder


def _cause_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
