"""Work out in which folder of the repository a step ran."""

from posixpath import normpath, relpath

from bot.diagnosis.repository.workflows.expressions import fully_filled
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import CHECKOUT, action_of

MAX_STEPS = 300

_WORKSPACE = "/workspace"
_WORKSPACE_VALUES = {"github.workspace": _WORKSPACE, "env.github_workspace": _WORKSPACE}


def working_directory_of(step: WorkflowStep) -> str:
    """Return the step's folder. It is empty for the root, outside the repository, or if unknown."""
    if not step.node["run"]:
        return ""
    written = step.node["working-directory"]
    if not written and step.job_step is step:  # The defaults do not reach into a composite action.
        defaults = (node["defaults"]["run"]["working-directory"] for node in (step.job, step.root))
        written = next(filter(None, defaults), written)
    if written.text.strip().startswith("${{ github.action_path }}") and step.job_step is not step:
        inside = written.text.partition("}}")[2]
        folder = fully_filled(f"{step.path}/../{inside}", step.values)
        if not folder:
            return ""
        return _below_root(normpath(folder)) or ""
    folder = fully_filled(written.text, {**step.values, **_WORKSPACE_VALUES})
    if folder is None:
        return ""
    return repository_folder(folder, step) or ""


def repository_folder(folder: str, step: WorkflowStep) -> str | None:
    """Make a folder of the workspace relative to the repository. Return None if it is outside."""
    checkout = _checkout_path(step.job_step)
    if checkout is None:
        return None
    return _below_root(relpath(_absolute(folder), _absolute(checkout)))


def _absolute(folder: str) -> str:
    folder = folder.strip().replace("\\", "/").replace("\0", "")
    is_absolute = folder.startswith("/") or folder[1:2] == ":"
    return normpath(f"/{folder.lstrip('/')}" if is_absolute else f"{_WORKSPACE}/{folder}")


def _below_root(folder: str) -> str | None:
    if folder.partition("/")[0] == "..":
        return None
    return "" if folder == "." else folder


def _checkout_path(step: WorkflowStep) -> str | None:
    """Return the folder into which the job checks out this repository, or None if it is unknown."""
    values = {**step.values, **_WORKSPACE_VALUES}
    paths = {
        fully_filled(node["with"]["path"].text, values)
        for node in step.job["steps"].items[:MAX_STEPS]
        if action_of(node) == CHECKOUT
        if not (other := node["with"]["repository"].text) or "github." in other
    }
    if not paths or paths & {"", ".", "./"}:
        return ""
    return paths.pop() if len(paths) == 1 else None
