"""Calls about the repository's settings and collaborators."""

from typing import cast, get_args

from bot.github.calls.base import RepositoryCallsBase
from bot.github.errors import NotFound
from bot.github.models import ApiModel, Permission, RepositoryInfo


class MetadataCalls(RepositoryCallsBase):
    async def info(self) -> RepositoryInfo:
        """Return the repository's id, default branch and visibility, cached for five minutes."""
        if (info := self._caches.infos.get(self.key)) is None:
            info = await self._session.fetch(RepositoryInfo, self._get(""))
            self._caches.infos[self.key] = info
        return info

    async def permission(self, login: str) -> Permission:
        """Return a user's permission on the repository, cached for a minute.

        Anyone has `read` on a public repository. The result is `unknown` if GitHub answers 404.
        """
        key = (self.key, login.lower())
        if (permission := self._caches.permissions.get(key)) is None:
            permission = await self._fetch_permission(login)
            self._caches.permissions[key] = permission
        return permission

    async def _fetch_permission(self, login: str) -> Permission:
        request = self._get("/collaborators/{login}/permission", login=login)
        try:
            collaborator = await self._session.fetch(_Collaborator, request)
        except NotFound:
            return "unknown"
        if collaborator.permission in get_args(Permission):
            return cast(Permission, collaborator.permission)
        return "none"


class _Collaborator(ApiModel):
    permission: str
