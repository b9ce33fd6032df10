"""Pull requests, issues, comments and reviews, and the layer of a repository that holds them."""

from dataclasses import dataclass, field
from datetime import datetime

from bot.demo.github.git import Changes, FakeCommit, GitRepository
from bot.demo.github.objects import Json, new_id, now


@dataclass(eq=False)
class FakeComment:
    pull: "FakePull" = field(repr=False)
    author: str
    body: str
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    reactions: list[str] = field(default_factory=list)
    edits: int = 0

    def delete(self) -> None:
        self.pull.comments.remove(self)


@dataclass(eq=False)
class FakePull:
    repo: GitRepository = field(repr=False)
    number: int
    author: str
    head_repo: GitRepository = field(repr=False)
    branch: str
    head: FakeCommit = field(repr=False)
    base: str
    base_sha: str
    draft: bool = False
    locked: bool = False
    state: str = "open"
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    closed_at: datetime | None = None
    comments: list[FakeComment] = field(default_factory=list)
    reviews: list["FakeReview"] = field(default_factory=list)
    title: str = ""

    def __post_init__(self) -> None:
        self.title = self.title or f"Change {self.number}"

    @property
    def head_sha(self) -> str:
        return self.head.sha

    @property
    def app_comments(self) -> list[FakeComment]:
        return [comment for comment in self.comments if comment.author == self.repo.site.app.login]

    def push(self, files: Changes | None = None) -> str:
        """Add a commit to the branch, and return its SHA."""
        self.base_sha = self.repo.branches[self.base].sha
        return self.head_repo.commit(files, branch=self.branch)

    def comment(self, author: str, body: str) -> FakeComment:
        """Add a comment. An author whose name ends in `[bot]` is a bot."""
        self.comments.append(FakeComment(self, author, body))
        return self.comments[-1]

    def close(self) -> None:
        self.state, self.closed_at = "closed", now()


@dataclass(eq=False)
class FakeIssue:
    repo: GitRepository = field(repr=False)
    number: int
    author: str
    title: str
    body: str
    state: str = "open"
    state_reason: str | None = None
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    closed_at: datetime | None = None
    edits: int = 0

    def close(self) -> None:
        self.state, self.closed_at = "closed", now()


@dataclass(eq=False)
class FakeReview:
    """A review. Its comments are stored as the request sent them."""

    author: str
    body: str
    commit_id: str
    comments: list[Json]
    id: int = field(default_factory=new_id)


@dataclass(eq=False, repr=False)
class RepositoryWithPulls(GitRepository):
    pulls: dict[int, FakePull] = field(default_factory=dict)
    issues: dict[int, FakeIssue] = field(default_factory=dict)
    has_issues: bool = True

    def commit(self, files: Changes | None = None, *, branch: str | None = None) -> str:
        """Add a commit, make it the head of the branch's open pull requests, and return its SHA."""
        branch = branch or self.default_branch
        sha = super().commit(files, branch=branch)
        for pull in (self.parent or self).pulls.values():
            if pull.head_repo is self and pull.branch == branch and pull.state == "open":
                pull.head = self.commits[sha]
        return sha

    def open_issue(self, author: str, title: str, body: str) -> FakeIssue:
        number = self._next_number()
        self.issues[number] = FakeIssue(self, number, author, title, body)
        return self.issues[number]

    def _next_number(self) -> int:
        """Return the next number of the sequence that pull requests and issues share."""
        return len(self.pulls) + len(self.issues) + 1
