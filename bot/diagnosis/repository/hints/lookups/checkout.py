"""Advise on files that the repository has, but that the job's checkout did not fetch."""

from itertools import islice

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import folders_above, joined_folder
from bot.diagnosis.repository.hints.workflow_patches import WorkflowText, location_of
from bot.diagnosis.repository.messages.missing_files import possibly_missing_paths
from bot.diagnosis.repository.workflows.document import Node

MAX_SUBMODULES = 200

_SUBMODULE_PATH = Pattern(r"(?m)^[ \t]*path[ \t]*=[ \t]*(\S[^\n]*?)/?[ \t]*$")
_UNTRACKED = Pattern(r"pathspec '([^']+?)/?' did not match any file")
_TESTED_REF = Pattern(r"^$|\bhead|github\.(?:sha|ref)|/merge")
_FETCHES = Pattern(r"^(?:git|gh) .*\b(?:clone|checkout|switch|pull|init)\b")
_UNLISTED = (r"[Nn]o (?:url|submodule mapping) found (?:in \.gitmodules )?for .*?path '([^']+)'",)


def has_commit_at_root(failure: FailureContext) -> bool:
    """Return False if the job's checkouts did not put this commit at the workspace's root."""
    checkout_inputs = [node["with"] for node in failure.job.checkouts]
    if not checkout_inputs:
        return True
    at_root = [inputs for inputs in checkout_inputs if inputs["path"].text in ("", ".", "./")]
    return bool(at_root) and all(map(_is_this_commit, at_root))


def advice_on_not_checked_out(failure: FailureContext, path: str) -> Advice | None:
    """Say how the checkout moved or left out `path`, which the repository has."""
    job, fact = failure.job, f"The repository has {code(path)}"
    if not job.has_known_steps or any(_FETCHES.match(command.text) for command in job.commands):
        return None
    if len(job.checkouts) != 1 or not _is_this_commit(inputs := job.checkouts[0]["with"]):
        return None
    if folder := joined_folder("", inputs["path"].text):
        return Advice(
            f"{fact}, but the job checks out into {code(folder)}, so it is at "
            f"{code(folder + path)}. Correct the step{failure.in_workflow()}."
        )
    sparse_paths = inputs["sparse-checkout"].text.split()
    if (
        not sparse_paths
        or "/" not in path
        or any(sign in word for word in sparse_paths for sign in "*$!")
    ):
        return None
    if any(f"{path}/".startswith(f"{word.strip('/')}/") for word in sparse_paths):
        return None
    return Advice(f"{fact}, but the job's `sparse-checkout` leaves it out. Add it there.")


def submodules(failure: FailureContext) -> list[str]:
    text = failure.snapshot.text(".gitmodules") if failure.tree.has(".gitmodules") else None
    return [match[1] for match in islice(_SUBMODULE_PATH.finditer(text or ""), MAX_SUBMODULES)]


def submodule_at(failure: FailureContext, path: str) -> str | None:
    """Return the submodule that is at `path` or contains it, or None."""
    for submodule in submodules(failure):
        if f"{path}/".startswith(f"{submodule}/"):
            return submodule
    return None


def advice_on_submodule(failure: FailureContext) -> Advice | None:
    """Advise on a message that reports a missing path which is, or lies in, a submodule."""
    if (untracked := _UNTRACKED.search(failure.message)) and untracked[1] in submodules(failure):
        return Advice(
            f"`.gitmodules` lists {code(untracked[1])}, but no submodule was committed at that"
            " path. Add it with `git submodule add`, and commit that."
        )
    if not (paths := [f"/{path}/" for path in possibly_missing_paths(failure.message)]):
        return None
    for submodule in submodules(failure):
        if any(f"/{submodule}/" in path for path in paths):
            return advice_to_fetch_submodule(failure, submodule)
    return None


def advice_to_fetch_submodule(failure: FailureContext, submodule: str) -> Advice | None:
    """Advise to fetch submodules in the checkout, unless the job may already get this one."""
    job = failure.job
    fetches_submodules = any(
        node["with"]["submodules"].text not in ("", "false") for node in job.checkouts
    )
    if fetches_submodules or not job.checkouts or not job.has_known_steps or not failure.step:
        return None
    if job.ran("submodule") or failure.tree.below(f"{submodule}/"):
        return None
    checkout, step = job.checkouts[0], failure.step.job_step
    if checkout not in step.job["steps"].items:
        return None
    hint = (
        f"{code(submodule)} is a submodule in `.gitmodules`, and the checkout at"
        f" {location_of(step.path, checkout)} fetches none."
        " Set `submodules: recursive` in its `with:`."
    )
    if failure.tree.lacks(submodule):
        # A file list taken from disk may omit a submodule, so the commit may still have this one.
        hint += " If `git submodule status` does not show it, add it with `git submodule add` too."
    workflow = WorkflowText(failure.snapshot, step.path)
    return Advice(hint, workflow.with_entries(checkout, "with", {"submodules": "recursive"}))


def is_behind_a_link(failure: FailureContext, path: str) -> bool:
    """Return whether a folder above `path` is a symbolic link or a submodule.

    The list of files has either as a single entry, without its contents.
    """
    return any(failure.tree.has(folder[:-1]) for folder in folders_above(path) if folder)


def advice_on_unlisted_submodule(failure: FailureContext) -> Advice | None:
    if not (match := failure.match(_UNLISTED)) or submodule_at(failure, match[1]):
        return None
    why = (
        "`.gitmodules` does not list it"
        if failure.tree.has(".gitmodules")
        else "the repository has no `.gitmodules`"
    )
    return Advice(
        f"{code(match[1])} was committed as a submodule, but {why}. Take it out of the index with "
        "`git rm --cached`, and then add it with `git submodule add` or commit its files."
    )


def _is_this_commit(inputs: Node) -> bool:
    repository = inputs["repository"].text
    is_this_repository = (
        not repository or "github.repository " in repository or ".head.repo" in repository
    )
    return is_this_repository and bool(_TESTED_REF.search(inputs["ref"].text))
