"""Decide whether a name in one file refers to a given definition, or to another of that name."""

from itertools import islice
from posixpath import basename, dirname

from bot.diagnosis.model import StackFrame
from bot.diagnosis.repository.changes.index.removals import NameBinding
from bot.diagnosis.repository.code.code_text import Codebase, pattern_with_name
from bot.diagnosis.repository.code.declarations import TYPE_FIRST, is_distinctive
from bot.diagnosis.repository.code.imports import (
    imports_in,
    module_path,
    module_refers_to,
    resolve_module,
)
from bot.diagnosis.repository.code.outline import words_of
from bot.diagnosis.repository.code.scopes import declares, local_scope
from bot.diagnosis.repository.messages.absences import MissingName, type_named
from bot.diagnosis.repository.sources import SCOPED_BY_FILE, language_of

MAX_ANCESTORS = 5

_DECLARES_TYPE = r"\b(?:class|struct|interface) +NAME\b(?:<[^>]*>|\[[^]]*\])?([^{\[]*)"


def provided_missing_name(
    binding: NameBinding, missing: MissingName, place: StackFrame | None, codebase: Codebase
) -> bool:
    """Return whether the failing line got the missing name from this binding, and not another."""
    path, language = binding.edit.path, language_of(binding.edit.path)
    if binding.scope == "function":
        return missing.kind == "name" and bool(place and _is_in_scope(binding, place, codebase))
    if missing.owner:
        return _belongs_to(binding, missing.owner, place, codebase)
    if not place:
        return binding.scope == "module"
    if missing.kind == "member" and binding.scope != "member" and place.path == path:
        return False  # A file does not access its own top-level names as members of an object.
    if missing.kind == "name":
        if binding.scope == "member" and language not in (*TYPE_FIRST, "rb"):
            return False
        if language == "go" and binding.scope == "module":
            return dirname(path) == dirname(place.path)
        if binding.scope == "import" or (language in SCOPED_BY_FILE and place.path == path):
            return place.path == path
        if language not in SCOPED_BY_FILE and binding.scope == "module":
            return True
        if language == "py" and basename(path) == "conftest.py":
            return place.path.startswith(dirname(path))
        if language in SCOPED_BY_FILE and not _is_imported(missing.name, place.path, codebase):
            return False
    return may_refer_to(place.path, missing.name, path, binding.owner, codebase)


def _is_imported(name: str, path: str, codebase: Codebase) -> bool:
    """Return whether the file imports the name, by itself or through `*`.

    With `require` or `*`, a failed import of a name is reported only where the name is used.
    """
    file = codebase.file(path)
    imports = imports_in(file) if file else []
    return any(name in statement.names or "*" in statement.names for statement in imports)


def _is_in_scope(binding: NameBinding, place: StackFrame, codebase: Codebase) -> bool:
    if binding.edit.path != place.path or not place.line or place.line < binding.row.line:
        return False
    if (file := codebase.file(place.path)) is None or binding.row.line > len(file.lines):
        return place.line <= binding.edit.rows[-1].line
    scope = local_scope(file, binding.row.line - 1, binding.row.text)
    return place.line - 1 in scope


def _belongs_to(
    binding: NameBinding, owner: str, place: StackFrame | None, codebase: Codebase
) -> bool:
    """Return whether the binding is in `owner`, the type or module that lacks the name.

    This is checked because many types have a member such as `name` or `close`.
    """
    path, type_name = binding.edit.path, type_named(owner)
    if binding.scope == "member":
        return binding.owner == type_name or _inherits(type_name, binding, codebase)
    language, importer = language_of(path), place.path if place else path
    if language in SCOPED_BY_FILE and module_refers_to(importer, owner, path, codebase.tree):
        return True
    if language == "py":
        package = owner.replace(".", "/")
        return binding.scope == "module" and f"/{package}/" in f"/{path}"
    if language == "js":
        if f"/{module_path(owner)}".endswith(f"/{module_path(path)}"):
            return True
        # A folder's index file re-exports what the files below it export.
        folder = basename(module_path(owner)) if "/" in owner else ""
        return binding.scope == "module" and folder in path.split("/")[:-1]
    if binding.scope == "import" and language != "rs":
        return False
    # The root of a crate or of a Go module has a name that its path does not show.
    is_root = basename(path) == "lib.rs" or (language == "go" and "/" not in path)
    words = {*words_of(path.lower()), *words_of(binding.edit.heading.lower()), "crate", "super"}
    return type_name.lower() in words or (is_root and type_name.islower())


def _inherits(subtype: str, binding: NameBinding, codebase: Codebase) -> bool:
    """Return whether `subtype` inherits from the type that has the binding."""
    if not subtype:
        return False
    if not binding.owner:
        # The hunk does not show the binding's type, so go by the file's path.
        return subtype.lower() in words_of(binding.edit.path.lower())
    ancestry = [subtype]  # The loop appends base types as it finds them.
    for type_name in islice(ancestry, MAX_ANCESTORS):
        declaration = pattern_with_name(type_name, _DECLARES_TYPE)
        for file in codebase.files_with(type_name, [], language_of(binding.edit.path)):
            for row in {row for row, _ in file.places_of(type_name)}:
                if match := declaration.search(file.bare[row]):
                    bases = [word for word in words_of(match[1]) if word[0].isupper()]
                    ancestry += [base for base in bases if base not in ancestry]
        if binding.owner in ancestry:
            return True
    return False


def may_refer_to(user_path: str, name: str, path: str, owner: str, codebase: Codebase) -> bool:
    """Return whether `name` in the file `user_path` may refer to the definition in the file `path`.

    If `owner` is not empty, the definition is a member of that type.
    """
    if user_path == path:
        return True
    if (file := codebase.file(user_path)) is None:
        return is_distinctive(name) or dirname(user_path) == dirname(path)
    imports = imports_in(file)
    if not owner and file.language in ("py", "js"):
        for statement in (statement for statement in imports if name in statement.names):
            if module_refers_to(user_path, statement.module, path, codebase.tree):
                return True
            if imported_file := resolve_module(user_path, statement.module, codebase.tree):
                return path.startswith(f"{module_path(imported_file)}/")
            # A package of the same workspace is imported by its name.
            return basename(statement.module) in path.split("/")[:-1]
        if any(declares(file, name, row) for row, _ in file.places_of(name)):
            return False
    if is_distinctive(name):
        return True
    if any(
        module_refers_to(user_path, statement.module, path, codebase.tree) for statement in imports
    ):
        return True
    if file.language not in ("py", "js") and dirname(user_path) == dirname(path):
        return True
    words = (owner, basename(module_path(path)), "" if owner else basename(dirname(path)))
    return any(any(file.places_of(word, in_strings=True)) for word in words if word)
