"""Deriving URLs and the API version from the address of a GitHub server."""

from ipaddress import ip_address
from urllib.parse import urlsplit

PUBLIC_API = "https://api.github.com"
ENTERPRISE_PATH = "/api/v3"

CURRENT_VERSION = "2026-03-10"
ENTERPRISE_VERSION = "2022-11-28"
"""The only API version of Enterprise Server before 3.21. Later releases still support it."""


def is_enterprise_server(api_url: str) -> bool:
    return api_url.rstrip("/").endswith(ENTERPRISE_PATH)


def api_version(api_url: str) -> str:
    """Return the value for the X-GitHub-Api-Version header.

    githubkit sets that header only in its generated methods, and by default to a version that
    older Enterprise Servers reject.
    """
    return ENTERPRISE_VERSION if is_enterprise_server(api_url) else CURRENT_VERSION


def web_url(api_url: str) -> str:
    """Return the URL of the website that belongs to an API, without a trailing slash."""
    parts = urlsplit(api_url)
    if is_enterprise_server(api_url):
        return f"{parts.scheme}://{parts.netloc}"
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"


def api_url_of(site: str) -> str:
    """Return the URL of the API, given any URL on a GitHub website."""
    parts = urlsplit(site)
    host = parts.netloc.lower()
    if host in ("github.com", "www.github.com", "api.github.com"):
        return PUBLIC_API
    if host.endswith(".ghe.com"):
        return f"https://api.{host.removeprefix('api.')}"
    return f"{parts.scheme}://{host}{ENTERPRISE_PATH}"


def is_web_address(text: str) -> bool:
    """Return whether the text is an http or https URL with a host and without credentials.

    Credentials are refused because an error message might repeat them.
    """
    try:
        parts = urlsplit(text)
        has_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https") and text.isprintable() and " " not in text


def can_deliver(api_url: str, webhook_url: str) -> bool:
    """Return False if this GitHub clearly cannot reach the webhook's URL, and otherwise True."""
    if not (urlsplit(api_url).hostname or "").endswith((".github.com", ".ghe.com")):
        return True
    host = urlsplit(webhook_url).hostname or ""
    try:
        return ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
