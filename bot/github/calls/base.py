"""The state and the request builders that all calls to one repository share."""

from collections.abc import Mapping
from typing import Any

from bot.github.caches import Caches
from bot.github.session import ApiRequest, ApiSession

_ROUTE_PREFIX = "/repos/{owner}/{repo}"


class RepositoryCallsBase:
    """The base of the classes in this package. `Repository` sets the attributes."""

    full_name: str
    key: tuple[int | None, str]
    """The repository's id and full name, which identify it in caches."""
    _session: ApiSession
    _caches: Caches

    def _get(
        self, route: str, query: Mapping[str, Any] | None = None, **path_values: object
    ) -> ApiRequest:
        """Build a GET request for a route below the repository."""
        return ApiRequest(
            "GET", _ROUTE_PREFIX + route, self._with_repository(path_values), query or {}
        )

    def _write(
        self, method: str, route: str, body: object, *, once: bool = False, **path_values: object
    ) -> ApiRequest:
        """Build a request that changes something. Set `once` if repeating it is not safe."""
        return ApiRequest(
            method, _ROUTE_PREFIX + route, self._with_repository(path_values), body=body, once=once
        )

    def _with_repository(self, path_values: dict[str, object]) -> dict[str, object]:
        owner, _, repo = self.full_name.partition("/")
        return path_values | {"owner": owner, "repo": repo}
