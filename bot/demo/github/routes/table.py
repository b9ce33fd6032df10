"""How an endpoint is declared, and what its handler is given."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from aiohttp import web
from yarl import URL

from bot.demo.github.objects import FakeApp, Json
from bot.demo.github.repository import FakeRepository
from bot.demo.github.world import World

T = TypeVar("T")
REPOSITORY = "/repos/{owner}/{repo}"


class ErrorResponse(Exception):
    """An error response in GitHub's format."""

    def __init__(
        self,
        status: int,
        message: str,
        headers: Mapping[str, str] | None = None,
        **extra_fields: object,
    ) -> None:
        body = {"message": message, "status": str(status), **extra_fields}
        self.response = web.json_response(body, status=status, headers=headers)


def validation_error(resource: str, field: str, message: str) -> ErrorResponse:
    error = {"resource": resource, "field": field, "code": "custom", "message": message}
    return ErrorResponse(422, "Validation Failed", errors=[error])


def or_404(value: T | None) -> T:
    """Return the value, or answer the request with 404 if it is None."""
    if value is None:
        raise ErrorResponse(404, "Not Found")
    return value


@dataclass
class RouteCall:
    """A request that has passed the access checks, as a route's handler receives it."""

    world: World
    request: web.Request
    body: Json
    target: FakeRepository | None = None
    other_app: FakeApp | None = None
    """The App that is calling, or None for whyred's."""

    @property
    def login(self) -> str:
        return (self.other_app or self.world.app).login

    @property
    def repo(self) -> FakeRepository:
        return or_404(self.target)

    @property
    def query(self) -> Mapping[str, str]:
        ignored = self.target.ignored_filters if self.target else ()
        return {name: text for name, text in self.request.query.items() if name not in ignored}

    def path_text(self, name: str) -> str:
        return self.request.match_info[name]

    def path_number(self, name: str) -> int:
        text = self.path_text(name)
        if not text.isdecimal():
            raise ErrorResponse(404, "Not Found")
        return int(text)

    def query_number(self, name: str, default: int) -> int:
        """Return a positive number from the query. Like GitHub, use the default for any other."""
        text = self.query.get(name, "")
        if text.isdecimal() and int(text) > 0:
            return int(text)
        return default

    @property
    def page_size(self) -> int:
        return min(self.query_number("per_page", 30), 100)

    def link(self, relation: str, **query: int) -> str:
        url = URL(self.world.url).join(self.request.rel_url).update_query(query)
        return f'<{url}>; rel="{relation}"'

    def page(self, items: Sequence[T], to_json: Callable[[T], Any], key: str = "") -> web.Response:
        """Return the requested page of `items`. With a `key`, the list is wrapped in an object."""
        size, page = self.page_size, self.query_number("page", 1)
        shown = [to_json(item) for item in items[(page - 1) * size : page * size]]
        response = web.json_response({"total_count": len(items), key: shown} if key else shown)
        last_page = math.ceil(len(items) / size)
        links = []
        if page > 1:
            links.append(self.link("prev", page=page - 1))
        if page < last_page:
            links += [self.link("next", page=page + 1), self.link("last", page=last_page)]
        if links:
            response.headers["Link"] = ", ".join(links)
        return response


Handler = Callable[[RouteCall], web.Response | Json]


@dataclass(frozen=True)
class Endpoint:
    method: str
    route: str
    needs: str
    """What a caller needs: `jwt`, `nothing`, or a permission such as `checks:write`."""
    handler: Handler


ENDPOINTS: list[Endpoint] = []


def endpoint(method: str, route: str, needs: str) -> Callable[[Handler], Handler]:
    """Register a handler. `~` at the start of the route stands for the repository's path."""

    def declare(handler: Handler) -> Handler:
        ENDPOINTS.append(Endpoint(method, route.replace("~", REPOSITORY), needs, handler))
        return handler

    return declare
