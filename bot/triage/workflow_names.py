"""A workflow's name. With `run-name`, its runs go by their titles (actions/runner#4141)."""

from contextlib import suppress

from bot.github import Forbidden, NotFound, Rejected, Unavailable, WorkflowRun
from bot.triage.context import Context


async def with_workflow_name(context: Context, run: WorkflowRun, told: str = "") -> WorkflowRun:
    """The run under its workflow's name. `told` is that name, if an event gave it."""

    async def look_up() -> str | None:
        with suppress(NotFound, Forbidden, Rejected):
            return told or await context.github.workflow_name(run.workflow_id)
        return None

    name = told
    with suppress(Unavailable):
        if told or run.name == run.title:
            key = (context.github.key, run.workflow_id)
            known = await context.process.workflow_names.get(key, look_up)
            name = told or known or ""
    return run.model_copy(update={"name": name}) if name else run
