"""Find the definitions that a diff changed, as far as its hunks show them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from posixpath import basename

from bot.diagnosis.repository.changes.index.restyling import Restyling
from bot.diagnosis.repository.code.outline import (
    SCANNED_CHARS,
    depth_of,
    head_of,
    is_code,
    words_of,
)
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.sources import language_of

NAME_WITHIN_WORDS = 6
"""The name of a definition is expected among this many first words of its line."""
MAX_EDITS_OF_NAME = 10


class Definitions:
    """An index of a diff's edits by the name of the definition that they change."""

    def __init__(self, files: Sequence[ChangedFile], restyling: Restyling) -> None:
        self._files, self._restyling = files, restyling
        self._edits_by_name: dict[str, list[Edit]] = {}

    def edits_of(self, name: str) -> list[Edit]:
        """Return the first edits in a function, type, shared value or data file of this name."""
        if name not in self._edits_by_name:
            edits = (
                edit for line, edit in self._lines_by_word.get(name, ()) if _defines(line, name)
            )
            substantial = (
                edit
                for edit, _ in groupby(edits)
                if not self._restyling.is_edit_only_restyled(edit)
            )
            candidates = [*islice(substantial, MAX_EDITS_OF_NAME), *self._data_files.get(name, ())]
            self._edits_by_name[name] = candidates[:MAX_EDITS_OF_NAME]
        return self._edits_by_name[name]

    @cached_property
    def enclosing_blocks(self) -> dict[Edit, list[str]]:
        """Map each edit to the lines that open the blocks around it, outermost first."""
        blocks: dict[Edit, list[str]] = {}
        for file in self._files:
            for edits in edits_by_hunk(file):
                blocks.update(_blocks_in_hunk(edits))
        return blocks

    @cached_property
    def _lines_by_word(self) -> dict[str, list[tuple[str, Edit]]]:
        """Index the lines that are changed, or that open a changed block, by their first words.

        Working out what a line defines is slow, so it waits until one of its words is looked up.
        """
        lines = defaultdict(list)
        for edit, openings in self.enclosing_blocks.items():
            if not language_of(edit.path):
                continue
            changed_lines = [row.text for row in (*edit.added, *edit.removed)]
            for line in (*openings, *changed_lines):
                for word in words_of(line[:SCANNED_CHARS])[:NAME_WITHIN_WORDS]:
                    lines[word].append((line, edit))
        return lines

    @cached_property
    def _data_files(self) -> dict[str, list[Edit]]:
        """Map the stem of each changed file that is not source code to the file's first edit."""
        data = (file for file in self._files if not language_of(file.path))
        return {basename(file.path).partition(".")[0]: file.edits[:1] for file in data}


def edits_by_hunk(file: ChangedFile) -> list[list[Edit]]:
    return [list(edits) for _, edits in groupby(file.edits, lambda edit: id(edit.rows))]


def _blocks_in_hunk(edits: list[Edit]) -> Iterator[tuple[Edit, list[str]]]:
    """Yield each edit with the lines that open the blocks around it, in one pass over the hunk."""
    rows, scanned_up_to = edits[0].rows, 0
    open_blocks = [edits[0].heading] if edits[0].heading else []
    for edit in edits:
        for row in rows[scanned_up_to : edit.start]:
            if row.sign != "-" and is_code(row.text):
                _close_blocks(open_blocks, row)
                open_blocks.append(row.text)
        scanned_up_to = edit.start
        openings = open_blocks.copy()
        if first := next((row for row in rows[edit.start : edit.end] if is_code(row.text)), None):
            _close_blocks(openings, first)
        yield edit, openings


def _close_blocks(open_blocks: list[str], row: DiffRow) -> None:
    """Remove from `open_blocks` the blocks that end before `row`."""
    depth = depth_of(row.text)
    if row.text.lstrip().startswith((")", "{")):
        # The bracket that ends a long signature is indented like the signature's first line.
        depth += 1
    while open_blocks and depth_of(open_blocks[-1]) >= depth:
        open_blocks.pop()


def _defines(line: str, name: str) -> bool:
    """Return whether the line defines `name` as anything other than a local variable."""
    head = head_of(line)
    if not head or head.name != name:
        return False
    is_local = depth_of(line) and name[0].islower() and f".{name}" not in line.partition("=")[0]
    return head.kind != "value" or not is_local
