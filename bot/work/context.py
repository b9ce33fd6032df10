"""What a piece of work on one repository has to hand."""

from dataclasses import dataclass, field

from bot.config import LoadedConfig
from bot.github import App, Repository, web_url
from bot.store.pulls import Pulls
from bot.store.runs import Runs
from bot.store.turns import Turns
from bot.work.cache import Cache, Locks
from bot.work.metrics import Metrics
from bot.work.places import PlaceFinder
from bot.work.scanner import Scanner
from bot.work.settings import read_settings
from bot.work.tasks import Target

SETTINGS_SECONDS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Services:
    """Shared by all the work of one process."""

    app: App
    metrics: Metrics
    scanner: Scanner
    places: PlaceFinder = field(default_factory=PlaceFinder)
    examining: Locks = field(default_factory=Locks)
    """By run. Many pull requests can want their base's run at once."""
    settings: Cache[LoadedConfig] = field(default_factory=lambda: Cache(1024, SETTINGS_SECONDS))


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    target: Target
    github: Repository
    runs: Runs
    pulls: Pulls
    turns: Turns
    services: Services
    received_at: float | None = None

    @property
    def url(self) -> str:
        return f"{web_url(self.services.app.api_url)}/{self.target.name}"

    async def settings(self, *, fresh: bool = False) -> LoadedConfig:
        if fresh:
            self.services.settings.drop(self.target.id)
        return await self.services.settings.get(self.target.id, lambda: read_settings(self.github))
