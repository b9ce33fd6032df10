"""Registering an App from a manifest: the page that a browser visits, and the exchange after it."""

import html
import json
import secrets

from aiohttp import web
from yarl import URL

from bot.demo.github import shapes
from bot.demo.github.objects import FakeApp, Json
from bot.demo.github.routes.table import ApiRequest, endpoint, found
from bot.demo.github.world import World

PAGES = ("/settings/apps/new", "/organizations/{org}/settings/apps/new")

_LONGEST_NAME = 34
_NEEDED_BY_EVENT = {
    "check_run": "checks",
    "check_suite": "checks",
    "issue_comment": "issues",
    "pull_request": "pull_requests",
    "push": "contents",
    "workflow_job": "actions",
    "workflow_run": "actions",
}


async def new_app_page(world: World, request: web.Request) -> web.Response:
    """Shows the manifest for confirmation; once confirmed, redirects with a code."""
    form, organisation = await request.post(), request.match_info.get("org")
    text = str(form.get("manifest", ""))
    try:
        manifest = json.loads(text)
        _check(manifest)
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
    back = URL(manifest["redirect_url"]).update_query(code=code, **state)
    return web.Response(status=302, headers={"Location": str(back)})


@endpoint("POST", "/app-manifests/{code}/conversions", "nothing")
def convert(call: ApiRequest) -> web.Response:
    """The new App takes the place of the stand-in's."""
    manifest, organisation = found(call.world.manifests.pop(call.text("code"), None))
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
    return web.json_response(shapes.app(call.world) | credentials, status=201)


def _check(manifest: Json) -> None:
    for address in (manifest["url"], manifest["redirect_url"], manifest["hook_attributes"]["url"]):
        if URL(address).scheme not in ("http", "https"):
            raise ValueError(f"{address} is not a web address")
    if len(manifest["name"]) > _LONGEST_NAME:
        raise ValueError("the name is too long")
    for event in manifest["default_events"]:
        if _NEEDED_BY_EVENT[event] not in manifest["default_permissions"]:
            raise ValueError(f"the event {event} is not supported by the permissions")
