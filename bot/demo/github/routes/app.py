"""What the App asks in its own name: its settings, installations, tokens and deliveries."""

import secrets
import time
from datetime import UTC, datetime, timedelta

from aiohttp import web

from bot.demo.github import shapes
from bot.demo.github.objects import FakeInstallation, Json, Token, now
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found
from bot.demo.github.webhooks import FakeDelivery

SUSPENDED = "This installation has been suspended"


@endpoint("GET", "/app", "jwt")
def get_app(call: ApiRequest) -> Json:
    return shapes.app(call.world)


@endpoint("GET", "/app/installations", "jwt")
def list_installations(call: ApiRequest) -> web.Response:
    return call.page(_installations(call), lambda each: shapes.installation(call.world, each))


@endpoint("GET", "/app/installations/{id}", "jwt")
def get_installation(call: ApiRequest) -> Json:
    return shapes.installation(call.world, _installation(call))


@endpoint("POST", "/app/installations/{id}/access_tokens", "jwt")
def create_token(call: ApiRequest) -> web.Response:
    world, installation = call.world, _installation(call)
    if installation.suspended:
        raise ErrorResponse(403, SUSPENDED)
    wanted = call.body.get("repository_ids")
    covered = {r.id for r in world.repositories if r.installation is installation and not r.removed}
    if not covered.issuperset(wanted or ()):
        raise ErrorResponse(422, "There is at least one repository that is not accessible")
    text = f"ghs_{world.app.id}_{secrets.token_urlsafe(60)}"
    expires = int(time.time()) + world.token_lifetime
    world.tokens[text] = Token(installation, dict(installation.permissions), wanted, expires)
    expires_at = shapes.stamp(datetime.fromtimestamp(expires, UTC))
    minted = {"token": text, "expires_at": expires_at, "permissions": installation.permissions}
    return web.json_response(minted, status=201)


@endpoint("GET", "/installation/repositories", "nothing")
def list_repositories(call: ApiRequest) -> web.Response:
    token = call.world.tokens.get(call.request.headers.get("Authorization", "").split(" ")[-1])
    if token is None or token.installation is None:
        raise ErrorResponse(401, "Bad credentials")
    own = (r for r in call.world.repositories if r.installation is token.installation)
    covered = [r for r in own if not r.removed and r.id in (token.repository_ids or [r.id])]
    return call.page(covered, shapes.repository, "repositories")


@endpoint("GET", "/app/hook/config", "jwt")
def get_hook_config(call: ApiRequest) -> Json:
    app = call.world.app
    config = {"url": found(app.webhook_url), "content_type": app.webhook_content_type}
    return config | {"insecure_ssl": "0"} | ({"secret": "********"} if app.webhook_secret else {})


@endpoint("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(call: ApiRequest) -> web.Response:
    status = None if call.world.enterprise else call.query.get("status")
    cursor = call.setting("cursor", 1 << 63)
    matching = [
        delivery
        for delivery in reversed(_deliveries(call))
        if delivery.id < cursor and status in (None, "success" if delivery.succeeded else "failure")
    ]
    page = matching[: call.page_size]
    answer = web.json_response([_delivery(each) for each in page])
    if len(page) < len(matching):
        answer.headers["Link"] = call.link("next", cursor=page[-1].id)
    return answer


@endpoint("POST", "/app/hook/deliveries/{id}/attempts", "jwt")
def redeliver(call: ApiRequest) -> web.Response:
    delivery = found(next((d for d in _deliveries(call) if d.id == call.number("id")), None))
    call.world.webhooks.redeliver(delivery, call.world.app)
    return web.json_response({}, status=202)


def _installations(call: ApiRequest) -> list[FakeInstallation]:
    return [each for each in call.world.installations.values() if not each.deleted]


def _installation(call: ApiRequest) -> FakeInstallation:
    return found(next((i for i in _installations(call) if i.id == call.number("id")), None))


def _deliveries(call: ApiRequest) -> list[FakeDelivery]:
    oldest = now() - timedelta(days=7 if call.world.enterprise else 3)
    return [each for each in call.world.webhooks.deliveries if each.delivered_at > oldest]


def _delivery(delivery: FakeDelivery) -> Json:
    payload, code = delivery.event.payload, delivery.status_code
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.event.guid,
        "delivered_at": shapes.stamp(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": 0.1,
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code or 502,
        "event": delivery.event.name,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }
