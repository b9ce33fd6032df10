"""The versions that a job installed, and which of them a failure names."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Literal, NamedTuple

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.model import Diagnosis, Finding, Upgrade, Version
from bot.diagnosis.patterns import BytesPattern, Pattern, PatternSet, pattern_of
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.signs import any_word, sign_table, signs
from bot.diagnosis.steps.step import Step, steps_of

MAX_VERSIONS = 5_000
MAX_NAMED = 5
MAX_CHARS = 100

_NAME, _VERSION = r"(?P<name>@?[A-Za-z][\w./-]*)", r"v?(?P<version>\d+\.\d[\w.+!-]*)"
_ACTION = (
    r"Download (?:immutable )?action \w+ '(?P<name>[\w.-]+/[\w.-]+)\S*@(?P<version>\S+)'"
    r"(?: \(SHA:(?P<commit>\w{7}))?"
)
_ACTIONS_COMMIT = r"^Source commit SHA: (?P<commit>\w{7})"

_LIKE_A_PACKAGE = Pattern(
    r"""['"`](@?[\w-]+(?:/[\w-]+)?)['"`/.]|([\w.-]+\.[a-z]+/[\w./-]*\w)"""
    r"|([A-Za-z][\w-]*)(?:\.[A-Za-z_]|::| ?[<>=~^@]+ ?v?\d| v?\d+\.[\dx])|(\w+(?:[-_]\w+)+)"
)
"""A package's name is often a plain word, so it counts only where it is written like a name, as in
`'react'`, `numpy.array`, `serde::` or `django>=5`."""
_INSTALLED = Pattern(r"(?:node_modules|(?:site|dist)-packages)[/\\]((?:@[\w.-]+/)?\w[\w-]*)")
_GO_AFFIX = Pattern(r"(?:go[.-])?(.+?)(?:[.-]go|\.v\d+)?$")
_WORD = Pattern(r"@?[\w./-]*\w")
_BEFORE_VERSION = r"(?:\.js)? ?(?:version |v)?[\d<>=]"
_MODULE = Pattern(r"(?:[Mm]odule(?: named)?|from) '(\w+)")
_STANDARD_MODULES = sys.stdlib_module_names | {
    "distutils",
    "imp",
    "cgi",
    "asyncore",
    "audioop",
    "pipes",
}

_Meaning = Literal["installed", "installed_beside", "own_package", "action"]


class _VersionMention(NamedTuple):
    """What one place in the log says about the version of a package or an action."""

    meaning: _Meaning
    name: str
    version: str
    commit: str = ""


def packages_named(finding: Finding, *, in_frames: bool = True) -> list[str]:
    """Return the keys of the names in the failure's frames or message that may be packages."""
    names = list(finding.libraries) if in_frames else []
    names += (path[1] for path in _INSTALLED.finditer(finding.message))
    names = [name for name in names if not key_of(name).startswith(signs("runner_package"))]
    if finding.kind == "dependency":
        names += (word[0] for word in _WORD.finditer(finding.message))
    if not finding.assertion:  # An assertion's message holds the test's own values.
        names += (
            next(filter(None, match.groups()))
            for match in _LIKE_A_PACKAGE.finditer(finding.message)
        )
    keys = [key_of(name) for name in names]
    keys += [key.partition("/")[0] for key in keys]
    distributions = sign_table("distribution")
    keys = [name for key in keys for name in (key, *distributions.get(key, ()))]
    return list(dict.fromkeys(filter(None, keys)))


def is_named(package: str, keys: list[str]) -> bool:
    """Whether one of the keys refers to the package.

    Go code refers to a module by the last part of its path, or by a path within it.
    """
    if "." not in package.partition("/")[0] or "/" not in package:
        return package in keys
    last = [part for part in package.split("/") if not part.lstrip("v").isdigit()][-1]
    names = (last, *(match[1] for match in _GO_AFFIX.finditer(last)))
    return any(key in names or f"{key}/".startswith(f"{package}/") for key in keys)


def versions_in(log: Log) -> dict[str, str]:
    """Return the version of each package that the job installed. Several are joined by commas."""
    return _versions(steps_of(log))


