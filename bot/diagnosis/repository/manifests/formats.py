"""List the files that give the versions of packages, each with the reader for its format."""

from functools import cache
from typing import NamedTuple

from bot.diagnosis.patterns import PatternSet
from bot.diagnosis.repository.diff import DiffRow
from bot.diagnosis.repository.manifests.entries import (
    MAX_LINE_CHARS,
    EntryReader,
    PackageEntry,
    below_its_name,
    combined,
    indented_requirements,
    on_one_line,
    pom,
    quoted_requirements,
    requirements,
    toml_keys,
    toml_lock,
)

MAX_LINES = 5_000
JAVA_BUILDS = ("pom.xml", "build.gradle.kts", "build.gradle")


class ManifestFormat(NamedTuple):
    ending: str
    """A pattern for the last parts of the file's path."""
    ecosystem: str
    """A language as `language_of` names it, or `action`, `docker` or `pre-commit`."""
    read: EntryReader
    is_lock: bool = False


_QUOTE = "[\"']"
_QUOTED = rf"{_QUOTE}(?P<version>\d[^\"']*){_QUOTE}"
_RANGE = r"(?:[=<>!~^]+ *)?v?\d|\*|latest|next|dev-|(?:workspace|npm|catalog|github):|git\+"
_JS_NAME = r"(?:@[\w.-]+/)?[\w.-]+"

