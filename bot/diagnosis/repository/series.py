"""Combine the patches of several commits, as `git format-patch` prints them, into one diff.

An earlier patch's line numbers are wrong once a later one has changed the file above them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit, edits_in


class FilePatch(NamedTuple):
    """What one commit did to one file."""

    file: ChangedFile
    damaged: bool = False
    old_blob: str = ""
    new_blob: str = ""


def net_changes(patches: Sequence[FilePatch]) -> list[FilePatch]:
    """Combine the patches into one for each file."""
    by_path: dict[str, FilePatch] = {}
    for patch in reversed(patches) if _is_newest_first(patches) else patches:
        earlier = by_path.pop(patch.file.removed_path or patch.file.path, None)
        by_path[patch.file.path] = _combined(earlier, patch) if earlier else patch
    return list(by_path.values())


def _is_newest_first(patches: Sequence[FilePatch]) -> bool:
    """Whether the newest commit comes first, as in `git log -p`.

    The blob ids of the first file that appears twice show the order.
    """
    seen: dict[str, FilePatch] = {}
    for patch in patches:
        if (above := seen.get(patch.file.path)) and above.new_blob and patch.new_blob:
            return above.new_blob != patch.old_blob and above.old_blob == patch.new_blob
        seen[patch.file.path] = patch
    return False


def _combined(earlier: FilePatch, later: FilePatch) -> FilePatch:
    path, damaged = later.file.path, earlier.damaged or later.damaged
    removed_path = later.file.removed_path
    if not removed_path:
        # A path that the earlier patch removed may be back after the later one.
        removed_path = earlier.file.removed_path if earlier.file.removed_path != path else None
    edits: list[Edit] = []
    if not damaged:
        all_edits = (*earlier.file.edits, *later.file.edits)
        headings = {edit.rows[0].text: edit.heading for edit in all_edits}
        for rows in _combined_hunks(earlier.file, later.file):
            edits += edits_in(path, rows, headings.get(rows[0].text, ""))
    return FilePatch(ChangedFile(path, removed_path, edits), damaged)


def _combined_hunks(earlier: ChangedFile, later: ChangedFile) -> Iterator[list[DiffRow]]:
    """Yield the hunks of two consecutive patches of a file, combined.

    Both show parts of the version between them, so they are joined on its line numbers. `between`
    holds the known lines of that version. `above` holds, for each line, what the earlier patch
    removed and what the later patch added just above it.
    """
    between: dict[int, DiffRow] = {}
    above: dict[int, list[DiffRow]] = defaultdict(list)
    for row in (row for hunk in earlier.hunks() for row in hunk):
        if row.sign == "-":
            above[row.line].append(row)
        else:
            between[row.line] = row
    removed, growth = set(), 0
    for row in (row for hunk in later.hunks() for row in hunk):
        number = row.line - growth
        if row.sign == "+":
            above[number].append(row)
            growth += 1
            continue
        between.setdefault(number, row._replace(sign=" "))
        if row.sign == "-":
            removed.add(number)
            growth -= 1

    hunk: list[DiffRow] = []
    growth = 0
    for number in sorted(between.keys() | above.keys()):
        if hunk and number - 1 not in between:
            yield hunk
            hunk = []
        for row in above.get(number, ()):
            hunk.append(row._replace(line=number + growth))
            if row.sign == "+":
                growth += 1
        if number in removed:
            if between[number].sign != "+":
                hunk.append(DiffRow("-", between[number].text, number + growth))
            growth -= 1
        elif number in between:
            hunk.append(between[number]._replace(line=number + growth))
    if hunk:
        yield hunk
