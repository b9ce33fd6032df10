"""Work out why an expression such as `${{ steps.build.outputs.tag }}` evaluated to nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import code, listed
from bot.diagnosis.repository.hints.spelling import similar_names
from bot.diagnosis.repository.hints.workflow_patches import location_of
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    events_of,
    is_in_action,
    steps_before,
    variables_of,
)

MAX_HOPS = 5
MAX_NAME_CHARS = 100
SKIP_FOR_FORKS = "for forks with `if: ${{ !github.event.pull_request.head.repo.fork }}`"

REFERENCE = Pattern(r"\$\{\{\s*([A-Za-z]+(?:\.[\w-]+)+)\s*\}\}")
_RUNNER_PROPERTIES = (
    "name",
    "os",
    "arch",
    "temp",
    "tool_cache",
    "debug",
    "environment",
    "workspace",
)
_MISTAKEN_PROPERTIES = {
    "runner.home": "`$HOME` in a script, or `~` in a cache's path",
    "github.home": "`$HOME` in a script, or `~` in a cache's path",
    "github.branch": "`github.ref_name`",
    "github.tag": "`github.ref_name`",
    "github.owner": "`github.repository_owner`",
    "github.repo": "`github.repository`",
    "github.repository_name": "`github.event.repository.name`",
    "github.commit": "`github.sha`",
}
"""Properties that do not exist, each with what was probably meant.

