"""Read packages and their versions from a few adjacent lines of a manifest or a lock file.

Often only a diff's hunks are available, so a parser of whole files cannot be used. Each reader
takes adjacent rows, and the heading of the hunk that they come from.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.diff import DiffRow

MAX_LINE_CHARS = 1_000
OWN_PROJECT = ""
"""The name under which a project's own version is read."""
ANY_VERSION = "*"
"""The version of an entry that does not ask for a particular one."""


class PackageEntry(NamedTuple):
    """A package and its version, as a manifest or a lock file lists them."""

    name: str
    version: str
    row: DiffRow
    """The row that holds the version."""
    indirect: bool = False


EntryReader = Callable[[Sequence[DiffRow], str], Iterator[PackageEntry]]

_COMPARISON = r"(?:[<>]=?|[=!~]=|===?) *[\w.*+!-]+"
_REQUIREMENT = Pattern(
    r"(?P<name>[A-Za-z][\w.-]*) *(?:\[[\w, .-]*\])? *\(?"
    rf"(?P<version>{_COMPARISON}(?: *, *{_COMPARISON})*|@ *\S+)?(?:=\w+)?\)? *(?:[;#\\]|--|$)"
)
"""Matches a Python requirement such as `requests[socks]>=2,<3 ; python_version > "3.8"`."""
_CONDA_PIN = Pattern(r"^([\w.-]+) ?=+")
_STRING = Pattern(r""""((?:[^"\\]|\\.)*)"|'([^']*)\'""")
_SECTION = Pattern(r"\[+([^\]]+)\]+\s*(?:#|$)")
_KEY = Pattern(r"""\s*["']?([\w.-]+)["']?\s*[=:]\s*(.*)""")
_HOLDS_PACKAGES = Pattern(
    r"(?i)dependenc|requires?(?:$|_)|requirements|extras|deps$|^(?:dev-)?packages$|^versions$"
)
_IS_VERSION = Pattern(r"(?:[=<>!~^]+ *)?v?\d|\*$")
_SETTING = Pattern(r"(?:^|[_-]|min)version$|^(?:edition|resolver)$|[_-](?:python|requires)$")
_INLINE_VERSION = Pattern(r"""\b(?:version|rev|tag) *= *["']([^"']+)""")
_XML_TAG = Pattern(r"<(/?[\w.-]+)>([^<]*)")
_MAVEN_ARTIFACT_TAGS = ("dependency", "plugin", "parent", "extension", "path")


def on_one_line(*sources: str, name: str = OWN_PROJECT) -> EntryReader:
    """Return a reader for entries that take one line. The first pattern that matches reads a line.

    The patterns may capture `name`, `version` and `indirect`. The argument `name` is used for a
    pattern without that group.
    """
    patterns = [Pattern(source) for source in sources]

    def read(rows: Sequence[DiffRow], _heading: str) -> Iterator[PackageEntry]:
        for row in rows:
            if match := next(filter(None, (pattern.match(row.text) for pattern in patterns)), None):
                parts = match.groupdict()
                version = _STRING.sub(
                    lambda string: string[0][1:-1], parts["version"] or ANY_VERSION
                )
                yield PackageEntry(
                    parts.get("name", name), version, row, bool(parts.get("indirect"))
                )

    return read


def below_its_name(name: str, version: str) -> EntryReader:
    """Return a reader for files in which a version belongs to the last name above it.

    If the pattern `name` matches but captures nothing, the next version is not a package's.
    """
    name_line, version_line = Pattern(name), Pattern(version)

    def read(rows: Sequence[DiffRow], _heading: str) -> Iterator[PackageEntry]:
        package = ""
        for row in rows:
            if package and (match := version_line.match(row.text)):
                yield PackageEntry(package, match[1], row)
                package = ""
            elif match := name_line.match(row.text):
                package = next(filter(None, match.groups()), "")

    return read


def combined(*readers: EntryReader) -> EntryReader:
    return lambda rows, heading: (entry for read in readers for entry in read(rows, heading))


def requirements(rows: Sequence[DiffRow], _heading: str) -> Iterator[PackageEntry]:
    """Read a Python requirement from each line, or a conda requirement from each list item."""
    for row in rows:
        text = row.text.strip()
        if text.startswith("- "):
            text = _CONDA_PIN.sub(r"\1==", text[2:].rpartition("::")[2])
        yield from _requirement_entry(text, row)


