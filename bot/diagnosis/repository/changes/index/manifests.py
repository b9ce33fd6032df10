"""Find the packages whose versions a diff changes in manifests and lock files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.outline import is_code
from bot.diagnosis.repository.diff import ChangedFile, DiffRow, Edit
from bot.diagnosis.repository.manifests.entries import MAX_LINE_CHARS, OWN_PROJECT, PackageEntry
from bot.diagnosis.repository.manifests.formats import ManifestFormat, format_of

MAX_ROWS = 20_000
"""The limit for the hunks of all manifests together.

A file that would exceed it is skipped. Lock files are read last.
"""

_GOES_WITH_A_VERSION = Pattern(r"\s*(?:--hash=|distributionSha256Sum=|#|(?:require \(|\))$)")


class PackageChange(NamedTuple):
    name: str
    before: str
    """The old version, or empty if the package was added."""
    after: str
    """The new version, or empty if the package was removed."""
    ecosystem: str
    is_locked: bool
    """Whether a tool chose the version, as opposed to the project asking for it."""
    edit: Edit
    row: DiffRow

    @property
    def is_bump(self) -> bool:
        return bool(self.before and self.after)


class _ParsedManifest(NamedTuple):
    changes: list[PackageChange]
    only_versions: bool
    """Whether the file's edits change nothing but the versions of packages."""


class Manifests:
    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = files

    @cached_property
    def changes(self) -> list[PackageChange]:
        """The changes in manifests, followed by the versions that were replaced in lock files."""
        changes = [change for parsed in self._parsed_files for change in parsed.changes]
        # The packages of one repository depend on each other and are released together, so a
        # change with the same numbers as the project's own version is part of that release.
        releases = {_bare_versions(change) for change in changes if change.name == OWN_PROJECT}
        changes = [change for change in changes if _bare_versions(change) not in releases]
        requested = [change for change in changes if not change.is_locked]
        known = {(change.ecosystem, key_of(change.name)) for change in requested}
        return requested + [
            change
            for change in changes
            if change.is_locked and change.is_bump
            if (change.ecosystem, key_of(change.name)) not in known
        ]

    @cached_property
    def only_manifests_changed(self) -> bool:
        """Whether the diff changes only manifests and lock files.

        A workflow or a Dockerfile counts as a manifest only if nothing but its versions changed.
        """
        return len(self._formats) == len(self._files) and all(
            parsed.only_versions or format.ecosystem not in ("action", "docker")
            for (_, format), parsed in zip(self._formats, self._parsed_files, strict=True)
        )

    @cached_property
    def only_versions_changed(self) -> bool:
        return self.only_manifests_changed and all(
            file.only_versions for file in self._parsed_files
        )

    @cached_property
    def _formats(self) -> list[tuple[ChangedFile, ManifestFormat]]:
        """The changed manifests with their formats, lock files last."""
        formats = []
        paths = {file.path for file in self._files}
        for file in self._files:
            if format := format_of(file.path):
                # pip-compile writes `requirements.txt` from `requirements.in`.
                is_compiled = f"{file.path.removesuffix('.txt')}.in" in paths
                formats.append((file, format._replace(is_lock=format.is_lock or is_compiled)))
        return sorted(formats, key=lambda pair: pair[1].is_lock)

    @cached_property
    def _parsed_files(self) -> list[_ParsedManifest]:
        parsed, rows_left = [], MAX_ROWS
        for file, format in self._formats:
            size = sum(map(len, file.hunks()))
            if size <= rows_left:
                rows_left -= size
                parsed.append(_parse_manifest(file, format))
            else:
                parsed.append(_ParsedManifest([], format.is_lock))
        return parsed


def _bare_versions(change: PackageChange) -> tuple[str, str]:
    return change.before.lstrip("^~=>"), change.after.lstrip("^~=>")


def _parse_manifest(file: ChangedFile, format: ManifestFormat) -> _ParsedManifest:
    edits = {row: edit for edit in file.edits for row in (*edit.removed, *edit.added)}
    old, new = _entries(file, format, "-"), _entries(file, format, "+")
    changes = []
    for key in {**new, **old}:
        before, after = _not_in(old[key], new[key]), _not_in(new[key], old[key])
        if old[key] and new[key] and not (before and after):
            continue  # The package is only listed one more time, or one time fewer.
        if changed := next((entry for entry in (*after, *before) if entry.row in edits), None):
            is_locked = format.is_lock or changed.indirect
            versions = _version(before), _version(after)
            place = edits[changed.row], changed.row
            changes.append(
                PackageChange(changed.name, *versions, format.ecosystem, is_locked, *place)
            )
    listed = {
        entry.row
        for side in (old, new)
        for key in side
        if key != OWN_PROJECT
        for entry in side[key]
    }
    if format.is_lock:
        return _ParsedManifest(changes, only_versions=True)
    only_versions = bool(changes) and all(
        row in listed or _is_incidental_line(row.text) for row in edits
    )
    return _ParsedManifest(changes, only_versions)


def _entries(file: ChangedFile, format: ManifestFormat, sign: str) -> dict[str, list[PackageEntry]]:
    """Return the entries on one side of the file's hunks, by package key."""
    entries = defaultdict(list)
    for edit in {id(edit.rows): edit for edit in file.edits}.values():
        for entry in format.read(
            list(_rows_of_side(edit.rows, sign)), edit.heading[:MAX_LINE_CHARS]
        ):
            entries[key_of(entry.name)].append(entry)
    return entries


def _rows_of_side(rows: list[DiffRow], sign: str) -> Iterator[DiffRow]:
    return (row for row in rows if row.sign in (sign, " ") and len(row.text) <= MAX_LINE_CHARS)


def _not_in(entries: list[PackageEntry], others: list[PackageEntry]) -> list[PackageEntry]:
    """Return the entries whose version is not among `others`.

    That leaves out context lines, and entries that only moved or gained a comma.
    """
    kept = {entry.row for entry in entries} & {entry.row for entry in others}
    versions = {_unspaced(entry.version) for entry in others if entry.row not in kept}
    return [
        entry
        for entry in entries
        if entry.row not in kept and _unspaced(entry.version) not in versions
    ]


def _unspaced(version: str) -> str:
    return version.replace(" ", "")


def _version(entries: list[PackageEntry]) -> str:
    return entries[0].version if entries else ""


def _is_incidental_line(text: str) -> bool:
    return not is_code(text) or bool(_GOES_WITH_A_VERSION.match(text))
