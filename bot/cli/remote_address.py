"""The address of a run, a job or a pull request, as it is copied from a browser."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from bot.diagnosis.patterns import Pattern
from bot.github.addresses import PUBLIC_API, api_url_of, is_web_address, web_url

Kind = Literal["run", "job", "pull"]

_REPOSITORY = r"^/([\w.-]+/[\w.-]+)"
_NAME = Pattern(rf"{_REPOSITORY}/?$")
_IN_REPOSITORY = Pattern(rf"{_REPOSITORY}(?:/|$)")
_ID = r"(\d{1,19})"
_FORMS: tuple[tuple[Kind, Pattern], ...] = (
    ("job", Pattern(rf"{_REPOSITORY}/(?:actions/runs/\d+/job|runs)/{_ID}(?:/|$)")),
    ("run", Pattern(rf"{_REPOSITORY}/actions/runs/{_ID}(?:/attempts/([1-9]\d{{0,3}}))?(?:/|$)")),
    ("pull", Pattern(rf"{_REPOSITORY}/pull/{_ID}(?:/|$)")),
)


class AddressError(ValueError):
    """Its message is for the user."""


@dataclass(frozen=True, slots=True)
class Address:
    kind: Kind
    repository: str
    number: int
    attempt: int | None = None


def parse_address(url: str, api_url: str) -> Address:
    """The address only names things. Whatever its host, it is `api_url` that will be asked."""
    if not is_web_address(url):
        raise AddressError("not a web address, or one with a password in it")
    path = urlsplit(url).path
    for kind, form in _FORMS:
        if found := form.match(path):
            _require_site(url, api_url)
            repository, number, *attempt = filter(None, found.groups())
            return Address(kind, repository, int(number), int(attempt[0]) if attempt else None)
    raise AddressError(
        "not a run, job or pull request: expected OWNER/REPO/actions/runs/ID, with or without "
        "/job/ID, or OWNER/REPO/pull/NUMBER"
    )


def parse_repository(text: str, api_url: str) -> str:
    """OWNER/REPO, from that or from the address of any of the repository's pages."""
    is_address = is_web_address(text)
    found = (_IN_REPOSITORY if is_address else _NAME).match(
        urlsplit(text).path if is_address else f"/{text}"
    )
    if not found or not all(part.strip(".") for part in found[1].split("/")):
        raise AddressError("not a repository: expected OWNER/REPO, or its address")
    if is_address:
        _require_site(text, api_url)
    return str(found[1]).removesuffix(".git")


def _require_site(url: str, api_url: str) -> None:
    """The same name and number on another GitHub would be someone else's run."""
    site, needed = web_url(api_url), api_url_of(url)
    if needed == api_url or urlsplit(url).netloc.lower() == urlsplit(site).netloc.lower():
        return
    # An API at an address that no GitHub uses is a proxy for github.com's.
    if needed == PUBLIC_API and api_url_of(api_url) != api_url:
        return
    raise AddressError(
        f"not on {site}, the only site that GITHUB_TOKEN is sent to. If it is a GitHub that you "
        f"trust, set GITHUB_API_URL={needed}"
    )
