"""Finding a workflow's name, which `run-name` replaces with a title (actions/runner#4141)."""

from contextlib import suppress

from bot.github import Forbidden, NotFound, Rejected, Unavailable, WorkflowRun
from bot.triage.context import Context


async def with_workflow_name(
    context: Context, run: WorkflowRun, name_in_event: str = ""
) -> WorkflowRun:
    """Return the run under its workflow's name. Pass that name if an event gave it."""

    async def look_up() -> str | None:
        with suppress(NotFound, Forbidden, Rejected):
            return name_in_event or await context.github.workflow_name(run.workflow_id)
        return None

    name = name_in_event
    if name_in_event or run.name == run.title:
        with suppress(Unavailable):
            # A name from an event goes through the cache too, which saves a later run the call.
            key = (context.github.key, run.workflow_id)
            cached_name = await context.process.workflow_names.get(key, look_up)
            name = name_in_event or cached_name or ""
    return run.model_copy(update={"name": name}) if name else run
