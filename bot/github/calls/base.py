"""What all calls to one repository share."""

from collections.abc import Mapping
from typing import Any

from bot.github.session import Request, Session

_PREFIX = "/repos/{owner}/{repo}"


class Calls:
    full_name: str
    _session: Session

    def _get(self, route: str, query: Mapping[str, Any] | None = None, **names: object) -> Request:
        return Request("GET", _PREFIX + route, self._names(names), query or {})

    def _write(
        self, method: str, route: str, body: object, *, once: bool = False, **names: object
    ) -> Request:
        return Request(method, _PREFIX + route, self._names(names), body=body, once=once)

    def _names(self, names: dict[str, object]) -> dict[str, object]:
        owner, _, repo = self.full_name.partition("/")
        return names | {"owner": owner, "repo": repo}
