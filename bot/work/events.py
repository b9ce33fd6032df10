"""From a webhook to the tasks that it calls for. Pure: nothing here asks GitHub anything."""

from pydantic import BaseModel

from bot.triage.events import Id, Payload, at, fields_named, work_for
from bot.work import installations
from bot.work.queue import Task
from bot.work.tasks import Target, task_for


class _Event(BaseModel):
    installation: Id = at("installation", "id")
    repository_id: Id = at("repository", "id")
    full_name: str = at("repository", "full_name", pattern=r"^[^/\x00]+/[^/\x00]+$")


def tasks_for(event_name: str, payload: Payload) -> list[Task]:
    """Empty for an event of no interest. Raises MalformedEvent."""
    # Without an installation it comes from a plain repository webhook, and gives no access.
    if payload.get("installation") is None:
        return []
    with fields_named(event_name):
        if not (work := work_for(event_name, payload)):
            return installations.tasks_for(event_name, payload)
        event = _Event.model_validate(payload)
    target = Target(installation=event.installation, id=event.repository_id, name=event.full_name)
    return [task_for(each, target) for each in work]
