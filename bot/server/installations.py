"""What happens when an installation is removed, loses repositories, or is no longer suspended."""

from collections.abc import Collection

import structlog
from pydantic import BaseModel

from bot.github import App, Uninstalled
from bot.server.queue.upkeep import Upkeep
from bot.server.store import failed, retention
from bot.server.store.database import Database
from bot.triage.events import Id, Payload
from bot.triage.tasks import Task

log = structlog.get_logger(__name__)


class InstallationTask(Task):
    """A task about the installation in its origin, and about no single repository."""

    @property
    def subject(self) -> str:
        return f"installation/{self.origin.installation}"


class ResumeTasks(InstallationTask):
    """A suspension has been lifted: run the tasks again that failed during it."""

    kind = "queue.resume"


class RemoveRepositories(InstallationTask):
    """Delete the data of some of the installation's repositories, or of all."""

    kind = "remove"

    repositories: tuple[int, ...] | None = None
    """Their ids. None stands for all."""
    names: tuple[str, ...] = ()


class RemoveUnselected(InstallationTask):
    """Delete the data of the repositories that the installation no longer covers."""

    kind = "narrow"


TASK_TYPES = (ResumeTasks, RemoveRepositories, RemoveUnselected)


class _RemovedRepository(BaseModel):
    id: Id
    full_name: str = ""


class _RepositoriesEvent(BaseModel):
    repositories_removed: list[_RemovedRepository]


def installation_tasks_for(event_name: str, payload: Payload) -> list[Task]:
    """Return the tasks for an event about an installation. Raises ValidationError."""
    match event_name, payload.get("action"):
        case "installation", "unsuspend":
            return [ResumeTasks()]
        case "installation", "deleted":
            return [RemoveRepositories()]
        case "installation_repositories", "removed" | "added":
            if removed := _RepositoriesEvent.model_validate(payload).repositories_removed:
                ids = tuple(repository.id for repository in removed)
                names = tuple(repository.full_name for repository in removed)
                return [RemoveRepositories(repositories=ids, names=names)]
            # Going from all repositories to selected ones, GitHub does not list those that went.
            if payload.get("repository_selection") == "selected":
                return [RemoveUnselected()]
    return []


class Installations:
    def __init__(self, github: App, database: Database, upkeep: Upkeep) -> None:
        self._github = github
        self._database = database
        self._upkeep = upkeep

    async def handle(self, task: InstallationTask) -> None:
        installation = task.origin.installation
        match task:
            case ResumeTasks():
                await self._database.run(failed.request_retry_for, installation)
            case RemoveUnselected():
                await self._remove_unselected(installation)
            case RemoveRepositories(repositories=tuple(ids), names=names):
                await self.remove(installation, ids, names)
            case RemoveRepositories(repositories=None):
                await self.remove(installation, (), (), all_but=True)

    async def remove(
        self, installation: int, ids: Collection[int], names: Collection[str], all_but: bool = False
    ) -> None:
        """Delete the data of these repositories, or of all but these.

        Findings are stored under the repository's id, and tasks under its name.
        """
        self._github.forget_tokens(installation)
        removed = await self._database.run(retention.remove, installation, ids, all_but)
        await self._upkeep.forget(installation, names, all_but)
        await self._database.clear_journal()
        log.info("data deleted", repositories=removed)

    async def _remove_unselected(self, installation: int) -> None:
        try:
            selected = await self._github.repositories(installation)
        except Uninstalled:
            selected = []
        ids = [repository.id for repository in selected]
        names = [repository.full_name for repository in selected]
        await self.remove(installation, ids, names, all_but=True)
