"""From a webhook delivery to the tasks that it calls for. Nothing here asks GitHub anything."""

from pydantic import BaseModel

from bot.server.installations import installation_tasks_for
from bot.server.queue.runner import with_origin
from bot.triage.events import Id, Payload, field_at, raising_malformed_event, tasks_for
from bot.triage.tasks import Origin, Task


class _InstallationEvent(BaseModel):
    installation: Id = field_at("installation", "id")


class _RepositoryEvent(_InstallationEvent):
    repository_id: Id = field_at("repository", "id")
    repository: str = field_at("repository", "full_name", pattern=r"^[^/\x00]+/[^/\x00]+$")


def tasks_for_delivery(
    event_name: str, payload: Payload, delivery: str, received_at: float
) -> list[Task]:
    """Return no task for an event of no interest. Raises MalformedEvent."""
    # Without an installation it comes from a plain repository webhook, and gives no access.
    if payload.get("installation") is None:
        return []
    with raising_malformed_event(event_name):
        if tasks := tasks_for(event_name, payload):
            source = _RepositoryEvent.model_validate(payload).model_dump()
        elif tasks := installation_tasks_for(event_name, payload):
            source = _InstallationEvent.model_validate(payload).model_dump()
        else:
            return []
    origin = Origin(**source, delivery=delivery, received_at=received_at)
    return [with_origin(task, origin) for task in tasks]