_JSON = on_one_line(
    r'\s*"version" *: *"(?P<version>[^"]+)"',
    r'\s*"packageManager" *: *"(?P<name>\w+)@(?P<version>[^"+]+)',
    rf'\s*"(?P<name>@?[\w./-]+)" *: *"(?P<version>(?:{_RANGE})[^"]*)"',
)
_NPM_LOCK = below_its_name(
    rf'\s*"(?:(?:.*/)?node_modules/)?({_JS_NAME})": \{{|\s*"(?:name": |[^"]*": \{{)',
    r'\s*"version": "([^"]+)"',
)
_PNPM_LOCK = on_one_line(rf"  '?/?(?P<name>{_JS_NAME})[@/](?P<version>\d+\.[\w.+-]+)")
_PNPM_CATALOG = on_one_line(
    rf" +{_QUOTE}?(?P<name>{_JS_NAME}){_QUOTE}?: +{_QUOTE}?(?P<version>[~^]?\d+\.[\w.-]+)"
)
_YARN_LOCK = below_its_name(rf'"?({_JS_NAME})@', r'  version:? "?([^"]+)')
_BUN_LOCK = on_one_line(rf'\s*"[^"]+": \["(?P<name>{_JS_NAME})@(?P<version>\d[^"]*)"')
_JSON_LOCK = below_its_name(r'\s*"([\w.-]+)": \{', r'\s*"(?:version|resolved)": "(?:==)?([^"]+)"')
_COMPOSER_LOCK = below_its_name(r'\s*"name": "([\w.-]+/[\w.-]+)"', r'\s*"version": "([^"]+)"')
_GO_MOD = on_one_line(
    r"(?P<name>go|toolchain) (?P<version>(?:go)?\d\S*)",
    r"(?:require)?\s+(?P<name>[\w.~/-]+) (?P<version>v\d\S*)(?P<indirect> // indirect)?",
)
_GEMS = on_one_line(
    rf"\s*(?:gem|pod|\w+\.(?:add_\w*)?dependency)[ (]+{_QUOTE}(?P<name>[\w./+-]+){_QUOTE}"
    rf"(?:, *(?P<version>{_QUOTE}[^\"']+{_QUOTE}(?:, *{_QUOTE}[^\"']+{_QUOTE})*))?",
    rf"(?P<name>ruby) {_QUOTED}",
)
_GEMS_LOCK = on_one_line(r'(?:    |  - "?)(?P<name>\w[\w./+-]*) \((?P<version>\d[\w.]*)[^)]*\)')
_GRADLE = on_one_line(
    rf"[^/]*?{_QUOTE}(?P<name>[\w.-]+:[\w.-]+):(?P<version>[^\"':@]+)",
    rf"\s*(?:id|kotlin)[ (]+{_QUOTE}(?P<name>[\w.-]+){_QUOTE}\)? +version[ (]+{_QUOTED}",
    rf".*\bname *[:=] *{_QUOTE}(?P<name>[\w.-]+){_QUOTE}, *version *[:=] *{_QUOTED}",
    rf"\s*(?:version|(?:\w+ |ext\.)?(?:app|project)_?[vV]ersion) *= *{_QUOTED}",
    rf"\s*(?:\w+ |ext\.)?(?P<name>\w+(?:Version|_version)) *= *{_QUOTE}?"
    r"(?P<version>\d+\.[\w.-]+)",
)
_GRADLE_CATALOG = on_one_line(
    r'[\w.-]+ *= *"(?P<name>[\w.-]+(?::[\w.-]+)?):(?P<version>\d[^":]*)"',
    rf'.*\b(?:module|id|name) *= *"(?P<name>[^"]+)".*\bversion *= *{_QUOTED}',
    rf"(?:(?:app[_-]?)?version[_-]?(?:[nN]ame|[cC]ode)|app[_-]?[vV]ersion\w*) *= *{_QUOTED}",
    rf"(?P<name>[\w.-]+) *= *{_QUOTED}",
)
_GRADLE_WRAPPER = on_one_line(r"distributionUrl=.*/(?P<name>gradle)-(?P<version>.+)-(?:bin|all)")
_GRADLE_LOCK = on_one_line(r"(?P<name>[\w.-]+:[\w.-]+):(?P<version>[^=]+)=")
_MAVEN_WRAPPER = on_one_line(r"distributionUrl=.*/apache-(?P<name>maven)-(?P<version>.+)-bin")
_NUGET = combined(
    on_one_line(
        r'(?i)\s*<\w*package\w* +(?:include|update|id)="(?P<name>[^"]+)".*?'
        r' version(?:override)?="(?P<version>[^"]+)"'
    ),
    below_its_name(r'\s*<PackageReference Include="([^"]+)" *>|\s*</', r"\s*<Version>([^<]+)<"),
)
_PUBSPEC = on_one_line(
    r"version: *(?P<version>\S+)",
    rf"  (?P<name>\w+): +{_QUOTE}?(?P<version>(?:[<>=^]*\d+\.|any\b)(?:[^\"'#]*[^\"'# ])?)",
)
_PUBSPEC_LOCK = below_its_name(r"  (\w+):$|      name: \"?(\w+)", r'    version: "([^"]+)"')
_SWIFT = on_one_line(
    r'\s*\.package\(.*url: *"[^"]*/(?P<name>[\w.-]+?)(?:\.git)?/?",[^"]*"(?P<version>[^"]+)"'
)
_SWIFT_LOCK = below_its_name(
    r'\s*"(?:location|repositoryURL)" ?: "[^"]*/([\w.-]+?)(?:\.git)?"', r'\s*"version" ?: "([^"]+)"'
)
_MIX = on_one_line(r'\s*\{:(?P<name>\w+), "(?P<version>[^"]+)"')
_MIX_LOCK = on_one_line(r'\s*"(?P<name>\w+)": \{:hex, :\w+, "(?P<version>[^"]+)"')
_HOOKS = below_its_name(
    rf"[\s-]*repo: +{_QUOTE}?\S*/([\w.-]+?)(?:\.git)?/?{_QUOTE}?\s*(?:#|$)",
    rf"\s*rev: +{_QUOTE}?([\w.+-]+)",
)
_IMAGES = on_one_line(r"(?i)FROM +(?:--\S+ +)?(?P<name>[\w./-]+):(?P<version>[\w.-]+)")
# An action that is pinned to a commit has its release in a comment.
_USES = rf"[\s-]*uses: +{_QUOTE}?(?P<name>[\w.-]+/[\w./-]+)@"
_ACTIONS = on_one_line(
    rf"{_USES}[0-9a-f]{{40}}{_QUOTE}? +# *(?P<version>v?\d[\w.-]*)",
    rf"{_USES}(?P<version>[\w./-]+)",
)
_VERSION_ALONE = r"(?P<version>(?:v?\d|lts/|stable|beta|nightly|pypy)\S*)\s*$"
_TOOLCHAIN = on_one_line(_VERSION_ALONE, r'channel *= *"(?P<version>[^"]+)"', name="rust")
_NO_ENTRIES = on_one_line()

