"""The set-up's three pages and its error page. They use no script and load nothing."""

import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from aiohttp import web

from bot.github import Registration, web_url
from bot.server.setup.choices import MAX_NAME_LENGTH, AppChoices

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Frame-Options": "DENY",
}
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 36rem; margin: 3rem auto; padding: 0 1rem }
label { display: block; margin-top: 1.2rem; font-weight: 600 }
small { display: block; opacity: .75 }
input:not([type=checkbox]) { width: 100%; box-sizing: border-box; padding: .4rem; font: inherit }
button { margin-top: 1.5rem; padding: .5rem 1.2rem; font: inherit; font-weight: 600; color: #fff;
         background: #1f7a3a; border: 0; border-radius: .4rem; cursor: pointer }
th { padding-right: 1.5rem; text-align: left; vertical-align: top; white-space: nowrap }
td, code { overflow-wrap: anywhere }
li { margin: .4rem 0 }
[role=alert] { padding: .6rem 1rem; border-left: .3rem solid #cf222e; background: #cf222e20 }
"""


def form(choices: AppChoices, problem: str = "") -> web.Response:
    fields = [
        _field(
            "webhook_url",
            "Server address",
            choices.webhook_url,
            "Where GitHub will reach <code>whyred serve</code>. It need not be running yet. "
            "For a first trial, <code>cloudflared tunnel --url http://localhost:3000</code> "
            "prints such an address, with no account. To do without a server, run "
            "<code>whyred setup --action</code> instead.",
            'required autofocus placeholder="https://whyred.example.com"',
        ),
        _field(
            "organisation",
            "Organisation",
            choices.organisation,
            "The login of the one that will own the App. Empty for your personal account.",
        ),
        _field(
            "name",
            "App name",
            choices.name,
            "The author of its comments, unique on GitHub. Empty for a suggestion.",
            f'maxlength="{MAX_NAME_LENGTH}"',
        ),
        _field(
            "site",
            "GitHub address",
            choices.site or web_url(choices.api_url),
            "Change this for Enterprise Server.",
        ),
    ]
    checked = "checked" if choices.public else ""
    body = f"""{_alert(problem)}<form method="post">{"".join(fields)}
        <label><input type="checkbox" name="public" {checked}>
        Let other accounts install it</label>
        <small>Anyone could then have your server read their logs.</small>
        <button>Review</button></form>"""
    return _page("Set up whyred", body, 400 if problem else 200)


def review(choices: AppChoices, manifest: Mapping[str, Any], state: str) -> web.Response:
    permissions = manifest["default_permissions"].items()
    facts = {
        "Name": choices.name,
        "Owner": f"{choices.organisation or 'Your personal account'}, on {choices.site}",
        "Installable by": "Any account" if choices.public else "Its owner only",
        "Webhook": choices.webhook_url,
        "May read": ", ".join(name for name, level in permissions if level == "read"),
        "May write": ", ".join(name for name, level in permissions if level == "write"),
        "Events": ", ".join(manifest["default_events"]),
    }
    rows = "".join(f"<tr><th>{name}<td>{escape(text)}" for name, text in facts.items())
    body = f"""<table>{rows}</table>
        <form method="post" action="{escape(choices.registration_url(state))}">
        <input type="hidden" name="manifest" value="{escape(json.dumps(manifest))}">
        <button>Continue on GitHub</button></form>
        <p><small>GitHub asks you to confirm, and then sends you back here.</small>"""
    return _page("Register this App?", body)


def done(app: Registration, saved: Path, remarks: list[str]) -> web.Response:
    body = f"""<p>Its credentials are in <code>{escape(str(saved))}</code>.</p>
        {"".join(map(_alert, remarks))}
        <ol><li>Start the server: <code>whyred serve</code>
        <li><a href="{escape(app.install_url)}">Install the App</a> on your repositories.
        <li>Check it all: <code>whyred doctor</code></ol>"""
    return _page(f"{app.name} is registered", body)


def failure(status: int, problem: str) -> web.Response:
    return _page("Set-up did not finish", _alert(problem), status)


def _field(name: str, label: str, value: str, help_html: str, attributes: str = "") -> str:
    return f"""<label for="{name}">{label}</label>
        <input id="{name}" name="{name}" value="{escape(value)}" {attributes}>
        <small>{help_html}</small>"""


def _alert(problem: str) -> str:
    return f'<p role="alert">{escape(problem)}</p>' if problem else ""


def _page(title: str, body: str, status: int = 200) -> web.Response:
    text = f"""<!doctype html><html lang="en"><meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>{escape(title)}</title><style>{_STYLE}</style>
        <main><h1>{escape(title)}</h1>{body}</main></html>"""
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)
