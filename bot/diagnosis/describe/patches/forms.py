"""The forms in which tools print a file's diff: unified, rustfmt's, and ruff's with a gutter.

Each reader takes lines that end in `PADDING`, so that it can look ahead, and the diff's position.
"""

from collections.abc import Callable, Sequence
from posixpath import basename
from typing import NamedTuple

from bot.diagnosis.describe.patches.hunks import NO_LINE_BREAK, Hunk
from bot.diagnosis.parse.shapes.diffs import HUNK_HEADER, NOTHING, unquoted
from bot.diagnosis.patterns import Pattern

STARTS = ("diff ", "--- ", "Diff in ", "unformatted: ")
PADDING = ("\n",) * 4
"""No line of a log is like these."""

_GIT_NOTES = ("index ", "new file mode 100644", "deleted file mode 100")
_LINK_MODES = (" 120000", " 160000")
"""Those of a symbolic link and of a submodule."""
_ASIDES = ("would reformat ", "ERROR: ")
"""black's and isort's standard error lands anywhere in a diff."""
_NAME = Pattern(r"(.+?)(?::before|:after)?(?:\t.*| +\d{4}-\d\d-\d\d .*| \([a-z ]+\))?$")
_OLD_COPY = Pattern(r"\.(?:orig|bak|old|before|tmp)$")
_NEW_COPY = Pattern(r"\.(?:new|formatted|after|tmp)$")
_PREFIXES = ("a b", "i w", "c w", "old new", "current tidy", "original fixed")
_NOT_A_FILE = Pattern(r"\.ipynb:cell|^(?:-|STDIN|<.*>)$")
_GIT_SUMMARY = Pattern(r" [MADRT?] \S| \S.* \| +(?:\d|Bin)| \d+ files? changed")
"""`git status --short` and `--stat`, which often follow a diff and begin as its context does."""

_RUSTFMT_HEADER = Pattern(r"Diff in (.+?)(?: at line |:)(\d{1,9}):$")
_RUSTFMT_SIGNS = Pattern(r" {0,3}[-+]+(?: {1,2}[-+]+)* {0,3}$")
"""rustfmt counts no lines, but always gives three of context."""

_RUFF_FILE = Pattern(r" +--> (.+):\d+:\d+$")
_RUFF_ROW = Pattern(r"(?:(\d{1,9}) +([|+])| +(-))(?: (.*))?$")
_EMOJI = r"\x{2194}\x{2195}\x{2600}-\x{27bf}\x{2b00}-\x{2bff}\x{1f000}-\x{1faff}"
_MAY_BE_JOINED = Pattern(rf"[{_EMOJI}]\x{{fe0f}}?[{_EMOJI}]|[\x{{0600}}-\x{{0dff}}]")
"""Where a zero-width joiner stands: between emoji, and in Arabic and Indic scripts."""


class FileDiff(NamedTuple):
    end: int
    """The position after its last line."""
    name: str = ""
    hunks: Sequence[Hunk] = ()
    """Empty if the lines are not one file's whole diff, or the form leaves it in doubt."""
    creates: bool = False
    deletes: bool = False


Reader = Callable[[Sequence[str], int], FileDiff | None]


def reader_for(first_line: str) -> Reader:
    if first_line.startswith("Diff in "):
        return read_rustfmt
    return read_ruff if first_line.startswith("unformatted: ") else read_unified


def read_unified(lines: Sequence[str], start: int) -> FileDiff | None:
    from_git = lines[start].startswith("diff --git ")
    at = start + lines[start].startswith("diff ")
    while from_git and lines[at].startswith(_GIT_NOTES) and not lines[at].endswith(_LINK_MODES):
        at += 1
    old, new = _name_after("--- ", lines[at]), _name_after("+++ ", lines[at + 1])
    if not (old and new and HUNK_HEADER.match(lines[at + 2])):
        return FileDiff(at) if from_git else None  # A binary file, a link, a rename or a mode.
    by_yapf = lines[at + 1].endswith("(reformatted)")
    name, hunks, at = _file_of(old, new), list[Hunk](), at + 2
    while HUNK_HEADER.match(lines[at]):
        hunk, at = _read_hunk(lines, at)
        if hunk is None:
            return FileDiff(at, name)
        hunks.append(hunk)
        at += lines[at].startswith(_ASIDES) and lines[at + 1].startswith("@@ ")
    # An empty line may be context that lost its space, or stand in for a row that was lost.
    if not lines[at - 1] or _goes_on(lines, at) or _NOT_A_FILE.search(name):
        return FileDiff(at, name)
    # yapf does not show whether the file ends in a line break, so the patch avoids its last line.
    if by_yapf and (last := hunks[-1]).old[-1:] != ["\n"]:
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
        elif not row.startswith(_ASIDES):
            return None, at
        at += 1
    return None if old_left or new_left else hunk, at


