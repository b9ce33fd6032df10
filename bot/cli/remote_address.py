"""Parse the address of a run, a job or a pull request, as it is copied from a browser."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from bot.diagnosis.patterns import Pattern
from bot.github.addresses import PUBLIC_API, api_url_of, is_web_address, web_url

AddressKind = Literal["run", "job", "pull"]

_REPOSITORY = r"^/([\w.-]+/[\w.-]+)"
_REPOSITORY_ONLY = Pattern(rf"{_REPOSITORY}/?$")
_IN_REPOSITORY = Pattern(rf"{_REPOSITORY}(?:/|$)")
_ID = r"(\d{1,19})"
_FORMS: tuple[tuple[AddressKind, Pattern], ...] = (
    ("job", Pattern(rf"{_REPOSITORY}/(?:actions/runs/\d+/job|runs)/{_ID}(?:/|$)")),
    ("run", Pattern(rf"{_REPOSITORY}/actions/runs/{_ID}(?:/attempts/([1-9]\d{{0,3}}))?(?:/|$)")),
    ("pull", Pattern(rf"{_REPOSITORY}/pull/{_ID}(?:/|$)")),
)


class AddressError(ValueError):
    """An address cannot be used. The message is meant for the user."""


@dataclass(frozen=True, slots=True)
class GitHubAddress:
    kind: AddressKind
    repository: str
    number: int
    attempt: int | None = None


def parse_address(url: str, api_url: str) -> GitHubAddress:
    """Return what `url` names, or raise AddressError.

    No request goes to the address itself. Whatever its host, only `api_url` will be asked.
    """
    if not is_web_address(url):
        raise AddressError("not a web address, or one with a password in it")
    path = urlsplit(url).path
    for kind, pattern in _FORMS:
        if match := pattern.match(path):
            _require_same_site(url, api_url)
            repository, number, *attempt = filter(None, match.groups())
            return GitHubAddress(
                kind, repository, int(number), int(attempt[0]) if attempt else None
            )
    raise AddressError(
        "not a run, job or pull request: expected OWNER/REPO/actions/runs/ID, with or without "
        "/job/ID, or OWNER/REPO/pull/NUMBER"
    )


def parse_repository(text: str, api_url: str) -> str:
    """Return `OWNER/REPO`, given either that or the address of any of the repository's pages."""
    is_address = is_web_address(text)
    if is_address:
        match = _IN_REPOSITORY.match(urlsplit(text).path)
    else:
        match = _REPOSITORY_ONLY.match(f"/{text}")
    if not match or not all(part.strip(".") for part in match[1].split("/")):
        raise AddressError("not a repository: expected OWNER/REPO, or its address")
    if is_address:
        _require_same_site(text, api_url)
    return str(match[1]).removesuffix(".git")


def _require_same_site(url: str, api_url: str) -> None:
    """Raise AddressError unless `url` is on the GitHub site that `api_url` serves.

    The same name and number on another site would be someone else's run.
    """
    site, needed_api_url = web_url(api_url), api_url_of(url)
    if needed_api_url == api_url or urlsplit(url).netloc.lower() == urlsplit(site).netloc.lower():
        return
    # An API address that has the form of no GitHub site's is taken to be a proxy for github.com.
    if needed_api_url == PUBLIC_API and api_url_of(api_url) != api_url:
        return
    raise AddressError(
        f"not on {site}, the only site that GITHUB_TOKEN is sent to. If it is a GitHub that you "
        f"trust, set GITHUB_API_URL={needed_api_url}"
    )
