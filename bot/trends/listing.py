"""The period's runs and pull requests, as GitHub lists them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from bot.github import GitHubError, RateLimited, WorkflowRun
from bot.github.models import DatedPull, Workflow
from bot.github.session import PAGE_SIZE
from bot.trends.budget import NO_ANSWER, Budget, Stopped
from bot.trends.model import PullHit
from bot.triage.analyse.links import queued_pull
from bot.triage.context import Context
from bot.triage.records import MERGE_QUEUE, PULL_TARGET
from bot.triage.workflow_names import with_workflow_name

MOST_RUNS = 20_000
MOST_PULLS = 5_000
USUAL_RETENTION = timedelta(days=90)
"""GitHub deletes runs after this. A repository can set less, and a private one more."""
EPOCH = datetime.fromtimestamp(0, UTC)

_DELETED = (
    "GitHub lists none, and the run numbers show that some were deleted, as all are after the"
    " retention period"
)


@dataclass(slots=True)
class Listing:
    since: datetime
    """Later than was asked for, if the listing was cut short."""
    runs: list[WorkflowRun] = field(default_factory=list)
    """Newest first."""
    cut_short: str = ""
    """Why, as a clause."""
    older: list[WorkflowRun] = field(default_factory=list)
    """The few from before the period that were listed too."""
    has_every_run: bool = False
    """That GitHub still has."""
    may_lack_its_start: bool = False
    """Runs from the start of the period that was asked for may have been deleted."""

    def deleted(self) -> Counter[int]:
        """By workflow, the run numbers that are missing just before one of the period's."""
        numbered = sorted({(run.workflow_id, run.number) for run in (*self.runs, *self.older)})
        in_period = {(run.workflow_id, run.number) for run in self.runs}
        missing: Counter[int] = Counter()
        for (workflow, number), following in pairwise(numbered):
            if following[0] == workflow and following in in_period:
                missing[workflow] += following[1] - number - 1
        return +missing


def began(run: WorkflowRun) -> datetime:
    return run.created_at or EPOCH


async def list_runs(
    context: Context, since: datetime, budget: Budget, progress: Callable[[int], None]
) -> Listing:
    """Raises GitHubError only if not one run could be listed."""
    found: dict[int, WorkflowRun] = {}
    listing, older = Listing(since), 0
    try:
        async with aclosing(context.github.all_runs()) as runs:
            async for run in runs:
                # GitHub promises no order, so one old run does not end the period.
                older = older + 1 if began(run) < since else 0
                if older:
                    listing.older.append(run)
                else:
                    found[run.id] = run
                    progress(len(found))
                if older == PAGE_SIZE // 2:
                    break
                if len(found) == MOST_RUNS:
                    listing.cut_short = f"the limit is {MOST_RUNS:,} runs"
                    break
                if found and len(found) % PAGE_SIZE == 0 and not older:
                    budget.check()
            else:
                listing.has_every_run = True
    except Stopped:
        listing.cut_short = budget.stopped
    except GitHubError as error:
        if not found:
            raise
        if isinstance(error, RateLimited):
            budget.limited(error)
        listing.cut_short = budget.stopped or NO_ANSWER
    listing.runs = sorted(found.values(), key=lambda run: (began(run), run.id), reverse=True)
    if listing.has_every_run and not listing.older:
        _allow_for_retention(listing)
    if listing.cut_short:
        listing.since = began(listing.runs[-1])
    return listing


def _allow_for_retention(listing: Listing) -> None:
    """For a listing that ends within the period. Only an admin's token can read the setting.

    A workflow's runs are numbered from 1, so the numbers prove a deletion, unless a workflow has
    lost all of its runs.
    """
    in_use = {run.workflow_id for run in listing.runs}
    from_the_start = {run.workflow_id for run in listing.runs if run.number <= 1}
    if in_use - from_the_start:
        listing.cut_short = _DELETED
    is_long = datetime.now(UTC) - listing.since > USUAL_RETENTION + timedelta(days=1)
    listing.may_lack_its_start = bool(listing.cut_short) or is_long or not in_use


async def workflows_of(
    context: Context, runs: Sequence[WorkflowRun], listed: Mapping[int, Workflow], budget: Budget
) -> list[Workflow]:
    """Those listed, and those of these runs under their latest names. A run may go by its title."""
    found = dict(listed)
    for run in sorted(runs, key=lambda run: run.name == run.title):
        if run.workflow_id not in found:
            name = run.path if run.name == run.title else run.name
            with suppress(Stopped, GitHubError):
                budget.check()
                if (known := await with_workflow_name(context, run)) is not run:
                    name = known.name
            found[run.workflow_id] = Workflow(id=run.workflow_id, name=name, path=run.path)
    return list(found.values())


class PullFinder:
    """A run names no pull request that is closed or is a fork's, so they are found by branch."""

    def __init__(self, url: str, default_branch: str) -> None:
        self._url = url
        self._default_branch = default_branch
        self._by_branch: dict[tuple[int | None, str], list[DatedPull]] = defaultdict(list)
        self.is_whole = True

    async def load(self, context: Context, since: datetime, budget: Budget) -> None:
        seen = 0
        try:
            budget.check()
            async with aclosing(context.github.all_pulls()) as pulls:
                async for pull in pulls:
                    if (pull.updated_at or since) < since:
                        return
                    self._by_branch[pull.head_repository_id, pull.head_ref].append(pull)
                    if (seen := seen + 1) == MOST_PULLS:
                        raise Stopped
                    budget.check()
        except (Stopped, GitHubError):
            self.is_whole = False

    def of(self, run: WorkflowRun) -> PullHit | None:
        branch = run.head_branch or ""
        if run.event == MERGE_QUEUE:
            number = queued_pull(run)
            return None if number is None else self._numbered(number)
        is_for_pull = run.event in ("pull_request", PULL_TARGET)
        if not is_for_pull and (run.event != "push" or branch == self._default_branch):
            return None
        # A branch's name can be used again, once its pull request is closed.
        pulls = self._by_branch.get((run.head_repository_id, branch), [])
        unclosed = (pull for pull in pulls if not pull.closed_at or pull.closed_at >= began(run))
        if numbers := [pull.number for pull in unclosed] or [pull.number for pull in run.pulls]:
            return self._numbered(min(numbers))
        return PullHit(None, f"{run.head_owner or ''}:{branch}", "") if is_for_pull else None

    def _numbered(self, number: int) -> PullHit:
        return PullHit(number, "", f"{self._url}/pull/{number}")
