"""Whether events can arrive: the address that GitHub has, what answers there, and how it went."""

import hmac
import uuid
from collections.abc import Iterator
from urllib.parse import urlsplit

import aiohttp

from bot.github import Delivery, HookConfig
from bot.github.addresses import can_deliver, is_web_address
from bot.server.doctor.verdict import Level, Verdict

_PING = b'{"zen": "Sent by whyred doctor."}'
_PATIENCE = aiohttp.ClientTimeout(total=10)
"""As long as GitHub waits."""
_REMEDIES = {
    0: "Start `whyred serve`, and check HOST, PORT, the proxy, its certificate and the firewall.",
    404: "The address must lead to the server's /webhook.",
    405: "The address must lead to the server's /webhook.",
    413: "Let the proxy accept bodies of 25 MB.",
    503: "The server is stopping or has lost its database: see its log.",
}


def no_webhook(settings_url: str) -> Verdict:
    remedy = f"At {settings_url}, make the webhook active, with the URL https://SERVER/webhook."
    return Verdict("fail", "webhook", "the App has no webhook address", remedy)


def check_address(hook: HookConfig, api_url: str, settings_url: str) -> Iterator[Verdict]:
    parts = urlsplit(hook.url)
    # A password or a query may be a proxy's secret.
    shown = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    problems = []
    if not is_web_address(shown) or not can_deliver(api_url, shown):
        problems.append((f"GitHub cannot reach {shown}", "Give a public address"))
    if not parts.path.strip("/"):
        problems.append((f"{shown} has no path", "Add /webhook to it"))
    if hook.content_type != "json":
        problems.append(("events are sent as a form", "Set the content type to JSON"))
    if not hook.secret:
        problems.append(("events are not signed", "Set the secret to WEBHOOK_SECRET's value"))
    for seen, remedy in problems:
        yield Verdict("fail", "webhook", seen, f"{remedy} at {settings_url}.")
    if str(hook.insecure_ssl) != "0":
        remedy = f"Enable SSL verification at {settings_url}."
        yield Verdict("warn", "webhook", "the server's certificate is not verified", remedy)
    if not problems:
        yield Verdict("ok", "webhook", shown)


async def check_server(url: str, secret: str) -> Verdict:
    """Send a signed ping, which the server answers without doing anything."""
    status = await _ping(url, secret)
    if 200 <= status < 300:
        return Verdict("ok", "server", "accepts a ping signed with WEBHOOK_SECRET")
    if status == 401:
        remedy = "Give the running server the same WEBHOOK_SECRET, and restart it."
        return Verdict("fail", "server", "refuses a ping signed with WEBHOOK_SECRET", remedy)
    # This machine's way to the address is not GitHub's, and a proxy may admit GitHub alone.
    certain = status in (404, 405) or 300 <= status < 400
    seen = f"answers {status} to a ping" if status else "cannot be reached from this machine"
    return Verdict("fail" if certain else "warn", "server", seen, _remedy(status))


def check_deliveries(recent: list[Delivery], settings_url: str) -> Verdict:
    if not recent:
        return Verdict("ok", "deliveries", "GitHub has sent none lately")
    last, status = recent[0], recent[0].status_code
    which = f"the last one ({last.event}, {last.delivered_at:%Y-%m-%d %H:%M %Z})"
    if last.succeeded:
        return Verdict("ok", "deliveries", f"{which} arrived")
    remedy = _remedy(status)
    if status == 401:
        remedy = f"Set the webhook secret at {settings_url} to WEBHOOK_SECRET's value."
    again = f" To try it again, redeliver it at {settings_url}/advanced."
    # GitHub pings a new App at once, before anyone could have started its server.
    level: Level = "warn" if last.event == "ping" and status != 401 else "fail"
    return Verdict(level, "deliveries", f"{which} failed: {last.status}", remedy + again)


def _remedy(status: int) -> str:
    if 300 <= status < 400:
        return "GitHub follows no redirect: give it the final address."
    return _REMEDIES.get(status, _REMEDIES[0])


async def _ping(url: str, secret: str) -> int:
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), _PING, "sha256").hexdigest(),
    }
    try:
        async with (
            aiohttp.ClientSession(timeout=_PATIENCE, trust_env=True) as session,
            session.post(url, data=_PING, headers=headers, allow_redirects=False) as answer,
        ):
            return answer.status
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return 0
