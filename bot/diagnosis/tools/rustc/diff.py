"""The diff that `rustfmt --check` prints."""

from collections.abc import Sequence

from bot.diagnosis.parse.file_diffs import NO_LINE_BREAK, DiffForm, FileDiff, Hunk
from bot.diagnosis.patterns import Pattern

_HEADER = Pattern(r"Diff in (.+?)(?: at line |:)(\d{1,9}):$")
_VALID_SIGNS = Pattern(r" {0,3}[-+]+(?: {1,2}[-+]+)* {0,3}$")
"""The signs of a whole hunk's rows. rustfmt gives no line counts, but always three of context."""


def _read(lines: Sequence[str], index: int) -> FileDiff | None:
    if not (first := _HEADER.match(lines[index])):
        return None
    # `cargo fmt` prints a file's hunks again for each target that includes it.
    hunks: dict[int, Hunk | None] = {}
    previous_end = 1
    while (header := _HEADER.match(lines[index])) and header[1] == first[1]:
        start = index = index + 1
        while lines[index].startswith((" ", "+", "-")) and not lines[index].startswith("--- "):
            index += 1
        printed = Hunk(int(header[2]), list(lines[start:index]))
        lacks_context = printed.start > previous_end and not printed.signs.startswith("   ")
        hunks[printed.start] = None if lacks_context else _without_extra_line(printed)
        previous_end = printed.start + len(printed.old)
    valid = [hunk for hunk in hunks.values() if hunk]
    return FileDiff(index, first[1], valid if len(valid) == len(hunks) else ())


def _without_extra_line(printed: Hunk) -> Hunk | None:
    """Return the hunk as it applies to the file, or None if it looks incomplete.

    rustfmt shows the file's last line break as one more line, which is empty.
    """
    if not _VALID_SIGNS.match(printed.signs):
        return None
    *rows, last = printed.rows
    if last == " ":
        return Hunk(printed.start, rows)
    if last != "+":
        return printed if printed.trailing_context == 3 else None
    # The empty line is added, so the old file's last line has no line break.
    if not (old_end := len(printed.signs.rstrip("+"))):
        return None
    sign, text = rows[old_end - 1][0], rows[old_end - 1][1:]
    replacement = [f"-{text}", NO_LINE_BREAK]
    if sign == " ":
        replacement.append(f"+{text}")
    rows[old_end - 1 : old_end] = replacement
    return Hunk(printed.start, rows)


DIFF_FORM = DiffForm(_read, names_each_hunk=True)
