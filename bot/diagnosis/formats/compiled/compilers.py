"""Which tool printed a `file:line` diagnostic, as far as its file and wording tell."""

from bot.diagnosis.model import Kind
from bot.diagnosis.patterns import Pattern, PatternSet

_C_FAMILY = frozenset(
    ("c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "inl", "ipp", "tcc", "cu", "cuh")
)
_COMPILERS = {
    "java": "javac",
    "kt": "kotlinc",
    "kts": "kotlinc",
    "scala": "scalac",
    "sbt": "sbt",
    "groovy": "groovyc",
    "go": "go",
    "rs": "rustc",
    "swift": "swiftc",
    "m": "clang",
    "mm": "clang",
    "cs": "dotnet",
    "fs": "dotnet",
    "vb": "dotnet",
    "zig": "zig",
    "hs": "ghc",
    "dart": "dart",
    "d": "dmd",
    "proto": "protoc",
    "ts": "tsc",
    "tsx": "tsc",
}
_WORDINGS: tuple[tuple[str, str | None, Kind], ...] = (
    (r"no required module provides|missing go\.sum entry|cannot find package", "go", "dependency"),
    (r"meson\.build:.*(?:Dependency|Program|library) .* not found", "meson", "dependency"),
    (r"Violation: .*\([a-z_]+\)$", "swiftlint", "lint"),
    (r"\.swift:.*: (?:error|warning): \(\w+\) ", "swiftformat", "lint"),
    (r"\.swift:.*: (?:error|warning): \[[A-Z]\w+\] ", "swift-format", "lint"),
    (r"\[-Wclang-format-violations\]$", "clang-format", "lint"),
    (r"\[clang-diagnostic-error\]$", "clang-tidy", "compile"),
    (r"\.(?:[ch]\w*|mm?):.*: (?:error|warning): .* \[[a-z]\w+-[\w.,-]+\]$", "clang-tidy", "lint"),
    (r"  \[[a-z_]+/[\w+]+\] \[[1-5]\]$", "cpplint", "lint"),
    (r"\.[ch]\w*:.*: (?:error|warning|style): .* \[[a-z]+[A-Za-z]+\]$", "cppcheck", "lint"),
    (r"\.go:.*\(typecheck\)$", "golangci-lint", "compile"),
    (r"\.go:.*\((?:SA|ST|S|U|QF)\d{4}\)$", "staticcheck", "lint"),
    (r"\.go:.* \([a-z][a-z0-9_]+\)$", "golangci-lint", "lint"),
    (r": (?:Error|Warning): .*\[[A-Z]\w+(?: from [\w.:-]+)?\]$", "android-lint", "lint"),
    (r"\.xml:.*: (?:AAPT: )?error: ", "aapt", "compile"),
    (r"\.(?:java|xml|properties):\[[\d,]+\] \(\w+\) \w+: ", "checkstyle", "lint"),
    (r"\.java:[\d:]+ .* \[[A-Z]\w+\]$", "checkstyle", "lint"),
    (r"\.kts?:[\d:]+ .* \[[A-Z]\w+\]$", "detekt", "lint"),
    (r"\.kts?:[\d:]+ .*\((?:[a-z-]+:[a-z-]+|[a-z]+(?:-[a-z]+)+)\)$", "ktlint", "lint"),
    (r"\.kts?:[\d:]+ .*\(cannot be auto-corrected\)", "ktlint", "lint"),
    (r": error (?:WHITESPACE|ENDOFLINE|FINALNEWLINE|CHARSET|IMPORTS):", "dotnet-format", "lint"),
    (r": (?:error|warning) (?:CA|SA|IDE|RCS|S|MA)\d+:", "dotnet", "lint"),
    (r": (?:error|warning) (?:NU\d+|NETSDK1004) ?:", "nuget", "dependency"),
    (r": (?:error|warning) (?:MSB|NETSDK)\d+ ?:", "msbuild", "config"),
    (r"(?:error|warning) (?:LNK|[CD])\d{4} ?:", "msvc", "compile"),
    (r"meson\.build:", "meson", "config"),
    (r"^(?:\S*/)?(?:configure\.(?:ac|in)|Makefile\.am):", "autotools", "config"),
    (r"\[-Werror,-W", "clang", "compile"),
    (r"\[-Werror=|\[-fpermissive\]|\.[ch]\w*:.*‘", "gcc", "compile"),
)
_WORDED = PatternSet([pattern for pattern, _, _ in _WORDINGS])
_CLANG_COUNT = Pattern(r"\d+ (?:warnings? and \d+ )?errors? generated")
_LINTED_GO = Pattern(r"exported .* should have comment|should not use|don't use|is deprecated")


def extension(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def compiler_of(path: str, text: str, *, graded: bool, after: str = "") -> tuple[str | None, Kind]:
    """The tool and the kind of failure.

    `graded` says that the line has a severity, and `after` is the text that follows its block.
    """
    if worded := _WORDED.matching(text):
        return _WORDINGS[worded[0]][1:]
    suffix = extension(path)
    if suffix in _C_FAMILY and graded:
        return ("clang" if _CLANG_COUNT.match(after) else None), "compile"
    if suffix == "go":
        return "go", "lint" if _LINTED_GO.search(text) else "compile"
    if graded and suffix in _COMPILERS:
        return _COMPILERS[suffix], "compile"
    return None, "compile" if graded else "lint"
