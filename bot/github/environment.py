"""The token and the API's address, as the command line and the Action are given them."""

from collections.abc import Mapping

from bot.github.addresses import PUBLIC_API, is_web_address


class BadVariable(Exception):
    """Its arguments are the variable's name and what is wrong with it."""


def token_and_api(environment: Mapping[str, str]) -> tuple[str, str]:
    """Not from .env: one that came with a checkout could send the token elsewhere."""
    api_url = environment.get("GITHUB_API_URL", "").strip() or PUBLIC_API
    token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
    if not is_web_address(api_url):
        raise BadVariable("GITHUB_API_URL", "must look like https://HOST/api/v3")
    if not (token.isascii() and token.isprintable()):
        raise BadVariable("GITHUB_TOKEN", "holds characters that no token has")
    return token, api_url.rstrip("/")
