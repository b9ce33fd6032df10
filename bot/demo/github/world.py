"""Everything that the stand-in knows. The routes read and change it."""

import secrets

from bot.demo.github.faults import Faults
from bot.demo.github.objects import Changes, FakeApp, FakeInstallation, Json, Recorded, Token
from bot.demo.github.repository import FakeRepository
from bot.demo.github.webhooks import Webhooks


class World:
    def __init__(
        self,
        *,
        enterprise: bool = False,
        limits: bool = True,
        html_url: str = "",
        keep_answers: bool = False,
    ) -> None:
        """`enterprise`: serve under /api/v3, and know only the older API version.

        `limits`: enforce 5,000 calls an hour, and 80 writes a minute and 500 an hour.
        `html_url`: the site that links point to, if not the stand-in itself.
        """
        self.enterprise = enterprise
        self.limits = limits
        self.keep_answers = keep_answers
        self.html_url = html_url
        self.url = ""
        self.storage_url = ""
        self.app = FakeApp()
        self.actions = FakeApp(
            id=15368, name="GitHub Actions", slug="github-actions", owner="github"
        )
        self._for_workflows: dict[int, FakeInstallation] = {}
        self.webhooks = Webhooks()
        self.faults = Faults()
        self.installations: dict[str, FakeInstallation] = {}
        self.repositories: list[FakeRepository] = []
        self.tokens: dict[str, Token] = {}
        self.token_lifetime = 3600
        self.manifests: dict[str, tuple[Json, str | None]] = {}
        """By code: a manifest that awaits conversion, and the organisation that it is for."""
        self.requests: list[Recorded] = []
        """Every API call, in order of arrival."""
        self.downloads: list[Recorded] = []
        """Every request to storage."""

    @property
    def api_url(self) -> str:
        return self.url + self.prefix

    @property
    def prefix(self) -> str:
        return "/api/v3" if self.enterprise else ""

    def repository(
        self,
        full_name: str = "octo/shop",
        *,
        files: Changes | None = None,
        default_branch: str = "main",
        private: bool = False,
    ) -> FakeRepository:
        """Create a repository with one commit. Each owner has one installation of the App."""
        owner = full_name.partition("/")[0]
        if owner not in self.installations:
            self.installations[owner] = FakeInstallation(owner, dict(self.app.permissions))
        repo = FakeRepository(self, full_name, self.installations[owner], default_branch, private)
        repo.collaborators[owner] = "admin"
        repo.commit(files)
        self.repositories.append(repo)
        return repo

    def user_token(self) -> str:
        """A person's token, which can read every repository."""
        text = "ghp_" + secrets.token_hex(18)
        self.tokens[text] = Token()
        return text

    def workflow_token(self, repo: FakeRepository, permissions: dict[str, str]) -> str:
        """A job's GITHUB_TOKEN. All those of a repository share 1,000 calls an hour."""
        new = FakeInstallation(repo.owner, {}, quota=1000, hourly_quota=1000, app=self.actions)
        installation = self._for_workflows.setdefault(repo.id, new)
        installation.permissions |= dict.fromkeys(permissions, "write")
        text = "ghs_" + secrets.token_hex(18)
        self.tokens[text] = Token(installation, permissions, [repo.id])
        return text

    def expire_tokens(self) -> None:
        for token in self.tokens.values():
            token.expires = 0
