"""The data that the trends show. Its text is redacted and on one line, but is still untrusted."""

from dataclasses import dataclass
from datetime import date, datetime


@dataclass(frozen=True, slots=True)
class Occurrence:
    """When a job with a cause ended, and the link to the cause in its log."""

    at: datetime
    url: str


@dataclass(frozen=True, slots=True)
class PullHit:
    """A pull request that a failure hit. One that could not be looked up has only its branch."""

    number: int | None
    branch: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class CauseTrend:
    """One cause, summed up over the period."""

    message: str
    """It is empty if no clear cause was found. Such failures are grouped by job and step."""
    tool: str
    place: str
    step: str
    test: str
    """The test that has this cause, or empty unless there is exactly one."""
    jobs: tuple[str, ...]
    """The jobs as `workflow / job`, without their matrix values, the most frequent first."""
    pulls: tuple[PullHit, ...]
    runs: int
    runs_on_default_branch: int
    passed_on_retry: int
    """The number of runs in which every job with this cause later passed on the same commit."""
    minutes: float
    """The minutes of the jobs that it failed. A job with several causes is split evenly."""
    first: Occurrence
    last: Occurrence
    runs_by_day: tuple[int, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Flip:
    """A test's failure on one commit, and the pass that followed it."""

    sha: str
    at: datetime
    failed_url: str
    passed_url: str
    """It equals `failed_url` if the test runner itself retried the test."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FlakyTest:
    name: str
    job: str
    flips: tuple[Flip, ...]
    """One flip for each commit, newest first."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Spell:
    """A time of being red, from a failed run's end to the next pass's end, within the period."""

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
    """The time of its first result, or the period's start."""
    known_until: datetime
    """The period's end, or the last result of a workflow that is deleted or disabled."""
    is_partial: bool = False
    """Whether some of its results were not read, so that it may have been red at other times."""

    @property
    def seconds(self) -> float:
        return sum(spell.seconds for spell in self.spells)


@dataclass(frozen=True, slots=True)
class Day:
    """The runs that began on a day, in UTC. A run that passed only on a re-run is `failed`."""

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
    """The number of runs that passed or failed."""
    runs_without_result: int = 0
    """The number of runs that were cancelled, skipped or still going."""
    failed_runs: int = 0
    pulls_hit: int = 0
    minutes_lost: float = 0
    retries: int = 0
    """The number of attempts after a run's first result, whoever started them."""
    retry_minutes: float = 0
    """The minutes of the jobs that ran in those attempts, whether they passed or failed."""
    is_partial: bool
    """Whether some runs or jobs were not read, so that the totals above are lower bounds."""
    red_seconds: float = 0
    """The time during which any workflow was red on the default branch."""
    red_is_partial: bool
    """Whether some results on the default branch were not read."""
    days: tuple[Day, ...]
    causes: tuple[CauseTrend, ...] = ()
    flaky_tests: tuple[FlakyTest, ...] = ()
    lanes: tuple[Lane, ...] = ()
    not_read: tuple[str, ...]
    """Sentences that say what is missing and why. There are none if everything was read."""
