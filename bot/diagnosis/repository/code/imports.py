"""Read the imports of a Python, JavaScript or Go file, and find the files that they refer to."""

from collections.abc import Iterator, Sequence
from itertools import islice
from posixpath import basename, dirname, join, normpath, relpath, splitext
from typing import NamedTuple
from weakref import WeakKeyDictionary

from bot.diagnosis.patterns import Match, Pattern
from bot.diagnosis.repository.code.code_text import CodeText
from bot.diagnosis.repository.sources import language_of
from bot.diagnosis.repository.tree import Tree

MAX_IMPORTS = 500

_PYTHON = Pattern(
    r"(?m)^[ \t]*(?:from +(?P<module>[\w.]+) +import *(?P<names>\([\w\s,]*\)|(?:[\w ,*]|\\\n)+)"
    r"|import +(?P<whole>[\w.]+)(?: +as +(?P<alias>\w+))?)"
)
_LIST = r"\{(?P<names>[\w$\s,:]*)\}"
_SPECIFIER = r"""["'](?P<module>[^"'\n]+)["']"""
_JAVASCRIPT = (
    Pattern(
        r"\b(?:import|export)\s+(?:type\s+)?(?:(?P<default>[\w$]+)\s*,?\s*)?"
        rf"(?:{_LIST}|\* as (?P<alias>[\w$]+)|(?P<star>\*))?\s*from\s*{_SPECIFIER}"
    ),
    Pattern(
        rf"(?:(?:{_LIST}|(?P<alias>[\w$]+)) *= *(?:await +)?)?"
        rf"\b(?:require(?:\.resolve|Actual)?|import(?:Actual)?|(?:jest|vi)\.\w*[mM]ock)"
        rf"(?:\(\s*| +){_SPECIFIER}"
    ),
)
_GO = Pattern(r'(?m)^(?:import +|\t)(?:(?P<alias>[\w.]+) +)?"(?P<module>[\w./~-]+)"[ \t]*$')
_PACKAGE_IMPORTS = {
    language: Pattern(rf"(?m)^[ \t]*{source}")
    for language, source in {
        "rs": r"(?:pub )?use (?P<module>\w+)(?P<names>[\w\s:,*{}]*);",
        "java": r"import (?:static )?(?P<module>[\w.]+)\.(?P<names>\w+|\*)",
        "cs": r"using (?:static )?(?P<module>[\w.]+);",
        "rb": r"""require ["'](?P<module>[\w/-]+)""",
        "php": r"use (?P<module>\w+\\\w+)(?P<names>[\w\\ ]*);",
        "dart": r"""import ["']package:(?P<module>\w+)/\S+(?: as (?P<alias>\w+))?""",
    }.items()
}
_ALIAS_OF_ROOT = Pattern(r"^(?:[@~#]|\$lib)/")
_PUNCTUATION = Pattern(r"[(){}:\\]")
_SOURCE_FOLDERS = ("", "src", "lib", "python")


class Import(NamedTuple):
    module: str
    """The module as it is written."""
    row: int
    """The index of the line on which the module is written."""
    column: int
    """The column at which the module is written."""
    lines: range
    """The indexes of the statement's lines."""
    names: dict[str, str]
    """Maps each imported name to its name in the importing file. `*` stands for everything."""
    alias: str
    """The name that the module itself has in the importing file."""


_IMPORTS_BY_FILE: WeakKeyDictionary[CodeText, list[Import]] = WeakKeyDictionary()


def imports_in(file: CodeText) -> list[Import]:
    if file not in _IMPORTS_BY_FILE:
        patterns = {"py": (_PYTHON,), "js": _JAVASCRIPT, "go": (_GO,)}.get(file.language or "", ())
        _IMPORTS_BY_FILE[file] = _parse_imports(file, patterns)
    return _IMPORTS_BY_FILE[file]


def package_imports_in(file: CodeText) -> list[Import]:
    """Return the file's imports, also in languages whose imports name a package and no file."""
    pattern = _PACKAGE_IMPORTS.get(file.language or "")
    return _parse_imports(file, [pattern]) if pattern else imports_in(file)


def _parse_imports(file: CodeText, patterns: Sequence[Pattern]) -> list[Import]:
    text = "\n".join(file.bare if file.language == "py" else file.uncommented)
    matches = (match for pattern in patterns for match in pattern.finditer(text))
    return [_import_of(match, text, file.language) for match in islice(matches, MAX_IMPORTS)]


def module_refers_to(importer: str, module: str, path: str, tree: Tree) -> bool:
    """Whether `module`, as `importer` writes it, is the file at `path`, which may be deleted."""
    if language_of(importer) == "py":
        return language_of(path) == "py" and python_root(importer, module, path, tree) is not None
    if language_of(importer) == "go":
        return f"/{module}".endswith(f"/{dirname(path)}")
    names = (path, splitext(path)[0], module_path(path) or ".")
    if module.startswith("."):
        target = normpath(join(dirname(importer), module))
        # TypeScript's imports name the file that it will be compiled to.
        return target in names or (target.endswith("js") and target[:-2] + "ts" == path.rstrip("x"))
    ending = _ALIAS_OF_ROOT.sub("", module)
    roots = (name.removesuffix(ending) for name in names if f"/{name}".endswith(f"/{ending}"))
    return "/" in module and any(importer.startswith(root.removesuffix("src/")) for root in roots)


