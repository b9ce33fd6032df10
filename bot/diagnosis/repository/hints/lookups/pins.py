"""Point at the manifest line that asks for a version which conflicts or does not exist."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

from bot.diagnosis.describe.package_keys import dotless_key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.packages.package_names import provides
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.checkout import has_commit_at_root
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import folders_named, nearest_files
from bot.diagnosis.repository.hints.lookups.requirements import Requirements
from bot.diagnosis.repository.manifests.entries import ANY_VERSION, PackageEntry
from bot.diagnosis.repository.manifests.formats import JAVA_BUILDS, entries_in
from bot.diagnosis.repository.messages.context import raising_package


class Pin(NamedTuple):
    """A manifest's entry for a package, with the version or range that it asks for."""

    file: str
    entry: PackageEntry

    def __str__(self) -> str:
        place = code(f"{self.file}:{self.entry.row.line}")
        if self.entry.version == ANY_VERSION:
            return f"{place} lists {code(self.entry.name)} without a version"
        return f"{place} asks for {code(self.entry.name)} {code(self.entry.version)}"

    def is_quoted_in(self, text: str) -> bool:
        """Return whether `text` has each part of the version range, which installers reorder."""
        return all(
            part in text
            for part in self.entry.version.replace(" ", "").strip(ANY_VERSION).split(",")
        )


class ConflictPatterns(NamedTuple):
    """The patterns for one ecosystem's messages about conflicting versions."""

    manifests: tuple[str, ...]
    asked: Pattern
    """A pattern that finds a package which the project itself asks for."""
    needed: Pattern
    """A pattern that finds the versions of that package which another package needs."""


_NODE = ("package.json",)
_PYTHON: tuple[str, ...] = ()
"""Python's manifests have many names, so the job's install commands tell which are meant."""
_NAME = r"(?P<name>@?[\w./-]+)"
_RANGE = r"(?P<range>[<>=!~]+[\w.]*[\w*](?:(?:,| and )[<>=!~]+[\w.]*[\w*])*)"
_CONFLICTS = (
    ConflictPatterns(
        _PYTHON,
        Pattern(rf"(?:The user requested|you require|your project depends on) {_NAME}"),
        Pattern(rf"(?P<who>[\w.-]+(?:(?: |==)\d\S*)?) depends? on {_NAME}{_RANGE}"),
    ),
    ConflictPatterns(
        _NODE,
        Pattern(rf"Found: {_NAME}@"),
        Pattern(
            rf'Could not resolve dependency: npm \S+ peer\w* {_NAME}@"(?P<range>[^"]+)"'
            r" from (?P<who>\S+)"
        ),
    ),
)
_NO_SUCH_RELEASE = (
    (_PYTHON, rf"(?:satisfies the requirement|No matching distribution found for) {_NAME}"),
    (_PYTHON, rf"there is no version of {_NAME}=="),
    (_NODE, rf"No matching version found for {_NAME}@"),
    (_NODE, rf"'{_NAME}@[^']*' is not in (?:this|the npm) registry"),
    (("Cargo.toml",), rf"failed to select a version for the requirement `{_NAME} = "),
    (JAVA_BUILDS, r"Could not find (?:artifact )?(?P<name>[\w.-]+:[\w.-]+):"),
)
_FAILED_IMPORT = (
    r"No module named '(?P<name>(?P<package>\w+)\.[\w.]+)'$",
    r"cannot import name '(?P<name>\w+)' from '(?P<package>\w+)[\w.]*' \(.*(?:-packages|…)",
)
_NAMESPACES = ("google", "azure", "opentelemetry", "airflow", "llama_index", "zope", "ruamel")
"""Many distributions each install a part of these, so a missing part says nothing of versions."""


def advice_on_pin(failure: FailureContext) -> Advice | None:
    if failure.finding.assertion:
        return None
    return (
        _advice_on_conflict(failure)
        or _advice_on_missing_release(failure)
        or _advice_on_failed_import(failure)
    )


