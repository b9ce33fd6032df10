"""Advise on a module that Python cannot import, from the repository or from a distribution."""

import sys
from posixpath import basename

from bot.diagnosis.describe.package_keys import dotless_key_of, key_of
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.checkout import (
    advice_on_not_checked_out,
    advice_to_fetch_submodule,
    has_commit_at_root,
    submodules,
)
from bot.diagnosis.repository.hints.lookups.environments import advice_on_environment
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
from bot.diagnosis.repository.hints.lookups.known import well_known
from bot.diagnosis.repository.hints.lookups.outputs import is_output
from bot.diagnosis.repository.hints.lookups.requirements import Requirements
from bot.diagnosis.repository.hints.spelling import typo_correction
from bot.diagnosis.signs import sign_table

_NO_MODULE = (r"No module named '?([A-Za-z_][\w.]*\w)(?:'|$)(?:[^;]|$)",)
_NOT_INSTALLABLE = ("distutils", "imp", "cgi", "tomllib", "zoneinfo", "pkg_resources", "pip")
"""When one of these is missing, the cause is a version and not an unlisted dependency."""
_ENDINGS = (".py", "/__init__.py")


def advice_on_python_module(failure: FailureContext) -> Advice | None:
    if not (module := _missing_module(failure)):
        return None
    top_package = module.partition(".")[0]
    if (
        top_package in sys.stdlib_module_names
        or top_package in _NOT_INSTALLABLE
        or top_package.startswith("_")
    ):
        return None
    if not has_commit_at_root(failure) or "pip-build-env" in failure.excerpt_text:
        return None
    distribution = _distribution_of(module)
    local_paths = [] if distribution else _local_modules(failure, top_package)
    if "." in module and not distribution:
        return _advice_on_local_submodule(failure, module, local_paths)
    requirements = Requirements(failure)
    names = {dotless_key_of(module), distribution or key_of(module)}
    if (
        requirements.is_installed_by_name(names)
        or (listings := requirements.listings(names)) is None
    ):
        return None
    if listings and not local_paths:
        advice = requirements.why_not_installed(listings)
        return advice or advice_on_environment(failure, requirements, listings[0])
    if local_paths:
        return (
            None
            if listings
            else _advice_on_import_path(failure, top_package, local_paths, requirements)
        )
    if not distribution and (advice := _advice_on_absent_local_module(failure, top_package)):
        return advice
    return _advice_on_unlisted(failure, module, distribution, requirements)


def _distribution_of(module: str) -> str | None:
    """Return the distribution that provides a well-known module, or None for any other module.

    A guessed name may belong to a stranger's package.
    """
    key = key_of(module)
    if renamed := sign_table("distribution").get(key):
        return renamed[0]
    if distribution := well_known()["distributions"].get(key):
        return str(distribution)
    return key if key in well_known()["python"]["names"] else None


def _local_modules(failure: FailureContext, name: str) -> list[str]:
    """Return the repository's modules and packages that `import name` may mean, likeliest first."""
    tree, importer = failure.tree, failure.file or ""
    packages = (f"{folder}/" for folder in folders_named(tree, name))
    paths = [
        *(path for path in packages if _is_package(failure, path)),
        *(path for path in files_named(tree, [f"{name}.py"]) if path != importer),
    ]
    nearby_folders = (*folders_above(importer), "src/")
    outermost = (
        path
        for path in paths
        if parent_of(path) in nearby_folders or not tree.has(f"{parent_of(path)}__init__.py")
    )
    # Paths in a nearby folder come first, and within each group the shortest.
    return sorted(outermost, key=lambda path: (parent_of(path) not in nearby_folders, len(path)))


def _is_package(failure: FailureContext, folder: str) -> bool:
    """Return whether `folder` is a Python package.

    Without `__init__.py` it may be any folder of scripts, so an import must name a module in it.
    """
    if failure.tree.has(f"{folder}__init__.py"):
        return True
    sources = (file[len(folder) :] for file in failure.tree.below(folder) if file.endswith(".py"))
    names = {source.partition("/")[0].removesuffix(".py") for source in sources}
    text = f"{failure.message} {failure.excerpt_text} {failure.script}"
    references = Pattern(rf"\b{basename(folder[:-1])}(?:\.| import )(\w+)").finditer(text)
    if any(match[1] in names for match in references):
        return True
    return bool(names) and "." in _missing_module(failure)


def _missing_module(failure: FailureContext) -> str:
    match = failure.match(_NO_MODULE)
    return match[1] if match else ""


