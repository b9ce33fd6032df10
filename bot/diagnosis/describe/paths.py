"""Convert the paths that a log prints to places in the repository."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.diagnosis.model import Location
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.odd_paths import with_odd_paths_restored, with_plain_path
from bot.diagnosis.patterns import BytesPattern, Match, Pattern
from bot.diagnosis.read.retention import LogPiece
from bot.diagnosis.signs import any_word, sign_pattern, signs

_WINDOWS_CHECKOUT = Pattern(
    r"""(^|[\s'"(\[=,`])([A-Za-z]:\\(?:a|[\w-]+\\_work)\\[^_\\\s][^\\\s]*\\[^\\\s]+\\)([\w.@])"""
)
r"""Matches a Windows checkout such as `D:\a\shop\shop\`, with the character on each side."""
_CONTAINER_ROOT = Pattern(
    r"^(?:(?:/root|/home/\w+)?/go/src/[^/]+/[^/]+/[^/]+|/usr/src/(?:app|myapp)|/opt/app|/var/www/html"
    r"|/home/\w+/app|/app|/src|/code|/build|/project|/repo|/source|/workspaces/[^/]+|/workspace"
    r"|/workdir|/work|/io|/_\d?)/"
)
_NOT_USER_CODE = (
    r"(?:^|/)(?:_?vendor|third[_-]?party|\.cache)/"
    r"|^(?:[A-Za-z]:)?/(?:(?:home|Users)/[^/]+|root)/(?:\.\w|AppData/|Library/|sdk/|runners/)"
    r"|^(?:/snap|/System)/|^[A-Za-z]:/(?:[^/]+/)*Lib/"
    r"|^(?:<|\[|/usr/(?:lib|include|local|share)"
    r"|/Applications/|/Library/|[A-Za-z]:/Program Files|https?:)"
)
"""Matches paths that are never the user's. The tools' folders add their `dependency_path`."""
_GO_MODULE = Pattern(r"^[\w-]+\.[a-z]+/[\w.-]+/([\w.-]+)/(?:v\d+/)?")
"""Matches a module path, which Go's `-trimpath` prints in place of the workspace folder."""
_INSTALLED_PACKAGE = Pattern(r"/(?:site|dist)-packages/(([^/]+)/.+)")
_WORKING_DIRECTORY = BytesPattern(rb"Working directory is '[^']+'")
_ABSOLUTE_PATH_AT_END = Pattern(r"""(?:^|[\s('"])(/[^\s()\[\]:]+):1$""")
_PATH_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.@/\\")
_PRINTED_WITHOUT_FOLDER = (".go", ".java", ".kt", ".scala", ".groovy", ".clj", ".swift", ".cs")
_BUILD_FOLDERS = frozenset(("build", "_build", "target", "dist", "out", "obj"))
_AFTER_URL_COLON = ("//", *"0123456789")
MAX_LIBRARIES = 8
MAX_PATH_CHARS = 400
MAX_EXAMINED = 200


class Workspace:
    """Knows where the repository was checked out, from convention and from the log itself."""

    def __init__(
        self, log_start: bytes, pieces: Sequence[LogPiece], frames: Iterable[Frame]
    ) -> None:
        """`log_start` is searched for the checkout's folder, and `pieces` for complete paths."""
        self._pieces = pieces
        roots: list[str] = []
        if announcement := _WORKING_DIRECTORY.search(log_start):
            folder = announcement[0].decode(errors="replace")[len("Working directory is '") : -1]
            roots.append(_with_forward_slashes(folder) + "/")
        self._announced_roots = roots
        paths = {_with_forward_slashes(frame.path) for frame in frames}
        # A project's environment, such as `.venv`, is usually created in the project's root.
        parents = {match[1] for path in paths if (match := _environment_pattern().match(path))}
        self._environment_roots = sorted((root for root in parents if root.count("/") > 1), key=len)
        checkout_matches = (_checkout_pattern().match(path) for path in paths)
        checkouts = [*roots, *(match[0] for match in checkout_matches if match)]
        self._repositories = sorted({root.split("/")[-2] for root in checkouts} - {"", "workspace"})
        self._own_packages = {
            name for repository in self._repositories for name in _package_names(repository)
        }
        # With its `path:` input, actions/checkout uses a subfolder of the workspace, which tools
        # may print as part of their paths.
        self._checkout_subfolder = ""
        if roots and (workspace := _checkout_pattern().match(roots[0])):
            self._checkout_subfolder = roots[0][workspace.end() :]
        self._relative_paths: dict[str, str | None] = {}
        self._completed_paths: dict[str, str] = {}

    def is_user_code(self, frame: Frame) -> bool:
        return not frame.library and self.relative(frame.path) is not None

    def is_in_checkout(self, path: str) -> bool:
        """Return whether an absolute path is certainly in the runner's checkout.

        This is stricter than `relative`, which also accepts folders that are only likely roots.
        """
        root = _checkout_pattern().match(f"{path}/")
        # The runner repeats the repository's name: `/home/runner/work/shop/shop/`.
        names = root[0].split("/")[-3:-1] if root else []
        return len(set(names)) == 1 and ".." not in path.split("/")

    def relative(self, printed: str) -> str | None:
        """Return the path within the repository, or None if the file is not the user's."""
        if printed not in self._relative_paths:
            self._relative_paths[printed] = self._find_relative(_with_forward_slashes(printed))
        return self._relative_paths[printed]

    def location(self, frame: Frame) -> Location:
        """Return a frame's location. A partial path is completed from the rest of the log."""
        path = self.relative(frame.path) or frame.path
        # A bare `README.md` is probably in the root, but Go and the JVM never print folders.
        may_be_partial = "/" in path or path.endswith(_PRINTED_WITHOUT_FOLDER)
        if may_be_partial and not is_absolute(_with_forward_slashes(frame.path)):
            if path not in self._completed_paths:
                self._completed_paths[path] = self._completed_from_log(path)
            path = self._completed_paths[path]
        return Location(path, frame.line or None)

    def shorten(self, text: str) -> str:
        """Return the text without the workspace's folders, which are the same on every line."""
        if ":\\" in text:
            text = _WINDOWS_CHECKOUT.sub(lambda match: _without_checkout(match, "\\"), text)
        if text.count("/") < 3:
            return text
        for root in self._announced_roots:
            if root in text and root + "'" not in text and not text.endswith(root):
                text = text.replace(f"file://{root}", "").replace(root, "")
        return _checkout_in_text_pattern().sub(_without_checkout, text)

    def is_dependency(self, folder: str) -> bool:
        """Return whether a package manager keeps other people's code in this folder."""
        path = _with_forward_slashes(f"{folder}/")
        return bool(sign_pattern("dependency_path").search(path[len(self._root_of(path)) :]))

    def _find_relative(self, path: str) -> str | None:
        if not path or len(path) > MAX_PATH_CHARS or not path.isprintable():
            return None
        installed = _INSTALLED_PACKAGE.search(path)
        if installed and installed[2].lower() in self._own_packages:
            return str(installed[1])
        root = self._root_of(path)
        path = _without_dot_segments(path[len(root) :])
        if not root and "/" in self._checkout_subfolder.rstrip("/"):
            path = path.removeprefix(self._checkout_subfolder)
        if _library_pattern().search(path) or path.startswith("/tmp/"):
            return None
        if is_absolute(path):
            return None if path.startswith(("/usr/", "/opt/", "/lib", "/bin/")) else path
        return path or None

    def _root_of(self, path: str) -> str:
        """Return the prefix of the path that stands for the repository's root, or an empty text."""
        if match := sign_pattern("sandbox").match(path):
            return str(match[0])
        if not is_absolute(path):
            module = _GO_MODULE.match(path)
            return module[0] if module and module[1] in self._repositories else ""
        roots = [root for root in self._announced_roots if path.lower().startswith(root.lower())]
        if match := _checkout_pattern().match(path):
            roots.append(match[0])
        roots += (root for root in self._environment_roots if path.startswith(root))
        if match := _CONTAINER_ROOT.match(path):
            roots.append(match[0])
        # A container or a packager that copies the checkout usually keeps the folder's name.
        for repository in self._repositories:
            parent, folder, _ = path.partition(f"/{repository}/")
            if folder and not _library_pattern().search(parent + folder):
                roots.append(parent + folder)
        return roots[0] if roots else ""

    def _completed_from_log(self, tail: str) -> str:
        """Return the complete path that ends in `tail`, if the log gives exactly one elsewhere.

        A tool prints paths relative to its working folder, so they may lack their first folders.
        """
        in_log = {self.relative(path) for path in self._paths_ending_in(tail)}
        inside = {path for path in in_log if path and not is_absolute(path)}
        sources = {path for path in inside if f"/{path}".endswith(f"/{tail}") and _is_source(path)}
        longest = max(sources, key=len, default=tail)
        return longest if all(longest.endswith(path) for path in sources) else tail

    def _paths_ending_in(self, tail: str) -> Iterator[str]:
        """Yield the paths in the log that end in `tail`.

        To bound the cost, the log is searched only for the first partial paths of a step.
        """
        remaining = MAX_EXAMINED if len(self._completed_paths) < MAX_EXAMINED // 4 else 0
        for ending in (f"/{tail}".encode(), f"/{tail}".replace("/", "\\").encode()):
            for piece in self._pieces:
                data, offset = piece.data, 0
                while remaining and (offset := data.find(ending, offset + 1)) > 0:
                    remaining -= 1
                    start, end = offset, offset + len(ending)
                    earliest = max(offset - MAX_PATH_CHARS, 0)
                    while start > earliest and data[start - 1] in _PATH_BYTES:
                        start -= 1
                    path = data[start:end].decode(errors="replace")
                    if data[start - 2 : start] == b"\x1b[":
                        # The path begins with the rest of a colour code, such as `31m`.
                        path = path.partition("m")[2]
                    elif data[start - 1 : start] in (b" ", b"]", b")"):
                        path = _odd_path_before(data, end) or path
                    in_url = data[start - 1 : start] == b":" and path.startswith(_AFTER_URL_COLON)
                    in_diff = path.startswith(("a/", "b/"))
                    if not (data[end : end + 1].isalnum() or in_url or in_diff):
                        yield path


def libraries_in(frames: Sequence[Frame]) -> list[str]:
    """Return the names of the installed packages that the frames are in, without duplicates."""
    matches = (
        sign_pattern("package_path").search(_with_forward_slashes(frame.path))
        for frame in frames[:MAX_EXAMINED]
    )
    names = (next(filter(None, match.groups())) for match in matches if match)
    return list(dict.fromkeys(names))[:MAX_LIBRARIES]


@cache
def _checkout_pattern() -> Pattern:
    return Pattern(f"^(?:{sign_pattern('checkout').source})")


@cache
def _checkout_in_text_pattern() -> Pattern:
    """Return a pattern for the checkout's folder in a text, with the character on each side."""
    return Pattern(rf"""(^|[\s'"(\[=,:`])(?:file://)?({sign_pattern("checkout").source})([\w.@])""")


@cache
def _environment_pattern() -> Pattern:
    return Pattern(f"^(/.+/){any_word('environment_folder')}/")


@cache
def _library_pattern() -> Pattern:
    return Pattern(f"{_NOT_USER_CODE}|{sign_pattern('dependency_path').source}")


def _odd_path_before(data: bytes, end: int) -> str | None:
    """Return the absolute path with spaces or brackets that ends at offset `end`, if any."""
    text = data[max(end - MAX_PATH_CHARS, 0) : end].decode(errors="replace").rpartition("\n")[2]
    match = _ABSOLUTE_PATH_AT_END.search(with_plain_path(f"{text}:1"))
    return with_odd_paths_restored(match[1]) if match else None


def _without_checkout(match: Match, slash: str = "/") -> str:
    """Return the matched text without the checkout's folder.

    Actions checks out into `work/NAME/NAME`. Any other folder under `work/NAME` is not the
    checkout, so it is kept.
    """
    *_, work, outer, inner, _ = f"{slash * 2}{match[2]}".split(slash)
    if work in ("work", "_work", "__w", "a") and outer != inner and not outer.isdigit():
        return str(match[0])
    return str(match[1] + match[3])


def _with_forward_slashes(path: str) -> str:
    """Return the path with `/` as its separator, and without a scheme such as `file://`."""
    for scheme in ("file:///", "file://", *signs("path_scheme")):
        if path.startswith(scheme):
            from urllib.parse import unquote  # It loads slowly, and few logs need it.

            start = len(scheme)
            if scheme.endswith("e:///"):
                start -= 1  # The third slash of `file:///` belongs to the path.
            path = unquote(path[start:])
            break
    path = path.replace("\\\\", "/").replace("\\", "/").removeprefix("//?/")
    return path[1:] if path[:1] == "/" and path[2:4] == ":/" else path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def _is_source(path: str) -> bool:
    """Return false for an import path that begins with a host, and for a copy made by a build."""
    folders = path.split("/")[:-1]
    return not any("." in name for name in folders[:1]) and _BUILD_FOLDERS.isdisjoint(folders[:3])


def _without_dot_segments(path: str) -> str:
    """Return the path with `.` and `..` resolved.

    A leading `..` is dropped, because it usually leads from a build folder to the root.
    """
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    joined = "/".join(parts)
    return f"/{joined}" if path.startswith("/") else joined


def _package_names(repository: str) -> set[str]:
    """Return the usual names of the Python package in a repository with this name."""
    name = repository.lower().replace("-", "_").replace(".", "_")
    bare = name.removeprefix("python_").removesuffix("_python").removesuffix("_py")
    return {name, bare, name.removeprefix("py")}
