"""List a job's steps in the order in which they run, with those of its own composite actions."""

from collections.abc import Collection, Iterator
from itertools import islice

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.files import LOCAL_PREFIXES, WorkflowFiles
from bot.diagnosis.repository.workflows.folders import repository_folder
from bot.diagnosis.repository.workflows.jobs import MAX_NESTING, input_values
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MAX_STEPS = 300


def steps_in(
    job: WorkflowStep, files: WorkflowFiles, opened: Collection[str] = ()
) -> list[WorkflowStep]:
    """Return the job's steps, and the steps of those actions whose `uses` is in `opened`."""
    return list(islice(_steps(job, files, opened, 0), MAX_STEPS))


def _steps(
    holder: WorkflowStep, files: WorkflowFiles, opened: Collection[str], depth: int
) -> Iterator[WorkflowStep]:
    for node in _nodes(holder.job):
        yield (step := holder._replace(node=node))
        uses = node["uses"].text
        if uses not in opened or not uses.startswith(LOCAL_PREFIXES) or depth == MAX_NESTING:
            continue
        # A local action's path begins at the workspace, even within another action.
        folder = repository_folder(uses[2:], step) if uses.startswith("./") else uses[2:]
        if folder is not None and (path := files.action(folder)):
            root = files.document(path)
            shared = {key: value for key, value in step.values.items() if key[:7] != "inputs."}
            values = shared | input_values(root["inputs"], step)
            inner = WorkflowStep(path, root, root["runs"], node, caller=step, values=values)
            yield from _steps(inner, files, opened, depth + 1)


def _nodes(job: Node) -> Iterator[Node]:
    for node in job["steps"].items:
        yield from node["parallel"].items or [node]


def possible_parents(facts: JobFacts, index: int) -> list[int]:
    """Return the indexes of the log's composite actions that may hold the step at `index`."""
    parents = [before for before in range(index) if facts.steps[before].may_be_composite]
    if not any(step.depth for step in facts.steps):
        return parents
    depths = [step.depth for step in facts.steps]
    return [parent for parent in parents if depths[parent] < min(depths[parent + 1 : index + 1])]
