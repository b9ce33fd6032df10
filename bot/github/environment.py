"""Reading the token and the API's URL from the environment, for the command line and the Action."""

from collections.abc import Mapping

from bot.github.addresses import PUBLIC_API, is_web_address


class BadVariable(Exception):
    """An environment variable is invalid. The arguments are its name and what is wrong with it."""


def token_and_api(environment: Mapping[str, str]) -> tuple[str, str]:
    """Return the token and the API's URL.

    `.env` is not read, because one that came with a checkout could send the token to another host.
    """
    api_url = environment.get("GITHUB_API_URL", "").strip() or PUBLIC_API
    token = (environment.get("GITHUB_TOKEN") or environment.get("GH_TOKEN") or "").strip()
    if not is_web_address(api_url):
        raise BadVariable("GITHUB_API_URL", "must look like https://HOST/api/v3")
    if not (token.isascii() and token.isprintable()):
        raise BadVariable("GITHUB_TOKEN", "holds characters that no token has")
    return token, api_url.rstrip("/")
