"""Read a diff as git prints it, or as GitHub lists it. One bad file does not cost the others.

unidiff reads the hunks. The headers are read here, since it splits `a/plan b/x` at the wrong
space, knows only some prefixes, and gives up on the whole diff at the first fault.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from bot.diagnosis.errors import DiffError
from bot.diagnosis.parse.shapes.diffs import DEV_NULL, unquoted_file_name
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import common_prefix_length
from bot.diagnosis.repository.diff import ChangedFile, Diff, DiffRow, Edit, edits_in
from bot.diagnosis.repository.series import FilePatch, net_changes

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

MAX_FILES = 3_000
"""GitHub lists at most this many files of a pull request."""
SPACES_TRIED = 20
"""This many spaces near the middle of a `diff --git` line are tried as the gap between names."""

_DAMAGED = "the diff is damaged or cut short"
_GIT_HEADER = "diff --git "
_MERGE_HEADERS = ("diff --cc ", "diff --combined ")
_SECTION_STARTS = (_GIT_HEADER, *_MERGE_HEADERS, "From ", "commit ", "Submodule ")
"""No line of a hunk begins with one of these. What follows the last three is not a file's diff."""
_HEADER_FIELDS = ("rename from ", "rename to ", "copy to ", "deleted file mode ", "index ")
_USUAL_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/")
_END_OF_PREFIX = Pattern(r"[/:]")
_COLOUR = Pattern(r"\x1b\[[0-9;:]*[mK]")


def parse_diff(text: str) -> Diff:
    """Read what `git diff`, `git show`, `git format-patch` or `diff -u` prints.

    Raises DiffError if no file of it can be read.
    """
    lines = _plain_lines(text)
    if any(line.startswith(_MERGE_HEADERS) for line in lines):
        raise DiffError("it is a merge's combined diff; give `git diff BASE...HEAD` instead")
    if any(line.startswith(_GIT_HEADER) for line in lines):
        patches = [_git_patch(section) for section in _git_sections(lines)]
    else:
        patches = [_plain_patch(file) for file in _parsed(lines)]
    if not patches and any(line.strip() for line in lines):
        raise DiffError("not a diff: it has no 'diff --git' or '+++' line")
    if patches and all(patch.damaged for patch in patches):
        raise DiffError(_DAMAGED)
    files = net_changes(patches)
    damaged = tuple(patch.file.path for patch in files if patch.damaged)
    return Diff(tuple(patch.file for patch in files), bool(damaged), damaged)


def diff_of_files(entries: Iterable[Mapping[str, Any]], *, partial: bool = False) -> Diff:
    """Read the entries of GitHub's list of a pull request's files."""
    files, damaged = [], []
    for entry in entries:
        path, patch = entry["filename"], entry.get("patch") or ""
        edits = _edits_of_hunks(path, _lines(patch)) if patch else []
        if edits is None:
            damaged.append(path)
        # A binary file, or one that was only renamed, has no patch and no changed lines.
        if not edits and (patch or entry.get("changes")):
            partial = True
        removed_path_by_status = {"removed": path, "renamed": entry.get("previous_filename")}
        files.append(
            ChangedFile(path, removed_path_by_status.get(entry.get("status", "")), edits or [])
        )
    return Diff(tuple(files), partial or len(files) >= MAX_FILES, tuple(damaged))


def _lines(text: str) -> list[str]:
    text = text.encode(errors="replace").decode()  # RE2 refuses a lone surrogate.
    return [line.rstrip("\r") for line in text.removesuffix("\n").split("\n")]


def _plain_lines(text: str) -> list[str]:
    if "\n" not in text:
        text = text.replace("\r", "\n")
    # Diffs that were saved one by one and then joined have a byte order mark each.
    lines = [line.removeprefix("\ufeff") for line in _lines(text)]
    if any(line.startswith("\x1b[") for line in lines):
        return _lines(_COLOUR.sub("", "\n".join(lines)) + "\n")
    return lines


