"""Find the folder that a tool ran in, if the log announces it. Tools print paths relative to it.

The name of the group that a sign captures says what the line announces:

- `runs_in`: the tool works in this folder from here on. A sign without any group ends that.
- `ran_in`: the tool that has just failed worked in this folder.
- `enters`, `leaves`: the folder is one of several that can be open at the same time.
"""

from bisect import bisect_left
from typing import NamedTuple

from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.describe.sign_matches import sign_matches
from bot.diagnosis.read.lines import Line, Lines
from bot.diagnosis.signs import PatternList

# Each list of signs applies only to these file extensions, because an announcement says nothing
# about where another language's tools ran later in the step.
_LANGUAGES: dict[PatternList, str] = {
    "script_folder": "js jsx mjs cjs ts tsx mts cts vue svelte astro css scss",
    "native_folder": "c cc cpp cxx h hh hpp cu f f90",
    "python_folder": "py",
    "rust_folder": "rs",
    "go_folder": "go",
}
_CRATE_FOLDERS = ("src/", "tests/", "benches/", "examples/", "build.rs")
_MAX_OPEN_FOLDERS = 200
_DEPENDENCY = "\0"
"""This takes the place of a folder that holds other people's code."""


class _FolderTimeline(NamedTuple):
    """The announced folders of one stream, in the order of the log."""

    line_numbers: list[int]
    folders: list[tuple[str, ...]]
    """For each line number, the folders that a tool may be in from that line on."""


class WorkingFolders:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._timelines: dict[tuple[int, str], _FolderTimeline] = {}

    def path_from_root(self, path: str, line: Line, stream: Lines) -> str:
        """Return a path that `line` prints, from the repository's root if its folder is known."""
        if not (language := _language_of(path)):
            return path
        tail = path.replace("\\", "/").removeprefix("./")
        folders = tuple(
            folder.strip(_DEPENDENCY) for folder in self._open_folders(language, line, stream)
        )
        if language == "rust_folder":
            folder = _workspace_root(folders, tail)
        else:
            folder = _unambiguous_folder(folders, tail, language)
        return folder + tail if folder else path

    def is_in_dependency(self, path: str, line: Line, stream: Lines) -> bool:
        """Return whether `line` can only have printed the path from a dependency's folder."""
        language = _language_of(path)
        folders = self._open_folders(language, line, stream) if language else ()
        return language != "rust_folder" and set(folders) - {""} == {_DEPENDENCY}

    def _open_folders(self, language: PatternList, line: Line, stream: Lines) -> tuple[str, ...]:
        if (key := (id(stream), language)) not in self._timelines:
            self._timelines[key] = self._read_timeline(stream, language)
        timeline = self._timelines[key]
        return timeline.folders[bisect_left(timeline.line_numbers, line.number) - 1]

    def _read_timeline(self, stream: Lines, language: PatternList) -> _FolderTimeline:
        timeline = _FolderTimeline([0], [()])
        for line, groups in sign_matches(language, stream):
            open_now = timeline.folders[-1][-_MAX_OPEN_FOLDERS:]
            if "ran_in" in groups:
                timeline.folders[-1] = open_now or (self._relative_folder(groups["ran_in"]),)
            timeline.line_numbers.append(line.number)
            timeline.folders.append(self._folders_after(groups, open_now))
        return timeline

    def _folders_after(self, groups: dict[str, str], folders: tuple[str, ...]) -> tuple[str, ...]:
        """Return the folders that are open after a line whose sign captured `groups`."""
        if "runs_in" in groups:
            return (self._relative_folder(groups["runs_in"]),)
        if "enters" not in groups and "leaves" not in groups:
            return ()
        folder = self._relative_folder(groups.get("enters") or groups["leaves"])
        others = tuple(other for other in folders if other != folder)
        return (*others, folder) if "enters" in groups else others

    def _relative_folder(self, folder: str) -> str:
        """Return the folder relative to the repository's root, with a trailing slash.

        The result is empty for the root itself and for an unknown folder.
        """
        path = self._workspace.relative(f"{folder}/-") if folder else None
        if folder and path is None and self._workspace.is_dependency(folder):
            return _DEPENDENCY
        return path[:-1] if path and not is_absolute(path) else ""


def _language_of(path: str) -> PatternList | None:
    """Return the list of signs that can tell which folder the path is relative to, if any."""
    extension = path.rpartition(".")[2].lower()
    tail = path.replace("\\", "/").removeprefix("./")
    # Go's compiler prints a file from its package's folder only in the form `./main.go`.
    is_other_go_path = extension == "go" and ("/" in tail or not path.startswith("."))
    if is_other_go_path or is_absolute(tail) or ":" in tail:
        return None
    return next(
        (name for name, extensions in _LANGUAGES.items() if extension in extensions.split()), None
    )


def _unambiguous_folder(folders: tuple[str, ...], tail: str, language: PatternList) -> str:
    """Return the innermost open folder, or an empty text if `tail` may not be relative to it.

    That is in doubt if a parallel build has other folders open, or `tail` repeats a part of it.
    """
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
    """Return the root of the Cargo workspace that `tail` is relative to, or an empty text.

    Cargo announces each crate's folder, but prints paths from the root of their workspace.
    """
    if tail.startswith(_CRATE_FOLDERS):
        root = min(crates, key=len, default="")
        return root if all(crate.startswith(root) for crate in crates) else ""
    member = tail.partition("/src/")[0] + "/"
    members = (crate for crate in crates if crate.endswith(f"/{member}"))
    return next(members, "").removesuffix(member)
