"""The diffs that a step printed, rewritten for `git apply` in the repository's root."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.locate.paths import Workspace, is_absolute
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.steps.step import Rows, Step

_STARTS = ("diff ", "--- ", "Diff in ", "unformatted: ")
_NOTES = ("index ", "new file mode 100644", "deleted file mode")
_ASIDES = ("would reformat ", "ERROR: ")  # black's and isort's stderr lands anywhere in a diff.
_HUNK = Pattern(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_NAME = Pattern(r"(.+?)(?::before|:after)?(?:\t.*| +\d{4}-\d\d-\d\d .*| \([a-z ]+\))?$")
_COPY = Pattern(r"(.+)\.(?:orig|bak|old|before|new|tmp|formatted|after)$")
_SIDES = ("a b", "i w", "c w", "old new", "current tidy", "original fixed")
_RUSTFMT = Pattern(r"Diff in (.+?)(?: at line |:)(\d{1,9}):$")
_RUFF_FILE = Pattern(r" +--> (.+):\d+:\d+$")
_RUFF_ROW = Pattern(r"(?:(\d{1,9}) +([|+])| +(-))(?: (.*))?$")
_COLOUR = Pattern(r"\x1b(?:\[[0-9;]*[mK]|\(B)")
_OUTSIDE = Pattern(r"^\.\.?(?:/|$)|(?i:(?:^|/)\.git/)")
_HISTORY = Pattern(r"\bgit (?:(?:show|log|format-patch)\b|diff[^|&;\n]*(?:origin/|\.\.|HEAD[~^]))")
NOTHING = "/dev/null"
Hunks = list[tuple[int, list[str]]]  # Where each begins in the old file, and its rows.


class PrintedDiff(NamedTuple):
    numbers: range
    name: str
    from_git: bool
    text: str | None  # None unless the log has the file's diff whole, as the tool wrote it.


class _Read(NamedTuple):
    end: int
    name: str = ""
    hunks: Hunks | None = None
    sides: tuple[str, str] = ("", "")


def diffs_in(step: Step, workspace: Workspace, folder: str) -> Iterator[PrintedDiff]:
    """git prints paths from the root, and other tools from the `folder` that they run in."""
    rows, at = step.output, 0  # Not its Lines, which have lost their white space.
    starts = [at for at, (_, text) in enumerate(rows) if text.startswith(_STARTS)]
    if not starts or _HISTORY.search(step.command):  # Those diffs are committed already.
        return
    texts = [*(text.removeprefix("##[error]") for _, text in rows), "", "", ""]
    raw = step.raw_lines()
    for start in starts:
        reader = {"D": _rustfmt, "u": _ruff}.get(texts[start][0], _unified)
        if start < at or not (read := reader(texts, start, len(rows))):
            continue
        at, git = min(read.end, len(rows)), texts[start].startswith("diff --git ")
        # Where only the next line shows that a diff has ended, the log must have that line.
        stop = read.end + (reader is not _unified)
        path = posixpath.normpath(posixpath.join("" if git else folder, read.name))
        path = (not _OUTSIDE.search(path) and workspace.relative(path)) or "/"
        whole = stop <= len(rows) and _untouched(rows[start:stop], raw)
        text = _written(path, read) if whole and not is_absolute(path) else None
        yield PrintedDiff(range(rows[start][0], rows[at - 1][0] + 1), read.name, git, text)


def _untouched(rows: Rows, raw: dict[int, bytes]) -> bool:
    """No line is missing, and reading has not shortened one, or dropped or replaced a character."""
    lines = (raw.get(at, b"").removesuffix(b"\r").decode(errors="replace") for at, _ in rows)
    plain = (_COLOUR.sub("", line) if "\x1b" in line else line for line in lines)
    kept = all(line.endswith(text) for line, (_, text) in zip(plain, rows, strict=True))
    return kept and rows[-1][0] - rows[0][0] == len(rows) - 1


def _unified(texts: list[str], start: int, stop: int) -> _Read | None:
    at, git = start + texts[start].startswith("diff "), texts[start].startswith("diff --git ")
    while git and texts[at].startswith(_NOTES):
        at += 1
    sides = [_NAME.match(text[4:]) for text in texts[at : at + 2] if text[:4] in ("--- ", "+++ ")]
    if len(sides) < 2 or not (sides[0] and sides[1] and _HUNK.match(texts[at + 2])):
        return _Read(at) if git else None  # A binary file, a rename or a mode.
    old, new, at = sides[0][1], sides[1][1], at + 2
    name, hunks = _file_of(old, new), Hunks()
    while header := _HUNK.match(texts[at]):
        left, right, at = int(header[2] or 1), int(header[3] or 1), at + 1
        hunks.append((int(header[1]) + (not left), []))
        while left > 0 or right > 0 or texts[at].startswith("\\ "):
            if at >= stop or not (texts[at] or " ").startswith((*" +-\\", *_ASIDES)):
                return _Read(at, name)
            if not texts[at].startswith(_ASIDES):
                hunks[-1][1].append(row := texts[at] or " ")
                left, right = left - (row[0] in " -"), right - (row[0] in " +")
            at += 1
        if left or right:
            return _Read(at, name)
        at += texts[at].startswith(_ASIDES) and texts[at + 1].startswith("@@ ")
    return _Read(at, name, hunks, (old, new))


def _file_of(old: str, new: str) -> str:
    """The file whose present and wanted text the two names stand for. Empty if they may not."""
    if NOTHING in (old, new):
        return old.removeprefix("a/") if new == NOTHING else new.removeprefix("b/")
    (left, _, tail), (right, _, other) = old.partition("/"), new.partition("/")
    if tail == other and f"{left} {right}" in _SIDES:  # git, terraform, go mod tidy, autopep8
        return tail
    before, after = (found[1] if (found := _COPY.match(name)) else name for name in (old, new))
    elsewhere = new.startswith("/") and new.endswith(f"/{posixpath.basename(old)}")
    piped = new == "-" or new.startswith(("/dev/fd/", "/dev/stdin", "/proc/self/fd/"))
    return before if before == after else old if elsewhere or piped else ""


def _rustfmt(texts: list[str], at: int, stop: int) -> _Read | None:
    if not (first := _RUSTFMT.match(texts[at])):
        return None
    hunks = Hunks()
    while (header := _RUSTFMT.match(texts[at])) and header[1] == first[1]:
        start = at = at + 1
        while texts[at].startswith((" ", "+", "-")) and not texts[at].startswith("--- "):
            at += 1
        # rustfmt shows an empty line after the file's last line break, and adds one for a lost one.
        hunks.append((int(header[2]), texts[start : at - (texts[at - 1] == " ")]))
    return _Read(at, first[1], None if texts[at - 1] == "+" else hunks)


def _ruff(texts: list[str], at: int, stop: int) -> _Read | None:
    """`ruff format --check` numbers the lines of the new file, in a gutter."""
    if not (place := _RUFF_FILE.match(texts[at + 1])):
        return None
    hunks, grown, at = [(0, list[str]())], 0, at + 3
    while at < stop and ((row := _RUFF_ROW.match(texts[at])) or texts[at].startswith("-----")):
        if not row:
            grown += sum((text[0] == "+") - (text[0] == "-") for text in hunks[-1][1])
            hunks.append((0, []))
        else:
            hunks[-1][1].append((row[2] or row[3]).replace("|", " ") + (row[4] or ""))
            if row[1] and not hunks[-1][0]:
                hunks[-1] = int(row[1]) - grown, hunks[-1][1]
        at += 1
    return _Read(at, place[1], hunks if texts[at].strip() == "|" else None)


def _written(path: str, read: _Read) -> str | None:
    name = path + "\t" * (" " in path)
    old, new = (x if x == NOTHING else f"{'ab'[at]}/{name}" for at, x in enumerate(read.sides))
    lines, grown = [f"--- {old}", f"+++ {new}"], 0
    for start, rows in read.hunks or ():
        before, after = ([row[1:] for row in rows if row[0] in signs] for signs in (" -\\", " +\\"))
        signs = "".join(row[0] for row in rows)
        # Equal lines differed in how they end, which is lost. git places no hunk without context.
        same = before == after or (signs.endswith("-+") and before[-1] == after[-1])
        if (same and "\\" not in signs) or (start > 1 and " " not in signs):
            return None
        left, right = (sum(row[0] in signs for row in rows) for signs in (" -", " +"))
        lines += f"@@ -{start - (not left)},{left} +{start + grown - (not right)},{right} @@", *rows
        grown += right - left
    return "\n".join(lines) + "\n" if read.hunks else None
