"""Check a diagnosis's patches against the repository's files.

A log cannot show a file's line ends, nor that the pull request's head differs from the merge that
was tested, nor the step's `working-directory`. The files' bytes do.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from bot.diagnosis.model import Diagnosis
from bot.diagnosis.parse.file_diffs import Hunk
from bot.diagnosis.parse.shapes.diffs import NOTHING

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

MAX_CHECKED_FILES = 20

_REMEMBERED = 64
"""Patches, and results for files. The jobs of a matrix print the same patch."""


class _OldLines(NamedTuple):
    """What a hunk expects to find."""

    start: int
    data: bytes
    at_end: bool
    """git holds a hunk with no context after it to the end of the file."""


class _FilePatch(NamedTuple):
    path: str
    expected: tuple[_OldLines, ...]
    creates: bool
    deletes: bool


def files_to_check(diagnosis: Diagnosis, limit: int = MAX_CHECKED_FILES) -> list[str]:
    """The paths to read for `with_checked_patches`, the best finding's first.

    A patch whose files do not all fit within the limit asks for none.
    """
    paths: dict[str, None] = {}
    for finding in diagnosis.findings:
        more = paths | dict.fromkeys(file.path for file in _file_patches(finding.patch or ""))
        if len(more) <= limit:
            paths = more
    return list(paths)


def with_checked_patches(diagnosis: Diagnosis, files: Mapping[str, bytes | None]) -> Diagnosis:
    """Keep only the patches that `git apply` takes. Hints and commands stay.

    `files` has each file's bytes, or None where the file is known not to exist. Leave out a file
    that could not be read or is too large: its patch is then withheld.
    """
    findings = tuple(
        replace(finding, patch=None)
        if finding.patch and not _applies(finding.patch, files)
        else finding
        for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=findings)


def files_of(patch: str) -> "list[PatchedFile]":
    """None at all if a hunk is shorter than its header says."""
    if not patch:
        return []  # Most findings have none, and the library takes time to load.
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        return [file for file in PatchSet(patch) if len(file)]
    except (UnidiffParseError, ValueError):
        return []


def _applies(patch: str, files: Mapping[str, bytes | None]) -> bool:
    parts = _file_patches(patch)
    if not parts or len({part.path for part in parts}) < len(parts):
        return False
    return all(part.path in files and _fits(part, files[part.path]) for part in parts)


@lru_cache(_REMEMBERED)
def _file_patches(patch: str) -> tuple[_FilePatch, ...]:
    return tuple(map(_file_patch, files_of(patch)))


def _file_patch(file: "PatchedFile") -> _FilePatch:
    expected = []
    for parsed in file:
        rows = [str(row).removesuffix("\n") for row in parsed if row.line_type]
        hunk = Hunk(parsed.source_start or 1, rows)
        data = "".join(hunk.old).encode(errors="replace")
        expected.append(_OldLines(hunk.start, data, at_end=not hunk.trailing_context))
    creates, deletes = file.source_file == NOTHING, file.target_file == NOTHING
    return _FilePatch(file.path, tuple(expected), creates, deletes)


@lru_cache(_REMEMBERED)
def _fits(patch: _FilePatch, content: bytes | None) -> bool:
    old = b"".join(lines.data for lines in patch.expected)
    if content is None:
        return not old
    if patch.creates or (patch.deletes and old != content):
        return False
    # Where line ends are mixed git may take the patch, but a formatter rewrites them all.
    if b"\r" in content and b"\r" not in old:
        return False
    # With a line break before it, the first line is found like any other.
    content, done = b"\n" + content, 0
    for lines in patch.expected:
        if (at := _place_of(lines, content)) < done:
            return False
        done = at + len(lines.data)
    return True


def _place_of(lines: _OldLines, content: bytes) -> int:
    """The offset of the line break before the lines, or -1.

    git takes the match nearest to the stated line. That is the right one for certain only if it is
    on that line, or the only one.
    """
    wanted = b"\n" + lines.data
    if lines.at_end or not wanted.endswith(b"\n"):
        at = len(content) - len(wanted) if content.endswith(wanted) else -1
    elif (at := content.find(wanted)) != content.rfind(wanted):
        stated = len(content) - len(content.split(b"\n", lines.start)[-1]) - 1
        at = stated if content.startswith(wanted, stated) else -1
    # git holds a hunk that begins on the first line to the beginning of the file.
    return -1 if lines.start == 1 and at else at
