"""Find the edit that changed the runtime or the operating system of a job."""

from collections.abc import Sequence

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.steps.judging import (
    replaced_value,
)
from bot.diagnosis.repository.changes.steps.statements import (
    Difference,
    Statement,
    words_in,
)
from bot.diagnosis.repository.changes.ties import Tie
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.subject import FailureInContext

_ABOUT_RUNTIME = {
    "node": r"engine|requires? Node|Node(?:\.js)? (?:version|v?\d)|ERR_OSSL|ERR_REQUIRE_ESM"
    r"|NODE_MODULE_VERSION|No such built-in module",
    "python": r"different Python|requires[- ]Python|Python (?:version|\d|[<>=])"
    r"|No module named '(?:distutils|imp|cgi|tomllib|zoneinfo|pkg_resources)'|pkgutil' has no",
    "java": r"class file (?:major )?version|(?:target|source) release|release version|JVM \d"
    r"|requires? (?:Java|JVM|JDK)|UnsupportedClassVersion|Source option|Java \d+",
    "go": r"requires go\b|invalid go version|is not in (?:GOROOT|std)|Go language version",
    "ruby": r"Ruby version|requires Ruby",
    "php": r"requires php|php version",
    "dotnet": r"NETSDK1045|compatible \.NET SDK|install or update \.NET",
    "flutter": r"(?:Dart|Flutter) SDK version|requires SDK version",
    "toolchain": r"requires rustc|rustc [\d.]+ is not supported|is unstable|edition20\d\d",
    "xcode": r"Xcode \d|future Xcode",
    "runs-on": r"GLIBC_|Unable to locate package|has no installation candidate|with architecture"
    r"|only supported on Linux|is not recognized as|ParserError",
}
_RUNTIMES = {name: Pattern(f"(?i){source}") for name, source in _ABOUT_RUNTIME.items()}
_RUNTIME_OF: dict[str | None, str] = {
    "py": "python",
    "js": "node",
    "java": "java",
    "go": "go",
    "rb": "ruby",
    "php": "php",
    "cs": "dotnet",
    "dart": "flutter",
    "rs": "toolchain",
}


def runtimes_named_in(message: str) -> list[str]:
    return [name for name, pattern in _RUNTIMES.items() if pattern.search(message)]


def runtimes_used_by(subject: FailureInContext) -> list[str]:
    """Return `runs-on`, for the operating system, and the runtime of the failing file."""
    language = language_of(subject.stack[0].path) if subject.stack else None
    return ["runs-on", *filter(None, [_RUNTIME_OF.get(language)])]


def tie_to_runtime(
    subject: FailureInContext,
    changes: Sequence[Difference],
    old: Sequence[Statement],
    runtimes: Sequence[str],
) -> Tie | None:
    """Tie the failure to a new version of one of the `runtimes`.

    `old` are the job's statements before the change.
    """
    old_values = {statement.text for statement in old}
    for difference in changes:
        statement = difference.statement
        if not difference.is_added:
            continue
        if not any(_sets_version_of(name, statement) for name in runtimes):
            continue
        if "${{ matrix." in statement.text:
            continue
        # Of a matrix's values, only the one that this job ran with counts.
        is_in_matrix = statement.key.startswith("strategy.matrix")
        is_this_jobs_value = statement.text.lower() in words_in(subject.job.name)
        if is_in_matrix and (not is_this_jobs_value or statement.text in old_values):
            continue
        name, before, after = replaced_value(changes, difference)
        edit, row = difference.edit, difference.row
        if is_in_matrix and not before:
            return Tie("workflow", "new-workflow", edit, row)
        return Tie("workflow", "job", edit, row, name or statement.name, before, after)
    return None


def _sets_version_of(runtime: str, statement: Statement) -> bool:
    name = statement.name.lower().replace("_", "-")
    if runtime == "runs-on" and name == "os":
        return True
    is_image = name in ("container", "image") and statement.text.startswith(runtime)
    return is_image or name in (runtime, f"{runtime}-version")
