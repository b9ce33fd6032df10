"""Find the repository's file that a path in a log refers to. If in doubt, the answer is None."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache

import re2

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import MASK
from bot.diagnosis.signs import any_pattern, signs

MAX_MASKED_ENDINGS = 10

_MASKS = Pattern(r"\*{3,}")
_SCHEME_AND_DRIVE = Pattern(r"^(?:file:/*|//\?/)?/?[A-Za-z]:/|^file:/+")
# The checkout folder on a runner, such as `/home/runner/work/shop/shop/`.
_WORKSPACE = Pattern(
    r"^(?:.*?/(?:runner/work|_work|__w)/[^/]+/[^/]+|/a/[^/]+/[^/]+|/github/workspace)/"
)
# Where images commonly keep the project. In a monorepo that may be any one of its directories.
_MOUNT = Pattern(r"^/(?:(?:usr/src|opt|srv|home/[^/]+)/app|var/www/html|var/task|[^/]+)/")
_INSTALLED = Pattern(r"^(?:.*/)?(?:site|dist)-packages/")
_FOREIGN_FOLDER = r"vendor|\.cache|hostedtoolcache|_actions|_temp|Program Files[^/]*"
_SYSTEM = (
    r"^/(?:usr/(?:local/)?(?:lib|lib64|include|share|go|bin)|lib|lib64|etc|bin|rustc|nix"
    r"|Library|Applications|System|Windows|opt/homebrew)/"
)
_GENERATED = ("dist", "build", "out", "target", "obj", "generated")
_WORD = Pattern(r"[\w.-]+")


class Tree:
    """The file paths of one commit. Only a `complete` tree can show that a file is absent."""

    def __init__(self, paths: Iterable[str], *, complete: bool = True) -> None:
        self.paths, self.complete = sorted(set(paths)), complete
        self._by_name: dict[str, list[str]] = {}
        for path in self.paths:
            self._by_name.setdefault(path.rpartition("/")[2].lower(), []).append(path)

    def has(self, path: str) -> bool:
        return path in self.named(posixpath.basename(path))

    def lacks(self, path: str) -> bool:
        """Whether the file is known to be absent."""
        return self.complete and not self.has(path)

    def named(self, name: str) -> list[str]:
        """Return the files of this name, in any folder and any letter case."""
        return self._by_name.get(name.lower(), [])

    def below(self, folder: str) -> list[str]:
        """Return the files at any depth in a folder, whose name is empty or ends in a slash."""
        end = bisect_left(self.paths, f"{folder[:-1]}0") if folder else None  # `0` follows `/`.
        return self.paths[bisect_left(self.paths, folder) : end]

    def resolve(self, log_path: str, folder: str = "") -> str | None:
        """Return the file that a path from the log refers to, or None if none or several fit.

        `folder` is where the tool is known to have run, with a final slash.
        """
        written = log_path.encode(errors="replace").decode().strip().replace("\\", "/")
        path = posixpath.normpath(_SCHEME_AND_DRIVE.sub("/", written))
        if MASK in path:
            return self._resolve_masked(path)
        files = self.named(posixpath.basename(path))
        if folder and (inside := posixpath.normpath(posixpath.join(folder, path))) in files:
            return inside
        resolved = self._match_among(path, files)
        if resolved is None and folder:
            resolved = self._match_among(path, [file for file in files if file.startswith(folder)])
        if resolved is None and ("\\" in log_path or log_path[1:2] == ":"):
            # Windows tools may change the case of a path.
            lowered = [file.lower() for file in files]
            resolved = self._match_among(path.lower(), lowered)
            return (
                files[lowered.index(resolved)]
                if resolved and lowered.count(resolved) == 1
                else None
            )
        return resolved

    def may_belong_to_subproject(self, path: str, names: str) -> bool:
        """Whether a job or step is named after a subproject that has a file at this path too.

        The tool then probably ran in the subproject, and printed the path relative to it.
        """
        words = {f"-{key_of(word[0])}-" for word in _WORD.finditer(names)}
        for candidate in _ending_with(
            path, self._by_name.get(posixpath.basename(path).lower(), [])
        ):
            root = candidate.removesuffix(path)
            name = f"-{key_of(posixpath.basename(root.rstrip('/')))}-"
            if root and any(name in word for word in words) and self._is_project(root):
                return True
        return False

    def _resolve_masked(self, path: str) -> str | None:
        """Resolve a path with `***` in it.

        GitHub masks a secret's value wherever it occurs, such as a user's name within a path.
        """
        *folders, name = path.split("/")
        if name.startswith(MASK) and not folders:
            return None  # A file's ending is too little to go by.
        # The masked part may also lie above the repository, so each ending is tried.
        files = self.paths if MASK in name else self.named(name)
        for start in range(min(len(folders) + 1, MAX_MASKED_ENDINGS)):
            ending = "/".join([*folders[start:], name])
            if start and (start == len(folders) or not path.startswith(("/", MASK))):
                break
            source = "[^/]+".join(map(re2.escape, _MASKS.sub(MASK, ending).split(MASK)))
            if matches := list(filter(Pattern(f"(?:^|/){source}$").search, files)):
                return None if _foreign_path_pattern().search(path) else _only(matches)
        return None

    def _is_project(self, root: str) -> bool:
        names = map(str.lower, signs("project_file"))
        manifests = (file for name in names for file in self._by_name.get(name, ()))
        return any(f"{posixpath.dirname(file)}/" == root for file in manifests)

    def _match_among(self, path: str, files: list[str]) -> str | None:
        """Choose the one of `files` that `path` refers to, allowing for where the code was run."""
        workspace = _WORKSPACE.match(path)
        path = path[workspace.end() :] if workspace else path
        if path in files:
            return path
        if installed := _INSTALLED.match(path):
            return self._source_of(path[installed.end() :], files)
        if _foreign_path_pattern().search(path):
            return None
        if workspace:
            return _file_at_end_of(path, files)
        if path.startswith("/"):
            mount = _MOUNT.match(path)
            inside = path[mount.end() if mount else 1 :]
            # With `COPY api /app`, /app/main.py is api/main.py even if the root has a main.py.
            matches = _ending_with(path[1:], files) or _ending_with(inside, files)
            return _only(matches) if matches else _file_at_end_of(inside, files)
        while path.startswith("../"):
            path = path[3:]
        matches = _ending_with(path, files)
        return _only(matches) if matches else _file_at_end_of(path, files)

    def _source_of(self, module: str, files: list[str]) -> str | None:
        """Return the project's own source of an installed module, but never a vendored copy.

        An unrelated file that only has the same name does not count either.
        """
        sources = []
        for file in _ending_with(module, files):
            root = file.removesuffix(module)
            in_package = f"{root}__init__.py" in self._by_name.get("__init__.py", ())
            plausible = "/" in module or root in ("", "src/")
            if plausible and not (root and in_package) and not _foreign_path_pattern().search(root):
                sources.append(file)
        return _only(sources)


@cache
def _foreign_path_pattern() -> Pattern:
    """Return a pattern for paths outside the project: packages, caches and system folders."""
    folders = any_pattern((_FOREIGN_FOLDER, *signs("package_folder")))
    return Pattern(f"(?:^|/){folders}/|{_SYSTEM}")


def _ending_with(path: str, files: list[str]) -> list[str]:
    """Return the files whose paths end with `path`.

    The tool may have run in a subdirectory, or printed a package's path, as the JVM does.
    """
    return [file for file in files if file == path or file.endswith(f"/{path}")]


def _file_at_end_of(path: str, files: list[str]) -> str | None:
    """Return the longest of the files that `path` ends with, for a checkout in an unknown folder.

    A file's bare name is too little to go by, and a copy in a build's output does not count.
    """
    matches = (file for file in files if "/" in file and path.endswith(f"/{file}"))
    file = max(matches, key=len, default=None)
    generated = {*_GENERATED, *signs("output_folder")}
    if file is None or not generated.isdisjoint(path.removesuffix(file).split("/")):
        return None
    return file


def _only(files: list[str]) -> str | None:
    return files[0] if len(files) == 1 else None
