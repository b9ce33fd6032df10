"""Find the remaining uses of a removed name, leaving out other things that have the same name."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from bot.diagnosis.model import Location
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.renames.members import member_uses
from bot.diagnosis.repository.changes.renames.stale_uses import StaleUse
from bot.diagnosis.repository.code.code_text import Codebase, CodeText, columns_of
from bot.diagnosis.repository.code.imports import Import, imports_in, module_path, module_refers_to
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.code.scopes import (
    declares,
    local_scope,
    opening_of,
    qualifier_at,
    role_of,
    scope_of,
    shadows_of,
)
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.sources import language_of

MAX_REEXPORTS = 2

_IMPORT_LINE = Pattern(r"\s*(?:(?:pub(?:\(\w+\))? )?use|import|using)\b")
_CRATE = Pattern(r'(?m)^name *= *"([\w-]+)"')
_DOTTED = Pattern(r"""["']([\w.]+)[.:]$""")
_PATCHED = Pattern(r"""(?:patch\.object|[gs]etattr)\(([\w.]+), *["']$""")
_OWN_CRATE = ("crate", "super", "self")

RemovedNameScope = Literal["function", "file", "module", "member"]


class RemovedName(NamedTuple):
    """A definition that the diff removed."""

    name: str
    path: str
    line: int
    text: str
    """The text of the line that bound the name."""
    scope: RemovedNameScope
    owner: str = ""
    """The type that a member belonged to."""
    new: str | None = None
    """The name that can replace the removed one in a use."""
    former_importers: tuple[str, ...] = ()
    """The files from which the diff removed an import of the name. They may have re-exported it."""


_USES_CACHE: WeakKeyDictionary[
    Snapshot, dict[tuple[RemovedName, frozenset[Location]], list[StaleUse]]
] = WeakKeyDictionary()


def uses_of(
    removed: RemovedName, reported: Sequence[Location], codebase: Codebase
) -> list[StaleUse]:
    """Return the remaining uses of the name. `reported` are the locations of the failures.

    The result is cached, so that all the failures of one rename share one search.
    """
    cache = _USES_CACHE.setdefault(codebase.snapshot, {})
    if (key := (removed, frozenset(reported))) not in cache:
        cache[key] = _UseFinder(removed, reported, codebase).find()
    return cache[key]