def indented_requirements(rows: Sequence[DiffRow], heading: str) -> Iterator[PackageEntry]:
    """Read the requirements in `setup.cfg` or `tox.ini`.

    A word without a version counts as a package only under a key that lists packages.
    """
    key = heading
    for row in rows:
        text = row.text.strip()
        if row.text[:1].strip():
            key, _, text = text.partition("=")
        is_listed = _HOLDS_PACKAGES.search(key.partition("=")[0].strip())
        for entry in _requirement_entry(text.strip(), row):
            if is_listed or entry.version != ANY_VERSION:
                yield entry


def quoted_requirements(rows: Sequence[DiffRow], heading: str) -> Iterator[PackageEntry]:
    """Read the requirements in the lists of `pyproject.toml` or `setup.py`.

    Other lists hold keywords and the like, so a string there counts only if it has a version.
    """
    for row, section, key in _with_section_and_key(rows, heading):
        is_listed = _HOLDS_PACKAGES.search(key) or _HOLDS_PACKAGES.search(section)
        assigned = _KEY.match(row.text)
        if assigned and assigned[2].startswith("["):
            text = assigned[2]
        elif row.text.lstrip().startswith(('"', "'")):
            text = row.text
        else:
            continue
        for string in _STRING.finditer(text.partition(" #")[0]):
            for entry in _requirement_entry(string[1] or string[2] or "", row):
                if is_listed or _IS_VERSION.match(entry.version.replace(ANY_VERSION, "")):
                    yield entry


def toml_keys(rows: Sequence[DiffRow], heading: str) -> Iterator[PackageEntry]:
    """Read `name = "1.0"` and `name = { version = "1.0" }`, as in Cargo, Poetry and Pipenv."""
    for row, section, _ in _with_section_and_key(rows, heading):
        if not (assigned := _KEY.match(row.text)):
            continue
        name, value = assigned.groups()
        match = _INLINE_VERSION.search(value) if value.startswith("{") else _STRING.match(value)
        if not match or not (version := match[1]):
            continue
        table, _, last = section.rpartition(".")
        is_listed = _HOLDS_PACKAGES.search(section) if section else not _SETTING.search(name)
        if name == "version":
            yield PackageEntry(
                last if table.endswith("dependencies") else OWN_PROJECT, version, row
            )
        elif is_listed and (value.startswith("{") or _IS_VERSION.match(version)):
            yield PackageEntry(name, version.removeprefix("=="), row)


def toml_lock(rows: Sequence[DiffRow], _heading: str) -> Iterator[PackageEntry]:
    """Read the `name` and `version` pairs of a TOML lock file.

    The project itself is listed too: by uv with a local source, and by Cargo without a source.
    """
    for above, row, below in zip(rows, rows[1:], [*rows[2:], None], strict=False):
        if above.text.startswith('name = "') and row.text.startswith('version = "'):
            source = below.text if below else "source"
            is_local = source.startswith(("source = { editable", "source = { virtual", "depend"))
            name = above.text.split('"')[1] if source and not is_local else OWN_PROJECT
            yield PackageEntry(name, row.text.split('"')[1], row)


def pom(rows: Sequence[DiffRow], _heading: str) -> Iterator[PackageEntry]:
    parts: dict[str, str] | None = None
    for row in rows:
        for match in _XML_TAG.finditer(row.text):
            tag, text = match[1], match[2].strip()
            if tag.removeprefix("/") in _MAVEN_ARTIFACT_TAGS:
                parts = None if tag.startswith("/") else {}
            elif tag == "version" and text:
                coordinates = parts or {}
                name = ":".join(filter(None, map(coordinates.get, ("groupId", "artifactId"))))
                yield PackageEntry(name, text, row)
            elif tag.endswith((".version", "-version", "Version")) and _IS_VERSION.match(text):
                yield PackageEntry(tag, text, row)
            elif parts is not None:
                parts[tag] = text


def requirement_in(text: str) -> tuple[str, str] | None:
    """Return the name and the version of a Python requirement, or None if the text is not one."""
    match = _REQUIREMENT.match(text)
    return (match["name"], (match["version"] or ANY_VERSION).lstrip("=@ ")) if match else None


def _requirement_entry(text: str, row: DiffRow) -> Iterator[PackageEntry]:
    if requirement := requirement_in(text):
        yield PackageEntry(*requirement, row)


def _with_section_and_key(
    rows: Sequence[DiffRow], heading: str
) -> Iterator[tuple[DiffRow, str, str]]:
    """Yield each row with its table and the last key, as far as the hunk shows them."""
    section, key = "", heading.partition("=")[0].strip()
    for row in rows:
        if opened := _SECTION.match(row.text):
            section, key = opened[1], ""
        elif not row.text.lstrip().startswith("#"):
            assigned = _KEY.match(row.text)
            key = assigned[1] if assigned else key
            yield row, section, key
