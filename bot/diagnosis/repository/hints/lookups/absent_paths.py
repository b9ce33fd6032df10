"""Work out why the repository lacks a path that the job did not find, and what was meant."""

from posixpath import basename, splitext
from typing import NamedTuple

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups import checkout, outputs
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    children,
    exists,
    files_named,
    folders_above,
    folders_named,
    in_other_case,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.ignores import ignored_by_git
from bot.diagnosis.repository.hints.lookups.mentions import (
    Mention,
    mention_of,
    rename_patch,
    written_in,
)
from bot.diagnosis.repository.hints.spelling import typo_correction
from bot.diagnosis.signs import signs

MAX_ALTERNATIVES = 3

_COMMON_NAME = Pattern(r"(?i)^(?:index|__init__|mod|readme|types|utils?|src|lib|tests?)(?:\.|$)")
_SOURCE = Pattern(
    r"\.(?:(?:ba)?sh|ps1|bat|py|[cm]?[jt]sx?|vue|svelte|s?css|rb|php|go|rs|dart|java|kts?|cs|swift"
    r"|c|cc|cpp|h|hpp|cmake|mk|gradle|slnx?|\w+proj|toml|cfg|ini|lock)$"
    r"|(?i:dockerfile|makefile|readme|license|requirements[^/]*\.txt|tsconfig)[^/]*$"
)
_RELATED_EXTENSIONS = (
    {".yml", ".yaml"},
    {".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx"},
    {".sln", ".slnx"},
)


class MissingPath(NamedTuple):
    """A path that a tool did not find, with what is known about how it was asked for."""

    path: str
    """The path from the repository's root."""
    written: str
    """The path as the author wrote it, or as near to that as is known."""
    endings: tuple[str, ...] = ("",)
    """The suffixes that the tool tries, as a bundler tries `.ts` and `/index.js`."""
    file: str | None = None
    """The file in which the path is written, if that is known."""
    start: str | None = None
    """The folder in which the step ran, if the path is relative to it."""
    is_input: bool = False
    """Whether the message shows it to be a file that people commit, whatever its name suggests."""
    is_imported: bool = False
    """Whether it is imported as code, though a build may generate it."""

    @property
    def paths(self) -> list[str]:
        return [self.path + ending for ending in self.endings]


def advice_on_absent(
    failure: FailureContext, missing: MissingPath, *, is_sure: bool = True
) -> Advice | None:
    """Advise on a path that the repository lacks.

    `is_sure` says that the folder which the path is relative to is known. Without it, advice is
    only given if the repository has something that matches the path.
    """
    path = missing.path
    if submodule := checkout.submodule_at(failure, path):
        return checkout.advice_to_fetch_submodule(failure, submodule)
    if checkout.is_behind_a_link(failure, path) or not checkout.has_commit_at_root(failure):
        return None
    case_variants = (in_other_case(failure.tree, candidate) for candidate in missing.paths)
    if other := next(filter(None, case_variants), None):
        return (
            _advice_on_letter_case(failure, missing, other) if failure.is_case_sensitive else None
        )
    if is_sure and (advice := _advice_on_output_folder(failure, missing)):
        return advice
    if not missing.is_input and outputs.may_be_made(failure, path):
        return None
    if not missing.is_input and outputs.is_output(failure, path):
        return _advice_on_build_output(failure, missing) if is_sure else None
    others = _paths_with_same_name(failure, missing)
    if advice := _advice_on_working_folder(failure, missing, others):
        return advice
    if outputs.may_hold_secrets(path) and not (missing.is_imported or _SOURCE.search(path)):
        if not is_sure:
            return None
        if others and failure.job.command_with(missing.written) and "/.env" not in f"/{path}":
            return _advice_on_other_location(failure, missing, others)
        may_mean_another_file = others and "/" not in path and path != ".env"
        return None if may_mean_another_file else _advice_on_secret_file(failure, missing)
    if not is_sure or (not missing.is_input and outputs.brings_unknown_files(failure)):
        return None
    return (
        _advice_on_template(failure, missing)
        or _advice_on_typo(failure, missing)
        or _advice_on_ignored(failure, missing)
        or _advice_on_other_location(failure, missing, others)
        or _general_advice(failure, missing)
    )


def _mention(failure: FailureContext, missing: MissingPath) -> Mention | None:
    return mention_of(failure, missing.written, missing.file)


def _correction_phrase(failure: FailureContext, missing: MissingPath) -> str:
    """Return the phrase "correct the path", followed by where the path is written if known."""
    file = f" in {code(missing.file)}" if missing.file else ""
    return f"correct the path{written_in(_mention(failure, missing)) or file}"


