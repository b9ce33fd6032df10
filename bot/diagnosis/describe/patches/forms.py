"""The forms in which tools print a file's diff: unified, or one that a tool's folder reads.

Each reader takes lines that end in `PADDING`, so that it can look ahead, and the diff's position.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from posixpath import basename

from bot.diagnosis.parse.file_diffs import NOT_A_FILE, DiffForm, FileDiff, Hunk
from bot.diagnosis.parse.shapes.diffs import HUNK_HEADER, NOTHING, unquoted
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.signs import sign_table, signs

PADDING = ("\n",) * 4
"""No line of a log is like these."""

_GIT_NOTES = ("index ", "new file mode 100644", "deleted file mode 100")
_LINK_MODES = (" 120000", " 160000")
"""Those of a symbolic link and of a submodule."""
_NAME = Pattern(r"(.+?)(?::before|:after)?(?:\t.*| +\d{4}-\d\d-\d\d .*| \([a-z ]+\))?$")
_OLD_COPY = Pattern(r"\.(?:orig|bak|old|before|tmp)$")
_NEW_COPY = Pattern(r"\.(?:new|formatted|after|tmp)$")
_GIT_SUMMARY = Pattern(r" [MADRT?] \S| \S.* \| +(?:\d|Bin)| \d+ files? changed")
"""`git status --short` and `--stat`, which often follow a diff and begin as its context does."""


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
    at = start + lines[start].startswith("diff ")
    while from_git and lines[at].startswith(_GIT_NOTES) and not lines[at].endswith(_LINK_MODES):
        at += 1
    old, new = _name_after("--- ", lines[at]), _name_after("+++ ", lines[at + 1])
    if not (old and new and HUNK_HEADER.match(lines[at + 2])):
        return FileDiff(at) if from_git else None  # A binary file, a link, a rename or a mode.
    hides_last_break = lines[at + 1].endswith(signs("diff_hides_last_break"))
    name, hunks, at = _file_of(old, new), list[Hunk](), at + 2
    while HUNK_HEADER.match(lines[at]):
        hunk, at = _read_hunk(lines, at)
        if hunk is None:
            return FileDiff(at, name)
        hunks.append(hunk)
        at += lines[at].startswith(signs("diff_aside")) and lines[at + 1].startswith("@@ ")
    # An empty line may be context that lost its space, or stand in for a row that was lost.
    if not lines[at - 1] or _goes_on(lines, at) or NOT_A_FILE.search(name):
        return FileDiff(at, name)
    # Where the file may or may not end in a line break, the patch avoids its last line.
    if hides_last_break and (last := hunks[-1]).old[-1:] != ["\n"]:
        if last.trailing_context < 2:
            return FileDiff(at, name)
        hunks[-1] = Hunk(last.start, last.rows[:-1])
    return FileDiff(at, name, hunks, creates=old == NOTHING, deletes=new == NOTHING)


def _read_hunk(lines: Sequence[str], at: int) -> tuple[Hunk | None, int]:
    """The hunk, unless its rows disagree with its header's counts, and the position after it."""
    header = HUNK_HEADER.match(lines[at])
    assert header
    old_left, new_left = int(header[2] or 1), int(header[3] or 1)
    hunk, at = Hunk(int(header[1]) + (not old_left), []), at + 1
    while old_left > 0 or new_left > 0 or lines[at].startswith("\\ "):
        row = lines[at] or " "
        if row.startswith((" ", "+", "-", "\\ ")):
            hunk.rows.append(row)
            old_left -= row[0] in " -"
            new_left -= row[0] in " +"
        elif not row.startswith(signs("diff_aside")):
            return None, at
        at += 1
    return None if old_left or new_left else hunk, at


def _goes_on(lines: Sequence[str], end: int) -> bool:
    """Rows or hunks are left over: the runner split a line at a CR, or other output broke in."""
    following = lines[end]
    is_row = following.startswith((" ", "+", "-")) and not following.startswith(("--", "++"))
    if is_row and not _GIT_SUMMARY.match(following):
        return True
    while end < len(lines) and not lines[end].startswith((*diff_starts(), "@@ -")):
        end += 1
    return end < len(lines) and lines[end].startswith("@@ -")


def _name_after(mark: str, line: str) -> str:
    found = _NAME.match(line.removeprefix(mark)) if line.startswith(mark) else None
    return unquoted(found[1]) if found else ""


def _file_of(old: str, new: str) -> str:
    """The file whose present and wanted text the two names stand for. Empty if they may not."""
    if NOTHING in (old, new):
        return old.removeprefix("a/") if new == NOTHING else new.removeprefix("b/")
    (old_prefix, _, old_rest), (new_prefix, _, new_rest) = old.partition("/"), new.partition("/")
    if old_rest == new_rest and f"{old_prefix} {new_prefix}" in signs("diff_folders"):
        return old_rest
    if new in (old, _OLD_COPY.sub("", old)):
        return new
    if (original := _NEW_COPY.sub("", new)) in (old, _OLD_COPY.sub("", old)):
        return original
    elsewhere = new.startswith("/") and new.endswith(f"/{basename(old)}")
    piped = new == "-" or new.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/"))
    return old if elsewhere or piped else ""
