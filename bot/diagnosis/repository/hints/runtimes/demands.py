"""Read the runtime version that a package, a tool or a compiler says it requires."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import code

_FIRST_CLASS_FILE_VERSION = 44
"""A class file's version is its Java version plus this number."""
_HAS = r"v?(?P<has>\d+(?:\.\d+)*)"
_LEAST = r"v?(?P<needs>\d+(?:\.\d+)*)"
_WHO = r"(?P<who>[@A-Za-z_][\w@./+-]*)"
_PROJECT, _DEPENDENCY = "The project", "A dependency"

# Each entry has the runtime, the name of what requires the version, and the message's pattern.
# Where that name is empty, the pattern's `who` group gives it.
_REQUIREMENT_MESSAGES = [
    (runtime, requirer, Pattern(source))
    for runtime, requirer, source in (
        (
            "python",
            "",
            rf"Package '{_WHO}' requires a different Python: {_HAS} not in '(?P<needs>[^']+)'",
        ),
        (
            "python",
            _PROJECT,
            rf"Python {_HAS}, which is incompatible with the project's Python requirement:"
            r" `(?P<needs>[^`]+)`",
        ),
        (
            "python",
            "",
            rf"current Python version \({_HAS}\) does not satisfy\s+Python(?P<needs>\S+)"
            rf"\s+and\s+{_WHO}\S*\s+depends",
        ),
        (
            "python",
            _PROJECT,
            rf"Python version \({_HAS}\) is not allowed by the project \((?P<needs>[^)]+)\)",
        ),
        (
            "python",
            _PROJECT,
            rf"Python version {_HAS} is not supported by the project \((?P<needs>[^)]+)\)"
            r"(?s:.*)unable to find a compatible",
        ),
        (
            "node",
            "",
            rf'{_WHO}: The engine "node" is incompatible with this module\. Expected version'
            rf' "(?P<needs>[^"]+)"\. Got "{_HAS}',
        ),
        (
            "node",
            "",
            rf'version of node/npm: {_WHO}(?s:.*)Required: \{{[^}}]*"node":"(?P<needs>[^"]+)"',
        ),
        (
            "node",
            "",
            rf'Your Node version is incompatible with "{_WHO}[^"]*"\.\s+Expected version:'
            rf" (?P<needs>.+)\s+Got: {_HAS}",
        ),
        (
            "node",
            "",
            rf"You are using Node\.js {_HAS}\. (?:For )?{_WHO},? (?:requires )?Node\.js version"
            r' "?(?P<needs>[^"]+?)"?(?: is required|\. )',
        ),
        ("node", "", rf"{_WHO} requires (?:at least|a minimum) Node\.js (?:version of )?{_LEAST}"),
        (
            "java",
            "",
            rf"{_WHO} has been compiled by a more recent version of the Java Runtime \(class file"
            r" version (?P<needs>\d+)\.\d+\).* up to (?P<has>\d+)",
        ),
        (
            "java",
            _DEPENDENCY,
            r"class file has wrong version (?P<needs>\d+)\.0, should be (?P<has>\d+)",
        ),
        ("java", "The build", r"invalid (?:target|source) release: (?P<needs>\d+)\b"),
        ("java", "The build", r"release version (?P<needs>\d+) not supported"),
        (
            "java",
            "The Android Gradle plugin",
            rf"Android Gradle plugin requires Java {_LEAST} to run\. You are currently using Java"
            rf" {_HAS}",
        ),
        ("java", "Gradle", rf"Gradle requires JVM {_LEAST} or later to run\. .* use JVM {_HAS}"),
        (
            "java",
            _DEPENDENCY,
            rf"at least JVM runtime version {_LEAST}\. This build uses a Java {_HAS}",
        ),
        ("go", "", rf"{_WHO} requires go >= {_LEAST} \(running go {_HAS}"),
        (
            "rust",
            "",
            rf"package `{_WHO} [^`]+` cannot be built because it requires rustc {_LEAST} or newer,"
            rf" while the currently active rustc version is {_HAS}",
        ),
        (
            "rust",
            "",
            rf"rustc {_HAS} is not supported by the following packages?:\s+{_WHO} requires rustc"
            rf" {_LEAST}",
        ),
        (
            "ruby",
            "",
            rf"{_WHO} requires [Rr]uby version (?P<needs>[^\n]+?)[,.]\s+(?:which is incompatible"
            rf"\s+with\s+the\s+current\s+version,|The current ruby version is)\s+(?:ruby )?{_HAS}",
        ),
        (
            "ruby",
            "",
            rf"Ruby version is {_HAS}, but your {_WHO} specified (?P<needs>[~>= ]*[\d.]+)",
        ),
        (
            "php",
            "",
            r"- (?:Root )?(?P<who>[\w./-]+)(?:\[.*?\]| \S+)? requires? php (?P<needs>[^\n]+?)"
            rf" (?:->|but) your php version \({_HAS}\)",
        ),
        ("php", _DEPENDENCY, rf'require a PHP version "(?P<needs>[^"]+)"\. You are running {_HAS}'),
        ("dotnet", _PROJECT, rf"current \.NET SDK does not support targeting \.NET {_LEAST}"),
        (
            "dart",
            "",
            rf"{_WHO}(?: [<>=^\d]\S*| any| from \w+)*(?: which)? requires SDK version"
            r" (?P<needs>[<>=^]*\d[\w.-]*\w(?: <\d[\w.-]*\w)?)",
        ),
    )
]
_PINNED = Pattern(r"satisfies the requirement (?P<who>[\w.-]+(?:\[\S*\])?==(?P<version>[\w.]+))")
_IGNORED = Pattern(r"(?P<version>\d[\w.]*) Requires-Python (?P<needs>[^;\n…]*[\d*])(?:;|\n|$)")


class RuntimeRequirement(NamedTuple):
    """A requirement on the runtime's version, as an error message states it."""

    runtime: str
    required_by: str
    """What has the requirement, as Markdown that can begin a sentence."""
    required_version: str
    """The required version, or a range as the tool wrote it."""
    found_version: str = ""
    """The version that the tool says it found."""


def runtime_requirements_in(text: str) -> Iterator[RuntimeRequirement]:
    for runtime, requirer, pattern in _REQUIREMENT_MESSAGES:
        if match := pattern.search(text):
            groups = match.groupdict()
            required, actual = groups["needs"], groups.get("has") or ""
            if "class file" in match[0]:
                if not len(required) == len(actual) == 2:
                    continue
                required = str(int(required) - _FIRST_CLASS_FILE_VERSION)
                actual = str(int(actual) - _FIRST_CLASS_FILE_VERSION)
            yield RuntimeRequirement(runtime, requirer or code(groups["who"]), required, actual)
    # pip lists, on a separate line, the releases that it ignored because of `Requires-Python`.
    if pinned := _PINNED.search(text):
        for ignored in _IGNORED.finditer(text):
            if ignored["version"] == pinned["version"]:
                yield RuntimeRequirement("python", code(pinned["who"]), ignored["needs"])
