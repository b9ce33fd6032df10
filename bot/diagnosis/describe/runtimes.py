"""Read the versions of the language runtimes that a job set up."""

from collections.abc import Iterator, Sequence

from bot.diagnosis.steps.step import RUN_PREFIX, Step

SEARCHED_BYTES = 64 << 10
MAX_TRIES = 20
MAX_VERSION_CHARS = 16

_SET_UPS = (
    ("setup-python@", "python", (b"CPython (",)),
    ("uv ", "python", (b"Using CPython ",)),
    ("setup-node@", "node", (b" node: v", b"/node/", b"\\node\\")),
    ("setup-java@", "java", (b"  Version: ", b"Resolved Java ")),
    ("setup-go@", "go", (b"go version go",)),
    ("setup-ruby@", "ruby", (b" ruby ", b"/Ruby/")),
    ("setup-php@", "php", (b"PHP ",)),
    ("setup-dotnet@", "dotnet", (b"SDK with version '", b"Installed version is ")),
    ("toolchain@", "rust", (b" rustc ",)),
    ("rustc ", "rust", (b" rustc ",)),
    ("rustup ", "rust", (b" rustc ",)),
    ("setup-dart@", "dart", (b"Dart SDK version: ",)),
)
"""Each row holds a part of a step's title, the runtime, and the texts that precede its version."""
_VARIABLES = {"pythonLocation": "python", "JAVA_HOME": "java", "FLUTTER_ROOT": "flutter"}
"""Each of these variables holds a folder in the runner's tool cache, with a version in its path."""
_PRINTED_WHILE_RUNNING = (("python", b" -- Python "), ("node", b"Z Node.js v"))
"""These precede the version in pytest's first line, and in the last line of a Node.js crash."""


def runtimes_in(steps: Sequence[Step]) -> tuple[str, ...]:
    """Return the runtimes in use at the first failed step, each in the form `python 3.9.23`."""
    versions: dict[str, str] = {}
    for step in steps:
        if step.title.startswith(RUN_PREFIX) and step.pieces:
            set_up = dict(_versions_set_up_by(step))
            if step.failed:
                versions = (
                    dict(_versions_in_environment(step))
                    | versions
                    | set_up
                    | dict(_versions_printed_by(step))
                )
                break
            versions |= set_up
    return tuple(f"{name} {version}" for name, version in versions.items())


def _versions_set_up_by(step: Step) -> Iterator[tuple[str, str]]:
    for title, name, markers in _SET_UPS:
        if title in step.title:
            data = step.pieces[0].data[:SEARCHED_BYTES].partition(b"##[endgroup]")[2]
            if version := next(
                filter(None, (_last_version_after(mark, data) for mark in markers)), ""
            ):
                yield name, version


def _versions_in_environment(step: Step) -> Iterator[tuple[str, str]]:
    for line in step.header:
        variable, _, folder = line.strip().partition(": ")
        if variable in _VARIABLES:
            parts = folder.replace("\\", "/").replace("-", "/").split("/")
            if version := next(filter(None, map(_version_at_start, parts)), ""):
                yield _VARIABLES[variable], version


def _versions_printed_by(step: Step) -> Iterator[tuple[str, str]]:
    ends = step.pieces[0].data[:SEARCHED_BYTES] + step.pieces[-1].data[-SEARCHED_BYTES:]
    for name, marker in _PRINTED_WHILE_RUNNING:
        if version := _last_version_after(marker, ends):
            yield name, version


def _last_version_after(marker: bytes, data: bytes) -> str:
    """Return the last version that follows `marker`.

    An action that installs several versions leaves the last one in use.
    """
    end = len(data)
    for _ in range(MAX_TRIES):
        if (end := data.rfind(marker, 0, end)) < 0:
            break
        start = end + len(marker)
        if version := _version_at_start(data[start : start + MAX_VERSION_CHARS].decode("latin-1")):
            return version
    return ""


def _version_at_start(text: str) -> str:
    text = text[:MAX_VERSION_CHARS]
    version = text.removesuffix(text.lstrip("0123456789.")).strip(".")
    return version if "." in version and ".." not in version else ""
