"""Find the imports and paths that still refer to a moved or removed file or folder."""

from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath, splitext

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.changes.renames.stale_uses import StaleUse
from bot.diagnosis.repository.changes.renames.written_paths import (
    FileMove,
    uses_as_folder,
    uses_as_path,
    written_like,
)
from bot.diagnosis.repository.code.code_text import Codebase, CodeText
from bot.diagnosis.repository.code.imports import (
    Import,
    imports_in,
    module_after_move,
    module_path,
    module_refers_to,
    resolve_module,
)
from bot.diagnosis.repository.code.scopes import qualifier_at, shadows_of
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.tree import Tree

_QUOTED_MODULE = Pattern(r"""["']([\w.]+)[.:]\w+["']|-m +([\w.]+)""")
"""Captures a Python module in `"app.cart.total"`, `"app.cli:main"` or `python -m app.cli`."""
_REQUIRE = Pattern(r"""\brequire(_relative)?[ (]["']([\w./-]+)["']""")
_JAVA_ROOT = Pattern(r"^(?:.*/)?(?:java|kotlin|scala)/|^src/")


def uses_of_files(
    overall_move: FileMove,
    moves: Sequence[FileMove],
    word: str,
    first_paths: list[str],
    folder: str,
    codebase: Codebase,
) -> list[StaleUse]:
    """Return the remaining uses of the old paths in `moves`.

    `overall_move` is the move of the single file or of the folder that holds the files. Every use
    contains `word`. `first_paths` are searched first, and `folder` is where the failed step ran.
    """
    uses: list[StaleUse] = []
    tree, is_folder = codebase.tree, overall_move not in moves
    for file in codebase.files_with(word, first_paths, None):
        imports = [
            statement
            for statement in imports_in(file)
            if word in statement.module or word in statement.names
        ]
        if file.language == "go":
            for statement in imports:
                uses += _in_go_import(file, statement, overall_move, codebase)
        elif file.language == "rb":
            for move in moves:
                uses += _in_ruby_requires(file, move)
        elif file.language == "java":
            uses += _in_java_imports(file, overall_move)
        else:
            for statement in imports:
                for move in moves:
                    uses += _in_import(file, statement, move, tree)
        in_text = [use for move in moves for use in _in_dotted_names(file, word, move, tree)]
        if is_folder:
            in_text += uses_as_folder(file, overall_move)
        else:
            in_text += uses_as_path(file, overall_move, folder, tree)
        import_rows = {row for statement in imports for row in statement.lines}
        uses += [use for use in in_text if use.row not in import_rows]
    return uses


def imports_broken_by_move(move: FileMove, codebase: Codebase) -> list[StaleUse]:
    """Return the moved file's relative imports that resolve only from its old location."""
    file, tree = codebase.file(move.new or ""), codebase.tree
    if file is None:
        return []
    uses = []
    for statement in imports_in(file):
        module = statement.module
        is_broken = module[0] == "." and not resolve_module(file.path, module, tree)
        if is_broken and (target := resolve_module(move.old, module, tree)):
            new = module_after_move(file.path, module, target, target, tree)
            uses.append(StaleUse(file.path, statement.row, statement.column, module, new))
    return uses


def _in_go_import(
    file: CodeText, statement: Import, move: FileMove, codebase: Codebase
) -> Iterator[StaleUse]:
    """Yield the old folder's place in a Go import path.

    Go code refers to a package by its folder's name. If that name changed, fixing the import is
    not enough, so the use gets no replacement.
    """
    manifest = codebase.file("go.mod")
    root, _, rest = f"{statement.module}/".rpartition(f"/{move.old}/")
    if manifest and f"module {root}" in manifest.lines:
        is_certain = move.new and (rest or basename(move.new) == basename(move.old))
        yield StaleUse(
            file.path,
            statement.row,
            statement.column + len(root) + 1,
            move.old,
            move.new if is_certain else None,
        )


def _in_java_imports(file: CodeText, move: FileMove) -> Iterator[StaleUse]:
    old, new = (_JAVA_ROOT.sub("", splitext(path or "")[0]).replace("/", ".") for path in move)
    for row, column in file.places_of(old):
        if file.bare[row].startswith("import ") and file.bare[row][column - 1] == " ":
            yield StaleUse(file.path, row, column, old, new or None)


