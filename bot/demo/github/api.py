"""Serving an API request: record it, inject any fault, check its access, and answer it."""

import asyncio
import json
import math
from email.utils import formatdate
from functools import partial

from aiohttp import web

from bot.demo.github import access
from bot.demo.github.faults import Fault, HeldRequest
from bot.demo.github.objects import FakeToken, RecordedRequest
from bot.demo.github.routes import registration
from bot.demo.github.routes.table import ENDPOINTS, REPOSITORY, Endpoint, ErrorResponse, RouteCall
from bot.demo.github.world import World


def application(world: World) -> web.Application:
    app = web.Application(client_max_size=32 << 20)
    for endpoint in ENDPOINTS:
        route = endpoint.route.replace("{path}", "{path:.+}").replace("{basehead}", "{basehead:.+}")
        by_id = route.replace(REPOSITORY, "/repositories/{repository_id}")
        for path in {route, by_id}:
            app.router.add_route(
                endpoint.method, world.prefix + path, _EndpointServer(world, endpoint).serve
            )
    for page in registration.PAGES:
        app.router.add_post(page, partial(registration.new_app_page, world))
    return app


def hang_up(request: web.Request) -> web.Response:
    if request.transport:
        request.transport.close()
    return web.Response(status=500)


class _EndpointServer:
    def __init__(self, world: World, endpoint: Endpoint) -> None:
        self._world = world
        self._endpoint = endpoint

    async def serve(self, request: web.Request) -> web.Response:
        world = self._world
        token = world.tokens.get(access.bearer_token(request) or "")
        installation = token.installation if token else None
        try:
            record = await self._record(request)
        except ConnectionError:
            # The client died before it had sent its body.
            return hang_up(request)
        record.installation_id = installation.id if installation else None
        fault = world.faults.draw(record.method, record.path, installation=bool(installation))
        response = await self._respond_with_fault(fault, token, request, record)
        if response is None:
            return hang_up(request)
        if installation:
            response.headers.update(access.quota_headers(world, installation))
        record.status = response.status
        if world.keep_answers and isinstance(response.body, bytes):
            record.answer = response.body
        return response

    async def _record(self, request: web.Request) -> RecordedRequest:
        path = request.path.removeprefix(self._world.prefix)
        record = RecordedRequest(request.method, path, dict(request.query), dict(request.headers))
        record.route = self._endpoint.route
        if "repo" in request.match_info:
            record.repository = "{owner}/{repo}".format_map(request.match_info)
        try:
            record.body = json.loads(body) if (body := await request.read()) else None
        except ValueError:
            record.body = body
        self._world.requests.append(record)
        return record

    async def _respond_with_fault(
        self,
        fault: Fault | None,
        token: FakeToken | None,
        request: web.Request,
        record: RecordedRequest,
    ) -> web.Response | None:
        """Return the response as the fault changes it, or None to drop the connection."""
        respond = partial(self._respond, request, record)
        installation = token.installation if token else None
        match fault:
            case HeldRequest():
                early_response = respond() if fault.applied else None
                fault.reached.set()
                await fault.released.wait()
                return respond() if early_response is None else early_response
            case Fault(kind="error" | "lost_error"):
                if fault.kind == "lost_error":
                    respond()
                return ErrorResponse(fault.status, "Server Error").response
            case Fault(kind="hang"):
                await asyncio.sleep(fault.seconds)
                return None
            case Fault(kind="slow"):
                await asyncio.sleep(fault.seconds)
            case Fault(kind="lost"):
                respond()
                return None
            case Fault(kind="expired") if token:
                token.expires = 0
            case Fault(kind="primary") if installation:
                installation.quota = 0
                installation.quota_resets = math.ceil(self._world.clock() + fault.seconds)
            case Fault(kind="secondary") if installation:
                installation.blocked_until = self._world.clock() + fault.seconds
            case Fault(kind="dated"):
                date = formatdate(self._world.clock() + fault.seconds, usegmt=True)
                return ErrorResponse(
                    fault.status, "Try again later", {"Retry-After": date}
                ).response
            case Fault(kind="secondary_bare"):
                return ErrorResponse(403, access.SECONDARY_LIMIT).response
        return respond()

    def _respond(self, request: web.Request, record: RecordedRequest) -> web.Response:
        try:
            result = self._endpoint.handler(self._check_access(request, record))
        except ErrorResponse as error:
            return error.response
        return result if isinstance(result, web.Response) else web.json_response(result)

    def _check_access(self, request: web.Request, record: RecordedRequest) -> RouteCall:
        world, needs = self._world, self._endpoint.needs
        repo = None
        app = None
        access.check_headers(world, request)
        if needs == "jwt":
            access.check_jwt(world, request)
        elif needs != "nothing":
            token = access.check_token(world, request)
            if token and token.installation:
                access.spend_quota(world, token.installation, write=request.method != "GET")
                app = token.installation.app
            repo = access.find_repository(world, request)
            record.repository = repo.full_name
            access.check_permission(token, repo, needs)
        if not isinstance(record.body, dict | None):
            raise ErrorResponse(400, "Problems parsing JSON")
        return RouteCall(world, request, record.body or {}, repo, app)
