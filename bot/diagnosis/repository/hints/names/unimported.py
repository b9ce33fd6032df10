"""Advise on a name that a file uses without importing it, from how other files get that name."""

from collections.abc import Sequence
from posixpath import basename, dirname

from bot.diagnosis.repository.code.code_text import Codebase, CodeText
from bot.diagnosis.repository.code.declarations import declaration_in, is_distinctive
from bot.diagnosis.repository.code.imports import imports_in, module_refers_to
from bot.diagnosis.repository.code.outline import depth_of, words_of
from bot.diagnosis.repository.code.scopes import qualifier_at, shadows_of
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.names.import_lines import (
    import_lines_like,
    is_listed_in_import,
    patch_adding,
)
from bot.diagnosis.repository.hints.names.undeclared import advice_on_undeclared, may_declare
from bot.diagnosis.repository.sources import is_test_file

_LANGUAGES_WITH_IMPORTS = ("py", "js", "java", "rs", "php", "dart", "go")
_HEADERS = (".h", ".hh", ".hpp")


def advice_on_import(
    name: str, file: CodeText, use: tuple[int, int], codebase: Codebase
) -> Advice | None:
    """Advise on the import of `name`, which failed at the line index and column `use` of `file`."""
    if file.language not in (*_LANGUAGES_WITH_IMPORTS, "c") or shadows_of(file, name):
        return None
    if any(import_lines_like(name, file, file, codebase)) or is_listed_in_import(name, file):
        return None
    mentioning = codebase.files_with(name, [], file.language)
    others = [other for other in mentioning if other.path != file.path]
    if qualifier_at(file, *use) is not None:
        return _advice_on_extension(name, file, use, others, codebase)
    declaring_files = files_declaring(name, others)
    importers = _importers(name, file, others, codebase)
    if len(importers) == 1:
        line, importer = next(iter(importers.items()))
        return _advice_from_importer(name, file, line, importer, declaring_files, codebase)
    if len(declaring_files) == 1 and (is_distinctive(name) or name[0].isupper()):
        return _advice_from_declaration(name, file, declaring_files[0])
    if importers or any(is_listed_in_import(name, other) for other in others):
        return None
    return advice_on_undeclared(name, file, use, others, codebase)


def _importers(
    name: str, file: CodeText, others: Sequence[CodeText], codebase: Codebase
) -> dict[str, CodeText]:
    """Map each line that would import `name` into `file` to the first file that imports it so."""
    return {
        line: other
        for other in reversed(others)
        for line in import_lines_like(name, other, file, codebase)
    }


def _advice_on_extension(
    name: str, file: CodeText, use: tuple[int, int], others: list[CodeText], codebase: Codebase
) -> Advice | None:
    """Advise on a Kotlin extension, which must be imported although it is used like a member."""
    if not file.path.endswith(".kt"):
        return None
    fact = f"{code(file.path)} does not import {code(name)}"
    next_char = file.bare[use[0]][use[1] + len(name) :].lstrip()[:1]
    is_call = name[0].islower() and next_char in ("(", "{")
    importers = _importers(name, file, others, codebase)
    if len(importers) != 1:
        is_known = any(may_declare(other, name) for other in (file, *others))
        hint = f"{fact} by name. If it is an extension function, add its import."
        return Advice(hint) if is_call and not is_known else None
    [(line, importer)] = importers.items()
    receivers = _receivers_at(file, *use)
    for other in (other for other in others if is_listed_in_import(name, other)):
        if any(receivers & _receivers_at(other, *position) for position in other.places_of(name)):
            return _advice_from_importer(
                name, file, line, other, files_declaring(name, others), codebase
            )
    hint = f"{fact}. If it is the one that {code(importer.path)} imports, add {code(line)}."
    return Advice(hint) if is_call else None


def files_declaring(name: str, files: Sequence[CodeText]) -> list[CodeText]:
    """Return the files, other than tests, that declare `name` for other files to use."""
    return [
        file
        for file in files
        if not is_test_file(file.path) and (file.language != "c" or file.path.endswith(_HEADERS))
        if any(
            not depth_of(file.bare[row]) and declaration_in(file.bare[row], name, file.language)
            for row, _ in file.places_of(name)
        )
    ]


def _advice_from_importer(
    name: str,
    file: CodeText,
    line: str,
    importer: CodeText,
    declaring_files: list[CodeText],
    codebase: Codebase,
) -> Advice:
    """Advise to add the import `line`, which follows the example of `importer`."""
    declaring_file = None
    if len(declaring_files) == 1:
        # The import leads to that file only if it has a word of the path, the extension aside.
        path_words = set(words_of(declaring_files[0].path)[:-1])
        if path_words & set(words_of(line)):
            declaring_file = declaring_files[0]
    lacks = f"{code(file.path)} does not import {code(name)}"
    if declaring_file:
        fact = f"{lacks}, which {code(declaring_file.path)} declares."
    else:
        fact = f"{lacks}."
    # Two modules that import each other may fail to load.
    is_circular = declaring_file and any(
        module_refers_to(declaring_file.path, imported.module, file.path, codebase.tree)
        for imported in imports_in(declaring_file)
    )
    patch = None if is_circular else patch_adding(line, file, codebase)
    return Advice(f"{fact} Add {code(line)}, as in {code(importer.path)}.", patch)


def _advice_from_declaration(name: str, file: CodeText, declaring_file: CodeText) -> Advice | None:
    is_in_same_folder = dirname(file.path) == dirname(declaring_file.path)
    if file.language == "go" or (file.language in ("java", "php") and is_in_same_folder):
        return None  # No import is needed within a package.
    is_mentioned = any(basename(declaring_file.path) in line for line in file.uncommented)
    if file.language in ("c", "dart") and (is_mentioned or name[0] == "_"):
        return None
    verb = "include" if file.language == "c" else "import"
    is_unexported = declaring_file.language == "js" and not any(
        "export" in declaring_file.bare[row] for row, _ in declaring_file.places_of(name)
    )
    remedy = "Export it there, and import it." if is_unexported else f"Add the {verb}."
    fact = f"{code(file.path)} does not {verb} it"
    return Advice(f"{code(name)} is declared in {code(declaring_file.path)}, and {fact}. {remedy}")


def _receivers_at(file: CodeText, row: int, column: int) -> set[str]:
    """Return the capitalised names of what the member at this position is accessed on.

    They are the type that begins the call chain, and the qualifier right before the member.
    """
    lines = [*file.bare[max(row - 20, 0) : row], file.bare[row][:column]]
    start = next((line for line in reversed(lines) if not line.lstrip().startswith(".")), "")
    chain_start = "".join(words_of(start.rpartition("=")[2].partition(".")[0])[-1:])
    qualifier = ".".join((qualifier_at(file, row, column) or "").split(".")[-2:])
    return {receiver for receiver in (chain_start, qualifier) if receiver[:1].isupper()}
