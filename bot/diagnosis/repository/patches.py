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
from bot.diagnosis.parse.shapes.diffs import DEV_NULL

if TYPE_CHECKING:
    from unidiff.patch import PatchedFile

MAX_CHECKED_FILES = 20

_CACHE_SIZE = 64
"""How many patches, and results for files, are cached. A matrix's jobs print the same patch."""


class _OldLines(NamedTuple):
    """What a hunk expects to find."""

    start: int
    data: bytes
    at_end: bool
    """git applies a hunk that has no context after it only at the end of the file."""


class _PatchExpectation(NamedTuple):
    """What a patch expects of one file."""

    path: str
    expected: tuple[_OldLines, ...]
    creates: bool
    deletes: bool


def files_to_check(diagnosis: Diagnosis, limit: int = MAX_CHECKED_FILES) -> list[str]:
    """Return the paths to read for `with_checked_patches`, those of the best finding first.

    A patch whose files do not all fit within the limit asks for none.
    """
    paths: dict[str, None] = {}
    for finding in diagnosis.findings:
        with_these = paths | dict.fromkeys(
            file.path for file in _expectations_of(finding.patch or "")
        )
        if len(with_these) <= limit:
            paths = with_these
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
    """Parse a patch into its files. Return none at all if a hunk is shorter than it claims."""
    if not patch:
        return []  # Most findings have no patch, and unidiff takes time to load.
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    try:
        return [file for file in PatchSet(patch) if len(file)]
    except (UnidiffParseError, ValueError):
        return []


def _applies(patch: str, files: Mapping[str, bytes | None]) -> bool:
    parts = _expectations_of(patch)
    if not parts or len({part.path for part in parts}) < len(parts):
        return False
    return all(part.path in files and _fits(part, files[part.path]) for part in parts)


@lru_cache(_CACHE_SIZE)
def _expectations_of(patch: str) -> tuple[_PatchExpectation, ...]:
    return tuple(map(_expectation_of, files_of(patch)))


def _expectation_of(file: "PatchedFile") -> _PatchExpectation:
    expected = []
    for parsed in file:
        rows = [str(row).removesuffix("\n") for row in parsed if row.line_type]
        hunk = Hunk(parsed.source_start or 1, rows)
        data = "".join(hunk.old).encode(errors="replace")
        expected.append(_OldLines(hunk.start, data, at_end=not hunk.trailing_context))
    creates, deletes = file.source_file == DEV_NULL, file.target_file == DEV_NULL
    return _PatchExpectation(file.path, tuple(expected), creates, deletes)


@lru_cache(_CACHE_SIZE)
def _fits(patch: _PatchExpectation, content: bytes | None) -> bool:
    """Whether the patch applies to the file's `content`, which is None if the file is absent."""
    old = b"".join(lines.data for lines in patch.expected)
    if content is None:
        return not old
    if patch.creates or (patch.deletes and old != content):
        return False
    # Where line ends are mixed git may take the patch, but a formatter rewrites them all.
    if b"\r" in content and b"\r" not in old:
        return False
    # With a line break before it, the first line is found like any other.
    content, previous_end = b"\n" + content, 0
    for lines in patch.expected:
        if (offset := _offset_of(lines, content)) < previous_end:
            return False
        previous_end = offset + len(lines.data)
    return True


def _offset_of(lines: _OldLines, content: bytes) -> int:
    """Return the offset of the line break before the lines, or -1 if they cannot be placed.

    git takes the match nearest to the stated line. That is the right one for certain only if it is
    on that line, or the only one.
    """
    wanted = b"\n" + lines.data
    if lines.at_end or not wanted.endswith(b"\n"):
        offset = len(content) - len(wanted) if content.endswith(wanted) else -1
    elif (offset := content.find(wanted)) != content.rfind(wanted):
        stated_offset = len(content) - len(content.split(b"\n", lines.start)[-1]) - 1
        offset = stated_offset if content.startswith(wanted, stated_offset) else -1
    # git applies a hunk that begins on the first line only at the beginning of the file.
    return -1 if lines.start == 1 and offset else offset
