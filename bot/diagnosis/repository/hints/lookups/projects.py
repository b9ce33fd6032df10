"""Advise on a tool that ran in a folder without its project file, such as `package.json`."""

from posixpath import basename

from bot.diagnosis.repository.changes.steps.targets import FOLDER_OPTIONS
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups import checkout, outputs
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    exists,
    files_named,
    in_other_case,
    is_project_path,
    joined_folder,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.ignores import ignored_by_git

_FOLDER = r"""["'`(]?(?P<folder>[^\s"'`()]+?)["'`)]?"""
_PROJECTS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("package.json",): (
        r"ENOENT: no such file or directory, open '(?P<folder>[^']*)package\.json'",
        rf"No package\.json (?:\(or [^)]*\) was )?found in {_FOLDER}\.?$",
        rf"(?:Couldn't|could not) find a package\.json file (?:in {_FOLDER}$|to install)",
    ),
    ("Cargo.toml",): (rf"could not find `Cargo\.toml` in {_FOLDER} or any parent",),
    ("pom.xml",): (rf"there is no POM in this directory {_FOLDER}\. ",),
    ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"): (
        rf"Directory {_FOLDER} does not contain a Gradle build",
    ),
    ("go.mod",): (
        r"go\.mod file not found in current|does not contain main module|no modules spec",
    ),
    ("pubspec.yaml",): (r"No pubspec\.yaml file found|Expected to find project root in current",),
    ("pyproject.toml", "setup.py"): (
        rf"Directory {_FOLDER} is not installable",
        rf"(?:file://)?{_FOLDER} does not appear to be a Python project",
        rf"could not find a pyproject\.toml file in {_FOLDER} or its|No `pyproject\.toml` found in",
    ),
    ("Gemfile",): (r"Could not locate Gemfile",),
    ("composer.json",): (rf"could not find a composer\.json file in {_FOLDER}$",),
    ("Makefile", "makefile", "GNUmakefile"): (r"^make: .*No targets specified and no makefile",),
    ("CMakeLists.txt",): (
        rf"The source directory {_FOLDER} does not (?:appear to )?contain (?:a )?CMakeLists",
    ),
    ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"): (
        r"no configuration file provided: not found",
    ),
    ("*.sln", "*.slnx", "*.csproj", "*.fsproj"): (r"MSB1003: Specify a project or solution",),
}


def advice_on_project(failure: FailureContext) -> Advice | None:
    for names, sources in _PROJECTS.items():
        if match := failure.match(sources, whole=failure.finding.tool == "cmake"):
            printed_folder = match.groupdict().get("folder")
            if printed_folder is None and any(
                command.option_values(*FOLDER_OPTIONS) for command in failure.job.step_commands
            ):
                return None
            start = (
                failure.folder if printed_folder is None or printed_folder.startswith(".") else ""
            )
            folder = joined_folder(start, printed_folder or "")
            return None if folder is None else advice_on_folder(failure, folder, names)
    return None


def advice_on_folder(failure: FailureContext, folder: str, names: tuple[str, ...]) -> Advice | None:
    """Advise on `folder`, in which a tool found none of the project files `names`."""
    files = _project_files(failure, names)
    if here := [file for file in files if parent_of(file) == folder]:
        return (
            None
            if failure.job.runs_elsewhere
            else checkout.advice_on_not_checked_out(failure, here[0])
        )
    if folder and (submodule := checkout.submodule_at(failure, folder[:-1])):
        return checkout.advice_to_fetch_submodule(failure, submodule)
    if not checkout.has_commit_at_root(failure) or checkout.is_behind_a_link(failure, folder):
        return None
    if failure.job.runs_elsewhere and "compose.yaml" not in names:
        return None
    if folder and (outputs.is_output(failure, folder[:-1]) or not is_project_path(folder)):
        return None
    if not exists(failure.tree, folder[:-1]):
        return advice_on_absent(failure, MissingPath(folder[:-1], basename(folder[:-1])))
    if not _is_folder_known(failure):
        return None
    if not files:
        return _advice_on_missing_project(failure, folder + names[0])
    depth = files[0].count("/")
    files = [file for file in files if file.count("/") == depth]
    project_folders = {parent_of(file)[:-1] or "." for file in files}
    if len(project_folders) == 1:
        setting = code(f"working-directory: {min(project_folders)}")
    else:
        setting = "`working-directory`"
    remedy = f"Set {setting} for the step" if folder == failure.folder else "Correct the folder"
    return Advice(
        f"There is no {code(basename(files[0]))} in {folder_name(folder)}, but the repository has "
        f"{listed(files)}. {remedy}{failure.in_workflow()}."
    )


def _is_folder_known(failure: FailureContext) -> bool:
    """Return whether the step called the tool itself, so that the tool's folder is known.

    A script of the repository may have called the tool in another folder.
    """
    in_script = failure.file and failure.file.endswith((".sh", ".py", ".js", ".txt"))
    return (
        not in_script and len({command.folder for command in failure.job.step_commands} - {""}) <= 1
    )


def _advice_on_missing_project(failure: FailureContext, path: str) -> Advice | None:
    name = basename(path)
    if "*" in name or outputs.brings_unknown_files(failure) or outputs.may_be_made(failure, path):
        return None
    if name == "Makefile" and not outputs.has_built_nothing(failure):
        return None  # An earlier step may have been meant to generate the Makefile.
    if in_other_case(failure.tree, path) or ignored_by_git(failure.snapshot, path):
        return advice_on_absent(failure, MissingPath(path, name, is_input=True))
    return Advice(
        f"The repository has no {code(name)} in any folder. "
        f"Add one, or change the step{failure.in_workflow()}."
    )


def _project_files(failure: FailureContext, names: tuple[str, ...]) -> list[str]:
    if not names[0].startswith("*"):
        return files_named(failure.tree, names)
    endings = tuple(name[1:] for name in names)
    files = (
        path for path in failure.tree.paths if path.endswith(endings) and is_project_path(path)
    )
    return sorted(files, key=lambda file: file.count("/"))
