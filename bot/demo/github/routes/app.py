"""The routes that the App calls as itself: its settings, installations, tokens and deliveries."""

import secrets
import time
from datetime import UTC, datetime, timedelta
from functools import partial

from aiohttp import web

from bot.demo.github import payloads
from bot.demo.github.objects import FakeInstallation, FakeToken, Json, now
from bot.demo.github.repository import FakeRepository
from bot.demo.github.routes.table import ErrorResponse, RouteCall, endpoint, or_404
from bot.demo.github.webhooks import FakeDelivery

SUSPENDED = "This installation has been suspended"


@endpoint("GET", "/app", "jwt")
def get_app(call: RouteCall) -> Json:
    return payloads.app(call.world)


@endpoint("GET", "/app/installations", "jwt")
def list_installations(call: RouteCall) -> web.Response:
    return call.page(_installations(call), partial(payloads.installation, call.world))


@endpoint("GET", "/app/installations/{id}", "jwt")
def get_installation(call: RouteCall) -> Json:
    return payloads.installation(call.world, _installation(call))


@endpoint("POST", "/app/installations/{id}/access_tokens", "jwt")
def create_token(call: RouteCall) -> web.Response:
    world, installation = call.world, _installation(call)
    if installation.suspended:
        raise ErrorResponse(403, SUSPENDED)
    repository_ids = call.body.get("repository_ids")
    covered = {repo.id for repo in _covered_repositories(call, installation)}
    if not covered.issuperset(repository_ids or ()):
        raise ErrorResponse(422, "There is at least one repository that is not accessible")
    text = f"ghs_{world.app.id}_{secrets.token_urlsafe(60)}"
    expires = int(time.time()) + world.token_lifetime
    world.tokens[text] = FakeToken(
        installation, dict(installation.permissions), repository_ids, expires
    )
    expires_at = payloads.timestamp(datetime.fromtimestamp(expires, UTC))
    minted = {"token": text, "expires_at": expires_at, "permissions": installation.permissions}
    return web.json_response(minted, status=201)


@endpoint("GET", "/installation/repositories", "nothing")
def list_repositories(call: RouteCall) -> web.Response:
    token = call.world.tokens.get(call.request.headers.get("Authorization", "").split(" ")[-1])
    if token is None or token.installation is None:
        raise ErrorResponse(401, "Bad credentials")
    covered = _covered_repositories(call, token.installation)
    visible = [repo for repo in covered if token.includes(repo.id)]
    return call.page(visible, payloads.repository, "repositories")


@endpoint("GET", "/app/hook/config", "jwt")
def get_hook_config(call: RouteCall) -> Json:
    app = call.world.app
    config = {
        "url": or_404(app.webhook_url),
        "content_type": app.webhook_content_type,
        "insecure_ssl": "0",
    }
    if app.webhook_secret:
        config["secret"] = "********"
    return config


@endpoint("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(call: RouteCall) -> web.Response:
    status = None if call.world.enterprise else call.query.get("status")
    cursor = call.query_number("cursor", 1 << 63)
    matching = [
        delivery
        for delivery in reversed(_deliveries(call))
        if delivery.id < cursor and status in (None, "success" if delivery.succeeded else "failure")
    ]
    page = matching[: call.page_size]
    response = web.json_response([_delivery_payload(delivery) for delivery in page])
    if len(page) < len(matching):
        response.headers["Link"] = call.link("next", cursor=page[-1].id)
    return response


@endpoint("POST", "/app/hook/deliveries/{id}/attempts", "jwt")
def redeliver(call: RouteCall) -> web.Response:
    deliveries = {delivery.id: delivery for delivery in _deliveries(call)}
    delivery = or_404(deliveries.get(call.path_number("id")))
    call.world.webhooks.redeliver(delivery, call.world.app)
    return web.json_response({}, status=202)


def _installations(call: RouteCall) -> list[FakeInstallation]:
    return [
        installation
        for installation in call.world.installations.values()
        if not installation.deleted
    ]


def _installation(call: RouteCall) -> FakeInstallation:
    installations = {installation.id: installation for installation in _installations(call)}
    return or_404(installations.get(call.path_number("id")))


def _covered_repositories(call: RouteCall, installation: FakeInstallation) -> list[FakeRepository]:
    return [
        repo
        for repo in call.world.repositories
        if repo.installation is installation and not repo.removed
    ]


def _deliveries(call: RouteCall) -> list[FakeDelivery]:
    """Return the deliveries that are recent enough for GitHub to still keep them."""
    oldest = now() - timedelta(days=7 if call.world.enterprise else 3)
    return [
        delivery for delivery in call.world.webhooks.deliveries if delivery.delivered_at > oldest
    ]


def _delivery_payload(delivery: FakeDelivery) -> Json:
    payload, code = delivery.event.payload, delivery.status_code
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.event.guid,
        "delivered_at": payloads.timestamp(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": 0.1,
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code or 502,
        "event": delivery.event.name,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }
