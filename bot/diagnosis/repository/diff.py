"""A pull request's diff, as the runs of lines that it changed."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

CONTEXT = 2
"""The unchanged lines shown around an edit. Edits at most this far apart count as one change."""


class DiffRow(NamedTuple):
    """One line of a hunk. Its `sign` is `+`, `-` or a space."""

    sign: str
    text: str
    line: int
    """The line's number in the new file. A removed line has that of the line in its place."""


class Edit:
    """Adjacent changed lines: `rows[start:end]` of a hunk."""

    def __init__(
        self, path: str, rows: list[DiffRow], start: int, end: int, heading: str = ""
    ) -> None:
        self.path, self.rows, self.start, self.end, self.heading = path, rows, start, end, heading
        self.added = [row for row in rows[start:end] if row.sign == "+"]
        self.removed = [row for row in rows[start:end] if row.sign == "-"]
        self.line = rows[start].line if rows else 1

    def is_just_above(self, other: "Edit") -> bool:
        return self.rows is other.rows and 0 <= other.start - self.end <= CONTEXT


Suspects = dict[Edit, DiffRow | None]
"""Edits that may have caused a failure, each with the exact line that is suspected, if any is."""


class ChangedFile(NamedTuple):
    path: str
    removed_path: str | None
    """The path that no longer exists, if the file was removed or renamed."""
    edits: list[Edit]

    def hunks(self) -> list[list[DiffRow]]:
        return list({id(edit.rows): edit.rows for edit in self.edits}.values())


class Diff(NamedTuple):
    """What a pull request changed. Its text is not redacted: never store or print it."""

    files: tuple[ChangedFile, ...] = ()
    partial: bool = False
    """Some files, or some of their lines, are missing from the diff."""
    damaged: tuple[str, ...] = ()
    """The paths of the files whose lines were given, but could not be read."""

    def kept_paths(self) -> list[str]:
        """Return the paths of the changed files that still exist."""
        return [file.path for file in self.files if file.removed_path != file.path]

    def shows(self, path: str, line: int) -> bool:
        """Whether this line of the new file is in a hunk, changed or as context."""
        hunks = (rows for file in self.files if file.path == path for rows in file.hunks())
        return any(rows[0].line <= line <= rows[-1].line for rows in hunks)

    def __repr__(self) -> str:
        return f"<Diff of {len(self.files)} files>"


def edits_in(path: str, hunk: list[DiffRow], heading: str = "") -> Iterator[Edit]:
    """Yield an edit for each run of changed lines in the hunk."""
    start = 0
    for changed, run in groupby(hunk, lambda row: row.sign != " "):
        end = start + len(list(run))
        if changed:
            yield Edit(path, hunk, start, end, heading)
        start = end
