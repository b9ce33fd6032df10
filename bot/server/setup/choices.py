"""What the user chooses about the App, and the manifest that follows from it."""

import secrets
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import urlsplit

from bot.diagnosis.patterns import Pattern
from bot.github.addresses import api_url_of, can_deliver, is_web_address, web_url
from bot.github.manifest import load_manifest

MAX_NAME_LENGTH = 34
_ACCOUNT = Pattern(r"^[A-Za-z0-9][A-Za-z0-9_-]{0,38}$")


class ChoiceError(ValueError):
    """A choice is not valid. The message tells the user what to change."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AppChoices:
    api_url: str
    site: str = ""
    """The address at which the user browses GitHub. If empty, it is the site of `api_url`."""
    webhook_url: str = ""
    organisation: str = ""
    name: str = ""
    public: bool = False

    def validated(self) -> Self:
        """Return the choices normalised and with defaults filled in, or raise ChoiceError."""
        site = _parse_address(self.site or web_url(self.api_url), "GitHub's address").rstrip("/")
        api_url = self.api_url if site == web_url(self.api_url) else api_url_of(site)
        organisation = self.organisation.strip().removeprefix("@")
        if organisation and not _ACCOUNT.match(organisation):
            raise ChoiceError("Give the organisation by its login, as in github.com/LOGIN.")
        # GitHub wants a name that no other App or account has.
        name = (
            self.name.strip() or f"whyred-{organisation or secrets.token_hex(3)}"[:MAX_NAME_LENGTH]
        )
        if len(name) > MAX_NAME_LENGTH:
            raise ChoiceError(f"GitHub allows {MAX_NAME_LENGTH} characters in an App's name.")
        return replace(
            self,
            api_url=api_url,
            site=web_url(api_url),
            webhook_url=_parse_webhook_url(self.webhook_url, api_url),
            organisation=organisation,
            name=name,
        )

    def manifest(self, redirect_url: str) -> dict[str, Any]:
        webhook = urlsplit(self.webhook_url)
        return load_manifest() | {
            "name": self.name,
            # GitHub requires a home page.
            "url": f"{webhook.scheme}://{webhook.netloc}",
            "public": self.public,
            "hook_attributes": {"url": self.webhook_url},
            "redirect_url": redirect_url,
        }

    def registration_url(self, state: str) -> str:
        account = f"/organizations/{self.organisation}" if self.organisation else ""
        return f"{self.site}{account}/settings/apps/new?state={state}"


def _parse_address(text: str, label: str) -> str:
    text = text.strip()
    if "://" not in text:
        text = f"https://{text}"
    if not is_web_address(text):
        raise ChoiceError(f"{label} must look like https://host.example, with no password.")
    return text


def _parse_webhook_url(text: str, api_url: str) -> str:
    parts = urlsplit(_parse_address(text, "The server's address"))
    if not can_deliver(api_url, parts.geturl()):
        raise ChoiceError(
            "GitHub cannot reach a private address. Give the server's public one, or a tunnel's."
        )
    # An address that has a path belongs to a proxy or a relay, so its path is kept.
    return parts._replace(path=parts.path.rstrip("/") or "/webhook", fragment="").geturl()
