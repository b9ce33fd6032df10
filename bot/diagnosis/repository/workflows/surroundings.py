"""Look up what surrounds a step: its callers, the steps before it, its variables and its events."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MAX_VALUES = 200
CHECKOUT = "actions/checkout"


class Setting(NamedTuple):
    """An input or a variable, with the step from whose file its expressions are read."""

    name: str
    node: Node
    owner: WorkflowStep


def action_of(step: Node) -> str:
    """Return the step's action in lower case without its version. It is empty for a script."""
    return step["uses"].text.partition("@")[0].lower()


def with_callers(step: WorkflowStep) -> Iterator[WorkflowStep]:
    current: WorkflowStep | None = step
    while current:
        yield current
        current = current.caller


def with_composite_callers(step: WorkflowStep) -> Iterator[WorkflowStep]:
    """Yield the step, and then the steps that use the composite actions around it."""
    for level in with_callers(step):
        yield level
        if level.job_step is level:
            break


def is_in_action(step: WorkflowStep) -> bool:
    return bool(step.root["runs"])


def is_a_step(step: WorkflowStep) -> bool:
    """Whether this is one of the job's steps, and not the job, its container or a service."""
    return any(node.line == step.node.line for node in step.job["steps"].items)


def steps_before(step: WorkflowStep) -> list[Node]:
    return list(takewhile(lambda node: node.line != step.node.line, step.job["steps"].items))


def steps_after(step: WorkflowStep) -> list[Node]:
    return step.job["steps"].items[len(steps_before(step)) + 1 :]


def checkouts_before(step: WorkflowStep) -> list[Node]:
    return [node for node in steps_before(step) if action_of(node) == CHECKOUT]


def job_key(step: WorkflowStep) -> str:
    jobs = step.root["jobs"].entries
    return next((key for key, job in jobs.items() if job.line == step.job.line), "")


def events_of(step: WorkflowStep) -> set[str]:
    """Return the events that start the outermost known workflow around the step."""
    *_, outermost = with_callers(step)
    events = outermost.root["on"]
    return {events.text, *events.entries, *(item.text for item in events.items)} - {""}


def step_inputs(step: WorkflowStep) -> list[Setting]:
    return [Setting(name, node, step) for name, node in step.node["with"].entries.items()]


def variables_of(step: WorkflowStep) -> dict[str, Setting]:
    """Return the step's variables by name.

    The nearest `env:` wins. A reusable workflow gets none of its caller's variables.
    """
    variables: dict[str, Setting] = {}
    for outer in with_callers(step):
        for holder in (outer.node, outer.job, outer.root):
            for name, node in holder["env"].entries.items():
                variables.setdefault(name, Setting(name, node, outer))
        if not is_in_action(outer):
            break
    return variables


def texts_in(node: Node) -> list[str]:
    """Return the texts in a step or a job's own keys, up to a limit, since aliases can loop."""
    nodes = [node]
    for holder in nodes:
        nodes += islice(holder.entries.values(), MAX_VALUES - len(nodes))
    return [inner.text for inner in nodes]
