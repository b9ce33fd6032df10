"""Build the line that would import a name into a file, and find where it belongs."""

from collections.abc import Iterator
from posixpath import basename

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import Codebase, CodeText, pattern_with_name
from bot.diagnosis.repository.code.imports import (
    Import,
    imports_in,
    module_after_move,
    resolve_module,
)
from bot.diagnosis.repository.code.outline import depth_of
from bot.diagnosis.repository.editing import patch_for

_IMPORT_LINE = r"^(?:import (?:static )?|use )(?:\w+(?:\.|::|\\))+NAME;?$"
_ANY_IMPORT = Pattern(r"^(?:import|use) ")
_IS_COMMONJS = Pattern(r"\brequire\(|\bmodule\.exports\b")


def import_lines_like(
    name: str, other: CodeText, file: CodeText, codebase: Codebase
) -> Iterator[str]:
    """Yield the lines with which `file` would import `name` in the way that `other` does."""
    for imported in imports_in(other):
        if name not in (imported.alias, *imported.names.values()):
            continue
        if other is not file and depth_of(other.lines[imported.lines[0]]):
            continue  # An indented import may be deferred to break a cycle, or be for types only.
        module: str | None = imported.module
        if imported.module[0] == "." and other is not file:
            target = resolve_module(other.path, imported.module, codebase.tree)
            if target == file.path or not target:
                continue
            module = module_after_move(file.path, imported.module, target, target, codebase.tree)
        if module and (line := _import_statement(name, imported, module, other, file)):
            yield line
    if other.language not in ("java", "rs", "php"):
        return
    for row, _ in other.places_of(name):
        line = other.bare[row].rstrip()
        is_relative = line.startswith(("use super", "use self"))
        if pattern_with_name(name, _IMPORT_LINE).match(line) and not is_relative:
            line = line.rstrip(";")
            if file.path.endswith((".kt", ".kts", ".scala", ".groovy")):
                yield line.replace("import static ", "import ")
            else:
                yield f"{line};"


def _import_statement(
    name: str, imported: Import, module: str, other: CodeText, file: CodeText
) -> str | None:
    """Rewrite `imported`, an import in `other`, as a statement that imports `name` into `file`.

    `module` is the imported module as `file` must spell it.
    """
    original = next((exported for exported, local in imported.names.items() if local == name), None)
    first_line = other.uncommented[imported.lines[0]].strip()
    if file.language == "go":
        if basename(module) == name:
            return f'import "{module}"'
        return f'import {name} "{module}"'
    if file.language == "py":
        statement = f"from {module} import {original}" if original else f"import {module}"
        return statement if name == (original or module) else f"{statement} as {name}"

    # What is left is JavaScript or TypeScript.
    is_commonjs = any(map(_IS_COMMONJS.search, file.bare))
    is_renamed = original not in (None, name)
    is_es_import = first_line.startswith("import")
    mixes_module_systems = other is not file and is_commonjs == is_es_import
    if is_renamed or first_line.startswith("export") or mixes_module_systems:
        return first_line if other is file else None
    existing_lines = (file.lines[existing.row] for existing in imports_in(file))
    style_sample = next(existing_lines, other.lines[imported.row]).rstrip()
    quote = "'" if "'" in style_sample else '"'
    semicolon = ";" if style_sample.endswith(";") else ""
    if original:
        binding = f"{{ {name} }}"
    elif f"* as {name}" in first_line:
        binding = f"* as {name}"
    else:
        binding = name
    if is_commonjs:
        return f"const {binding} = require({quote}{module}{quote}){semicolon}"
    whole_import = "".join(other.bare[row] for row in imported.lines)
    is_type = first_line.startswith("import type ") or f"type {name}" in whole_import
    keyword = "import type" if is_type else "import"
    return f"{keyword} {binding} from {quote}{module}{quote}{semicolon}"


def is_listed_in_import(name: str, file: CodeText) -> bool:
    return any(_ANY_IMPORT.match(file.bare[row]) for row, _ in file.places_of(name))


def patch_adding(line: str, file: CodeText, codebase: Codebase) -> str | None:
    if (last := _end_of_imports(file)) is None:
        return None
    return patch_for(codebase.snapshot, file.path, {last + 1: [file.lines[last], line]})


def _end_of_imports(file: CodeText) -> int | None:
    """Return the index of the last line of the first block of imports, or None to add none."""
    if file.language in ("py", "js"):
        line_ranges = (imported.lines for imported in imports_in(file))
        statements = sorted(line_ranges, key=lambda lines: lines.start)
        statements = [lines for lines in statements if not depth_of(file.lines[lines[0]])]
    elif file.language == "go":
        return None  # A name such as `errors` or `log` may mean another package here.
    else:
        rows = (
            row for row, text in enumerate(file.bare) if _ANY_IMPORT.match(text) and "{" not in text
        )
        statements = [range(row, row + 1) for row in rows]
    last = None
    for lines in statements:
        if last is not None and any(map(str.strip, file.bare[last + 1 : lines.start])):
            break
        last = lines[-1]
    return last
