"""Advise on a failed import or include of one of the repository's own files."""

from posixpath import basename, splitext

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.checkout import advice_to_fetch_submodule, submodules
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    children,
    exists,
    joined_path,
    nearest_files,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.mentions import mention_of, rename_patch, written_in

_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".d.ts", ".json")
SCRIPT_ENDINGS = ("", *_SCRIPTS, *(f"/index{ending}" for ending in _SCRIPTS[:4]))

# This matches an entry of `paths` in `tsconfig.json`, such as `"@/*": ["./src/*"]`.
_ALIAS = Pattern(r"""["']([^"'*\s]+/)\*["']\s*:\s*\[\s*["']([^"'*]*)\*["']""")
_BASE_URL = Pattern(r'"baseUrl"\s*:\s*"([^"]*)"')
_TS_CONFIGS = ("tsconfig.json", "jsconfig.json", "tsconfig.app.json", "tsconfig.base.json")
_OWN_RESOLVERS = {
    r"^Cannot find module '[^']+' from '": ("Jest", "moduleNameMapper", ("jest.config.",)),
    r'[Ff]ailed to resolve import "': ("Vite", "resolve.alias", ("vite.config.", "vitest.config.")),
}
"""For each error pattern: the tool, its alias setting, and how its config files' names begin."""
MISSING_HEADER = (
    r"fatal error: '?([\w./+\\-]+\.(?:h|hh|hpp|hxx|cuh|inc|mod)|[\w/]+)'?:?"
    r" (?:No such file|file not found)",
    r"Cannot open include file: '([^']+)'",
)
_RUST_MODULE = (r"file not found for module `(\w+)`",)
_DART_FILE = (r"Target of URI doesn't exist: '([^']+)'", r"Error when reading '([^']+)'")
_FOREIGN_HEADER = Pattern(r"(?i)^(?:windows|conio|io|direct|process|config|version|python)\.h$")


def advice_on_file_import(failure: FailureContext) -> Advice | None:
    if not (file := failure.file):
        return None
    if match := failure.match(MISSING_HEADER):
        return _advice_on_header(failure, file, match[1])
    if match := failure.match(_RUST_MODULE):
        return _advice_on_rust_module(failure, file, match[1])
    if match := failure.match(_DART_FILE):
        return _advice_on_dart_file(failure, file, match[1])
    return None


def advice_on_script_import(
    failure: FailureContext, importer: str, specifier: str
) -> Advice | None:
    """Advise on a relative or aliased import in JavaScript or TypeScript."""
    written = specifier.partition("?")[0]
    if written.startswith("."):
        path = joined_path(parent_of(importer), written)
    else:
        path = _resolve_alias(failure, importer, written)
    if not path:
        return None
    stem, extension = splitext(path)
    if extension == ".js" and importer.endswith((".ts", ".tsx")) and failure.tree.lacks(path):
        # TypeScript imports `a.ts` by the name of its output.
        missing = MissingPath(
            stem, written, (".ts", ".tsx", ".d.ts", ".js"), importer, is_imported=True
        )
        is_there = any(map(failure.tree.has, missing.paths))
        return None if is_there else advice_on_absent(failure, missing)
    has_extension = extension in (*_SCRIPTS, ".css", ".scss", ".svg", ".png", ".jpg", ".webp")
    missing = MissingPath(path, written, ("",) if has_extension else SCRIPT_ENDINGS, importer)
    if existing_file := next(filter(failure.tree.has, missing.paths), None):
        advice = _advice_on_extension(failure, missing, existing_file)
        return advice or _advice_on_alias(failure, written, existing_file)
    if exists(failure.tree, path):
        return None
    return advice_on_absent(failure, missing._replace(is_imported=True))


def _advice_on_extension(
    failure: FailureContext, missing: MissingPath, existing_file: str
) -> Advice | None:
    is_module = failure.match([r"ERR_MODULE_NOT_FOUND|ERR_UNSUPPORTED_DIR_IMPORT"])
    if (
        not is_module
        or existing_file == missing.path
        or not existing_file.endswith((".js", ".mjs"))
    ):
        return None
    corrected = missing.written + existing_file.removeprefix(missing.path)
    mention = mention_of(failure, missing.written, missing.file)
    return Advice(
        f"The repository has {code(existing_file)}, and Node adds no extension to an ES module's "
        f"import. Write {code(corrected)}{written_in(mention)}.",
        rename_patch(failure, mention, missing.written, corrected),
    )


