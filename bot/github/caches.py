"""Answers that are worth keeping for a few minutes."""

from cachetools import TTLCache

from bot.github.models import Permission, RepositoryInfo


class Caches:
    """Shared by the Repository objects of one App, which are made anew for each piece of work."""

    def __init__(self) -> None:
        self.infos: TTLCache[object, RepositoryInfo] = TTLCache(1024, ttl=300)
        self.permissions: TTLCache[object, Permission] = TTLCache(4096, ttl=60)