def _advice_on_local_submodule(
    failure: FailureContext, module: str, local_paths: list[str]
) -> Advice | None:
    """Advise on a missing submodule of one of the repository's packages.

    Python found the package, and the message names the first part below it that is missing.
    """
    inside = module.replace(".", "/")
    paths = [
        parent_of(local_path) + inside for local_path in local_paths if local_path.endswith("/")
    ]
    paths = [path for path in paths if exists(failure.tree, parent_of(path)[:-1])]
    if len(paths) != 1 or any(exists(failure.tree, paths[0] + end) for end in ("", ".py", ".pyx")):
        return None
    if (name := basename(inside)).startswith("_"):
        return None  # Such a module is mostly compiled or generated.
    return advice_on_absent(
        failure, MissingPath(paths[0], name, _ENDINGS, failure.file, is_imported=True)
    )


def _advice_on_import_path(
    failure: FailureContext, name: str, local_paths: list[str], requirements: Requirements
) -> Advice | None:
    local_path, job = local_paths[0], failure.job
    root = parent_of(local_path)
    is_unambiguous = len(local_paths) == 1 or root in (*folders_above(failure.file or ""), "src/")
    if not is_unambiguous or job.runs_elsewhere or requirements.has_own_environments:
        return None
    if advice := advice_on_not_checked_out(failure, local_path):
        return advice
    fact = f"{code(name)} is the repository's own {code(local_path)}"
    if job.variable("PYTHONPATH") or "PYTHONPATH" in failure.script:
        remedy = f"Check that the `PYTHONPATH` of the step{failure.in_workflow()} has"
        return Advice(f"{fact}. {remedy} {folder_name(root)}.")
    value = f"${{{{ github.workspace }}}}/{root}".rstrip("/")
    remedy = f"Set {code(f'PYTHONPATH: {value}')} for the step{failure.in_workflow()}"
    projects = (f"{root.removesuffix('src/')}{file}" for file in ("pyproject.toml", "setup.py"))
    if (
        any(map(failure.tree.has, projects))
        and job.has_known_installs
        and not requirements.installs_project
    ):
        remedy += ", or install the project"
    return Advice(f"{fact}, and {folder_name(root)} is not on the import path. {remedy}.")


def _advice_on_absent_local_module(failure: FailureContext, name: str) -> Advice | None:
    """Advise on a module of the project that is misspelt, ignored by Git or in a Git submodule."""
    if matching_submodules := [
        path for path in submodules(failure) if key_of(basename(path)) == key_of(name)
    ]:
        return advice_to_fetch_submodule(failure, matching_submodules[0])
    for folder in dict.fromkeys((parent_of(failure.file or ""), failure.folder, "")):
        missing = MissingPath(folder + name, name, _ENDINGS, failure.file, is_imported=True)
        files = (child for child in children(failure.tree, folder) if child.endswith(".py"))
        siblings = (file.removesuffix(".py") for file in files)
        candidates = (other for other in siblings if name not in other and other not in name)
        is_typo = typo_correction(name, candidates)
        if is_typo or any(in_other_case(failure.tree, path) for path in missing.paths):
            return advice_on_absent(failure, missing)
    for path in (f"{name}.py", f"{name}/"):
        ignored = ignored_by_git(failure.snapshot, failure.folder + path)
        if ignored and name in ignored.pattern and name not in ("build", "dist", "coverage"):
            return Advice(
                f"The repository has no module {code(name)}, and {ignored} would keep it out. "
                "Make it in a step before this one or, if it holds no secret, commit it."
            )
    return None


def _may_be_built(failure: FailureContext, module: str, requirements: Requirements) -> bool:
    """Return whether the module may be the project's: generated, compiled or in another folder."""
    tree = failure.tree
    texts = (failure.snapshot.text(file) or "" for file in requirements.files)
    return bool(
        is_output(failure, f"{module}.py")
        or any(tree.named(module + ending) for ending in (".py", ".pyx", ".pyi", ".cpp"))
        or folders_named(tree, module)
        or any(key_of(module) in key_of(text) for text in texts)
    )


def _advice_on_unlisted(
    failure: FailureContext, module: str, distribution: str | None, requirements: Requirements
) -> Advice | None:
    if requirements.has_own_environments:
        return None
    if not distribution and _may_be_built(failure, module, requirements):
        return None
    installs, file = requirements.installs, requirements.main_file
    if failure.job.has_known_installs and not (
        requirements.installed_files or requirements.installs_project
    ):
        if installs:
            fact = "The job installs packages only by name"
            place = f"to the install{failure.in_workflow(installs[-1])}"
        else:
            fact = "The job installs nothing"
            place = f"in a step before the one{failure.in_workflow()}"
    elif file:
        verb = "does" if len(requirements.files) == 1 else "do"
        fact = (
            f"{listed([file, *requirements.files])} {verb} not list {code(distribution or module)}"
        )
        place = f"to {code(file)}"
    else:
        return None
    if distribution:
        return Advice(f"{fact}. Add {code(distribution)} {place}.")
    return Advice(
        f"The repository has no module {code(module)} in any folder. {fact}. If it is the "
        f"project's own, commit it or drop the import. Otherwise add its package {place}."
    )