def with_versions(diagnosis: Diagnosis, log: Log) -> Diagnosis:
    """Give each failure the versions of what it names. `log` is the one that was diagnosed."""
    if not any(finding.fatal for finding in diagnosis.findings):
        return diagnosis
    steps = steps_of(log)
    versions = _versions(steps)
    redact = Redactor(log.project.redact, declared=log.declared).redact
    runtimes = pattern_of(rf"(?i)(?:^|[ (])({any_word('runtime')}){_BEFORE_VERSION}")

    def named(finding: Finding) -> tuple[Version, ...]:
        keys = packages_named(finding)
        keys += (key_of(runtime[1]) for runtime in runtimes.finditer(finding.message))
        keys += [
            "python" for name in _MODULE.finditer(finding.message) if name[1] in _STANDARD_MODULES
        ]
        step = [step for step in steps if step.first_line <= (finding.log_line or 0)][-1:]
        if step and not step[0].runs_script and "@" in step[0].command:
            keys.append(key_of("/".join(step[0].command.partition("@")[0].split("/")[:2])))
        names = [name for name in versions if is_named(name, keys)]
        names.sort(key=lambda name: keys.index(name) if name in keys else len(keys))
        pairs = ((name, versions[name]) for name in names[:MAX_NAMED])
        return tuple(Version(*pair) for pair in pairs if pair == tuple(map(redact, pair)))

    findings = (
        replace(finding, versions=named(finding)) if finding.fatal else finding
        for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=tuple(findings)) if versions else diagnosis


def with_upgrades(diagnosis: Diagnosis, passing: Mapping[str, str]) -> Diagnosis:
    """Compare what `with_versions` found with `versions_in` the job's last passing log."""

    def upgrades(finding: Finding) -> Iterator[Upgrade]:
        for package in finding.versions:
            before = set(passing.get(package.name, package.version).split(", "))
            after = set(package.version.split(", "))
            # A cache can hide some of a package's versions, so one must have gone and one come.
            if before - after and after - before:
                old, new = ", ".join(sorted(before - after)), ", ".join(sorted(after - before))
                yield Upgrade(package.name, Redactor().redact(old), new)

    findings = (
        replace(finding, upgrades=tuple(upgrades(finding))) for finding in diagnosis.findings
    )
    return replace(diagnosis, findings=tuple(findings))


def _versions(steps: list[Step]) -> dict[str, str]:
    versions: dict[str, str] = {}
    own_packages, action = set(), ("", "")
    for meaning, name, version, commit in (
        mention for step in steps for mention in _mentions_in(step)
    ):
        if meaning == "own_package":
            own_packages.add(key_of(name))
            continue
        if meaning == "action":
            # An immutable action's commit comes on a later line than its name.
            if name:
                action = (name, version[:7] if len(version) == 40 else version)
            name = action[0]
            version = f"{action[1]} ({commit})" if commit else ""
        key = key_of(name)
        if meaning == "installed_beside" and key in versions:
            version = ", ".join(sorted({*versions[key].split(", "), version}))
        if key and version and len(key + version) <= MAX_CHARS and len(versions) < MAX_VERSIONS:
            versions[key] = version
    # The project's own version may change with every commit.
    return {
        key: value
        for key, value in versions.items()
        if key not in own_packages and "+g" not in value
    }


def _mentions_in(step: Step) -> Iterator[_VersionMention]:
    """Yield the versions that the step's lines mention, in order."""
    lists, sources, any_source = (
        _installed_lists_in(step),
        _version_patterns(),
        _version_pattern_set(),
    )
    for number, text in step.rows[len(step.header) :]:
        for word in lists.get(number, ()):
            name, _, version = word.rpartition("-")
            yield _VersionMention("installed", name, version)
        for index in any_source.matching(text := text.rstrip())[:1]:
            meaning, pattern = sources[index]
            if match := pattern.search(text):
                groups = match.groupdict()
                parts = (groups.get(key) or "" for key in ("name", "version", "commit"))
                yield _VersionMention(meaning, *parts)


def _installed_lists_in(step: Step) -> dict[int, list[str]]:
    """Return the words of each list of installed packages, keyed by line number.

    The raw bytes are searched, since such a line may be too long to have been read in full.
    """
    lists = {}
    for start in signs("installed_list"):
        for piece in step.pieces:
            number, counted_to = piece.first_line, 0
            for match in _list_after(start).finditer(piece.data, len(piece.data)):
                number += piece.data.count(b"\n", counted_to, match.start())
                counted_to = match.start()
                lists[number] = match[0].decode().removeprefix(start).split()
    return lists


@cache
def _list_after(start: str) -> BytesPattern:
    return BytesPattern(rf"\Q{start}\E[\w.+! -]+".encode())


@cache
def _version_patterns() -> list[tuple[_Meaning, Pattern]]:
    sources: list[tuple[_Meaning, Pattern]] = [
        (meaning, Pattern(source.replace("{name}", _NAME).replace("{version}", _VERSION)))
        for meaning in ("installed", "installed_beside", "own_package")
        for source in signs(meaning)
    ]
    return [*sources, ("action", Pattern(_ACTION)), ("action", Pattern(_ACTIONS_COMMIT))]


@cache
def _version_pattern_set() -> PatternSet:
    return PatternSet([pattern.source for _, pattern in _version_patterns()])
