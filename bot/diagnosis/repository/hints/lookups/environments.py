"""Advise on a Python package that is installed in an environment which the step does not use."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.lookups.failure import FailureContext
from bot.diagnosis.repository.hints.lookups.requirements import Requirements
from bot.diagnosis.repository.manifests.python_projects import ListedDependency

_MAKES_ENVIRONMENT = Pattern(r"^(uv|poetry|pdm|pipenv) (?:sync|install)\b")
_RUNS_PYTHON = Pattern(r"^(?:python[\d.]*|pytest|coverage)$")
_ACTIVATES = Pattern(r"^(?:source|\.) \S+/bin/activate$")
_SELECTS_ENVIRONMENT = Pattern(
    r"(?i)GITHUB_(?:PATH|ENV)|virtualenvs.create|virtual_env|project_environment|--system"
    r"|activate-environment|use_venv|container:|shell: (?:[^b]|bash -)|\bPATH:"
)
"""With such a setting, the job's Python may be the environment's after all."""


def launcher_of(requirements: Requirements) -> str:
    """Return a prefix such as `uv run` if the job's installer keeps its own environment, or ""."""
    matches = (_MAKES_ENVIRONMENT.match(command.text) for command in requirements.installs)
    return next((f"{tool[1]} run" for tool in matches if tool), "")


def advice_on_environment(
    failure: FailureContext, requirements: Requirements, listing: ListedDependency
) -> Advice | None:
    job, step = failure.job, failure.step
    if (
        not step
        or not job.has_known_installs
        or listing.file not in requirements.installed_manifests
    ):
        return None
    call = next(
        (command for command in job.step_commands if _RUNS_PYTHON.match(command.words[0])), None
    )
    if not call or any(word in failure.script for word in ("activate", " run ", " install")):
        return None
    workflow = failure.snapshot.text(step.path) or ""
    if _SELECTS_ENVIRONMENT.search(workflow) or failure.tree.named("poetry.toml"):
        return None
    # An error from inside an environment shows that the step did use one.
    if "venv/" in failure.excerpt_text or "virtualenvs/" in failure.excerpt_text:
        return None
    fact = f"{code(listing.file)} lists {code(listing.name)}"
    if (launcher := launcher_of(requirements)) and not _is_activated_by_action(failure):
        return Advice(
            f"{fact}, but {launcher.split()[0]} installs into an environment of its own. "
            f"Put `{launcher}` before {code(call.words[0])}{failure.in_workflow(call)}."
        )
    commands = job.earlier_commands
    activation = next((command for command in commands if _ACTIVATES.match(command.text)), None)
    if activation and requirements.installs[-1] in commands[commands.index(activation) :]:
        return Advice(
            f"{fact}, but an environment stays active only for the step that activates it. "
            f"Repeat {code(activation.text)} in the step{failure.in_workflow()}."
        )
    return None


def _is_activated_by_action(failure: FailureContext) -> bool:
    """Return whether setup-uv activates the environment, as v5 does if given `python-version`."""
    steps = failure.job.earlier_steps
    return any(
        "setup-uv@v5" in node["uses"].text and node["with"]["python-version"] for node in steps
    )
