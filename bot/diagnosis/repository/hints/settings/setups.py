"""Advise on a step's settings that do not fit the repository or the rest of the workflow."""

import posixpath

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, listed
from bot.diagnosis.repository.hints.workflow_patches import WorkflowText, location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    action_of,
    checkouts_before,
    steps_after,
    steps_before,
)

_NO_LOCK_FILE = Pattern(
    r"Dependencies lock file is not found|Some specified paths were not resolved, unable to cache"
    r"|No file in \S+ matched to \["
)
_LOCK_FILES = {
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
    "yarn": ("yarn.lock",),
    "pnpm": ("pnpm-lock.yaml",),
    "pip": ("requirements.txt", "pyproject.toml"),
    "pipenv": ("Pipfile.lock",),
    "poetry": ("poetry.lock",),
    "maven": ("pom.xml",),
    "gradle": ("build.gradle", "build.gradle.kts"),
}
_FOR_NODE = ("npm", "yarn", "pnpm")
_FAMILIES = (_FOR_NODE, ("poetry", "pipenv", "pip"), ("maven", "gradle"))
_SHORTENED_VERSION = Pattern(r"[Vv]ersion '?(3\.[12])'? with arch")
_NO_FOLDER = Pattern(r"trying to start process .* with working directory")
_UNFINISHED = Pattern(r"(?i)syntax error: (?:end of file unexpected|unexpected end of file)")
_EMULATOR = "reactivecircus/android-emulator-runner"
_PNPM = "pnpm/action-setup"


