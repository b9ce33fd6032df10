"""Everything that the trends say. Text is redacted and on one line, but is still a stranger's."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Occurrence:
    at: datetime
    url: str


@dataclass(frozen=True, slots=True)
class PullHit:
    """Where the pull request could not be looked up, it has only its branch."""

    number: int | None
    branch: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CauseTrend:
    message: str
    """Empty when no clear cause was found. Such failures are grouped by job and step."""
    tool: str
    place: str
    step: str
    test: str
    """The one test that has it, if there is only one."""
    jobs: tuple[str, ...]
    """Each as `workflow / job`, without its matrix values, the most frequent first."""
    pulls: tuple[PullHit, ...]
    runs: int
    runs_on_default_branch: int
    passed_on_retry: int
    """Of its runs, those in which every job that had it then passed on the same commit."""
    minutes: float
    """Of the jobs that it failed. A job with several causes is split evenly among them."""
    first: Occurrence
    last: Occurrence
    runs_by_day: tuple[int, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Flip:
    """A test failed, then passed on one commit."""

    sha: str
    at: datetime
    failed_url: str
    passed_url: str
    """The same as `failed_url` when the test runner itself tried again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FlakyTest:
    name: str
    job: str
    flips: tuple[Flip, ...]
    """One for each commit, newest first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Spell:
    """From the end of a failed run until the end of the next that passed, within the period."""

    start: datetime
    end: datetime
    sha: str
    url: str
    message: str
    began_earlier: bool
    ongoing: bool

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


@dataclass(frozen=True, slots=True)
class Lane:
    """One workflow on the default branch. Its scheduled runs have a lane of their own."""

    name: str
    spells: tuple[Spell, ...]
    known_from: datetime
    """Its first result, or the period's start."""
    known_until: datetime
    """The period's end, or the last result of a workflow that is deleted or disabled."""
    is_partial: bool = False
    """Some of its results were not read, so it may have been red at other times too."""

    @property
    def seconds(self) -> float:
        return sum(spell.seconds for spell in self.spells)


@dataclass(frozen=True, slots=True)
class Day:
    """The runs that began on a day, in UTC. One that passed only when run again is `failed`."""

    date: date
    passed: int
    failed: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Trends:
    repository: str
    url: str
    default_branch: str
    since: datetime
    until: datetime
    runs: int = 0
    """Those that passed or failed."""
    runs_without_result: int = 0
    """Cancelled, skipped or still going."""
    failed_runs: int = 0
    pulls_hit: int = 0
    minutes_lost: float = 0
    is_partial: bool
    """Some runs or jobs were not read, so these totals are lower bounds."""
    red_seconds: float = 0
    """While any workflow was red on the default branch."""
    red_is_partial: bool
    """Some results on the default branch were not read."""
    days: tuple[Day, ...]
    causes: tuple[CauseTrend, ...] = ()
    flaky_tests: tuple[FlakyTest, ...] = ()
    lanes: tuple[Lane, ...] = ()
    not_read: tuple[str, ...]
    """Sentences. Empty when everything was read."""
