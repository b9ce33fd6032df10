"""Advise on a member that a module or type of the repository lacks, and suggest similar ones."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.code_text import Codebase, CodeText
from bot.diagnosis.repository.code.declarations import declaration_in, type_around
from bot.diagnosis.repository.code.imports import imports_in, resolve_module
from bot.diagnosis.repository.code.outline import SCANNED_CHARS, depth_of, head_of
from bot.diagnosis.repository.code.scopes import block_from
from bot.diagnosis.repository.hints.advice import Advice, code, listed
from bot.diagnosis.repository.hints.names.unimported import files_declaring
from bot.diagnosis.repository.hints.spelling import similar_names
from bot.diagnosis.repository.messages.absences import MissingName, type_named

MAX_NAMES_SHOWN = 3
MAX_LINES_READ = 5_000

# This matches a field, as in `self.total = 0`, `total?: number`, `TOTAL,` or Go's `Total int`.
_MEMBER = Pattern(
    r"^\s*(?:(?:self|this)\.(\w+) *[:=]|(?:[a-z]+ +)*(\w+)\??(?::[^:]|,?$| +[\w*\[]+$))"
)
_CALLABLE = Pattern(r"(\w+)(?:<[^(]*>)?\(")
_INDIRECT_EXPORT = Pattern(r"\bexport \*|\bimport \*$|\bexports\b|\b__getattr__\b")
"""With any of these, a module may export names that its top-level declarations do not show."""


def advice_on_member(missing: MissingName, file: CodeText, codebase: Codebase) -> Advice | None:
    if not missing.owner:
        return None
    if file.language in ("py", "js"):
        tree = codebase.tree
        path = resolve_module(file.path, missing.owner, tree)
        if file.language == "py" and resolve_module(
            file.path, f"{missing.owner}.{missing.name}", tree
        ):
            return None  # The member is a submodule of that package, which was not imported.
        if not path and "/" in missing.owner:
            path = tree.resolve(missing.owner)
        if path:
            if not (module := codebase.file(path)):
                return None
            return _advice_on_module_member(missing.name, module, file, codebase)
    return _advice_on_type_member(missing.name, type_named(missing.owner), file, codebase)


def _advice_on_module_member(
    name: str, module: CodeText, importer: CodeText, codebase: Codebase
) -> Advice | None:
    lines = module.bare[:MAX_LINES_READ]
    top_level = {
        head.name: line for line in lines if not depth_of(line) and (head := head_of(line))
    }
    if any(module.places_of(name)):
        is_unexported = (
            module.language == "js"
            and name in top_level
            and not top_level[name].startswith("export")
        )
        if not is_unexported or any(map(_INDIRECT_EXPORT.search, lines)):
            return None
        return Advice(
            f"{code(module.path)} declares {code(name)} but does not export it. Export it there."
        )
    fact = f"{code(module.path)} has no {code(name)}"
    exported = [
        declared
        for declared, line in top_level.items()
        if module.language == "py" or line.startswith("export")
    ]
    if "__init__" in module.path:
        for imported in imports_in(module):
            exported.extend(imported.names.values())
    declaring_files = files_declaring(name, codebase.files_with(name, [], module.language))
    paths = [file.path for file in declaring_files if file.path != importer.path]
    if 0 < len(paths) <= MAX_NAMES_SHOWN:
        return Advice(
            f"{fact}, but there is one in {listed(paths)}."
            f" Correct the import in {code(importer.path)}."
        )
    if similar := listed(similar_names(name, exported)[:MAX_NAMES_SHOWN]):
        return Advice(
            f"{fact}, but it has {similar}. Correct the name in {code(importer.path)}, or add it."
        )
    if any(map(_INDIRECT_EXPORT.search, lines)):
        return None
    if declaring_files or not codebase.saw_everything:
        return Advice(f"{fact}. Add it there, or correct the import in {code(importer.path)}.")
    return Advice(
        f"{fact}, and no other file of the repository declares it."
        f" Add it there, or stop using it in {code(importer.path)}."
    )


def _advice_on_type_member(
    name: str, owner: str, failing_file: CodeText, codebase: Codebase
) -> Advice | None:
    """Suggest members of the type `owner` that resemble `name`.

    The error already says that the type lacks the name, so only a similar name is worth a hint.
    """
    sources = [imported.module for imported in imports_in(failing_file) if owner in imported.names]
    is_from_library = any(
        not resolve_module(failing_file.path, module, codebase.tree) for module in sources
    )
    if not owner[:1].isupper() or is_from_library:
        return None
    blocks = [
        (file, row)
        for file in codebase.files_with(owner, [failing_file.path], failing_file.language)
        for row in sorted({row for row, _ in file.places_of(owner)})
        if (head := declaration_in(file.bare[row], owner, file.language)) and head.kind == "type"
    ]
    if len({file.path for file, _ in blocks}) != 1:
        return None
    file = blocks[0][0]
    rows = [row for _, start in blocks for row in block_from(file.bare, start)[1:]]
    if file.language == "go":
        functions = (row for row, line in enumerate(file.bare) if line.startswith("func ("))
        rows += [row for row in functions if type_around(file.bare, row) == owner]
    depth = depth_of(next((file.bare[row] for row in rows if file.bare[row].strip(" \t{")), ""))
    lines = (file.bare[row][:SCANNED_CHARS].rstrip() for row in rows[:MAX_LINES_READ])
    members = [
        _member_in(line, file.language)
        for line in lines
        if depth_of(line) <= depth or "self." in line
    ]
    similar = listed(similar_names(name, filter(None, members))[:MAX_NAMES_SHOWN])
    if name in members or not similar:
        return None
    return Advice(
        f"{code(owner)} in {code(file.path)} has {similar}."
        f" If that is what {code(name)} means, correct the name in {code(failing_file.path)}."
    )


def _member_in(line: str, language: str | None) -> str | None:
    if (called := _CALLABLE.search(line)) and declaration_in(line, called[1], language):
        return str(called[1])
    match = _MEMBER.match(line)
    return (match[1] or match[2]) if match else None
