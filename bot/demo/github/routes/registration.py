"""Registering an App from a manifest: the page that a browser visits, and the exchange after it."""

import html
import json
import secrets

from aiohttp import web
from yarl import URL

from bot.demo.github import payloads
from bot.demo.github.objects import FakeApp, Json
from bot.demo.github.routes.table import RouteCall, endpoint, or_404
from bot.demo.github.world import World

PAGES = ("/settings/apps/new", "/organizations/{org}/settings/apps/new")

_MAX_NAME_LENGTH = 34
_PERMISSION_BY_EVENT = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "pull_request": "pull_requests",
    "push": "contents",
    "workflow_job": "actions",
    "workflow_run": "actions",
}


async def new_app_page(world: World, request: web.Request) -> web.Response:
    """Show the manifest for confirmation. Once it is confirmed, redirect with a code."""
    form, organisation = await request.post(), request.match_info.get("org")
    text = str(form.get("manifest", ""))
    try:
        manifest = json.loads(text)
        _check_manifest(manifest)
    except (ValueError, KeyError, TypeError) as error:
        return web.Response(status=422, text=f"Invalid GitHub App configuration: {error!r}")
    if "name" not in form:
        page = f"""<!doctype html><title>Create GitHub App</title><form method="post">
            <input type="hidden" name="manifest" value="{html.escape(text)}">
            <label>App name <input name="name" value="{html.escape(manifest["name"])}"></label>
            <button>Create GitHub App for {html.escape(organisation or "you")}</button></form>"""
        return web.Response(text=page, content_type="text/html")
    code = secrets.token_hex(20)
    world.manifests[code] = (manifest | {"name": str(form["name"])}, organisation)
    state = {"state": request.query["state"]} if "state" in request.query else {}
    redirect_url = URL(manifest["redirect_url"]).update_query(code=code, **state)
    return web.Response(status=302, headers={"Location": str(redirect_url)})


@endpoint("POST", "/app-manifests/{code}/conversions", "nothing")
def convert(call: RouteCall) -> web.Response:
    """Create an App from a confirmed manifest. It replaces the stand-in's current App."""
    manifest, organisation = or_404(call.world.manifests.pop(call.path_text("code"), None))
    app = call.world.app = FakeApp(
        id=call.world.app.id + 1,
        name=manifest["name"],
        slug="-".join(manifest["name"].lower().split()),
        owner=organisation or "you",
        owner_type="Organization" if organisation else "User",
        permissions=manifest["default_permissions"],
        events=manifest["default_events"],
        webhook_url=manifest["hook_attributes"]["url"],
    )
    credentials = {
        "client_id": "Iv1.standin",
        "client_secret": secrets.token_hex(20),
        "webhook_secret": app.webhook_secret,
        "pem": app.private_key,
    }
    return web.json_response(payloads.app(call.world) | credentials, status=201)


def _check_manifest(manifest: Json) -> None:
    for address in (manifest["url"], manifest["redirect_url"], manifest["hook_attributes"]["url"]):
        if URL(address).scheme not in ("http", "https"):
            raise ValueError(f"{address} is not a web address")
    if len(manifest["name"]) > _MAX_NAME_LENGTH:
        raise ValueError("the name is too long")
    for event in manifest["default_events"]:
        if _PERMISSION_BY_EVENT[event] not in manifest["default_permissions"]:
            raise ValueError(f"the event {event} is not supported by the permissions")
