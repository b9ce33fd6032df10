"""Advise on what the job did not check out: the files, the history, submodules or LFS files."""

import posixpath

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.checkout import advice_on_submodule
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import files_named
from bot.diagnosis.repository.hints.workflow_patches import WorkflowText, location_of
from bot.diagnosis.repository.messages.missing_files import possibly_missing_paths
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    CHECKOUT,
    action_of,
    checkouts_before,
    is_a_step,
    steps_before,
)

_USUAL_VERSION = "v4"

_NO_WORKSPACE = Pattern(
    r"(?i)not a git repository|Did you forget to run actions/checkout|there is no POM in this"
    r"|no makefile found|lock file is not found|can only install with an existing package-lock"
)
_GETS_FILES = Pattern(
    r"checkout|\bclone\b|\bgit (?:init|fetch|pull)\b|download-artifact|\btar\b|unzip"
)
_NEEDS_HISTORY = Pattern(
    r"No names found, cannot describe|No (?:annotated )?tags can describe|no merge base"
    r"|(?:ambiguous argument|bad revision|Not a valid object name|Invalid revision range"
    r"|Invalid symmetric difference expression|bad object) '?(?:HEAD[~^]|origin/|[0-9a-f]{40}\b)"
    r"|(?i:shallow (?:clone|repository|checkout)|is shallow|git doesn't contain any tags)"
)
_NO_COMMIT = "0" * 40
_LFS_POINTER = Pattern(
    r"version https://git-lfs|\"version ht\"|invalid load key, 'v'|(?i:LFS pointer)"
)


def advice_on_checkout(subject: FailureInContext, failed: WorkflowStep) -> Advice | None:
    if not is_a_step(step := failed.job_step):
        return None
    if not (checkouts := checkouts_before(step)):
        return _advice_on_no_checkout(subject, step, steps_before(step))
    if len(checkouts) > 1 or checkouts[0]["with"]["repository"]:
        return None
    checkout, message = checkouts[0], subject.finding.message
    inputs = {name: node.text for name, node in checkout["with"].entries.items()}
    failure = FailureContext(subject)

    def advice_to_set(fact: str, name: str, value: str) -> Advice:
        patch = WorkflowText(subject.snapshot, step.path).with_entries(
            checkout, "with", {name: value}
        )
        remedy = f"Set `{name}: {value}` in its `with:`."
        return Advice(f"The checkout at {location_of(step.path, checkout)} {fact}. {remedy}", patch)

    depth = inputs.get("fetch-depth", "1")
    needs_history = _NEEDS_HISTORY.search(message) and _NO_COMMIT not in message
    if needs_history and depth.isdecimal() and depth != "0" and not failure.job.ran("--unshallow"):
        commits = "one commit" if depth == "1" else f"{code(depth)} commits"
        return advice_to_set(f"fetches only {commits}, not the history", "fetch-depth", "0")
    skips_lfs = inputs.get("lfs", "false") == "false"
    if skips_lfs and _LFS_POINTER.search(message) and not failure.job.ran("lfs"):
        return advice_to_set("fetches only the pointers of files in Git LFS", "lfs", "true")
    return advice_on_submodule(failure)


def _advice_on_no_checkout(
    subject: FailureInContext, step: WorkflowStep, earlier: list[Node]
) -> Advice | None:
    commands = [node["uses"].text or node["run"].text for node in earlier]
    commands += [step.node["run"].text, *(logged.title for logged in subject.job.steps)]
    if any(_GETS_FILES.search(command) for command in commands):
        return None
    if any(node["uses"].text.startswith("./") for node in earlier):
        return None  # A local action can only have run if the files were there.
    if not (_NO_WORKSPACE.search(subject.finding.message) or _misses_committed_file(subject)):
        return None
    steps, where = step.job["steps"].items, location_of(step.path, step.node)
    if later := next((node for node in steps if action_of(node) == CHECKOUT), None):
        fact = f"The checkout at {location_of(step.path, later)} comes after the step at {where}"
        return Advice(f"{fact}, which so finds none of the repository's files. Move it up.")
    all_steps = (node for job in step.root["jobs"].entries.values() for node in job["steps"].items)
    checkout_actions = (node["uses"].text for node in all_steps if action_of(node) == CHECKOUT)
    action = next(checkout_actions, f"{CHECKOUT}@{_USUAL_VERSION}")
    workflow = WorkflowText(subject.snapshot, step.path)
    dash = workflow.line_of(steps[0])[: steps[0].column]
    can_patch = dash.strip() == "-" and action.isprintable()
    return Advice(
        f"No step of this job checks the repository out, so the one at {where} finds none of its"
        f" files. Add {code(f'uses: {action}')} as the first step.",
        workflow.with_lines_above(steps[0], [f"{dash}uses: {action}"]) if can_patch else None,
    )


def _misses_committed_file(subject: FailureInContext) -> bool:
    names = map(posixpath.basename, possibly_missing_paths(subject.finding.message))
    return bool(files_named(subject.snapshot.tree, names))
