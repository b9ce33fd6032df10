"""Advise on a command that was not found: a dependency, a local script, or a tool to set up."""

from itertools import islice

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.dependency_commands import as_dependency
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.folders import files_named
from bot.diagnosis.repository.hints.lookups.job import MAX_SCRIPT_CHARS, MAX_STEPS
from bot.diagnosis.repository.hints.lookups.known import known_commands, well_known
from bot.diagnosis.repository.hints.lookups.mentions import mention_of, written_in
from bot.diagnosis.repository.hints.spelling import typo_correction
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.surroundings import action_of

MAX_JOBS = 30

_NAME = r"(\w[\w.+-]*)"
_NOT_FOUND = (
    rf"(?i)command not found: {_NAME}$",
    rf"(?:^|: ){_NAME}: (?:command )?not found$",
    rf"'{_NAME}' is not recognized as",
    rf'"{_NAME}": executable file not found in',
    rf"Unable to locate executable file: {_NAME}\. ",
    rf"Failed to spawn: `?{_NAME}(?:[`\s]|$)",
    rf"spawn(?:Sync)? {_NAME} ENOENT",
    rf"(?:^g?make(?:\[\d+\])?|env): ['‘]?{_NAME}['’]?: (?:No such file|Command not found)",
    rf"(?:node_modules/\.bin|vendor/bin|/go/bin)/{_NAME}: (?:[Nn]o such file|not found)",
)
_NOT_A_SCRIPT = (rf'Command "{_NAME}" not found',)
_SUBPROCESS = (rf"No such file or directory: '{_NAME}'$", rf"^{_NAME}: No such file or directory$")
_CARGO = (r"no such (?:sub)?command: `([\w-]+)`",)
_INSTALLING = Pattern(r"install|\b(?:i|add|get|curl|wget|enable|prepare|download|build)\b|PATH")


def advice_on_command(failure: FailureContext) -> Advice | None:
    if not (name := _missing_command(failure)) or failure.job.runs_elsewhere:
        return None
    if name in well_known()["installers"]:
        return _advice_on_tool(failure, name)
    if advice := _advice_on_local_script(failure, name):
        return advice
    if _is_installed_by_name(failure, name):
        return None
    if dependency := as_dependency(failure, name):
        return dependency.advice
    return _advice_on_typo(failure, name) or _advice_on_tool(failure, name)


def _missing_command(failure: FailureContext) -> str | None:
    if match := failure.match(_NOT_FOUND):
        return str(match[1])
    if match := failure.match(_CARGO):
        return f"cargo-{match[1]}"
    if match := failure.match((*_NOT_A_SCRIPT, *_SUBPROCESS)):
        return str(match[1]) if match[1] in known_commands() else None
    return None


def _is_installed_by_name(failure: FailureContext, name: str) -> bool:
    job = failure.job
    calls = [
        command.text
        for command in job.commands
        if command.program != name and _INSTALLING.search(command.text)
    ]
    if name in ("pnpm", "yarn"):
        package = "corepack"
    else:
        package = well_known()["node_commands"].get(name, name)
    calls = [text for text in calls if f" {name} install" not in text]
    return any(word in text for text in calls for word in (name, package))


def _advice_on_local_script(failure: FailureContext, name: str) -> Advice | None:
    files = files_named(failure.tree, [name])
    command = failure.job.command_with(name)
    if len(files) != 1 or not command or command.words[0] != name or command.folder is None:
        return None
    if not files[0].startswith(command.folder) or not name.endswith((".sh", ".py", "w")):
        return None
    call = f"./{files[0].removeprefix(command.folder)}"
    return Advice(
        f"The repository has {code(files[0])}, and the shell looks for a bare name only on `PATH`. "
        f"Write {code(call)}{written_in(mention_of(failure, name))}."
    )


def _advice_on_typo(failure: FailureContext, name: str) -> Advice | None:
    """Suggest the well-known command that has the same letters as `name` in another order."""
    anagrams = (other for other in known_commands() if sorted(other) == sorted(name))
    if not failure.job.command_with(name) or not (similar := typo_correction(name, anagrams)):
        return None
    return Advice(
        f"If {code(similar)} is meant, write that{written_in(mention_of(failure, name))}."
    )


def _advice_on_tool(failure: FailureContext, name: str) -> Advice | None:
    """Advise to add a step that installs the tool `name`, if no earlier step does."""
    job, installer = failure.job, well_known()["installers"].get(name, "")
    if name in well_known()["python"]["commands"]:
        installer = f"pip install {name}"
    if not job.has_known_steps or _is_installed_by_name(failure, name):
        return None
    if any(_may_install(node, name, installer) for node in job.earlier_steps):
        return None
    other_job = _job_that_installs(failure, name, installer)
    is_surely_missing = installer and (job.has_known_installs or name in well_known()["installers"])
    if not other_job and not is_surely_missing:
        return None
    fact = f"No earlier step of this job installs {code(name)}"
    if other_job:
        fact += f". The job {code(other_job)} does, but each job starts on a fresh machine"
    step = f"a step with `{installer}`" if installer else "such a step"
    return Advice(f"{fact}. Add {step} before the one{failure.in_workflow()}.")


def _may_install(step: Node, name: str, installer: str) -> bool:
    """Return whether `step` may install the command `name`."""
    action = action_of(step)
    tool = name.removeprefix("cargo-")
    if action:
        inputs = (node.text for key, node in step["with"].entries.items() if "cache" not in key)
        is_tool_manager = any(word in action for word in ("mise", "asdf", "nix", "devbox", "conda"))
        if is_tool_manager or action == installer or tool in action:
            return True
        return any(tool in value for value in inputs)
    lines = (line.strip() for line in step["run"].text.split("\n"))
    return any(
        line == installer or (tool in line and "install" in line and f"{name} install" not in line)
        for line in lines
    )


def _job_that_installs(failure: FailureContext, name: str, installer: str) -> str | None:
    """Return the key of another job that installs `name`, or None.

    The hint names that job, so this check is stricter than `_may_install`.
    """
    if not (step := failure.step):
        return None
    for key, job in islice(step.root["jobs"].entries.items(), MAX_JOBS):
        if job.line == step.job.line:
            continue
        for node in job["steps"].items[:MAX_STEPS]:
            lines = (line.split() for line in node["run"].text[:MAX_SCRIPT_CHARS].split("\n"))
            if installer and action_of(node) == installer:
                return key
            if any(
                "install" in words and name in words[words.index("install") :] for words in lines
            ):
                return key
    return None