def _advice_on_letter_case(failure: FailureContext, missing: MissingPath, other: str) -> Advice:
    fact = f"The repository has {code(other)}, and Linux tells the two apart."
    corrected, mention = _recased(missing, other), _mention(failure, missing)
    if not mention or corrected == missing.written or _binds_a_name(missing, mention):
        return Advice(f"{fact} Use the same letter case in both.")
    patch = rename_patch(failure, mention, missing.written, corrected)
    return Advice(f"{fact} Write {code(corrected)}{written_in(mention)}.", patch)


def _recased(missing: MissingPath, other: str) -> str:
    """Return `missing.written` with the letter case of `other`, the path in the repository.

    The parts are paired from the end, where the written and the full path agree, apart from an
    extension that the tool replaces.
    """
    wanted, actual = missing.path.split("/"), other[: len(missing.path)].split("/")
    parts = missing.written.split("/")
    for back in range(1, min(len(parts), len(wanted), len(actual)) + 1):
        if parts[-back].startswith(wanted[-back]):
            parts[-back] = actual[-back] + parts[-back].removeprefix(wanted[-back])
    return "/".join(parts)


def _binds_a_name(missing: MissingPath, mention: Mention) -> bool:
    """Return whether the mention binds a name, as `import cart` and `mod cart;` do.

    Other lines then use that name, and a patch would have to change them too.
    """
    is_from_import = (
        mention.text.lstrip().startswith("from ") and mention.text.count(missing.written) == 1
    )
    return missing.is_imported and missing.written.isidentifier() and not is_from_import


def _advice_on_output_folder(failure: FailureContext, missing: MissingPath) -> Advice | None:
    folder = parent_of(missing.path)
    if exists(failure.tree, folder[:-1]) or not outputs.is_being_written(failure, missing.written):
        return None
    return Advice(
        f"The repository has no folder {code(folder)} to write in, and Git keeps no empty folder. "
        f"Create it first, as with `mkdir -p` in the step{failure.in_workflow()}."
    )


def _advice_on_build_output(failure: FailureContext, missing: MissingPath) -> Advice | None:
    """Advise on a missing build output, if the job has built nothing.

    A job that builds and then misses its own output has another fault.
    """
    is_named = failure.job.command_with(missing.written) or not failure.script
    if not is_named or not outputs.has_built_nothing(failure) or _is_installed(missing.path):
        return None
    return Advice(
        f"{code(missing.path)} is not in the repository, and the steps before only set up and "
        f"install. Build or download it before the step{failure.in_workflow()}."
    )


def _is_installed(path: str) -> bool:
    return not {"node_modules", "vendor", ".venv", "venv"}.isdisjoint(path.split("/"))


def _paths_with_same_name(failure: FailureContext, missing: MissingPath) -> list[str]:
    name = basename(missing.path)
    files = files_named(failure.tree, (name + end for end in missing.endings if "/" not in end))
    if files or "." in name:
        return files
    return folders_named(failure.tree, name)


def _advice_on_working_folder(
    failure: FailureContext, missing: MissingPath, others: list[str]
) -> Advice | None:
    """Advise on a path that is right, but from another folder than the step ran in."""
    if missing.start is None or not failure.step:
        return None
    tail = missing.path.removeprefix(missing.start)
    fitting = [other for other in others if f"/{other}".endswith(f"/{tail}")]
    if not fitting or len(fitting) > MAX_ALTERNATIVES or _is_local_copy(failure, missing):
        return None
    folder = fitting[0].removesuffix(tail).rstrip("/") or "."
    setting = code(f"working-directory: {folder}") if len(fitting) == 1 else "`working-directory`"
    remedy = _correction_phrase(failure, missing)
    if failure.script:
        remedy += f", or set {setting}"
    return Advice(
        f"The step runs in {folder_name(missing.start)}, which has no {code(tail)}. "
        f"The repository has {listed(fitting)}: {remedy}."
    )


def _is_local_copy(failure: FailureContext, missing: MissingPath) -> bool:
    """Return whether the path is a private file, such as `.env`, that the step does not name.

    Each project of a repository has its own, so the one of another project is not what was meant.
    """
    return outputs.may_hold_secrets(missing.path) and not failure.job.command_with(missing.written)


def _advice_on_secret_file(failure: FailureContext, missing: MissingPath) -> Advice:
    ignored = ignored_by_git(failure.snapshot, missing.path)
    why = f": {ignored} keeps it out" if ignored else ""
    templates = _templates(failure, missing.path)
    source = f"{code(templates[0])} or a secret" if templates else "a secret"
    return Advice(
        f"{code(missing.path)} is not in the repository{why}. Such a file may hold secrets, so "
        f"write it from {source} before the step{failure.in_workflow()}."
    )


def _templates(failure: FailureContext, path: str) -> list[str]:
    folder, name = parent_of(path), basename(path)
    return [
        folder + child
        for child in children(failure.tree, folder)
        if outputs.is_template_of(name, child)
    ]


