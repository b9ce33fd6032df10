"""The diffs that a step printed, rewritten for `git apply` in the repository's root."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.describe.patches.exact import exact_lines
from bot.diagnosis.describe.patches.forms import PADDING, diff_starts, form_of
from bot.diagnosis.describe.patches.hunks import hunks_as_text, look_exact, without_first_line
from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.parse.file_diffs import FileDiff
from bot.diagnosis.parse.shapes.diffs import NOTHING
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.step import Rows, Step

_BYTE_ORDER_MARK = "\ufeff"
_OUTSIDE = Pattern(r"^\.\.?(?:/|$)|(?i:(?:^|/)\.git/)")
_HISTORY = Pattern(r"\bgit (?:(?:show|log|format-patch)\b|diff[^|&;\n]*(?:origin/|\.\.|HEAD[~^]))")
_INEXACT = Pattern(
    r"(?m)(?:^|[\s|&;(])diff(?: [^|&;\n]*)? (?:-[a-zA-Z]*[wbBRZ][a-zA-Z]*|-U ?0|--unified=0"
    r"|--ignore-[a-z-]*(?:space|blank|cr)[a-z-]*|--strip-trailing-cr|--relative\S*)(?:[\s|&;)]|$)"
)
"""Options with which `diff` or `git diff` prints something other than the change to make."""


class PrintedDiff(NamedTuple):
    numbers: range
    name: str
    from_git: bool
    text: str | None
    """None unless the log has the file's diff whole, with no sign that it will not apply."""


def diffs_in(step: Step, workspace: Workspace, folder: str) -> Iterator[PrintedDiff]:
    """git prints paths from the root, and other tools from the `folder` that they run in."""
    rows = step.output  # Not its Lines, which have lost their white space.
    openings = diff_starts()
    starts = [at for at, (_, text) in enumerate(rows) if text.startswith(openings)]
    if not starts or _HISTORY.search(step.command):  # Those diffs are committed already.
        return
    lines = [*(text.removeprefix("##[error]") for _, text in rows), *PADDING]
    if not (found := _file_diffs(lines, starts)):
        return
    raw, inexact = step.raw_lines(), _INEXACT.search(step.command)
    interrupted = _interrupted(lines, found)
    for start, diff in found.items():
        from_git = lines[start].startswith("diff --git ")
        path = _path_of(diff.name, folder, workspace, from_git=from_git)
        usable = path and diff.hunks and not inexact and diff.name not in interrupted
        exact = _exact(diff, start, rows, raw) if usable else None
        numbers = range(rows[start][0], rows[min(diff.end, len(rows)) - 1][0] + 1)
        text = _written(path, exact, from_git=from_git) if exact else None
        yield PrintedDiff(numbers, diff.name, from_git, text)


def _file_diffs(lines: list[str], starts: list[int]) -> dict[int, FileDiff]:
    """By where they start. A removed line can look like the start of another."""
    found, end = {}, 0
    for start in starts:
        if start >= end and (diff := form_of(lines[start]).read(lines, start)):
            found[start], end = diff, diff.end
    return found


def _interrupted(lines: list[str], found: dict[int, FileDiff]) -> set[str]:
    """Where a form names the file at each hunk, other output makes two diffs of its one."""
    first: dict[str, FileDiff] = {}
    parts = (diff for start, diff in found.items() if form_of(lines[start]).names_each_hunk)
    return {part.name for part in parts if first.setdefault(part.name, part).hunks != part.hunks}


def _path_of(name: str, folder: str, workspace: Workspace, *, from_git: bool) -> str:
    """From the repository's root. Empty if there is no name, or a patch may not write there."""
    if "\\" in name and (from_git or name.startswith("/")):
        return ""  # It is part of a name, and would be taken for Windows's separator.
    path = posixpath.normpath(posixpath.join("" if from_git else folder, name.replace("\\", "/")))
    inside = workspace.relative(path) if name and not _OUTSIDE.search(path) else None
    return inside if inside and not is_absolute(inside) else ""


def _exact(diff: FileDiff, start: int, rows: Rows, raw: dict[int, bytes]) -> FileDiff | None:
    """The diff again, read from the log's bytes. None if they leave any doubt."""
    form = form_of(rows[start][1])
    # Where only the next line shows that a diff has ended, the log must have that line.
    size = diff.end - start + (not form.counts_rows)
    numbers = [number for number, _ in rows[start : start + size]]
    if len(numbers) < size or numbers[-1] - numbers[0] != size - 1:
        return None
    step_end = [raw[number] for number, _ in rows[-2:]]
    lines = exact_lines([raw[n] for n in numbers], step_end, has_gutter=form.has_gutter)
    exact = form.read([lines[0].removeprefix(_BYTE_ORDER_MARK), *lines[1:], *PADDING], 0)
    if not exact or not exact.hunks or (exact.name, start + exact.end) != (diff.name, diff.end):
        return None
    # black and autopep8 print a file's byte order mark before the diff, and not in its line.
    if lines[0].startswith(_BYTE_ORDER_MARK) and without_first_line(exact.hunks[0]).start == 1:
        return None
    if exact.hunks != diff.hunks:
        # The characters that were put back could hide a secret from the redaction that follows.
        cleaned = hunks_as_text(diff.hunks)
        if Redactor().redact(cleaned) != cleaned:
            return None
    return exact if look_exact(exact.hunks) else None


def _written(path: str, diff: FileDiff, *, from_git: bool) -> str:
    first, *others = diff.hunks
    # Many formatters leave a byte order mark out of their diff, and a report cannot show one.
    if not from_git or first.rows[0].startswith(_BYTE_ORDER_MARK, 1):
        first = without_first_line(first)
    name = f"{path}\t" if " " in path else path
    old, new = NOTHING if diff.creates else f"a/{name}", NOTHING if diff.deletes else f"b/{name}"
    return f"--- {old}\n+++ {new}\n{hunks_as_text([first, *others])}"
