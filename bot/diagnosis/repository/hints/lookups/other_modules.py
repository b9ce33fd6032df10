"""Advise on a missing Go, Rust, Dart, Ruby or Java package, from the nearest manifest."""

import re2

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    exists,
    files_named,
    folders_named,
    joined_path,
    nearest_files,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.known import well_known
from bot.diagnosis.repository.manifests.formats import JAVA_BUILDS

_GO = (
    r"no required module provides package ([\w./~-]+)",
    r"package ([\w./~-]+) is not in (?:std|GOROOT)",
)
_GO_MODULE = Pattern(r"(?m)^module\s+(\S+)")
_RUST = (
    r"(?:undeclared crate or module|unresolved module or unlinked crate|can't find crate for"
    r"|cannot find module or crate) `([a-z]\w*)`",
    r"unresolved import `([a-z]\w*)`",
)
_DART = (r"URI doesn't exist: 'package:(\w+)/", r"Couldn't resolve the package '(\w+)'")
_RUBY = (r"cannot load such file -- ([\w./-]+)",)
_JAVA = (r"package ([a-z][\w.]*) does not exist",)


def advice_on_other_module(failure: FailureContext) -> Advice | None:
    advisors = (
        (_GO, _advice_on_go),
        (_RUST, _advice_on_rust),
        (_DART, _advice_on_dart),
        (_RUBY, _advice_on_ruby),
        (_JAVA, _advice_on_java),
    )
    for patterns, advisor in advisors:
        if (match := failure.match(patterns)) and failure.file:
            return advisor(failure, failure.file, match[1])
    return None


def _nearest_manifest(failure: FailureContext, file: str, *names: str) -> tuple[str, str]:
    """Return the nearest manifest's path and text. The text is "" if none can be read."""
    paths = nearest_files(failure.tree, file, *names)
    if not paths:
        return "", ""
    return paths[0], failure.snapshot.text(paths[0]) or ""


def _mentions_word(text: str, word: str) -> bool:
    """Return whether `text` has `word` outside a `#` comment, taking `-` and `_` as equal."""
    spelling = "[-_]".join(map(re2.escape, word.replace("-", "_").split("_")))
    return bool(Pattern(rf"(?m)^[^#\n]*?(?:^|[^\w#-]){spelling}(?:$|[^\w-])").search(text))


def _advice_on_go(failure: FailureContext, file: str, package: str) -> Advice | None:
    path, text = _nearest_manifest(failure, file, "go.mod")
    if not text:
        return None
    folder, module = parent_of(path), _GO_MODULE.search(text)
    if module and package.startswith(f"{module[1]}/"):
        inside = package.removeprefix(f"{module[1]}/")
        if exists(failure.tree, folder + inside):
            return None
        missing = MissingPath(folder + inside, inside, file=file, is_imported=True)
        return advice_on_absent(failure, missing)
    parts = package.split("/")
    for start in range(1, min(len(parts), 4)):
        inside = "/".join(parts[start:])
        if module and "/" in inside and exists(failure.tree, folder + inside):
            return Advice(
                f"{code(path)} names the module {code(module[1])}. If its "
                f"{code(folder + inside)} is meant, import {code(f'{module[1]}/{inside}')}."
            )
    if "." in parts[0] and "/".join(parts[:3]) not in text:
        place = f" in {code(folder)}" if folder else ""
        return Advice(
            f"{code(path)} requires no module that has {code(package)}. "
            f"Run `go mod tidy`{place}, and commit `go.mod` and `go.sum`."
        )
    return None


def _advice_on_rust(failure: FailureContext, file: str, crate: str) -> Advice | None:
    """Advise on a missing crate, but only on a well-known one.

    rustc prints the same message for a module that is not in scope.
    """
    known = {name.replace("-", "_"): name for name in well_known()["rust"]["names"]}
    if not (package := known.get(crate)):
        return None
    path, text = _nearest_manifest(failure, file, "Cargo.toml")
    if not text:
        return None
    sections = [section for section in f"\n{text}".split("\n[") if _mentions_word(section, crate)]
    if not sections and not files_named(failure.tree, [f"{crate}.rs"]):
        return Advice(f"{code(path)} does not list {code(package)}. Add it to the dependencies.")
    is_for_tests = sections and all(section.startswith("dev-dep") for section in sections)
    if is_for_tests and file.startswith(f"{parent_of(path)}src/"):
        return Advice(
            f"{code(path)} lists {code(package)} only in `[dev-dependencies]`, which only tests, "
            "examples and benchmarks get. Move it to `[dependencies]`."
        )
    return None


def _advice_on_dart(failure: FailureContext, file: str, package: str) -> Advice | None:
    path, text = _nearest_manifest(failure, file, "pubspec.yaml")
    if not text:
        return None
    if not _mentions_word(text, package) and package != "flutter_gen":
        return Advice(f"{code(path)} does not list {code(package)}. Add it to the dependencies.")
    return None


def _advice_on_ruby(failure: FailureContext, file: str, feature: str) -> Advice | None:
    is_relative = "require_relative" in failure.excerpt_text
    if is_relative and (path := joined_path("", feature.removesuffix(".rb"))):
        missing = MissingPath(path, path.rpartition("/")[2], (".rb",), file, is_imported=True)
        return None if failure.tree.has(f"{path}.rb") else advice_on_absent(failure, missing)
    gem = feature.partition("/")[0]
    if "/" in feature or failure.tree.named(f"{gem}.rb") or folders_named(failure.tree, gem):
        return None
    path, text = _nearest_manifest(failure, file, "Gemfile")
    if not text:
        return None
    locked = failure.snapshot.text(f"{path}.lock") or ""
    if not _mentions_word(text + locked, gem) and (locked or "gemspec" not in text):
        return Advice(f"{code(path)} does not list {code(gem)}. Add the gem that provides it.")
    return None


def _advice_on_java(failure: FailureContext, file: str, package: str) -> Advice | None:
    """Advise on a missing subpackage of the project, or on a well-known library's package.

    Other packages get no advice, since a package's name does not tell which artifact has it.
    """
    root = file.partition("/java/")[0] + "/java/"
    path = root + package.replace(".", "/")
    is_project_package = package.count(".") >= 3 and exists(failure.tree, parent_of(path)[:-1])
    if is_project_package and not folders_named(failure.tree, package.replace(".", "/")):
        return advice_on_absent(failure, MissingPath(path, package, file=file), is_sure=False)
    artifacts = well_known()["artifacts"]
    prefixes = (prefix for prefix in artifacts if f"{package}.".startswith(f"{prefix}."))
    artifact = next((artifacts[prefix] for prefix in prefixes), "")
    build, text = _nearest_manifest(failure, file, *JAVA_BUILDS)
    if not text:
        return None
    if artifact and artifact.partition(":")[2].partition("-")[0] not in text.lower():
        return Advice(f"{code(build)} does not list {code(artifact)}. Add it as a dependency.")
    return None