def _goes_on(lines: Sequence[str], end: int) -> bool:
    """Rows or hunks are left over: the runner split a line at a CR, or other output broke in."""
    following = lines[end]
    is_row = following.startswith((" ", "+", "-")) and not following.startswith(("--", "++"))
    if is_row and not _GIT_SUMMARY.match(following):
        return True
    while end < len(lines) and not lines[end].startswith((*STARTS, "@@ -")):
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
    if old_rest == new_rest and f"{old_prefix} {new_prefix}" in _PREFIXES:
        return old_rest  # git, terraform, go mod tidy, autopep8
    if new in (old, _OLD_COPY.sub("", old)):
        return new
    if (original := _NEW_COPY.sub("", new)) in (old, _OLD_COPY.sub("", old)):
        return original
    elsewhere = new.startswith("/") and new.endswith(f"/{basename(old)}")
    piped = new == "-" or new.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/"))
    return old if elsewhere or piped else ""


def read_rustfmt(lines: Sequence[str], at: int) -> FileDiff | None:
    if not (first := _RUSTFMT_HEADER.match(lines[at])):
        return None
    # `cargo fmt` prints a file's hunks again for each target that includes it.
    hunks: dict[int, Hunk | None] = {}
    previous_end = 1
    while (header := _RUSTFMT_HEADER.match(lines[at])) and header[1] == first[1]:
        start = at = at + 1
        while lines[at].startswith((" ", "+", "-")) and not lines[at].startswith("--- "):
            at += 1
        printed = Hunk(int(header[2]), list(lines[start:at]))
        lacks_context = printed.start > previous_end and not printed.signs.startswith("   ")
        hunks[printed.start] = None if lacks_context else _rustfmt_hunk(printed)
        previous_end = printed.start + len(printed.old)
    whole = [hunk for hunk in hunks.values() if hunk]
    return FileDiff(at, first[1], whole if len(whole) == len(hunks) else ())


def _rustfmt_hunk(printed: Hunk) -> Hunk | None:
    """rustfmt shows the file's last line break as one more line, which is empty."""
    if not _RUSTFMT_SIGNS.match(printed.signs):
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


def read_ruff(lines: Sequence[str], at: int) -> FileDiff | None:
    """`ruff format --check` numbers the lines of the new file, in a gutter."""
    if not (place := _RUFF_FILE.match(lines[at + 1])):
        return None
    groups, at = [list[tuple[int, str]]()], at + 3
    while (row := _RUFF_ROW.match(lines[at])) or lines[at].startswith("-----"):
        if row:
            sign = (row[2] or row[3]).replace("|", " ")
            groups[-1].append((int(row[1] or 0), sign + (row[4] or "")))
        else:
            groups.append([])
        at += 1
    doubtful, hunks, grown = FileDiff(at, place[1]), list[Hunk](), 0
    for group in groups:
        numbers = [number for number, _ in group if number]
        if not numbers or numbers[-1] - numbers[0] != len(numbers) - 1:
            return doubtful
        hunks.append(hunk := Hunk(numbers[0] - grown, [text for _, text in group]))
        grown += len(hunk.new) - len(hunk.old)
    if lines[at].strip() != "|" or _NOT_A_FILE.search(place[1]) or _gutter_may_hide(hunks):
        return doubtful
    return FileDiff(at, place[1], hunks)


def _gutter_may_hide(hunks: Sequence[Hunk]) -> bool:
    """This form leaves out zero-width joiners, and whether the last line has a line break.

    A last line without one is always shown as replaced, and an empty line cannot be without one.
    """
    last = hunks[-1]
    if last.signs.rstrip("+").endswith("-") and last.old[-1] != "\n":
        return True
    return any(_MAY_BE_JOINED.search("\n".join(hunk.rows)) for hunk in hunks)
