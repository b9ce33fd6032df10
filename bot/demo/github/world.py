"""The whole state of the stand-in, which the routes read and change."""

import time
from collections.abc import Callable

from bot.demo.github.faults import Faults
from bot.demo.github.git import Changes
from bot.demo.github.objects import FakeInstallation, Json, RecordedRequest
from bot.demo.github.repository import FakeRepository
from bot.demo.github.site import FakeSite
from bot.demo.github.webhooks import WebhookSender


class World(FakeSite):
    def __init__(
        self,
        *,
        enterprise: bool = False,
        limits: bool = True,
        html_url: str = "",
        keep_answers: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Create a GitHub without repositories.

        `enterprise`: serve under /api/v3, and know only the older API version.
        `limits`: enforce 5,000 calls an hour, and 80 writes a minute and 500 an hour.
        `html_url`: the site that links point to, if not the stand-in itself.
        `keep_answers`: keep the body of each response in `requests`.
        `clock`: the Unix time by which rate limits begin and end.
        """
        super().__init__(enterprise=enterprise, html_url=html_url)
        self.limits = limits
        self.keep_answers = keep_answers
        self.clock = clock
        self.webhooks = WebhookSender()
        self.faults = Faults()
        self.installations: dict[str, FakeInstallation] = {}
        self.repositories: list[FakeRepository] = []
        self.manifests: dict[str, tuple[Json, str | None]] = {}
        """The manifests that await conversion, by code, each with its organisation."""
        self.requests: list[RecordedRequest] = []
        """Every API call, in order of arrival."""
        self.downloads: list[RecordedRequest] = []
        """Every request to storage."""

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
        repo = FakeRepository(
            self,
            full_name,
            self.installations[owner],
            default_branch,
            private,
            all_repositories=self.repositories,
        )
        repo.collaborators[owner] = "admin"
        repo.commit(files)
        self.repositories.append(repo)
        return repo

    def workflow_token(self, repo: FakeRepository, permissions: dict[str, str]) -> str:
        """Create the GITHUB_TOKEN of a job in this repository."""
        return self.issue_workflow_token(repo.id, repo.owner, permissions)
