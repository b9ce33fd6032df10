"""The base layer of a fake repository: its name, its commits and its branches."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Self

from bot.demo.github.objects import FakeInstallation, new_id
from bot.demo.github.site import FakeSite

Changes = Mapping[str, str | bytes | None]
"""New file contents by path. None deletes the file."""


@dataclass(eq=False)
class FakeCommit:
    files: dict[str, bytes]
    parent: "FakeCommit | None" = None
    sha: str = field(default_factory=lambda: hashlib.sha1(b"%d" % new_id()).hexdigest())

    def child(self, changes: Changes | None) -> "FakeCommit":
        """Return a new commit that applies these changes on top of this one."""
        files = {}
        for path, content in {**self.files, **(changes or {})}.items():
            if content is not None:
                files[path] = content.encode() if isinstance(content, str) else content
        return FakeCommit(files, self)

    def history(self) -> Iterator["FakeCommit"]:
        """Yield this commit and then its ancestors."""
        commit: FakeCommit | None = self
        while commit:
            yield commit
            commit = commit.parent


@dataclass(eq=False, repr=False)
class GitRepository:
    site: FakeSite
    full_name: str
    installation: FakeInstallation
    default_branch: str = "main"
    private: bool = False
    id: int = field(default_factory=new_id)
    parent: Self | None = None
    """The repository that this one is a fork of."""
    former_names: list[str] = field(default_factory=list)
    branches: dict[str, FakeCommit] = field(default_factory=dict)
    tags: dict[str, FakeCommit] = field(default_factory=dict)
    commits: dict[str, FakeCommit] = field(default_factory=dict)
    """The commits by SHA. A repository and its forks share this dictionary."""
    automatic_suites: bool = True
    """Whether a push creates a check suite for the App."""
    queued_suites: set[str] = field(default_factory=set)
    """The commits whose check suite waits for a new check run from the App."""

    def __repr__(self) -> str:
        return f"Repo({self.full_name!r})"

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    @property
    def name(self) -> str:
        return self.full_name.partition("/")[2]

    @property
    def url(self) -> str:
        return f"{self.site.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.site.html_url}/{self.full_name}"

    def commit(self, files: Changes | None = None, *, branch: str | None = None) -> str:
        """Add a commit and return its SHA. A new branch starts from the default one."""
        branch = branch or self.default_branch
        tip = self.branches.get(branch) or self.branches.get(self.default_branch) or FakeCommit({})
        commit = self.branches[branch] = tip.child(files)
        self.commits[commit.sha] = commit
        if self.automatic_suites:
            self.queued_suites.add(commit.sha)
        return commit.sha

    def rename(self, full_name: str) -> None:
        """Rename the repository. The old name redirects until another repository takes it."""
        self.former_names.append(self.full_name)
        self.full_name = full_name

    def resolve(self, ref: str) -> FakeCommit | None:
        """Return the commit that a SHA or a branch name refers to."""
        return self.commits.get(ref) or self.branches.get(ref.removeprefix("refs/heads/"))
