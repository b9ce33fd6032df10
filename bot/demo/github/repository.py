"""A repository on the stand-in, with the means to arrange what it holds."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from bot.demo.github.objects import (
    Changes,
    Commit,
    FakeCheckRun,
    FakeInstallation,
    FakeIssue,
    FakePull,
    new_id,
)
from bot.demo.github.runs import FakeAttempt, FakeJob, FakeRun

if TYPE_CHECKING:
    from bot.demo.github.world import World


@dataclass(eq=False, repr=False)
class FakeRepository:
    world: "World"
    full_name: str
    installation: FakeInstallation
    default_branch: str = "main"
    private: bool = False
    id: int = field(default_factory=new_id)
    removed: bool = False
    """Taken out of its installation."""
    parent: "FakeRepository | None" = None
    collaborators: dict[str, str] = field(default_factory=dict)
    """Roles by login: admin, maintain, write, triage or read."""
    tree_limit: int = 100_000
    modes: dict[str, str] = field(default_factory=dict)
    """By path: `120000` makes a file a symbolic link to its content, and `160000` a submodule."""
    exported: dict[str, bytes | None] = field(default_factory=dict)
    """What archives hold in a file's place: None for `export-ignore`, bytes for `export-subst`."""
    most_jobs_a_page: int = 100
    """A page that would hold more answers 502, as GitHub's can for a large run."""
    ignored_filters: set[str] = field(default_factory=set)
    """Query parameters that its listings pass over, as an older server's do."""
    former_names: list[str] = field(default_factory=list)
    branches: dict[str, Commit] = field(default_factory=dict)
    commits: dict[str, Commit] = field(default_factory=dict)
    """Shared with its forks."""
    pulls: dict[int, FakePull] = field(default_factory=dict)
    issues: dict[int, FakeIssue] = field(default_factory=dict)
    has_issues: bool = True
    runs: dict[int, FakeRun] = field(default_factory=dict)
    check_runs: list[FakeCheckRun] = field(default_factory=list)
    """The App's, oldest first."""
    automatic_suites: bool = True
    """Whether a push makes a check suite for the App."""
    queued_suites: set[str] = field(default_factory=set)
    """The commits whose suite waits for a new check run of the App's."""
    stale_listings: bool = False
    """Whether filtered listings of runs come oldest first."""
    workflows: dict[str, int] = field(default_factory=dict)
    jobs: dict[int, tuple[FakeAttempt, FakeJob]] = field(default_factory=dict)
    jobs_by_check: dict[int, tuple[FakeAttempt, FakeJob]] = field(default_factory=dict)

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
        return f"{self.world.api_url}/repos/{self.full_name}"

    @property
    def html_url(self) -> str:
        return f"{self.world.html_url}/{self.full_name}"

    def commit(self, files: Changes | None = None, *, branch: str | None = None) -> str:
        """Add a commit and return its SHA. A new branch starts from the default one."""
        branch = branch or self.default_branch
        start = self.branches.get(branch) or self.branches.get(self.default_branch) or Commit({})
        commit = self.branches[branch] = start.changed(files)
        self.commits[commit.sha] = commit
        if self.automatic_suites:
            self.queued_suites.add(commit.sha)
        for pull in (self.parent or self).pulls.values():
            if (pull.head_repo, pull.branch, pull.state) == (self, branch, "open"):
                pull.head = commit
        return commit.sha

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
        """With no `files`, a branch that exists already is taken as it is."""
        number = len(self.pulls) + len(self.issues) + 1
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

    def open_issue(self, author: str, title: str, body: str) -> FakeIssue:
        number = len(self.pulls) + len(self.issues) + 1
        self.issues[number] = FakeIssue(self, number, author, title, body)
        return self.issues[number]

    def run(
        self,
        on: FakePull | str,
        jobs: Iterable[FakeJob] = (),
        *,
        workflow: str = "CI",
        event: str | None = None,
        conclusion: str | None = None,
        head_sha: str | None = None,
        run_name: str | None = None,
        at: datetime | None = None,
    ) -> FakeRun:
        """Run a workflow on a pull request or on a branch, at its head unless told otherwise.

        The conclusion follows from the jobs; one that has none leaves the run in progress.
        `event="merge_group"` puts the pull request on a temporary commit, as the queue does.
        """
        if isinstance(on, FakePull) and event == "merge_group":
            queue = f"gh-readonly-queue/{on.base}/pr-{on.number}-{self.branches[on.base].sha}"
            self.commit(on.head.files, branch=queue)
            on = queue
        if isinstance(on, FakePull):
            source, branch, sha, event = (
                on.head_repo,
                on.branch,
                on.head_sha,
                event or "pull_request",
            )
        else:
            source, branch, sha, event = self, on, self.branches[on].sha, event or "push"
        workflow_id = self.workflows.setdefault(workflow, new_id())
        number = 1 + sum(run.workflow_id == workflow_id for run in self.runs.values())
        run = FakeRun(self, source, workflow, workflow_id, event, head_sha or sha, branch, number)
        is_titled = isinstance(on, FakePull) and event.startswith("pull_request")
        run.title = on.title if isinstance(on, FakePull) and is_titled else "Change"
        run.run_name, run.created_at = run_name, at or run.created_at
        run.attempts.append(FakeAttempt(run, 1, run.created_at))
        run.finish(jobs, conclusion=conclusion)
        self.runs[run.id] = run
        return run

    def checks_at(self, sha: str) -> list[FakeCheckRun]:
        """What the commit's page shows of the check runs: each app's latest of each name."""
        at_commit = (check for check in self.check_runs if check.head_sha == sha)
        latest = {(check.app, check.name): check for check in at_commit}.values()
        return [check for check in latest if not check.is_hidden]

    def rename(self, full_name: str) -> None:
        """The old name redirects, until another repository takes it."""
        self.former_names.append(self.full_name)
        self.full_name = full_name

    def resolve(self, ref: str) -> Commit | None:
        return self.commits.get(ref) or self.branches.get(ref.removeprefix("refs/heads/"))

    def _fork(self, owner: str) -> "FakeRepository":
        for repo in self.world.repositories:
            if repo.parent is self and repo.owner == owner:
                return repo
        nobody = FakeInstallation(owner, {}, deleted=True)
        fork = FakeRepository(
            self.world, f"{owner}/{self.name}", nobody, self.default_branch, parent=self
        )
        fork.commits = self.commits
        fork.branches[self.default_branch] = self.branches[self.default_branch]
        self.world.repositories.append(fork)
        return fork