GitHub often adds to the `github` context, so only the properties listed here are reported as absent
from it.
"""
_PRINTS_OR_ASSIGNS = Pattern(r"^\s*(?:echo\b|printf\b|set\b|#|\w+=|$)")
_SUBSTITUTED = Pattern(r"\$\(([^()]+)\)")


class EmptyReason(NamedTuple):
    """Why an expression is empty."""

    text: str
    """The sentences for the hint, which begin with the expression."""
    is_certain: bool = True
    """Whether the workflow alone proves it. If not, the log must show that the value was empty."""
    secret: str = ""
    """The name of the secret, if the expression refers to one."""


def is_fork_run(facts: JobFacts, step: WorkflowStep) -> bool:
    events = events_of(step)
    can_come_from_fork = any(
        event.startswith(("pull_request", "workflow_call")) for event in events
    )
    return facts.secret_source == "None" and can_come_from_fork


class ReferenceTracer:
    """Follows a reference through variables and callers to where its value should come from."""

    def __init__(self, facts: JobFacts, failed: WorkflowStep) -> None:
        self._facts, self._failed = facts, failed

    def why_empty(
        self, reference: str, step: WorkflowStep, line: int, hops: int = 0
    ) -> EmptyReason | None:
        """Return why `reference`, which is written on `line` of the step's file, may be empty."""
        context, name, *rest = reference.split(".")
        opening = f"{code(reference)} at {code(f'{step.path}:{line}')} is empty"
        if passed := self._source_of(context, name, step):
            node, owner = passed
            inner = REFERENCE.match(node.text)
            if not inner or inner[0] != node.text.strip() or hops >= MAX_HOPS:
                return None
            return self.why_empty(inner[1], owner, node.line, hops + 1)
        if context == "secrets":
            return self._secret_reason(name, step, opening)
        if context == "vars":
            return self._unconfigured_reason(name, "variable", step, opening)
        if context == "steps" and len(rest) == 2 and rest[0] == "outputs":
            return _step_output_reason(name, rest[1], step, opening)
        if context == "needs" and len(rest) == 2 and rest[0] == "outputs":
            return _job_output_reason(name, rest[1], step, opening)
        if context == "inputs" or reference.startswith("github.event.inputs."):
            return _input_reason(reference.rpartition(".")[2], step, opening)
        if context == "env":
            return _variable_reason(name, step, opening)
        is_unknown_to_runner = context == "runner" and name.lower() not in _RUNNER_PROPERTIES
        if reference in _MISTAKEN_PROPERTIES or is_unknown_to_runner:
            meant = (
                _MISTAKEN_PROPERTIES.get(reference)
                or _most_similar(name, _RUNNER_PROPERTIES)
                or "one that it has"
            )
            return EmptyReason(
                f"{opening}, since {code(context)} has no such property. Use {meant}."
            )
        return None

    def _source_of(
        self, context: str, name: str, step: WorkflowStep
    ) -> tuple[Node, WorkflowStep] | None:
        """Return the `env` entry or caller's argument that gives this value, with its step."""
        if context == "env" and (variable := variables_of(step).get(name)):
            return variable.node, variable.owner
        key = {"inputs": "with", "secrets": "secrets"}.get(context)
        if not key or not step.caller:
            return None
        node = _entry(step.caller.node[key], name)
        return (node, step.caller) if node else None

    def _secret_reason(self, name: str, step: WorkflowStep, opening: str) -> EmptyReason | None:
        if name.upper() == "GITHUB_TOKEN":
            return None
        caller, source = step.caller, self._facts.secret_source
        skip = f"skip the step at {location_of(self._failed.path, self._failed.node)}"
        if is_fork_run(self._facts, step):
            text = f"a fork's run gets no secrets. No change to the code mends that: {skip}"
            return EmptyReason(
                f"{opening}, since {text} {SKIP_FOR_FORKS}.", is_certain=False, secret=name
            )
        if caller and caller.node["secrets"].text != "inherit":
            caller_place = location_of(caller.path, caller.node)
            text = f"{opening}, since the job at {caller_place} does not pass it on."
            remedy = "Add it to that job's `secrets:`, and declare it under `workflow_call`."
            if _entry(step.root["on"]["workflow_call"]["secrets"], name):
                remedy = "Add it to that job's `secrets:`."
            # GitHub's docs say that an environment's secrets need no passing.
            return EmptyReason(
                f"{text} {remedy}", is_certain=not step.job["environment"], secret=name
            )
        if source == "Dependabot":
            return EmptyReason(
                f"{opening}, since Dependabot's runs get only Dependabot's secrets."
                f" Add {code(name)} under Settings › Secrets and variables › Dependabot,"
                f" or {skip} for them.",
                is_certain=False,
                secret=name,
            )
        if source != "Actions":
            text = f"{opening}: that secret is not set, or the run is a fork's or Dependabot's."
            return EmptyReason(
                f"{text} Look under Settings › Secrets and variables.",
                is_certain=False,
                secret=name,
            )
        return self._unconfigured_reason(name, "secret", step, opening)._replace(secret=name)

    def _unconfigured_reason(
        self, name: str, noun: str, step: WorkflowStep, opening: str
    ) -> EmptyReason:
        """Return the reason for a secret or variable that the repository's settings lack."""
        environment = step.job_step.job["environment"]
        add = f"Add {code(name)} under Settings › Secrets and variables › Actions"
        if environment_name := environment.text or environment["name"].text:
            owners = f"neither the repository nor the environment {code(environment_name)} gives"
            return EmptyReason(
                f"{opening}: {owners} this job such a {noun}. {add}.", is_certain=False
            )
        other = "or, if it is an environment's, name that `environment:` in the job"
        return EmptyReason(
            f"{opening}: the repository gives this job no such {noun}. {add}, {other}.",
            is_certain=False,
        )


def _step_output_reason(
    step_id: str, name: str, step: WorkflowStep, opening: str
) -> EmptyReason | None:
    steps = {node["id"].text.lower(): node for node in step.job["steps"].items if node["id"]}
    if (source := steps.get(step_id.lower())) is None:
        similar = _most_similar(step_id, steps)
        remedy = (
            f"The nearest is {similar}." if similar else "Give it to the step that sets the output."
        )
        return EmptyReason(
            f"{opening}, since no step of this job has the `id` {code(step_id)}. {remedy}"
        )
    where, script = location_of(step.path, source), source["run"].text
    if source.line >= step.node.line:
        return EmptyReason(
            f"{opening}, since the step at {where} has not run yet. Move that one up."
        )
    if source["if"]:
        text = f"the step at {where} sets it, and runs only if {code(source['if'].text)}"
        return EmptyReason(
            f"{opening}: {text}. Check that condition, and that step's output.", is_certain=False
        )
    if not script:
        text = f"the action at {where} gave no output {code(name)}"
        return EmptyReason(
            f"{opening}: {text}. Check the name against that action's outputs.", is_certain=False
        )
    lines = script.split("\n")
    assignment = Pattern(rf"(?i)\b{name[:MAX_NAME_CHARS]}(?:=|<<|::)")
    assigning_line = next((line for line in lines if assignment.search(line)), "")
    if not assigning_line or ("GITHUB_OUTPUT" not in script and "set-output" not in script):
        text = f"the script at {where} does not write {code(name)} to `$GITHUB_OUTPUT`"
        remedy = code(f'echo "{name}=…" >> "$GITHUB_OUTPUT"')
        # A program that the script runs can write outputs too.
        runs_no_program = all(map(_PRINTS_OR_ASSIGNS.match, lines))
        return EmptyReason(f"{opening}: {text}. Add {remedy} there.", is_certain=runs_no_program)
    if (call := _SUBSTITUTED.search(assigning_line)) and assigning_line.lstrip().startswith("echo"):
        return EmptyReason(
            f"{opening}: the step at {where} takes it from {code(call[1])}, which printed no value."
            " `echo` hides that command's failure, so read that step's log for its error.",
            is_certain=False,
        )
    return EmptyReason(
        f"{opening}: the step at {where} wrote no value for it. Read that step's log.",
        is_certain=False,
    )


