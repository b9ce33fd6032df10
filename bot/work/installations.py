"""What happens when an installation is removed, loses repositories, or is no longer suspended."""

from collections.abc import Collection

import structlog
from pydantic import BaseModel

from bot.github import App, Uninstalled
from bot.server.store import failed, retention
from bot.server.store.database import Database
from bot.triage.events import Id, Payload, at
from bot.work.queue import Task
from bot.work.queue.upkeep import Upkeep

RESUME, REMOVE, NARROW = "queue.resume", "remove", "narrow"
_FORGET = "queue.forget"
"""Release 0.1.0 queued this beside `remove`, with the names."""
KINDS = (RESUME, REMOVE, NARROW, _FORGET)

log = structlog.get_logger(__name__)


class _Repository(BaseModel):
    id: Id
    full_name: str = ""


class _Event(BaseModel):
    installation: Id = at("installation", "id")


class _Removal(_Event):
    repositories_removed: list[_Repository]


def tasks_for(event_name: str, payload: Payload) -> list[Task]:
    def task(kind: str, **args: object) -> list[Task]:
        id = _Event.model_validate(payload).installation
        return [Task(kind=kind, args=args, key=f"installation/{id}", installation=id)]

    match event_name, payload.get("action"):
        case "installation", "unsuspend":
            return task(RESUME)
        case "installation", "deleted":
            return task(REMOVE)
        case "installation_repositories", "removed" | "added":
            gone = _Removal.model_validate(payload).repositories_removed
            if gone:
                names = [each.full_name for each in gone]
                return task(REMOVE, repositories=[each.id for each in gone], names=names)
            # Going from all repositories to selected ones, GitHub does not list those that went.
            return task(NARROW) if payload.get("repository_selection") == "selected" else []
    return []


class Installations:
    def __init__(self, github: App, database: Database, upkeep: Upkeep | None) -> None:
        self._github = github
        self._database = database
        self._upkeep = upkeep

    async def handle(self, installation: int, task: Task) -> None:
        listed = task.args.get("repositories")
        if task.kind == RESUME:
            await self._database.run(failed.request_retry_for, installation)
        elif task.kind == NARROW:
            try:
                covered = await self._github.repositories(installation)
            except Uninstalled:
                covered = []
            ids, names = [each.id for each in covered], [each.full_name for each in covered]
            await self.remove(installation, ids, names, all_but=True)
        elif listed is None:
            await self.remove(installation, (), (), all_but=True)
        elif task.kind == _FORGET:
            await self.remove(installation, (), listed)
        else:
            await self.remove(installation, listed, task.args.get("names", ()))

    async def remove(
        self, installation: int, ids: Collection[int], names: Collection[str], all_but: bool = False
    ) -> None:
        """Delete these repositories' findings, which go by id, and tasks, which go by name."""
        self._github.forget(installation)
        removed = await self._database.run(retention.remove, installation, ids, all_but)
        if self._upkeep:
            await self._upkeep.forget(installation, names, all_but)
        await self._database.clear_journal()
        log.info("data deleted", repositories=removed)
