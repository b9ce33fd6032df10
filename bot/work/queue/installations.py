"""What the queue itself does when an installation is unsuspended, removed or loses a repository."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from bot.store import failed
from bot.store.database import Database
from bot.work.queue.task import Handler, Task
from bot.work.queue.upkeep import Upkeep

RESUME = "queue.resume"
FORGET = "queue.forget"


class _Installation(BaseModel):
    id: int


class _Repository(BaseModel):
    full_name: str


class _Event(BaseModel):
    action: str
    installation: _Installation
    repositories_removed: list[_Repository] = []


def tasks_for(event_name: str, payload: dict[str, Any]) -> list[Task]:
    """To go with those of `bot.work.events`, which is what refuses a malformed payload."""
    if event_name not in ("installation", "installation_repositories"):
        return []
    try:
        event = _Event.model_validate(payload)
    except ValidationError:
        return []
    installation = event.installation.id
    if event.action == "unsuspend":
        return [Task(kind=RESUME, installation=installation)]
    if event.action == "deleted":
        return [Task(kind=FORGET, args={"repositories": None}, installation=installation)]
    if event.action == "removed":
        names = [repository.full_name for repository in event.repositories_removed]
        return [Task(kind=FORGET, args={"repositories": names}, installation=installation)]
    return []


def handler(others: Handler, database: Database, upkeep: Upkeep) -> Handler:
    """Handles the tasks above, and passes on the rest."""

    async def handle(task: Task) -> Sequence[Task]:
        if task.kind not in (RESUME, FORGET) or task.installation is None:
            return await others(task)
        if task.kind == RESUME:
            await database.run(failed.request_retry_for, task.installation)
        else:
            names = task.args["repositories"]
            for name in [None] if names is None else names:
                await upkeep.forget(task.installation, name)
        return []

    return handle
