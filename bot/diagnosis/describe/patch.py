"""Rewrite the diffs that a step printed, so that `git apply` accepts them in the root folder."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.describe.patches.exact import exact_lines
from bot.diagnosis.describe.patches.forms import PADDING, diff_starts, form_of
from bot.diagnosis.describe.patches.hunks import hunks_as_text, look_exact, without_first_line
from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.parse.file_diffs import FileDiff
from bot.diagnosis.parse.shapes.diffs import DEV_NULL
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.step import Rows, Step

_BYTE_ORDER_MARK = "\ufeff"
_OUTSIDE = Pattern(r"^\.\.?(?:/|$)|(?i:(?:^|/)\.git/)")
_SHOWS_HISTORY = Pattern(
    r"\bgit (?:(?:show|log|format-patch)\b|diff[^|&;\n]*(?:origin/|\.\.|HEAD[~^]))"
)
_INEXACT_OPTION = Pattern(
    r"(?m)(?:^|[\s|&;(])diff(?: [^|&;\n]*)? (?:-[a-zA-Z]*[wbBRZ][a-zA-Z]*|-U ?0|--unified=0"
    r"|--ignore-[a-z-]*(?:space|blank|cr)[a-z-]*|--strip-trailing-cr|--relative\S*)(?:[\s|&;)]|$)"
)
"""Matches options that make `diff` or `git diff` print something other than the exact change."""


class PrintedDiff(NamedTuple):
    line_numbers: range
    name: str
    from_git: bool
    text: str | None
    """The patch. It is None if the log lacks a part of the diff, or if it may not apply."""


def diffs_in(step: Step, workspace: Workspace, folder: str) -> Iterator[PrintedDiff]:
    """Yield the diff of each file that the step printed.

    git prints paths from the root, and other tools from the `folder` that they run in.
    """
    rows = step.output  # The step's `Line` objects have lost their white space.
    openings = diff_starts()
    starts = [index for index, (_, text) in enumerate(rows) if text.startswith(openings)]
    if not starts or _SHOWS_HISTORY.search(step.command):  # Diffs from history are committed.
        return
    lines = [*(text.removeprefix("##[error]") for _, text in rows), *PADDING]
    if not (diffs := _file_diffs(lines, starts)):
        return
    raw, inexact = step.raw_lines(), _INEXACT_OPTION.search(step.command)
    interrupted = _interrupted_files(lines, diffs)
    for start, diff in diffs.items():
        from_git = lines[start].startswith("diff --git ")
        path = _path_of(diff.name, folder, workspace, from_git=from_git)
        usable = path and diff.hunks and not inexact and diff.name not in interrupted
        exact = _exact_diff(diff, start, rows, raw) if usable else None
        numbers = range(rows[start][0], rows[min(diff.end, len(rows)) - 1][0] + 1)
        text = _patch_text(path, exact, from_git=from_git) if exact else None
        yield PrintedDiff(numbers, diff.name, from_git, text)


def _file_diffs(lines: list[str], starts: list[int]) -> dict[int, FileDiff]:
    """Return the diffs by the index of their first line.

    A start inside an earlier diff is skipped, because a removed line can look like a diff's start.
    """
    diffs: dict[int, FileDiff] = {}
    end = 0
    for start in starts:
        if start >= end and (diff := form_of(lines[start]).read(lines, start)):
            diffs[start], end = diff, diff.end
    return diffs


def _interrupted_files(lines: list[str], diffs: dict[int, FileDiff]) -> set[str]:
    """Return the files whose diff was split in two by other output.

    This happens in the forms of diff that name the file again at each hunk.
    """
    first_part: dict[str, FileDiff] = {}
    interrupted = set()
    for start, diff in diffs.items():
        if form_of(lines[start]).names_each_hunk:
            first = first_part.setdefault(diff.name, diff)
            if first.hunks != diff.hunks:
                interrupted.add(diff.name)
    return interrupted


def _path_of(name: str, folder: str, workspace: Workspace, *, from_git: bool) -> str:
    """Return the path from the root, or an empty text if there is none that a patch may write."""
    if "\\" in name and (from_git or name.startswith("/")):
        return ""  # This backslash is part of a name, and would be taken for a Windows separator.
    path = posixpath.normpath(posixpath.join("" if from_git else folder, name.replace("\\", "/")))
    inside = workspace.relative(path) if name and not _OUTSIDE.search(path) else None
    return inside if inside and not is_absolute(inside) else ""


def _exact_diff(diff: FileDiff, start: int, rows: Rows, raw: dict[int, bytes]) -> FileDiff | None:
    """Read the diff again from the log's raw bytes. Return None if they leave any doubt."""
    form = form_of(rows[start][1])
    size = diff.end - start
    if not form.counts_rows:
        size += 1  # Only the next line shows that such a diff has ended, so the log must have it.
    numbers = [number for number, _ in rows[start : start + size]]
    if len(numbers) < size or numbers[-1] - numbers[0] != size - 1:
        return None
    step_end = [raw[number] for number, _ in rows[-2:]]
    lines = exact_lines([raw[number] for number in numbers], step_end, has_gutter=form.has_gutter)
    exact = form.read([lines[0].removeprefix(_BYTE_ORDER_MARK), *lines[1:], *PADDING], 0)
    if not exact or not exact.hunks or (exact.name, start + exact.end) != (diff.name, diff.end):
        return None
    # black and autopep8 print a file's byte order mark before the diff, and not in its line.
    if lines[0].startswith(_BYTE_ORDER_MARK) and without_first_line(exact.hunks[0]).start == 1:
        return None
    if exact.hunks != diff.hunks:
        # The restored characters could hide a secret from the redaction that follows.
        cleaned = hunks_as_text(diff.hunks)
        if Redactor().redact(cleaned) != cleaned:
            return None
    return exact if look_exact(exact.hunks) else None


def _patch_text(path: str, diff: FileDiff, *, from_git: bool) -> str:
    first, *others = diff.hunks
    # Many formatters leave a byte order mark out of their diff, and a report cannot show one.
    if not from_git or first.rows[0].startswith(_BYTE_ORDER_MARK, 1):
        first = without_first_line(first)
    name = f"{path}\t" if " " in path else path
    old = DEV_NULL if diff.creates else f"a/{name}"
    new = DEV_NULL if diff.deletes else f"b/{name}"
    return f"--- {old}\n+++ {new}\n{hunks_as_text([first, *others])}"
