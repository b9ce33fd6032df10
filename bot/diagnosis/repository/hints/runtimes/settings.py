"""Find where a repository chooses a runtime's version, and which versions it supports."""

from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import code
from bot.diagnosis.repository.hints.lookups.folders import nearest_files
from bot.diagnosis.repository.messages.context import path_in_repository
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node


class Runtime(NamedTuple):
    """How to find the version of one runtime in errors, workflows and manifests."""

    title: str
    language: str
    """The runtime's language, as `language_of` names it."""
    version_pattern: str
    """A pattern that finds the version in an error's own text."""
    inputs: tuple[str, ...]
    """The inputs with which set-up actions choose the version."""
    version_files: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    supported_range_pattern: str = ""
    """A pattern that finds, in a manifest, the range of versions that the project supports."""


RUNTIMES = {
    "python": Runtime(
        "Python",
        "py",
        r"[/\\](?:Python[/\\]|c?python-?)(3\.\d+(?:\.\d+)?)[/\\-]",
        ("python-version",),
        (".python-version",),
        ("pyproject.toml", "setup.cfg", "setup.py"),
        r"""(?m)^\s*(?:requires-python|python_requires|python) *= *["']?([<>=^~][^"'\n]*)""",
    ),
    "node": Runtime(
        "Node.js",
        "js",
        r"(?:Node\.js v|[/\\]node[/\\]v?)(\d+\.\d+\.\d+)",
        ("node-version",),
        (".nvmrc", ".node-version"),
        ("package.json",),
        r'"engines": *\{[^}]*"node": *"([^"]+)"',
    ),
    "java": Runtime("Java", "java", r"_jdk[/\\](\d+\.[\d.]*\d)", ("java-version",)),
    "go": Runtime("Go", "go", r"[/\\]go[/\\](1\.[\d.]*\d)[/\\]", ("go-version",)),
    "ruby": Runtime("Ruby", "rb", r"/Ruby/(\d\.[\d.]*\d)/", ("ruby-version",), (".ruby-version",)),
    "php": Runtime(
        "PHP",
        "php",
        r"\bPHP (\d\.\d+\.\d+)",
        ("php-version",),
        manifests=("composer.json",),
        supported_range_pattern=r'"require": *\{[^}]*"php": *"([^"]+)"',
    ),
    "dotnet": Runtime(
        ".NET", "cs", r"[/\\]sdk[/\\](\d+\.\d+\.\d+)[/\\]", ("dotnet-version",), ("global.json",)
    ),
    "rust": Runtime(
        "Rust",
        "rs",
        r"version of Cargo \((1\.\d+\.\d+)",
        ("toolchain",),
        ("rust-toolchain.toml", "rust-toolchain"),
    ),
    "dart": Runtime("Dart", "dart", r"Dart SDK version is (\d[\d.]*\d)", ("sdk",)),
}
_OVERRULES_THE_WORKFLOW = ("rust", "dotnet")
"""The tools of these runtimes obey the version file, whichever version the job installed."""
_NUMBER = Pattern(r"\d{1,6}(?:\.\d{1,6}){0,3}")
_LOWER_BOUND = Pattern(r"(?:^|[^<=!\s\d.])[=\s]*(\d{1,6}(?:\.\d{1,6}){0,3})")
_REFERENCE = Pattern(r"\$\{\{\s*(matrix|env)\.([\w-]+)\s*\}\}$")


def numbers_of(version: str) -> tuple[int, ...]:
    match = _NUMBER.search(version)
    return tuple(map(int, match[0].split("."))) if match else ()


def is_older(version: str, than: str) -> bool:
    """Compare two versions by the parts that both have, so 3.9 is not older than 3.9.2."""
    numbers, other_numbers = numbers_of(version), numbers_of(than)
    return numbers[: len(other_numbers)] < other_numbers[: len(numbers)]


def is_same_version(version: str, other: str) -> bool:
    are_versions = bool(numbers_of(version) and numbers_of(other))
    return are_versions and not is_older(version, other) and not is_older(other, version)


def lower_bound_of(versions: str) -> str:
    """Return the oldest version in a range, or "" if the range has no lower bound."""
    return min((match[1] for match in _LOWER_BOUND.finditer(versions)), key=numbers_of, default="")


def file_above(subject: FailureInContext, names: tuple[str, ...]) -> str | None:
    """Return the nearest file with one of these names, searching upwards from the failure."""
    return next(
        iter(nearest_files(subject.snapshot.tree, path_in_repository(subject), *names)), None
    )


def supported_by_project(subject: FailureInContext, runtime: Runtime) -> tuple[str, str] | None:
    """Return the nearest manifest's path and its supported range, if that has a lower bound."""
    path = file_above(subject, runtime.manifests)
    if not path:
        return None
    match = Pattern(runtime.supported_range_pattern).search(subject.snapshot.text(path) or "")
    if not match or not lower_bound_of(match[1]):
        return None
    return path, match[1].strip()


def how_to_change(subject: FailureInContext, name: str, version: str, verb: str) -> str | None:
    """Return a phrase that says where to change the version, such as "raise `go-version` in …".

    Return None unless a setting is found that chose `version`, the version in use.
    """
    runtime, step = RUNTIMES[name], subject.step
    if name in _OVERRULES_THE_WORKFLOW and (file := _file_asking_for(subject, runtime, version)):
        return f"{verb} the version in {code(file)}"
    if step and name == "dart" and (flutter := _last_input(subject, ("flutter-version",))):
        return f"{verb} `flutter-version` in {code(f'{step.path}:{flutter[1].line}')}"
    set_up = next((text for text in subject.job.runtimes if text.startswith(f"{name} ")), version)
    if not is_same_version(set_up, version):
        return None  # The code ran in a container, or in an environment that a tool made.
    if step and (version_input := _last_input(subject, runtime.inputs)):
        key, value = version_input
        if reference := _REFERENCE.match(value.text):
            key = reference[2]
            if reference[1] == "matrix":
                matrix_values = step.job["strategy"]["matrix"][key]
                return _change_in_matrix(matrix_values, step.path, version, verb)
            value = step.job["env"][key] or step.root["env"][key]
        if is_same_version(value.text, version):
            return f"{verb} {code(key)} in {code(f'{step.path}:{value.line}')}"
    file_input = _last_input(subject, tuple(f"{key}-file" for key in runtime.inputs))
    if file_input and subject.snapshot.tree.has(path := file_input[1].text.removeprefix("./")):
        return f"{verb} the version in {code(path)}"
    file = _file_asking_for(subject, runtime, version)
    return f"{verb} the version in {code(file)}" if file else None


def _change_in_matrix(values: Node, path: str, version: str, verb: str) -> str | None:
    entry = next((value for value in values.items if is_same_version(value.text, version)), None)
    if entry is None:
        return None
    place = code(f"{path}:{entry.line}")
    if len(values.items) == 1:
        return f"{verb} the matrix's version in {place}"
    return f"drop {code(entry.text)} from the matrix in {place}"


def _last_input(subject: FailureInContext, keys: tuple[str, ...]) -> tuple[str, Node] | None:
    """Return the name and value of the last of these inputs in the steps up to the failed one."""
    step = subject.step
    if not step:
        return None
    steps = [node for node in step.job["steps"].items if node.line <= step.node.line]
    for node in reversed(steps):
        for key in keys:
            if value := node["with"][key]:
                return key, value
    return None


def _file_asking_for(subject: FailureInContext, runtime: Runtime, version: str) -> str | None:
    path = file_above(subject, runtime.version_files)
    return path if path and is_same_version(subject.snapshot.text(path) or "", version) else None
