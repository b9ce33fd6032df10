"""The whole text of a changed file before and after the pull request, for comparing its parts."""

from collections.abc import Container
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.diagnosis.repository.changes.index.diff_index import DiffIndex
from bot.diagnosis.repository.diff import DiffRow, Edit
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import SourceFile
from bot.diagnosis.repository.workflows.document import Node, read_document

MAX_LINES = 5_000


class Side:
    """One version of a file.

    `changed` maps the number of each line that only this version has to its edit and row.
    """

    def __init__(self, lines: list[str], changed: dict[int, tuple[Edit, DiffRow]]) -> None:
        self.lines, self.changed = lines, changed

    @cached_property
    def root(self) -> Node:
        return read_document("\n".join(self.lines))


class Sides(NamedTuple):
    old: Side
    new: Side

    @property
    def is_added(self) -> bool:
        return not any(self.old.lines)

    def part_of(self, edit: Edit, old_lines: Container[int], new_lines: Container[int]) -> Edit:
        """Return the edit's hunk without the rows that lie outside these lines."""
        row_ids = {id(row) for line, (_, row) in self.old.changed.items() if line in old_lines}
        row_ids.update(id(row) for line, (_, row) in self.new.changed.items() if line in new_lines)
        added = self.new.changed.items()
        drift = next(
            (line - row.line for line, (other, row) in added if other.rows is edit.rows), 0
        )
        rows = [
            row
            for row in edit.rows
            if id(row) in row_ids or (row.sign == " " and row.line + drift in new_lines)
        ]
        changed = [i for i, row in enumerate(rows) if row.sign != " "]
        return Edit(edit.path, rows, changed[0], changed[-1] + 1) if changed else edit


_SIDES_CACHE: WeakKeyDictionary[DiffIndex, dict[str, Sides]] = WeakKeyDictionary()


def sides_of(path: str, snapshot: Snapshot, index: DiffIndex) -> Sides | None:
    """Return both versions of a file, or None if it is unchanged, unreadable or too long.

    The result is cached for the commit.
    """
    cache = _SIDES_CACHE.setdefault(index, {})
    if path not in cache:
        source = index.source(path)
        if source is None or not (text := snapshot.text(path)):
            return None
        if len(lines := text.split("\n")) > MAX_LINES:
            return None
        cache[path] = Sides(_old_side(lines, source), Side(lines, source.added))
    return cache[path]


def _old_side(lines: list[str], source: SourceFile) -> Side:
    """Return the old version of a file, by reverting its edits in the new `lines`."""
    old: list[str] = []
    changed = {}
    for number, line in enumerate([*lines, ""], 1):
        if edit := source.removed.get(number):
            for row in edit.removed:
                old.append(row.text.removesuffix("\r"))
                changed[len(old)] = edit, row
        if number not in source.added:
            old.append(line)
    return Side(old, changed)