def _git_sections(lines: list[str]) -> Iterator[list[str]]:
    starts = [index for index, line in enumerate(lines) if line.startswith(_SECTION_STARTS)]
    for start, end in pairwise([*starts, len(lines)]):
        if lines[start].startswith(_GIT_HEADER):
            yield lines[start:end]


def _git_patch(section: list[str]) -> FilePatch:
    hunks_start = next(
        (index for index, line in enumerate(section) if line[:2] == "@@"), len(section)
    )
    header, hunks = [line.rstrip() for line in section[:hunks_start]], section[hunks_start:]
    fields = {
        name.strip(): line.removeprefix(name)
        for line in header
        for name in _HEADER_FIELDS
        if line.startswith(name)
    }
    new_name = fields.get("rename to") or fields.get("copy to")
    path = (
        unquoted_file_name(new_name) if new_name else _path_in(header[0].removeprefix(_GIT_HEADER))
    )
    removed_path = (
        path if "deleted file mode" in fields else unquoted_file_name(fields.get("rename from", ""))
    )
    has_lines = hunks or any(line.startswith("--- ") for line in header)
    edits = _edits_of_hunks(path, hunks) if has_lines else []
    old_blob, _, new_blob = fields.get("index", "").partition(" ")[0].partition("..")
    file = ChangedFile(path, removed_path or None, edits or [])
    return FilePatch(file, damaged=edits is None, old_blob=old_blob, new_blob=new_blob)


def _plain_patch(file: "PatchedFile") -> FilePatch:
    old, new = (
        unquoted_file_name(file.source_file.rstrip()),
        unquoted_file_name(file.target_file.rstrip()),
    )
    path = _without_prefix(old, new)
    if not path:
        name = old if new == DEV_NULL else new
        path = name[2:] if name.startswith(_USUAL_PREFIXES) else name
    return FilePatch(ChangedFile(path, path if new == DEV_NULL else None, _edits(path, file)))


def _path_in(names: str) -> str:
    """Return the path that a `diff --git` line names twice. git does not quote it for spaces."""
    spaces = [index for index, char in enumerate(names) if char == " "]
    spaces.sort(key=lambda index: abs(2 * index - len(names)))
    pairs = [
        (unquoted_file_name(names[:index]), unquoted_file_name(names[index + 1 :]))
        for index in spaces[:SPACES_TRIED]
    ]
    if path := max((_without_prefix(*pair) for pair in pairs), key=len, default=""):
        return path
    # `git diff --no-index` compares files of different names.
    return pairs[0][1].removeprefix("b/") if pairs else names


def _without_prefix(old: str, new: str) -> str:
    """Return the path that both names end in, whatever their prefixes are, or else nothing."""
    if old == new:
        return new
    shorter, longer = sorted((old, new), key=len)
    if longer.endswith(f"/{shorter}"):  # Only one side has a prefix.
        return shorter
    ending = new[len(new) - common_prefix_length(old[::-1], new[::-1]) :]
    separator = _END_OF_PREFIX.search(ending)
    return ending[separator.end() :] if separator else ""


def _edits_of_hunks(path: str, lines: list[str]) -> list[Edit] | None:
    """Return the edits in a file's hunks, or None if the hunks cannot be read."""
    try:
        return _edits(path, _parsed(["--- a", "+++ b", *lines])[0]) or None
    except DiffError:
        return None


def _parsed(lines: list[str]) -> list["PatchedFile"]:
    # Imported late: start-up is most of a small log's time.
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        return PatchSet(f"{line}\n" for line in lines)
    except (UnidiffParseError, ValueError):
        # The library's message quotes the diff, which may hold a secret.
        raise DiffError(_DAMAGED) from None


def _edits(path: str, file: "PatchedFile") -> list[Edit]:
    edits: list[Edit] = []
    for hunk in file:
        rows, number = [], hunk.target_start
        if hunk.target_length == 0:
            number += 1  # The header of a hunk with no new lines gives the line above it.
        for line in hunk:
            if line.line_type in ("+", "-", " "):
                rows.append(DiffRow(line.line_type, line.value.rstrip("\n"), number))
                if line.line_type != "-":
                    number += 1
        edits += edits_in(path, rows, hunk.section_header)
    return edits
