"""What the API's address says about the GitHub behind it."""

from urllib.parse import urlsplit

PUBLIC_API = "https://api.github.com"
ENTERPRISE_PATH = "/api/v3"

CURRENT_VERSION = "2026-03-10"
ENTERPRISE_VERSION = "2022-11-28"
"""Enterprise Server knows no other before 3.21, and later releases still speak it."""


def api_version(api_url: str) -> str:
    enterprise = api_url.rstrip("/").endswith(ENTERPRISE_PATH)
    return ENTERPRISE_VERSION if enterprise else CURRENT_VERSION


def web_url(api_url: str) -> str:
    """The site that people browse, without a final slash."""
    parts = urlsplit(api_url)
    if parts.path.rstrip("/").endswith(ENTERPRISE_PATH):
        return f"{parts.scheme}://{parts.netloc}"
    return f"{parts.scheme}://{parts.netloc.removeprefix('api.')}"
