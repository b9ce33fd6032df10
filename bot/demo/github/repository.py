"""A repository on the stand-in, with methods that set up its contents.

The class is built in layers, so that each object refers only to the layers that it needs:
`GitRepository` has the commits, `RepositoryWithPulls` adds pull requests and issues, and
`RepositoryWithRuns` adds runs and checks. At run time, `pull.repo` and `run.repo` are always a
whole `FakeRepository`.
"""

from dataclasses import dataclass, field

from bot.demo.github.git import Changes
from bot.demo.github.objects import FakeInstallation
from bot.demo.github.pulls import FakePull
from bot.demo.github.runs import RepositoryWithRuns


@dataclass(eq=False, repr=False)
class FakeRepository(RepositoryWithRuns):
    """The top layer, which adds forks and the settings that change how the API answers."""

    all_repositories: list["FakeRepository"] = field(kw_only=True)
    """The stand-in's list of repositories, to which a new fork is added."""
    removed: bool = False
    """Whether the repository has been taken out of its installation."""
    collaborators: dict[str, str] = field(default_factory=dict)
    """Roles by login: admin, maintain, write, triage or read."""
    tree_limit: int = 100_000
    modes: dict[str, str] = field(default_factory=dict)
    """Git modes by path: `120000` makes a file a link to its content, and `160000` a submodule."""
    exported: dict[str, bytes | None] = field(default_factory=dict)
    """What archives hold in a file's place: None for `export-ignore`, bytes for `export-subst`."""
    most_jobs_a_page: int = 100
    """A page with more jobs than this answers 502, as GitHub can for a large run."""
    ignored_filters: set[str] = field(default_factory=set)
    """The query parameters that listings ignore, as those of an older server do."""
    stale_listings: bool = False
    """Whether filtered listings of runs come oldest first."""

    def open_pull(
        self,
        *,
        author: str = "alice",
        files: Changes | None = None,
        branch: str | None = None,
        base: str | None = None,
        fork: bool = False,
        draft: bool = False,
    ) -> FakePull:
        """Open a pull request. Without `files`, an existing branch gets no new commit."""
        number = self._next_number()
        branch, base = branch or f"change-{number}", base or self.default_branch
        source = self._fork(author) if fork else self
        if files is not None or branch not in source.branches:
            source.branches.setdefault(branch, self.branches[base])
            source.commit(files, branch=branch)
        head, base_sha = source.branches[branch], self.branches[base].sha
        self.pulls[number] = FakePull(
            self, number, author, source, branch, head, base, base_sha, draft
        )
        return self.pulls[number]

    def _fork(self, owner: str) -> "FakeRepository":
        """Return the owner's fork of this repository, creating it if necessary."""
        for repo in self.all_repositories:
            if repo.parent is self and repo.owner == owner:
                return repo
        no_installation = FakeInstallation(owner, {}, deleted=True)
        fork = FakeRepository(
            self.site,
            f"{owner}/{self.name}",
            no_installation,
            self.default_branch,
            parent=self,
            all_repositories=self.all_repositories,
        )
        fork.commits = self.commits
        fork.branches[self.default_branch] = self.branches[self.default_branch]
        self.all_repositories.append(fork)
        return fork
