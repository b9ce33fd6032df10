"""The folder that a tool ran in, where the log announces it. Tools print paths from there.

A sign's group says what its line tells of a folder:

- `runs_in`: the tool works there from now on. A sign that matches with no group ends that.
- `ran_in`: the tool that has just failed worked there.
- `enters`, `leaves`: it is one of several that are open at once.
"""

from bisect import bisect_left
from typing import NamedTuple

from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.describe.sightings import sightings
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import PatternList

# An announcement says nothing of where another language's tools ran later in the step.
_LANGUAGES: dict[PatternList, str] = {
    "script_folder": "js jsx mjs cjs ts tsx mts cts vue svelte astro css scss",
    "native_folder": "c cc cpp cxx h hh hpp cu f f90",
    "python_folder": "py",
    "rust_folder": "rs",
    "go_folder": "go",
}
_CRATE_FOLDERS = ("src/", "tests/", "benches/", "examples/", "build.rs")
_MAX_OPEN = 200
_DEPENDENCY = "\0"
"""Stands for a folder that holds other people's code."""


class _Announced(NamedTuple):
    numbers: list[int]
    folders: list[tuple[str, ...]]
    """Those that a tool may be in, from the line of that number on."""


class Folders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._announced: dict[tuple[int, str], _Announced] = {}

    def whole(self, path: str, line: Line, stream: Lines) -> str:
        """The path that `line` prints, from the repository's root if its folder is known."""
        if not (language := _language_of(path)):
            return path
        tail = path.replace("\\", "/").removeprefix("./")
        folders = tuple(folder.strip(_DEPENDENCY) for folder in self._open(language, line, stream))
        if language == "rust_folder":
            folder = _workspace_root(folders, tail)
        else:
            folder = _only(folders, tail, language)
        return folder + tail if folder else path

    def is_dependencys(self, path: str, line: Line, stream: Lines) -> bool:
        """Whether the folder that `line` prints the path from can only be a dependency's."""
        language = _language_of(path)
        folders = self._open(language, line, stream) if language else ()
        return language != "rust_folder" and set(folders) - {""} == {_DEPENDENCY}

    def _open(self, language: PatternList, line: Line, stream: Lines) -> tuple[str, ...]:
        if (key := (id(stream), language)) not in self._announced:
            self._announced[key] = self._announcements(stream, language)
        announced = self._announced[key]
        return announced.folders[bisect_left(announced.numbers, line.number) - 1]

    def _announcements(self, stream: Lines, language: PatternList) -> _Announced:
        announced = _Announced([0], [()])
        for line, groups in sightings(language, stream):
            open_now = announced.folders[-1][-_MAX_OPEN:]
            if "ran_in" in groups:
                announced.folders[-1] = open_now or (self._inside(groups["ran_in"]),)
            announced.numbers.append(line.number)
            announced.folders.append(self._after(groups, open_now))
        return announced

    def _after(self, groups: dict[str, str], folders: tuple[str, ...]) -> tuple[str, ...]:
        """The folders that are open after a line with these groups."""
        if "runs_in" in groups:
            return (self._inside(groups["runs_in"]),)
        if "enters" not in groups and "leaves" not in groups:
            return ()
        folder = self._inside(groups.get("enters") or groups["leaves"])
        others = tuple(other for other in folders if other != folder)
        return (*others, folder) if "enters" in groups else others

    def _inside(self, folder: str) -> str:
        """From the repository's root, with a closing slash. Empty for the root and the unknown."""
        path = self._workspace.relative(f"{folder}/-") if folder else None
        if folder and path is None and self._workspace.is_dependency(folder):
            return _DEPENDENCY
        return path[:-1] if path and not is_absolute(path) else ""


def _language_of(path: str) -> PatternList | None:
    """The signs that tell which folder a path is printed from, if any can."""
    extension = path.rpartition(".")[2].lower()
    tail = path.replace("\\", "/").removeprefix("./")
    # Go's compiler prints a file from its package's folder only in the form `./main.go`.
    other_go = extension == "go" and ("/" in tail or not path.startswith("."))
    if other_go or is_absolute(tail) or ":" in tail:
        return None
    return next((name for name, known in _LANGUAGES.items() if extension in known.split()), None)


def _only(folders: tuple[str, ...], tail: str, language: PatternList) -> str:
    """The innermost folder, unless a parallel build has others open, or the path is not from it."""
    folder = max(folders, key=len, default="")
    in_doubt = (
        not all(map(folder.startswith, folders))
        or tail.partition("/")[0] in folder.split("/")
        # Generated makefiles change folder again for each command.
        or (language == "native_folder" and "build" in folder.lower())
        # A test runner may have been started in a folder below its root.
        or (language == "python_folder" and "/" not in tail)
    )
    return "" if in_doubt else folder


def _workspace_root(crates: tuple[str, ...], tail: str) -> str:
    """Each crate's folder is named, but paths are printed from the root of their workspace."""
    if tail.startswith(_CRATE_FOLDERS):
        root = min(crates, key=len, default="")
        return root if all(crate.startswith(root) for crate in crates) else ""
    member = tail.partition("/src/")[0] + "/"
    members = (crate for crate in crates if crate.endswith(f"/{member}"))
    return next(members, "").removesuffix(member)
