"""The life of one API request: recorded, perhaps failed on purpose, checked, and answered."""

import asyncio
import json
import math
import time
from email.utils import formatdate
from functools import partial

from aiohttp import web

from bot.demo.github import access
from bot.demo.github.faults import Fault, Hold
from bot.demo.github.objects import Recorded, Token
from bot.demo.github.routes import registration
from bot.demo.github.routes.table import ENDPOINTS, REPOSITORY, ApiRequest, Endpoint, ErrorResponse
from bot.demo.github.world import World


def application(world: World) -> web.Application:
    app = web.Application(client_max_size=32 << 20)
    for endpoint in ENDPOINTS:
        route = endpoint.route.replace("{path}", "{path:.+}").replace("{basehead}", "{basehead:.+}")
        by_id = route.replace(REPOSITORY, "/repositories/{repository_id}")
        for path in {route, by_id}:
            app.router.add_route(
                endpoint.method, world.prefix + path, _Serve(world, endpoint).serve
            )
    for page in registration.PAGES:
        app.router.add_post(page, partial(registration.new_app_page, world))
    return app


def hang_up(request: web.Request) -> web.Response:
    if request.transport:
        request.transport.close()
    return web.Response(status=500)


class _Serve:
    def __init__(self, world: World, endpoint: Endpoint) -> None:
        self._world = world
        self._endpoint = endpoint

    async def serve(self, request: web.Request) -> web.Response:
        world = self._world
        token = world.tokens.get(access.bearer(request) or "")
        installation = token.installation if token else None
        try:
            record = await self._record(request)
        except ConnectionError:
            # The client died before it had sent its body.
            return hang_up(request)
        record.installation_id = installation.id if installation else None
        fault = world.faults.draw(record.method, record.path, installation=bool(installation))
        answer = await self._suffer(fault, token, request, record)
        if answer is None:
            return hang_up(request)
        if installation:
            answer.headers.update(access.quota_headers(world, installation))
        record.status = answer.status
        if world.keep_answers and isinstance(answer.body, bytes):
            record.answer = answer.body
        return answer

    async def _record(self, request: web.Request) -> Recorded:
        path = request.path.removeprefix(self._world.prefix)
        record = Recorded(request.method, path, dict(request.query), dict(request.headers))
        record.route = self._endpoint.route
        if "repo" in request.match_info:
            record.repository = "{owner}/{repo}".format_map(request.match_info)
        try:
            record.body = json.loads(body) if (body := await request.read()) else None
        except ValueError:
            record.body = body
        self._world.requests.append(record)
        return record

    async def _suffer(
        self, fault: Fault | None, token: Token | None, request: web.Request, record: Recorded
    ) -> web.Response | None:
        """The answer as the fault leaves it; None if there is to be none."""
        answer = partial(self._answer, request, record)
        installation = token.installation if token else None
        match fault:
            case Hold():
                early = answer() if fault.applied else None
                fault.reached.set()
                await fault.released.wait()
                return answer() if early is None else early
            case Fault(kind="error" | "lost_error"):
                if fault.kind == "lost_error":
                    answer()
                return ErrorResponse(fault.status, "Server Error").response
            case Fault(kind="hang"):
                await asyncio.sleep(fault.seconds)
                return None
            case Fault(kind="slow"):
                await asyncio.sleep(fault.seconds)
            case Fault(kind="lost"):
                answer()
                return None
            case Fault(kind="expired") if token:
                token.expires = 0
            case Fault(kind="primary") if installation:
                installation.quota = 0
                installation.quota_resets = math.ceil(time.time() + fault.seconds)
            case Fault(kind="secondary") if installation:
                installation.blocked_until = time.time() + fault.seconds
            case Fault(kind="dated"):
                date = formatdate(time.time() + fault.seconds, usegmt=True)
                return ErrorResponse(
                    fault.status, "Try again later", {"Retry-After": date}
                ).response
            case Fault(kind="secondary_bare"):
                return ErrorResponse(403, access.SECONDARY).response
        return answer()

    def _answer(self, request: web.Request, record: Recorded) -> web.Response:
        try:
            result = self._endpoint.handler(self._admit(request, record))
        except ErrorResponse as refusal:
            return refusal.response
        return result if isinstance(result, web.Response) else web.json_response(result)

    def _admit(self, request: web.Request, record: Recorded) -> ApiRequest:
        world, needs, repo = self._world, self._endpoint.needs, None
        app = None
        access.check_headers(world, request)
        if needs == "jwt":
            access.check_jwt(world, request)
        elif needs != "nothing":
            token = access.check_token(world, request)
            if token and token.installation:
                access.spend(world, token.installation, write=request.method != "GET")
                app = token.installation.app
            repo = access.find_repository(world, request)
            record.repository = repo.full_name
            access.check_permission(token, repo, needs)
        if not isinstance(record.body, dict | None):
            raise ErrorResponse(400, "Problems parsing JSON")
        return ApiRequest(world, request, record.body or {}, repo, app)