def _in_import(file: CodeText, statement: Import, move: FileMove, tree: Tree) -> Iterator[StaleUse]:
    if module_refers_to(file.path, statement.module, move.old, tree):
        new = move.new and module_after_move(file.path, statement.module, move.old, move.new, tree)
        binds_full_name = file.language == "py" and statement.alias == statement.module
        yield StaleUse(file.path, statement.row, statement.column, statement.module, new)
        if binds_full_name:
            yield from _in_qualifiers(file, statement, statement.module, new)
        return
    stem = basename(module_path(move.old))
    package = statement.module if statement.module.endswith(".") else f"{statement.module}."
    if stem in statement.names and module_refers_to(file.path, package + stem, move.old, tree):
        yield from _in_import_from_package(file, statement, package + stem, move, tree)


def _in_import_from_package(
    file: CodeText, statement: Import, module: str, move: FileMove, tree: Tree
) -> Iterator[StaleUse]:
    """Yield the uses in Python's `from package import module`.

    A renamed module is imported `as` its old name, so that the rest of the file needs no change.
    """
    stem = module.rpartition(".")[2]
    new = ""
    if move.new:
        new = module_after_move(file.path, module, move.old, move.new, tree) or ""
    new_stem = new.rpartition(".")[2]
    package = new.removesuffix(new_stem)
    if package.strip("."):
        package = package[:-1]  # Drop the final dot, unless the package is only dots, as in `..`.
    can_change_package = package == statement.module or len(statement.names) == 1
    is_certain = bool(package and new_stem) and can_change_package
    needs_alias = statement.names[stem] == stem and new_stem != stem
    name = f"{new_stem} as {stem}" if needs_alias else new_stem
    places = [place for place in file.places_of(stem) if place[0] in statement.lines]
    for row, column in places[-1:]:
        yield StaleUse(file.path, row, column, stem, name if is_certain else None)
        if is_certain and package != statement.module:
            yield StaleUse(file.path, statement.row, statement.column, statement.module, package)


def _in_qualifiers(
    file: CodeText, statement: Import, module: str, new: str | None
) -> Iterator[StaleUse]:
    """Yield the places where Python code writes `a.b` after `import a.b`."""
    shadowed = shadows_of(file, module)
    for row, column in file.places_of(module):
        is_free = row not in shadowed and qualifier_at(file, row, column) is None
        is_label = file.bare[row][column + len(module) :][:1] == "="
        if not is_free or is_label:
            continue
        if not file.bare[row].lstrip().startswith(("import ", "from ")):
            yield StaleUse(file.path, row, column, module, new)


def _in_dotted_names(file: CodeText, word: str, move: FileMove, tree: Tree) -> Iterator[StaleUse]:
    """Yield the uses of a Python module in strings (`mock.patch`, entry points) and `python -m`."""
    if language_of(move.old) != "py" or file.language not in ("py", "sh", None):
        return
    importer = f"{file.path}.py"
    for row in {row for row, _ in file.places_of(word, in_strings=True)}:
        for match in _QUOTED_MODULE.finditer(file.uncommented[row]):
            group = 1 if match[1] else 2
            module = match[group]
            if ("." in module or group == 2) and module_refers_to(importer, module, move.old, tree):
                new = move.new and module_after_move(importer, module, move.old, move.new, tree)
                yield StaleUse(file.path, row, match.start(group), module, new)


def _in_ruby_requires(file: CodeText, move: FileMove) -> Iterator[StaleUse]:
    for row, _ in file.places_of(basename(splitext(move.old)[0]), in_strings=True):
        if not (match := _REQUIRE.search(file.uncommented[row])):
            continue
        is_relative, required = bool(match[1]), match[2]
        base = dirname(file.path) if is_relative else f"{move.old.rpartition('lib/')[0]}lib"
        if normpath(join(base, f"{required}.rb")) == move.old:
            new = move.new and written_like(required, splitext(move.new)[0], base)
            is_certain = new and (is_relative or not new.startswith(".."))
            yield StaleUse(file.path, row, match.start(2), required, new if is_certain else None)
