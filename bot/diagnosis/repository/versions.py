"""The versions that a job installed, and which of them a failure names."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.diagnosis.model import Diagnosis, Finding, Upgrade, Version
from bot.diagnosis.patterns import BytesPattern, Pattern, PatternSet
from bot.diagnosis.read.reader import Log
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.steps.step import Step, steps_of

MAX_VERSIONS = 5_000
MAX_NAMED = 5
MAX_CHARS = 100

_N, _V = r"(@?[A-Za-z][\w./-]*)", r"v?(\d+\.\d[\w.+!-]*)"
_ONE_AT_A_TIME = (
    rf"Requirement already satisfied: {_N}.* \({_V}\)$",  # pip
    rf"^(?:#\d+ \S+ )? ?(?:[+~] )?{_N}=={_V}$",  # uv, pip freeze
    rf"[-•] (?:Installing|Updating|Downgrading) {_N} \((?:\S+ -> )?{_V}\)$",  # Poetry
    rf"^  {_N} +\S+::[\w.-]+?-(\d[\w.]*)-\w+$",  # conda
    rf"^  {_N} .* --> (?:\S+::[\w.-]+?-)?(\d[\w.]*)-\w+$",
    rf"^(?:  \+ )?{_N}  +{_V}  +\w+_(?:\d+|cpython)\b",  # mamba, conda list
    rf"^\+ {_N}[ @]{_V}(?: \(.*\)| deprecated)?$",  # pnpm, Bun
    rf"^go: (?:upgraded|downgraded) {_N} \S+ => {_V}",
    rf"^Successfully set ?up C(Python) \({_V}\)",
    rf"^Using C(Python) {_V}",
    rf"^platform \w+ -- (Python) {_V}",
    rf"^(node): {_V}$",
    rf"^Found in cache @ \S*[/\\](node|go)[/\\]{_V}",
    rf"^go version (go){_V}",
    rf"\b(rustc) {_V} \(\w+ \d{{4}}-",
    rf"^Resolved (Java) {_V} from",
)
_SIDE_BY_SIDE = (
    rf"^ +(?:Compiling|Checking|Downloaded) {_N} {_V}$",  # cargo gives the project's own a path.
    rf"^go: (?:downloading|added) {_N} {_V}",
    rf"(?:─|┬|[+`]--) {_N}@{_V}",  # npm ls, Yarn
    rf"^add {_N} {_V}$",  # npm, when verbose
    rf"^npm http \D*(?:200 )?\S*?/((?:@[\w.-]+/)?[\w.-]+)/-/[\w.-]+?-{_V}\.tgz",
)
_ACTION = r"Download (?:immutable )?action \w+ '([\w.-]+/[\w.-]+)\S*@(\S+)'(?: \(SHA:(\w{7}))?"
_ACTIONS_COMMIT = r"^Source commit SHA: (\w{7})"
_OWN = r"^ *(?:Building editable for |Syncing repository: \S+/)([\w.-]+)"
_SOURCES = (*_ONE_AT_A_TIME, *_SIDE_BY_SIDE, _ACTION, _ACTIONS_COMMIT, _OWN)
_ANY, _EACH = PatternSet(_SOURCES), [Pattern(source) for source in _SOURCES]
_PIP = BytesPattern(rb"Successfully installed [\w.+! -]+")
"""Searched for in the bytes, since the line may be longer than those that are read whole."""

_MENTION = Pattern(
    r"""['"`](@?[\w-]+(?:/[\w-]+)?)['"`/.]|([\w.-]+\.[a-z]+/[\w./-]*\w)"""
    r"|([A-Za-z][\w-]*)(?:\.[A-Za-z_]|::| ?[<>=~^@]+ ?v?\d| v?\d+\.[\dx])|(\w+(?:[-_]\w+)+)"
)
"""A package's name is often a plain word, so it counts only where it is written like a name."""
_INSTALLED = Pattern(r"(?:node_modules|(?:site|dist)-packages)[/\\]((?:@[\w.-]+/)?\w[\w-]*)")
_GO_AFFIX = Pattern(r"(?:go[.-])?(.+?)(?:[.-]go|\.v\d+)?$")
_WORD = Pattern(r"@?[\w./-]*\w")
_RUNTIME = Pattern(r"(?i)(?:^|[ (])(python|node|go|rustc|java)(?:\.js)? ?(?:version |v)?[\d<>=]")
_MODULE = Pattern(r"(?:[Mm]odule(?: named)?|from) '(\w+)")
_STANDARD = sys.stdlib_module_names | {"distutils", "imp", "cgi", "asyncore", "audioop", "pipes"}
_RUNNERS = ("pytest", "pluggy", "jest", "@jest", "expect", "mocha", "vitest", "@vitest", "tinypool")
"""Every failed test passes through these."""
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "jwt": "pyjwt",
    "openssl": "pyopenssl",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}


def key_of(name: str) -> str:
    """Registries take `Foo_bar` and `foo-bar` for one name."""
    return name.lower().replace("_", "-").strip("-")


