"""What a task on one repository works with, and how an optional part joins in."""

from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from bot.config import LoadedConfig
from bot.github import GitHubError, Repository, Unavailable
from bot.report.state import CommitState
from bot.triage.cache import AsyncCache, Locks, RecentKeys, SharedReads
from bot.triage.fetch.code import CodeCache
from bot.triage.fetch.config import fetch_config
from bot.triage.fetch.scanner import Scanner
from bot.triage.hooks import Listener, NoWriter, Postscripts, Writer
from bot.triage.state.report import InspectedGroup
from bot.triage.store import Store
from bot.triage.tasks import RunCommand, Task

T = TypeVar("T")

CONFIG_SECONDS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Delays:
    """How long tasks wait, in seconds."""

    ask_again: tuple[float, ...] = (2, 20, 300)
    """Before each new request for what GitHub could not give. The rest is reported meanwhile."""
    publish_early: float = 4
    """A slow analysis publishes what it has after this time, and again at doubling intervals."""
    ask_for_retry_again: float = 20
    """After a request for a retry that got no answer. GitHub ends any request within 10 seconds."""

    @property
    def for_lag(self) -> tuple[float, ...]:
        """The delays for what GitHub says is not there, which is usually true but may be lag."""
        return self.ask_again[:2]


class ProcessState:
    """The scanner, locks and caches that all the tasks of one process share."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.locks = Locks()
        self.reads = SharedReads()
        self.code = CodeCache()
        self.configs: AsyncCache[LoadedConfig] = AsyncCache(1024, CONFIG_SECONDS)
        self.workflow_names: AsyncCache[str | None] = AsyncCache(10_000, 3600)
        self.versions: AsyncCache[Mapping[str, str]] = AsyncCache(
            100_000, 86_400, lambda versions: len(versions) + 10
        )
        """What each passing job had installed."""
        self.inspections: AsyncCache[InspectedGroup] = AsyncCache(
            5_000, 300, lambda group: group.weight
        )
        """Its size is counted in findings, and is about 30 MB when full."""
        self.jobs_in_progress = RecentKeys()
        """The failed jobs that an analysis has listed. Their own events need no analysis."""
        self.attempts_reported = RecentKeys()
        """The attempts whose first failure has been published. Later failures are batched."""
        self.base_comparisons = RecentKeys()
        """The failures of running attempts for which the base branch's runs have been read."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    github: Repository
    store: Store
    process: ProcessState
    writer: Writer = field(default_factory=NoWriter)
    listener: Listener = field(default_factory=Listener)
    postscripts: Postscripts = field(default_factory=Postscripts)
    extensions: Sequence["Extension"] = ()
    delays: Delays = field(default_factory=Delays)
    config: LoadedConfig | None = None
    """A config to use in place of the repository's own."""
    tolerated_error: type[GitHubError] = Unavailable
    """After such an error the report goes without evidence or places, and is `partial`."""
    has_history: bool = False
    """The store holds every failure that was heard of, so none has to be searched for."""
    reads_artifacts: bool = True
    may_retry: bool = False
    """The config's `retry` is obeyed. It is not by a caller that only reads."""
    shares_reads_since: float | None = None
    """When a publishing task began its turn, by `time.monotonic`."""

    async def shared_read(self, key: Hashable, load: Callable[[], Awaitable[T]]) -> T:
        """Load something that changes, unless another task has done so during this one's turn.

        The comment and the check run are written side by side, and mostly need the same things.
        """
        if self.shares_reads_since is None:
            return await load()
        return await self.process.reads.get((self.github.key, key), load, self.shares_reads_since)

    async def load_config(self, *, fresh: bool = False) -> LoadedConfig:
        """Return the repository's config. Unless `fresh`, it may be up to a minute old."""
        if self.config:
            return self.config
        if fresh:
            self.process.configs.drop(self.github.key)
        return await self.process.configs.get(self.github.key, lambda: fetch_config(self.github))


UseCase = Callable[[Any, Context], Awaitable[list[Task]]]
"""A function that does one kind of task, and returns the tasks that follow from it."""


class Extension:
    """An optional part, which an entry point puts in the Context. Override what is of interest."""

    def use_cases(self) -> Mapping[type[Task], UseCase]:
        """Return its own kinds of task, with their functions."""
        return {}

    def tasks_for_command(self, command: RunCommand) -> list[Task]:
        """Return the tasks for a command of its own, which has passed the rate limit."""
        return []

    async def after(self, task: Task, context: Context) -> list[Task]:
        """Return more tasks to follow any task that has been done."""
        return []

    async def add_to(
        self, commit: CommitState, pull: int, context: Context
    ) -> tuple[CommitState, list[Task]]:
        """Return what the comment is to show, and the tasks to follow it.

        The comment waits for this, so it must be quick.
        """
        return commit, []

    async def forget(self, pull: int, context: Context) -> None:
        """Delete whatever it has stored from the pull request's logs."""
