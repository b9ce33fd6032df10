"""Translate the paths that a log prints into the repository's paths."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from posixpath import join, normpath
from typing import TypeVar

from bot.diagnosis.model import Finding, Location, StackFrame
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.tree import Tree

LineInHead = Callable[[str, int], int | None]
"""Maps a path and a line of the merge that was tested to the line of the pull request's head."""
Place = TypeVar("Place", Location, StackFrame)

# A file with a line number, as in `app.yml:12` or `'app.yml' at line 12`.
_FILE_AND_LINE = Pattern(r"""([\w./-]+\.\w+)['"`]?(?::|,? \(?(?:at |on )?line )([1-9]\d{0,5})\b""")
_CD = Pattern(r"(?m)^\s*\(?cd +([\w./-]+)")


def folder_of(working_directory: str, script: str) -> str:
    """Return the folder where the step ran, with a final slash. It is empty for the root."""
    cd_command = _CD.search(script)
    folder = normpath(join(working_directory, cd_command[1] if cd_command else ""))
    return "" if folder.startswith(("/", "..")) or folder == "." else f"{folder}/"


def with_repository_paths(finding: Finding, tree: Tree, folder: str) -> Finding:
    """Resolve the finding's paths. One that fits no file, or several, stays as the log gave it."""
    resolve = cache(lambda path: tree.resolve(path, folder) or path)

    def placed(place: Place) -> Place:
        return replace(place, path=resolve(place.path))

    location = placed(finding.location) if finding.location else _named_in(finding, tree, folder)
    return replace(
        finding,
        location=location,
        places=tuple(dict.fromkeys(map(placed, finding.places))),
        frames=tuple(map(placed, finding.frames)),
    )


def _named_in(finding: Finding, tree: Tree, folder: str) -> Location | None:
    """Return the first file and line in the message for which the repository has the file."""
    for match in _FILE_AND_LINE.finditer(finding.message):
        if path := next(filter(tree.has, (normpath(folder + match[1]), normpath(match[1]))), None):
            return Location(path, int(match[2]))
    return None


def stack_of(finding: Finding, line_in_head: LineInHead | None = None) -> tuple[StackFrame, ...]:
    """Return the failing line, and then its callers."""
    frames = list(finding.frames)
    location = finding.location
    if location and all(
        (frame.path, frame.line) != (location.path, location.line) for frame in frames
    ):
        frames.insert(0, StackFrame(location.path, location.line))
    if line_in_head is None:
        return tuple(frames)
    return tuple(
        replace(frame, line=frame.line and line_in_head(frame.path, frame.line)) for frame in frames
    )