def packages_named(finding: Finding, *, in_frames: bool = True) -> list[str]:
    """The keys of what may be a package in the failure's frames or message."""
    names = list(finding.libraries) if in_frames else []
    names += (path[1] for path in _INSTALLED.finditer(finding.message))
    names = [name for name in names if not key_of(name).startswith(_RUNNERS)]
    if finding.kind == "dependency":
        names += (word[0] for word in _WORD.finditer(finding.message))
    if not finding.assertion:  # Its message holds the test's own values.
        names += (next(filter(None, one.groups())) for one in _MENTION.finditer(finding.message))
    keys = [key_of(name) for name in names]
    keys += [key.partition("/")[0] for key in keys]
    return list(dict.fromkeys(one for key in keys for one in (key, _DISTRIBUTIONS.get(key)) if one))


def is_named(package: str, keys: list[str]) -> bool:
    """Go's code calls a module by the last part of its path, or by a path within it."""
    if "." not in package.partition("/")[0] or "/" not in package:
        return package in keys
    last = [part for part in package.split("/") if not part.lstrip("v").isdigit()][-1]
    names = (last, *(one[1] for one in _GO_AFFIX.finditer(last)))
    return any(key in names or f"{key}/".startswith(f"{package}/") for key in keys)


def versions_in(log: Log) -> dict[str, str]:
    """What the log says that the job installed. Versions held side by side are joined by commas."""
    return _versions(steps_of(log))


def with_versions(diagnosis: Diagnosis, log: Log) -> Diagnosis:
    """Give each failure the versions of what it names. `log` is the one that was diagnosed."""
    if not any(one.fatal for one in diagnosis.findings):
        return diagnosis
    steps = steps_of(log)
    versions = _versions(steps)
    redact = Redactor(log.project.redact, declared=log.declared).redact

    def named(finding: Finding) -> tuple[Version, ...]:
        keys = packages_named(finding)
        keys += (key_of(runtime[1]) for runtime in _RUNTIME.finditer(finding.message))
        keys += ["python" for one in _MODULE.finditer(finding.message) if one[1] in _STANDARD]
        step = [step for step in steps if step.first_line <= (finding.log_line or 0)][-1:]
        if step and not step[0].runs_script and "@" in step[0].command:
            keys.append(key_of("/".join(step[0].command.partition("@")[0].split("/")[:2])))
        found = [(name, version) for name, version in versions.items() if is_named(name, keys)]
        found.sort(key=lambda one: keys.index(one[0]) if one[0] in keys else len(keys))
        return tuple(Version(*one) for one in found[:MAX_NAMED] if one == tuple(map(redact, one)))

    findings = (replace(f, versions=named(f)) if f.fatal else f for f in diagnosis.findings)
    return replace(diagnosis, findings=tuple(findings)) if versions else diagnosis


def with_upgrades(diagnosis: Diagnosis, passing: Mapping[str, str]) -> Diagnosis:
    """Compare what `with_versions` found with `versions_in` the job's last passing log."""

    def upgrades(finding: Finding) -> Iterator[Upgrade]:
        for one in finding.versions:
            before, after = (
                set(text.split(", ")) for text in (passing.get(one.name, one.version), one.version)
            )
            # A cache hides some of the versions that stand side by side.
            if before - after and after - before:
                old, new = ", ".join(sorted(before - after)), ", ".join(sorted(after - before))
                yield Upgrade(one.name, Redactor().redact(old), new)

    findings = (replace(one, upgrades=tuple(upgrades(one))) for one in diagnosis.findings)
    return replace(diagnosis, findings=tuple(findings))


def _versions(steps: list[Step]) -> dict[str, str]:
    versions: dict[str, str] = {}
    own, action = set(), ("", "")
    for source, (name, *rest) in (found for step in steps for found in _mentions(step)):
        if source == _OWN:
            own.add(key_of(name))
            continue
        if source == _ACTION:
            action = (name, rest[0][:7] if len(rest[0]) == 40 else rest[0])
        if source in (_ACTION, _ACTIONS_COMMIT):
            commit = rest[1] if rest else name
            name, rest = action[0], [commit and f"{action[1]} ({commit})"]
        key, version = key_of(name), rest[0]
        if source in _SIDE_BY_SIDE and key in versions:
            version = ", ".join(sorted({*versions[key].split(", "), version}))
        if key and version and len(key + version) <= MAX_CHARS and len(versions) < MAX_VERSIONS:
            versions[key] = version
    # The project's own version may change with every commit.
    return {key: value for key, value in versions.items() if key not in own and "+g" not in value}


def _mentions(step: Step) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The lines that give a version, in order, each with its pattern and what that captured."""
    pips = {}
    for piece in step.pieces:
        for found in _PIP.finditer(piece.data, len(piece.data)):
            pips[piece.first_line + piece.data.count(b"\n", 0, found.start())] = found[0].decode()
    for number, text in step.rows[len(step.header) :]:
        for word in pips.get(number, "").split()[2:]:
            name, _, version = word.rpartition("-")
            yield _ONE_AT_A_TIME[0], (name, version)
        for at in _ANY.matching(text := text.rstrip())[:1]:
            if found_here := _EACH[at].search(text):
                yield _SOURCES[at], found_here.groups()