def resolve_module(importer: str, module: str, tree: Tree) -> str | None:
    """Return the repository's file for a Python or JavaScript module, if exactly one fits."""
    is_python = language_of(importer) == "py"
    stem = module.rpartition(".")[2] if is_python else basename(module)
    endings = (".py",) if is_python else ("", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs")
    stems = {stem, stem.removesuffix(".js"), "__init__" if is_python else "index"}
    named = {path for name in stems for ending in endings for path in tree.named(name + ending)}
    paths = [path for path in named if module_refers_to(importer, module, path, tree)]
    return paths[0] if len(paths) == 1 else None


def module_path(path: str) -> str:
    """Return the path without its extension, or the folder for a file such as `index.js`."""
    stem = splitext(path)[0].removesuffix(".d")
    return dirname(stem) if basename(stem) in ("__init__", "index", "mod") else stem


def python_root(importer: str, module: str, path: str, tree: Tree) -> str | None:
    """Return the folder, with a final slash, from which the module's name leads to `path`."""
    name = module.lstrip(".").replace(".", "/")
    stem = splitext(path)[0].removesuffix("/__init__")
    if dots := len(module) - len(name):
        start = join(dirname(importer), *[".."] * (dots - 1))
        return "" if normpath(join(start, name)) == stem else None
    if not f"/{stem}".endswith(f"/{name}"):
        return None
    root, sibling = stem.removesuffix(name), join(dirname(importer), f"{name}.py")
    if root and tree.has(f"{root}__init__.py"):
        return None
    if (
        sibling != path
        and tree.has(sibling)
        and not tree.has(join(dirname(importer), "__init__.py"))
    ):
        return None
    is_on_path = importer.startswith(root) or basename(root[:-1]) in _SOURCE_FOLDERS
    return root if is_on_path or "/" in name or stem != splitext(path)[0] else None


def module_after_move(importer: str, module: str, old: str, new: str, tree: Tree) -> str | None:
    """Rewrite a module that refers to the file `old`, in the same style, to refer to `new`."""
    if language_of(importer) == "py":
        return _python_module(importer, module, old, new, tree)
    extension = splitext(module)[1]
    if old.endswith(f"{basename(module)}") and extension:
        target = new
    elif extension.endswith("js") and language_of(module):
        target = splitext(new)[0] + extension
    else:
        target = splitext(new)[0] if module.endswith("/index") else module_path(new)
    if module.startswith("."):
        relative = relpath(f"/{target}", f"/{dirname(importer)}")
        return relative if relative.split("/")[0] in (".", "..") else f"./{relative}"
    ending = _ALIAS_OF_ROOT.sub("", module)
    root = old[: max(old.rfind(ending), 0)]
    is_within = target.startswith(root)
    return module.removesuffix(ending) + target.removeprefix(root) if is_within else None


def _python_module(importer: str, module: str, old: str, new: str, tree: Tree) -> str | None:
    target = splitext(new)[0].removesuffix("/__init__")
    if module.startswith("."):
        steps = relpath(f"/{target}", f"/{dirname(importer)}").split("/")
        dots, parts = 1 + steps.count(".."), [step for step in steps if step.strip(".")]
        top = normpath(join(dirname(importer), *[".."] * (dots - 1)))
        if dots > len(module) - len(module.lstrip(".")) and not tree.has(f"{top}/__init__.py"):
            return None  # A relative import cannot leave its package.
    else:
        root = python_root(importer, module, old, tree) or ""
        dots, parts = 0, target.removeprefix(root).split("/")
        if not target.startswith(root) or parts[0] == "src":
            return None
    return "." * dots + ".".join(parts) if all(map(str.isidentifier, parts)) else None


def _import_of(match: Match, text: str, language: str | None) -> Import:
    parts = match.groupdict()
    module = parts.get("whole") or parts["module"]
    start = match.start(match.groups().index(module) + 1)
    if language != "py":
        start = match.start() + match[0].rfind(module)
    first = text.count("\n", 0, match.start())
    names = {"*": "*"} if parts.get("star") else dict(_names_in(parts.get("names") or ""))
    alias = parts.get("alias") or parts.get("default") or parts.get("whole") or ""
    return Import(
        module,
        first + text.count("\n", match.start(), start),
        start - text.rfind("\n", 0, start) - 1,
        range(first, first + match[0].count("\n") + 1),
        names,
        alias or (basename(module) if language == "go" else ""),
    )


def _names_in(names: str) -> Iterator[tuple[str, str]]:
    for item in _PUNCTUATION.sub(" ", names).split(","):
        if words := item.strip().removeprefix("type ").split():
            yield words[0], words[-1]
