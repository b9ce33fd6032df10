"""The checks that a request must pass: headers, tokens, permissions and rate limits."""

import math
import time
from email.utils import formatdate

import jwt
from aiohttp import web

from bot.demo.github.objects import FakeInstallation, FakeToken
from bot.demo.github.repository import FakeRepository
from bot.demo.github.routes.app import SUSPENDED
from bot.demo.github.routes.table import ErrorResponse, or_404
from bot.demo.github.world import World

_VERSIONS = ("2022-11-28", "2026-03-10")
_CONTENT_LIMITS = ((80, 60), (500, 3600))
"""Pairs of the number of writes allowed and the length of their window in seconds."""
SECONDARY_LIMIT = "You have exceeded a secondary rate limit. Please wait a few minutes."


def bearer_token(request: web.Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() in ("bearer", "token"):
        return token
    # Any other scheme counts as a bad token, and not as an anonymous request.
    return scheme or None


def check_headers(world: World, request: web.Request) -> None:
    if not request.headers.get("User-Agent"):
        raise ErrorResponse(403, "Please make sure your request has a User-Agent header")
    known = _VERSIONS[:1] if world.enterprise else _VERSIONS
    if request.headers.get("X-GitHub-Api-Version", _VERSIONS[0]) not in known:
        raise ErrorResponse(400, "The version you specified is not a supported version")


def check_jwt(world: World, request: web.Request) -> None:
    try:
        claims = jwt.decode(
            request.headers.get("Authorization", "").removeprefix("Bearer "),
            world.app.key.public_key(),
            algorithms=["RS256"],
            options={"require": ["iss", "iat", "exp"]},
        )
    except jwt.InvalidTokenError:
        raise ErrorResponse(401, "A JSON web token could not be decoded") from None
    if str(claims["iss"]) != str(world.app.id):
        raise ErrorResponse(404, "Integration not found")
    if claims["exp"] > time.time() + 600:
        raise ErrorResponse(401, "'Expiration time' claim ('exp') is too far in the future")


def check_token(world: World, request: web.Request) -> FakeToken | None:
    """Return the request's token if it is valid, or None for an anonymous request."""
    if (text := bearer_token(request)) is None:
        return None
    token = world.tokens.get(text)
    if not token or token.expires < time.time():
        raise ErrorResponse(401, "Bad credentials")
    if token.installation and token.installation.deleted:
        raise ErrorResponse(401, "Bad credentials")
    if token.installation and token.installation.suspended:
        raise ErrorResponse(403, SUSPENDED)
    return token


def find_repository(world: World, request: web.Request) -> FakeRepository:
    names = request.match_info
    if "repository_id" in names:
        by_id = (repo for repo in world.repositories if str(repo.id) == names["repository_id"])
        return or_404(next(by_id, None))
    wanted = f"{names['owner']}/{names['repo']}"
    for repo in world.repositories:
        if repo.full_name.lower() == wanted.lower():
            return repo
    moved = or_404(next((repo for repo in world.repositories if wanted in repo.former_names), None))
    path = request.raw_path.replace(f"/repos/{wanted}", f"/repositories/{moved.id}", 1)
    status = 301 if request.method == "GET" else 307
    raise ErrorResponse(status, "Moved Permanently", {"Location": world.url + path})


def check_permission(token: FakeToken | None, repo: FakeRepository, needs: str) -> None:
    """Refuse the request unless the token has the permission `needs`, such as `checks:write`.

    Anyone may read a public repository. A private one answers 404 to those who may not read it.
    """
    scope, _, level = needs.partition(":")
    if token and token.installation:
        covered = repo.installation is token.installation and not repo.removed
        if (covered or token.installation.app) and token.includes(repo.id):
            # Both the token and the installation must still hold the permission.
            held = (token.permissions.get(scope), token.installation.permissions.get(scope))
            if all(held_level in (level, "write") for held_level in held):
                return
            raise ErrorResponse(403, "Resource not accessible by integration")
    if repo.private and (token is None or token.installation):
        raise ErrorResponse(404, "Not Found")
    if level == "write":
        raise ErrorResponse(403 if token else 401, "Resource not accessible by integration")


def spend_quota(world: World, installation: FakeInstallation, *, write: bool) -> None:
    """Count a request against the installation's rate limits, or refuse it if one is reached."""
    now = world.clock()
    if now >= installation.quota_resets:
        installation.quota, installation.quota_resets = installation.hourly_quota, int(now) + 3600
    if installation.quota <= 0:
        raise ErrorResponse(403, f"API rate limit exceeded for installation ID {installation.id}.")
    writes = installation.writes
    if write and world.limits:
        for allowed, window in _CONTENT_LIMITS:
            if len(writes) >= allowed:
                end = writes[-allowed] + window
                installation.blocked_until = max(installation.blocked_until, end)
    if now < installation.blocked_until:
        wait = math.ceil(installation.blocked_until - now)
        raise ErrorResponse(403, SECONDARY_LIMIT, {"Retry-After": str(wait)})
    if world.limits:
        installation.quota -= 1
        if write:
            writes.append(now)


def quota_headers(world: World, installation: FakeInstallation) -> dict[str, str]:
    if world.enterprise and installation.quota > 0:
        # Enterprise Server has its rate limits off by default.
        return {}
    return {
        # A client reads the reset time against this date, so both come from the same clock.
        "Date": formatdate(world.clock(), usegmt=True),
        "X-RateLimit-Limit": str(installation.hourly_quota),
        "X-RateLimit-Remaining": str(installation.quota),
        "X-RateLimit-Reset": str(installation.quota_resets),
        "X-RateLimit-Resource": "core",
    }