def _job_output_reason(key: str, name: str, step: WorkflowStep, opening: str) -> EmptyReason | None:
    if is_in_action(step):
        return None
    needs, source = step.job["needs"], _entry(step.root["jobs"], key)
    if not source:
        similar = _most_similar(key, step.root["jobs"].entries)
        remedy = f"The nearest is {similar}." if similar else "Name the job that sets the output."
        return EmptyReason(f"{opening}, since the workflow has no job {code(key)}. {remedy}")
    if key.lower() not in (node.text.lower() for node in (needs, *needs.items)):
        job = location_of(step.path, step.job)
        return EmptyReason(
            f"{opening}, since the job at {job} lacks {code(key)} in its `needs:`. Add it."
        )
    if source["uses"]:
        return None
    if not (output := _entry(source["outputs"], name)):
        text = f"the job at {location_of(step.path, source)} has no {code(name)} in its `outputs:`"
        return EmptyReason(f"{opening}, since {text}. Add it there.")
    return EmptyReason(
        f"{opening}: the output at {location_of(step.path, output)} got no value."
        " Check the step that sets it; GitHub also drops an output that holds a secret.",
        is_certain=False,
    )


def _input_reason(name: str, step: WorkflowStep, opening: str) -> EmptyReason | None:
    events = step.root["on"]
    parents = (step.root, events["workflow_call"], events["workflow_dispatch"])
    declared = [node for parent in parents if (node := _entry(parent["inputs"], name))]
    if not declared:
        if step.caller is None and is_in_action(step):
            return None
        similar = _most_similar(
            name, (key for parent in parents for key in parent["inputs"].entries)
        )
        remedy = f"The nearest is {similar}." if similar else "Declare it under `inputs:`."
        return EmptyReason(f"{opening}, since the file declares no such input. {remedy}")
    if caller := step.caller:
        text = f"the caller at {location_of(caller.path, caller.node)} does not pass it"
        return EmptyReason(f"{opening}, since {text}. Add it to that `with:`.", is_certain=False)
    if events_of(step) - {"workflow_dispatch", "workflow_call"}:
        text = "only a run that is started by hand or called has inputs, and their defaults"
        return EmptyReason(
            f"{opening}: {text}. Give the expression a fallback with `||`.", is_certain=False
        )
    return None


def _variable_reason(name: str, step: WorkflowStep, opening: str) -> EmptyReason | None:
    earlier = steps_before(step)
    if any(name in node["run"].text and "GITHUB_ENV" in node["run"].text for node in earlier):
        return None
    # An action or a program may export the variable, so this reason is never certain.
    similar = _most_similar(name, variables_of(step))
    remedy = (
        f"The nearest is {similar}."
        if similar
        else "Set it there, or write it to `$GITHUB_ENV` first."
    )
    return EmptyReason(
        f"{opening}: no `env:` of the step, its job or the workflow sets it. {remedy}",
        is_certain=False,
    )


def _entry(mapping: Node, name: str) -> Node:
    """Return the entry with this name in any letter case, as expressions look it up."""
    return next(
        (node for key, node in mapping.entries.items() if key.lower() == name.lower()), Node()
    )


def _most_similar(name: str, names: Iterable[str]) -> str:
    """Return the most similar of `names` as a code span, or "" if none is similar."""
    return listed(similar_names(name, names)[:1])
