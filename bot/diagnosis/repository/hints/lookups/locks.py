"""Advise on a lock file that is missing, out of date, or made by another package manager."""

from bot.diagnosis.repository.changes.index.manifests import Manifests
from bot.diagnosis.repository.changes.steps.targets import FOLDER_OPTIONS
from bot.diagnosis.repository.hints.advice import Advice, code, folder_name, listed
from bot.diagnosis.repository.hints.lookups import checkout
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import files_named, nearest_files, parent_of
from bot.diagnosis.repository.hints.lookups.ignores import ignored_by_git
from bot.diagnosis.repository.hints.lookups.projects import advice_on_folder
from bot.diagnosis.repository.manifests.locks import LOCKS, LockFile, absent_lock, stale_lock

_OTHER_LOCKS = ("npm-shrinkwrap.json", "bun.lockb")


def advice_on_lock(failure: FailureContext) -> Advice | None:
    absent = absent_lock(failure.finding)
    lock = absent or stale_lock(failure.finding)
    if not lock or not checkout.has_commit_at_root(failure):
        return None
    job, tree = failure.job, failure.tree
    folder = job.folder_for(lock.program)
    if folder is None or any(
        command.option_values(*FOLDER_OPTIONS) for command in job.step_commands
    ):
        return None
    if job.runs_elsewhere and len(files_named(tree, [lock.name])) != 1:
        return None
    if nearest_files(tree, folder, *_OTHER_LOCKS):
        return None
    paths = nearest_files(tree, folder, lock.name)
    if paths and not absent:
        return _advice_on_stale_lock(failure, lock, paths[0])
    if job.runs_elsewhere:
        return None
    if paths:
        is_here = parent_of(paths[0]) == folder
        return checkout.advice_on_not_checked_out(failure, paths[0]) if is_here else None
    if not (manifests := nearest_files(tree, folder, lock.manifests[0])):
        return advice_on_folder(failure, folder, lock.manifests[:1]) if absent else None
    if not failure.step and files_named(tree, [lock.name]):
        return None  # Only the workflow tells in which folder the step ran.
    return _advice_on_absent_lock(failure, lock, parent_of(manifests[0]))


def _competing_lock(failure: FailureContext, lock: LockFile, folder: str) -> LockFile | None:
    """Return the lock file in `folder` of another package manager for the same manifest."""
    others = (other for other in LOCKS if other.manifests == lock.manifests and other != lock)
    return next((other for other in others if failure.tree.has(folder + other.name)), None)


def _remedy(lock: LockFile, folder: str) -> str:
    place = f" in {code(folder)}" if folder else ""
    return f"`{lock.update_command}`{place} and commit {code(folder + lock.name)}"


def _advice_on_absent_lock(failure: FailureContext, lock: LockFile, folder: str) -> Advice:
    path = folder + lock.name
    if rival := _competing_lock(failure, lock, folder):
        return Advice(
            f"The repository has {code(folder + rival.name)} and no {code(path)}. Install with "
            f"{rival.program} in place of {lock.program}{failure.in_workflow()}."
        )
    if ignored := ignored_by_git(failure.snapshot, path):
        return Advice(
            f"{code(path)} is not in the repository: {ignored} ignores it. "
            f"Remove that line, run {_remedy(lock, folder)}."
        )
    others = files_named(failure.tree, [lock.name])
    note = f" The repository has only {listed(others)}." if others else ""
    return Advice(
        f"There is no {code(lock.name)} in {folder_name(folder)}.{note} "
        f"Run {_remedy(lock, folder)}."
    )


def _advice_on_stale_lock(failure: FailureContext, lock: LockFile, path: str) -> Advice | None:
    folder, diff = parent_of(path), failure.snapshot.diff
    files = [
        file
        for file in diff.files
        if file.path.endswith(lock.manifests)
        if nearest_files(failure.tree, file.path, lock.name)[:1] == [path]
    ]
    # Only dependency changes count. A new script or linter setting does not affect the lock file.
    manifests = [change.edit.path for change in Manifests(files).changes]
    manifests = [manifest for manifest in manifests if manifest in failure.message] or manifests
    remedy = f"Run {_remedy(lock, folder)}"
    if rival := _competing_lock(failure, lock, folder):
        remedy += (
            f". The repository also has {code(folder + rival.name)}: if the project uses "
            f"{rival.program}, install with that{failure.in_workflow()}"
        )
    if manifests and not diff.partial and all(file.path != path for file in diff.files):
        return Advice(
            f"This pull request changes {listed(manifests)} but not {code(path)}. {remedy}."
        )
    return Advice(f"{code(path)} is out of step. {remedy}.") if rival or folder else None
