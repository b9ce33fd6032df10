"""Fill in a matched step's name, its folder, and the values that the log and its `env` show."""

from itertools import islice

from bot.diagnosis.job_facts import MAX_CHARS, LoggedStep
from bot.diagnosis.repository.workflows.expressions import fill_expressions, fully_filled
from bot.diagnosis.repository.workflows.folders import working_directory_of
from bot.diagnosis.repository.workflows.likeness import (
    CUT_SCRIPT_CHARS,
    MAX_LINES,
    without_comments,
)
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.templates import OPENING, captured_values

MAX_VARIABLES = 100
POST = "Post "
UNNAMED_POST = "Post job cleanup"


def with_resolved_details(step: WorkflowStep, logged: LoggedStep, script: str) -> WorkflowStep:
    values = {**step.values, **_values_from_header(step, logged, script)}
    outer = step.job_step
    variables: dict[str, str | None] = {}
    for holder in (outer.root, outer.job, outer.node, step.node):
        for name, node in islice(holder["env"].entries.items(), MAX_VARIABLES):
            scope = values if holder is step.node else outer.values
            variables[f"env.{name.lower()}"] = fully_filled(node.printed, scope)
    written = {name: value for name, value in variables.items() if value is not None}
    step = step._replace(values={**written, **values})
    if step.node is step.job:
        return step
    name = (fully_filled(step.node["name"].text, step.values) or "").strip().partition("\n")[0]
    return step._replace(name=name, working_directory=working_directory_of(step))


def shown_name(step: WorkflowStep, name: str, logged: LoggedStep) -> str:
    """Return the name to show for the step. `name` is the API's, or made from the log's title."""
    written = fill_expressions(step.node["name"].text, step.values).strip().partition("\n")[0]
    if step.node is step.job:
        return name
    if not logged.title and name == UNNAMED_POST:
        return POST + (written or f"Run {step.node['uses'].text}")
    if not logged.title:
        if name or step.named_line:
            return name
        return written
    # The API's name for one of the job's own steps is exactly what GitHub shows.
    if name and is_api_name(name, logged) and (step.job_step is step or not step.name):
        return name
    return written or name


def is_api_name(name: str, logged: LoggedStep) -> bool:
    """Whether a finding's name for its step is the API's, and not made from the log's title."""
    name_from_title = f"Run {logged.title}"
    if len(logged.title) >= MAX_CHARS:  # The title was cut, so the name may be longer.
        return not name.startswith(name_from_title)
    return name != name_from_title


def _values_from_header(step: WorkflowStep, logged: LoggedStep, script: str) -> dict[str, str]:
    """Return the values of the expressions that the step's header in the log shows filled in."""
    if step.only_calls:
        return {}
    pairs = [
        (step.node["with"][name].text, value)
        for name, _, value in (line.partition(":") for line in logged.inputs)
        if len(name) + len(value) + 1 < MAX_CHARS
    ]
    written_lines = without_comments(step.node["run"].text.split("\n"))
    logged_lines = without_comments(script.split("\n"))
    if len(written_lines) == len(logged_lines) and len(script) < CUT_SCRIPT_CHARS:
        pairs += islice(zip(written_lines, logged_lines, strict=True), MAX_LINES)
    captures = (captured_values(written, text) for written, text in pairs if OPENING in written)
    return {expression: value for values in captures for expression, value in values.items()}
