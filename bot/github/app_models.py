"""The App's own objects: its registration, installations, webhook and deliveries."""

from datetime import datetime

from pydantic import Field, SecretStr

from bot.github.models import ApiModel, at


class AppInfo(ApiModel):
    id: int
    slug: str
    name: str = ""
    html_url: str = ""
    owner: str | None = at("owner", "login")
    owner_type: str | None = at("owner", "type")
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()

    @property
    def login(self) -> str:
        """The author of the App's comments."""
        return f"{self.slug}[bot]"

    @property
    def install_url(self) -> str:
        return f"{self.html_url}/installations/new"

    def settings_url(self, site: str) -> str:
        account = f"/organizations/{self.owner}" if self.owner_type == "Organization" else ""
        return f"{site}{account}/settings/apps/{self.slug}"


class Registration(AppInfo):
    """A new App with its credentials, which GitHub gives out once."""

    pem: SecretStr
    webhook_secret: SecretStr | None = None


class Installation(ApiModel):
    id: int
    account: str | None = at("account", "login")
    permissions: dict[str, str] = Field(default_factory=dict)
    suspended_at: datetime | None = None
    html_url: str = ""


class HookConfig(ApiModel):
    url: str = ""
    content_type: str = "form"
    secret: str = Field("", repr=False)
    """Asterisks when one is set."""
    insecure_ssl: str | int = "0"


class Delivery(ApiModel):
    """One try at delivering a webhook. Redeliveries share their `guid`."""

    id: int
    guid: str
    event: str = ""
    action: str | None = None
    status: str = ""
    status_code: int = 0
    """0 when the server could not be reached."""
    delivered_at: datetime
    installation_id: int | None = None
    repository_id: int | None = None
    failures: int = 1
    """From `App.failed_deliveries`: how many tries with this `guid` have failed."""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status_code < 300
