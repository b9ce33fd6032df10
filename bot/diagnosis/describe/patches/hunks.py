"""Check that a log holds a file's hunks exactly, and write them as text for git."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from bot.diagnosis.parse.file_diffs import Hunk, side_of
from bot.diagnosis.patterns import Pattern

_SUBSTITUTE_CHARACTER = Pattern(r"[\x00\x1b\x{2400}-\x{2421}\x{fffd}]|\^\[\[[0-9;]*[mK]")
"""Matches what is printed in place of another character, and what may be colour or content."""
_OTHER_ENCODING = Pattern(r"(?i)coding[:=] *(?:latin|iso|cp|windows)")


def look_exact(hunks: Sequence[Hunk]) -> bool:
    """Return false if anything suggests that the hunks differ from the file, or will not apply."""
    rows = [row for hunk in hunks for row in hunk.rows]
    text = "\n".join(rows)
    # A tool may print a file in another encoding as UTF-8.
    if _SUBSTITUTE_CHARACTER.search(text) or (not text.isascii() and _OTHER_ENCODING.search(text)):
        return False
    if any(hunk.start + len(hunk.old) > following.start for hunk, following in pairwise(hunks)):
        return False
    # Only a file's last line can lack its line break. A tool may say so of one that ends in a CR.
    if not all(line.endswith("\n") for sign in "-+" for line in side_of(rows, sign)[:-1]):
        return False
    return all(_can_be_placed(hunk) and not _changes_line_ends(hunk) for hunk in hunks)


def _can_be_placed(hunk: Hunk) -> bool:
    """Return whether git can apply the hunk. One without context must be the whole file."""
    return hunk.old != hunk.new and (hunk.start == 1 or " " in hunk.signs)


def _changes_line_ends(hunk: Hunk) -> bool:
    """Return whether the hunk seems to change only line endings, which the log does not show.

    The runner drops line endings, so such lines appear to be replaced by themselves. A real diff
    may repeat a common line, such as `}`, inside a change, but not at the change's edges. It also
    does not replace a whole file if most of its lines stay.
    """
    if " " not in hunk.signs and 2 * len(set(hunk.old) & set(hunk.new)) > len(set(hunk.old)):
        return True
    runs = groupby(hunk.rows, lambda row: row[0] == " ")
    for change in (list(rows) for is_context, rows in runs if not is_context):
        old, new = side_of(change, "-"), side_of(change, "+")
        if old and new and (old[0] == new[0] or old[-1] == new[-1]):
            return True
    return False


def without_first_line(hunk: Hunk) -> Hunk:
    """Return the hunk without the file's first line, if that is context which git does not need."""
    if hunk.start == 1 and hunk.signs.startswith(" ") and hunk.signs.count(" ") > 1:
        return Hunk(2, hunk.rows[1:])
    return hunk


def hunks_as_text(hunks: Sequence[Hunk]) -> str:
    lines: list[str] = []
    grown = 0
    for hunk in hunks:
        old_size, new_size = len(hunk.old), len(hunk.new)
        old_start, new_start = hunk.start, hunk.start + grown
        # An empty side is numbered by the line above it.
        if old_size == 0:
            old_start -= 1
        if new_size == 0:
            new_start -= 1
        lines += f"@@ -{old_start},{old_size} +{new_start},{new_size} @@", *hunk.rows
        grown += new_size - old_size
    return "\n".join(lines) + "\n"
