"""Helpers for folders, which the list of files only implies.

A folder is written with a final `/`, and the repository's root as "".
"""

from collections.abc import Iterable
from posixpath import basename, join, normpath

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.tree import Tree
from bot.diagnosis.signs import sign_pattern

MAX_PATH_CHARS = 300

_NOT_LITERAL = Pattern(r"[$*?{}<>|%…:\n]|^~")
_THIRD_PARTY_FOLDER = Pattern(
    r"(?:^|/)(?:node_modules|vendor|third[_-]?party|_*fixtures?_*|testdata|\.?venv|site-packages)/"
)


def joined_path(folder: str, path: str) -> str | None:
    """Return `path`, which is relative to `folder`, as a path from the repository's root.

    The root itself is "". Return None for a path outside the repository, or one that is not literal
    because it has a variable or a wildcard.
    """
    path = path.replace("\\", "/")
    if workspace := sign_pattern("checkout").match(f"{path}/"):
        folder, path = "", path[workspace.end() :]
    full_path = normpath(join(folder, path))
    if full_path.startswith(("/", "../")) or full_path == ".." or len(full_path) > MAX_PATH_CHARS:
        return None
    if _NOT_LITERAL.search(full_path):
        return None
    return "" if full_path == "." else full_path


def joined_folder(folder: str, path: str) -> str | None:
    full_path = joined_path(folder, path)
    return f"{full_path}/" if full_path else full_path


def parent_of(path: str) -> str:
    return path[: path.rstrip("/").rfind("/") + 1]


def folders_above(path: str) -> list[str]:
    """Return the folders that contain `path`, nearest first. A folder counts as its own nearest."""
    return [path[: i + 1] for i in range(len(path) - 1, -1, -1) if path[i] == "/"] + [""]


def exists(tree: Tree, path: str) -> bool:
    return not path or tree.has(path) or bool(tree.below(f"{path}/"))


def children(tree: Tree, folder: str) -> list[str]:
    return list(dict.fromkeys(path[len(folder) :].partition("/")[0] for path in tree.below(folder)))


def in_other_case(tree: Tree, path: str) -> str | None:
    """Return the file or folder whose path differs from `path` only in letter case, or None."""
    start = f"{path.lower()}/"
    candidates = (file[: len(path)] for file in tree.paths if f"{file.lower()}/".startswith(start))
    return next((other for other in candidates if other != path), None)


def files_named(tree: Tree, names: Iterable[str]) -> list[str]:
    """Return the project's own files with exactly these names, the least deeply nested first."""
    files = (file for name in names for file in tree.named(name) if basename(file) == name)
    return sorted(filter(is_project_path, files), key=lambda file: (file.count("/"), file))


def folders_named(tree: Tree, name: str) -> list[str]:
    """Return the project's own folders with this name, without their final slashes."""
    positions = ((file, f"/{file}".find(f"/{name}/")) for file in tree.paths)
    return sorted(
        {
            file[: start + len(name)]
            for file, start in positions
            if start >= 0 and is_project_path(file)
        }
    )


def nearest_files(tree: Tree, path: str, *names: str) -> list[str]:
    """Return the files with these names in the folders above `path`, nearest first."""
    files = (folder + name for folder in folders_above(path) for name in names)
    return list(filter(tree.has, files))


def is_project_path(path: str) -> bool:
    """Return whether the path is outside vendored code, installed packages and test fixtures."""
    return not _THIRD_PARTY_FOLDER.search(path)
