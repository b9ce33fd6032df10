"""The part of the stand-in that repositories depend on: its URLs, its Apps and its tokens."""

import secrets

from bot.demo.github.objects import FakeApp, FakeInstallation, FakeToken


class FakeSite:
    """A GitHub server without its repositories, which `World` adds."""

    def __init__(self, *, enterprise: bool, html_url: str) -> None:
        self.enterprise = enterprise
        self.html_url = html_url
        self.url = ""
        self.storage_url = ""
        self.app = FakeApp()
        self.actions = FakeApp(
            id=15368, name="GitHub Actions", slug="github-actions", owner="github"
        )
        self.tokens: dict[str, FakeToken] = {}
        self.token_lifetime = 3600
        self._workflow_installations: dict[int, FakeInstallation] = {}

    @property
    def api_url(self) -> str:
        return self.url + self.prefix

    @property
    def prefix(self) -> str:
        return "/api/v3" if self.enterprise else ""

    def user_token(self) -> str:
        """Create a user's token, which can read every repository."""
        text = "ghp_" + secrets.token_hex(18)
        self.tokens[text] = FakeToken()
        return text

    def issue_workflow_token(
        self, repository_id: int, owner: str, permissions: dict[str, str]
    ) -> str:
        """Create a job's GITHUB_TOKEN. Those of one repository share 1,000 calls an hour."""
        new = FakeInstallation(owner, {}, quota=1000, hourly_quota=1000, app=self.actions)
        installation = self._workflow_installations.setdefault(repository_id, new)
        installation.permissions |= dict.fromkeys(permissions, "write")
        text = "ghs_" + secrets.token_hex(18)
        self.tokens[text] = FakeToken(installation, permissions, [repository_id])
        return text

    def expire_tokens(self) -> None:
        for token in self.tokens.values():
            token.expires = 0
