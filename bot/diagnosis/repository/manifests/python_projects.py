"""Read the dependencies that a whole Python manifest lists, with their extra or group."""

import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.manifests.entries import requirement_in
from bot.diagnosis.repository.manifests.formats import entries_in, format_of

_WORD = Pattern(r"[\w.-]+")
_INCLUDED = Pattern(
    r"""(?m)^(?:-r|--requirement)[ =]*(\S+)|(?:["']|file: *)([\w./-]*requirements[\w./-]*\.txt)"""
)


class ListedDependency(NamedTuple):
    file: str
    name: str
    kind: str = ""
    """This is `extra` or `group`, or empty for a package that is always installed."""
    list_name: str = ""
    """The name of that extra or group."""


def files_included(text: str) -> Iterator[str]:
    """Return the requirements files that a manifest includes, with their paths as written."""
    return (match[1] or match[2] for match in _INCLUDED.finditer(text))


def listings_in(file: str, text: str) -> list[ListedDependency] | None:
    """Return the dependencies that a manifest lists, or None if the file is malformed."""
    if not file.endswith("pyproject.toml"):
        # pip accepts a requirements file of any name.
        entries = entries_in(file if format_of(file) else "requirements.txt", text)
        return [ListedDependency(file, entry.name) for entry in entries]
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    lists = list(_dependency_lists(document))
    implied = _implied_list_names(document, lists)
    listings: list[ListedDependency] = []
    for kind, list_name, entries in lists:
        for entry in entries:
            if not isinstance(entry, str) or not (requirement := requirement_in(entry)):
                continue
            name, _ = requirement
            if list_name in implied or "all" in implied:
                listings.append(ListedDependency(file, name))
            else:
                listings.append(ListedDependency(file, name, kind, list_name))
    return listings


def _dependency_lists(document: dict[str, Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """Yield the kind, the name and the entries of each list of dependencies."""
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    groups = _table(poetry, "group").items()
    for kind, list_name, entries in (
        ("", "", project.get("dependencies")),
        ("", "", poetry.get("dependencies")),
        ("group", "dev", poetry.get("dev-dependencies")),
        ("group", "dev", _table(document, "tool", "uv").get("dev-dependencies")),
        *(("extra", *pair) for pair in _table(project, "optional-dependencies").items()),
        *(("group", *pair) for pair in _table(document, "dependency-groups").items()),
        *(("group", *pair) for pair in _table(document, "tool", "pdm", "dev-dependencies").items()),
        *(("group", name, _table(group, "dependencies")) for name, group in groups),
    ):
        if isinstance(entries, list | dict):
            yield kind, list_name, list(entries)


def _implied_list_names(
    document: dict[str, Any], lists: list[tuple[str, str, list[Any]]]
) -> set[str]:
    """Return the names of the extras and groups that may be installed without being asked for.

    They are those that another one includes, and those that uv installs by default.
    """
    own_extras = f"{_table(document, 'project').get('name')}["
    texts = [str(_table(document, "tool", "uv").get("default-groups", ""))]
    texts += [
        str(entry)
        for _, _, entries in lists
        for entry in entries
        if isinstance(entry, dict) or str(entry).startswith(own_extras)
    ]
    return {word[0] for word in _WORD.finditer(" ".join(texts))}


def _table(table: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
