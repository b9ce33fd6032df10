"""Caches for the API results that are worth keeping for a few minutes."""

from cachetools import TTLCache

from bot.github.models import Permission, RepositoryInfo


class Caches:
    """The caches that one client's `Repository` objects share, since each task gets a new one."""

    def __init__(self) -> None:
        self.infos: TTLCache[object, RepositoryInfo] = TTLCache(1024, ttl=300)
        self.permissions: TTLCache[object, Permission] = TTLCache(4096, ttl=60)
