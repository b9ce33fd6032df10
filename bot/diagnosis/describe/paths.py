"""From a path as a log prints it to a place in the repository."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.diagnosis.model import Location
from bot.diagnosis.parse.blocks import Frame
from bot.diagnosis.parse.shapes.odd_paths import as_printed, with_plain_path
from bot.diagnosis.patterns import BytesPattern, Match, Pattern
from bot.diagnosis.read.retention import Piece
from bot.diagnosis.signs import any_word, sign_pattern, signs

_WINDOWS_CHECKOUT = Pattern(
    r"""(^|[\s'"(\[=,`])([A-Za-z]:\\(?:a|[\w-]+\\_work)\\[^_\\\s][^\\\s]*\\[^\\\s]+\\)([\w.@])"""
)
_CONTAINER = Pattern(
    r"^(?:(?:/root|/home/\w+)?/go/src/[^/]+/[^/]+/[^/]+|/usr/src/(?:app|myapp)|/opt/app|/var/www/html"
    r"|/home/\w+/app|/app|/src|/code|/build|/project|/repo|/source|/workspaces/[^/]+|/workspace"
    r"|/workdir|/work|/io|/_\d?)/"
)
_ELSEWHERE = (
    r"(?:^|/)(?:_?vendor|third[_-]?party|\.cache)/"
    r"|^(?:[A-Za-z]:)?/(?:(?:home|Users)/[^/]+|root)/(?:\.\w|AppData/|Library/|sdk/|runners/)"
    r"|^(?:/snap|/System)/|^[A-Za-z]:/(?:[^/]+/)*Lib/"
    r"|^(?:<|\[|/usr/(?:lib|include|local|share)"
    r"|/Applications/|/Library/|[A-Za-z]:/Program Files|https?:)"
)
"""Not the user's, whichever tool prints it. The tools' folders add their `dependency_path`."""
_MODULE = Pattern(r"^[\w-]+\.[a-z]+/[\w.-]+/([\w.-]+)/(?:v\d+/)?")
"""Go's `-trimpath` puts the module's name in the place of the workspace."""
_INSTALLED = Pattern(r"/(?:site|dist)-packages/(([^/]+)/.+)")
_ANNOUNCED = BytesPattern(rb"Working directory is '[^']+'")
_ROOTED = Pattern(r"""(?:^|[\s('"])(/[^\s()\[\]:]+):1$""")
_PATH_BYTES = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.@/\\")
_PRINTED_BARE = (".go", ".java", ".kt", ".scala", ".groovy", ".clj", ".swift", ".cs")
_BUILT = frozenset(("build", "_build", "target", "dist", "out", "obj"))
_AFTER_URL_COLON = ("//", *"0123456789")
MAX_LIBRARIES = 8
MAX_PATH = 400
LOOKED_AT = 200


class Workspace:
    """Knows where the repository was checked out, from convention and from the log itself."""

    def __init__(self, top: bytes, pieces: Sequence[Piece], frames: Iterable[Frame]) -> None:
        self._pieces = pieces
        announced = _ANNOUNCED.search(top)
        roots = [_slashes(announced[0].decode(errors="replace")[22:-1]) + "/"] if announced else []
        # A project's environment is usually made in its root.
        paths = {_slashes(frame.path) for frame in frames}
        homes = {found[1] for path in paths if (found := _environment().match(path))}
        self._announced = roots
        self._homes = sorted((home for home in homes if home.count("/") > 1), key=len)
        checkouts = [*roots, *(found[0] for path in paths if (found := _checkout().match(path)))]
        self._repositories = sorted({root.split("/")[-2] for root in checkouts} - {"", "workspace"})
        self._names = {name for one in self._repositories for name in _package_names(one)}
        # With `path:`, the checkout is a folder in the workspace, which tools may print too.
        inner = (_checkout().match(root) for root in roots)
        self._folder = next((roots[0][found.end() :] for found in inner if found), "")
        self._relative: dict[str, str | None] = {}
        self._completed: dict[str, str] = {}

    def is_users(self, frame: Frame) -> bool:
        return not frame.library and self.relative(frame.path) is not None

    def surely_holds(self, path: str) -> bool:
        """Whether a whole path is in the runner's checkout. `relative` also accepts likely ones."""
        root = _checkout().match(f"{path}/")
        # The runner repeats the repository's name: `/home/runner/work/shop/shop/`.
        names = root[0].split("/")[-3:-1] if root else []
        return len(set(names)) == 1 and ".." not in path.split("/")

    def relative(self, printed: str) -> str | None:
        """The path within the repository, or None where the file is not the user's."""
        if printed not in self._relative:
            self._relative[printed] = self._within(_slashes(printed))
        return self._relative[printed]

    def location(self, frame: Frame) -> Location:
        path = self.relative(frame.path) or frame.path
        # A bare `README.md` is likely the root's own, but Go and the JVM never print folders.
        partial = "/" in path or path.endswith(_PRINTED_BARE)
        if partial and not is_absolute(_slashes(frame.path)):
            if path not in self._completed:
                self._completed[path] = self._completed_from_log(path)
            path = self._completed[path]
        return Location(path, frame.line or None)

    def shorten(self, text: str) -> str:
        """The text without the workspace's own folders, which are the same on every line."""
        if ":\\" in text:
            text = _WINDOWS_CHECKOUT.sub(lambda found: _without_checkout(found, "\\"), text)
        if text.count("/") < 3:
            return text
        for root in self._announced:
            if root in text and root + "'" not in text and not text.endswith(root):
                text = text.replace(f"file://{root}", "").replace(root, "")
        return _checkout_in_text().sub(_without_checkout, text)

    def is_dependency(self, folder: str) -> bool:
        """Whether a folder is one in which a package manager keeps other people's code."""
        path = _slashes(f"{folder}/")
        return bool(sign_pattern("dependency_path").search(path[len(self._root_of(path)) :]))

    def _within(self, path: str) -> str | None:
        if not path or len(path) > MAX_PATH or not path.isprintable():
            return None
        if (installed := _INSTALLED.search(path)) and installed[2].lower() in self._names:
            return str(installed[1])
        root = self._root_of(path)
        path = _resolved(path[len(root) :])
        if not root and "/" in self._folder.rstrip("/"):
            path = path.removeprefix(self._folder)
        if _library().search(path) or path.startswith("/tmp/"):
            return None
        if is_absolute(path):
            return None if path.startswith(("/usr/", "/opt/", "/lib", "/bin/")) else path
        return path or None

    def _root_of(self, path: str) -> str:
        if found := sign_pattern("sandbox").match(path):
            return str(found[0])
        if not is_absolute(path):
            module = _MODULE.match(path)
            return module[0] if module and module[1] in self._repositories else ""
        roots = [root for root in self._announced if path.lower().startswith(root.lower())]
        if found := _checkout().match(path):
            roots.append(found[0])
        roots += (home for home in self._homes if path.startswith(home))
        if found := _CONTAINER.match(path):
            roots.append(found[0])
        # A copy of the checkout, as a container or a packager makes one, tends to keep its name.
        copies = (path.partition(f"/{name}/") for name in self._repositories)
        roots += (up + name for up, name, _ in copies if name and not _library().search(up + name))
        return roots[0] if roots else ""

    def _completed_from_log(self, tail: str) -> str:
        """A tool prints paths from its own folder. The log may give the whole path elsewhere."""
        longer = {self.relative(path) for path in self._paths_ending_in(tail)}
        whole = {path for path in longer if path and not is_absolute(path)}
        whole = {path for path in whole if f"/{path}".endswith(f"/{tail}") and _is_source(path)}
        longest = max(whole, key=len, default=tail)
        return longest if all(longest.endswith(path) for path in whole) else tail

    def _paths_ending_in(self, tail: str) -> Iterator[str]:
        left = LOOKED_AT if len(self._completed) < LOOKED_AT // 4 else 0
        for ending in (f"/{tail}".encode(), f"/{tail}".replace("/", "\\").encode()):
            for piece in self._pieces:
                data, at = piece.data, 0
                while left and (at := data.find(ending, at + 1)) > 0:
                    left -= 1
                    start, end = at, at + len(ending)
                    while start > max(at - MAX_PATH, 0) and data[start - 1] in _PATH_BYTES:
                        start -= 1
                    path = data[start:end].decode(errors="replace")
                    if data[start - 2 : start] == b"\x1b[":  # The end of a colour code.
                        path = path.partition("m")[2]
                    elif data[start - 1 : start] in (b" ", b"]", b")"):
                        path = _odd_path_before(data, end) or path
                    in_url = data[start - 1 : start] == b":" and path.startswith(_AFTER_URL_COLON)
                    in_diff = path.startswith(("a/", "b/"))
                    if not (data[end : end + 1].isalnum() or in_url or in_diff):
                        yield path


def libraries_in(frames: Sequence[Frame]) -> list[str]:
    """The installed packages whose folders the frames are in, each once."""
    found = (
        sign_pattern("package_path").search(_slashes(frame.path)) for frame in frames[:LOOKED_AT]
    )
    names = (next(filter(None, package.groups())) for package in found if package)
    return list(dict.fromkeys(names))[:MAX_LIBRARIES]


@cache
def _checkout() -> Pattern:
    return Pattern(f"^(?:{sign_pattern('checkout').source})")


@cache
def _checkout_in_text() -> Pattern:
    """With the character before it, and the first of the path that follows."""
    return Pattern(rf"""(^|[\s'"(\[=,:`])(?:file://)?({sign_pattern("checkout").source})([\w.@])""")


@cache
def _environment() -> Pattern:
    return Pattern(f"^(/.+/){any_word('environment_folder')}/")


@cache
def _library() -> Pattern:
    return Pattern(f"{_ELSEWHERE}|{sign_pattern('dependency_path').source}")


def _odd_path_before(data: bytes, end: int) -> str | None:
    """The path with spaces or brackets that ends at an offset, if it begins at a root."""
    text = data[max(end - MAX_PATH, 0) : end].decode(errors="replace").rpartition("\n")[2]
    found = _ROOTED.search(with_plain_path(f"{text}:1"))
    return as_printed(found[1]) if found else None


def _without_checkout(found: Match, slash: str = "/") -> str:
    """Actions checks out into `work/NAME/NAME`. Another folder there is something else."""
    *_, work, outer, inner, _ = f"{slash * 2}{found[2]}".split(slash)
    beside = work in ("work", "_work", "__w", "a") and outer != inner and not outer.isdigit()
    return str(found[0] if beside else found[1] + found[3])


def _slashes(path: str) -> str:
    for scheme in ("file:///", "file://", *signs("path_scheme")):
        if path.startswith(scheme):
            from urllib.parse import unquote  # It loads slowly, and few logs need it.

            path = unquote(path[len(scheme) - scheme.endswith("e:///") :])
            break
    path = path.replace("\\\\", "/").replace("\\", "/").removeprefix("//?/")
    return path[1:] if path[:1] == "/" and path[2:4] == ":/" else path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def _is_source(path: str) -> bool:
    """Not an import path that begins with a host, nor a copy that a build made."""
    folders = path.split("/")[:-1]
    return not any("." in name for name in folders[:1]) and _BUILT.isdisjoint(folders[:3])


def _resolved(path: str) -> str:
    """Without `.` and `..`. A leading `..` climbs out of a build folder, towards the root."""
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" * path.startswith("/") + "/".join(parts)


def _package_names(repository: str) -> set[str]:
    """What the Python package in a repository of this name is usually called."""
    name = repository.lower().replace("-", "_").replace(".", "_")
    bare = name.removeprefix("python_").removesuffix("_python").removesuffix("_py")
    return {name, bare, name.removeprefix("py")}
