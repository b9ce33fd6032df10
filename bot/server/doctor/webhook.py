"""Check that events can arrive: the webhook's address, the server there, and the last delivery."""

import hmac
import uuid
from collections.abc import Iterator
from urllib.parse import urlsplit

import aiohttp

from bot.github import Delivery, HookConfig
from bot.github.addresses import can_deliver, is_web_address
from bot.server.doctor.result import DoctorResult, Level

_PING = b'{"zen": "Sent by whyred doctor."}'
_PING_TIMEOUT = aiohttp.ClientTimeout(total=10)
"""GitHub waits this long for the response to a delivery."""
_REMEDIES = {
    0: "Start `whyred serve`, and check HOST, PORT, the proxy, its certificate and the firewall.",
    404: "The address must lead to the server's /webhook.",
    405: "The address must lead to the server's /webhook.",
    413: "Let the proxy accept bodies of 25 MB.",
    503: "The server is stopping or has lost its database: see its log.",
}


def no_webhook(settings_url: str) -> DoctorResult:
    remedy = f"At {settings_url}, make the webhook active, with the URL https://SERVER/webhook."
    return DoctorResult("fail", "webhook", "the App has no webhook address", remedy)


def check_address(hook: HookConfig, api_url: str, settings_url: str) -> Iterator[DoctorResult]:
    parts = urlsplit(hook.url)
    # The password and the query are not shown, because either may be a proxy's secret.
    safe_url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    problems = []
    if not is_web_address(safe_url) or not can_deliver(api_url, safe_url):
        problems.append((f"GitHub cannot reach {safe_url}", "Give a public address"))
    if not parts.path.strip("/"):
        problems.append((f"{safe_url} has no path", "Add /webhook to it"))
    if hook.content_type != "json":
        problems.append(("events are sent as a form", "Set the content type to JSON"))
    if not hook.secret:
        problems.append(("events are not signed", "Set the secret to WEBHOOK_SECRET's value"))
    for message, remedy in problems:
        yield DoctorResult("fail", "webhook", message, f"{remedy} at {settings_url}.")
    if str(hook.insecure_ssl) != "0":
        remedy = f"Enable SSL verification at {settings_url}."
        yield DoctorResult("warn", "webhook", "the server's certificate is not verified", remedy)
    if not problems:
        yield DoctorResult("ok", "webhook", safe_url)


async def check_server(url: str, secret: str) -> DoctorResult:
    """Send a signed ping, which the server answers without doing anything."""
    status = await _ping(url, secret)
    if 200 <= status < 300:
        return DoctorResult("ok", "server", "accepts a ping signed with WEBHOOK_SECRET")
    if status == 401:
        remedy = "Give the running server the same WEBHOOK_SECRET, and restart it."
        return DoctorResult("fail", "server", "refuses a ping signed with WEBHOOK_SECRET", remedy)
    # Other failures are only warnings: this machine reaches the address by another route than
    # GitHub does, and a proxy may admit only GitHub.
    is_certain_fault = status in (404, 405) or 300 <= status < 400
    message = f"answers {status} to a ping" if status else "cannot be reached from this machine"
    return DoctorResult("fail" if is_certain_fault else "warn", "server", message, _remedy(status))


def check_deliveries(recent: list[Delivery], settings_url: str) -> DoctorResult:
    if not recent:
        return DoctorResult("ok", "deliveries", "GitHub has sent none lately")
    last, status = recent[0], recent[0].status_code
    description = f"the last one ({last.event}, {last.delivered_at:%Y-%m-%d %H:%M %Z})"
    if last.succeeded:
        return DoctorResult("ok", "deliveries", f"{description} arrived")
    remedy = _remedy(status)
    if status == 401:
        remedy = f"Set the webhook secret at {settings_url} to WEBHOOK_SECRET's value."
    how_to_retry = f" To try it again, redeliver it at {settings_url}/advanced."
    # GitHub pings a new App at once, before anyone could have started its server.
    level: Level = "warn" if last.event == "ping" and status != 401 else "fail"
    return DoctorResult(
        level, "deliveries", f"{description} failed: {last.status}", remedy + how_to_retry
    )


def _remedy(status: int) -> str:
    if 300 <= status < 400:
        return "GitHub follows no redirect: give it the final address."
    return _REMEDIES.get(status, _REMEDIES[0])


async def _ping(url: str, secret: str) -> int:
    """Send a signed ping, and return the response's status, or 0 if there is no response."""
    headers = {
        "Content-Type": "application/json",
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": str(uuid.uuid4()),
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), _PING, "sha256").hexdigest(),
    }
    try:
        async with (
            aiohttp.ClientSession(timeout=_PING_TIMEOUT, trust_env=True) as session,
            session.post(url, data=_PING, headers=headers, allow_redirects=False) as response,
        ):
            return response.status
    except (aiohttp.ClientError, TimeoutError, ValueError):
        return 0