def _advice_on_conflict(failure: FailureContext) -> Advice | None:
    if failure.finding.kind != "dependency":
        return None
    text = " ".join(failure.excerpt_text.split())
    for conflict in _CONFLICTS:
        asked = {dotless_key_of(match["name"]) for match in conflict.asked.finditer(text)}
        needs = [
            match
            for match in conflict.needed.finditer(text)
            if dotless_key_of(match["name"]) in asked and match["who"] != "project"
        ]
        # Several requirements may conflict with each other, and not with the project's pin.
        if len({match[0] for match in needs}) != 1:
            continue
        name, dependent, needed = (needs[0][part] for part in ("name", "who", "range"))
        pin = _only_pin(failure, conflict.manifests, name)
        if (
            pin
            and pin.entry.version != ANY_VERSION
            and (conflict.manifests == _NODE or pin.is_quoted_in(text))
        ):
            return Advice(
                f"{code(dependent)} needs {code(name)} {code(needed.replace(' and ', ','))}, "
                f"but {pin}. "
                "Change that line to fit, or use a release of the other package that accepts it."
            )
    return None


def _advice_on_missing_release(failure: FailureContext) -> Advice | None:
    """Add the manifest's line to the general hint for a release that does not exist."""
    finding = failure.finding
    if finding.location or finding.hint_links:
        return None
    for manifests, source in _NO_SUCH_RELEASE:
        match = failure.match([source], whole=True)
        pin = _only_pin(failure, manifests, match["name"]) if match else None
        # A dependency may ask for another release of a package that the project lists too.
        if pin and pin.is_quoted_in(failure.whole_message):
            return Advice(f"{pin}. {finding.hint or 'Ask for a release that exists.'}")
    return None


def _advice_on_failed_import(failure: FailureContext) -> Advice | None:
    """Advise on an import that the installed release of a Python package lacks.

    Nothing shows whether that release is too old or too new, so the hint allows for both.
    """
    if not (match := failure.match(_FAILED_IMPORT)) or (package := match["package"]) in _NAMESPACES:
        return None
    if failure.tree.named(f"{package}.py") or folders_named(failure.tree, package):
        return None
    importer = raising_package(failure.finding)
    if importer == package or package in sys.stdlib_module_names:
        return None
    pins = list(_pins(failure, _PYTHON))
    package_pin, importer_pin = (
        next((pin for pin in pins if module and provides(pin.entry.name, "py", module)), None)
        for module in (package, importer)
    )
    if not package_pin and not importer_pin:
        return None
    versions = (
        package_version.version
        for package_version in failure.finding.versions
        if provides(package_version.name, "py", package)
    )
    installed = f"the installed {code(' '.join([package, *versions]))}"
    importer_name = code(name) if (name := importer or failure.file) else "The code"
    fact = f"{importer_name} imports {code(match['name'])}, which {installed} lacks."
    asked = ", and ".join(str(pin) for pin in (importer_pin, package_pin) if pin)
    alternative = f"one of {code(importer)} that does without" if importer else "change the import"
    return Advice(
        f"{fact} {asked}. Pin a release of {code(package)} that has it, older or newer, "
        f"or {alternative}."
    )


def _only_pin(failure: FailureContext, manifests: tuple[str, ...], name: str) -> Pin | None:
    """Return the pin for `name`, or None if there is none or the manifests disagree."""
    key = dotless_key_of(name)
    pins = [pin for pin in _pins(failure, manifests) if dotless_key_of(pin.entry.name) == key]
    return pins[0] if len({pin.entry.version for pin in pins}) == 1 else None


def _pins(failure: FailureContext, manifests: tuple[str, ...]) -> Iterator[Pin]:
    """Yield the pins of the manifests that the job installs from, or else of the nearest ones."""
    if failure.job.runs_elsewhere or not has_commit_at_root(failure):
        return
    if manifests != _PYTHON:
        files = nearest_files(failure.tree, failure.folder, *manifests)[:1]
    else:
        requirements = Requirements(failure)
        files = requirements.installed_manifests or requirements.files
    for file in files:
        for entry in entries_in(file, failure.snapshot.text(file) or ""):
            yield Pin(file, entry)
