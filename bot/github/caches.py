"""Answers that are worth keeping for a few minutes."""

from cachetools import TTLCache

from bot.github.models import Permission, RepositoryInfo, Tree


class Caches:
    """Shared by the Repository objects of one App, which are made anew for each piece of work."""

    def __init__(self) -> None:
        self.infos: TTLCache[object, RepositoryInfo] = TTLCache(1024, ttl=300)
        self.permissions: TTLCache[object, Permission] = TTLCache(4096, ttl=60)
        # Measured in paths: about 30 MB when full.
        self.trees: TTLCache[object, Tree] = TTLCache(
            250_000, ttl=600, getsizeof=lambda tree: len(tree.paths) + 1
        )
