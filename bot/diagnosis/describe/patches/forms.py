"""Read the forms in which tools print a file's diff: unified, or one that a tool's folder knows.

Each reader takes the lines and the index of the diff's first line. The lines end in `PADDING`, so
that a reader can look ahead.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from posixpath import basename

from bot.diagnosis.parse.file_diffs import NOT_A_FILE, DiffForm, FileDiff, Hunk
from bot.diagnosis.parse.shapes.diffs import DEV_NULL, HUNK_HEADER, unquoted_file_name
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_table, signs

PADDING = ("\n",) * 4
"""These lines cannot be mistaken for a log's, because no log line holds a line break."""

_GIT_NOTES = ("index ", "new file mode 100644", "deleted file mode 100")
_LINK_MODES = (" 120000", " 160000")
"""The file modes of a symbolic link and of a submodule."""
_NAME = Pattern(r"(.+?)(?::before|:after)?(?:\t.*| +\d{4}-\d\d-\d\d .*| \([a-z ]+\))?$")
_OLD_COPY = Pattern(r"\.(?:orig|bak|old|before|tmp)$")
_NEW_COPY = Pattern(r"\.(?:new|formatted|after|tmp)$")
_GIT_SUMMARY = Pattern(r" [MADRT?] \S| \S.* \| +(?:\d|Bin)| \d+ files? changed")
"""Matches `git status --short` and `--stat`, which often follow a diff and look like context."""


@cache
def diff_starts() -> tuple[str, ...]:
    return ("diff ", "--- ", *sign_table("diff_reader"))


def form_of(first_line: str) -> DiffForm:
    for start, modules in sign_table("diff_reader").items():
        if first_line.startswith(start):
            form: DiffForm = import_module(f"bot.diagnosis.tools.{modules[0]}").DIFF_FORM
            return form
    return DiffForm(_read_unified, counts_rows=True)


def _read_unified(lines: Sequence[str], start: int) -> FileDiff | None:
    from_git = lines[start].startswith("diff --git ")
    index = start + 1 if lines[start].startswith("diff ") else start
    while (
        from_git and lines[index].startswith(_GIT_NOTES) and not lines[index].endswith(_LINK_MODES)
    ):
        index += 1
    old, new = _name_after("--- ", lines[index]), _name_after("+++ ", lines[index + 1])
    if not (old and new and HUNK_HEADER.match(lines[index + 2])):
        # git prints no hunks for a binary file, a link, a rename or a change of mode.
        return FileDiff(index) if from_git else None
    hides_last_break = lines[index + 1].endswith(signs("diff_hides_last_break"))
    name = _file_of(old, new)
    hunks: list[Hunk] = []
    index += 2
    while HUNK_HEADER.match(lines[index]):
        hunk, index = _read_hunk(lines, index)
        if hunk is None:
            return FileDiff(index, name)
        hunks.append(hunk)
        if lines[index].startswith(signs("diff_aside")) and lines[index + 1].startswith("@@ "):
            index += 1  # Skip a line of standard error that landed between two hunks.
    # An empty line may be context that lost its space, or stand in for a row that was lost.
    if not lines[index - 1] or _has_leftover_rows(lines, index) or NOT_A_FILE.search(name):
        return FileDiff(index, name)
    # If it is unknown whether the file ends in a line break, the patch avoids its last line.
    if hides_last_break and (last := hunks[-1]).old[-1:] != ["\n"]:
        if last.trailing_context < 2:
            return FileDiff(index, name)
        hunks[-1] = Hunk(last.start, last.rows[:-1])
    return FileDiff(index, name, hunks, creates=old == DEV_NULL, deletes=new == DEV_NULL)


def _read_hunk(lines: Sequence[str], index: int) -> tuple[Hunk | None, int]:
    """Return the hunk and the index after it. The hunk is None if its header's counts are wrong."""
    header = HUNK_HEADER.match(lines[index])
    assert header
    old_left, new_left = int(header[2] or 1), int(header[3] or 1)
    start = int(header[1])
    if old_left == 0:
        start += 1  # The header numbers an empty side by the line above it.
    hunk = Hunk(start, [])
    index += 1
    while old_left > 0 or new_left > 0 or lines[index].startswith("\\ "):
        row = lines[index] or " "
        if row.startswith((" ", "+", "-", "\\ ")):
            hunk.rows.append(row)
            if row[0] in " -":
                old_left -= 1
            if row[0] in " +":
                new_left -= 1
        elif not row.startswith(signs("diff_aside")):
            return None, index
        index += 1
    if old_left or new_left:
        return None, index
    return hunk, index


def _has_leftover_rows(lines: Sequence[str], end: int) -> bool:
    """Return whether rows or hunks follow the place where the diff should have ended.

    That happens if the runner split a line at a CR, or if other output interrupted the diff.
    """
    following = lines[end]
    is_row = following.startswith((" ", "+", "-")) and not following.startswith(("--", "++"))
    if is_row and not _GIT_SUMMARY.match(following):
        return True
    while end < len(lines) and not lines[end].startswith((*diff_starts(), "@@ -")):
        end += 1
    return end < len(lines) and lines[end].startswith("@@ -")


def _name_after(mark: str, line: str) -> str:
    match = _NAME.match(line.removeprefix(mark)) if line.startswith(mark) else None
    return unquoted_file_name(match[1]) if match else ""


def _file_of(old: str, new: str) -> str:
    """Return the file that a diff's old and new name stand for, or an empty text if in doubt."""
    if DEV_NULL in (old, new):
        return old.removeprefix("a/") if new == DEV_NULL else new.removeprefix("b/")
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    if old_rest == new_rest and f"{old_prefix} {new_prefix}" in signs("diff_folders"):
        return old_rest
    if new in (old, _OLD_COPY.sub("", old)):
        return new
    if (original := _NEW_COPY.sub("", new)) in (old, _OLD_COPY.sub("", old)):
        return original
    is_copy_elsewhere = new.startswith("/") and new.endswith(f"/{basename(old)}")
    is_piped = new == "-" or new.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/"))
    return old if is_copy_elsewhere or is_piped else ""
