"""What the API's address says about the GitHub behind it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

PUBLIC_API = "https://api.github.com"
ENTERPRISE_PATH = "/api/v3"

CURRENT_VERSION = "2026-03-10"
ENTERPRISE_VERSION = "2022-11-28"
"""Enterprise Server knows no other before 3.21, and later releases still speak it."""


def is_enterprise_server(api_url: str) -> bool:
    return api_url.rstrip("/").endswith(ENTERPRISE_PATH)


def api_version(api_url: str) -> str:
    return ENTERPRISE_VERSION if is_enterprise_server(api_url) else CURRENT_VERSION


def web_url(api_url: str) -> str:
    """The site that people browse, without a final slash."""
    parts = urlsplit(api_url)
    if is_enterprise_server(api_url):
        return f"{parts.scheme}://{parts.netloc}"
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"


def api_url_of(site: str) -> str:
    """The API that belongs to any address on a site."""
    parts = urlsplit(site)
    host = parts.netloc.lower()
    if host in ("github.com", "www.github.com", "api.github.com"):
        return PUBLIC_API
    if host.endswith(".ghe.com"):
        return f"https://api.{host.removeprefix('api.')}"
    return f"{parts.scheme}://{host}{ENTERPRISE_PATH}"


def is_web_address(text: str) -> bool:
    """http or https, with a host, and with no password that an error message might repeat."""
    try:
        parts = urlsplit(text)
        has_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and text.isprintable() and " " not in text


def can_deliver(api_url: str, webhook_url: str) -> bool:
    """False where it is plain that this GitHub cannot reach the address."""
    if not (urlsplit(api_url).hostname or "").endswith((".github.com", ".ghe.com")):
        return True
    host = urlsplit(webhook_url).hostname or ""
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