_FORMATS = (
    ManifestFormat(
        r"[\w.-]*(?:requirements|constraints)[\w.-]*(?:/[\w.-]+)?\.(?:txt|in)", "py", requirements
    ),
    ManifestFormat(r"(?:environment|conda)[\w.-]*\.ya?ml", "py", requirements),
    ManifestFormat(
        r"pyproject\.toml|Pipfile|pixi\.toml", "py", combined(quoted_requirements, toml_keys)
    ),
    ManifestFormat(r"setup\.py", "py", quoted_requirements),
    ManifestFormat(r"setup\.cfg|tox\.ini", "py", indented_requirements),
    ManifestFormat(r"(?:uv|poetry|pdm)\.lock", "py", toml_lock, is_lock=True),
    ManifestFormat(r"Pipfile\.lock", "py", _JSON_LOCK, is_lock=True),
    ManifestFormat(r"\.python-version", "py", on_one_line(_VERSION_ALONE, name="python")),
    ManifestFormat(r"package\.json", "js", _JSON),
    ManifestFormat(r"pnpm-workspace\.yaml", "js", _PNPM_CATALOG),
    ManifestFormat(r"package-lock\.json|npm-shrinkwrap\.json", "js", _NPM_LOCK, is_lock=True),
    ManifestFormat(r"pnpm-lock\.yaml", "js", _PNPM_LOCK, is_lock=True),
    ManifestFormat(r"yarn\.lock", "js", _YARN_LOCK, is_lock=True),
    ManifestFormat(r"bun\.lockb?", "js", _BUN_LOCK, is_lock=True),
    ManifestFormat(r"\.nvmrc|\.node-version", "js", on_one_line(_VERSION_ALONE, name="node")),
    ManifestFormat(r"Cargo\.toml", "rs", toml_keys),
    ManifestFormat(r"Cargo\.lock", "rs", toml_lock, is_lock=True),
    ManifestFormat(r"rust-toolchain(?:\.toml)?", "rs", _TOOLCHAIN),
    ManifestFormat(r"go\.mod", "go", _GO_MOD),
    ManifestFormat(r"go(?:\.work)?\.sum", "go", _NO_ENTRIES, is_lock=True),
    ManifestFormat(r"Gemfile|[\w.-]+\.gem(?:spec|file)", "rb", _GEMS),
    ManifestFormat(r"Gemfile\.lock", "rb", _GEMS_LOCK, is_lock=True),
    ManifestFormat(
        r"\.ruby-version", "rb", on_one_line(f"(?:ruby-)?{_VERSION_ALONE}", name="ruby")
    ),
    ManifestFormat(r"composer\.json", "php", _JSON),
    ManifestFormat(r"composer\.lock", "php", _COMPOSER_LOCK, is_lock=True),
    ManifestFormat(r"pom\.xml", "java", pom),
    ManifestFormat(r"maven-wrapper\.properties", "java", _MAVEN_WRAPPER),
    ManifestFormat(r"[\w.-]+\.gradle(?:\.kts)?|gradle\.properties", "java", _GRADLE),
    ManifestFormat(r"[\w.-]+\.versions\.toml", "java", _GRADLE_CATALOG),
    ManifestFormat(r"gradle-wrapper\.properties", "java", _GRADLE_WRAPPER),
    ManifestFormat(r"[\w.-]+\.lockfile", "java", _GRADLE_LOCK, is_lock=True),
    # Gradle regenerates these files with each of its versions.
    ManifestFormat(r"gradlew(?:\.bat)?|gradle-wrapper\.jar", "java", _NO_ENTRIES, is_lock=True),
    ManifestFormat(r"[\w. -]+\.(?:(?:cs|fs|vb)proj|props|targets)|packages\.config", "cs", _NUGET),
    ManifestFormat(r"packages\.lock\.json", "cs", _JSON_LOCK, is_lock=True),
    ManifestFormat(r"pubspec\.yaml", "dart", _PUBSPEC),
    ManifestFormat(r"pubspec\.lock", "dart", _PUBSPEC_LOCK, is_lock=True),
    ManifestFormat(r"Podfile|[\w.-]+\.podspec", "c", _GEMS),
    ManifestFormat(r"Podfile\.lock", "c", _GEMS_LOCK, is_lock=True),
    ManifestFormat(r"Package\.swift", "c", _SWIFT),
    ManifestFormat(r"Package\.resolved", "c", _SWIFT_LOCK, is_lock=True),
    ManifestFormat(r"mix\.exs", "ex", _MIX),
    ManifestFormat(r"mix\.lock", "ex", _MIX_LOCK, is_lock=True),
    ManifestFormat(r"\.pre-commit-config\.ya?ml", "pre-commit", _HOOKS),
    ManifestFormat(r"(?:[\w-]+\.)?(?:Docker|Container)file(?:\.[\w-]+)?", "docker", _IMAGES),
    ManifestFormat(r"\.github/workflows/[^/]+\.ya?ml|action\.ya?ml", "action", _ACTIONS),
)


def format_of(path: str) -> ManifestFormat | None:
    indexes = _path_patterns().matching(path)
    return _FORMATS[indexes[0]] if indexes else None


def entries_in(path: str, text: str) -> list[PackageEntry]:
    """Return the entries of a whole file, or none if its format is unknown."""
    lines = enumerate(text.split("\n", MAX_LINES)[:MAX_LINES], 1)
    rows = [DiffRow(" ", line, number) for number, line in lines if len(line) <= MAX_LINE_CHARS]
    return list(file_format.read(rows, "")) if (file_format := format_of(path)) else []


@cache
def _path_patterns() -> PatternSet:
    return PatternSet([f"(?:^|/)(?:{format.ending})$" for format in _FORMATS])
