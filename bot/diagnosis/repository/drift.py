"""Translate a line number from the merge commit that was tested to the pull request's head."""

from itertools import groupby
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern

_HUNK = Pattern(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+")


class _LineReplacement(NamedTuple):
    start: int
    """The first line of the old file that is replaced, or that comes after an insertion."""
    removed: int
    added: tuple[str, ...]


def line_in_head(base_patch: str | None, line: int, own_patch: str | None = "") -> int | None:
    """Return the line of the head that corresponds to `line` of the merge commit.

    Both patches are one file's unified diffs from the merge base: to the base, and to the head.

    A patch is empty for an unchanged file, and None when GitHub found it too large to give. The
    answer is None when it cannot be known, and for a line that only the base has.
    """
    if base_patch == "":
        return line
    if base_patch is None or own_patch is None:
        return None
    head_edits = _edits(own_patch)
    merge_shift = head_shift = 0
    previous = _LineReplacement(0, 0, ())
    for edit in sorted(head_edits | _edits(base_patch)):
        offset = line - (edit.start + merge_shift)
        if edit.start < previous.start + max(previous.removed, 1):
            return None  # They conflict, so this base is not the one that was merged.
        if offset < 0:
            break
        if offset < len(edit.added):
            return edit.start + head_shift + offset if edit in head_edits else None
        growth = len(edit.added) - edit.removed
        merge_shift += growth
        if edit in head_edits:
            head_shift += growth
        previous = edit
    return line - merge_shift + head_shift


def _edits(patch: str) -> set[_LineReplacement]:
    edits = set()
    old = 0
    # A backslash opens the remark about a missing final newline, which is no line of the file.
    rows = (row for row in patch.split("\n") if not row.startswith("\\"))
    for changed, group in groupby(rows, key=lambda row: row.startswith(("+", "-"))):
        if not changed:
            for row in group:
                if row.startswith("@@") and (hunk := _HUNK.match(ascii(row)[1:])):
                    old = int(hunk[1])
                    if hunk[2] == "0":
                        old += 1  # An empty side is numbered by the line before it.
                elif old:
                    old += 1
        elif old:
            changes = list(group)
            added = tuple(row[1:] for row in changes if row.startswith("+"))
            edits.add(_LineReplacement(old, len(changes) - len(added), added))
            old += len(changes) - len(added)
    return edits