def _advice_on_alias(failure: FailureContext, written: str, file_path: str) -> Advice | None:
    """Advise on an alias that TypeScript's `paths` resolve, but Jest's or Vite's resolver lacks."""
    tools = (tool for source, tool in _OWN_RESOLVERS.items() if failure.match([source]))
    if written.startswith(".") or not (tool := next(tools, None)):
        return None
    name, setting, config_prefixes = tool
    folder = parent_of(next(iter(nearest_files(failure.tree, file_path, "package.json")), ""))
    configs = [
        folder + file for file in children(failure.tree, folder) if file.startswith(config_prefixes)
    ]
    place = f" in {listed(configs)}" if configs else ""
    return Advice(
        f"{code(written)} is {code(file_path)} by TypeScript's `paths`, which {name} does not read "
        f"by itself. Give the same alias in `{setting}`{place}."
    )


def _resolve_alias(failure: FailureContext, importer: str, specifier: str) -> str | None:
    """Resolve an alias with the `paths` of the nearest configuration that has a matching entry."""
    for config in nearest_files(failure.tree, importer, *_TS_CONFIGS)[:2]:
        text = failure.snapshot.text(config) or ""
        aliases = [alias for alias in _ALIAS.finditer(text) if specifier.startswith(alias[1])]
        if alias := max(aliases, key=lambda alias: len(alias[1]), default=None):
            base = _BASE_URL.search(text)
            target = alias[2] + specifier.removeprefix(alias[1])
            return joined_path(parent_of(config), f"{base[1] or '.'}/{target}" if base else target)
    return None


def _advice_on_header(failure: FailureContext, file: str, written: str) -> Advice | None:
    name = written.replace("\\", "/")
    files = failure.tree.named(basename(name))
    fitting = [path for path in files if f"/{path}".lower().endswith(f"/{name.lower()}")]
    if _FOREIGN_HEADER.match(name) or len(fitting) > 1:
        return None
    if not fitting:
        words = {word.lower() for word in splitext(name)[0].split("/")}
        matching_submodules = [
            path for path in submodules(failure) if basename(path).lower() in words
        ]
        if matching_submodules:
            return advice_to_fetch_submodule(failure, matching_submodules[0])
        path = joined_path(parent_of(file), name) if name.startswith(".") else None
        return advice_on_absent(failure, MissingPath(path, written, file=file)) if path else None
    root = fitting[0][: -len(name)]
    if not fitting[0].endswith(name):
        return advice_on_absent(failure, MissingPath(root + name, written, file=file))
    mention = mention_of(failure, written, file)
    if not mention or f'"{written}"' not in mention.text or root == parent_of(file):
        return None
    return Advice(
        f"The repository has {code(fitting[0])}. If that is meant, add {folder_name(root)} to the "
        f"include path of {code(file)}."
    )


def _advice_on_rust_module(failure: FailureContext, file: str, name: str) -> Advice | None:
    """Advise on a `mod name;` whose file is missing.

    A file of any name may be a crate's root, whose modules lie beside it. So unless `file` has one
    of the usual names, the log must show that the compiler searched its subfolder.
    """
    is_root = basename(file) in ("lib.rs", "main.rs", "mod.rs")
    if not is_root and f"{splitext(basename(file))[0]}/{name}.rs" not in failure.excerpt_text:
        return None
    folder = parent_of(file) if is_root else f"{splitext(file)[0]}/"
    missing = MissingPath(folder + name, name, (".rs", "/mod.rs"), file, is_imported=True)
    return None if any(map(failure.tree.has, missing.paths)) else advice_on_absent(failure, missing)


def _advice_on_dart_file(failure: FailureContext, file: str, written: str) -> Advice | None:
    project = parent_of(next(iter(nearest_files(failure.tree, file, "pubspec.yaml")), ""))
    if written.startswith("package:"):
        package, _, inside = written.removeprefix("package:").partition("/")
        manifest = failure.snapshot.text(f"{project}pubspec.yaml") or ""
        if f"\nname: {package}\n" not in f"\n{manifest}":
            return None
        path = joined_path(f"{project}lib/", inside)
    else:
        path = joined_path(
            project if "when reading" in failure.message else parent_of(file), written
        )
    if not path or exists(failure.tree, path):
        return None
    return advice_on_absent(
        failure, MissingPath(path, basename(written), file=file, is_imported=True)
    )
