"""Match the names that code imports to the packages that provide them."""

from functools import lru_cache

from bot.diagnosis.describe.package_keys import key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.code.imports import Import
from bot.diagnosis.repository.versions import is_named
from bot.diagnosis.signs import sign_table

_MAJOR = Pattern(r"v\d+$")
_VERSION_SUFFIX = Pattern(r"[._-]?[vV]ersion$")
_AFFIX = Pattern(r"^(?:python-|@types/|types-)|-(?:python|binary|headless|cpu|stubs)$")
_HOOK_AFFIX = Pattern(r"^mirrors-|-pre-commit(?:-mirror)?$")


def names_bound(statement: Import, language: str | None) -> set[str]:
    """Return the names that an import statement binds in the importing file."""
    names = {*statement.names.values(), statement.alias.partition(".")[0]}
    if language == "rs":
        names.add(statement.module)
    if language == "go" and _MAJOR.match(statement.alias):  # The path ends in the major version.
        names.update(statement.module.split("/")[-2:])
    return names


def provides(package: str, ecosystem: str, module: str) -> bool:
    """Return whether the package provides this module, namespace or class."""
    package, module = key_of(package), key_of(module)
    if ecosystem == "go":
        return f"{module}/".startswith(f"{package}/")
    if ecosystem in ("java", "cs"):
        namespace = package.partition(":")[0]
        return "." in namespace and f"{module}.".startswith(f"{namespace}.")
    if ecosystem == "php":
        return package == module.replace("\\", "/")
    parts = module.split("." if ecosystem == "py" else "/")
    keys = ["-".join(parts[:count]) for count in (1, 2, 3)] + ["/".join(parts[:2])]
    if ecosystem == "py":
        keys += sign_table("distribution").get(parts[0], ())
    return matches_any_key(package, ecosystem, keys)


def matches_any_key(package: str, ecosystem: str, keys: list[str]) -> bool:
    """Return whether any of the keys is the package's name or a common short form of it."""
    return _short_name(package, ecosystem) in keys or is_named(key_of(package), keys)


@lru_cache(maxsize=1024)
def _short_name(package: str, ecosystem: str) -> str:
    if ecosystem == "java":
        return key_of(_VERSION_SUFFIX.sub("", package.rpartition(":")[2]))
    affix = _HOOK_AFFIX if ecosystem == "pre-commit" else _AFFIX
    short = affix.sub("", key_of(package))
    return short.replace(".", "-") if ecosystem == "py" else short
