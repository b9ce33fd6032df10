"""How an endpoint is declared, and what its handler is given."""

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
    """An error answer, in GitHub's form."""

    def __init__(
        self, status: int, message: str, headers: Mapping[str, str] | None = None, **more: object
    ) -> None:
        body = {"message": message, "status": str(status), **more}
        self.response = web.json_response(body, status=status, headers=headers)


def invalid(resource: str, field: str, message: str) -> ErrorResponse:
    error = {"resource": resource, "field": field, "code": "custom", "message": message}
    return ErrorResponse(422, "Validation Failed", errors=[error])


def found(thing: T | None) -> T:
    if thing is None:
        raise ErrorResponse(404, "Not Found")
    return thing


@dataclass
class ApiRequest:
    world: World
    request: web.Request
    body: Json
    target: FakeRepository | None = None
    other_app: FakeApp | None = None
    """The caller, where it is not whyred's App."""

    @property
    def login(self) -> str:
        return (self.other_app or self.world.app).login

    @property
    def repo(self) -> FakeRepository:
        return found(self.target)

    @property
    def query(self) -> Mapping[str, str]:
        ignored = self.target.ignored_filters if self.target else ()
        return {name: text for name, text in self.request.query.items() if name not in ignored}

    def text(self, name: str) -> str:
        return self.request.match_info[name]

    def number(self, name: str) -> int:
        return int(found(self.text(name) if self.text(name).isdecimal() else None))

    def setting(self, name: str, default: int) -> int:
        """GitHub passes over a number in the query that makes no sense."""
        text = self.query.get(name, "")
        return (int(text) if text.isdecimal() else 0) or default

    @property
    def page_size(self) -> int:
        return min(self.setting("per_page", 30), 100)

    def link(self, relation: str, **query: int) -> str:
        url = URL(self.world.url).join(self.request.rel_url).update_query(query)
        return f'<{url}>; rel="{relation}"'

    def page(self, items: Sequence[T], shape: Callable[[T], Any], key: str = "") -> web.Response:
        size, page = self.page_size, self.setting("page", 1)
        shown = [shape(item) for item in items[(page - 1) * size : page * size]]
        answer = web.json_response({"total_count": len(items), key: shown} if key else shown)
        last = -(-len(items) // size)
        others = [("prev", page - 1)] * (page > 1)
        others += [("next", page + 1), ("last", last)] * (page < last)
        if others:
            answer.headers["Link"] = ", ".join(self.link(rel, page=n) for rel, n in others)
        return answer


Handler = Callable[[ApiRequest], web.Response | Json]


@dataclass(frozen=True)
class Endpoint:
    method: str
    route: str
    needs: str
    """`jwt`, `nothing`, or an installation's permission such as `checks:write`."""
    handler: Handler


ENDPOINTS: list[Endpoint] = []


def endpoint(method: str, route: str, needs: str) -> Callable[[Handler], Handler]:
    """`~` at the start of the route stands for the repository."""

    def declare(handler: Handler) -> Handler:
        ENDPOINTS.append(Endpoint(method, route.replace("~", REPOSITORY), needs, handler))
        return handler

    return declare
