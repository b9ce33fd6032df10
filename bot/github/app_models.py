"""The models for the App's registration, installations, webhook and deliveries."""

from datetime import datetime

from pydantic import Field, SecretStr

from bot.github.models import ApiModel, aliased


class AppInfo(ApiModel):
    id: int
    slug: str
    name: str = ""
    html_url: str = ""
    owner: str | None = aliased("owner", "login")
    owner_type: str | None = aliased("owner", "type")
    permissions: dict[str, str] = Field(default_factory=dict)
    events: tuple[str, ...] = ()

    @property
    def login(self) -> str:
        """The login that authors the App's comments."""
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
    account: str | None = aliased("account", "login")
    permissions: dict[str, str] = Field(default_factory=dict)
    suspended_at: datetime | None = None
    html_url: str = ""


class HookConfig(ApiModel):
    url: str = ""
    content_type: str = "form"
    secret: str = Field("", repr=False)
    """GitHub returns asterisks when a secret is set."""
    insecure_ssl: str | int = "0"


class Delivery(ApiModel):
    """One attempt at delivering a webhook. Redeliveries share their `guid`."""

    id: int
    guid: str
    event: str = ""
    action: str | None = None
    status: str = ""
    status_code: int = 0
    """Our server's HTTP status, or 0 if it could not be reached."""
    delivered_at: datetime
    installation_id: int | None = None
    repository_id: int | None = None
    failures: int = 1
    """The number of failed attempts with this `guid`. `App.failed_deliveries` sets it."""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status_code < 300
