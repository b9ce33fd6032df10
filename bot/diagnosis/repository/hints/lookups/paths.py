"""Advise on a file or folder that a message reports as missing."""

from posixpath import basename

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.absent_paths import MissingPath, advice_on_absent
from bot.diagnosis.repository.hints.lookups.checkout import advice_on_not_checked_out
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import (
    exists,
    files_named,
    folders_named,
    in_other_case,
    joined_folder,
    joined_path,
    parent_of,
)
from bot.diagnosis.repository.hints.lookups.imports import MISSING_HEADER
from bot.diagnosis.repository.hints.lookups.path_messages import (
    ENV_FILE,
    PathMessage,
    path_missed_by,
)

_WRAPPERS = {
    "org.gradle.wrapper.GradleWrapperMain": "gradle/wrapper/gradle-wrapper.jar",
    "gradle/wrapper/gradle-wrapper.jar": "gradle/wrapper/gradle-wrapper.jar",
    "org.apache.maven.wrapper.MavenWrapperMain": ".mvn/wrapper/maven-wrapper.jar",
}
_WRAPPER_NOT_FOUND = (r"(?i)not find|NotFound|unable to access",)
_WRAPPER_MAKERS = {"gradle": "gradle wrapper", "mvn": "mvn wrapper:wrapper"}
_WRAPPER_FILE = Pattern(r"(?:^|/)(?:(gradle|mvn)w(?:\.bat|\.cmd)?$|\.?(gradle|mvn)/wrapper/)")


def advice_on_path(failure: FailureContext) -> Advice | None:
    if not (reported := _reported_path(failure)):
        return None
    message_type, written = reported
    # A header is searched for along the include path, which also has the system's folders.
    if failure.match(MISSING_HEADER):
        return None
    if failure.job.runs_elsewhere and not (failure.script and failure.match([ENV_FILE])):
        return None
    if failure.match([r"with working directory '"]):
        return None  # `advice_on_working_directory` has already checked this message.
    if not (missing := _resolve_missing_path(failure, message_type, written)):
        return None
    if exists(failure.tree, missing.path):
        return advice_on_not_checked_out(failure, missing.path)
    if advice := _advice_on_wrapper(failure, missing):
        return advice
    is_sure = _is_base_folder_known(failure, message_type, missing)
    return advice_on_absent(failure, missing, is_sure=is_sure)


def _reported_path(failure: FailureContext) -> tuple[PathMessage, str] | None:
    for marker, path in _WRAPPERS.items():
        if marker in failure.message and failure.match(_WRAPPER_NOT_FOUND):
            return PathMessage("", is_input=True), path
    if failure.finding.location and failure.message.startswith("E902 No such file"):
        return PathMessage("", is_input=True), failure.finding.location.path
    return path_missed_by(failure)


def _resolve_missing_path(
    failure: FailureContext, message_type: PathMessage, written: str
) -> MissingPath | None:
    """Work out which path of the repository is meant by `written`, the path in the message."""
    folder = failure.job.folder_for(written, basename(written.rstrip("/")))
    if folder is None or (message_type.start == "file" and not failure.file):
        return None
    start = parent_of(failure.file or "") if message_type.start == "file" else folder
    if failure.match((r"\bcd: ",)):
        start = _folder_before_cd(failure, written)
    from_start, from_root = joined_path(start, written), joined_path("", written)
    is_from_root = message_type.start == "workspace" or (
        from_root is not None
        and not exists(failure.tree, from_root)
        and not failure.job.command_with(written)
        and _fits_the_root(failure, start, from_root, from_start)
    )
    path = from_root if is_from_root else from_start
    if not path:
        return None
    if message_type.is_general and (moved := _path_in_subproject(failure, path, written)):
        return MissingPath(moved, written.removeprefix("./"))
    if is_from_root:
        written = path.removeprefix(start) if path != start[:-1] else path
    is_relative_to_step = message_type.start == "step" or bool(failure.job.command_with(written))
    return MissingPath(
        path,
        written.removeprefix("./").rstrip("/"),
        start=start if is_relative_to_step and path.startswith(start) else None,
        is_input=message_type.is_input,
    )


def _path_in_subproject(failure: FailureContext, path: str, written: str) -> str | None:
    """Return the missing path inside the one subproject that has its folder, or None.

    A build tool enters each project's folder, so the path may be relative to one of those.
    """
    tree, inside = failure.tree, written.removeprefix("./")
    if failure.job.command_with(written) or "/" not in inside or exists(tree, parent_of(path)[:-1]):
        return None
    folders = folders_named(tree, parent_of(inside)[:-1])
    moved = f"{folders[0]}/{basename(inside)}" if len(folders) == 1 else None
    return moved if moved and not exists(tree, moved) else None


def _fits_the_root(
    failure: FailureContext, start: str, from_root: str, from_start: str | None
) -> bool:
    """Return whether a path that could be relative to `start` or the root is from the root."""
    tree = failure.tree
    if from_root.startswith(start) or in_other_case(tree, from_root):
        return True
    parent = parent_of(from_root)[:-1]
    return (
        bool(parent) and exists(tree, parent) and not exists(tree, parent_of(from_start or "")[:-1])
    )


def _folder_before_cd(failure: FailureContext, target: str) -> str:
    """Return the folder in which the failed `cd target` ran.

    The commands after a `cd` are recorded with the folder that it would have led to, so the target
    is taken off that folder again.
    """
    ending = f"/{joined_folder('', target)}"
    for command in failure.job.step_commands:
        if command.folder and f"/{command.folder}".endswith(ending):
            return command.folder[: len(command.folder) - len(ending) + 1]
    return joined_folder("", failure.step.working_directory if failure.step else "") or ""


def _is_base_folder_known(
    failure: FailureContext, message_type: PathMessage, missing: MissingPath
) -> bool:
    """Return whether the folder that the path is relative to is known for sure.

    A test may work in a folder of its own, and a script may have changed folder.
    """
    if not message_type.is_general or failure.job.command_with(missing.written):
        return True
    if len(failure.message) > 400 or failure.finding.assertion:
        return False
    parent = parent_of(missing.path)[:-1]
    if parent and parent != failure.folder[:-1] and exists(failure.tree, parent):
        return True
    if failure.finding.test or "make[" in failure.message:
        return False
    script = failure.snapshot.text(failure.file) if failure.file else None
    return not (script and ("cd " in script or "chdir" in script or "pushd " in script))


def _advice_on_wrapper(failure: FailureContext, missing: MissingPath) -> Advice | None:
    match = _WRAPPER_FILE.search(missing.path)
    if not match or match[2] or files_named(failure.tree, [basename(missing.path)]):
        return None
    builds = files_named(failure.tree, ("settings.gradle", "settings.gradle.kts", "pom.xml"))
    if not builds or failure.tree.named("pubspec.yaml") or not failure.job.has_known_installs:
        return None
    return Advice(
        f"The repository has no {code(basename(missing.path))} in any folder. Run "
        f"`{_WRAPPER_MAKERS[match[1]]}` beside {code(builds[0])}, and commit what it writes."
    )
