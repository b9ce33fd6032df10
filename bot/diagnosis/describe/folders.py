"""The folder that a tool ran in, where the log announces it. Tools print paths from there."""

from bisect import bisect_left
from typing import NamedTuple

from bot.diagnosis.describe.paths import Workspace, is_absolute
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.read.lines import Line, Lines

# An announcement says nothing of where another language's tools ran later in the step.
_FAMILIES = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), "script"),
    **dict.fromkeys(("vue", "svelte", "astro", "css", "scss"), "script"),
    **dict.fromkeys(("c", "cc", "cpp", "cxx", "h", "hh", "hpp", "cu", "f", "f90"), "make"),
    "py": "pytest",
    "rs": "cargo",
    "go": "go",
}
_OPENINGS = ("> ", "RUN ", "rootdir: ", "make", "gmake", "Compiling ", "Checking ", "# ")
_CLOSINGS = (
    "npm error location ",
    "npm ERR!   at location: ",
    "Directory: ",
    "command ",
    "ERROR: ",
)
_ABSOLUTE = r"(?:[A-Za-z]:)?[/\\]"
_SCRIPT = Pattern(
    rf"> \S*@\S* \S+(?: ({_ABSOLUTE}.+))?$|RUN +v\d\S* ({_ABSOLUTE}.+)|(\w[\w@./-]*) [\w:-]+\$ "
)
_SCRIPT_FAILED = Pattern(
    rf"(?:npm .*location:?|Directory:) ({_ABSOLUTE}.+)|.*with error: command \(({_ABSOLUTE}[^)]+)\)"
)
_GO_PACKAGE = Pattern(r"# \[?(?:github|gitlab)\.com/[^/]+/[\w.-]+(?:/v\d+)?(?:/([\w./-]+))?|# ")
_MOVES = Pattern(r"\bcd |--cwd|--prefix|--dir|--filter|--root| -C ")
_PYTEST = Pattern(r"rootdir: ([^,]+)")
_MAKE = Pattern(r"g?make(?:\[\d+\])?: (Entering|Leaving) directory [`'‘](.+)['’]$")
_CRATE = Pattern(rf"(?:Compiling|Checking) \S+ v\S+ \(({_ABSOLUTE}.+)\)$")
_CRATE_FOLDERS = ("src/", "tests/", "benches/", "examples/", "build.rs")
_MAX_OPEN = 200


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
        family = _FAMILIES.get(path.rpartition(".")[2].lower())
        tail = path.replace("\\", "/").removeprefix("./")
        # Go's compiler prints a file from its package's folder only in the form `./main.go`.
        other_go = family == "go" and ("/" in tail or not path.startswith("."))
        if not family or other_go or is_absolute(tail) or ":" in tail:
            return path
        if (key := (id(stream), family)) not in self._announced:
            self._announced[key] = self._announcements(stream, family)
        announced = self._announced[key]
        folders = announced.folders[bisect_left(announced.numbers, line.number) - 1]
        folder = _cargo_root(folders, tail) if family == "cargo" else _only(folders, tail, family)
        return folder + tail if folder else path

    def _announcements(self, stream: Lines, family: str) -> _Announced:
        announced = _Announced([0], [()])
        scripts = family == "script"
        for line in stream:
            text, open_now = line.text, announced.folders[-1]
            if text.startswith(_OPENINGS) or (scripts and "$ " in text):
                folders = self._after(text, family, open_now)
            elif scripts and text.startswith(_CLOSINGS) and (found := _SCRIPT_FAILED.match(text)):
                # npm, yarn and turbo name the folder only once its script has failed.
                announced.folders[-1] = open_now or (self._inside(found[1] or found[2]),)
                folders = ()
            else:
                continue
            if folders is not None:
                announced.numbers.append(line.number)
                announced.folders.append(folders)
        return announced

    def _after(self, text: str, family: str, folders: tuple[str, ...]) -> tuple[str, ...] | None:
        """The folders that are open after a line, or None if it says nothing of them."""
        if family == "script" and _MOVES.search(text):
            return ("",)
        if family == "script" and (found := _SCRIPT.match(text)):
            folder = found[1] or found[2] or found[3]
            return (self._inside(folder),) if folder else ()
        if family == "pytest" and (found := _PYTEST.match(text)):
            return (self._inside(found[1]),)
        if family == "go" and (found := _GO_PACKAGE.match(text)):
            return (self._inside((found[1] or "").removesuffix("_test")),)
        if family == "cargo" and (found := _CRATE.match(text)):
            return (*folders[-_MAX_OPEN:], self._inside(found[1]))
        if family == "make" and (found := _MAKE.match(text)):
            folder = self._inside(found[2])
            others = tuple(one for one in folders[-_MAX_OPEN:] if one != folder)
            return (*others, folder) if found[1] == "Entering" else others
        return None

    def _inside(self, folder: str) -> str:
        """From the repository's root, with a closing slash. Empty for the root and the unknown."""
        path = self._workspace.relative(f"{folder}/-") if folder else None
        return path[:-1] if path and not is_absolute(path) else ""


def _only(folders: tuple[str, ...], tail: str, family: str) -> str:
    """The innermost folder, unless a parallel build has others open, or the path is not from it."""
    folder = max(folders, key=len, default="")
    in_doubt = (
        not all(map(folder.startswith, folders))
        or tail.partition("/")[0] in folder.split("/")
        # CMake's makefiles change folder again for each command.
        or (family == "make" and "build" in folder.lower())
        # pytest may have been started in a folder below its root.
        or (family == "pytest" and "/" not in tail)
    )
    return "" if in_doubt else folder


def _cargo_root(crates: tuple[str, ...], tail: str) -> str:
    """Cargo names each crate's folder, and prints paths from the root of their workspace."""
    if tail.startswith(_CRATE_FOLDERS):
        root = min(crates, key=len, default="")
        return root if all(crate.startswith(root) for crate in crates) else ""
    member = tail.partition("/src/")[0] + "/"
    return next((one.removesuffix(member) for one in crates if one.endswith(f"/{member}")), "")