def _advice_on_template(failure: FailureContext, missing: MissingPath) -> Advice | None:
    templates = (
        template_path for path in missing.paths[:3] for template_path in _templates(failure, path)
    )
    if not (template := next(templates, None)):
        return None
    return Advice(
        f"The repository has no {code(missing.path)}, only {code(template)}. "
        f"Make the file from it before the step{failure.in_workflow()}."
    )


def _advice_on_typo(failure: FailureContext, missing: MissingPath) -> Advice | None:
    """Advise on a typo or a wrong extension in the first part of the path that does not exist."""
    tree = failure.tree
    folder = next(
        parent for parent in folders_above(missing.path) if not parent or tree.below(parent)
    )
    name, slash, rest = missing.path.removeprefix(folder).partition("/")
    if missing.endings == ("",) or slash:
        stem, extension = splitext(name)
    else:
        stem, extension = name, ""
    extensions = next((kind for kind in _RELATED_EXTENSIONS if extension in kind), {extension})
    if not slash and not extension:
        extensions = set(missing.endings)
    stems = {
        splitext(child)[0]: child
        for child in children(tree, folder)
        if splitext(child)[1] in extensions
    }
    similar = stem if stem in stems else typo_correction(stem, stems)
    if not similar:
        return None
    other = folder + stems[similar] + slash + rest
    if other == failure.file:
        return None
    if not any(exists(tree, other + ending) for ending in ("", *missing.endings)):
        return None
    return Advice(
        f"The repository has no {code(missing.path)}, but it has {code(other)}. "
        f"If that is meant, {_correction_phrase(failure, missing)}."
    )


def _advice_on_ignored(failure: FailureContext, missing: MissingPath) -> Advice | None:
    """Advise on a path that a `.gitignore` file excludes."""
    # An import is assumed to have its importer's extension, since a project that is written in
    # `.ts` files may ignore `*.js`.
    importer_extension = splitext(missing.file or "")[1]
    ending = importer_extension if importer_extension in missing.endings else missing.endings[0]
    path = missing.path + ending
    ignored = ignored_by_git(failure.snapshot, path) if "." in basename(path) else None
    if not ignored and "." not in basename(missing.path):
        ignored = ignored_by_git(failure.snapshot, f"{missing.path}/")
    if not ignored:
        return None
    fact = f"{code(missing.path)} is not in the repository: {ignored} ignores it."
    if outputs.may_hold_secrets(path):
        return Advice(f"{fact} It may hold secrets, so write it in a step before this one.")
    # A pattern that spells the file's name was written for it. A wider one may catch it by chance.
    pattern_name = basename(ignored.pattern.rstrip("/"))
    is_deliberate = pattern_name in (basename(missing.path), basename(path))
    if (missing.is_input or missing.is_imported) and not is_deliberate:
        return Advice(f"{fact} Narrow that pattern or use `git add -f`, and commit it.")
    return Advice(f"{fact} Make it in a step before this one or, if it is source, commit it.")


def _advice_on_other_location(
    failure: FailureContext, missing: MissingPath, others: list[str]
) -> Advice | None:
    if basename(missing.path) in signs("project_file"):
        # Each project has such a file, so only one in a folder of the same name can be meant.
        folder = basename(parent_of(missing.path)[:-1])
        others = [other for other in others if basename(parent_of(other)[:-1]) == folder]
    others = [other for other in others if other != failure.file]
    if not others or len(others) > MAX_ALTERNATIVES or _COMMON_NAME.match(basename(missing.path)):
        return None
    return Advice(
        f"The repository has no {code(missing.path)}, but it has {listed(others)}. "
        f"If that is meant, {_correction_phrase(failure, missing)}."
    )


def _general_advice(failure: FailureContext, missing: MissingPath) -> Advice:
    fact = f"The repository has no {code(missing.path)}"
    correction = _correction_phrase(failure, missing)
    folder, ending = parent_of(missing.path), splitext(missing.path)[1]
    alike = [name for name in children(failure.tree, folder) if ending and name.endswith(ending)]
    if folder and 0 < len(alike) <= MAX_ALTERNATIVES and not missing.is_imported:
        fact += f" (that folder has {listed(alike)})"
    if missing.is_input or missing.is_imported or _SOURCE.search(missing.path):
        return Advice(f"{fact}. Commit it, or {correction}.")
    if "." not in basename(missing.path):
        return Advice(
            f"{fact}. If it is an empty folder, Git does not keep it: commit a file in it. "
            f"Otherwise {correction}."
        )
    if not exists(failure.tree, folder[:-1]):
        fact = f"The repository has no folder {code(folder)}"
    return Advice(f"{fact}. Commit it, make it before it is used, or {correction}.")
