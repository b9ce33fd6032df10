"""The diff that `rustfmt --check` prints."""

from collections.abc import Sequence

from bot.diagnosis.parse.file_diffs import NO_LINE_BREAK, DiffForm, FileDiff, Hunk
from bot.diagnosis.patterns import Pattern

_HEADER = Pattern(r"Diff in (.+?)(?: at line |:)(\d{1,9}):$")
_SIGNS = Pattern(r" {0,3}[-+]+(?: {1,2}[-+]+)* {0,3}$")
"""rustfmt counts no lines, but always gives three of context."""


def _read(lines: Sequence[str], at: int) -> FileDiff | None:
    if not (first := _HEADER.match(lines[at])):
        return None
    # `cargo fmt` prints a file's hunks again for each target that includes it.
    hunks: dict[int, Hunk | None] = {}
    previous_end = 1
    while (header := _HEADER.match(lines[at])) and header[1] == first[1]:
        start = at = at + 1
        while lines[at].startswith((" ", "+", "-")) and not lines[at].startswith("--- "):
            at += 1
        printed = Hunk(int(header[2]), list(lines[start:at]))
        lacks_context = printed.start > previous_end and not printed.signs.startswith("   ")
        hunks[printed.start] = None if lacks_context else _as_in_file(printed)
        previous_end = printed.start + len(printed.old)
    whole = [hunk for hunk in hunks.values() if hunk]
    return FileDiff(at, first[1], whole if len(whole) == len(hunks) else ())


def _as_in_file(printed: Hunk) -> Hunk | None:
    """rustfmt shows the file's last line break as one more line, which is empty."""
    if not _SIGNS.match(printed.signs):
        return None
    *rows, last = printed.rows
    if last == " ":
        return Hunk(printed.start, rows)
    if last != "+":
        return printed if printed.trailing_context == 3 else None
    # That line is added, so the old file's last line has no line break.
    if not (before := len(printed.signs.rstrip("+"))):
        return None
    sign, text = rows[before - 1][0], rows[before - 1][1:]
    rows[before - 1 : before] = f"-{text}", NO_LINE_BREAK, *([f"+{text}"] if sign == " " else [])
    return Hunk(printed.start, rows)


DIFF_FORM = DiffForm(_read, names_each_hunk=True)