class _UseFinder:
    def __init__(
        self, removed: RemovedName, reported: Sequence[Location], codebase: Codebase
    ) -> None:
        self._removed, self._reported, self._codebase = removed, reported, codebase
        self._language = language_of(removed.path)
        self._shadowed_rows: dict[str, set[int]] = {}

    def find(self) -> list[StaleUse]:
        removed = self._removed
        if removed.scope == "member":
            return member_uses(
                removed.name, removed.owner, removed.new, self._files, self._reported
            )
        return [use for file in self._files for use in self._uses_in(file)]

    def _imports_of_definition(self, file: CodeText, depth: int = MAX_REEXPORTS) -> list[Import]:
        """Return the file's imports of the defining module, or of one that re-exports the name."""
        return [
            statement
            for statement in imports_in(file)
            if self._provides_name(file, statement.module, depth)
        ]

    @cached_property
    def _files(self) -> list[CodeText]:
        removed = self._removed
        if removed.scope in ("function", "file"):
            return list(filter(None, [self._codebase.file(removed.path)]))
        first = [*sorted(place.path for place in self._reported), removed.path]
        return self._codebase.files_with(removed.name, first, self._language)

    def _provides_name(self, file: CodeText, module: str, depth: int) -> bool:
        """Return whether `module` has the definition, through at most `depth` re-exports."""
        removed, tree = self._removed, self._codebase.tree
        if module_refers_to(file.path, module, removed.path, tree):
            return True
        if depth == 0:
            return False
        for path in self._possible_reexporters:
            if path != file.path and module_refers_to(file.path, module, path, tree):
                if (reexporter := self._codebase.file(path)) is None:
                    return False
                return any(
                    statement.names.get(name) == name
                    for statement in self._imports_of_definition(reexporter, depth - 1)
                    for name in ("*", removed.name, removed.new or removed.name)
                )
        return False

    @cached_property
    def _possible_reexporters(self) -> list[str]:
        """The index files of the folders around the definition, and the name's former importers."""
        names = ("__init__.py", "index.ts", "index.js", "index.tsx", "index.mjs")
        index_files = (path for name in names for path in self._codebase.tree.named(name))
        enclosing = (path for path in index_files if self._removed.path.startswith(dirname(path)))
        return [*enclosing, *self._removed.former_importers]

    def _uses_in(self, file: CodeText) -> list[StaleUse]:
        """Return the uses in one file.

        Either all of them get a replacement or none does, since they depend on the same import.
        """
        name, new = self._removed.name, self._removed.new
        bare_lines, import_lines = self._lines_in_reach(file)
        shadowed = shadows_of(file, name, skipped=import_lines)
        uses, is_certain = list(self._uses_in_strings(file)), True
        for row, column in file.places_of(name):
            line, qualifier = file.bare[row], qualifier_at(file, row, column)
            is_reported = Location(file.path, row + 1) in self._reported
            if row in import_lines:
                is_alias = line[:column].endswith(" as ")
                is_use = not is_alias and line[column + len(name) :][:1] != "."
            elif qualifier is not None:
                is_only_candidate = is_reported and len(list(columns_of(name, line))) == 1
                is_use = is_only_candidate or self._names_its_module(file, qualifier)
            else:
                role = role_of(file, name, row, column)
                is_in_reach = row in bare_lines and row not in shadowed
                is_use = role != "label" and (is_in_reach or is_reported)
                if is_use and (role != "value" or self._is_new_name_taken(file, row)):
                    is_certain = False
            if is_use:
                uses.append(StaleUse(file.path, row, column, name, new))
        return uses if is_certain else [use._replace(new=None) for use in uses]

    def _is_new_name_taken(self, file: CodeText, row: int) -> bool:
        """Return whether the new name would refer to something else in this line."""
        removed = self._removed
        if not removed.new or removed.scope in ("function", "file"):
            return False
        if file.path == removed.path:
            scope = scope_of(file, row)
            taken = self._shadows(file, removed.new, {removed.line - 1})
            return len(scope) < len(file.lines) and row in taken
        imported = [statement.names for statement in imports_in(file)]
        imports_both = all(
            any(name in names.values() for names in imported)
            for name in (removed.name, removed.new)
        )
        import_rows = {
            i for statement in self._imports_of_definition(file) for i in statement.lines
        }
        return imports_both or row in self._shadows(file, removed.new, import_rows)

    def _shadows(self, file: CodeText, new: str, skipped: set[int]) -> set[int]:
        if file.path not in self._shadowed_rows:
            self._shadowed_rows[file.path] = shadows_of(file, new, skipped)
        return self._shadowed_rows[file.path]

    def _lines_in_reach(self, file: CodeText) -> tuple[range, set[int]]:
        """Return the lines where the bare name means the definition, and those that import it."""
        removed, all_lines = self._removed, range(len(file.lines))
        if removed.scope == "function":
            return local_scope(file, min(removed.line, len(all_lines)) - 1, removed.text), set()
        if file.path == removed.path:
            return all_lines, set()
        if self._language == "go":
            is_same_package = dirname(file.path) == dirname(removed.path)
            return (all_lines if is_same_package else range(0)), set()
        if self._language in ("py", "js"):
            imports = self._imports_of_definition(file)
            import_lines = {
                row
                for statement in imports
                if removed.name in statement.names
                for row in statement.lines
            }
            is_bound_by_import = any(
                removed.name in (*statement.names.values(), statement.alias)
                for statement in imports_in(file)
            )
            names = [removed.name]
            if not is_bound_by_import:
                # The name may come through `*`, or the diff fixed the import but not the uses.
                names += ["*", removed.new or "*"]
            is_bare = any(
                statement.names.get(name) == name for statement in imports for name in names
            )
            return (all_lines if is_bare else range(0)), import_lines
        return self._lines_in_reach_by_words(file)

    def _lines_in_reach_by_words(self, file: CodeText) -> tuple[range, set[int]]:
        """Do the work of `_lines_in_reach` for a language whose imports are not resolved.

        An import counts if it shares a word with the path of the defining file.
        """
        lines = set()
        for row, column in file.places_of(self._removed.name):
            bracket, before = opening_of(file, row, column)
            statement = (before if bracket == "{" and "::" in before else "") + file.bare[row]
            if _IMPORT_LINE.match(statement):
                if self._module_words.isdisjoint(set(words_of(statement)) - {self._removed.name}):
                    return range(0), set()
                lines.add(row)
        is_visible = not self._has_namesake and (
            self._language != "rs" or any("::*" in line for line in file.bare)
        )
        if lines or is_visible:
            return range(len(file.lines)), lines
        return range(0), lines

    @cached_property
    def _module_words(self) -> set[str]:
        path = self._removed.path
        words = {basename(module_path(path)), basename(dirname(path))}
        if self._language == "rs" and not self._has_namesake:
            manifest = self._codebase.file(f"{path.rpartition('src/')[0]}Cargo.toml")
            crate = _CRATE.search("\n".join(manifest.lines)) if manifest else None
            words.update(_OWN_CRATE)
            if crate:
                words.add(crate[1].replace("-", "_"))
        return words - {""}

    @cached_property
    def _has_namesake(self) -> bool:
        name = self._removed.name
        return any(
            declares(file, name, row) for file in self._files for row, _ in file.places_of(name)
        )

    def _names_its_module(self, file: CodeText, qualifier: str) -> bool:
        """Return whether `qualifier`, as in `qualifier.name`, refers to the defining module."""
        removed = self._removed
        if removed.scope != "module" or not qualifier:
            return False
        if self._language not in ("py", "js", "go"):
            return self._language != "java" and qualifier in self._module_words
        for statement in imports_in(file):
            modules = [statement.module] if statement.alias == qualifier else []
            if self._language == "py":
                prefix = (
                    statement.module if statement.module.endswith(".") else f"{statement.module}."
                )
                modules += [
                    prefix + name for name, alias in statement.names.items() if alias == qualifier
                ]
                if qualifier.split(".")[0] == statement.alias:
                    modules.append(qualifier)
            if any(self._provides_name(file, module, MAX_REEXPORTS) for module in modules):
                return True
            if self._language == "go" and modules and not dirname(removed.path):
                manifest = self._codebase.file("go.mod")
                return bool(manifest and f"module {statement.module}" in manifest.lines)
        return False

    def _uses_in_strings(self, file: CodeText) -> Iterator[StaleUse]:
        """Yield the uses in Python strings, such as in `__all__` and in `mock.patch`."""
        if self._language != "py":
            return
        name = self._removed.name
        for row, column in file.places_of(name, in_strings=True):
            line = file.uncommented[row]
            if line[column + len(name) :][:1] not in ("'", '"'):
                continue
            if dotted := _DOTTED.search(line[:column]):
                is_use = self._provides_name(file, dotted[1], MAX_REEXPORTS) or self._imports_name(
                    file, dotted[1]
                )
            elif target := _PATCHED.search(line[:column]):
                is_use = self._names_its_module(file, target[1])
            else:
                is_listed = opening_of(file, row, column)[1].startswith("__all__")
                is_use = is_listed and bool(self._lines_in_reach(file)[0])
            if is_use:
                yield StaleUse(file.path, row, column, name, self._removed.new)

    def _imports_name(self, file: CodeText, module: str) -> bool:
        """Return whether `module` imports the name from its definition.

        Tests patch a name in the module that imports it, and that import is being fixed too.
        """
        name, tree = self._removed.name, self._codebase.tree
        users = (
            other for other in self._files if module_refers_to(file.path, module, other.path, tree)
        )
        return any(
            statement.names.get(name) == name
            for user in users
            for statement in self._imports_of_definition(user)
        )
