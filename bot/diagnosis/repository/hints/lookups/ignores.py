"""Find the line of a `.gitignore` or `.dockerignore` file that excludes a path."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import re2

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.hints.lookups.folders import nearest_files, parent_of
from bot.diagnosis.repository.snapshot import Snapshot

MAX_IGNORE_FILES = 3
MAX_LINES = 2000
MAX_LINE_CHARS = 200

_SUPPORTED_LINE = Pattern(r"^(?:[^\[\\]|\\[ #!]|\[[!^]?(?:[\w.]|a-z|A-Z|\d-9)+\])*$")
"""The lines that are safe to compile.

Other escapes and character classes are rare, and a malformed one would make the whole file fail.
"""


class IgnoreLine(NamedTuple):
    """The line of an ignore file that excludes a path."""

    file: str
    line: int
    pattern: str

    def __str__(self) -> str:
        return f"{code(self.pattern)} in {code(f'{self.file}:{self.line}')}"


def ignored_by_git(snapshot: Snapshot, path: str) -> IgnoreLine | None:
    """Return the `.gitignore` line that excludes `path`, or None.

    A folder must have its final slash. The nearest file with a matching pattern decides.
    """
    files = nearest_files(snapshot.tree, parent_of(path), ".gitignore")[:MAX_IGNORE_FILES]
    snapshot.need(files)
    for file in files:
        lines = _lines_of(snapshot, file)
        if (index := _deciding_line(lines, path.removeprefix(parent_of(file)))) is not None:
            return (
                None if lines[index].startswith("!") else IgnoreLine(file, index + 1, lines[index])
            )
    return None


def ignored_by_docker(snapshot: Snapshot, file: str, path: str) -> IgnoreLine | None:
    """Return the line of the `.dockerignore` `file` that excludes `path`, or None.

    `path` is relative to the build context, at whose root Docker anchors every pattern.
    """
    lines = _lines_of(snapshot, file)
    index = _deciding_line(list(map(_anchored, lines)), path)
    return (
        None
        if index is None or lines[index].startswith("!")
        else IgnoreLine(file, index + 1, lines[index])
    )


def _anchored(line: str) -> str:
    if not line or line.startswith("#"):
        return ""
    sign = "!" if line.startswith("!") else ""
    return f"{sign}/{line.removeprefix(sign).removeprefix('./').strip('/')}"


def _lines_of(snapshot: Snapshot, file: str) -> list[str]:
    lines = (snapshot.text(file) or "").split("\n")[:MAX_LINES]
    return [line.rstrip() if len(line) <= MAX_LINE_CHARS else "" for line in lines]


def _deciding_line(lines: Sequence[str], path: str) -> int | None:
    """Return the index of the line that excludes or re-includes `path`, or None if none does."""
    from pathspec import GitIgnoreSpec

    usable = [
        i for i, line in enumerate(lines) if line.strip("!/ ") and _SUPPORTED_LINE.match(line)
    ]
    try:
        spec = GitIgnoreSpec.from_lines([lines[i] for i in usable], backend="re2")
        index = spec.check_file(path).index
    except (ValueError, re.error, re2.error):
        return None
    return None if index is None else usable[index]