def advice_on_cache(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    inputs, tree = step.node["with"], subject.snapshot.tree
    manager = inputs["cache"].text
    if not (
        _NO_LOCK_FILE.search(subject.finding.message) and tree.complete and manager in _LOCK_FILES
    ):
        return None
    workflow, dependency_path = (
        WorkflowText(subject.snapshot, step.path),
        inputs["cache-dependency-path"],
    )
    setting = f"{code(f'cache: {manager}')} at {location_of(step.path, inputs['cache'])}"
    is_path_pattern = bool(set(dependency_path.text) & set("*$\n"))
    if dependency_path and (is_path_pattern or tree.has(posixpath.normpath(dependency_path.text))):
        return None
    files = [path for name in _LOCK_FILES[manager] for path in tree.named(name)]
    files = [path for path in files if "node_modules/" not in path]
    # Only setup-node looks in the root alone. If the file is where the action looks, or the
    # repository was put in a folder, the checkout is what differs.
    should_be_found = not dependency_path and any(
        manager not in _FOR_NODE or "/" not in path for path in files
    )
    checkouts = checkouts_before(step.job_step)
    if should_be_found:
        return None
    if any(node["with"]["path"] or node["with"]["repository"] for node in checkouts):
        return None
    if files:
        searched = (
            f"for {code(dependency_path.text)}" if dependency_path else "in the repository's root"
        )
        patch = None
        if len(files) == 1 and _is_plain_value(files[0]):
            patch = workflow.with_entries(step.node, "with", {"cache-dependency-path": files[0]})
        remedy = "Name it in `cache-dependency-path`."
        return Advice(
            f"{setting} looks {searched}, but the repository has {listed(files)}. {remedy}", patch
        )
    fact = f"{setting} needs {code(_LOCK_FILES[manager][0])}, which the repository lacks"
    for other in next(family for family in _FAMILIES if manager in family):
        if lock_file := next(filter(tree.has, _LOCK_FILES[other]), None):
            return Advice(
                f"{fact}; it has {code(lock_file)}. Use {other} there and in the job's commands."
            )
    return Advice(f"{fact}. Commit that file, or remove `cache`.")


def advice_on_unquoted_version(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    if not (match := _SHORTENED_VERSION.search(subject.finding.message)):
        return None
    meant, workflow = f"{match[1]}0", WorkflowText(subject.snapshot, step.path)
    matrix_axes = step.job["strategy"]["matrix"].entries.values()
    values = [item for choices in matrix_axes for item in choices.items]
    values += [value for item in values for value in item.entries.values()]
    values += [*step.job["env"].entries.values(), *step.root["env"].entries.values()]
    for node in (step.node["with"]["python-version"], *values):
        line = workflow.line_of(node)
        if node.text == meant and f"'{meant}'" not in line and f'"{meant}"' not in line:
            return Advice(
                f"YAML reads the unquoted `{meant}` at {location_of(step.path, node)} as the number"
                f' {match[1]}. Write `"{meant}"`.',
                workflow.with_replaced(node, meant, f'"{meant}"')
                if line.count(meant) == 1
                else None,
            )
    return None


def advice_on_pnpm(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    message, where = subject.finding.message, location_of(step.path, step.node)
    version = step.node["with"]["version"]
    if "Multiple versions of pnpm specified" in message and version:
        return Advice(
            f"pnpm's version is given at {location_of(step.path, version)} and as"
            " `packageManager` in `package.json`, and the two differ. Remove the workflow's.",
            WorkflowText(subject.snapshot, step.path).without(step.node, "with", "version"),
        )
    if "No pnpm version is specified" in message and action_of(step.node) == _PNPM and not version:
        if not checkouts_before(step):
            fact = f"The step at {where} has no `version`, and no checkout comes before it"
            return Advice(f"{fact}, so it cannot read `package.json`. Add either.")
        return Advice(
            f"The step at {where} has no `version`, and found no `packageManager` in"
            " `package.json`. Add either."
        )
    if "Unable to locate executable file: pnpm" in message and step.node["with"]["cache"]:
        fact = f"`cache: pnpm` at {location_of(step.path, step.node['with']['cache'])} runs pnpm"
        if setup := next(filter(_installs_pnpm, steps_after(step)), None):
            return Advice(
                f"{fact} before the step at {location_of(step.path, setup)} installs it."
                " Swap the two."
            )
        if not any(map(_installs_pnpm, steps_before(step))):
            return Advice(f"{fact}, which no step has installed. Add `{_PNPM}` above that step.")
    return None


def _installs_pnpm(node: Node) -> bool:
    script = node["run"].text
    return action_of(node) == _PNPM or "corepack" in script or "-g pnpm" in script


def advice_on_working_directory(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    tree = subject.snapshot.tree
    if not (_NO_FOLDER.search(subject.finding.message) and tree.complete):
        return None
    parents = (step.node, step.job["defaults"]["run"], step.root["defaults"]["run"])
    node = next(filter(None, (parent["working-directory"] for parent in parents)), Node())
    folder = posixpath.normpath(step.working_directory or node.text)
    if not node or folder.startswith(("/", "..")) or "$" in folder or folder == ".":
        return None
    setting = f"`working-directory` at {location_of(step.path, node)} is {code(folder)}"
    earlier = steps_before(step)
    if tree.below(f"{folder}/"):
        if step.caller or checkouts_before(step):
            return None
        return Advice(f"{setting}, but no checkout comes before this step. Put one first.")
    if any(other["with"]["path"] or folder in other["run"].text for other in earlier):
        return None  # The job means to make the folder itself.
    name = f"/{posixpath.basename(folder).lower()}/"
    positions = ((path, f"/{path.lower()}".find(name)) for path in tree.paths)
    name_length = len(name) - 2  # This leaves out the two slashes.
    if others := sorted({path[: start + name_length] for path, start in positions if start >= 0}):
        return Advice(f"{setting}, but the repository has {listed(others)}. Correct it there.")
    return Advice(
        f"{setting}, and the repository has no such folder. Correct it, or commit the folder."
    )


def advice_on_emulator_script(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    script = step.node["with"]["script"]
    if action_of(step.node) != _EMULATOR or not _UNFINISHED.search(subject.finding.message):
        return None
    if "\n" not in script.text.strip():
        return None
    return Advice(
        f"This action runs each line of the `script` at {location_of(step.path, script)} in a"
        " shell of its own, so a loop or an `if` cannot span lines. Put the script in a file."
    )


def _is_plain_value(path: str) -> bool:
    """Return whether the path can be written in YAML without quotes."""
    return path[0].isalnum() and all(char.isalnum() or char in "./_-" for char in path)
